"""A separately started Neo4j of a newer release, with its default settings."""

import os
import socket
import subprocess
import time
from pathlib import Path

from syntaxlens.store import distribution

RELEASE = "2026.08.1"  # `python scripts/lock_neo4j.py RELEASE tests/newest-neo4j.txt` pins another
PASSWORD = "for this test"
# Only what keeps it off the network differs from a new installation. That gets Cypher 25 from the neo4j.conf that
# Neo4j ships; without the line, the server would speak Cypher 5.
SETTINGS = """server.bolt.listen_address=127.0.0.1:{}
db.query.default_language=CYPHER_25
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
            PASSWORD,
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
