"""Planted splits, occlusions and matches are found; shuffled controls give none."""

import random

import polars as pl
import pytest
from helpers import ADJECTIVES, NOUNS, filler, row, write_delphi

import syntaxlens

WIDE, NARROW = "test/split-wide", "test/split-narrow"
PARTS = [["late", "early"], ["big", "small", "heavy", "wide"], ["hot", "cold"]]


def too(feature, words, seed, count=24):
    pick = random.Random(seed).choice
    return [
        row(
            feature,
            f"{filler(seed + n)} The {NOUNS[n]} {pick(['is', 'was', 'got', 'seems'])} "
            f"too {words[n % len(words)]}{{{9 - n / 10}}} {pick(['for', 'to', 'at'])} {seed + n}.",
        )
        for n in range(count)
    ]


def others(first, seed):
    shapes = [
        "We go depending on{5} the %s.",
        "Yes, I do{5} like that %s.",
        "They can not afford{5} a %s.",
        "A zebra{5} ate my %s.",
    ]
    return [
        row(first + k, f"{filler(seed + 100 * k + n)} {shape % noun}")
        for k, shape in enumerate(shapes)
        for n, noun in enumerate(NOUNS[:20])
    ]


def wide_rows():
    parts = [r for feature, words in enumerate(PARTS) for r in too(feature, words, 1000 * feature)]
    return [*parts, *others(3, 0), *others(4, 5000)[-20:]]  # 7 is the twin of 6


@pytest.fixture(scope="module", autouse=True)
def planted(db):
    syntaxlens.load(wide_rows(), source=WIDE)
    syntaxlens.load(
        [
            *too(0, [word for part in PARTS for word in part], 9000),
            *(row(0, f"It got very loud{{4.5}} at {n}.") for n in range(3)),
            *others(1, 7000)[:60],
            *(row(9, f"{n}{{1}} + {n}") for n in range(20)),
        ],
        source=NARROW,
    )


def index(column):
    return pl.col(column).str.split("/").list.last().cast(int)


def test_shared_patterns(sample):
    found = syntaxlens.patterns(WIDE)
    assert all(
        members == [f"{WIDE}/6", f"{WIDE}/7"] or members == [f"{WIDE}/7", f"{WIDE}/6"]
        for members in found.filter(pl.col("pattern").str.contains("zebra"))["members"].to_list()
    )
    assert "zebra" in found["pattern"][0]
    assert "zebra" in syntaxlens.shared([f"{WIDE}/6", f"{WIDE}/7", f"{WIDE}/0"])["pattern"][0]
    assert syntaxlens.shared([f"{WIDE}/4", f"{WIDE}/6"]).is_empty()
    assert syntaxlens.patterns("sample/wide")["features"].min() == 2


def test_a_planted_split_and_a_duplicate():
    found = syntaxlens.splits(WIDE).with_columns(index("feature"), index("duplicate_of"))
    family = found.filter(pl.col("role") == "part")
    assert family.select("feature", "node").rows() == [(0, "peak"), (1, "peak"), (2, "peak")]
    assert family["family"].n_unique() == 1 and "too [ADJ]" in family["family"][0]
    assert "too [early|late]" in family["pattern"][0]
    assert found.filter(role="duplicate").select("feature", "duplicate_of").rows() == [(6, 7), (7, 6)]


@pytest.mark.parametrize("features", [3, 8], ids=["within the family", "across all"])
def test_shuffled_contexts_give_no_split(name, features):
    rows = [r for r in wide_rows() if r["feature"] < features]
    owners = random.Random(0).sample([r["feature"] for r in rows], len(rows))
    syntaxlens.load([r | {"feature": owner} for r, owner in zip(rows, owners, strict=True)], source=name)
    assert "part" not in syntaxlens.splits(name)["role"]


def test_what_a_narrow_feature_became():
    found = syntaxlens.splits(NARROW, WIDE).filter(feature=f"{NARROW}/0")
    assert sorted(found.select(index("became")).to_series()) == [0, 1, 2]
    peaks = syntaxlens.contexts(f"{NARROW}/0")["peak"]
    assert peaks.gather(found["uncovered"][0]).to_list() == ["loud"] * 3
    assert syntaxlens.splits(NARROW, WIDE).filter(feature=f"{NARROW}/9")["became"].to_list() == [None]


