"""What the app draws: contexts word by word, mined patterns, and small look-ups."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from syntaxlens.queries.patterns.notation import quoted
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
EDGES = (
    ("Source", "HAS_FEATURE", "Feature"),
    ("Feature", "PEAKS_AT", "Token"),
    ("Feature", "FIRES_ON", "Token"),
    ("Feature", "HAS_PATTERN", "Pattern"),
    ("Token", "DEP", "Token"),
    ("Token", "NEXT", "Token"),
    ("Token", "IN_SENTENCE", "Sentence"),
    ("Sentence", "IN_WINDOW", "Window"),
    ("Source", "HAS_WINDOW", "Window"),
)


class Word(NamedTuple):
    i: int
    text: str
    lemma: str
    pos: str
    dep: str
    head: int  # its own `i` for the root of a sentence
    space: bool
    activation: float


@dataclass(frozen=True, eq=False)
class Context:
    rank: int
    activation: float
    strong: bool
    piece: str
    offset: int  # where the piece starts, in characters from the start of the peak
    peak: int
    cut: bool
    window: str
    words: dict[int, Word]  # by `i`, in order
    outlier: bool = False
    text: str = ""  # the peak's sentence, as it was written
    token: str = ""  # the peak's element id

    @property
    def weak(self) -> bool:
        return not self.strong and not self.outlier

    @cached_property
    def dependents(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = defaultdict(list)
        for word in self.words.values():
            if word.head != word.i:
                found[word.head].append(word.i)
        return dict(found)

    def lineage(self, i: int) -> list[int]:
        """The word, its head, and so on up to the root."""
        path = [i]
        while (head := self.words[path[-1]].head) != path[-1] and head in self.words:
            path.append(head)
        return path

    @cached_property
    def sentence(self) -> list[int]:
        """The words of the peak's tree, in order."""
        found = self.lineage(self.peak)[-1:]
        for i in found:
            found += self.dependents.get(i, [])
        return sorted(found)


class Mined(NamedTuple):
    kind: str
    rank: int
    text: str
    reading: str
    support: int
    weak_support: int
    surprise: float
    activations: list[float]  # the mean on each word of the reading
    contexts: list[int]  # the ranks of those that match


def contexts(db: Database, feature: str) -> list[Context]:
    firings = _firings(db, feature)
    rows = db.rows(CYPHER["contexts"], feature=feature)
    return [Context(words=_words(row.pop("words"), firings[row["window"]]), **row) for row in rows]


def window(db: Database, feature: str, window_id: str) -> dict[int, Word]:
    """All the words of a window, with the feature's activations."""
    (row,) = db.rows(CYPHER["view_window"], window=window_id)
    return _words(row["words"], _firings(db, feature)[window_id])


def patterns(db: Database, feature: str) -> list[Mined]:
    return [Mined(**row) for row in db.rows(CYPHER["patterns"], feature=feature)]


def firing_on(db: Database, window_id: str, i: int) -> list[Row]:
    return db.rows(CYPHER["view_word"], window=window_id, i=i)


def marked(db: Database, tokens: list[str]) -> dict[str, list[str]]:
    """For each token's element id, its sentence in three parts: the text before it, the token, and the text after."""
    return {row["id"]: row["parts"] for row in db.rows(CYPHER["view_marked"], tokens=tokens)}


def peaking_on(db: Database, source: str, word: str) -> list[int]:
    """The indexes of the features that peak on a word, those that do so most often first."""
    return [row["index"] for row in db.rows(CYPHER["view_peaking"], source=source, word=word.lower())]


def kinds(db: Database, source: str) -> dict[str | None, int]:
    """The number of features of each kind."""
    return {row["kind"]: row["features"] for row in db.rows(CYPHER["view_kinds"], source=source)}


def readings(db: Database, ids: list[str]) -> dict[str, str | None]:
    """The reading of each feature's headline. Ids that name no feature are left out."""
    return {row["id"]: row["reading"] for row in db.rows(CYPHER["view_readings"], ids=ids)}


def properties(db: Database, source: str) -> dict[str, list[str]]:
    """The names of the properties of each node label and each type of edge."""
    return {row["owner"]: sorted(row["names"]) for row in db.rows(CYPHER["view_properties"], source=source)}


def cypher(name: str, feature: str) -> str:
    """One of the queries about a feature, ready to paste."""
    return CYPHER[name].replace("$feature", quoted(feature)).strip()


def _firings(db: Database, feature: str) -> dict[str, dict[int, float]]:
    rows = db.rows(CYPHER["view_firings"], feature=feature)
    return defaultdict(dict, {row["window"]: dict(row["firings"]) for row in rows})


def _words(rows: list[list[Any]], firings: dict[int, float]) -> dict[int, Word]:
    return {row[0]: Word._make([*row, firings.get(row[0], 0.0)]) for row in sorted(rows)}
