"""Contrasts equal a plain recount, their intervals cover, and only grammar is called syntactic."""

import random
from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from helpers import ADJECTIVES, NOUNS, filler, row, write_delphi

import syntaxlens
from syntaxlens import InputError, Pattern, QueryError
from syntaxlens.analysis.corpus import matcher
from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.analysis.grammar import contrast, known, rates
from syntaxlens.analysis.kinds import Explainer
from syntaxlens.parsing import pipelines
from syntaxlens.queries.patterns import compiler
from syntaxlens.queries.readback import stored_tables, tables

NARROW = "sample/narrow"
SUBJECT = "[NOUN] <nsubj _"


def recount(words, inside, fires, counted):
    """The rates and `words` of one feature, from a list of tokens."""
    groups = defaultdict(lambda: ([], []))
    for token in counted:
        groups[words[token]][token in inside].append(token in fires)
    both = [(len(ins) * len(outs) / (len(ins) + len(outs)), ins, outs) for outs, ins in groups.values() if ins and outs]
    total = sum(weight for weight, _, _ in both)
    return (
        sum(weight * sum(ins) / len(ins) for weight, ins, _ in both) / total,
        sum(weight * sum(outs) / len(outs) for weight, _, outs in both) / total,
        sum(any(ins) for _, ins, _ in both),
    )


def in_graph(cypher, **parameters):
    place = "MATCH (peak)-[:IN_SENTENCE]->()-[:IN_WINDOW]->(w) RETURN DISTINCT w.id, peak.i"
    return set(syntaxlens.query(f"{cypher} WITH * {place}", parameters).rows())


def recount_in_graph(found, pattern, against=None, word="toLower(t.text)"):
    """Recount a row of `contrast` on a feature's own windows, with nothing but Cypher."""
    windows = """MATCH (:Feature {id: $id})-[p:PEAKS_AT]->()-[:IN_SENTENCE]->()-[:IN_WINDOW]->(own)
        WHERE NOT p.outlier MATCH (own)<-[:IN_WINDOW]-()<-[:IN_SENTENCE]-(t)"""
    rows = syntaxlens.query(f"{windows} RETURN own.id, t.i, {word}", {"id": found["feature"]}).rows()
    words = {(window, i): text for window, i, text in rows}

    def matching(text):
        clauses = compiler.bindings(Pattern.parse(text).parts).removeprefix("MATCH (peak:Token)")
        return in_graph(f"{windows} WITH t AS peak {clauses}", id=found["feature"])

    firing = "MATCH (f:Feature {id: $id})-[e:FIRES_ON]->(peak) WHERE e.activation >= 0.1 * f.max_activation"
    inside = matching(pattern)
    counted = inside | matching(against) if against else words
    return recount(words, inside, in_graph(firing, id=found["feature"]), counted)


