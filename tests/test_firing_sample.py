"""A load keeps every firing on some of a full cache's text, and never takes stale or partial firings for that."""

import random
from collections import defaultdict

import numpy as np
import pytest
from helpers import ADJECTIVES, NOUNS, census, dump, filler, row, run_until_killed, write_delphi

import syntaxlens
from syntaxlens import InputError
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.loader.prepare import sampling
from syntaxlens.loader.readers import sample_file
from syntaxlens.loader.readers.records import Firings, Records, SampleFirings, TokenMatrix
from syntaxlens.queries.readback import firing_sample, tables
from syntaxlens.store.database import Database, connect

FEATURES, WINDOWS, CHARACTERS = 12, 200, 9000
FEW = {"top": 10, "weaker": 2}


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_CHARACTERS", CHARACTERS)
    monkeypatch.setattr(sampling, "_FIRINGS_IN_A_PART", 150)


def cache_rows(mark, scale=1, seed=0):
    """A row for each feature and window. 0 fires on most adjectives after `too`, and 1 takes `late` from it.

    The others fire at random, and every fifth window is silent. Each adjective is two model tokens.
    """
    rng, rows = random.Random(seed), []
    for n in range(WINDOWS):
        word = "late" if n % 6 == 1 else ADJECTIVES[5 + n % 23]
        degree = "very" if n % 5 == 0 else "too"
        tokens = row(0, f"{filler(n)} We think the {mark} {NOUNS[n % 30]} {n} is {degree}")["tokens"]
        tokens += [f" {word[:2]}", word[2:], " for", " its", " own", " sake", "."]
        for feature in range(FEATURES):
            values = [round(0.5 + rng.expovariate(0.6), 1) * (rng.random() < feature / 400) for _ in tokens]
            if feature < 2:
                values = [0] * len(tokens)
                if (word == "late") == feature and n % 11:
                    values[-7:-5] = rng.uniform(0.5, 1), rng.uniform(3, 9)
            values = [float(np.float16(scale * value)) * (degree == "too") for value in values]
            rows.append({"feature": feature, "tokens": tokens, "values": values})
    return rows


def recount(rows, texts):
    """The sorted (feature, window's text, word's number, activation) that the rows have in these windows."""
    strongest = defaultdict(float)
    for each in rows:
        if (text := "".join(each["tokens"])) in texts:
            for n, value in enumerate(each["values"]):
                key = each["feature"], text, n - (n >= len(each["tokens"]) - 6)
                strongest[key] = max(strongest[key], value)
    return sorted((*key, value) for key, value in strongest.items() if value)


def sampled_texts(source):
    found = "MATCH (:Source {name: $s})-[:HAS_WINDOW {sampled: true}]->(w) RETURN w.text ORDER BY w.id"
    return syntaxlens.query(found, {"s": source}).to_series().to_list()


def stored(source):
    """The features that the sample covers, and its firings as `recount` gives them."""
    texts, sample = (
        sampled_texts(source),
        firing_sample.read(connect(), source, firing_sample.window_ids(connect(), source)),
    )
    rows = sample.firings(range(100)).rows() if sample else []
    return set(sample.features if sample else ()), sorted((f, texts[window], i, a) for f, window, i, a in rows)


def assert_sampled(source, rows, features=range(FEATURES)):
    expected = recount([each for each in rows if each["feature"] in features], set(sampled_texts(source)))
    assert expected and stored(source) == (set(features), expected)


def top_contexts(rows):
    ranked = sorted(rows, key=lambda each: -max(each["values"]))
    return [each for n in range(FEATURES) for each in [each for each in ranked if each["feature"] == n][:10]]


