"""Only what syntaxlens made is deleted or overwritten, and a kill leaves one whole graph. No server is started."""

import os
import shutil
from itertools import count

import pytest
from helpers import row, run_until_killed, write_lines

import syntaxlens
from syntaxlens import DatabaseError
from syntaxlens.common import folders, machine
from syntaxlens.common.downloads import fetched
from syntaxlens.loader.prepare import parses
from syntaxlens.store import swap
from syntaxlens.store.server import Server

SETTINGS = "server.bolt.listen_address=127.0.0.1:50000\n# LOAD CSV may read neither files nor URLs.\n"
NEVER_STARTED = {"lock": "", "users/4242-1700000000": ""}
STARTED = NEVER_STARTED | {
    "conf/neo4j.conf": SETTINGS,
    "password": "0f" * 24,
    "console.log": "Started.\n",
    "data/dbms/auth.ini": "hash",
    "data/databases/neo4j/neostore": "graph",
}
INSTALLATION = {
    "bin/neo4j": "#!/bin/bash",
    "conf/neo4j.conf": "server.default_listen_address=127.0.0.1\n",
    "data/databases/system/neostore": "their users",
    "data/dbms/auth.ini": "their hash",
}
# With 2 disks, nothing can be renamed out of the new graph's folder, so it has to be copied.
SWAP = """
import errno
from pathlib import Path
from syntaxlens.store import swap
data, new, disks = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
def refuse_to_cross(event, arguments):
    if event == "os.rename" and disks == 2 and Path(arguments[0]).is_relative_to(new):
        raise OSError(errno.EXDEV, "Invalid cross-device link")
sys.addaudithook(refuse_to_cross)
swap.replace(data, new)
"""


