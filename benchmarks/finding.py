"""`find` against spaCy's DependencyMatcher over the same parsed sentences: those that hold a strong peak.

Most patterns are drawn afresh from those that mining found. `find` has not met any of them before it is timed.
"""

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
from syntaxlens.common.terminal import notice
from syntaxlens.queries.patterns.nodes import places

COUNT = 13  # patterns of each kind
_WARM_UP = 60  # other patterns, run first: a server that has just started plans queries several times as slowly
_SEQUENCES = {"with a lemma": ["depend [on]", "too [ADJ]"], "without": ["DET ADJ [NOUN]", "AUX ADV [VERB]"]}
_OPERATORS = {">": ">", "<": "<", "+": ".", "-": ";"}
_MINED = """MATCH (:Feature {source: $source})-[:HAS_PATTERN {rank: 0}]->(pattern {kind: 'subtree'})
WHERE pattern.text CONTAINS ' ' AND NOT pattern.text CONTAINS 'has:'
RETURN DISTINCT pattern.text"""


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
    mined = syntaxlens.query(_MINED, {"source": WIDE}).to_series().shuffle().to_list()
    warming = [timed(syntaxlens.find, mined.pop(), WIDE)[0] for _ in range(_WARM_UP)]
    figures: dict[str, Any] = {"tokens": len(where), "the first ten of the warm-up, s": statistics.median(warming[:10])}
    for group, sequences in _SEQUENCES.items():
        drawn = [text for text in mined if bool(Pattern.parse(text).lemmas()) == (group == "with a lemma")]
        rows = {}
        for text in [*sequences, *drawn][:COUNT]:
            theirs, matched = timed(_matched, _translated(Pattern.parse(text)), docs)
            expected = peaks.join(where[matched], on=["window", "i"]).group_by("feature").len()
            ours, found = timed(syntaxlens.find, text, WIDE)
            same = dict(found.select("feature", "support").rows()) == {f"{WIDE}/{f}": n for f, n in expected.rows()}
            rows[text] = ours, theirs, same
            notice(f"{text}: {rows[text]}")
        figures[group] = {
            "find and DependencyMatcher, s, and whether they agree": {text: str(row) for text, row in rows.items()},
            "median seconds": [statistics.median(row[n] for row in rows.values()) for n in (0, 1)],
            "median times as fast": round(statistics.median(theirs / ours for ours, theirs, _ in rows.values()), 1),
        }
    return figures


def _matched(nodes: list[dict[str, Any]], docs: list[Doc]) -> list[int]:
    """The peaks, numbered through the docs. DependencyMatcher also lets two nodes bind one token."""
    matcher = DependencyMatcher(docs[0].vocab)
    matcher.add("pattern", [nodes])
    first = np.cumsum([0, *map(len, docs)])
    return sorted(
        {first[n] + ids[0] for n, doc in enumerate(docs) for _, ids in matcher(doc) if len(set(ids)) == len(ids)}
    )


def _translated(pattern: Pattern) -> list[dict[str, Any]]:
    nodes: list[dict[str, Any]] = []
    for n, (node, parent, link) in enumerate(places(pattern.parts[0])):
        attributes = {
            first.field.upper(): {"IN": [label.value for label in (first, *others)]} if others else first.value
            for first, *others in node.slot
        }
        nodes.append({"RIGHT_ID": str(n), "RIGHT_ATTRS": attributes})
        if link:
            nodes[n] |= {"LEFT_ID": str(parent), "REL_OP": _OPERATORS[link.step]}
            for relation in link.relations:
                nodes[n if link.step == ">" else parent]["RIGHT_ATTRS"]["DEP"] = relation
    return nodes
