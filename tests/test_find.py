"""Pattern search, search by example, and every question of the catalogue, on a source small enough to count by hand."""

import signal
import threading
import time

import polars as pl
import pytest
from helpers import NOUNS, row

import syntaxlens
from syntaxlens import InputError, NotFoundError
from syntaxlens.library.loading import SAMPLE_SOURCES
from syntaxlens.queries.catalogue import questions
from syntaxlens.queries.find import search

SOURCE = "test/by-hand"
TOO = [
    "The soup was too hot{9}.",
    "It is too late{8} now.",
    "The bag is too heavy{7}.",
    "She was too young{6}.",
    "We were too late{5}.",
]
FEATURES = {
    0: TOO,
    1: ["Prices vary depending{2} on the weather{9}.", "It depends on you, and we left early{3}."],
    2: ["I usually{4} walk to work.", "She usually{4} drives."],
    3: ["Yes, I do{5} believe it.", "No, I do{5} not like it.", "Why do{5} you like it?"],
    4: ["The answer is clear{3}.", "We saw clear{3} water."],
    5: [
        "The car was stolen{3} last night.",
        "He did not come{3} home.",
        "I met the man who left{3} early.",
        "We bought salt and pepper{3}.",
    ],
    6: ["The{3} soup{3} was{3} too{3} hot{4}."],
    7: ["Hello{2} there.", "Oh well{2}, fine."],
}


@pytest.fixture(scope="module", autouse=True)
def by_hand(db):
    rows = [row(feature, text) for feature, texts in FEATURES.items() for text in texts]
    rows += [{"feature": 8, "tokens": ["Ask", " Mc", name, "."], "values": [0, 2, 0, 0]} for name in ("Gee", "Coy")]
    syntaxlens.load(rows, source=SOURCE)


def short(frame, *columns):
    return [
        tuple(cell.removeprefix(f"{SOURCE}/") if isinstance(cell, str) else cell for cell in row)
        for row in frame.select(columns).rows()
    ]


def test_features_by_support_with_share_and_example():
    found = syntaxlens.find("too [ADJ]", SOURCE)
    assert short(found, "feature", "support", "share", "example") == [
        ("0", 5, 1.0, "The soup was too hot."),
        ("6", 1, 1.0, "The soup was too hot."),
    ]
    assert short(syntaxlens.find("[do] <aux (VERB !>neg _)", SOURCE), "feature", "support", "share") == [
        ("3", 2, 0.667)
    ]
    assert f"{SOURCE}/0" in syntaxlens.find("too [late|hot] AND [_] <acomp be")["feature"]


def test_a_pattern_without_a_word_gives_what_its_shown_cypher_does(db):
    found = search.find(db, "[ADJ] <acomp AUX", SOURCE)
    assert short(found.rows, "feature", "support") == [("0", 5), ("6", 1), ("4", 1)]
    assert found.rows.rows() == syntaxlens.query(found.cypher).rows()


def test_any_firing_sentences_and_fillers():
    assert syntaxlens.find("[too]", SOURCE).is_empty()
    assert short(syntaxlens.find("[too]", SOURCE, any_firing=True), "feature", "support") == [("6", 1)]
    assert syntaxlens.find("too [late]", SOURCE, sentences=True)["text"].to_list() == [
        "It is too late now.",
        "We were too late.",
    ]
    for node in "peak", "ADJ", 2:
        assert syntaxlens.find("too [ADJ]", SOURCE, group_by=node).rows()[:2] == [("hot", 2, 2), ("late", 2, 1)]
    assert syntaxlens.find("_ too [ADJ]", SOURCE, group_by=1).rows() == [("be", 6, 2)]


def test_an_inflected_word_finds_its_lemma(capsys):
    assert short(syntaxlens.find("Depending on the [_]", SOURCE), "feature") == [("1",)]
    assert "a form of “depend”" in capsys.readouterr().err
    assert syntaxlens.find("was too [_]", SOURCE)["support"].to_list() == [5, 1]
    assert syntaxlens.find('lower:"was" too [_]', SOURCE)["support"].to_list() == [2, 1]


