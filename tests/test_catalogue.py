"""The named constructions match their examples, and `grammar` lists what `contrast` finds for each."""

import json
import random
import subprocess
import sys

import polars as pl
import pytest
from helpers import NOUNS, BruteForce, census, row
from test_grammar import recount

import syntaxlens
from syntaxlens import InputError
from syntaxlens.analysis.grammar import survey
from syntaxlens.queries.catalogue import named_constructions
from syntaxlens.queries.find import examples
from syntaxlens.queries.readback import stored_tables, tables

BUILT_IN = {each.name: each for each in named_constructions.built_in()}
RATES = ["feature", "inside", "outside", "low", "high", "words", "text"]


def holds(pattern, sentence):
    example = examples.read(sentence, "en_core_web_sm")
    return BruteForce(example.tokens).holds(pattern, 0, example.peak)


@pytest.mark.parametrize("construction", BUILT_IN.values(), ids=BUILT_IN)
def test_a_construction_matches_its_example_and_not_its_near_miss(construction):
    assert construction.description and construction.topic != "other"
    assert holds(construction.pattern, construction.example)
    assert not holds(construction.pattern, construction.near_miss)
    assert not construction.against or holds(construction.against, construction.near_miss)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"pattern = [NOUN] <nsubj _", "not TOML.*line 1"),
        (b"description = 'A noun'", "needs a line such as pattern"),
        (b"pattern = ' '", "needs a line such as pattern"),
        (b"pattern = '[NOUN]'\nagaisnt = '[_]'", "Did you mean against"),
        (b"pattern = ['[NOUN]']", "should be text"),
        (b"pattern = '[NOUN]'\nagainst = '[NOUN'", "`against`: A `]` is missing"),
        ("pattern = '[NOUN]'".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(InputError, match=rf"mine\.toml.*{message}"):
        named_constructions.with_own(tmp_path)


def test_a_users_folder_is_read_as_editors_save_it(tmp_path, monkeypatch):
    for folder, message in (tmp_path, r"no \.toml files"), (tmp_path / "absent", "not a folder"):
        with pytest.raises(InputError, match=message):
            named_constructions.with_own(folder)
    (tmp_path / "Mine.TOML").write_bytes("\ufeffpattern = '[café]'\r\nagainst = ''\r\n".encode())
    (tmp_path / "._Mine.toml").write_bytes(b"\0\5\x16\7")
    monkeypatch.setenv("SYNTAXLENS_CATALOGUE", str(tmp_path))
    own, *others = named_constructions.with_own()
    assert (own.name, str(own.pattern), own.against, others) == ("Mine", "[café]", None, list(BUILT_IN.values()))
    (tmp_path / "imperative.toml").write_text("pattern = '[VERB]'")
    with pytest.raises(InputError, match="already a construction named imperative"):
        named_constructions.with_own()


def subjects(n):
    """The feature fires on nouns as subjects, and the same nouns stand as objects too."""
    a, b, c, d = random.Random(n).sample(NOUNS[:12], 4)
    return row(0, f"Yesterday the {a}{{9}} damaged the {b}. We know that a {c}{{7}} needs the {d}.")


@pytest.fixture(scope="module")
def source(db):
    syntaxlens.load([subjects(n) for n in range(40)], source="test/catalogue", replace=True)
    yield "test/catalogue"
    before = census()["Grammar"]
    syntaxlens.remove("test/catalogue")
    assert census().get("Grammar", 0) == before - 1


def test_rows_are_the_first_of_each_contrast(sample):
    found = syntaxlens.grammar("sample/wide", "sample/narrow", top=4)
    pairs = found.select("construction", "source").unique(maintain_order=True).rows()
    assert pairs == [(name, source) for name in BUILT_IN for source in ("sample/wide", "sample/narrow")]
    assert len(BUILT_IN) >= 40 and found["feature"].n_unique() > 20
    for name, each in BUILT_IN.items():
        whole = syntaxlens.contrast(each.pattern, "sample/narrow", against=each.against)
        passing = whole.filter("significant", pl.col("inside") - pl.col("outside") >= survey.LEAST).select(RATES)
        listed = found.filter(construction=name, source="sample/narrow").drop_nulls("feature").select(RATES)
        # The catalogue's correction for many tests is the stricter one, so it can leave out what is barely significant.
        assert listed.equals(passing.join(listed, on="feature", how="semi", maintain_order="left")), name
        sure = whole.filter(pl.col("q") < 0.001).join(passing.head(4), on="feature", how="semi")
        assert set(sure["feature"]) <= set(listed["feature"]), name


def test_a_construction_with_no_feature_has_an_empty_row(source, cli):
    found = {each["construction"]: each for each in json.loads(cli("grammar", source, "--format", "json").stdout)}
    assert [found["noun-as-subject"][key] for key in ("feature", "inside", "text")] == [f"{source}/0", 1, "own windows"]
    assert found["noun-as-object"]["feature"] is None and found["noun-as-object"]["tokens"] > 0
    assert (found["imperative"]["feature"], found["imperative"]["tokens"]) == (None, 0)


def test_stored_rows_are_read_without_numba(source):
    code = f"import sys, syntaxlens; assert len(syntaxlens.grammar({source!r})) and 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_rows_that_are_missing_or_of_another_pattern_are_worked_out(db, source):
    expected = syntaxlens.grammar(source)
    (stored,) = pl.collect_all(stored_tables.read(db, source, "Grammar"))
    changed = stored.with_columns(against=pl.lit("[_]"), inside=0.123)
    for parts in [changed], [], [stored]:
        stored_tables.write(db, source, "Grammar", parts)
        assert syntaxlens.grammar(source).equals(expected)


def test_a_users_constructions_work_with_any_parser(db, source, tmp_path, capsys):
    (tmp_path / "mine.toml").write_text("pattern = '[NOUN] <nsubj needs'\nagainst = '[NOUN] <dobj _'")
    expected = syntaxlens.contrast("[NOUN] <nsubj needs", source, against="[NOUN] <dobj _").select(RATES)
    found = syntaxlens.grammar(source, catalogue=tmp_path)
    assert len(expected) == 1 and found.filter(construction="mine").select(RATES).equals(expected)
    (before,) = db.rows("MATCH (s:Source {name: $s}) RETURN s {.language, .relations, .coverage} AS s", s=source)

    def set_source(**properties):
        db.write("MATCH (s:Source {name: $s}) SET s += $set", s=source, set=before["s"] | properties)

    try:
        for other in {"language": "de"}, {"relations": ["nsubj", "dobj", "obl"]}:
            set_source(**other)
            assert syntaxlens.grammar(source, catalogue=tmp_path).select(RATES).equals(expected)
            assert "built-in catalogue does not apply" in capsys.readouterr().err
        set_source(relations=["sb"])
        with pytest.raises(InputError, match=r"mine\.toml: The parser has no relation `nsubj`"):
            syntaxlens.grammar(source, catalogue=tmp_path)
        set_source(coverage="firings")
        assert syntaxlens.grammar(source, catalogue=tmp_path).is_empty()
        assert "cannot tell" in capsys.readouterr().err
    finally:
        set_source()


EIGHT = {
    "verb-with-plural-subject": 314,
    "inside-subject-after-head": 1133,
    "inside-fronted-adverbial-clause": 1123,
    "verb-under-negation": 865,
    "noun-as-subject": 75,
    "passive-participle": 532,
    "agent-of-passive": 1507,
    "verb-of-relative-clause": 1434,
}


def test_a_real_sae_has_its_known_features_first_and_their_rates_equal_a_recount(db, expanded, name, no_analyses):
    syntaxlens.load(expanded("full.narrow"), source=name, top=10, weaker=0)
    found = syntaxlens.grammar(name)
    for construction, index in EIGHT.items():
        assert f"{name}/{index}" in found.filter(construction=construction)["feature"], construction
    parts, sampled = tables.read_sample(db, name)
    tokens = pl.concat(parts)
    words = {(window, i): text.lower() for window, i, text in tokens.select("window", "i", "text").rows()}
    inside = set(tokens.filter(pos="NOUN", dep="nsubj").select("window", "i").rows())
    least = 0.1 * syntaxlens.feature(f"{name}/75").properties["max_activation"]
    firings = sampled.firings([75]).filter(pl.col("feature") == 75, pl.col("activation").cast(pl.Float64) >= least)
    expected = recount(words, inside, set(firings.select("window", "i").rows()), words)
    for rows in syntaxlens.contrast("[NOUN] <nsubj _", name), found.filter(construction="noun-as-subject"):
        (each,) = rows.filter(feature=f"{name}/75").select("text", "inside", "outside", "words").rows()
        assert each[0] == "firing sample" and each[1:] == pytest.approx(expected)
    syntaxlens.remove(name)
