"""A user's Cypher can only read the graph. test_own_server.py repeats this on a server with default settings."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from helpers import census

import syntaxlens
from syntaxlens import QueryError
from syntaxlens.store import guard, schema
from syntaxlens.store.database import connect

REFUSED = [
    "CREATE (:Token)",
    "MATCH (n) SET n.x = 1",
    "MATCH (n) CALL (n) { DETACH DELETE n } RETURN 1",
    "CREATE INDEX FOR (n:Token) ON (n.text)",
    "DROP INDEX syntaxlens_lemma IF EXISTS",
    "CREATE USER eve SET PASSWORD 'a long password'",
    "SHOW USERS",
    "SHOW DATABASES",
    "SHOW SETTINGS",
    "CALL dbms.listConfig()",
    "CALL db.clearQueryCaches()",
    "LOAD CSV FROM '{file}' AS line RETURN line",
    "RETURN COLLECT { LOAD CSV FROM '{url}' AS line RETURN line }",
    "CYPHER runtime=slotted LOAD CSV FROM '{url}' AS line RETURN line",
    "SHOW TRANSACTIONS",
    "TERMINATE TRANSACTIONS 'neo4j-transaction-1'",
    "CALL db.stats.collect('QUERIES')",
    "CALL db.labels() YIELD label CALL `db`.stats.clear('QUERIES') YIELD success RETURN success",
]
RUNAWAY = "RETURN reduce(sum = 0, a IN range(1, 900000) | sum + reduce(part = 0, b IN range(1, 900000) | part + a % b))"


def check_refusals(folder):
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    (file := folder / "secret.csv").write_text("secret")
    before = census()
    with HTTPServer(("127.0.0.1", 0), Recorder) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        for cypher in REFUSED:
            with pytest.raises(QueryError, match="Refused"):
                syntaxlens.query(
                    cypher.replace("{file}", file.as_uri()).replace(
                        "{url}", f"http://127.0.0.1:{mock.server_port}/a.csv"
                    )
                )
        mock.shutdown()
    assert (requests, census()) == ([], before)


def test_refusals(db, tmp_path):
    check_refusals(tmp_path)


@pytest.mark.parametrize(
    "cypher",
    ["CALL db.labels()", "CALL db.schema.visualization()", "SHOW INDEXES", "RETURN 'LOAD CSV', date() // CREATE"],
)
def test_harmless_queries_run(sample, cypher):
    assert len(syntaxlens.query(cypher))


@pytest.mark.parametrize(
    "call", ["apoc.cypher.run('')", "`apoc` . /* x */ cypher.`RUN`('')", "\\u0061poc.cypher.run('')"]
)
def test_a_plug_ins_function_is_refused_however_it_is_spelled(call):
    guard._refuse_extensions("RETURN 'cypher' AS run", ["apoc.cypher.run"])
    with pytest.raises(QueryError, match="plug-in"):
        guard._refuse_extensions(f"RETURN {call}", ["apoc.cypher.run"])


def test_a_query_that_heeds_its_time_out_costs_no_restart(db):
    db.rows("RETURN 1")
    before = syntaxlens.db.status()
    with pytest.raises(QueryError, match=r"stopped after 0\.5 s"):
        syntaxlens.query("UNWIND range(1, 100000000000) AS n RETURN sum(n % 7)", timeout=0.5)
    assert syntaxlens.db.status() == before


def test_a_stripe_that_fails_ends_the_others(db):
    cypher = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum((a + b) / $stripe) AS striped"
    with pytest.raises(QueryError, match="by zero"):
        guard.run_stripes(db, cypher, 2, 60)
    assert db.rows("SHOW TRANSACTIONS WHERE currentQuery ENDS WITH 'AS striped' AND status = 'Running'") == []


def test_a_runaway_query_is_ended_with_the_server_unless_others_need_that(new_home, cli, monkeypatch):
    monkeypatch.delenv("NEO4J_URI", raising=False)
    db = connect()
    syntaxlens.query(RUNAWAY.replace("900000", "2"))  # a cold server would spend the time-out on planning
    server = db.server.process()
    assert "keeps a core busy" in cli("query", RUNAWAY, "--timeout", 2, code=1).stderr  # this process is a user
    with schema.home_lock(), pytest.raises(QueryError, match="keeps a core busy"):
        syntaxlens.query(RUNAWAY, timeout=1)
    with db.session() as session, session.begin_transaction(), pytest.raises(QueryError, match="keeps a core busy"):
        syntaxlens.query(RUNAWAY, timeout=1)
    assert db.server.process() == server
    with pytest.raises(QueryError, match="stopped after 1 s"):
        syntaxlens.query(RUNAWAY, timeout=1)
    assert db.server.process() is None
    assert syntaxlens.query("RETURN 1").item() == 1


@pytest.mark.parametrize(
    "value", [1 << 63, [{"deep": -(1 << 70)}], "half a pair \ud83d", {1: "key"}, {"a set"}, object(), 1j]
)
def test_a_value_that_cannot_be_sent_gets_a_message(db, value):
    with pytest.raises(QueryError, match="cannot be sent"):
        syntaxlens.query("RETURN $value", {"value": value})
    with pytest.raises(QueryError, match="cannot be sent"):
        db.rows("RETURN $value", value=value)
    assert syntaxlens.query("RETURN $most", {"most": (1 << 63) - 1}, timeout=float("inf")).item() == (1 << 63) - 1


def test_a_cut_off_result_says_so(db, capsys):
    assert len(syntaxlens.query("UNWIND range(1, 3) AS n RETURN n", limit=3)) == 3
    assert "cut off" not in capsys.readouterr().err
    assert len(syntaxlens.query("UNWIND range(1, 1000000000) AS n RETURN n", limit=3)) == 3
    assert "cut off after 3 rows" in capsys.readouterr().err
    answer = guard.run(db, "UNWIND range(1, 100) AS n RETURN range(1, 100)", max_bytes=2000)
    assert (len(answer.rows), answer.truncated) == (2, True)


def test_mistakes_come_with_their_position_and_misspellings_with_a_warning(sample, capsys):
    with pytest.raises(QueryError, match=r"line 2, column 8"):
        syntaxlens.query("MATCH (n)\nRETURN m")
    syntaxlens.query("MATCH (f:Feature) RETURN f.indx LIMIT 1")
    assert "indx" in capsys.readouterr().err


def test_any_value_comes_back(db):
    values = [1, "a", 2.5, [1, None], {"a": 1}, None]
    assert syntaxlens.query("UNWIND $values AS v RETURN v", {"values": values})["v"].to_list() == values
