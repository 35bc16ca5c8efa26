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
_MARK = re.compile(r"\*?\[\*?(?=\S)|\]|\*(?=\S)|(?<=\w)\*")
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
    text, marks, done = "", list[tuple[int, str]](), 0
    for mark in _MARK.finditer(marked_text):
        text, done = text + marked_text[done : mark.start()], mark.end()
        marks.append((len(text), mark[0]))
    tokens = parse(pipeline, [Text.whole(text + marked_text[done:])])
    starts, ends = tokens["start"].to_list(), tokens.select(END).to_series().to_list()
    peaks, marked = [], dict[int, Level]()
    for position, sign in marks:
        # A mark stands before its word. A `*` with no word after it closes *emphasis*.
        for i in (i for i in range(len(tokens)) if starts[i] <= position < ends[i] and sign != "]"):
            if sign == "*" and text[:position][-1:].isalnum() and not tokens["text"][i][-1].isalnum():
                continue
            marked[i] = "lemma" if "*" in sign else "pos"
            peaks += [i] * ("[" in sign)
    if len(peaks) != 1:
        raise InputError(
            "Put one word in square brackets, as the peak, and * before words to keep: It was *too [heavy] to lift."
        )
    if len({tokens["sentence"][i] for i in marked}) > 1:
        raise InputError(
            "The marked words are in different sentences, so no tree joins them. Mark words of one sentence."
        )
    return Example(tokens, peaks[0], marked)
