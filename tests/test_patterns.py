"""The notation, and its two back ends against a brute-force matcher and against known answers."""

import gzip
import random

import numpy as np
import polars as pl
import pytest
from helpers import BruteForce, plant, random_part, random_tokens, strong
from hypothesis import given
from hypothesis import strategies as st

import syntaxlens
from syntaxlens import InputError, Pattern
from syntaxlens.analysis import stages
from syntaxlens.analysis.compare import supports as having
from syntaxlens.analysis.corpus import matcher
from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.analysis.corpus.packed_atoms import Index, has_label
from syntaxlens.analysis.grammar import candidates
from syntaxlens.analysis.maps import profiles
from syntaxlens.analysis.ranking.mine import mine
from syntaxlens.analysis.rules import atoms
from syntaxlens.parsing.columns import TOKENS
from syntaxlens.queries.find import search
from syntaxlens.queries.patterns import compiler
from syntaxlens.queries.patterns.nodes import Label, Node, has_grammar
from syntaxlens.queries.readback import tables


def random_patterns(count):
    rng = random.Random(0)
    return [Pattern(tuple(random_part(rng) for _ in range(rng.choice([1, 1, 1, 2])))) for _ in range(count)]


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("depend [on] _ NOUN", "depend [on] _ NOUN"),
        ("[ADJ] >advmod too <acomp (be >nsubj PRON)", "PRON be too [ADJ]"),
        ("[do] <aux (VERB !>neg _)", "[do] VERB"),
        ('big|great&ADJ [","] text:"The" has:"McG" "\\n"', 'big|great&ADJ [","] text:"The" has:"McG" "\\n"'),
        ("to [_] AND [VERB] <xcomp want", "to [_] AND want [VERB]"),
        ("not ... [any] _ ... NOUN", "not ... [any] _ ... NOUN"),
        ('[VERB&tag:VBD|tag:"PRP$"] >++nsubj|expl _', '[VERB&tag:VBD|tag:"PRP$"] _'),
        ("[NOUN] ENDS (_ <nsubj _)", "[NOUN] ENDS (_ <nsubj _)"),
        ('[NOUN] >det the !BETWEEN "(" ")"', 'the [NOUN] AND [_] !BETWEEN "(" ")"'),
    ],
)
def test_print_and_read_aloud(text, reading):
    assert (str(Pattern.parse(text)), Pattern.parse(text).reading()) == (text, reading)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[VERB&tag:VBD]", "a past-tense verb"),
        ("[NOUN] ENDS (_ <nsubj _)", "a noun at the end of a subject"),
        ("[VERB] >--nsubj tag:NNS", "a verb whose earlier subject is a plural noun"),
        ("[from] <--prep protect", "“from” when it depends on an earlier “protect”"),
        ('[","] FOLLOWS (_ <++advcl _)', "a comma just after an adverbial clause that comes before its governor"),
        ("kind of [NOUN] AND [_] !>det _", "a noun right after “kind of” and without a determiner"),
        ("not ... [any]", "“any” somewhere after “not”"),
        ('[_] BETWEEN "(" ")"', "a word in round brackets"),
        ("[PRON] <nsubj VERB INSIDE (_ <relcl _)", "a pronoun that is the subject of a verb, inside a relative clause"),
        ("[way] >det DET", "“way” with a determiner"),
        ("compare [from|to|with]", "“from”, “to” or “with” right after “compare”"),
        ("DET kind|type of [NOUN]", "a noun right after a determiner + “kind” or “type” + “of”"),
        (
            "[PROPN] <nsubj (VERB <relcl NOUN)",
            "a name that is the subject of a verb (which heads a relative clause on a noun)",
        ),
    ],
)
def test_plain_words(text, said):
    assert Pattern.parse(text).in_words() == said


def test_a_tree_can_be_written_from_any_node():
    assert (
        str(Pattern.parse("depend >prep (on >pobj [NOUN]) >nsubj it")) == "[NOUN] <pobj (on <prep (depend >nsubj it))"
    )


def test_random_patterns_survive_print_and_parse():
    for pattern in random_patterns(2000):
        assert Pattern.parse(str(pattern)) == pattern
        assert Pattern.parse(pattern.reading()).parts and pattern.in_words()


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_can_be_a_label(text):
    pattern = Pattern((Node(((Label("text", text), Label("lemma", text.lower())),)),))
    assert Pattern.parse(str(pattern)) == pattern


