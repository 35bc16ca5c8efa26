"""A change to a sentence, with the condition that its new parse must meet."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from syntaxlens.model.activations import Span
from syntaxlens.model.probe.trees import Link, Tree, Word


@dataclass(frozen=True, eq=False)
class Case:
    """A context that is experimented on."""

    rank: int
    lead: str  # the model reads it first, and the parser does not
    tree: Tree
    peak: int

    @property
    def words(self) -> list[Word]:
        return self.tree.words

    def link_to(self, i: int) -> Link | None:
        return self.tree.link(self.peak, i)


@dataclass(frozen=True, eq=False)
class Edit:
    test: str
    case: Case
    holds: Callable[["Reparsed"], bool] = lambda new: True  # whether the edit did what it was meant to
    word: int | None = None  # the earlier word that it is about
    replaced: Mapping[int, str] = field(default_factory=dict)  # an empty text removes the word
    inserted: Mapping[int, str] = field(default_factory=dict)  # by the word that it comes before
    host: Case | None = None  # another sentence, which is edited in place of the case's own

    @cached_property
    def written(self) -> tuple[str, dict[int, int]]:
        """The new text, and where each of the old words starts in it."""
        text, starts = "", {}
        for word in (self.host or self.case).words:
            new = self.replaced.get(word.i, word.text)
            if addition := self.inserted.get(word.i):
                was_spaced = not text or text[-1].isspace()
                if addition.startswith(","):
                    text = text.rstrip(" ")
                text += f"{addition} " if was_spaced else f" {addition}".replace(" ,", ",").rstrip(",")
            if word.i in self.replaced and text[-1:].isalnum():
                text += " "  # the old word was joined to the one before, as `n't` is
            if new:
                starts[word.i] = len(text)
                text += new + word.written[len(word.text) :]
                if word.i in self.replaced and new[-1].isalnum() and not word.text[-1].isalnum():
                    text = text.rstrip(" ") + " "
        return text, starts

    @property
    def span(self) -> Span:
        """What the model reads, and where the peak is in it."""
        case, (text, starts) = self.host or self.case, self.written
        start = len(case.lead) + starts[case.peak]
        return Span(case.lead + text, start, start + len(self.replaced.get(case.peak, case.words[case.peak].text)))

    @property
    def example(self) -> str:
        """The edited sentence as far as the peak, which is in square brackets."""
        text, start, end = self.span
        return f"{text[len((self.host or self.case).lead) : start].lstrip()}[{text[start:end]}]"

    def is_valid(self, tree: Tree) -> bool:
        try:
            return self.holds(Reparsed(self, tree))
        except LookupError:  # the parser cut the text into other words
            return False


@dataclass(frozen=True)
class Reparsed:
    """The parse of an edited sentence, in which words are found by their places in the old one."""

    edit: Edit
    tree: Tree

    def __getitem__(self, old: int) -> Word:
        if (i := self.tree.word_at(self.edit.written[1][old])) is None:
            raise LookupError(old)
        return self.tree.words[i]

    @property
    def peak(self) -> Word:
        return self[(self.edit.host or self.edit.case).peak]

    def link_to(self, old: int) -> Link | None:
        return self.tree.link(self.peak.i, self[old].i)

    def keeps_head(self, old: int) -> bool:
        return self[old].head == self[self.edit.case.words[old].head].i

    def keeps_peak(self) -> bool:
        return self.peak.pos == self.edit.case.words[self.edit.case.peak].pos


def cased_like(word: Word, text: str) -> str:
    return text[:1].upper() + text[1:] if word.text[:1].isupper() and word.text != "I" else text
