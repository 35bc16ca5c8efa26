"""Rules find planted structure, invent none, and say how well they do."""

import random

import polars as pl
import pytest
from helpers import ADJECTIVES, NOUNS, filler, row, write_delphi, write_lines

import syntaxlens
from syntaxlens import InputError, Pattern
from syntaxlens.analysis.rules import inspection
from syntaxlens.library.loading import SAMPLE
from syntaxlens.queries.patterns.nodes import places

SOURCE = "test/rules"
VERBS = """taken broken stolen written painted opened moved cleaned built found lost chosen hidden burned washed
fixed""".split()  # noqa: SIM905


def planted(seed, count=40):
    """Each feature's windows also hold its near misses."""
    pick, rows = random.Random(seed).choice, []
    for n in range(count):
        noun, value = NOUNS[(n + seed) % len(NOUNS)], f"{{{9 - n / count:.2f}}}"
        verb = f"{pick(['quickly', 'not', 'not really', 'never once', 'very often not'])} {VERBS[n % 16]}"
        texts = [
            f"We saw {pick(['a', 'the', 'my', 'one'])} zebra{value} by the {noun}.",
            f"The {noun} is in New York{value}, not in York or in old York.",
            f"The {noun} is too {ADJECTIVES[n % len(ADJECTIVES)]}{value}, but the {pick(NOUNS)} is {pick(ADJECTIVES)}.",
            f"The {noun} {pick(['was', 'is', 'has been'])} {verb}{value}, and we have {verb} it.",
        ]
        rows += [row(feature, f"{filler(seed * 1000 + n * 4 + feature)} {text}") for feature, text in enumerate(texts)]
    return rows


@pytest.fixture(scope="module", autouse=True)
def rules(db):
    code = [
        row(4, f"if (x_{n} == y[{n}]) {{ return {noun}{{5}}(z_{n}); }} else {{ k = {n}; }}")
        for n, noun in enumerate(NOUNS)
    ]
    german = [
        row(5, f"Gestern haben wir leider keine {noun}{{5}} gesehen, weil es {n} Stunden geregnet hat.")
        for n, noun in enumerate(NOUNS)
    ]
    syntaxlens.load(
        [*planted(0), *code, *german, *(row(6, f"Only {n} rare{{1}} cases.") for n in range(3))], source=SOURCE
    )


def test_kinds_and_rules():
    found = syntaxlens.explain(SOURCE)
    assert found["kind"].to_list()[:4] == ["word", "phrase", "slot", "syntactic"]
    assert found["rules"].to_list()[:2] == [["[zebra]"], ["new [_]"]]
    assert found["rules"][2].to_list() in (["too [_]"], ["too [ADJ]"])
    assert not any(verb in rule for verb in VERBS for rule in found["rules"][3])
    best = syntaxlens.features(SOURCE, sort="syntax_score").row(0, named=True)
    assert best["feature"] == f"{SOURCE}/3" and "pass" in best["construction"]


def test_code_other_languages_and_thin_evidence_say_so():
    code, german, thin = syntaxlens.explain(SOURCE).to_dicts()[4:]
    assert all("mostly code" in feature["note"] and feature["kind"] != "syntactic" for feature in (code, german))
    assert (thin["kind"], thin["note"], thin["rules"] != []) == (None, "too few contexts to tell its kind", True)


@pytest.mark.parametrize("contexts", [12, 50])
def test_features_of_random_tokens_get_no_kind(name, contexts):
    rng = random.Random(contexts)
    windows = pl.read_parquet(SAMPLE / "wide.parquet")["tokens"].unique(maintain_order=True).head(200).to_list()
    rows = []
    for feature in range(100):
        for tokens in rng.sample(windows, contexts):
            peak = rng.randrange(len(tokens))
            rows.append(
                {
                    "feature": feature,
                    "tokens": tokens,
                    "values": [rng.uniform(6, 10) if n == peak else 0 for n in range(len(tokens))],
                }
            )
    syntaxlens.load(rows, source=name)
    assert (syntaxlens.features(name)["kind"] == "none").sum() >= 95


def test_most_real_features_get_a_kind_and_rules_look_only_back(sample):
    found = pl.concat(map(syntaxlens.explain, ["sample/wide", "sample/narrow"]))
    assert found["kind"].is_in(["word", "phrase", "syntactic"]).sum() > len(found) / 2
    assert found["rules"].list.len().max() == 5
    parts = [part for rules in found["rules"] for rule in rules for part in Pattern.parse(rule).parts]
    steps = {place.link.step for part in parts for place in places(part)[1:]}
    assert steps == {"-", "..-", ">--", "<--"}
    assert not any(link.step in ("STARTS", "ENDS") for part in parts for link in part.links)


def test_find_and_predict_agree_on_a_rule():
    """Feature 3's windows are given to `predict`, which must mark just the firings that `find` counts."""
    rules, contexts = syntaxlens.explain(f"{SOURCE}/3")["rules"].item(), syntaxlens.contexts(f"{SOURCE}/3")
    found = syntaxlens.find(rules[0], SOURCE, any_firing=True).filter(feature=f"{SOURCE}/3")
    predicted = syntaxlens.predict(SOURCE, contexts["text"]).filter(feature=f"{SOURCE}/3", rule=rules[0])
    assert "--" in rules[0] and len(predicted) == found["support"].item() > 20


