"""Replace a stopped server's graph so that a kill at any step leaves the old one or the new one, whole.

The new graph is first moved into the data folder. A single rename then commits to it. If the process is killed after
that, the next command finishes the replacement.
"""

import shutil
from pathlib import Path

PARTS = "databases", "transactions"  # each has a folder for the graph, `neo4j`, and one for the `system` database
_ARRIVING, _COMMITTED = "arriving", "committed"


def replace(data: Path, new: Path) -> None:
    """Move the graph of the data folder `new`, which may be on another disk, into `data`."""
    _finish(data)
    try:
        shutil.move(new, data / _ARRIVING)
        (data / _ARRIVING).rename(data / _COMMITTED)
    finally:
        _finish(data)


def recover(data: Path) -> None:
    """Finish or undo a replacement that was killed."""
    if not data.exists():
        _take_back(data)
    _finish(data)


def _finish(data: Path) -> None:
    for part in PARTS:
        if (new := data / _COMMITTED / part / "neo4j").exists():
            if (data / part).is_symlink():  # a rename could not reach another disk
                (data / part).unlink()
            (data / part).mkdir(exist_ok=True)
            _remove(data / part / "system")  # it describes the old graph, and Neo4j makes it anew
            _remove(data / part / "neo4j")
            new.rename(data / part / "neo4j")
    _remove(data / _COMMITTED)
    _remove(data / _ARRIVING)


def _take_back(data: Path) -> None:
    """Recover the graph that a restore by version 0.1.0 left in its scratch folder, if it was killed halfway."""
    server = data.parent
    left = list(server.parent.glob("scratch/tmp????????/neo4j/replaced/databases"))
    if left and (server / "password").exists():
        graph = max(left, key=lambda path: path.parent.stat().st_ctime).parent
        graph.rename(data)


def _remove(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
