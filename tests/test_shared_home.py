"""A home that other commands and machines use too, that is moved, or whose restore is killed."""

import json
import shutil
import socket

import neo4j
import psutil
import pytest
from helpers import run_until_killed

import syntaxlens
from syntaxlens import DatabaseError
from syntaxlens.common import folders, machine
from syntaxlens.store import ownership, programs
from syntaxlens.store.database import connect
from syntaxlens.store.server import Server

RESTORE = "syntaxlens.db.restore(sys.argv[1], replace=True)"
SERVER = "syntaxlens.store.server:Server"


def say(word):
    connect().write("MERGE (graph:Syntaxlens) SET graph.word = $word", word=word)


def said():
    return syntaxlens.query("MATCH (graph:Syntaxlens) RETURN graph.word").item()


def java_in(folder):
    found = psutil.process_iter(["name", "cmdline"])
    return [p for p in found if p.info["name"] == "java" and str(folder) in " ".join(p.info["cmdline"] or [])]


def become(patch, host):
    """Another machine, which sees none of this one's processes."""
    patch.setattr(socket, "gethostname", lambda: host)
    patch.setattr(machine, "identity", lambda: f"{host} kernel-of-{host}")
    patch.setattr(psutil, "pids", list)


def test_a_second_machine_leaves_a_running_server_alone(db, monkeypatch, tmp_path):
    def files():
        kept = [*db.server.folder.glob("*"), *db.server.folder.glob("conf/*"), *db.server.folder.glob("users/*")]
        return {file: file.read_bytes() for file in kept if file.is_file()}

    db.rows("RETURN 1")
    before, server, host = files(), db.server.process(), socket.gethostname()
    with monkeypatch.context() as patch:
        become(patch, "node7")
        for command in syntaxlens.db.start, syntaxlens.db.stop, db.server.paused().__enter__:
            with pytest.raises(DatabaseError, match=rf"(?s)on {host} \(process {server.pid}\).*not support NFS"):
                command()
        assert host in syntaxlens.db.status()["owner"]
    assert (files(), db.server.process(), db.rows("RETURN 1 AS n")) == (before, server, [{"n": 1}])


def test_a_dead_machines_server_needs_the_users_word_only_where_locks_are_not_shared(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTAXLENS_HOME", str(tmp_path))
    server = Server.of_home()
    server.stop()
    (server.folder / "run").mkdir()
    (server.folder / "run" / "neo4j.pid").write_text(str(psutil.Process().pid))
    for mount, is_refused in ({"overlay"}, False), ({"nfs4", "local_lock=none"}, False), ({"nfs", "nolock"}, True):
        ownership.record(server.folder, psutil.Process())
        with monkeypatch.context() as patch:
            patch.setattr(machine, "_mount", lambda folder, mount=mount: mount)
            assert ownership.foreign_owner(server.folder) is None
            become(patch, "node7")
            if is_refused:
                with pytest.raises(DatabaseError, match=f"delete {server.folder / 'owner.json'}"):
                    server.stop()
                (server.folder / "owner.json").unlink()
            assert not server.stop()


def test_sessions_wait_for_the_writes_before_them(db, monkeypatch):
    """A single server needs no bookmarks, so this looks at what a cluster would be sent."""
    session, managers = neo4j.Driver.session, []
    db.write("CREATE (node:Bookmarked) DELETE node")
    monkeypatch.setattr(
        neo4j.Driver,
        "session",
        lambda self, **given: managers.append(given["bookmark_manager"]) or session(self, **given),
    )
    db.rows("RETURN 1")
    assert managers[0].get_bookmarks()


def test_a_home_that_is_backed_up_stopped_copied_and_moved(new_home, cli, tmp_path, monkeypatch):
    """One test, because each start of a server takes seconds."""
    say("kept")
    held = connect()  # as the app holds it
    cli("db", "backup", tmp_path / "graph.dump")
    assert held.rows("RETURN 1 AS n") == [{"n": 1}]
    cli("db", "stop")
    assert said() == "kept"

    say("committed before the move")
    first = held.server.process()
    shutil.copytree(new_home, tmp_path / "copy")
    assert "not running" in cli("db", "stop", SYNTAXLENS_HOME=str(tmp_path / "copy")).stderr
    moved = new_home.rename(tmp_path / "moved")
    assert "not running" in cli("db", "stop").stderr  # of the empty home that now has the old path
    with monkeypatch.context() as patch:
        patch.setenv("SYNTAXLENS_HOME", str(moved))
        try:
            assert json.loads(cli("db", "status", "--format", "json").stdout)["pid"] == first.pid
            assert said() == "committed before the move" and not programs.is_alive(first)
            shutil.copytree(moved, tmp_path / "other disk")
            shutil.rmtree(moved)
            assert "Stopped" in cli("db", "stop", SYNTAXLENS_HOME=str(tmp_path / "other disk")).stderr
            assert java_in(tmp_path) == []
        finally:
            syntaxlens.db.stop()


def test_a_restore_killed_at_each_step_leaves_a_whole_graph_and_no_server(new_home, tmp_path):
    say("backed up")
    syntaxlens.db.backup(backup := tmp_path / "graph.dump")
    for step, expected in [
        (f"{SERVER}.admin", "present"),
        (f"{SERVER}.start", "present"),
        ("os:rename:data/arriving", "present"),
        ("os:rename:data/committed", "present"),
        ("os:rename:data/databases/neo4j", "backed up"),
        ("os:rename:data/transactions/neo4j", "backed up"),
        (f"{SERVER}.adopt", "backed up"),
    ]:
        say("present")
        run_until_killed(RESTORE, step, backup, after=step.startswith(SERVER))
        with folders.scratch():  # as any load does
            pass
        syntaxlens.db.stop()
        assert (java_in(new_home), list(new_home.glob("scratch/*"))) == ([], []), step
        assert said() == expected, step
