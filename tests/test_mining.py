"""The first pattern is the one that a linguist would name."""

import random

import pytest
from helpers import ADJECTIVES, NOUNS, filler, row

import syntaxlens
from syntaxlens.analysis.corpus import matcher
from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.ranking import ranking
from syntaxlens.queries.mining import mining
from syntaxlens.queries.patterns.nodes import has_grammar, places
from syntaxlens.queries.readback import tables

SOURCE = "test/constructions"


@pytest.fixture(scope="module", autouse=True)
def constructions(db):
    pick = random.Random(0).choice
    openings = ["Prices vary", "We may leave", "It can take a day", "The answer changes", "Choose one"]
    rows = []
    for n, (noun, adjective) in enumerate(zip(NOUNS, ADJECTIVES, strict=True)):
        rest = pick(
            [
                f"the{{3}} {noun}{{9}}",
                f"your{{3}} {adjective}{{4}} {noun}{{9}}",
                f"how{{4}} you{{5}} use{{9}} the {noun}",
            ]
        )
        rows += [
            row(0, f"{filler(n)} {pick(openings)} depending{{2}} on{{4}} {rest}."),
            row(1, f"{filler(n)} The {noun} {pick(['is', 'was', 'seems', 'looked'])} too {adjective}{{5}}."),
            row(
                2,
                f"{filler(n)} {pick(['Usually', 'Normally'])}{{5}} {pick(['a', 'my', 'this'])} {noun} is {adjective}.",
            ),
            row(3, f'{filler(n)}\n"{{5}}{noun.title()}," said {pick(["Ann", "he", "one"])}.'),
        ]
    syntaxlens.load(rows, source=SOURCE)


def test_a_feature_that_fires_harder_after_depending_on():
    best = syntaxlens.subtrees(f"{SOURCE}/0").row(0, named=True)
    assert best["pattern"].startswith("[NOUN] <pobj (on <prep ") and "depend" in best["pattern"]
    assert "depend on ... [NOUN]" in best["reading"]
    on_word = dict(zip([word for word in best["reading"].split() if word != "..."], best["activations"], strict=True))
    assert [word for word, activation in on_word.items() if activation] == ["depend", "on", "[NOUN]"]
    assert (on_word["depend"], on_word["on"], on_word["[NOUN]"]) == (2, 4, 9)


def test_an_open_slot_is_named_by_its_part_of_speech():
    assert syntaxlens.subtrees(f"{SOURCE}/1")["pattern"][0].startswith("[ADJ] >advmod too")
    assert syntaxlens.sequences(f"{SOURCE}/1")["pattern"][0] == "too [ADJ]"


def test_a_slot_that_two_words_fill_names_both():
    assert "[normally|usually]" in syntaxlens.features(SOURCE)["pattern"][2]


def test_a_sequence_crosses_a_line_break():
    assert '"\\n" ["\\""]' in syntaxlens.sequences(f"{SOURCE}/3")["pattern"][0]


def test_surprise_is_that_of_the_pattern_as_it_is_shown(db):
    """The source is so small that all its tokens are the background."""
    corpus = Corpus(*tables.read_source(db, SOURCE))
    for feature, strong in syntaxlens.features(SOURCE).select("feature", "strong").rows():
        for text, support, stored in syntaxlens.sequences(feature).select("pattern", "support", "surprise").rows():
            pattern = syntaxlens.Pattern.parse(text)
            chance = (len(matcher.search(corpus, pattern)) + 0.5) / (len(corpus) + 1) + 3 / 2**17
            named = sum(len(group) for place in places(pattern.parts[0]) for group in place.node.slot)
            assert stored == pytest.approx(ranking.surprise(support, strong, chance) - 3 * named, abs=0.01), text


def test_only_a_syntactic_feature_has_grammar_in_its_headline(db):
    def headline(index, kind):
        db.write("MATCH (f:Feature {id: $id}) SET f.kind = $kind", id=f"{SOURCE}/{index}", kind=kind)
        mining.set_headlines(db, SOURCE, [index])
        properties = syntaxlens.feature(f"{SOURCE}/{index}").properties
        return tuple(properties[name] for name in shown)

    shown = ["pattern", "reading", "support", "surprise"]
    subtree, sequence = (listed(f"{SOURCE}/1")[shown].row(0) for listed in (syntaxlens.subtrees, syntaxlens.sequences))
    assert headline(1, "syntactic") == subtree
    for kind in "word", "slot", None:
        assert headline(1, kind) == sequence
    # Here the best sequence is twice as surprising as the best subtree.
    assert headline(0, "syntactic") == syntaxlens.sequences(f"{SOURCE}/0")[shown].row(0)


def test_a_load_chooses_headlines_once_it_knows_the_kinds(sample):
    found = syntaxlens.features("sample/narrow").drop_nulls("pattern")
    kinds = {
        kind for kind, text in found["kind", "pattern"].rows() if has_grammar(syntaxlens.Pattern.parse(text).parts[0])
    }
    assert kinds == {"syntactic"}
    for text, support, strong in found["pattern", "support", "strong"].rows():
        assert 3 * support >= strong or not has_grammar(syntaxlens.Pattern.parse(text).parts[0]), text


def test_patterns_come_in_plain_words():
    assert syntaxlens.sequences(f"{SOURCE}/1")["in_words"][0] == "an adjective right after “too”"


def test_the_profile_of_a_feature():
    profile = syntaxlens.feature(f"{SOURCE}/2").properties
    assert (profile["main_pos"], profile["main_dep"], profile["pos_tags"], profile["pos_shares"]) == (
        "ADV",
        "advmod",
        ["ADV"],
        [1.0],
    )


def test_real_features(real):
    piece, word = (syntaxlens.subtrees(f"{real}/{index}").row(0, named=True) for index in (15824, 9760))
    assert piece["pattern"] == '[has:"McG"]'
    assert (word["pattern"], word["support"], word["weak_support"]) == ("[nonsense]", 27, 0)


def test_every_feature_of_the_sample_is_on_every_map(sample):
    missing = """MATCH (f:Feature {source: 'sample/wide'}) WHERE f.contexts > 0
        AND any(point IN [f.map_pos, f.map_supervised, f.map_structure, f.map_decoder]
            WHERE point IS NULL OR isNaN(point[0]))
        RETURN count(f)"""
    assert syntaxlens.query(missing).item() == 0
