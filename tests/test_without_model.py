"""The parts of `load --text`, `pairs` and `probe` that need no torch."""

import gzip
import json
import time

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntaxlens
from syntaxlens import InputError
from syntaxlens.dash_app.framework.jobs import Jobs
from syntaxlens.loader.readers import documents, minimal_pairs
from syntaxlens.model import batches
from syntaxlens.model.pairs import Pair, differing_spans
from syntaxlens.model.probe import breaks, distances, trees
from syntaxlens.model.probe.edits import Case
from syntaxlens.model.recording import tally
from syntaxlens.model.recording.histograms import Histograms
from syntaxlens.parsing import pipelines


def test_what_needs_the_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("syntaxlens.model.extra.find_spec", lambda name: None)
    for command, arguments, options in [
        (syntaxlens.load, ["sae"], {"text": "text.txt"}),
        (syntaxlens.attach, ["source"], {}),
        (syntaxlens.run, ["source", "Text"], {}),
        (syntaxlens.probe, ["source/1"], {}),
        (syntaxlens.pairs, ["source", "pairs.csv"], {}),
    ]:
        with pytest.raises(InputError, match=r'pip install "\.\[model\]"'):
            command(*arguments, **options)


def test_weights_without_text_point_to_the_flag(shared_data):
    with pytest.raises(InputError, match="--text PATH"):
        syntaxlens.load(shared_data / "gpt2" / "sae-narrow")
    with pytest.raises(InputError, match="go with --text"):
        syntaxlens.load("never-read", model="gpt2")


