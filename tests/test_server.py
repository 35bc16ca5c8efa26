"""The managed server: private, shared, self-healing, and with a graph that survives kills and backups."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from helpers import census, dump, filler, row, write_lines

import syntaxlens
from syntaxlens import DatabaseError, InputError, SyntaxlensError
from syntaxlens.common.downloads import fetched, verify
from syntaxlens.loader.write import importer
from syntaxlens.store import distribution
from syntaxlens.store.database import connect

AWKWARD = ['"', "\\", '\\"', ",", "\r\n", "\r", "\n", "  ", "\t", "\0", "東😀", "true", "\u2028", "''", ";"]
ROWS = (
    [row(n % 4, f"{filler(n)} Number {n} is too{{1}} big{{{2 + n}}}.") for n in range(40)]
    + [
        {"feature": 4, "tokens": ["A ", text, " b", text], "values": [0, 0.1 + n, 0, 1e-7]}
        for n, text in enumerate(AWKWARD)
    ]
    + [row(5, "Dead."), row(6, "One{1}<bos> two")]
)


def test_it_is_private(db):
    db.rows("RETURN 1")
    state = syntaxlens.db.status()
    process = psutil.Process(state["pid"])
    listening = {c.laddr.ip.removeprefix("::ffff:") for c in process.net_connections() if c.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    assert db.server.password_file.stat().st_mode & 0o077 == 0 == db.server.folder.stat().st_mode & 0o077
    assert db.server.credentials[1] not in " ".join(process.cmdline()) + json.dumps(state)
    assert db.rows("SHOW SETTINGS 'dbms.usage_report.enabled' YIELD value") == [{"value": "false"}]


def test_a_download_that_failed_or_was_tampered_with_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTAXLENS_CACHE", str(tmp_path))

    def fetch(content):
        def into(scratch):
            (scratch / "whole").mkdir(exist_ok=True)
            (scratch / "whole" / "file").write_bytes(content)
            verify(scratch / "whole" / "file", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855")
            return scratch / "whole"

        return fetched("thing", "a thing", into)

    with pytest.raises(SyntaxlensError, match="run the command again"):
        fetch(b"tampered")
    assert not (tmp_path / "thing").exists()
    assert (fetch(b"") / "file").read_bytes() == (fetch(b"not asked for") / "file").read_bytes() == b""


def test_the_classes_are_archived_once_however_many_loads_end_meanwhile(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(distribution, "library", lambda: tmp_path / "jars")
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: started.append(command))
    for _ in range(3):
        distribution.archive_classes(1)
    assert len(started) == 1
    monkeypatch.setattr(distribution, "_ARCHIVE_SECONDS", -1)  # as if that attempt had failed long ago
    distribution.archive_classes(1)
    assert len(started) == 2


def test_the_life_of_a_home(db, name, cli, tmp_path, request, monkeypatch):
    """One test, because each start of a server takes seconds."""
    syntaxlens.load(ROWS, source=name)
    over_bolt = dump(name)
    home = request.getfixturevalue("new_home")
    assert not syntaxlens.db.status()["running"] and not syntaxlens.db.stop()

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: cli("sources", "--format", "json"), range(2)))
    assert [result.stdout for result in results] == ["[]\n"] * 2
    assert sum("Starting Neo4j" in result.stderr for result in results) == 1

    monkeypatch.setattr(importer, "MIN_CHARACTERS", 0)
    first_pid = syntaxlens.db.status()["pid"]
    syntaxlens.load(ROWS, source=name)
    assert syntaxlens.db.status()["pid"] != first_pid, "the importer was not used"
    assert dump(name) == over_bolt

    # Killed, with its port taken and its password lost.
    state = syntaxlens.db.status()
    (killed := psutil.Process(state["pid"])).kill()
    killed.wait()
    connect().disconnect()
    (home / "neo4j" / "password").unlink()
    with socket.create_server(("127.0.0.1", int(state["uri"].rpartition(":")[2]))):
        assert dump(name) == over_bolt


def test_backup_and_restore(new_home, name, tmp_path):
    syntaxlens.load(ROWS, source=name)
    whole = dump(name)
    syntaxlens.note(f"{name}/0", "before the backup")
    syntaxlens.db.backup(backup := tmp_path / "graph.dump")
    with pytest.raises(InputError, match="exists"):
        syntaxlens.db.backup(backup)
    syntaxlens.load([row(0, "Later{1}.")], source="later")
    with pytest.raises(InputError, match="--replace"):
        syntaxlens.db.restore(backup)
    (broken := tmp_path / "broken.dump").write_bytes(backup.read_bytes()[:2000])
    with pytest.raises(InputError, match="not a whole backup"):
        syntaxlens.db.restore(broken, replace=True)
    assert len(syntaxlens.sources()) == 2
    syntaxlens.note(f"{name}/0", "after the backup")
    syntaxlens.db.restore(backup, replace=True, drop_notes=True)
    assert syntaxlens.notes()["text"].to_list() == ["before the backup"]
    assert (syntaxlens.sources()["source"].to_list(), dump(name)) == ([name], whole)


def test_a_graph_of_a_newer_format_is_refused_untouched(db, name, cli, tmp_path):
    syntaxlens.load([row(0, "A word{1}.")], source=name)
    before = census()
    db.write("MATCH (graph:Syntaxlens) SET graph.format = graph.format + 1")
    try:
        for command in ["sources"], ["remove", name], ["load", write_lines(tmp_path / "a.jsonl", ROWS)]:
            assert "Upgrade syntaxlens" in cli(*command, code=1).stderr
        assert census() == before
    finally:
        db.write("MATCH (graph:Syntaxlens) SET graph.format = graph.format - 1")


def test_serve_stops_only_a_server_that_it_started(db, request):
    def serve_and_end():
        app = subprocess.Popen(
            [sys.executable, "-m", "syntaxlens", "serve", "--no-browser", "--port", "0"],
            stderr=subprocess.PIPE,
            text=True,
        )
        assert any("http://" in line for line in app.stderr)
        assert syntaxlens.db.status()["running"]
        app.terminate()
        app.communicate(timeout=150)
        assert app.returncode == 0

    db.rows("RETURN 1")
    serve_and_end()
    assert syntaxlens.db.status()["running"]
    request.getfixturevalue("new_home")
    serve_and_end()
    assert not syntaxlens.db.status()["running"]


@pytest.mark.parametrize(
    ("uri", "message"), [("http://127.0.0.1", "should look like"), ("bolt://127.0.0.1:{}", "cannot be reached")]
)
def test_a_wrong_uri(monkeypatch, uri, message):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEO4J_URI", uri.format(closed.getsockname()[1]))
        with pytest.raises(DatabaseError, match=message):
            connect().rows("RETURN 1")
    with pytest.raises(InputError, match="does not manage"):
        syntaxlens.db.stop()
