"""Running a spaCy pipeline in this process."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.parsing import lookup, network, pipelines
from syntaxlens.parsing.columns import MAX_LEMMA, TOKENS, Text

if TYPE_CHECKING:
    from spacy.language import Language

_BATCH = 32
_STRINGS = {"text": "ORTH", "lemma": "LEMMA", "pos": "POS", "tag": "TAG", "dep": "DEP"}
_ATTRIBUTES = ["IDX", "SENT_START", "HEAD", "SPACY", *_STRINGS.values()]


def parse(pipeline: str, texts: Sequence[Text]) -> pl.DataFrame:
    """The tokens of the texts, as `columns.TOKENS`. `window` is a text's place in the list."""
    nlp, shortcut, is_small = _load(pipeline)
    segments = [(window, start, end) for window, text in enumerate(texts) for start, end in text.segments]
    stretches = (texts[window].text[start:end] for window, start, end in segments)
    if shortcut and is_small:
        network.annotate(nlp, docs := list(map(nlp.make_doc, stretches)))
    else:
        docs = list(nlp.pipe(stretches, batch_size=_BATCH, disable=lookup.COMPONENTS if shortcut else []))
    arrays = [doc.to_array([*_ATTRIBUTES]) for doc in docs]
    if not sum(map(len, arrays)):
        return TOKENS.to_frame()
    window, start, _ = np.repeat(np.array(segments), list(map(len, arrays)), axis=0).T
    column = dict(zip(_ATTRIBUTES, np.concatenate(arrays).T, strict=True))
    if shortcut:
        found = shortcut.find(np.column_stack([column[name] for name in lookup.GIVEN]), column["IDX"] == 0)
        column |= dict(zip(lookup.FOUND, found.T, strict=True))
    i = np.arange(len(window)) - np.searchsorted(window, window)
    opens_sentence = (column["SENT_START"] == 1) | (column["IDX"] == 0)
    frame = pl.DataFrame(
        {
            "window": window,
            "i": i,
            "start": start + column["IDX"].astype(np.int64),
            "sentence": i[opens_sentence][np.cumsum(opens_sentence) - 1],
            "head": i + column["HEAD"].astype(np.int64),
            **{name: _strings(nlp, column[attribute]) for name, attribute in _STRINGS.items()},
            "space": column["SPACY"] == 1,
        }
    )
    lemma = pl.when(pl.col("lemma") == "").then("text").otherwise("lemma")
    return frame.with_columns(lemma=lemma.str.to_lowercase().str.head(MAX_LEMMA)).cast(TOKENS)


def _strings(nlp: "Language", hashes: np.ndarray) -> pl.Series:
    distinct, places = np.unique(hashes, return_inverse=True)
    return pl.Series([nlp.vocab.strings[key] for key in distinct.tolist()]).gather(places)


@cache
def _load(pipeline: str) -> tuple["Language", lookup.Lookup | None, bool]:
    import spacy
    from thinc.api import NumpyOps, set_current_ops

    set_current_ops(NumpyOps(use_blis=False))  # NumPy's own BLAS is the faster one
    try:
        nlp = spacy.load(pipelines.find(pipeline).folder, exclude=["ner", "senter"])
    except (ValueError, OSError, ImportError) as error:
        raise InputError(f"spaCy cannot load {pipeline}: {error}") from error
    if not any("token.dep" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names):
        raise InputError(f"The spaCy pipeline {pipeline} has no dependency parser. Choose one that has.")
    return nlp, lookup.Lookup.of(nlp), network.suits(nlp)