@given(st.lists(st.sampled_from([*'ab []()<>!|&_":\\,', "AND", "INSIDE", "BETWEEN", "...", "--", "tag:"])).map("".join))
def test_nonsense_gets_a_message(text):
    try:
        assert Pattern.parse(text).parts
    except InputError as error:
        assert str(error).endswith("^")


@pytest.mark.parametrize(
    ("text", "message", "column"),
    [
        ("too [ADJE]", "Did you mean ADJ", 5),
        ("too ADJ", "square brackets", 0),
        ("[too] [ADJ]", "second", 6),
        ("[ADJ] > too", "Name the relation first", 8),
        ("[ADJ] ,", "in quotes", 6),
        ('[txt:"a"]', "Did you mean text", 1),
        ("be !>neg [not]", "cannot stand after", 0),
        ("too [ADJ] >prep for", "AND", 10),
        ("too [ADJ] INSIDE (_ <relcl _)", "AND", 10),
        ("_ INSIDE ([_] <relcl _)", "cannot stand after", 0),
        ("... [any]", "between two words", 0),
        ("[VBD]", "Write tag:VBD", 1),
        ("[tag:PRP$]", "in quotes", 1),
    ],
)
def test_a_mistake_is_pointed_at(text, message, column):
    with pytest.raises(InputError, match=message) as raised:
        Pattern.parse(text)
    assert str(raised.value).splitlines()[-1] == " " * (2 + column) + "^"


@pytest.fixture
def patterns_for_cypher(request):
    """The server takes a while to plan each."""
    return random_patterns(200 if request.config.getoption("--long") else 60)


@pytest.fixture(scope="module")
def planted(db):
    """Random trees, with features that peak at random, but mostly where a random pattern holds."""
    rng = random.Random(1)
    tokens = random_tokens(rng, 150)
    brute, peaks = BruteForce(tokens), {}
    for feature, pattern in enumerate(random_patterns(40)):
        places = [*rng.sample(tokens.select("window", "i").rows(), 6), *brute.peaks(pattern)]
        peaks[feature] = list(dict(rng.sample(places, min(len(places), 28))).items())
    plant(db, "random", tokens, peaks)
    yield tokens, brute, peaks
    syntaxlens.remove("random")


def test_arrays_match_what_brute_force_does(planted):
    tokens, brute, _ = planted
    corpus, places, matched = Corpus([tokens]), tokens.select("window", "i").rows(), 0
    for pattern in random_patterns(300):
        expected = brute.peaks(pattern)
        assert [places[n] for n in matcher.search(corpus, pattern)] == expected, pattern
        assert [places[n] for n in matcher.matches(corpus, pattern, np.arange(len(corpus)))] == expected, pattern
        matched += bool(expected)
    assert matched > 150


def supports(brute, peaks, pattern, source="random"):
    counts = {
        f"{source}/{f}": sum(brute.holds(pattern, *peak) for peak in own[: strong(own)]) for f, own in peaks.items()
    }
    return {feature: count for feature, count in counts.items() if count}


def test_cypher_matches_what_brute_force_does(planted, patterns_for_cypher):
    _, brute, peaks = planted
    for pattern in patterns_for_cypher:
        assert dict(syntaxlens.query(pattern.cypher("random")).rows()) == supports(brute, peaks, pattern), pattern


@pytest.mark.parametrize("brackets", ["ab b", '"\\"" "\\""', 'ab|b b|"\\""'])
def test_a_search_that_starts_from_brackets_matches_what_brute_force_does(planted, brackets):
    _, brute, peaks = planted
    for text in f"[_] BETWEEN {brackets}", f"NOUN [_] AND [_] >amod _ BETWEEN {brackets} !BETWEEN b ab":
        pattern = Pattern.parse(text)
        assert pattern.cypher("random").startswith("MATCH (mark:Token)")
        assert dict(syntaxlens.query(pattern.cypher("random")).rows()) == supports(brute, peaks, pattern) != {}


