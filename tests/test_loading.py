"""What a load writes, and what it refuses, on a real Neo4j."""

import gzip
import json
from collections import defaultdict

import numpy as np
import pytest
from helpers import ADJECTIVES, NOUNS, census, dump, filler, read, row, write_delphi, write_lines

import syntaxlens
from syntaxlens import InputError, NotFoundError
from syntaxlens.loader.write import plan
from syntaxlens.queries.browse import views
from syntaxlens.queries.find import search
from syntaxlens.store.database import connect

ROWS = [row(n % 3, f"{filler(n)} Number {n} is too{{1}} big{{{2 + n}}}, sir{{0.5}}. {filler(-n)}") for n in range(12)]


def load(*inputs, **options):
    (summary,) = syntaxlens.load(*inputs, **options)
    return summary


def ask(cypher, name):
    return syntaxlens.query(cypher, {"source": name}).rows()


def test_the_graph_of_one_window(name):
    load([row(7, "<bos>{900}Birds{1} sing{5}. It\nrained{2}<bos>{900} and then")], source=name)
    tokens = """MATCH (:Source {name: $source})-[:HAS_WINDOW]->(:Window)
            <-[:IN_WINDOW]-(s:Sentence)<-[:IN_SENTENCE]-(t:Token)
        RETURN t.i, t.text, t.lemma, t.space, [(t)-[:NEXT]->(n) | n.i], s.text, s.cut,
            [(f:Feature {source: $source})-[e:FIRES_ON]->(t) | e.activation] ORDER BY t.i"""
    assert ask(tokens, name) == [
        (0, "Birds", "bird", True, [1], "Birds sing.", False, [1.0]),
        (1, "sing", "sing", False, [2], "Birds sing.", False, [5.0]),
        (2, ".", ".", True, [3], "Birds sing.", False, []),
        (3, "It", "it", False, [4], "It\nrained", False, []),
        (4, "\n", "\n", False, [5], "It\nrained", False, []),
        (5, "rained", "rain", False, [], "It\nrained", False, [2.0]),
        (6, "and", "and", True, [7], "and then", True, []),
        (7, "then", "then", False, [], "and then", True, []),
    ]
    peak = """MATCH (:Source {name: $source})-[:HAS_FEATURE]->(f:Feature {index: 7})-[p:PEAKS_AT]->(t)
        RETURN f.id, t.text, p.activation, p.rank, p.strong, p.piece, size(f.map_pos)"""
    assert ask(peak, name) == [(f"{name}/7", "sing", 5.0, 0, True, "sing", 2)]
    subject = """MATCH (:Feature {source: $source})-[:FIRES_ON]->(h)-[:DEP]->(c {text: 'It'})
        RETURN h.text, c.dep, c.pos, c.tag"""
    assert ask(subject, name) == [("rained", "nsubj", "PRON", "PRP")]


@pytest.mark.usefixtures("no_analyses")
def test_two_spellings_in_two_sources_of_one_file(name):
    bytes_row = {
        "feature": 0,
        "tokens": ["it", "âĢ", "Ļ", "s", " æ", "Ŀ", "±", "äº", "¬"],
        "values": [0, 1, 2, 0, 0, 0, 0, 0, 0],
    }
    pieces_row = {"feature": 0, "tokens": ["▁a", "▁café"], "values": [0, 1]}
    syntaxlens.load([bytes_row | {"source": f"{name}/a"}, pieces_row | {"source": f"{name}/b"}])
    assert syntaxlens.contexts(f"{name}/a/0").select("text", "peak", "piece").rows() == [("it’s 東京", "’s", "’")]
    assert syntaxlens.contexts(f"{name}/b/0").select("text", "peak").rows() == [("a café", "café")]