def test_a_source_is_searched_as_if_it_were_the_only_one(name):
    """`saw` is a verb in one source and a tool in the other, where it is also a mined pattern."""
    verb, tool = f"{name}/verb", f"{name}/tool"
    syntaxlens.load([row(0, f"We saw{{5}} a {noun}.") for noun in NOUNS[:3]], source=verb)
    alone = syntaxlens.find("[saw]", verb)
    uses = ["The %s is sharp.", "Bring my %s!", "Cut it with a %s", "An old %s, rusty.", "His %s blade broke."]
    rows = [row(0, use % "saw{5}") for use in uses]
    syntaxlens.load([*rows, row(1, "We can see{5} it.")], source=tool)
    assert "[saw]" in syntaxlens.subtrees(f"{tool}/0")["pattern"]
    assert syntaxlens.find("[saw]", verb).equals(alone) and alone["support"].to_list() == [3]
    for pattern in "[saw]", "_ [saw]":  # the second was not mined
        each = pl.concat(syntaxlens.find(pattern, source) for source in (tool, verb))
        assert syntaxlens.find(pattern).filter(pl.col("feature").str.starts_with(name)).equals(each)
        assert f"{tool}/1" not in each["feature"]


@pytest.mark.parametrize("typed", ["[didn't]", "[didn’t]", '[lower:"didn\'t"]', "he didn't [VERB]", "[cannot]"])
def test_a_word_of_several_tokens_gets_the_pattern_to_write(db, typed):
    rows = [row(0, "He didn{5}'t go."), row(0, "He didn't{5} stay."), row(0, "He didn’t leave{5}.")]
    syntaxlens.load([*rows, row(0, "We cannot{5} tell.")], source="test/contractions")
    (note,) = search.find(db, typed, "test/contractions").notes
    assert len(syntaxlens.find(note.partition("Write ")[2].split(" or ")[0], "test/contractions")) == 1, note


def test_an_interrupted_search_ends_on_the_server_too(db, monkeypatch):
    endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b WITH a + b AS c RETURN count(c) AS endless"
    running = "SHOW TRANSACTIONS WHERE currentQuery ENDS WITH 'AS endless' AND status = 'Running'"
    run, ended = search.guard._read, []

    def slow(transaction, cypher, parameters):
        try:
            return run(transaction, endless, parameters)
        except Exception as error:
            ended.append(str(error))
            raise

    def interrupt():
        while len(db.rows(running)) < 2:
            time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # as in a shell's background job
        signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(search.guard, "_read", slow)
    monkeypatch.setattr(search.limits, "cores", lambda: 2)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        search.find(db, "[ADJ] <acomp AUX", SOURCE, seconds=20)
    assert db.rows(running) == []
    assert not any("TimedOut" in message for message in ended)


def test_mistakes():
    with pytest.raises(InputError, match=r"(?s)Did you mean advmod.*\n {9}\^$"):
        syntaxlens.find("[ADJ] >advmd too", SOURCE)
    with pytest.raises(NotFoundError, match=f"Did you mean {SOURCE}"):
        syntaxlens.find("[ADJ]", SOURCE[:-1])
    with pytest.raises(InputError, match="1 for too"):
        syntaxlens.find("too [ADJ]", SOURCE, group_by="NOUN")


@pytest.mark.parametrize(
    ("sentence", "pattern"),
    [
        ("It was *too [heavy] to lift", "[ADJ] >advmod too"),
        ("It was *too* [*heavy].", "[heavy] >advmod too"),
        ("That *depends on the [weather].", "[NOUN] <pobj (_ <prep depend)"),
    ],
)
def test_by_example(sentence, pattern):
    assert str(syntaxlens.like(sentence, SOURCE)) == pattern


def test_an_example_offers_its_tags_and_relations(cli):
    sentence = "The car *was [stolen] last night."
    assert str(syntaxlens.like(sentence, SOURCE, tags=True)) == "[tag:VBN] >auxpass be&tag:VBD"
    both = syntaxlens.like(sentence, SOURCE, tags=True, relations=True)
    assert str(both) == "[tag:VBN] >nsubjpass _ >auxpass be&tag:VBD >npadvmod _"
    result = cli("find", "--like", sentence, "--source", SOURCE, "--tags")
    assert f"With --relations: {both}" in result.stderr and "With --tags" not in result.stderr
    assert "In words: a past participle whose" in result.stderr and f"{SOURCE}/5" in result.stdout


def test_a_fine_tag_that_the_parser_lacks_is_named():
    with pytest.raises(InputError, match=r"(?s)no fine tag `vbd`. Did you mean VBD.*\n {17}\^$"):
        syntaxlens.find("[_] >xcomp tag:vbd", SOURCE)


def test_a_table_marks_the_right_occurrence_of_the_peak(cli, name):
    syntaxlens.load([row(0, "Hello. The 😀 dog saw a dog{5} and a dog.")], source=name)
    for command in ("contexts", f"{name}/0"), ("find", "[dog]", "--source", name, "--sentences"):
        assert cli(*command).stdout.endswith("The 😀 dog saw a [dog] and a dog.\n")
    for found in syntaxlens.contexts(f"{name}/0"), syntaxlens.find("[dog]", name, sentences=True):
        assert found["text", "peak_start"].rows() == [("The 😀 dog saw a dog and a dog.", 16)]


