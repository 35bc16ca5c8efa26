"""Kill a load anywhere: the same command finishes it, and the graph is that of an undisturbed one."""

import errno
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import dump, filler, row, write_lines

import syntaxlens
from syntaxlens import DatabaseError
from syntaxlens.loader import parses, writer
from syntaxlens.queries import signing
from syntaxlens.store.database import Database

# A load in small steps that kills itself, as `kill -9` would, before the n-th write that holds a given text.
DOOMED = """
import os, signal, sys, syntaxlens
from syntaxlens.loader import writer
from syntaxlens.queries import signing
from syntaxlens.store.database import Database
path, source, mark, n = sys.argv[1:]
writer._FIRINGS_IN_A_TRANSACTION, writer._TOKENS_IN_A_TRANSACTION, writer._WRITERS = 10, 200, 1
write, seen = Database.write, []
def doomed(db, *statements, **parameters):
    seen.extend(s for s in statements if mark in s)
    if len(seen) == int(n):
        os.kill(os.getpid(), signal.SIGKILL)
    write(db, *statements, **parameters)
Database.write = doomed
syntaxlens.load(path, source=source, replace=True)
"""


def rows(name, word):
    return [
        row(n % 4, f"{filler(n)} Number {name[-6:]} {n} is too {word}{{{2 + n}}}.", explanation=word) for n in range(40)
    ]


def peaks(source):
    """By feature, the words at its peaks."""
    found = """MATCH (f:Feature {source: $s})
        RETURN [(f)-[:PEAKS_AT]->(t) | t.text], COUNT { (f)-[:FIRES_ON]->() } ORDER BY f.index"""
    return syntaxlens.query(found, {"s": source}).rows()


def test_a_load_killed_at_several_points(name, tmp_path):
    old, new = (write_lines(tmp_path / f"{word}.jsonl", rows(name, word)) for word in ("old", "new"))
    syntaxlens.load(old, source=name)
    syntaxlens.load(old, source=f"{name}/bystander")
    bystander, mixtures = dump(f"{name}/bystander"), set()
    for n, (mark, count) in enumerate(
        [(":Window {id: row.id, text", 2), (":FIRES_ON {", 3), ("MERGE (pattern", 1), ("MERGE (source)-[:HAS_LEX", 1)]
    ):
        killed = subprocess.run(
            [sys.executable, "-c", DOOMED, new, name, mark, str(count)], capture_output=True, text=True
        )
        assert killed.returncode == -9, killed.stderr
        assert ("Parsing" in killed.stderr) == (n == 0)
        assert syntaxlens.sources().filter(source=name)["complete"].to_list() == [False]
        features = peaks(name)
        assert all(feature in ((["old"] * 10, 10), (["new"] * 10, 10)) for feature in features)
        mixtures.add(len({words[0] for words, _ in features}))
    assert mixtures == {1, 2}
    syntaxlens.load(new, source=name, replace=True)
    syntaxlens.load(new, source=f"{name}/undisturbed")
    assert dump(name) == dump(f"{name}/undisturbed")
    assert dump(f"{name}/bystander") == bystander
    assert syntaxlens.sources().filter(source=name)["complete"].to_list() == [True]
    assert not parses.folder_of(name).exists()


def test_a_server_killed_in_mid_load(db, name, monkeypatch):
    write, calls = Database.write, []

    def fatal(self, *statements, **parameters):
        calls.extend(parameters.keys() & {"sentences"})
        if len(calls) == 2:
            db.server.process().kill()
        write(self, *statements, **parameters)

    with monkeypatch.context() as patch:
        patch.setattr(writer, "_FIRINGS_IN_A_TRANSACTION", 10)
        patch.setattr(Database, "write", fatal)
        with pytest.raises(DatabaseError, match="same command again"):
            syntaxlens.load(rows(name, "big"), source=name)
    assert peaks(name) == [(["big"] * 10, 10)]
    (other,) = syntaxlens.load([row(9, "Another{1} input.")], source=name)
    assert "still incomplete" in str(other)
    (summary,) = syntaxlens.load(rows(name, "big"), source=name)
    assert (summary.new, summary.parsed, peaks(name)[:4]) == (3, 0, [(["big"] * 10, 10)] * 4)
    assert syntaxlens.sources().filter(source=name)["complete"].to_list() == [True]


def test_a_disk_that_fills_while_parsing_keeps_what_was_parsed(name, monkeypatch):
    save, saved = parses.Parses._save, []

    def until_full(self, batch, *arguments):
        if len(saved) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(self, batch, *arguments)
        saved.append(len(batch.windows))

    monkeypatch.setattr(parses, "_BATCH_CHARACTERS", 500)
    monkeypatch.setattr("syntaxlens.common.processes.workers", lambda: 1)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(parses.Parses, "_save", until_full)
        syntaxlens.load(rows(name, "big"), source=name)
    (summary,) = syntaxlens.load(rows(name, "big"), source=name)
    assert (summary.parsed, summary.contexts) == (40 - sum(saved), 40)


def test_a_failed_write_ends_the_analysis_beside_it(name, monkeypatch):
    started, threads = threading.Event(), []

    def endless(batches):
        threads.append(threading.current_thread())
        started.set()
        while True:
            list(batches)

    def failing(*arguments):
        assert started.wait(300)
        raise KeyboardInterrupt

    monkeypatch.setattr(signing, "sign", endless)
    monkeypatch.setattr(writer, "write", failing)
    with pytest.raises(KeyboardInterrupt):
        syntaxlens.load(rows(name, "big"), source=name)
    assert not threads[0].is_alive()


def test_two_loads_at_once_take_turns(name):
    with ThreadPoolExecutor() as pool:
        summaries = list(pool.map(lambda _: syntaxlens.load(rows(name, "big"), source=name)[0], range(2)))
    assert sorted(summary.new for summary in summaries) == [0, 4]
    assert peaks(name) == [(["big"] * 10, 10)] * 4
