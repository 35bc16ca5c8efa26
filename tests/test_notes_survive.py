"""No load can rebuild a note, so notes outlive all that replaces or removes the rest of the graph."""

import json
import shutil
import threading

import pytest
from helpers import filler, row, run_until_killed, write_lines

import syntaxlens
from syntaxlens.loader.write import importer
from syntaxlens.store import swap
from syntaxlens.store.database import connect

RESTORE = "syntaxlens.db.restore(sys.argv[1], replace=True)"
LOAD_BY_IMPORTER = """
from syntaxlens.loader.write import importer
importer.MIN_CHARACTERS = 0
syntaxlens.load(sys.argv[1], source="s")
"""
BEFORE_THE_SWAP = "syntaxlens.store.server:Server.adopt"
AFTER_THE_SWAP_IS_COMMITTED = "syntaxlens.store.swap:_remove:system"


def rows(word, features=2):
    return [row(n % features, f"{filler(n)} It is too {word if n % 2 else 'big'}{{{2 + n}}}.") for n in range(12)]


def kept(**options):
    notes = syntaxlens.notes(**options).select("feature", "text", "tags", "status").rows()
    return {feature.rpartition("/")[2]: rest for feature, *rest in notes}


@pytest.fixture
def loaded(db, name):
    syntaxlens.load(rows("old"), source=name)
    syntaxlens.note([f"{name}/0", f"{name}/1"], "mine", tag="t")
    yield name
    syntaxlens.note([f"{name}/0", f"{name}/1"], delete=True)


def test_notes_survive_replace_and_say_whose_contexts_changed(loaded):
    syntaxlens.load(rows("new"), source=loaded, replace=True)
    assert kept(search=loaded) == {"0": ["mine", ["t"], None], "1": ["mine", ["t"], "contexts changed"]}
    assert syntaxlens.note(f"{loaded}/1", "more", tag="u")["status"].to_list() == ["contexts changed"]
    assert syntaxlens.note(f"{loaded}/1", reviewed=True)["status"].to_list() == [None]


def test_notes_survive_remove_and_come_back_with_the_source(loaded):
    syntaxlens.remove(loaded)
    assert kept(search=loaded) == {index: ["mine", ["t"], "not loaded"] for index in "01"}
    syntaxlens.note(f"{loaded}/0", tag="u")
    syntaxlens.load(rows("old"), source=loaded)
    assert kept(search=loaded) == {"0": ["mine", ["t", "u"], None], "1": ["mine", ["t"], None]}


def test_notes_survive_analyse(loaded):
    syntaxlens.analyse(loaded)
    assert kept(search=loaded) == {index: ["mine", ["t"], None] for index in "01"}


def test_a_note_need_not_wait_for_a_load(loaded, monkeypatch):
    def note_meanwhile(*_):
        writer = threading.Thread(target=syntaxlens.note, args=[f"{loaded}/0", "meanwhile"], daemon=True)
        writer.start()
        writer.join(120)
        assert not writer.is_alive()

    monkeypatch.setattr("syntaxlens.analysis.stages.Analysis.finish", note_meanwhile)
    syntaxlens.load(rows("new"), source=loaded, replace=True)
    assert kept(search=loaded)["0"][0] == "mine\nmeanwhile"


def test_notes_survive_a_swapped_store_and_a_killed_server(new_home, no_analyses, tmp_path, monkeypatch):
    syntaxlens.import_notes(write_lines(tmp_path / "notes.jsonl", [{"feature": "s/0", "text": "before"}]))
    syntaxlens.save("p", pattern="[ADJ]")
    is_free, replace, checks, swaps = importer._is_free, swap.replace, [], []
    late = threading.Thread(target=syntaxlens.note, args=["s/0", "at the last moment"])

    def checked(db):
        """A note is written just after the importer has found the database free for the last time."""
        checks.append(is_free(db))
        if len(checks) == 2:
            late.start()
            late.join(1)
        return checks[-1]

    monkeypatch.setattr(importer, "MIN_CHARACTERS", 0)
    monkeypatch.setattr(importer, "_is_free", checked)
    monkeypatch.setattr(swap, "replace", lambda *folders: swaps.append(replace(*folders)))
    syntaxlens.load(rows("old"), source="s")
    late.join()
    (killed := connect().server.process()).kill()
    killed.wait()
    assert len(swaps) == 1
    assert kept() == {"0": ["before\nat the last moment", [], None]}
    assert syntaxlens.saved()["name"].to_list() == ["p"]


@pytest.fixture
def backup(new_home, no_analyses, tmp_path):
    """A backup with two notes. Since then one was deleted, one rewritten, and a source and a note were added."""
    syntaxlens.load(rows("old"), source="s")
    syntaxlens.note(["s/0", "s/1"], "backed up", tag="old")
    syntaxlens.db.backup(file := tmp_path / "graph.dump")
    syntaxlens.load([row(7, "Later{1}.")], source="later")
    syntaxlens.note("s/0", delete=True)
    syntaxlens.note("s/1", "rewritten", replace=True, tag="new", untag="old")
    syntaxlens.note("later/7", "added")
    syntaxlens.save("p", pattern="[ADJ]")
    return file


def check_merged():
    assert kept() == {
        "0": ["backed up", ["old"], None],
        "1": ["backed up\nrewritten", ["new", "old"], None],
        "7": ["added", [], "not loaded"],
    }
    assert (syntaxlens.sources()["source"].to_list(), syntaxlens.saved()["name"].to_list()) == (["s"], ["p"])


def test_notes_survive_a_killed_restore_and_a_damaged_graph(backup):
    run_until_killed(RESTORE, AFTER_THE_SWAP_IS_COMMITTED, backup)
    check_merged()
    syntaxlens.db.stop()
    for file in connect().server.data.glob("databases/neo4j/neostore*"):
        file.write_bytes(b"damaged")
    syntaxlens.db.restore(backup, replace=True)
    check_merged()


@pytest.mark.long
def test_notes_survive_a_restore_that_is_killed_earlier_and_a_deleted_graph(backup):
    before = kept()
    for step in "syntaxlens.queries.notes.writing:_save", "syntaxlens.queries.notes.spare_copy:write", BEFORE_THE_SWAP:
        run_until_killed(RESTORE, step, backup)
        assert (kept(), len(syntaxlens.sources())) == (before, 2)
    syntaxlens.db.stop()
    shutil.rmtree(connect().server.data)
    syntaxlens.db.restore(backup)
    check_merged()


@pytest.mark.long
def test_notes_survive_a_first_load_that_is_killed_around_its_swap(new_home, tmp_path, cli):
    """All in other processes, since this one would count as a user of the server and rule out the importer."""
    cli("notes", "--import", write_lines(tmp_path / "notes.jsonl", [{"feature": "s/0", "text": "before"}]))
    given = write_lines(tmp_path / "rows.jsonl", rows("old"))
    for step, status in [
        ("syntaxlens.queries.notes.writing:_merge", "not loaded"),
        (BEFORE_THE_SWAP, "not loaded"),
        (AFTER_THE_SWAP_IS_COMMITTED, None),
    ]:
        run_until_killed(LOAD_BY_IMPORTER, step, given)
        (note,) = json.loads(cli("notes", "--format", "json").stdout)
        assert (note["text"], note["status"]) == ("before", status)