def as_record(rows, source):
    windows = [each["tokens"] for each in rows[::FEATURES]]
    matrix = TokenMatrix("some", (len(windows), max(map(len, windows))), windows.__getitem__, "plain", frozenset())
    listed = [(r["feature"], n // FEATURES, i, v) for n, r in enumerate(rows) for i, v in enumerate(r["values"]) if v]
    return SampleFirings(Firings(source, matrix, *map(np.array, zip(*listed, strict=True)), "corpus"), np.arange(20))


def test_the_sample_equals_a_recount_and_goes_with_its_source(db, name, tmp_path, no_analyses):
    rows = cache_rows("lone")
    before, cache = census(), write_delphi(tmp_path / "cache", rows)
    assert "every firing of 12 features" in str(syntaxlens.load(cache, source=name, dry_run=True, **FEW)[0])
    syntaxlens.load(cache, source=name, **FEW)
    assert_sampled(name, rows)
    texts = sampled_texts(name)
    assert CHARACTERS <= sum(map(len, texts)) < CHARACTERS + 200
    assert 0.1 < np.mean([" very " in text for text in texts]) < 0.3  # silent windows are drawn like any other

    batches = FeatureBatches(tables.stream_source(db, name), tmp_path / "edges")
    (batch,) = batches
    first = batch.first_token[batches.sample_windows]
    expected = [(f, first[texts.index(text)] + i, a) for f, text, i, a in recount(rows, texts)]
    assert batch.sampled.rows() == sorted(expected)

    whole = census()
    assert "firing sample" not in str(syntaxlens.load(cache, source=name, **FEW)[0])
    assert census() == whole
    syntaxlens.load(cache, source=name, top=3, weaker=0, replace=True)  # this frees windows, but not the sample's
    assert sampled_texts(name) == texts and census()["Window"] < whole["Window"]
    assert_sampled(name, rows)
    syntaxlens.remove(name)
    assert census() | {"Syntaxlens": 1} == before | {"Syntaxlens": 1}


def test_top_contexts_give_no_sample(name, tmp_path, no_analyses):
    """Here no count of windows repeats, so only the lack of weak windows shows that the cache was thinned."""
    rows = cache_rows("old")
    strong = [each | {"values": [v * (max(each["values"]) > 3) for v in each["values"]]} for each in rows]
    for number, given in enumerate([top_contexts(rows), write_delphi(tmp_path, strong)]):
        syntaxlens.load(given, source=f"{name}/{number}")
        assert not sampled_texts(f"{name}/{number}")
        with pytest.raises(InputError, match="has no firing sample"):
            syntaxlens.evaluate(f"{name}/{number}")


def test_features_that_were_run_on_different_text_are_not_sampled(name, tmp_path, no_analyses):
    later = [each | {"feature": each["feature"] + FEATURES} for each in cache_rows("new")]
    runs = write_delphi(tmp_path / "a" / "h", cache_rows("old")), write_delphi(tmp_path / "b" / "h", later, FEATURES)
    syntaxlens.load(runs[0], source=name, **FEW)
    (summary,) = syntaxlens.load(runs[1], source=name, **FEW)
    assert "lacks the firings of 12 features, as this input has other text" in str(summary)
    assert_sampled(name, cache_rows("old"))
    assert syntaxlens.load(*runs, source=f"{name}/both", **FEW)[0].features == 24
    assert stored(f"{name}/both") == (set(), [])


def test_partial_loads_and_replacements(name, tmp_path, no_analyses):
    old, new, other = cache_rows("old"), cache_rows("old", scale=2), cache_rows("new", seed=1)
    caches = [write_delphi(tmp_path / str(n) / "h", rows) for n, rows in enumerate([old, new, other])]
    syntaxlens.load(caches[0], source=name, features="0-9", **FEW)
    assert_sampled(name, old, range(10))
    texts = sampled_texts(name)
    (summary,) = syntaxlens.load(caches[0], source=name, features="10-11", **FEW)  # too few to show that it is whole
    assert "lacks the firings of 2 features" in str(summary)
    assert_sampled(name, old, range(10))
    syntaxlens.load(caches[0], source=name, **FEW)
    syntaxlens.load([{"feature": 0, "explanation": "excess"}], source=name, replace=True)
    assert_sampled(name, old)

    syntaxlens.load(caches[1], source=name, features="2-11", replace=True, **FEW)
    assert_sampled(name, [*(r for r in old if r["feature"] < 2), *(r for r in new if r["feature"] >= 2)])
    one = [row(3, "Another{1} input.")]
    with pytest.raises(InputError, match=r"would also drop.* the sampled firings of 1 feature"):
        syntaxlens.load(one, source=name)
    syntaxlens.load(one, source=name, replace=True)
    assert stored(name)[0] == set(range(FEATURES)) - {3} and sampled_texts(name) == texts

    for given, rows in (caches[2], other), (top_contexts(old), None):
        syntaxlens.load(given, source=name, replace=True, **FEW)
        syntaxlens.load(given, source=(fresh := f"{name}/{rows is None}"), **FEW)
        assert (stored(name), sampled_texts(name)) == (stored(fresh), sampled_texts(fresh))
        assert dump(name)["tokens"] == dump(fresh)["tokens"]
        assert bool(stored(name)[0]) == bool(rows)


@pytest.mark.parametrize("mark", ["old", "new"], ids=["same text", "other text"])
def test_a_replacement_that_is_interrupted_at_every_write(name, tmp_path, monkeypatch, no_analyses, mark):
    old, new = cache_rows("old"), cache_rows(mark, scale=2)
    syntaxlens.load(write_delphi(tmp_path / "old", old), source=name, **FEW)
    cache, write, done, sizes = write_delphi(tmp_path / "new", new), Database.write, [], set()
    strongest = {n: max(max(r["values"]) for r in old if r["feature"] == n) for n in range(FEATURES)}

    def interrupted(self, *statements, **parameters):
        """End the load after each write that no earlier run has made."""
        write(self, *statements, **parameters)
        if (step := repr((statements, parameters.get("features"), parameters.get("ids")))) not in done:
            done.append(step)
            raise KeyboardInterrupt

    while True:
        with monkeypatch.context() as patch:
            patch.setattr(Database, "write", interrupted)
            try:
                syntaxlens.load(cache, source=name, replace=True, **FEW)
                break
            except KeyboardInterrupt:
                pass
        covered, firings = stored(name)
        maxima = syntaxlens.features(name)["max_activation"]
        is_old = [maximum == strongest[n] for n, maximum in enumerate(maxima)]
        rows = [*(r for r in old if is_old[r["feature"]]), *(r for r in new if not is_old[r["feature"]])]
        assert firings == recount([r for r in rows if r["feature"] in covered], set(sampled_texts(name)))
        sizes.add(len(covered))
    assert {0, FEATURES} < sizes
    assert_sampled(name, new)
    syntaxlens.load(cache, source=f"{name}/fresh", **FEW)
    assert (dump(name), sampled_texts(name)) == (dump(f"{name}/fresh"), sampled_texts(f"{name}/fresh"))


def test_an_input_can_bring_its_sample(name, tmp_path, no_analyses):
    rows = cache_rows("old")
    contexts, record = top_contexts(rows), as_record(rows[: 60 * FEATURES], name)
    syntaxlens.load(contexts, Records("a recording", [record]), source=name)
    assert len(sampled_texts(name)) == 60
    assert_sampled(name, rows)

    sample_file.write(file := tmp_path / "firings.parquet", [record])
    syntaxlens.load(contexts, source=(later := f"{name}/later"))
    edges = dump(later)["edges"]
    assert syntaxlens.load(contexts, file, source=later)[0].replaced == 0
    assert stored(later) == stored(name) and dump(later)["edges"] == edges == dump(name)["edges"]

    sample_file.write(file, [as_record(rows[60 * FEATURES : 90 * FEATURES], name)])
    for replace, windows in (False, 60), (True, 30):
        syntaxlens.load(contexts, file, source=later, replace=replace)
        assert len(sampled_texts(later)) == windows
        assert_sampled(later, rows)
    with pytest.raises(InputError, match="a firing sample for firings, but no contexts"):
        syntaxlens.load(contexts, file)
    record.firings.position[0] = 99
    sample_file.write(file, [record])
    with pytest.raises(InputError, match=r"firings\.parquet: a firing's position lies outside"):
        syntaxlens.load(contexts, file, source=later)


def expected_scores(source, rows, feature):
    """Positives and F1 in the sample's windows that are not the feature's own, from `predict` and the input."""
    own = "MATCH (:Feature {id: $id})-[:PEAKS_AT]->()-[:IN_SENTENCE]->()-[:IN_WINDOW]->(w) RETURN w.text"
    own = set(syntaxlens.query(own, {"id": f"{source}/{feature}"}).to_series())
    texts = [text for text in sampled_texts(source) if text not in own]
    assert len(texts) < len(sampled_texts(source))
    rows = [each for each in rows if each["feature"] == feature]
    half = max(max(each["values"]) for each in rows) / 2
    positives = {(text, i) for _, text, i, activation in recount(rows, texts) if activation >= half}
    found = syntaxlens.predict(source, texts).filter(feature=f"{source}/{feature}").select("line", "start").rows()
    predicted = {(texts[line], len(row(0, texts[line][:start].rstrip())["tokens"])) for line, start in found}
    return len(positives), 2 * len(positives & predicted) / (len(positives) + len(predicted))


def test_evaluate_explain_and_occlusions_use_the_sample(db, name, tmp_path, capsys, cli):
    rows = cache_rows("old")
    syntaxlens.load(write_delphi(tmp_path, rows), source=name, **FEW)
    scores = syntaxlens.evaluate(name)
    assert f"firing sample of {len(sampled_texts(name))} windows" in capsys.readouterr().err
    assert set(scores["text"]) == {"firing sample"}
    assert scores.select("positives", "f1").row(0) == pytest.approx(expected_scores(name, rows, 0))
    assert 0.3 < scores["f1"][0] < 1

    explained = syntaxlens.explain(name)
    is_measured = scores["positives"] >= 10
    assert not is_measured.all()
    assert explained["f1"].equals(scores["f1"].zip_with(is_measured, explained["estimated_f1"]))
    assert explained["f1_from"].eq_missing("firing sample").equals(is_measured)
    loaded, firings = dump(name), stored(name)
    syntaxlens.analyse(name)
    assert (dump(name), stored(name)) == (loaded, firings)
    assert "Measured on the firing sample" in cli("evaluate", name).stderr

    db.write("MATCH (f:Feature {id: $id}) SET f.pattern = 'too [ADJ]'", id=f"{name}/0")
    taken = {text for feature, text, *_ in firings[1] if feature == 1}
    found = syntaxlens.occlusions(name).select("feature", "occluder", "silent", "text")
    assert found.rows() == [(f"{name}/0", f"{name}/1", len(taken), "firing sample")]


def test_a_first_load_by_the_importer_that_is_killed(new_home, tmp_path):
    load = f"""
from syntaxlens.loader.prepare import sampling
from syntaxlens.loader.write import importer, writer
sampling.MAX_CHARACTERS, importer.MIN_CHARACTERS, writer.write = {CHARACTERS}, 0, None
syntaxlens.load(sys.argv[1], source="imported", **{FEW})
"""
    cache = write_delphi(tmp_path / "cache", rows := cache_rows("old"))
    run_until_killed(load, "syntaxlens.queries.readback.firing_sample:cover", cache)
    with pytest.raises(syntaxlens.SyntaxlensError, match="is incomplete"):
        syntaxlens.evaluate("imported")
    assert syntaxlens.load(cache, source="imported", **FEW)[0].parsed == 0
    assert_sampled("imported", rows)
    syntaxlens.load(cache, source="sent", **FEW)
    assert dump("imported") == dump("sent")
