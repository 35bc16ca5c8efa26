"""What is usual in a source's text, measured so that mining needs no list of one language's words or labels."""

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.queries.mining.mining import Usual
from syntaxlens.queries.patterns.nodes import PHRASE_KEYWORDS

_SAMPLE = 1 << 13
_FREQUENT = 200  # lemmas
_COMMON = 0.25  # of random tokens


def usual_in(corpus: Corpus) -> Usual:
    tokens = np.sort(np.random.default_rng(0).choice(len(corpus), min(_SAMPLE, len(corpus)), replace=False))

    def common(step: str, column: str) -> list[str]:
        walk = corpus.step(corpus.start_walk(tokens), step)
        reached = pl.DataFrame({"origin": walk.origin, "label": corpus.strings(column, walk.token)}).unique()
        return sorted(reached.group_by("label").len().filter(pl.col("len") > _COMMON * len(tokens))["label"])

    phrases = [f" {keyword} <{relation}" for keyword in PHRASE_KEYWORDS for relation in common(keyword, "dep")]
    words = corpus.words.with_columns(count=np.bincount(corpus.trees.word, minlength=len(corpus.words)))
    lemmas = words.group_by("lemma").agg(pl.col("count").sum()).sort(-pl.col("count"), "lemma")["lemma"]
    frequent = lemmas.head(_FREQUENT).to_list()
    return Usual(_minority_tags(words), _frontable(corpus), phrases, common("..-", "lemma"), frequent)


def _minority_tags(words: pl.DataFrame) -> list[str]:
    """Punctuation is left out, since its lemma says the same more plainly."""
    counts = words.group_by("pos", "tag").agg(pl.col("count").sum())
    shares = counts.with_columns(share=pl.col("count") / pl.col("count").sum().over("pos"))
    in_main_pos = shares.sort("count", "pos").unique("tag", keep="last")
    return sorted(in_main_pos.filter(pl.col("share") < 0.5, pl.col("pos") != "PUNCT", pl.col("tag") != "")["tag"])


def _frontable(corpus: Corpus) -> list[str]:
    trees, relations = corpus.trees, corpus.names["dep"]
    is_fronted = trees.head > np.arange(len(corpus), dtype=np.int32)
    fronted, total = (np.bincount(deps, minlength=len(relations)) for deps in (trees.dep[is_fronted], trees.dep))
    return relations.filter(2 * fronted < total).to_list()
