"""What a release stored opens whole, and takes its own inputs again. `released/save.py` made the archives."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from helpers import dump, run_until_killed, write_lines
from released.save import WINDOWS, everything, rows

import syntaxlens
from syntaxlens import InputError
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.loader.readers.records import Firings, Records, SampleFirings, TokenMatrix
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import connect
from syntaxlens.store.migrations import FORMAT_VERSION

IN_MID_MIGRATION = "neo4j:ManagedTransaction.run:SET graph.format = $version"


@pytest.fixture
def released(new_home):
    """The folder that holds a home of format 1, which is now the home in use, and a backup of it."""
    with tarfile.open(Path(__file__).with_name("released") / "format-1.tar.xz") as archive:
        archive.extractall(new_home.parent, filter="data")
    return new_home.parent


def expected(released):
    """What the release stored, with its one rule that has a dependency in the notation of format 3."""
    stored = (released / "everything.json").read_text()
    before = r"\"rules\": [\"[_] <"
    assert stored.count(before) == 1
    return json.loads(stored.replace(before, f"{before}--"))


def assert_whole(released):
    assert everything() == expected(released)
    assert syntaxlens.query("MATCH (graph:Syntaxlens) RETURN graph.format").rows() == [(FORMAT_VERSION,)]


def test_a_home_of_format_1(released):
    run_until_killed("syntaxlens.sources()", IN_MID_MIGRATION)
    assert_whole(released)
    assert syntaxlens.find("too [ADJ]", "clean")["support"].to_list() == [6]
    assert syntaxlens.contexts("curly/0")["outlier"].to_list() == [False] * 6

    for source in WINDOWS:
        (summary,) = syntaxlens.load(rows(source), source=source, decoder=released / "decoder.npy")
        assert (summary.new, summary.replaced) == (0, 0)
        assert "--replace applies" in str(summary)
        assert ("must be mended first" in str(summary)) == (source == "glued")
    assert "1 feature that syntaxlens 0.1 stored" in str(syntaxlens.load(rows("clean")[:6], source="clean")[0])
    # Format 1 took such files for one SAE, and they are refused only where they would be written.
    halves = [write_lines(released / f"{half}.jsonl", rows("clean")[n::2]) for n, half in enumerate(["odd", "even"])]
    assert syntaxlens.load(*halves, source="clean")[0].replaced == 0
    with pytest.raises(InputError, match="both hold feature 0"):
        syntaxlens.load(*halves, source="halves")
    with pytest.raises(InputError, match="All the windows of this cache are among those of curly"):
        syntaxlens.evaluate("curly", rows("curly"))
    stored = expected(released)
    assert [row for row in everything() if '"Source"' not in row] == [row for row in stored if '"Source"' not in row]
    with pytest.raises(InputError, match="other activations"):
        syntaxlens.load([row | {"values": [2 * v for v in row["values"]]} for row in rows("curly")], source="curly")
    with pytest.raises(InputError, match="another --top"):
        syntaxlens.load(rows("curly"), source="curly", top=2, weaker=0)
    with pytest.raises(InputError, match="lost their spaces"):
        syntaxlens.load(rows("glued"), source="glued", replace=True)

    replace = "syntaxlens.load(sys.argv[1], source='curly', replace=True)"
    given = write_lines(released / "curly.jsonl", rows("curly"))
    run_until_killed(replace, "syntaxlens.store.database:Database.write:MERGE (pattern", given)
    for source in WINDOWS:
        options = {"spelling": "wordpiece" if source == "glued" else None}
        assert "dropped" not in str(syntaxlens.load(rows(source), source=source, replace=True, **options)[0])
        fresh = {"source": f"{source}/fresh", "decoder": released / "decoder.npy", **options}
        syntaxlens.load([*rows(source), {"feature": 0, "explanation": "excess"}], **fresh)
        assert dump(source) == dump(f"{source}/fresh")
        assert syntaxlens.find("too [ADJ]", source)["support"][0] == 6
        assert "--replace" not in str(syntaxlens.load(rows(source), source=source, **options)[0])


def test_analysing_a_home_of_format_1(released, capsys):
    assert syntaxlens.sources()["outdated"].all()
    assert len(syntaxlens.subtrees("clean/0"))
    assert "clean are out of date" in capsys.readouterr().err
    stored = {source: dump(source) for source in WINDOWS}
    for source in WINDOWS:
        syntaxlens.analyse(source)
        assert [dump(source)[part] for part in ("tokens", "edges")] == [stored[source][p] for p in ("tokens", "edges")]
    assert syntaxlens.sources().select("complete", "outdated").unique().rows() == [(True, False)]
    assert "--replace applies" in str(syntaxlens.load(rows("curly"), source="curly")[0])

    # Format 1 read this source's text as it is read now. Only its peaks differ, in having no `outlier`.
    given = [*rows("clean"), {"feature": 0, "explanation": "excess"}]
    syntaxlens.load(given, source="fresh", decoder=released / "decoder.npy")
    assert [dump("clean")[part] for part in ("patterns", "features")] == [
        dump("fresh")[part] for part in ("patterns", "features")
    ]


def test_a_source_of_format_1_gains_a_firing_sample(released):
    """Its windows with curly apostrophes have other ids now, and must still count as the ones that it learned from."""
    unseen = ["The", " hat", "’s", " too", " big", "."]
    windows = [*(each["tokens"] for each in rows("curly")[:6]), unseen]
    matrix = TokenMatrix("all", (7, 6), windows.__getitem__, "plain", frozenset())
    firings = Firings("curly", matrix, np.zeros(7, int), np.arange(7), np.full(7, 4), np.full(7, 8.0), "corpus")
    with pytest.raises(InputError, match="has no firing sample"):
        syntaxlens.evaluate("curly")
    edges = dump("curly")["edges"]
    sample = Records("a recording", [SampleFirings(firings, np.array([0]))])
    assert syntaxlens.load(rows("curly"), sample, source="curly")[0].replaced == 0
    assert dump("curly")["edges"] == edges
    assert syntaxlens.sources().filter(source="curly")["windows"].item() == 6 + 7
    assert syntaxlens.evaluate("curly").select("feature", "positives").rows() == [("curly/0", 1)]
    batches = FeatureBatches(tables.stream_source(connect(), "curly"), released / "edges")
    assert len(set(batches.own_sampled()[0])) == 6


def test_a_backup_of_format_1(released):
    syntaxlens.remove("clean")
    restore = "syntaxlens.db.restore(sys.argv[1], replace=True)"
    run_until_killed(restore, IN_MID_MIGRATION, released / "graph.dump")
    assert len(syntaxlens.sources()) == len(WINDOWS) - 1
    syntaxlens.db.restore(released / "graph.dump", replace=True)
    assert_whole(released)
    assert "--replace applies" in str(syntaxlens.load(rows("marked"), source="marked")[0])

    # As format 1 left a first load that was stopped just after the offline import.
    connect().write(
        "MATCH (s:Source {name: 'spaced'}) SET s = {name: s.name, complete: false}",
        "MATCH (graph:Syntaxlens) SET graph.format = 1",
    )
    connect().disconnect()
    assert "still incomplete" in str(syntaxlens.load([{"feature": 1, "explanation": "more"}], source="spaced")[0])
    syntaxlens.load(rows("spaced"), source="spaced")
    assert syntaxlens.sources()["complete"].all()