def test_find_matches_what_brute_force_does_wherever_it_starts(db, planted, patterns_for_cypher, monkeypatch):
    _, brute, peaks = planted
    links = profiles.parts_of_speech([Corpus(*tables.read_source(db, "random"))]).select("index", "peak_links")
    db.write(stages.CYPHER["set_features"], source="random", features=links.to_dicts())
    for n, pattern in enumerate(patterns_for_cypher):
        monkeypatch.setitem(search._TOKENS_PER_FEATURE, False, n % 2 * 10**6)  # never from a word; always
        found = syntaxlens.find(pattern, "random").select("feature", "support")
        assert dict(found.rows()) == supports(brute, peaks, pattern), pattern


# For each kind of atom, a pattern at which a feature peaks, and how a mined pattern shows that it has such an atom.
FAR = {
    "[tag:VBD]": "[tag:",
    "[_] >obj tag:VBD": ">obj tag:",
    "[_] INSIDE (_ <relcl _) !<relcl _": "INSIDE (_ <relcl",
    "[_] STARTS (_ <appos _) !<appos _": "STARTS (_ <",
    "[NOUN|VERB] ENDS (_ <appos _) !<appos _": "ENDS (_ <",
    "[NOUN|VERB] FOLLOWS (_ <relcl _ >_ _)": "FOLLOWS (_ <",
    "[_] INSIDE (_ <++advcl _) !<advcl _": "<++advcl",
    "not ... [ab]": "not ...",
    '"(" ... [_] AND [_] BETWEEN "(" ")"': 'BETWEEN "(" ")"',
    '"\\"" ... [_] AND [_] BETWEEN "\\"" "\\""': 'BETWEEN "\\"" "\\""',
}


@pytest.fixture(scope="module")
def planted_for_mining(db, planted):
    """More random trees, in which some labels are rare enough to be worth mining, and features that peak by them."""
    rng = random.Random(3)
    tokens = random_tokens(rng, 800, ["ab", "b", "c", "d", "e"] * 4 + ["not", "(", ")", '"'])
    deps = [
        rng.choice(["relcl", "appos", "advcl"]) if dep != "ROOT" and rng.random() < (0.1 if head > i else 0.24) else dep
        for i, head, dep in tokens["i", "head", "dep"].rows()
    ]
    # Mining looks for brackets and the peak in the text, so each word is spelled in its own way.
    text = pl.Series(
        (lemma if lemma in '()"' else chr(ord("A") + i)).ljust(len(text), "_")
        for i, lemma, text in tokens["i", "lemma", "text"].rows()
    )
    tag = pl.when(pos="PUNCT").then(pl.lit("NNS")).otherwise("tag")
    tokens = tokens.with_columns(dep=pl.Series(deps), text=text, tag=tag)
    brute, peaks = BruteForce(tokens), {}
    for feature, written in enumerate([*FAR, *FAR]):  # twice, as mining's first try can miss
        found = brute.peaks(Pattern.parse(written))
        peaks[feature] = list(dict(rng.sample(found, min(len(found), 40))).items())
    plant(db, "far", tokens, peaks)
    yield {"random": planted[1:], "far": (brute, peaks)}
    syntaxlens.remove("far")


def assert_meets_every_kind_of_atom(patterns):
    assert [sign for sign in FAR.values() if not any(sign in text for text in patterns)] == [], set(patterns)


@pytest.mark.parametrize("source", ["random", "far"])
def test_mined_supports_are_those_of_brute_force_and_of_their_own_cypher(db, planted_for_mining, source, tmp_path):
    brute, peaks = planted_for_mining[source]
    tokens, *edges = tables.read_source(db, source)
    mine(db, source, FeatureBatches(tables.Streamed(tokens, [edges]), tmp_path / "edges"))
    checked = []
    for feature, own in peaks.items():
        name = f"{source}/{feature}"
        sequences = syntaxlens.sequences(name)
        assert not any(has_grammar(Pattern.parse(text).parts[0]) for text in sequences["pattern"])
        for found in pl.concat([syntaxlens.subtrees(name), sequences]).to_dicts():
            holds = [brute.holds(Pattern.parse(found["pattern"]), *peak) for peak in own]
            assert (found["support"], found["weak_support"]) == (sum(holds[: strong(own)]), sum(holds[strong(own) :]))
            assert found["contexts"] == np.flatnonzero(holds).tolist()
            assert len(found["activations"]) == len(Pattern.parse(found["reading"]).words())
            checked.append(found["pattern"])
            if len(checked) % 3 == 0:
                assert dict(syntaxlens.query(found["cypher"]).rows())[name] == found["support"]
    if source == "far":
        assert_meets_every_kind_of_atom(checked)
    else:
        assert len(checked) > 40