def test_features_can_be_filtered(db, cli):
    changed = "MATCH (f:Feature {id: $id}) SET f.kind = 'format', f.explanation = 'Greetings (short)'"
    db.write(changed, id=f"{SOURCE}/7")
    assert short(syntaxlens.features(SOURCE, kind="format"), "feature") == [("7",)]
    assert short(syntaxlens.features(SOURCE, containing="greetings ("), "feature") == [("7",)]
    assert short(syntaxlens.features(SOURCE, containing="USUALLY"), "feature") == [("2",)]
    assert syntaxlens.features(SOURCE, kind=["format", "slot"], containing="usually").is_empty()
    assert len(cli("features", SOURCE, "--kind", "format", "--containing", "short").stdout.splitlines()) == 2
    with pytest.raises(InputError, match="Did you mean syntactic"):
        syntaxlens.features(SOURCE, kind="syntax")


@pytest.mark.parametrize("sentence", ["No peak *here.", "[Two] [peaks].", "It *rained. We [left].", ""])
def test_an_example_that_makes_no_pattern(sentence):
    with pytest.raises(InputError):
        syntaxlens.like(sentence, SOURCE)


ANSWERS = {
    "depending_on": ({}, ["feature", "support"], [("1", 1)]),
    "i_usually": ({}, ["feature", "support"], [("2", 1)]),
    "emphatic_do": ({}, ["feature", "support"], [("3", 1)]),
    "be_clear": ({}, ["feature", "support"], [("4", 1)]),
    "too_adjective": ({}, ["feature", "support"], [("0", 5), ("6", 1)]),
    "passives": ({}, ["feature", "support"], [("5", 1)]),
    "negation": ({}, ["feature", "support"], [("5", 1)]),
    "relative_clauses": ({}, ["feature", "support"], [("5", 1)]),
    "coordination": ({}, ["feature", "support"], [("5", 1)]),
    "questions": ({}, ["feature", "support"], [("3", 1)]),
    "after_shared_word": ({}, ["feature", "word", "peak_words"], [("0", "too", 4)]),
    "fire_together": ({"feature": f"{SOURCE}/0"}, ["feature", "tokens", "mean_activation"], [("6", 1, 4.0)]),
    "fire_on_word": ({"lemma": "hot"}, ["feature", "strongest"], [("0", 9.0), ("6", 4.0)]),
    "word_pieces": ({}, ["feature", "piece", "words"], [("8", "Mc", 2)]),
    "spans": ({"least": "2"}, ["feature", "tokens"], [("6", 5.0)]),
    "window_start": ({"within": 1}, ["feature", "support"], [("7", 1)]),
    "peak_roles": ({"feature": f"{SOURCE}/4"}, ["relation", "support"], [("acomp", 1), ("amod", 1)]),
    "context_tree": (
        {"feature": f"{SOURCE}/0"},
        ["head", "relation", "child"],
        [
            ("soup", "det", "The"),
            ("was", "nsubj", "soup"),
            ("hot", "advmod", "too"),
            ("was", "acomp", "hot"),
            ("was", "punct", "."),
        ],
    ),
}


@pytest.mark.parametrize("name", questions.catalogue())
def test_each_question_gives_its_answer(name):
    parameters, columns, expected = ANSWERS[name]
    source = {"source": SOURCE} if "source" in questions.question(name).parameters else {}
    assert short(syntaxlens.ask(name, parameters | source), *columns) == expected


def test_each_question_finds_something_in_the_sample_with_its_defaults(sample):
    unanswered = []
    for name, question in questions.catalogue().items():
        in_sample = [{"source": source} for source in SAMPLE_SOURCES] if "source" in question.parameters else [{}]
        if all(syntaxlens.ask(name, given, limit=1).is_empty() for given in in_sample):
            unanswered.append(name)
    assert unanswered == ["be_clear", "i_usually"]  # the paper's examples, for which the sample has no feature


def test_a_question_checks_its_parameters_and_its_own_header():
    with pytest.raises(InputError, match="no parameter word"):
        syntaxlens.ask("fire_on_word", {"word": "a"})
    with pytest.raises(InputError, match="of type float"):
        syntaxlens.ask("spans", {"least": "many"})
    with pytest.raises(ValueError, match="declare and use: a, b"):
        questions.read("x", '// Why?\n// param a: string = "x"\nRETURN $b')