def test_predict(tmp_path):
    texts = ["A zebra é in New York.", "", "Not York. That is too funny, and the door was not shut."]
    expected = [(0, 2, 7, "zebra", "0"), (0, 17, 21, "York", "1"), (2, 22, 27, "funny", "2"), (2, 50, 54, "shut", "3")]
    (plain := tmp_path / "a.txt").write_text("\r\n".join(texts), "utf-8-sig")
    for given in texts, plain, write_lines(tmp_path / "a.jsonl", [{"text": text} for text in texts]):
        found = (
            syntaxlens.predict(SOURCE, given)
            .with_columns(pl.col("feature").str.tail(1))
            .filter(pl.col("feature") < "4")
        )
        assert found.select("line", "start", "end", "word", "feature").rows() == expected
    assert syntaxlens.predict(SOURCE, []).is_empty()
    with pytest.raises(InputError, match=r"b\.jsonl:1: `text` is missing"):
        syntaxlens.predict(SOURCE, write_lines(tmp_path / "b.jsonl", [{"txt": "a"}]))


def test_evaluate_counts_as_by_hand(tmp_path):
    texts = ["A zebra{9} and a zebra{2} saw a horse{8} and a pony{7}.", "Nothing fires on this zebra."]
    cache = write_delphi(tmp_path, [row(0, text) for text in texts] + planted(0)[:1])  # the last was learned from
    assert syntaxlens.evaluate(SOURCE, cache).select("positives", "precision", "recall", "f1").rows() == [
        (3, 1 / 3, 1 / 3, 1 / 3)
    ]
    assert syntaxlens.evaluate(SOURCE, cache, threshold=0.1).select("positives", "precision", "recall").rows() == [
        (4, 2 / 3, 0.5)
    ]


def test_structure_wins_on_unseen_text_only_where_it_was_planted(tmp_path):
    rows = [r | {"tokens": [t + "ish" if t.strip() in ADJECTIVES else t for t in r["tokens"]]} for r in planted(7, 12)]
    rows = [*rows[:-3], row(0, "Nothing fires here.")]  # in a whole cache, counts differ and some text is silent
    word, _, open_slot, _ = syntaxlens.evaluate(SOURCE, write_delphi(tmp_path, rows)).to_dicts()
    assert word["f1"] == word["word_f1"] == 1
    assert open_slot["f1"] > 0.8 > 0.2 > open_slot["ngram_f1"]


def whole(features):
    """A row for each feature and each of 300 windows. It fires in few of them, and mostly weakly."""
    rng = random.Random(features)
    rows = []
    for n in range(300):
        tokens = row(0, f"{filler(n)} It had {n} of them.")["tokens"]
        for feature in range(features):
            values = [round(0.5 + rng.expovariate(0.6), 2) * (rng.random() < 0.02 + feature / 300) for _ in tokens]
            rows.append({"feature": feature, "tokens": tokens, "values": values})
    return rows


def top(rows, counts):
    ranked = sorted(rows, key=lambda r: -max(r["values"]))
    return [r for feature, count in enumerate(counts) for r in [r for r in ranked if r["feature"] == feature][:count]]


@pytest.mark.parametrize("counts", [[12], [8, 8], [9, 7, 12], [5] * 12], ids=str)
@pytest.mark.parametrize("form", ["table", "cache of those windows", "cache of all windows"])
def test_top_contexts_cannot_be_the_truth(tmp_path, counts, form):
    rows = top(everything := whole(len(counts)), counts)
    if form == "cache of all windows":
        rows += [r | {"values": [0] * len(r["values"])} for r in everything]
    given = write_lines(tmp_path / "top.jsonl", rows) if form == "table" else write_delphi(tmp_path, rows)
    for command in syntaxlens.evaluate, syntaxlens.occlusions:
        with pytest.raises(InputError, match="does not list every firing"):
            command(SOURCE, given)


@pytest.mark.parametrize("features", [1, 3])
def test_every_firing_of_a_few_features_can(tmp_path, features):
    rows = whole(features)
    expected = [sum(v > 0 for r in rows if r["feature"] == n for v in r["values"]) for n in range(features)]
    for given in write_delphi(tmp_path / "cache", rows), write_lines(tmp_path / "all.jsonl", rows):
        assert syntaxlens.evaluate(SOURCE, given, threshold=0)["positives"].to_list() == expected


def test_misses_and_false_alarms(db, name):
    rows = [row(0, f"{filler(n)} A zebra{{{9 - n / 10}}} ate {n} of them.") for n in range(12)]
    syntaxlens.load([*rows, row(0, "The horse{5} is no zebra at all.")], source=name)
    db.write("MATCH (f:Feature {id: $id}) SET f.rules = ['[zebra]']", id=f"{name}/0")
    found = inspection.inspect(db, f"{name}/0")
    assert (found.missed, found.silent, found.silent_count) == ([12], ["The horse is no [zebra] at all."], 1)