@pytest.mark.usefixtures("no_analyses")
def test_what_is_left_out_is_counted(name):
    rows = [row(0, "<bos>{900}Nothing here."), row(1, "Dead as can be."), *[row(2, "Same{3} window.")] * 3]
    summary = load([*rows, row(2, "Same{4} window. And more."), row(2, "Another{1} one.")], source=name)
    assert syntaxlens.features(name)["contexts"].to_list() == [0, 0, 2]
    assert syntaxlens.contexts(f"{name}/2")["activation"].to_list() == [4, 1]
    assert summary.without_contexts == 2
    assert {reason: count for reason, count in summary.left_out.items() if count} == {
        "all-zero rows": 1,
        "rows that fire only on special tokens": 1,
        "repeats of a window": 2,
        "repeats of a sentence": 1,
    }


def test_a_source_in_which_nothing_fires(name):
    load([row(0, "Dead.")], source=name)
    assert syntaxlens.sources().filter(source=name).select("features", "contexts", "complete").rows() == [(1, 0, True)]
    assert syntaxlens.explain(name)["note"].to_list() == ["no usable contexts"]


@pytest.mark.usefixtures("no_analyses")
def test_top_is_filled_past_repeats_and_weak_contexts_are_marked(name):
    repeats = [row(0, f"{filler(n)} We say it again{{{100 + n}}}.") for n in range(8)]
    load([*repeats, *(row(0, f"Line {n} is new{{{60 - n}}}.") for n in range(30))], source=name, top=14, weaker=0)
    contexts = syntaxlens.contexts(f"{name}/0")
    assert contexts["activation"].to_list() == [107, *range(60, 47, -1)]
    assert contexts["strong"].to_list() == [True] * 10 + [False] * 4


def test_one_set_in_three_formats_gives_one_graph(tmp_path, name):
    export = [r | {"index": str(r["feature"]), "modelId": "m", "layer": "6"} for r in reversed(ROWS)]
    inputs = [write_lines(tmp_path / "a.jsonl", ROWS), write_delphi(tmp_path / "delphi", ROWS), tmp_path / "export"]
    write_lines(
        tmp_path / "export" / "activations" / "batch-0.jsonl",
        [{k: v for k, v in r.items() if k != "feature"} for r in export],
    )
    parsed = [load(given, source=f"{name}/{n}").parsed for n, given in enumerate(inputs)]
    assert dump(f"{name}/0") == dump(f"{name}/1") == dump(f"{name}/2")
    assert parsed[1:] == [0, 0]


def test_loads_add_up_and_repeat_harmlessly(name):
    load(ROWS, source=f"{name}/whole")
    load(ROWS, source=name, features="0")
    assert load(ROWS, source=name).new == 2
    before = dump(name), census(), syntaxlens.query("MATCH (s:Source) RETURN s").rows()
    assert before[0] == dump(f"{name}/whole")
    assert load(ROWS, source=name).new == 0
    assert (dump(name), census(), syntaxlens.query("MATCH (s:Source) RETURN s").rows()) == before


def test_another_checkpoint_needs_replace_and_removal_frees_everything(name):
    nothing = census()
    old, new = (
        [row(0, f"{name[-6:]} {word}{{1}} text.", explanation=word), row(1, "Kept{1} as ever.")]
        for word in ("old", "new")
    )
    load(old, source=name)
    before, sizes = dump(name), census()
    with pytest.raises(InputError, match="--replace"):
        load([*new, row(2, "More{1}.")], source=name)
    assert dump(name) == before
    assert load(new, source=name, replace=True).replaced == 1
    assert syntaxlens.features(name)["explanation"].to_list() == ["new", None]
    assert census()["Window"] == sizes["Window"]

    load(new, source=f"{name}/twin")
    twin = dump(f"{name}/twin")
    syntaxlens.remove(name)
    assert dump(f"{name}/twin") == twin
    syntaxlens.remove(f"{name}/twin")
    assert census() == nothing | {"Syntaxlens": 1}
    with pytest.raises(NotFoundError):
        syntaxlens.remove(name)