def make(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def without(files, *names):
    return {name: text for name, text in files.items() if name not in names}


@pytest.fixture
def bare_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTAXLENS_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NEO4J_URI", raising=False)
    return folders.home()


@pytest.mark.parametrize("is_link", [False, True])
def test_the_users_files_in_scratch_are_kept(bare_home, tmp_path, is_link):
    theirs = {
        "lock": "their lock",
        "thesis/draft.tex": "draft",
        "job/lock": "",
        "tmpab12cd34/lock": "",
        "tmpab12cd34/0/weights": "weights",
        "syntaxlens-results_/table.csv": "table",
    }
    root = make(tmp_path / "big disk" if is_link else bare_home / "scratch", theirs)
    if is_link:
        (bare_home / "scratch").symlink_to(root)
    elsewhere = make(tmp_path / "elsewhere", {"lock": "", folders.MARKER: machine.identity(), "file": "linked"})
    (root / "syntaxlens-linked00").symlink_to(elsewhere)
    with folders.scratch() as folder:
        (folder / "link").symlink_to(elsewhere)
    assert (contents(root), len(contents(elsewhere))) == (theirs, 3)


def test_what_killed_commands_left_in_scratch_is_cleared(bare_home):
    killed = "from syntaxlens.common import folders\nwith folders.scratch() as folder: (folder / 'work').touch()"
    with folders.scratch() as in_use:
        run_until_killed(killed, "pathlib:Path.touch", after=True)
        unmarked = {"lock": "", "tmpab12cd34/lock": "", "tmpab12cd34/0/facts": "", "tmpab12cd34/0/tokens": ""}
        root = make(bare_home / "scratch", unmarked)
        assert len(list(root.iterdir())) == 4
        with folders.scratch() as folder:
            assert set(root.iterdir()) == {root / "lock", in_use, folder}


def test_another_machines_scratch_is_kept_where_its_lock_cannot_be_seen(bare_home, monkeypatch):
    theirs = make(bare_home / "scratch" / "syntaxlens-ab12cd34", {"lock": "", folders.MARKER: "node7 its-kernel"})
    for mount, is_kept in ({"lustre", "localflock"}, True), ({"lustre", "flock"}, False):
        monkeypatch.setattr(machine, "_mount", lambda folder, mount=mount: mount)
        with folders.scratch():
            assert theirs.exists() == is_kept


@pytest.mark.parametrize(
    "theirs",
    [
        INSTALLATION,
        INSTALLATION | NEVER_STARTED,
        INSTALLATION | {"conf/neo4j.conf": SETTINGS},
        {"data/databases/system/neostore": "a Docker volume"},
        {"conf/neo4j.conf": "server.memory.heap.max_size=8g"},
        {"password": "secret", "users/alice": "notes", "lock": ""},
    ],
)
def test_a_neo4j_folder_of_the_users_own_is_refused_untouched(bare_home, tmp_path, theirs):
    folder = make(bare_home / "neo4j", theirs)
    file = write_lines(tmp_path / "a.jsonl", [row(0, "A word{1}.")])
    for command in (
        lambda: syntaxlens.load(file, dry_run=True),
        lambda: syntaxlens.db.restore(file, replace=True),
        syntaxlens.db.start,
        syntaxlens.db.stop,
    ):
        with pytest.raises(DatabaseError, match="did not make what is there"):
            command()
    assert contents(folder) == theirs


@pytest.mark.parametrize(
    "left",
    [
        {},
        {"lock": ""},
        NEVER_STARTED,
        NEVER_STARTED | {".password.partial": "0f" * 24, "conf/neo4j.conf": ""},
        NEVER_STARTED | {".password.partial": "0f" * 24, "conf/neo4j.conf": SETTINGS, "data/dbms/auth.ini": "hash"},
        STARTED,
        without(STARTED, "password"),
        without(STARTED, "password") | {"conf/neo4j.conf": ""},
        without(STARTED, *NEVER_STARTED, "console.log"),
    ],
)
def test_a_home_without_a_marker_is_known_by_its_files(bare_home, left):
    folder = make(folders.private(bare_home / "neo4j"), left)
    assert not syntaxlens.db.stop()
    assert contents(folder) == left | {"lock": "", folders.MARKER: ""}


def test_names_that_look_temporary_can_be_the_users(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTAXLENS_CACHE", str(tmp_path))
    theirs = {".out.csv.partial": "rows", "thing.partial/file": "half", "thing.lock": "pinned versions"}
    make(tmp_path, theirs)
    with folders.replacing(tmp_path / "out.csv") as file:
        file.write_text("ours")
    fetched("thing", "a thing", lambda scratch: make(scratch / "whole", {"file": "ours"}))
    assert contents(tmp_path) == theirs | {"out.csv": "ours", "thing/file": "ours"}


def test_only_a_loads_own_batches_go_from_parses(bare_home):
    theirs = {"corpus.parquet": "rows", "notes/a.txt": "notes"}
    folder = make(parses.folder_of("a/b"), theirs | {f"{'0f' * 16}.parquet": "", f".{'0f' * 16}.parquet.partial": ""})
    parses.forget("a/b")
    assert contents(folder) == theirs


def test_a_stray_file_among_the_users_of_a_server_is_passed_over(tmp_path):
    make(tmp_path, {"users/.DS_Store": "Finder", f"users/{os.getpid()}-1": ""})
    assert not Server(tmp_path).is_shared()
    assert contents(tmp_path) == {"users/.DS_Store": "Finder"}


@pytest.mark.parametrize("disks", [1, 2])
def test_adopting_a_graph_killed_at_every_step_leaves_the_old_or_the_new(bare_home, tmp_path, disks):
    def graph(age):
        return {f"{kind}/neo4j/{name}": age for kind in ("databases", "transactions") for name in ("a", age)}

    ours, other, outcomes = Server.of_home(), Server(tmp_path / "aside"), []
    old, new = graph("old") | {"databases/system/a": "old"}, graph("new")
    kept = {"dbms/auth.ini": "ours", "databases/movies/a": "the user's", "dumps/neo4j.dump": "the user's"}
    for step in count(1):
        make(ours.folder, {"password": "0f" * 24})
        make(ours.data, old | kept)
        make(other.data, new | {"dbms/auth.ini": "other", "databases/system/a": "other"})
        killed = run_until_killed(SWAP, "disk", ours.data, other.data, disks, count=step, may_finish=True)
        shutil.rmtree(other.folder)  # as the next command clears the scratch folder
        with ours.paused():
            found = contents(ours.data)
        assert found in (old | kept, new | kept), step
        outcomes.append(found == new | kept)
        shutil.rmtree(ours.data)
        if killed.returncode == 0:
            break
    assert outcomes == sorted(outcomes) and set(outcomes) == {False, True}


def test_a_graph_that_a_killed_restore_of_the_first_release_left_in_scratch_is_taken_back(bare_home):
    make(bare_home / "neo4j", {name: text for name, text in STARTED.items() if not name.startswith("data/")})
    left = {"lock": "", "neo4j.dump": "dump", "neo4j/replaced/databases/neo4j/neostore": "graph"}
    make(bare_home / "scratch" / "tmpab12cd34", left)
    (bare_home / "scratch" / "lock").touch()
    with folders.scratch():
        swap.recover(data := Server.of_home().data)
    assert contents(data) == {"databases/neo4j/neostore": "graph"}
