"""Every count of features that share a pattern is what the pattern's own Cypher gives."""

import subprocess
import sys

import polars as pl
import pytest
from helpers import ADJECTIVES, NOUNS, census, filler, row

import syntaxlens
from syntaxlens import Pattern
from syntaxlens.analysis.compare import sharing, supports
from syntaxlens.queries.readback import stored_tables

NARROW, WIDE = "sample/narrow", "sample/wide"


def having(pattern, source):
    """By the pattern's Cypher: the share of each feature in which it holds in a third of the strong contexts."""
    found = syntaxlens.query(Pattern.parse(pattern).cypher(source)).cast({"feature": str, "support": int})
    found = found.join(syntaxlens.features(source).select("feature", "strong"), on="feature")
    return {feature: support / strong for feature, support, strong in found.rows() if 3 * support >= strong}


def test_patterns_counts_what_find_and_cypher_do(sample):
    found = syntaxlens.patterns(NARROW)
    chosen = pl.concat([found.head(8), found.gather_every(60), found.filter(pattern="[PROPN] <compound PROPN")])
    for pattern, features, share, members in chosen.select("pattern", "features", "share", "members").rows():
        expected = having(pattern, NARROW)
        assert (features, sorted(members)) == (len(expected), sorted(expected)), pattern
        assert share == pytest.approx(sum(expected.values()) / features, abs=0.001)
    assert features == len(syntaxlens.find(pattern, NARROW).filter(pl.col("share") >= 0.333)) > 20


def test_shared_counts_across_sources(sample):
    features = [f"{NARROW}/903", *syntaxlens.similar(f"{NARROW}/903", WIDE, limit=3)["feature"]]
    found = syntaxlens.shared([*features, features[0]])
    assert sorted(found.filter(pattern="[i]")["members"].item()) == sorted(features)
    for pattern, members in found.select("pattern", "members").rows():
        assert sorted(members) == sorted((having(pattern, NARROW) | having(pattern, WIDE)).keys() & set(features))


@pytest.mark.parametrize("source", [NARROW, WIDE])
def test_similar_says_only_of_what_the_other_lacks(sample, source):
    this, checked = f"{NARROW}/903", 0
    for other in syntaxlens.similar(this, source, limit=2).to_dicts():
        for column, expected in ("shared", (True, True)), ("only_this", (True, False)), ("only_other", (False, True)):
            for pattern in other[column]:
                assert (this in having(pattern, NARROW), other["feature"] in having(pattern, source)) == expected
                checked += 1
    assert checked > 6


def test_what_tells_features_apart_is_rare_among_them(db, sample):
    members = syntaxlens.patterns(NARROW).filter(pattern="[PROPN] <compound PROPN")["members"].item().to_list()
    found = sharing.differences(db, members)
    assert sorted(found["feature"]) == sorted(members)
    own = found.select("feature", reading="own").explode("reading")
    patterns = supports.mined(db, members).join(own, on=["feature", "reading"])["pattern"].unique().sort()
    assert len(patterns) > 10
    for pattern in patterns.filter(patterns.str.contains("PROPN")).head(10):
        assert 3 * len(having(pattern, NARROW).keys() & set(members)) <= len(members), pattern


def test_similar_does_without_numba(sample):
    asked = f"syntaxlens.similar('{NARROW}/903'); syntaxlens.similar('{NARROW}/903', '{WIDE}')"
    code = f"import sys, syntaxlens; {asked}; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def rows(word):
    """Feature 0 fires on any adjective after the word, and feature 1 on one of them."""
    return [
        row(feature, f"{filler(n + 50 * feature)} The {noun} is {word} {'big' if feature else ADJECTIVES[n]}{{5}}.")
        for feature in (0, 1)
        for n, noun in enumerate(NOUNS[:12])
    ]


def test_counts_follow_a_replacement_and_go_with_their_source(db, name):
    before = census().get("Supports", 0)
    syntaxlens.load(rows("too"), source=name)
    assert syntaxlens.patterns(name)["pattern"].str.contains("too").any()
    syntaxlens.load(rows("very")[12:], source=name, replace=True)
    for pattern, members in syntaxlens.patterns(name).select("pattern", "members").rows():
        assert sorted(members) == sorted(having(pattern, name))
    assert not syntaxlens.patterns(name)["pattern"].str.contains("too").any()
    syntaxlens.remove(name)
    assert census().get("Supports", 0) == before


def test_a_source_that_was_stored_without_counts_gives_the_same_and_keeps_them(db, name):
    def answers():
        supports._loaded.cache_clear()
        both = [f"{name}/0", f"{name}/1"]
        return [
            found.rows() for found in (syntaxlens.shared(both), syntaxlens.similar(both[1]), syntaxlens.patterns(name))
        ]

    syntaxlens.load(rows("too"), source=name)
    expected, stored = answers(), census()
    stored_tables.write(db, name, "Supports", [])
    assert answers() == expected and all(expected)
    assert census() == stored
