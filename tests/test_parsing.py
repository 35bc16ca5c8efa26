"""The fast parser says what stock spaCy says."""

import polars as pl
import pytest
import spacy

from syntaxlens.common.errors import InputError
from syntaxlens.library.loading import SAMPLE
from syntaxlens.loader.spelling import repair
from syntaxlens.parsing import parser, pipelines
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


def test_tags_lemmas_and_trees_are_those_of_the_stock_pipeline():
    windows = pl.read_parquet(SAMPLE / "wide.parquet")["tokens"].unique(maintain_order=True).gather_every(12)
    texts = [*map(Text.whole, PAIRS), *(repair(tokens, "bytes")[0] for tokens in windows.to_list())]
    stock = spacy.load(pipelines.find().folder)
    expected = [
        (t.text, t.lemma_.lower(), t.pos_, t.tag_, t.dep_, t.head.i - t.i, t.is_sent_start, bool(t.whitespace_))
        for doc in stock.pipe(text.text[start:end] for text in texts for start, end in text.segments)
        for t in doc
    ]
    found = parser.parse(pipelines.DEFAULT, texts).select(
        "text", "lemma", "pos", "tag", "dep", pl.col("head") - pl.col("i"), pl.col("sentence") == pl.col("i"), "space"
    )
    assert len(expected) > 20_000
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