def described(name):
    """Each feature's index, contexts, explanation, density and whether it has a direction."""
    return ask(
        """MATCH (f:Feature {source: $source})
        RETURN f.index, f.contexts, f.explanation, f.density, EXISTS { (f)-[:HAS_DECODER]->() } ORDER BY f.index""",
        name,
    )


def load_described(name, tmp_path):
    """ROWS, with a decoder, and with explanations and statistics from other inputs."""
    np.save(tmp_path / "decoder.npy", np.random.default_rng(0).normal(size=(8, 4)))
    load(ROWS, source=name, decoder=tmp_path / "decoder.npy")
    load([{"index": n, "frac_nonzero": 0.5, "explanations": [{"description": "old"}]} for n in range(3)], source=name)


def test_another_choice_of_contexts_keeps_what_describes_a_feature(name, tmp_path):
    load_described(name, tmp_path)
    with pytest.raises(InputError, match="the same activations"):
        load(ROWS, source=name, top=2, weaker=0)
    rounded = [r | {"values": [value * 1.02 for value in r["values"]]} for r in ROWS]
    cut_otherwise = [r | {"tokens": r["tokens"][1:], "values": r["values"][1:]} for r in ROWS]
    for rows, top in (ROWS, 2), (rounded, 3), (ROWS, 3), (cut_otherwise, 3), (ROWS, 4):
        assert "dropped" not in str(load(rows, source=name, top=top, weaker=0, replace=True))
        assert described(name) == [(n, top, "old", 0.5, True) for n in range(3)]
    load_described(f"{name}/fresh", tmp_path)
    assert dump(name) == dump(f"{name}/fresh")


@pytest.mark.parametrize(
    "change", [lambda values: [1.2 * v for v in values], lambda values: [*values[1:], 0]], ids=["scaled", "moved"]
)
def test_another_checkpoint_takes_the_place_of_the_whole_old_one(name, tmp_path, change):
    load_described(name, tmp_path)
    later = [r | {"values": change(r["values"])} for r in ROWS if r["feature"] < 2]
    losses = "explanations of 2 features; the old decoder directions of 2 features; 1 feature that this input lacks"
    with pytest.raises(InputError, match=losses):
        load(later, source=name)
    assert losses in str(load(later, source=name, replace=True))
    load(later, source=f"{name}/fresh")
    assert dump(name) == dump(f"{name}/fresh")
    assert described(name) == [(0, 4, None, None, False), (1, 4, None, None, False)]


@pytest.mark.usefixtures("no_analyses")
def test_replacing_a_few_features_keeps_the_others_and_says_so(name, tmp_path):
    load_described(name, tmp_path)
    later = [r | {"values": [2 * value for value in r["values"]]} for r in ROWS]
    assert "kept: 2 features" in str(load([r for r in later if r["feature"] == 0], source=name, replace=True))
    assert "kept: 1 feature" in str(load(later, source=name, features="0-1", replace=True))
    assert described(name) == [(0, 4, None, None, False), (1, 4, None, None, False), (2, 4, "old", 0.5, True)]


@pytest.mark.usefixtures("no_analyses")
def test_a_corrected_explanation_shows_and_the_first_is_kept(name):
    contexts = [row(0, "A word{1}.", explanation="first")]
    for given in contexts, [{"feature": 0, "explanation": "second"}], contexts:
        load(given, source=name)
    assert ask("MATCH (f:Feature {source: $source}) RETURN f.explanation, f.explanations", name) == [
        ("second", ["second", "first"])
    ]
    load([{"feature": 0, "explanation": "first"}], source=name)
    assert syntaxlens.features(name)["explanation"].to_list() == ["first"]