@pytest.mark.parametrize("source", ["random", "far"])
def test_who_has_a_mined_pattern_is_what_brute_force_says(db, planted_for_mining, source, tmp_path):
    """On arrays and in the graph. These trees repeat relations under one head, which a path alone cannot tell apart."""
    brute, peaks = planted_for_mining[source]
    batches = FeatureBatches(tables.stream_source(db, source), tmp_path / "edges")
    mine(db, source, batches)
    features = [f"{source}/{feature}" for feature in peaks]
    expected = {
        (text, feature, support)
        for text in set(having.mined(db, features)["pattern"])
        for feature, support in supports(brute, peaks, Pattern.parse(text), source).items()
        if 3 * support >= strong(peaks[int(feature.partition("/")[2])])
    }
    if source == "far":
        assert_meets_every_kind_of_atom([text for text, *_ in expected])
    else:
        assert len(expected) > 100
    for table in having.count(db, source, batches), having.among(db, features):
        assert sorted(table.select("pattern", "feature", "support").rows()) == sorted(expected)


def test_known_answers_on_the_gold_trees_of_ud_english_ewt(db, shared_data):
    rows = []
    with gzip.open(shared_data / "real" / "ud-ewt" / "en_ewt-ud-dev.conllu.gz", "rt", encoding="utf-8") as file:
        for window, block in enumerate(file.read().strip().split("\n\n")):
            for n, text, lemma, pos, tag, _, head, dep, *_ in (
                line.split("\t") for line in block.splitlines() if line.split("\t")[0].isdigit()
            ):
                place = window, int(n) - 1, 0, 0, (int(head) or int(n)) - 1
                rows.append((*place, text, lemma.lower(), pos, tag, dep, True, None))
    plant(db, "ewt", pl.DataFrame(rows, TOKENS, orient="row"), {})
    answers = {
        "[NOUN] >amod ADJ": 1108,
        "[VERB] >nsubj _ >obj _": 665,
        "[VERB] >aux:pass be": 159,
        "[VERB] >obl (NOUN >case in)": 102,
        "[NOUN] >amod ADJ >amod ADJ": 216,
    }
    count = "WITH * MATCH (peak)-[:IN_SENTENCE]->()-[:IN_WINDOW]->(w) WHERE w.id STARTS WITH 'ewt-' RETURN count(*)"
    found = {
        text: syntaxlens.query(f"{compiler.bindings(Pattern.parse(text).parts)}\n{count}").item() for text in answers
    }
    syntaxlens.remove("ewt")
    assert found == answers


def test_the_matcher_that_learns_rules_counts_what_brute_force_does():
    """It walks back from each token that has the first atom's label, as it does when it counts a rule.

    Some of the atoms are those that the search for constructions lists, which must hold where they are listed.
    """
    rng = random.Random(2)
    tokens = random_tokens(rng, 120)
    corpus, brute, places = Corpus([tokens]), BruteForce(tokens), tokens.select("window", "i").rows()
    index, out, shown = Index(corpus, [corpus]), np.zeros(candidates.MOST_ATOMS, np.int64), ""
    roles = candidates.roles([relation.replace("aux:pass", "mark") for relation in corpus.names["dep"]])
    for peak in rng.sample(range(len(corpus)), 400):
        offered = out[: candidates.atoms_of(corpus.trees, index.postings, roles, peak, out)].copy()
        held = out[: atoms.atoms_of(corpus.trees, index.postings, peak, offered[:0], out)].tolist()
        rule = np.array(rng.sample([*rng.sample(held, 2), rng.choice(offered)], rng.randint(1, 3)))
        pattern, anchor = index.pattern(rule[:, None].tolist()), atoms.anchor_of(index.postings, rule[0])
        counted = {
            places[found]
            for token in range(len(corpus))
            if has_label(corpus.trees, index.postings, token, anchor)
            for found in out[: atoms.peaks_near(corpus.trees, index.postings, rule, token, out)].tolist()
        }
        assert Pattern.parse(str(pattern)) == pattern
        assert places[peak] in counted and counted == set(brute.peaks(pattern)), pattern
        shown += str(pattern)
    assert all(operator in shown for operator in ("<--", ">--", "tag:", "INSIDE", "FOLLOWS", "BETWEEN"))