def test_the_sample_shows_a_real_split(sample):
    assert (syntaxlens.splits("sample/narrow", "sample/wide")["parts"] > 1).any()
    assert "part" in syntaxlens.splits("sample/wide")["role"]


def test_compare_needs_no_shared_text():
    found = syntaxlens.compare(NARROW, WIDE).with_columns(index("feature"), index("match"))
    assert found.select("feature", "match", "mutual", "above_chance").rows()[1:4] == [
        (1, 3, True, True),
        (2, 4, True, True),
        (3, 5, True, True),
    ]
    assert (found["match"][0] in (0, 1, 2), found["above_chance"][-1]) == (True, False)
    top = syntaxlens.compare(NARROW, WIDE, top=3).filter(feature=f"{NARROW}/0")
    assert top["score"].is_sorted(descending=True) and sorted(top.select(index("match")).to_series()) == [0, 1, 2]
    assert top["score"].to_list() == pytest.approx(
        syntaxlens.similar(f"{NARROW}/0", WIDE, limit=3)["score"].to_list(), abs=2e-4
    )


def test_similar_tells_what_is_shared_and_leaves_the_unknown_empty():
    twin = syntaxlens.similar(f"{WIDE}/6").row(0, named=True)
    assert (twin["feature"], twin["decoder_cosine"], twin["firing_overlap"]) == (f"{WIDE}/7", None, None)
    assert any("zebra" in pattern for pattern in twin["shared"])


def test_decoders_and_firings_are_compared_where_they_can_be(sample):
    best = syntaxlens.compare("sample/narrow", "sample/wide").sort("score").tail(9)
    hits = pl.concat(syntaxlens.similar(feature, "sample/wide", limit=1) for feature in best["feature"])
    assert hits["feature"].to_list() == best["match"].to_list()
    assert (hits["decoder_cosine"].median() > 0.5, hits["firing_overlap"].median() > 0.3) == (True, True)


def occluding(shuffle):
    """Feature 0 fires on `too ADJ`, except on `big`, where feature 1 does. In the control it is silent anywhere."""
    rng, rows = random.Random(0), []
    for n in range(30):
        words = [*rng.sample([word for word in ADJECTIVES if word != "big"], 3), "big"]
        rng.shuffle(words)
        silent = rng.choice(words) if shuffle else "big"
        for feature in 0, 1:
            fires = [word != silent if feature == 0 else word == "big" for word in words]
            rows.append(
                row(
                    feature,
                    " ".join(f"The {NOUNS[n]} is too {w}{'{5}' * f}." for w, f in zip(words, fires, strict=True)),
                )
            )
    return rows


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_planted_occlusion_and_its_control(name, shuffle):
    syntaxlens.load(occluding(shuffle), source=name)
    found = syntaxlens.occlusions(name)
    assert found.select(index("feature"), index("occluder")).rows() == ([] if shuffle else [(0, 1)])
    for pattern, silent in found.select("pattern", "silent").rows():
        taken = syntaxlens.find(pattern, name, any_firing=True).filter(feature=f"{name}/1")
        assert silent == taken["support"].item() > 15
    assert all("too [big]" in text for texts in found["evidence"] for text in texts)


def test_unknown_is_not_silent(name, tmp_path, capsys):
    syntaxlens.load([*too(0, [word for word in ADJECTIVES if word != "late"], 0), *too(1, ["late"], 500)], source=name)
    assert syntaxlens.occlusions(name).is_empty()
    assert "cannot tell" in capsys.readouterr().err
    everything = [*too(0, [word for word in ADJECTIVES if word != "late"], 0), *too(1, ["late"], 0)]
    assert syntaxlens.occlusions(name, write_delphi(tmp_path, everything)).select(
        index("feature"), index("occluder")
    ).rows() == [(0, 1)]