def test_outliers_are_shown_and_change_no_finding(name):
    usual = [
        row(0, f"The {noun} was too {word}{{{9 - n / 10}}} for us.")
        for n, (noun, word) in enumerate(zip(NOUNS, ADJECTIVES, strict=True))
    ]
    sinks = [row(0, f"items.push({n}{{{900 + n}}})") for n in range(2)]
    summary = load([*sinks, *usual], source=name, top=20, weaker=3)
    load(usual, source=f"{name}/without", top=20, weaker=3)
    assert "2 outliers" in str(summary)
    with_them, without = (syntaxlens.contexts(f"{source}/0") for source in (name, f"{name}/without"))
    assert with_them.filter(outlier=False).equals(without)
    assert with_them.filter("outlier").select("activation", "strong").rows() == [(901, False), (900, False)]
    findings = """MATCH (f:Feature {source: $source})
        RETURN f.pattern, f.support, f.strong, f.max_activation, f.pos_tags, f.main_pos"""
    assert ask(findings, name) == ask(findings, f"{name}/without")
    assert "too" in ask(findings, name)[0][0]


@pytest.mark.parametrize(
    ("strongest", "outliers"),
    [([95], 1), ([900, 300, 80], 3), ([900] * 12, 12), ([60], 0), ([120] * 9, 0), ([900] * 20, 0)],
)
def test_the_more_outliers_there_are_the_further_above_the_rest_they_must_be(tmp_path, strongest, outliers):
    rows = [row(0, f"Line {n} here{{{value}}}.") for n, value in enumerate([*strongest, *np.linspace(9, 5, 30)])]
    (checked,), _ = read(tmp_path, rows)
    assert (checked.selection.candidates["order"] < 0).sum() == outliers


def test_odd_spacing_and_curly_apostrophes_hide_no_match_and_are_stored_as_written(name):
    texts = [f"We{mark}re too{space}big." for mark in "'’" for space in (" ", "  ", "\xa0", "\u2009", " \t")]
    load([{"feature": 0, "tokens": [text[:-4], "big", "."], "values": [0, 1, 0]} for text in texts], source=name)
    assert syntaxlens.find("be too [ADJ]", name)["support"].to_list() == [10]
    assert sorted(syntaxlens.contexts(f"{name}/0")["text"]) == sorted(texts)
    # Adding a feature reads the stored windows back, and must find each word where it was.
    load([{"feature": 1, "tokens": [text[:-1], "."], "values": [0, 1]} for text in texts], source=name)
    assert syntaxlens.find('be too ADJ ["."]', name)["support"].to_list() == [10]
    assert syntaxlens.sequences(f"{name}/0")["support"][0] == 10
    found = search.find(connect(), "too [ADJ]", name, sentences=True).rows
    marked = views.marked(connect(), found["token"].to_list())
    assert sorted(marked.values()) == sorted([text[:-4], "big", "."] for text in texts)


@pytest.mark.usefixtures("no_analyses")
def test_markers_are_listed_and_more_can_be_named(name):
    tokens = ["Rest", "</think>", "Too", " big", "@@", "<div>", " here"]
    rows = [{"feature": 0, "tokens": tokens, "values": [0, 80, 0, 9, 70, 0, 0]}]
    assert "not read as text: </think> @@ " in str(load(rows, source=name, special="@@"))
    assert syntaxlens.contexts(f"{name}/0").select("text", "peak").rows() == [("Too big", "big")]
    words = "MATCH (:Source {name: $source})-[:HAS_WINDOW]->()<--()<-[:IN_SENTENCE]-(t) RETURN t.text ORDER BY t.i"
    assert "".join(word for (word,) in ask(words, name)) == "RestToobig<div>here"


@pytest.mark.usefixtures("no_analyses")
def test_tokens_that_lost_their_spaces_are_refused_unless_they_are_said_to_be_words(name):
    rows = [{"feature": 0, "tokens": ["<s>", "The", "box", "was", "too", "heavy", "."], "values": [0] * 5 + [1, 0]}]
    with pytest.raises(InputError, match="lost their spaces"):
        load(rows, source=name)
    load(rows, source=name, spelling="wordpiece")
    assert syntaxlens.contexts(f"{name}/0").select("text", "peak").rows() == [("The box was too heavy.", "heavy")]


