"""What readers hand to the loader, whatever the format."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from syntaxlens.loader.options import Spelling

# Which firings an input lists, from most complete to least: all in its corpus, all in each feature's own windows, or
# only single ones. A missing firing means silence only within what is listed in full.
Coverage = Literal["corpus", "windows", "firings"]
MAX_WINDOW_TOKENS = 32_768
MAX_FEATURE = 2**31 - 1


@dataclass(frozen=True)
class ReaderOptions:
    """What a reader may need beyond its file."""

    name: str = "source"  # for an input that does not name its own source
    tokenizer: str | Path | None = None
    tokens: str | Path | None = None
    file: Path | None = None  # the one that is being read, unless the input is in memory


@dataclass(slots=True)
class WindowActivations:
    """A window as text, and one feature's activation on each of its model tokens."""

    source: str
    feature: int
    tokens: list[str]
    values: np.ndarray
    spelling: Spelling | None = None  # None if it is to be detected from the source's windows


@dataclass(frozen=True, eq=False)
class TokenMatrix:
    """Windows as rows of vocabulary ids."""

    name: str  # equal for equal matrices, as delphi repeats one in every shard
    shape: tuple[int, int]
    row: Callable[[int], list[str]]
    spelling: Spelling
    special: frozenset[str]  # the tokens that its tokenizer calls special


@dataclass
class Firings:
    """Many activations, each at a row and a position of a token matrix."""

    source: str
    matrix: TokenMatrix
    feature: np.ndarray
    row: np.ndarray
    position: np.ndarray
    activation: np.ndarray
    coverage: Coverage


@dataclass
class SampleFirings:
    """A firing sample that comes beside an input's contexts. It gives no contexts itself.

    The rows of the matrix must have been chosen with no regard to what fires in them. The records of one matrix
    together list every firing of `features` in all its rows.
    """

    firings: Firings
    features: np.ndarray  # those that never fire there too

    @property
    def source(self) -> str:
        return self.firings.source


@dataclass
class Facts:
    """What an input says of a feature besides its contexts, as properties of its node."""

    source: str
    feature: int
    properties: dict[str, Any] = field(default_factory=dict)
    whole: bool = False  # its contexts come with it, so a feature without any is dead, not just missing
    spelling: Spelling | None = None


@dataclass
class Note:
    """Something that the summary should tell."""

    text: str


@dataclass(slots=True)
class Origin:
    """Says that the source comes from Neuronpedia under this name, so that its features have pages there."""

    source: str


@dataclass
class SourceFacts:
    """What an input says of its whole source, as properties of the source's node."""

    source: str
    properties: dict[str, Any]


Record = WindowActivations | Firings | SampleFirings | Facts | Note | Origin | SourceFacts


@dataclass
class Records:
    """An input that is made in memory and needs no reader."""

    origin: str  # what the source's `inputs` and any message call it
    records: Iterable[Record]