@pytest.mark.parametrize(
    ("pattern", "against", "word"),
    [
        (SUBJECT, None, "toLower(t.text)"),
        ("[_] INSIDE (_ <relcl _)", None, "toLower(t.text)"),
        ("[tag:VBD]", None, "t.lemma"),
        (SUBJECT, "[NOUN] <dobj _", "toLower(t.text)"),
    ],
)
def test_rates_on_own_windows_equal_a_recount(sample, pattern, against, word):
    found = syntaxlens.contrast(pattern, "sample/wide", against=against)
    difference = found["inside"] - found["outside"]
    assert difference.is_sorted(descending=True) and difference.is_between(found["low"], found["high"]).all()
    for each in found[[0, len(found) // 2, -1]].to_dicts():
        assert each["text"] == "own windows"
        expected = recount_in_graph(each, pattern, against, word)
        assert (each["inside"], each["outside"], each["words"]) == pytest.approx(expected)


def test_cypher_gives_what_its_pattern_does(sample):
    cypher = "MATCH (noun:Token {pos: 'NOUN', dep: 'nsubj'})<-[:DEP]-() RETURN noun // subjects\n;"
    assert syntaxlens.contrast(source=NARROW, cypher=cypher).equals(syntaxlens.contrast(SUBJECT, NARROW))
    past = syntaxlens.contrast(source=NARROW, cypher="MATCH (t:Token {tag: 'VBD'}) RETURN t", by_lemma=True)
    assert past.equals(syntaxlens.contrast("[tag:VBD]", NARROW))
    for wrong in "MATCH (t:Token) RETURN t.text", "MATCH (t:Token) RETURN t, t.i", "MATCH (s:Source) RETURN s":
        with pytest.raises(QueryError, match="one column of tokens"):
            syntaxlens.contrast(source=NARROW, cypher=wrong)
    with pytest.raises(QueryError, match="Refused"):
        syntaxlens.contrast(source=NARROW, cypher="MATCH (t:Token) SET t.x = 1 RETURN t")
    with pytest.raises(InputError, match="Did you mean nsubj"):
        syntaxlens.contrast(SUBJECT, NARROW, against="[NOUN] <nsub _")


def test_a_features_own_rates_are_those_of_contrast(sample):
    features = syntaxlens.features(NARROW, sort="syntax_score")
    assert features["construction"].is_not_null().equals(features["kind"].eq_missing("syntactic"), check_names=False)
    for each in features.head(8).to_dicts():
        found = syntaxlens.contrast(each["construction"], NARROW).filter(feature=each["feature"])
        assert found.select("inside", "outside", "text").row(0) == (each["inside"], each["outside"], each["rates_text"])
        assert found["significant"].item()


def sentences(n):
    """The same nouns stand as subjects and as objects."""
    pick = random.Random(n)
    a, b, c, d = pick.sample(NOUNS[:12], 4)
    size = f"{pick.choice(ADJECTIVES)} " if n % 2 else ""
    opening = pick.choice(["the", "her", "this", "every", "our"])
    return f"Yesterday {opening} {size}{a}{{9}} damaged the {b}. We know that a {c}{{7}} needs {opening} {size}{d}."


def test_a_source_without_stored_arrays_gives_the_same(db, name):
    syntaxlens.load([row(0, sentences(n)) for n in range(40)], source=name)
    (feature,) = syntaxlens.features(name).to_dicts()
    assert feature["kind"] == "syntactic" and "nsubj" in feature["construction"]
    expected = syntaxlens.contrast(SUBJECT, name)
    assert expected["inside"].item() == 1 and expected["outside"].item() < 0.1
    stored_tables.write(db, name, "Arrays", [])
    known._loaded.cache_clear()
    assert syntaxlens.contrast(SUBJECT, name).equals(expected)


def test_it_says_when_it_cannot_tell(db, name, capsys):
    syntaxlens.load([row(0, sentences(n)) for n in range(3)], source=name)
    for pattern, reason in (SUBJECT, "too few windows"), ("[zebra]", "no token"):
        assert syntaxlens.contrast(pattern, name).is_empty()
        assert reason in capsys.readouterr().err
    db.write("MATCH (s:Source {name: $name}) SET s.coverage = 'firings'", name=name)
    assert syntaxlens.contrast(SUBJECT, name).is_empty()
    assert "single firings" in capsys.readouterr().err


def test_rates_from_a_firing_sample_equal_a_recount(db, name, tmp_path):
    """Feature 0 fires often, and the last in too few windows for the sample to tell."""
    rng, rows = random.Random(0), []
    for n in range(300):
        base = row(0, f"{sentences(n)} {filler(n)} It had {n} of them.")
        for feature in range(12):
            chances = [
                0.001 if feature == 11 else 0.01 + feature / 400 + 0.5 * (v > 0 == feature) for v in base["values"]
            ]
            values = [round(0.1 + rng.expovariate(0.5), 2) * (rng.random() < chance) for chance in chances]
            rows.append(base | {"feature": feature, "values": values})
    syntaxlens.load(write_delphi(tmp_path, rows), source=name, top=15, weaker=0)
    found = syntaxlens.contrast("[NOUN] <nsubj|nsubjpass _", name)
    assert found.filter("significant")["feature"].to_list() == [f"{name}/0"]
    assert set(found.filter(text="own windows")["feature"]) <= {f"{name}/11"}
    tokens = "MATCH (:Source {name: $name})-[:HAS_WINDOW]->(w)<-[:IN_WINDOW]-()<-[:IN_SENTENCE]-(t)"
    parsed = syntaxlens.query(f"{tokens} RETURN w.text, t.i, toLower(t.text), t.pos, t.dep", {"name": name}).rows()
    words = {(text, i): word for text, i, word, *_ in parsed}
    inside = {(text, i) for text, i, _, pos, dep in parsed if pos == "NOUN" and dep in ("nsubj", "nsubjpass")}
    assert len({text for text, _ in words}) == 300
    for each in found.filter(text="firing sample").to_dicts():
        own = [r for r in rows if f"{name}/{r['feature']}" == each["feature"]]
        least = 0.1 * float(np.float16(max(max(r["values"]) for r in own)))
        fires = {
            ("".join(r["tokens"]), i) for r in own for i, v in enumerate(r["values"]) if float(np.float16(v)) >= least
        }
        assert (each["inside"], each["outside"], each["words"]) == pytest.approx(recount(words, inside, fires, words))


@pytest.fixture(scope="module")
def text(db, sample):
    """The sample's text, on which features are made up."""
    corpus = Corpus(parts := list(tables.stream_source(db, "sample/wide").tokens))
    corpus.parts = parts
    return corpus


def everywhere(text, firings, windows):
    """Features whose every firing in some windows is known."""
    lists = {"firings": [each.astype(np.int32) for each in firings], "windows": [windows] + [[]] * (len(firings) - 1)}
    table = pl.DataFrame(
        {"feature": range(len(firings)), **lists}, schema_overrides=dict.fromkeys(lists, pl.List(pl.Int32))
    )
    return known.KnownFirings(text, [table.cast({"feature": pl.Int32}).with_columns(text=pl.lit(known.SAMPLE))])


@pytest.mark.parametrize(("windows", "base", "gain"), [(60, 0.1, 0.3), (400, 0.02, 0.1), (400, 0.02, 0)])
@pytest.mark.parametrize("pattern", [SUBJECT, "[_] INSIDE (_ <relcl _)"])
def test_the_interval_covers_a_planted_difference(text, pattern, windows, base, gain):
    """Words differ in their rates, and windows in how much the construction matters, as they do in real features."""
    rng, tokens = np.random.default_rng(0), text.tokens_of(np.arange(windows))
    inside = np.isin(tokens, matcher.search(text, Pattern.parse(pattern)))
    window, word = text.first_token.searchsorted(tokens, "right") - 1, text.labels("lower", tokens)
    firings = []
    for _ in range(600):
        by_word, by_window = rng.uniform(0, 2, word.max() + 1)[word], rng.uniform(0, 2, (2, windows))[:, window]
        firings.append(tokens[rng.random(len(tokens)) < base * by_word * by_window[0] + gain * inside * by_window[1]])
    found = contrast.of_pattern(everywhere(text, firings, list(range(windows))), Pattern.parse(pattern))
    assert len(found) == 600
    assert 0.92 <= ((found["low"] <= gain) & (gain <= found["high"])).mean() <= 0.98
    assert found["significant"].mean() > 0.9 if gain else found["significant"].sum() <= 1


def test_leaving_small_differences_untested_changes_no_rate_and_adds_no_discovery(db, sample):
    firings, pattern = known.load(db, NARROW), Pattern.parse(SUBJECT)
    every, large = contrast.of_pattern(firings, pattern), contrast.of_pattern(firings, pattern, least=0.05)
    same = ["feature", "inside", "outside", "low", "high", "words"]
    assert large[same].equals(every.filter(pl.col("inside") - pl.col("outside") >= 0.05)[same])
    assert set() < set(large.filter("significant")["feature"]) <= set(every.filter("significant")["feature"])
    assert every["windows"].min() >= rates.FEWEST_WINDOWS


def kinds_of(text, features, tmp_path):
    """Explain made-up features. Each is a list of tokens, of which its top 50 windows are kept, as in a load."""
    rng, edges = np.random.default_rng(0), []
    for feature, tokens in enumerate(features):
        window = text.first_token.searchsorted(tokens, "right") - 1
        columns = {"window": text.windows[window], "i": tokens - text.first_token[window]}
        edges.append(
            pl.DataFrame(columns | {"activation": rng.uniform(3, 10, len(tokens))}).with_columns(feature=feature)
        )
    firings = pl.concat(edges).with_columns(sentence=0).sort("feature", -pl.col("activation"))
    peaks = firings.unique(["feature", "window"], keep="first", maintain_order=True)
    peaks = peaks.with_columns(
        rank=pl.int_range(pl.len()).over("feature"), strong=True, outlier=False, piece=pl.lit(""), offset=0
    )
    peaks = peaks.filter(pl.col("rank") < 50).select(tables.PEAKS.names()).cast(tables.PEAKS)
    firings = firings.select(tables.FIRINGS.names()).cast(tables.FIRINGS).join(peaks, ["feature", "window"], "semi")
    batches = FeatureBatches(tables.Streamed(text.parts, [(peaks, firings)]), tmp_path / "edges")
    explainer = Explainer(batches, known.KnownFirings.of(batches), pipelines.stop_words("en"))
    return pl.DataFrame([explainer.explain(*each) for each in batches.by_feature()], infer_schema_length=None)


@pytest.mark.parametrize("follows", ["a word", "some words", "the previous word", "some previous words", "nothing"])
def test_features_with_no_grammar_are_seldom_syntactic(text, follows, tmp_path):
    rng, words = np.random.default_rng(1), text.labels("lower", slice(None))
    common, features = np.flatnonzero(np.bincount(words) >= 40), []
    for _ in range(100):
        tokens = np.flatnonzero(np.isin(words[:-1], rng.choice(common, 6 if "some" in follows else 1)))
        if follows == "nothing":
            tokens = np.flatnonzero(rng.random(len(text)) < rng.choice([0.001, 0.01, 0.1]))
        tokens = tokens + 1 if "previous" in follows else tokens
        features.append(tokens[rng.random(len(tokens)) < rng.uniform(0.6, 1.2)])
    found = kinds_of(text, features, tmp_path)
    assert (found["kind"] == "syntactic").sum() <= 5, found.filter(kind="syntactic")["construction"].to_list()


def test_planted_constructions_are_found_and_other_kinds_are_told_apart(text, tmp_path):
    planted = {
        "[tag:VBD]": "tag:VBD",
        "[tag:NNS]": "tag:NNS",
        SUBJECT: "nsubj",
        "[_] INSIDE (_ <relcl _)": "INSIDE (_ <",
        "[_] INSIDE (_ >--neg _)": "neg",
        '[_] BETWEEN "(" ")"': "BETWEEN",
        "[NOUN] ENDS (_ <dobj _)": "dobj",
    }
    others = {"very [_]": "slot", '["\\n\\n"]': "format", "[people]": "word", "one [of]": "phrase"}
    found = kinds_of(text, [matcher.search(text, Pattern.parse(each)) for each in [*planted, *others]], tmp_path)
    assert found["kind"].to_list() == ["syntactic"] * len(planted) + list(others.values())
    for (pattern, named), construction, rules in zip(
        planted.items(), found["construction"], found["rules"], strict=False
    ):
        assert named in construction, pattern
        assert not any(later in rule for rule in rules for later in ("ENDS", "STARTS", ">++")), pattern


NAMED = {
    "narrow": {
        314: "nsubj tag:NNS",
        1133: "nsubj",
        1123: "advcl",
        865: "neg",
        75: "nsubj",
        532: "VBN",
        1507: "agent",
        1434: "relcl",
    },
    "wide": {772: "VBZ", 4201: "VBD", 2041: "nsubj", 5387: "VBN", 7142: "relcl", 3034: "nsubj reason", 13176: "protect"}
    | dict.fromkeys([1323, 13042, 5713, 1950, 7899, 12384]),
}


@pytest.mark.parametrize("width", NAMED)
def test_real_features_from_their_top_windows(db, shared_data, expanded, name, width):
    features = ",".join(map(str, NAMED[width]))
    syntaxlens.load(expanded(f"large.{width}"), source=name, features=features)
    for each in syntaxlens.features(name).to_dicts():
        named = NAMED[width][int(each["feature"].rpartition("/")[2])]
        assert named in each["construction"] if named else each["kind"] != "syntactic", each
        assert named or not any(mark in each["pattern"] for mark in ("<", ">", "tag:")), each
    syntaxlens.remove(name)