@pytest.mark.usefixtures("no_analyses")
def test_an_export_with_gaps_and_later_explanations(tmp_path, name):
    def line(index, **fields):
        return {"modelId": name, "layer": "6-res", "index": str(index), **fields}

    for batch, index in (0, 1), (2, 2050):
        context = row(index, "A word{1}.")
        write_lines(
            tmp_path / "activations" / f"batch-{batch}.jsonl",
            [line(index, tokens=context["tokens"], values=context["values"], maxValueTokenIndex=1)],
        )
    write_lines(tmp_path / "features" / "batch-0.jsonl", [line(1, frac_nonzero=0.25), line(10, frac_nonzero=0.5)])
    write_lines(tmp_path / "source.jsonl", [{"id": "6-res", "modelId": name}])
    explanations = write_lines(tmp_path / "explanations" / "batch-0.jsonl", [line(1, description="one")])
    with pytest.raises(InputError, match="Load their contexts first"):
        load(explanations)
    summary = str(load(tmp_path))
    assert (
        "batch-1" in summary
        and "1 feature whose contexts are missing" in summary
        and "1 feature came without" in summary
    )

    write_lines(explanations, [line(1, description="one"), line(1, description="two"), line(2050, description="three")])
    for given in explanations, tmp_path:
        load(given)
        facts = """MATCH (f:Feature {source: $source})
            RETURN f.contexts, f.density, f.explanations, f.neuronpedia ORDER BY f.index"""
        assert ask(facts, source := f"{name}/6-res") == [
            (1, 0.25, ["one", "two"], source),
            (1, None, ["three"], source),
        ]


def test_a_decoder_can_come_later_but_not_change(tmp_path, name):
    for seed in 0, 1:
        np.save(tmp_path / f"{seed}.npy", np.random.default_rng(seed).normal(size=(8, 4)))
    load(ROWS, source=name)
    load(ROWS, source=name, decoder=tmp_path / "0.npy")
    assert ask("MATCH (f:Feature {source: $source}) RETURN count(f.map_decoder)", name) == [(3,)]
    with pytest.raises(InputError, match="other decoder directions"):
        load(ROWS, source=name, decoder=tmp_path / "1.npy")


def test_a_dry_run_a_bad_line_and_a_small_disk_change_nothing(tmp_path, name, monkeypatch):
    before = census()
    assert "Nothing was written" in str(load(ROWS, source=name, dry_run=True))
    with pytest.raises(InputError, match=r"a\.jsonl:13"):
        load(write_lines(tmp_path / "a.jsonl", [*ROWS, {"feature": 9, "tokens": ["a"]}]), source=name)
    monkeypatch.setattr(plan, "_BYTES_PER_CONTEXT", 1 << 56)
    with pytest.raises(InputError, match="are free"):
        load(ROWS, source=name)
    assert census() | {"Syntaxlens": 1} == before | {"Syntaxlens": 1}


def test_monsters_load_whole(name):
    word, code = "x" * 20_000, [" a", "[", "i", "]", " ="] * 200
    rows = [{"feature": 0, "tokens": ["See", f" {word}", f" {n}"], "values": [0, 1, 0]} for n in range(3)]
    rows += [
        {"feature": 1, "tokens": code, "values": [1.0] * 1000},
        {"feature": 2, "tokens": ["=-" * 10_000, "\0", "\ud800"], "values": [1, 1, 2]},
    ]
    load(rows, source=name)
    assert syntaxlens.contexts(f"{name}/0")["peak"].to_list() == [word] * 3
    assert syntaxlens.features(name)["contexts"].to_list() == [3, 1, 1]


