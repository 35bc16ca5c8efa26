"""NEO4J_URI: a separately started Neo4j of a newer release, with its default settings."""

import pytest
from helpers import census, dump, filler, row
from own_server import PASSWORD, OwnServer
from test_guard import check_refusals

import syntaxlens
from syntaxlens import DatabaseError
from syntaxlens.loader.write import writer
from syntaxlens.store import schema
from syntaxlens.store.database import Database, connect

ROWS = [row(n % 4, f"{filler(n)} Server {n} is too big{{{2 + n}}}.") for n in range(40)]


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
    monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)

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
    theirs = {"feature": f"{name}/0", "name": "ours", "text": "theirs", "tags": ["ours"]}
    connect().write("CREATE (a:Note), (b:Tag), (c:Saved) SET a = $p, b = $p, c = $p", p=theirs)
    syntaxlens.note([f"{name}/0", f"{name}/1"], "ours", tag="ours")
    syntaxlens.note(f"{name}/0", delete=True)
    syntaxlens.save("ours", pattern="too [ADJ]")
    syntaxlens.remove(name)
    assert syntaxlens.notes("ours").select("feature", "text").rows() == [(f"{name}/1", "ours")]
    assert syntaxlens.query("MATCH (n:Note|Tag|Saved) RETURN n")["n"].to_list() == [theirs] * 3
    labels = "Syntaxlens Customer Token Window Pattern Note Tag Saved SyntaxlensNote SyntaxlensSaved"
    assert census() == dict.fromkeys(labels.split(), 1)
