"""Fetch a folder into the cache once: whole and verified, or not at all."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from syntaxlens.common import folders
from syntaxlens.common.errors import SyntaxlensError
from syntaxlens.common.terminal import notice


def fetched(name: str, what: str, fetch: Callable[[Path], Path]) -> Path:
    """Return the cached folder `name`. If it is missing, `fetch` must build it in a scratch folder and return it.

    The scratch folder is kept after a failure, so that `fetch` can resume.
    """
    folder = folders.cache() / name
    if folder.exists():
        return folder
    with folders.locked(folder.with_name(f"{name}.lock"), f"another download of {what}"):
        if not folder.exists():
            notice(f"Downloading {what} into {folder.parent} (once)")
            scratch = folders.private(folder.with_name(f".syntaxlens-{name}.partial"))
            try:
                fetch(scratch).rename(folder)
            except Exception as error:  # each client has errors of its own, and the remedy is the same
                raise SyntaxlensError(
                    f"Could not download {what}: {error}\nCheck the network and the disk, then run the command again."
                ) from error
            shutil.rmtree(scratch)
    return folder


def verify(path: Path, sha256: str) -> None:
    """Delete the file and fail unless it has this digest."""
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != sha256:
        path.unlink()
        raise SyntaxlensError(f"{path.name} has SHA-256 {found}, not {sha256}, and was deleted.")
