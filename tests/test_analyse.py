"""`analyse` gives a stored source what a fresh load would, and a source whose analyses are out of date says so."""

import json

import numpy as np
import pytest
from helpers import ADJECTIVES, NOUNS, dump, filler, row, run_until_killed

import syntaxlens
from syntaxlens import NotFoundError
from syntaxlens.analysis import stages
from syntaxlens.loader.write import removal, writer
from syntaxlens.queries.browse import freshness, listings

FRESH = "test/freshly-analysed"
WRITE = "syntaxlens.store.database:Database.write"
ROWS = [
    *(
        row(feature, f"{filler(n + 20 * feature)} The {noun} is too{{1}} {word}{{{20 + n}}}.", explanation=word)
        for feature, word in enumerate(ADJECTIVES[:3])
        for n, noun in enumerate(NOUNS[:24])
    ),
    row(3, "Dead as can be."),
]


@pytest.fixture(scope="module")
def load(db, tmp_path_factory):
    np.save(decoder := tmp_path_factory.mktemp("sae") / "decoder.npy", np.random.default_rng(0).normal(size=(8, 4)))
    return lambda source: syntaxlens.load(ROWS, source=source, decoder=decoder)


@pytest.fixture(scope="module")
def fresh(load):
    load(FRESH)
    yield findings(FRESH)
    syntaxlens.remove(FRESH)


def findings(source):
    """The dump, and what is read from the signatures, the supports and the lexicon, which the dump lacks."""
    lexicon = syntaxlens.query("MATCH (:Source {name: $s})-[:HAS_LEXICON]->(n) RETURN n", {"s": source})
    shared = syntaxlens.patterns(source).select("pattern", "features", "score")
    return dump(source), lexicon.rows(), shared.rows(), syntaxlens.similar(f"{source}/0")["score"].to_list()


def make_stale(db, source):
    """Leave the source as an older version might have: no version, other values, and a pattern that is now gone."""
    db.write(
        "MATCH (s:Source {name: $source}) REMOVE s.analysis_version",
        "MERGE (:Pattern {text: '[stale]', kind: 'subtree'})",
        """MATCH (f:Feature {source: $source}), (p:Pattern {text: '[stale]', kind: 'subtree'})
        SET f.pattern = '[stale]', f.reading = '[stale]', f.support = 99, f.main_pos = 'X', f.map_pos = [9.0, 9.0]
        CREATE (f)-[:HAS_PATTERN {rank: 99, support: 99}]->(p)""",
        "MATCH (:Source {name: $source})-[:HAS_LEXICON]->(n) SET n.forms = ['a'], n.lemmas = ['b']",
        source=source,
    )


def state(source):
    return syntaxlens.sources().filter(source=source).select("complete", "outdated").row(0)


def test_it_replaces_all_that_is_stale_and_changes_the_revision(db, name, load, fresh, cli):
    load(name)
    revisions = [listings.source(db, name)["revision"]]
    make_stale(db, name)
    assert state(name) == (True, True)
    assert f"Analysed {name}" in cli("analyse", name).stderr
    assert (state(name), findings(name)) == ((True, False), fresh)
    assert db.rows("MATCH (p:Pattern {text: '[stale]'}) RETURN p") == []
    revisions.append(listings.source(db, name)["revision"])
    syntaxlens.analyse(name)
    revisions.append(listings.source(db, name)["revision"])
    load(name)
    assert len(set(revisions)) == 3 and listings.source(db, name)["revision"] == revisions[-1]


def test_clearing_takes_away_just_what_the_analyses_add(db, name, load, fresh, request):
    """A new analysis fails here until clear_analyses.cypher lists its properties."""
    load(name)
    db.write(stages.CYPHER["clear_analyses"], source=name, indexes=[0, 1, 2, 3])
    request.getfixturevalue("no_analyses")
    load(f"{name}/unanalysed")
    assert dump(name) == dump(f"{name}/unanalysed") != fresh[0]
    syntaxlens.remove(name)
    syntaxlens.remove(f"{name}/unanalysed")


def test_killed_at_any_step_it_gives_no_answer_and_finishes_when_run_again(db, name, load, fresh):
    load(name)
    make_stale(db, name)
    for step in [
        f"{WRITE}:REMOVE feature.pattern",
        f"{WRITE}:MERGE (pattern",
        f"{WRITE}:MERGE (source)-[:HAS_SIGNATURES",
        f"{WRITE}:MERGE (source)-[:HAS_SUPPORTS",
        "syntaxlens.loader.write.execution:revision",
    ]:
        run_until_killed("syntaxlens.analyse(sys.argv[1])", step, name)
        assert state(name) == (False, False)
        with pytest.raises(NotFoundError, match=r"incomplete.*`syntaxlens analyse`"):
            syntaxlens.subtrees(f"{name}/0")
    syntaxlens.analyse(name)
    assert (state(name), findings(name)) == ((True, False), fresh)


def interrupt(monkeypatch, owner, function, command):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, function, interrupted)
        command()


def test_a_load_can_finish_it_too(db, name, load, fresh, monkeypatch):
    load(name)
    interrupt(monkeypatch, stages.Analysis, "_index", lambda: syntaxlens.analyse(name))
    load(name)
    assert (state(name), findings(name)) == ((True, False), fresh)
    assert "analysing" not in listings.source(db, name)


@pytest.mark.usefixtures("no_analyses")
@pytest.mark.parametrize("was_being_analysed", [False, True])
@pytest.mark.parametrize("unfinished", ["load", "removal"])
def test_an_unfinished_load_or_removal_is_refused(name, monkeypatch, unfinished, was_being_analysed):
    syntaxlens.load(ROWS[:2], source=name)
    if was_being_analysed:
        interrupt(monkeypatch, stages.Analysis, "finish", lambda: syntaxlens.analyse(name))
    if unfinished == "load":
        interrupt(monkeypatch, writer, "write", lambda: syntaxlens.load(ROWS[-2:], source=name))
    else:
        interrupt(monkeypatch, removal, "free_windows", lambda: syntaxlens.remove(name))
    with pytest.raises(NotFoundError, match="run that load again"):
        syntaxlens.analyse(name)
    assert state(name) == (False, False)
    syntaxlens.remove(name)
    with pytest.raises(NotFoundError, match="no source"):
        syntaxlens.analyse(name)


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        *((name, [FRESH]) for name in ("features", "patterns", "explain", "occlusions", "splits")),
        *((name, [f"{FRESH}/0"]) for name in ("subtrees", "sequences", "explain", "feature", "similar")),
        ("shared", [[f"{FRESH}/0", f"{FRESH}/1"]]),
        ("compare", [FRESH, FRESH]),
        ("find", ["too [ADJ]", FRESH]),
        ("predict", [FRESH, "It is too big."]),
        ("ask", ["too_adjective", {"source": FRESH}]),
    ],
)
def test_an_outdated_source_answers_as_before_and_says_so_once(fresh, monkeypatch, capsys, command, arguments):
    def run():
        answer = repr(getattr(syntaxlens, command)(*arguments))
        return answer, sum("out of date" in line and FRESH in line for line in capsys.readouterr().err.splitlines())

    answer, notices = run()
    monkeypatch.setattr(freshness, "ANALYSIS_VERSION", freshness.ANALYSIS_VERSION + 1)
    assert (notices, run()) == (0, (answer, 1))


def test_sources_has_a_column_for_it(fresh, cli):
    listed = json.loads(cli("sources", "--format", "json").stdout)
    assert [each["outdated"] for each in listed if each["source"] == FRESH] == [False]
