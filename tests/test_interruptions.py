"""Kill a load anywhere: the same command finishes it, and the graph is that of an undisturbed one."""

import errno
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import dump, filler, row, run_until_killed, write_lines

import syntaxlens
from syntaxlens import DatabaseError
from syntaxlens.analysis import stages
from syntaxlens.loader.prepare import parses
from syntaxlens.loader.write import importer, writer
from syntaxlens.store.database import Database

WRITE = "syntaxlens.store.database:Database.write"
LOAD_IN_SMALL_STEPS = """
from syntaxlens.loader.write import writer
writer._FIRINGS_IN_A_TRANSACTION, writer._TOKENS_IN_A_TRANSACTION, writer._WRITERS = 10, 200, 1
syntaxlens.load(sys.argv[1], source=sys.argv[2], replace=True)
"""
LOAD_BY_IMPORTER = """
from syntaxlens.loader.write import importer
importer.MIN_CHARACTERS = 0
syntaxlens.load(sys.argv[1], source=sys.argv[2])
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
        killed = run_until_killed(LOAD_IN_SMALL_STEPS, f"{WRITE}:{mark}", new, name, count=count)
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


def test_a_first_load_killed_at_each_step_of_the_importer(db, name, tmp_path, request, monkeypatch):
    given = write_lines(tmp_path / "a;b.jsonl", rows(name, "big"))
    syntaxlens.load(given, source=name)
    undisturbed, source = dump(name), syntaxlens.query("MATCH (s:Source {name: $s}) RETURN s", {"s": name}).rows()
    request.getfixturevalue("new_home")
    monkeypatch.setattr(importer, "MIN_CHARACTERS", 0)

    def state():
        """Asked by another process, since this one would count as a user of the server and rule out the importer."""
        (found,) = json.loads(request.getfixturevalue("cli")("sources", "--format", "json").stdout)
        return found["features"], found["complete"]

    for step in [
        "syntaxlens.loader.write.importer:_Files.edges",
        "syntaxlens.store.server:Server.admin:import",
        "syntaxlens.store.server:Server.paused",
        "syntaxlens.store.server:Server.adopt",
    ]:
        run_until_killed(LOAD_BY_IMPORTER, step, given, name)
    assert state() == (0, False)
    run_until_killed(LOAD_BY_IMPORTER, "syntaxlens.store.server:Server._start", given, name, count=2)  # after the swap
    assert state() == (4, False)
    assert "still incomplete" in str(syntaxlens.load([{"feature": 0, "explanation": "big"}], source=name)[0])
    run_until_killed(LOAD_BY_IMPORTER, f"{WRITE}:MERGE (pattern", given, name)
    (summary,) = syntaxlens.load(given, source=name)
    assert (summary.parsed, dump(name)) == (0, undisturbed)
    source[0][0]["inputs"].append("a table in memory")
    assert syntaxlens.query("MATCH (s:Source) RETURN s").rows() == source


def test_an_interrupted_load_can_be_settled_with_fewer_features(name, monkeypatch):
    write, calls = Database.write, []

    def interrupted(self, *statements, **parameters):
        calls.extend(parameters.keys() & {"sentences"})
        if len(calls) == 2:
            raise KeyboardInterrupt
        write(self, *statements, **parameters)

    given = rows(name, "big")
    for source, fewer, options, features in [
        (name, given, {"features": "1-2"}, 3),
        (f"{name}/file", [each for each in given if each["feature"] < 2], {}, 2),
    ]:
        calls.clear()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(writer, "_FIRINGS_IN_A_TRANSACTION", 10)
            patch.setattr(Database, "write", interrupted)
            syntaxlens.load(given, source=source)
        (summary,) = syntaxlens.load(fewer, source=source, **options)
        assert "that an interrupted load began" in str(summary)
        assert ("kept as they are: 1 feature" in str(summary)) == bool(options)
        assert syntaxlens.sources().filter(source=source).select("features", "complete").rows() == [(features, True)]
        assert syntaxlens.find("too [big]", source)["support"].to_list() == [10] * features


def test_a_replacement_killed_halfway_still_drops_the_old_checkpoint(name, tmp_path):
    syntaxlens.load(old := rows(name, "big"), source=name)
    later = [each | {"values": [2 * v for v in each["values"]], "explanation": None} for each in old if each["feature"]]
    run_until_killed(
        LOAD_IN_SMALL_STEPS, f"{WRITE}::FIRES_ON {{", write_lines(tmp_path / "a.jsonl", later), name, count=3
    )
    syntaxlens.load(later, source=name, replace=True)
    syntaxlens.load(later, source=f"{name}/fresh")
    assert dump(name) == dump(f"{name}/fresh")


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

    monkeypatch.setattr(stages, "build_signatures", endless)
    monkeypatch.setattr(writer, "write", failing)
    with pytest.raises(KeyboardInterrupt):
        syntaxlens.load(rows(name, "big"), source=name)
    assert not threads[0].is_alive()


def test_two_loads_at_once_take_turns(name):
    with ThreadPoolExecutor() as pool:
        summaries = list(pool.map(lambda _: syntaxlens.load(rows(name, "big"), source=name)[0], range(2)))
    assert sorted(summary.new for summary in summaries) == [0, 4]
    assert peaks(name) == [(["big"] * 10, 10)] * 4
