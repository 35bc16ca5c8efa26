"""Running a spaCy pipeline in this process."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.parsing import fast_parser, lemma_cache, pipelines, typography
from syntaxlens.parsing.columns import MAX_LEMMA, TOKENS, Text

if TYPE_CHECKING:
    from spacy.language import Language

_BATCH = 32
_one_at_a_time = threading.Lock()  # the app's threads share a pipeline, and parsing fills its caches
_STRINGS = {"text": "ORTH", "lemma": "LEMMA", "pos": "POS", "tag": "TAG", "dep": "DEP"}
_ATTRIBUTES = ["IDX", "SENT_START", "HEAD", "SPACY", *_STRINGS.values()]


def parse(pipeline: str, texts: Sequence[Text]) -> pl.DataFrame:
    """Parse the texts into `columns.TOKENS`. `window` is a text's index in the list."""
    segments = [(window, start, end) for window, text in enumerate(texts) for start, end in text.segments]
    written = [texts[window].text[start:end] for window, start, end in segments]
    plain = list(map(typography.plain, written))
    with _one_at_a_time:
        tokens, counts = _annotate(pipeline, [each.text for each in plain])
    if tokens.is_empty():
        return TOKENS.to_frame()
    tokens = _as_written(tokens, counts, written, plain)
    window, segment_start, _ = np.repeat(np.array(segments), counts, axis=0).T
    i = np.arange(len(window)) - np.searchsorted(window, window)
    opens_sentence = tokens["opens_sentence"].to_numpy()
    tokens = tokens.with_columns(
        window=window,
        i=i,
        start=pl.col("start") + segment_start,
        sentence=i[opens_sentence][np.cumsum(opens_sentence) - 1],
        head=pl.col("to_head") + i,
    )
    return tokens.select(TOKENS.names()).cast(TOKENS)


def _annotate(pipeline: str, stretches: list[str]) -> tuple[pl.DataFrame, list[int]]:
    """Return what spaCy says about each token of the texts, and how many tokens each text has."""
    nlp, lemmas, has_fast_parser = _load(pipeline)
    if lemmas and has_fast_parser:
        fast_parser.annotate(nlp, docs := list(map(nlp.make_doc, stretches)))
    else:
        docs = list(nlp.pipe(stretches, batch_size=_BATCH, disable=lemma_cache.COMPONENTS if lemmas else []))
    arrays = [doc.to_array([*_ATTRIBUTES]) for doc in docs]
    counts = list(map(len, arrays))
    if not sum(counts):
        return pl.DataFrame(), counts
    column = dict(zip(_ATTRIBUTES, np.concatenate(arrays).T, strict=True))
    if lemmas:
        found = lemmas.find(np.column_stack([column[name] for name in lemma_cache.GIVEN]), column["IDX"] == 0)
        column |= dict(zip(lemma_cache.FOUND, found.T, strict=True))
    frame = pl.DataFrame(
        {
            "start": column["IDX"].astype(np.int64),
            "opens_sentence": (column["SENT_START"] == 1) | (column["IDX"] == 0),
            "to_head": column["HEAD"].astype(np.int64),
            **{name: _strings(nlp, column[attribute]) for name, attribute in _STRINGS.items()},
            "space": column["SPACY"] == 1,
        }
    )
    lemma = pl.when(pl.col("lemma") == "").then("text").otherwise("lemma")
    return frame.with_columns(lemma=lemma.str.to_lowercase().str.head(MAX_LEMMA)), counts


def _as_written(
    tokens: pl.DataFrame, counts: list[int], written: list[str], plain: list[typography.Plain]
) -> pl.DataFrame:
    """Undo `typography.plain`: give the tokens back their original apostrophes, spacing and offsets."""
    starts, lengths = tokens["start"].to_numpy(writable=True), tokens["text"].str.len_chars().to_numpy()
    texts, spacings = tokens["text"].to_list(), list[str | None]([None] * len(tokens))
    for stop, count, original, read in zip(np.cumsum(counts).tolist(), counts, written, plain, strict=True):
        if read.text == original:
            continue
        own = slice(stop - count, stop)
        ends = read.original(starts[own] + lengths[own]).tolist()
        starts[own] = read.original(starts[own])
        bounds = [*starts[own].tolist(), len(original)]
        texts[own] = [original[start:end] for start, end in zip(bounds, ends, strict=False)]
        gaps = (original[end:following] for end, following in zip(ends, bounds[1:], strict=True))
        spacings[own] = [None if gap in ("", " ") else gap for gap in gaps]
    return tokens.with_columns(start=starts, text=pl.Series(texts), spacing=pl.Series(spacings, dtype=pl.String))


def _strings(nlp: "Language", hashes: np.ndarray) -> pl.Series:
    distinct, indexes = np.unique(hashes, return_inverse=True)
    return pl.Series([nlp.vocab.strings[key] for key in distinct.tolist()]).gather(indexes)


@cache
def _load(pipeline: str) -> tuple["Language", lemma_cache.LemmaCache | None, bool]:
    import spacy
    from thinc.api import NumpyOps, set_current_ops

    set_current_ops(NumpyOps(use_blis=False))  # NumPy's own BLAS is the faster one
    try:
        nlp = spacy.load(pipelines.find(pipeline).folder, exclude=["ner", "senter"])
    except (ValueError, OSError, ImportError) as error:
        raise InputError(f"spaCy cannot load {pipeline}: {error}") from error
    if not any("token.dep" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names):
        raise InputError(f"The spaCy pipeline {pipeline} has no dependency parser. Choose one that has.")
    return nlp, lemma_cache.LemmaCache.of(nlp), fast_parser.suits(nlp)
