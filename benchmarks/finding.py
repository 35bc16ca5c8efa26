"""`find` against spaCy's DependencyMatcher over the same parsed sentences: those that hold a strong peak."""

import statistics
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import spacy
from common import WIDE, timed, wide_tables
from spacy.matcher import DependencyMatcher
from spacy.tokens import Doc

import syntaxlens
from syntaxlens import Pattern
from syntaxlens.queries.patterns.nodes import places

PATTERNS = {
    "with a lemma": [
        "[ADJ] >advmod too",
        "depend [on]",
        "[VERB] >auxpass be",
        "[do] <aux (VERB >nsubj i)",
        "[NOUN] <pobj (without <prep VERB)",
    ],
    "without": ["[NOUN] >amod ADJ", "[VERB] >nsubj PRON >dobj NOUN", "[PROPN] <appos NOUN"],
}
_OPERATORS = {">": ">", "<": "<", "+": ".", "-": ";"}


def measure(work: Path) -> dict[str, Any]:
    vocab = spacy.blank("en").vocab
    parts, peaks, _ = wide_tables()
    peaks = peaks.filter("strong")
    docs, tokens = [], []
    for part in parts:
        tokens.append(kept := part.join(peaks, on=["window", "sentence"], how="semi", maintain_order="left"))
        for window in kept.partition_by("window"):
            heads = (np.arange(len(window)) + (window["head"] - window["i"]).to_numpy()).tolist()
            columns = {"lemmas": "lemma", "pos": "pos", "deps": "dep", "words": "text"}
            docs.append(Doc(vocab, heads=heads, **{name: window[column].to_list() for name, column in columns.items()}))
    where = pl.concat(part.select("window", "i") for part in tokens)
    first = np.cumsum([0, *map(len, docs)])
    figures: dict[str, Any] = {"tokens": len(where)}
    for group, patterns in PATTERNS.items():
        rows = {}
        for text in patterns:
            matcher = DependencyMatcher(vocab)
            matcher.add("pattern", [_translated(Pattern.parse(text))])
            theirs, matched = timed(
                lambda m: {first[n] + ids[0] for n, doc in enumerate(docs) for _, ids in m(doc)}, matcher
            )
            expected = peaks.join(where[sorted(matched)], on=["window", "i"]).group_by("feature").len()
            (cold, _), (ours, found) = (timed(syntaxlens.find, text, WIDE) for _ in range(2))
            same = dict(found.select("feature", "support").rows()) == {f"{WIDE}/{f}": n for f, n in expected.rows()}
            rows[text] = {"first, s": cold, "again, s": ours, "DependencyMatcher, s": theirs, "equal": same}
        ratios = {
            run: statistics.median(row["DependencyMatcher, s"] / row[f"{run}, s"] for row in rows.values())
            for run in ("first", "again")
        }
        figures[group] = rows | {"median times as fast": {run: round(ratio, 1) for run, ratio in ratios.items()}}
    return figures


def _translated(pattern: Pattern) -> list[dict[str, Any]]:
    found = places(pattern.parts[0])
    nodes: list[dict[str, Any]] = []
    for n, (node, parent, link) in enumerate(found):
        nodes.append({"RIGHT_ID": str(n), "RIGHT_ATTRS": {label.field.upper(): label.value for (label,) in node.slot}})
        if link:
            nodes[n] |= {"LEFT_ID": str(parent), "REL_OP": _OPERATORS[link.step]}
            for relation in link.relations:
                nodes[n if link.step == ">" else parent]["RIGHT_ATTRS"]["DEP"] = relation
    return nodes
