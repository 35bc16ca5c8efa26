"""The fast parser says what stock spaCy says."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from syntaxlens.common.errors import InputError
from syntaxlens.library.loading import SAMPLE
from syntaxlens.loader.prepare import special_tokens
from syntaxlens.loader.readers.detokenize import detokenize
from syntaxlens.parsing import download, fast_parser, lemma_cache, parser, pipelines, typography
from syntaxlens.parsing.columns import Text, sentences

PAIRS = [
    "There is no way I'm gonna go, y'all.",
    "Let's see: I gotta, and it ain't so. c'mon",
    "gon",
    "na",
    "there",
    "is",
    " \n",
]


def test_tags_lemmas_and_trees_are_those_of_the_stock_pipeline(monkeypatch):
    annotate, find, fast_docs, cached_tokens = fast_parser.annotate, lemma_cache.LemmaCache.find, [], []
    monkeypatch.setattr(fast_parser, "annotate", lambda nlp, docs: fast_docs.extend(docs) or annotate(nlp, docs))
    monkeypatch.setattr(
        lemma_cache.LemmaCache,
        "find",
        lambda self, given, opens: cached_tokens.extend(given) or find(self, given, opens),
    )
    windows = pl.read_parquet(SAMPLE / "wide.parquet")["tokens"].unique(maintain_order=True).gather_every(12)
    texts = [*map(Text.whole, PAIRS), *(detokenize(t, "bytes", special_tokens.among(t))[0] for t in windows.to_list())]
    texts = [Text.whole(typography.plain(text[start:end]).text) for text, segments in texts for start, end in segments]
    stock = spacy.load(pipelines.find().folder)
    expected = [
        (t.text, t.lemma_.lower(), t.pos_, t.tag_, t.dep_, t.head.i - t.i, t.is_sent_start, bool(t.whitespace_))
        for doc in stock.pipe(text.text[start:end] for text in texts for start, end in text.segments)
        for t in doc
    ]
    found = parser.parse(pipelines.DEFAULT, texts).select(
        "text", "lemma", "pos", "tag", "dep", pl.col("head") - pl.col("i"), pl.col("sentence") == pl.col("i"), "space"
    )
    assert sum(map(len, fast_docs)) == len(cached_tokens) == len(expected) > 20_000  # all took both fast paths
    assert found.rows() == expected


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("It rained. We left.", [False, False]),
        ("and it rained. We left. Then the", [True, False, True]),
        ("“It is,” she said.\n", [False]),
    ],
)
def test_sentences_that_an_edge_cut_short(text, cut):
    assert sentences(parser.parse(pipelines.DEFAULT, [Text.whole(text)]))["cut"].to_list() == cut


def test_a_wrong_pipeline_is_told_with_a_close_name(tmp_path):
    with pytest.raises(InputError, match="Did you mean en_core_web_sm"):
        pipelines.find("en_core_wbe_sm")
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(InputError, match="no dependency parser"):
        parser.parse(str(tmp_path), [Text.whole("Hello")])


@pytest.mark.parametrize(
    "written",
    [
        "We’re sure it didn’t, and the dogs’ bowl’s too big. I’ve won.",
        "Weʼre sure it didn´t, and the dogs’ bowl`s too big. I’ve won.",
        "We're sure  it didn't,\xa0and the dogs' bowl's too\u202fbig.   I've \t won.",
    ],
)
def test_apostrophes_and_spacing_change_no_tree_and_stay_as_written(written):
    clean = "We're sure it didn't, and the dogs' bowl's too big. I've won."
    ours, theirs = (parser.parse(pipelines.DEFAULT, [Text.whole(text)]) for text in (written, clean))
    assert ours.drop("text", "start", "spacing").equals(theirs.drop("text", "start", "spacing"))
    assert ours["lemma"][1] == "be"
    assert [written[start : start + len(text)] for start, text in ours.select("start", "text").rows()] == [
        *ours["text"]
    ]
    assert [written[start:].startswith(text) for start, text in sentences(ours).select("start", "text").rows()] == [
        1,
        1,
    ]


@given(st.text("as1'’´`  \t\xa0\u200b\n", max_size=8))
def test_is_plain_agrees_with_plain(text):
    assert typography.is_plain(text) == (typography.plain(text).text == text)


def test_threads_that_meet_new_words_at_once_get_their_own_lemmas(monkeypatch):
    def slow(arrays):
        time.sleep(0.02)  # lets another thread in while the table of known words is half updated
        return np.column_stack(arrays)

    parser.parse(pipelines.DEFAULT, [Text.whole("The pipeline is loaded, so all threads share it.")])
    monkeypatch.setattr(lemma_cache.np, "hstack", slow)
    words = [f"blick{letter}et" for letter in "bcdfghjk"]
    with ThreadPoolExecutor(len(words)) as pool:
        parsed = pool.map(lambda word: parser.parse(pipelines.DEFAULT, [Text.whole(f"The {word} fell.")]), words)
        assert [tokens["lemma"].to_list() for tokens in parsed] == [["the", word, "fall", "."] for word in words]


def test_pipelines_that_users_trained_are_told_apart_by_their_weights(tmp_path):
    for name in "first", "second":
        nlp = spacy.blank("en")
        nlp.add_pipe("parser").add_label(name)
        nlp.initialize()
        nlp.to_disk(tmp_path / name)
    shutil.copytree(tmp_path / "first", tmp_path / "copy")
    first, second, copy = (pipelines.find(str(tmp_path / name)).name for name in ("first", "second", "copy"))
    assert first == copy != second
    assert first.startswith("en_pipeline-0.0.0")


def test_an_installed_pipeline_needs_no_download(tmp_path, monkeypatch):
    stock = pipelines.find()
    (package := tmp_path / "site-packages" / pipelines.DEFAULT).mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / stock.name).symlink_to(stock.folder)
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.setenv("SYNTAXLENS_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(download, "pipeline", lambda *_: pytest.fail("it was downloaded"))
    assert (pipelines.find().folder, pipelines.find().name) == (package / stock.name, stock.name)