def test_another_language(name):
    rows = [row(0, f"Das Haus ist zu {word}{{1}}.") for word in ("groß", "klein", "teuer", "alt", "dunkel", "laut")]
    load(rows, source=name, spacy_model="de_core_news_sm")
    assert "zu [" in syntaxlens.sequences(f"{name}/0")["reading"][0]
    assert syntaxlens.find("[_] >mo zu", name)["support"].to_list() == [6]
    with pytest.raises(InputError, match="parsed with de_core_news_sm"):
        load([row(1, "English{1}.")], source=name)


def raw_features(folder):
    """{index: its records}, read without the product."""
    features = defaultdict(list)
    for file in folder.glob("*.json"):
        document = json.loads(file.read_text())
        for feature in document.get("features", [document] * ("activations" in document)):
            features[int(feature.get("feature_index", feature.get("index")))] += feature["activations"]
    return features


@pytest.mark.parametrize(
    "folder", ["neuronpedia-api", "neuronpedia-api-2024", "saedashboard/2024", "saedashboard/2026"]
)
def test_real_files_load_with_the_counts_that_they_hold(shared_data, name, folder):
    peaks = defaultdict(dict)
    for index, records in (features := raw_features(shared_data / "real" / folder)).items():
        for record in records:
            words = [
                (t, v)
                for t, v in zip(record["tokens"], record["values"], strict=True)
                if t not in ("<|endoftext|>", "<bos>")
            ]
            if strongest := max(value for _, value in words):
                peaks[index]["".join(token for token, _ in words)] = strongest
    summary = load(shared_data / "real" / folder, source=name, top=1000)
    table = syntaxlens.features(name)
    assert table["feature"].to_list() == [f"{name}/{index}" for index in sorted(features)]
    assert table["max_activation"].to_list() == [max(peaks[index].values(), default=None) for index in sorted(features)]
    assert table["contexts"].sum() + summary.left_out["repeats of a sentence"] == sum(map(len, peaks.values()))
    assert summary.left_out.get("all-zero rows", 0) == sum(not any(r["values"]) for rs in features.values() for r in rs)
    garbled = """MATCH (:Source {name: $source})-[:HAS_WINDOW]->(w)
        WHERE w.text =~ '(?s).*(âĢ|Ċ|Ġ|▁|\ufffd).*' RETURN count(w)"""
    assert ask(garbled, name) == [(0,)]
    assert table["density"].null_count() == 0


@pytest.mark.usefixtures("no_analyses")
def test_real_explanations_attach_to_the_features_that_are_there(shared_data, tmp_path):
    file = shared_data / "real" / "neuronpedia-explanations" / "batch-0.jsonl"
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    source, indexes = f"{lines[0]['modelId']}/{lines[0]['layer']}", sorted({int(line["index"]) for line in lines})
    load([row(index, "A word{1}.") for index in indexes[:5]], source=source)
    (tmp_path / "batch-0.jsonl.gz").write_bytes(gzip.compress(file.read_bytes()))
    assert load(file.parent).described == load(tmp_path).described == 5
    expected = [
        ([line["description"].strip() for line in lines if int(line["index"]) == index],) for index in indexes[:5]
    ]
    assert ask("MATCH (f:Feature {source: $source}) RETURN f.explanations ORDER BY f.index", source) == expected


def test_no_result_depends_on_how_many_features_are_in_memory(name, monkeypatch):
    rows = [
        row(feature, f"{filler(n + 20 * feature)} The {noun} is too{{1}} {word}{{{2 + n}}}.")
        for feature, word in enumerate(ADJECTIVES[:10])
        for n, noun in enumerate(NOUNS[:8])
    ]
    syntaxlens.load(rows, source=name)
    for module in "loader.write.writer", "loader.prepare.contexts", "queries.readback.tables":
        monkeypatch.setattr(f"syntaxlens.{module}.FEATURES_IN_MEMORY", 1)
    syntaxlens.load(rows, source=f"{name}/apart")
    assert dump(f"{name}/apart") == dump(name)
    assert syntaxlens.compare(name, f"{name}/apart")["score"].to_list() == [1] * 10
