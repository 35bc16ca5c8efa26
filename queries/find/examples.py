"""A pattern from a sentence with marked words: `It was *too [heavy] to lift`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.parsing.columns import END, Text
from syntaxlens.parsing.parser import parse
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.nodes import Field, Label, Link, Node

Level = Literal["form", "lemma", "tag", "pos", "any"]
MAX_CHARACTERS = 2000
_MARK = re.compile(r"[*\[\]]")
_WORD = re.compile(r"\w+(?:['’.-]\w+)*|\S")  # as it is written. The parser may cut it into several tokens
_HOW = "Put one word in square brackets, as the peak, and * just before each word to keep: It was *too [heavy] to lift."
_FIELDS: dict[Level, tuple[Field, ...]] = {
    "form": ("lemma", "tag"),
    "lemma": ("lemma",),
    "tag": ("tag",),
    "pos": ("pos",),
    "any": (),
}
_WITH_TAG: dict[Level, Level] = {"lemma": "form", "pos": "tag"}


@dataclass(frozen=True)
class Example:
    tokens: pl.DataFrame  # as the parser gave them
    peak: int
    marked: dict[int, Level]  # how strictly each marked token must match

    def pattern(self) -> Pattern:
        """The smallest subtree that joins the marked words. Words that merely lie between them match anything."""
        heads, deps = self.tokens["head"].to_list(), self.tokens["dep"].to_list()

        def grown(i: int, before: int) -> Node | None:
            steps = [
                Link(">", (deps[n],), node)
                for n, head in enumerate(heads)
                if head == i and n not in (i, before) and (node := grown(n, i))
            ]
            if heads[i] not in (i, before) and (node := grown(heads[i], i)):
                steps.append(Link("<", (deps[i],), node))
            slot = tuple((Label(field, self.tokens[field][i]),) for field in _FIELDS[self.marked.get(i, "any")])
            return Node(slot, tuple(steps)) if steps or i in self.marked else None

        return Pattern((grown(self.peak, self.peak) or Node(),))

    def narrowed(self, marks: Mapping[int, Level]) -> "Example":
        return replace(self, marked={**self.marked, **marks})

    def tag_marks(self) -> dict[int, Level]:
        """The marks that would make the marked words keep their fine tags."""
        tags = self.tokens["tag"]
        return {i: _WITH_TAG[level] for i, level in self.marked.items() if level in _WITH_TAG and tags[i]}

    def relation_marks(self) -> dict[int, Level]:
        """The marks that would add the heads and children of the marked words, less punctuation and white space."""
        named = {i for i, level in self.marked.items() if level != "any" or i == self.peak}
        heads, parts_of_speech = self.tokens["head"].to_list(), self.tokens["pos"].to_list()
        children = {i for i, head in enumerate(heads) if head in named and parts_of_speech[i] not in ("PUNCT", "SPACE")}
        return dict.fromkeys(sorted((children | {heads[i] for i in named}) - self.marked.keys()), "any")


def read(marked_text: str, pipeline: str) -> Example:
    """`*` keeps a word itself. `[ ]` is the peak: any word of that part of speech, unless it has a `*` too."""
    if len(marked_text) > MAX_CHARACTERS:
        raise InputError(f"An example is one sentence, of at most {MAX_CHARACTERS:,} characters.")
    text = _MARK.sub("", marked_text)
    tokens = parse(pipeline, [Text.whole(text)])
    edges = list(zip(tokens["start"], tokens.select(END).to_series(), strict=True))

    def covered(start: int, end: int) -> list[int]:
        return [i for i, (first, last) in enumerate(edges) if first < end and start < last]

    peak, kept = _spans(marked_text, text)
    peaks = covered(*peak)
    if len(peaks) > 1:
        pieces = " and ".join(f"“{tokens['text'][i]}”" for i in peaks)
        raise InputError(f"The peak is one token, but the brackets hold {pieces}. Put them around one of these.")
    if not peaks:
        raise InputError(_HOW)
    marked: dict[int, Level] = {peaks[0]: "pos"}
    marked |= {i: "lemma" for span in kept for i in covered(*span)}
    if len({tokens["sentence"][i] for i in marked}) > 1:
        raise InputError(
            "The marked words are in different sentences, so no tree joins them. Mark words of one sentence."
        )
    return Example(tokens, peaks[0], marked)


def _spans(marked_text: str, text: str) -> tuple[tuple[int, int], list[tuple[int, int]]]:
    """Where the peak is in `text`, which lacks the marks, and where the words to keep are. No mark is ignored."""
    marks = [(mark[0], mark.start() - n) for n, mark in enumerate(_MARK.finditer(marked_text))]
    brackets = [(sign, at) for sign, at in marks if sign != "*"]
    if [sign for sign, _ in brackets] != ["[", "]"]:
        raise InputError(_HOW)
    kept: list[tuple[int, int]] = []
    opened = None  # where the last * stands, until another closes it as in *very good*
    for at in (at for sign, at in marks if sign == "*"):
        word, ends_word = _WORD.match(text, at), text[:at][-1:].isalnum() and not text[at : at + 1].isalnum()
        if ends_word and opened is not None:
            kept.append((opened, at))
            opened = None
        elif word and not ends_word:
            kept.append(word.span())
            opened = at
        else:
            raise InputError(f"A * stands before no word. {_HOW}")
    return (brackets[0][1], brackets[1][1]), kept