@given(st.lists(st.lists(st.tuples(st.integers(0, 2), st.floats(2**-20, 2**20, width=32)), min_size=1), min_size=1))
def test_streamed_histograms_are_exact(parts):
    histograms = Histograms.empty(3)
    for part in parts:
        features, values = zip(*part, strict=True)
        histograms.add(np.array(features), np.array(values, np.float32))
    for feature in range(3):
        values = [value for part in parts for index, value in part if index == feature]
        centres, counts = histograms.of(feature)
        expected = np.bincount([int(value // (2 * centres[0])) for value in values]).tolist() if values else []
        assert counts == expected and (not values or len(counts) > 32)


@given(st.lists(st.integers(1, 40)))
def test_batches_hold_each_row_once_within_their_size(lengths):
    found = list(batches.by_length([range(length) for length in lengths], 64))
    assert sorted(place for batch in found for place in batch) == list(range(len(lengths)))
    assert all(len(batch) * max(lengths[place] for place in batch) <= 64 for batch in found)


def test_a_tally_keeps_the_strongest_windows_in_bounded_memory_and_any_order(monkeypatch):
    rng, quota = np.random.default_rng(0), tally.Quota(top=5, weaker=8, sample_tokens=40)
    values = rng.exponential(size=(2000, 4, 3)).astype(np.float32) * (rng.random((2000, 4, 3)) < 0.3)

    def tallied(order, prune_at):
        monkeypatch.setattr(tally, "_FEWEST_TO_PRUNE", prune_at)
        found, most = tally.Tally(quota, Histograms.empty(3)), 0
        for windows in np.split(order, 100):
            places = values[windows].nonzero()
            firings = pl.DataFrame([*places, values[windows][places]], ["row", "position", "feature", "activation"])
            rows = [[0, window + 1, 1, 1] for window in windows.tolist()]
            outliers = np.tile([False, False, False, True], (len(rows), 1))
            found.add(rows, firings.cast({pl.Int64: pl.Int32}), outliers, special=[0])
            found, most = tally.Tally.from_arrays(quota, found.to_arrays()), max(most, len(found.contexts))
        found.prune()
        return found, most

    (streamed, most), (at_once, all_contexts) = tallied(rng.permutation(2000), 0), tallied(np.arange(2000), 10**9)
    assert streamed.contexts.equals(at_once.contexts) and streamed.windows.equals(at_once.windows)
    assert most < all_contexts / 10
    assert (streamed.tokens, streamed.outliers, len(streamed.sample())) == (4000, 2000, 10)
    counted = values[:, 1:3]
    for feature in range(3):
        peaks = streamed.contexts.filter(feature=feature)["peak"].to_list()
        assert peaks[:5] == sorted(counted[..., feature].max(1), reverse=True)[:5]
        assert min(peaks) < peaks[0] / 5
    in_sample = streamed.windows.filter(pl.col("window").is_in(streamed.sample().implode()))
    kept = streamed.contexts.join(in_sample, on="window")["activation"].list.len().sum()
    assert kept == np.count_nonzero(counted[in_sample["ids"].list.get(1).to_numpy() - 1])


def texts(*given):
    return [document.content for document in documents.Corpus(given).documents(None)]


def test_text_is_read_from_every_kind_of_file(tmp_path):
    first, second = "One, “two”.\nThree.", "Four."
    (tmp_path / "1.txt").write_bytes(b"\xef\xbb\xbf" + first.replace("\n", "\r\n").encode())
    (tmp_path / "2.jsonl.gz").write_bytes(gzip.compress(f'{json.dumps({"Text": second})}\n\n{{"text": " "}}'.encode()))
    pl.DataFrame({"id": [1, 2], "text": [first, None]}).write_parquet(tmp_path / "3.parquet")
    pl.DataFrame({"text": [first, second]}).write_csv(tmp_path / "4.csv")
    pl.DataFrame({"input_ids": [[5, 6]]}).write_parquet(tmp_path / "10.parquet")
    for companion in "README.md", "dataset_info.json", ".DS_Store", "picture.png":
        (tmp_path / companion).write_text("{}")
    assert texts(tmp_path) == [first, second, first, first, second, [5, 6]]
    assert sum(document.share for document in documents.Corpus([tmp_path]).documents(None)) == pytest.approx(1)


def test_a_long_text_comes_in_parts_and_a_changed_one_is_noticed(tmp_path):
    (file := tmp_path / "book").write_text(whole := "A line of a book.\n" * 10_000)
    parts, identity = texts(file), documents.Corpus([file]).identity
    assert len(parts) == 3 and "".join(parts) == whole and all(part.endswith("\n") for part in parts)
    file.write_text("Another")
    assert documents.Corpus([file]).identity != identity


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.jsonl", b'{"text": "Fine."}\n{"body": "Not."}', r"a.jsonl:2: .* It has body"),
        ("a.txt", "Text".encode("utf-16-le"), "not UTF-8"),
        ("a.csv", b"id,body\n1,Not.", "needs a column `text`"),
    ],
)
def test_faulty_text_is_refused_before_any_is_used(tmp_path, file, content, message):
    (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match=message):
        documents.Corpus([tmp_path / file]).documents(None)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("a.jsonl", '{"sentence_bad": "Well, it run.", "sentence_good": "Well, it runs.", "pairID": "0"}'),
        ("a.csv", 'My pairs\n\nid,Bad sentence,Good sentence,note\n1,"Well, it run.","Well, it runs.",\n,,,\n'),
        ("a.csv", "\ufeffsingular;plural\r\nWell, it runs. ;Well, it run.\r\n"),
        ("a.tsv", "\tsentence2\tsentence1\n0\tWell, it run.\tWell, it runs.\n"),
    ],
)
def test_pairs_are_read_as_people_save_them(tmp_path, file, content):
    (tmp_path / file).write_text(content)
    assert minimal_pairs.read(tmp_path / file) == [Pair("Well, it runs.", "Well, it run.")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("It runs.,It run.\nDogs bark,Dogs barks\n", "no header"),
        ("one,two,three\nIt runs.,It run.,It ran.\n", "no header"),
        ("good,bad\nIt runs.,\n", "a.csv:2: `bad` holds no sentence"),
        ("good,bad\nWell, it runs.,Well, it run.\n", "4 cells stand under 2 headings"),
    ],
)
def test_ambiguous_pairs_are_refused(tmp_path, content, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        minimal_pairs.read(tmp_path / "a.csv")


def test_pairs_are_compared_from_the_first_word_that_differs():
    def rests(*pair):
        return [text[start:end] for text, start, end in differing_spans(Pair(*pair)) or []]

    assert rests("Paula references Robert.", "Paula reference Robert.") == ["references Robert.", "reference Robert."]
    assert rests("It ran", "It  ran off") == ["", "off"]
    assert rests("It ran.", "It ran .") == []


def case(marked):
    (tree,) = trees.parse(pipelines.DEFAULT, [marked.replace("*", "")])
    return Case(0, "", tree, tree.word_at(marked.index("*")))


def valid(edits):
    return [edit for edit in edits if edit.is_valid(*trees.parse(pipelines.DEFAULT, [edit.written[0]]))]


@pytest.mark.parametrize(
    ("marked", "broken"),
    [
        ("The farmers near the river *sold their boats.", "The farmer near the river [sold]"),
        ("We won't *sell it.", "We will [sell]"),
        ("The thief was quickly *arrested.", "The thief had quickly [arrested]"),
        ("A photograph *of the children hung there.", "We looked at a photograph [of]"),
        ("When the teacher opened the *door, we left.", "Then the teacher opened the [door]"),
    ],
)
def test_constructions_are_broken(marked, broken):
    assert broken in [edit.example for edit in valid(breaks.of(case(marked)))]


def test_an_edit_counts_only_if_the_new_parse_shows_what_was_meant():
    sentence = case("The farmers *sold their boats.")
    moved = valid(distances.farther(sentence, 1))[0]
    assert moved.example == "The farmers in the city [sold]"
    assert not moved.is_valid(*trees.parse(pipelines.DEFAULT, ["Old farmers of our town, sold out, have left."]))
    assert valid(distances.nearer(next(breaks.of(sentence))))[0].example == "The farmer near the farmers [sold]"
    assert trees.notation(sentence.link_to(0)) == str(syntaxlens.Pattern.parse("[_] >nsubj (_ >det _)"))


def test_a_job_reports_its_progress_and_can_be_cancelled():
    def endless(advance):
        while True:
            advance(0.001)
            time.sleep(0.01)

    def refusing(message, advance):
        raise InputError(message)

    def wait_until(condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    jobs = Jobs()
    try:
        first, second = jobs.ask(1, endless, tuple), jobs.ask(2, refusing, lambda: ("No weights.",))
        wait_until(lambda: first.state()["progress"] > 0)
        assert jobs.ask(1, endless, tuple) is first and second.state() == {"state": "running", "progress": 0}
        first.cancel()
        wait_until(second.future.done)
        assert (first.state()["message"], second.state()["message"]) == ("Cancelled.", "No weights.")
    finally:
        jobs.close()
