"""NEO4J_URI: a separately started Neo4j of a newer release, with its default settings."""

import os
import socket
import subprocess
import time
from pathlib import Path

import pytest
from helpers import census, dump, filler, row
from test_guard import check_refusals

import syntaxlens
from syntaxlens import DatabaseError
from syntaxlens.loader import writer
from syntaxlens.store import distribution, schema
from syntaxlens.store.database import Database, connect

RELEASE = "2026.08.1"  # `python scripts/lock_neo4j.py RELEASE tests/newest-neo4j.txt` pins another
ROWS = [row(n % 4, f"{filler(n)} Server {n} is too big{{{2 + n}}}.") for n in range(40)]
# Only what keeps it off the network differs from the defaults.
SETTINGS = """server.bolt.listen_address=127.0.0.1:{}
server.http.enabled=false
dbms.usage_report.enabled=false
dbms.fleet_manager.enabled=false
server.fleet_discovery.enabled=false
"""


class OwnServer:
    def __init__(self, folder):
        self.folder, self.jars = folder, distribution.library(RELEASE, Path(__file__).with_name("newest-neo4j.txt"))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (folder / "conf").mkdir(parents=True)
        (folder / "conf" / "neo4j.conf").write_text(SETTINGS.format(self.port))
        admin = [
            *distribution.java("org.neo4j.cli.AdminTool", 256, self.jars),
            "dbms",
            "set-initial-password",
            "for this test",
        ]
        subprocess.run(admin, env=os.environ | {"NEO4J_HOME": str(folder)}, check=True, capture_output=True)

    def start(self):
        command = distribution.java("org.neo4j.server.Neo4jCommunity", 768, self.jars)
        command += [f"--home-dir={self.folder}", f"--config-dir={self.folder}/conf", "--console-mode"]
        with (log := self.folder / "log").open("w") as file:
            self.process = subprocess.Popen(command, stdout=file, stderr=file)
        while "Started." not in log.read_text():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.1)

    def kill(self):
        self.process.kill()
        self.process.wait()


def test_a_users_own_server(db, name, tmp_path, monkeypatch, request):
    syntaxlens.load(ROWS, source=name)
    managed = dump(name)
    server = OwnServer(tmp_path / "neo4j")
    server.start()
    request.addfinalizer(server.kill)
    monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{server.port}")
    monkeypatch.setenv("NEO4J_PASSWORD", "wrong")
    with pytest.raises(DatabaseError, match="refused the password"):
        syntaxlens.sources()
    monkeypatch.setenv("NEO4J_PASSWORD", "for this test")

    connect().write("CREATE (:Token {text: 'theirs'}), (:Customer {name: 'also theirs'})")
    with pytest.raises(DatabaseError, match="other data under the labels Token"):
        syntaxlens.load(ROWS, source=name)
    assert census() == {"Token": 1, "Customer": 1}
    connect().write("MATCH (token:Token) DELETE token")

    write, batches = Database.write, []

    def restarting(self, *statements, **parameters):
        batches.extend(parameters.keys() & {"sentences"})
        if len(batches) == 2:
            batches.append(server.kill() or server.start())
        write(self, *statements, **parameters)

    with monkeypatch.context() as patch:
        patch.setattr(writer, "_FIRINGS_IN_A_TRANSACTION", 10)
        patch.setattr(Database, "write", restarting)
        syntaxlens.load(ROWS, source=name)
    assert len(batches) > 2
    assert dump(name) == managed
    assert syntaxlens.find("[ADJ] >advmod too")["support"].to_list() == [10] * 4
    check_refusals(tmp_path)
    # As a load from another machine would, which shares no lock file with this one.
    with (
        schema.writing(connect()),
        pytest.raises(DatabaseError, match="timeout"),
        connect().session(default_access_mode="WRITE") as other,
    ):
        other.begin_transaction(timeout=0.5).run(schema.CYPHER["lock"]).consume()

    connect().write("CREATE (:Token {text: 'theirs, added later'}), (:Window), (:Pattern {text: 'theirs'})")
    syntaxlens.remove(name)
    assert census() == dict.fromkeys(["Syntaxlens", "Customer", "Token", "Window", "Pattern"], 1)
