"""What the columns of a table mean, under the names that people give them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from syntaxlens.loader.readers.fields import FieldError, Object
from syntaxlens.loader.readers.records import Note

KNOWN = ["feature", "index", "tokens", "values", "source", "modelId", "layer", "explanation", "description"]
_BY_LOWER_CASE = {name.lower(): name for name in KNOWN}
_NUMBER = r"[-_. ]?(id|idx|index|ind|number|num|no|nr)"
# The names are in order of preference, because a table of features may also list a neuron for each.
_FEATURE_NAMES = [
    re.compile(rf"(sae[-_. ]?)?({words})({_NUMBER})?", re.IGNORECASE)
    for words in ("feature|feat|latent", "neuron", "unit|component")
]
_SAE_NAME = re.compile(
    rf"(sae|model|layer|hook|hook[-_ ]?point|release|checkpoint|(sub)?module|site|width)({_NUMBER}|[-_. ]?name)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    features: tuple[str, ...]  # the columns that may hold the feature's index
    saes: tuple[str, ...]  # the columns that may tell one SAE from another


@lru_cache(1024)
def column(name: str) -> str:
    return _BY_LOWER_CASE.get(name.strip().lower(), name)


def renamed(row: Object) -> Object:
    """Give the row's known columns their names as in `KNOWN`, whatever their case."""
    names = _standard_names(tuple(row))
    return row if names is None else dict(zip(names, row.values(), strict=True))


@lru_cache(256)
def _standard_names(names: tuple[str, ...]) -> tuple[str, ...] | None:
    ours = tuple(column(str(name)) for name in names)
    return None if ours == names else ours


def is_known(name: str) -> bool:
    return name in KNOWN or bool(layout((name,)).features)


@lru_cache(256)
def layout(names: tuple[str, ...]) -> Layout:
    """Find the columns that identify a row's feature and SAE.

    `index` is nearly the last choice for the feature, because pandas gives that name to its row numbers.
    """
    *plain, vague = ([name for name in names if pattern.fullmatch(name.strip())] for pattern in _FEATURE_NAMES)
    choices = [["feature"] if "feature" in names else [], *plain, ["index"] if "index" in names else [], vague]
    saes = (name for name in names if name not in KNOWN and _SAE_NAME.fullmatch(name.strip()))
    return Layout(tuple(next(filter(None, choices), [])), tuple(saes))


def feature_column(row: Object) -> str:
    first, *others = layout(tuple(row)).features or ["feature"]
    for other in others:
        if row[other] != row[first]:
            raise FieldError(f"`{first}` and `{other}` differ. Rename the one with the feature's index to `feature`.")
    return first


class IndexCheck:
    """Watches a table whose features are read from `index`. If no value repeats, they may be row numbers instead."""

    def __init__(self) -> None:
        self._rows = 0
        self._repeats = False
        self._values: dict[str, set[str]] = defaultdict(set)

    def add(self, row: Object) -> None:
        if self._repeats or "tokens" not in row or "maxValueTokenIndex" in row:
            return
        if layout(tuple(row)).features == ("index",):
            self._rows += 1
            for name, value in row.items():
                if name == "index" or (name not in KNOWN and isinstance(value, str | int | float)):
                    self._values[name].add(str(value).removesuffix(".0"))
            self._repeats = len(self._values["index"]) < self._rows

    def finish(self, table: str) -> Iterator[Note]:
        if self._repeats or self._rows < 2:
            return
        for name, values in self._values.items():
            if len(values) < self._rows and all(map(str.isdigit, values)):
                raise FieldError(
                    f"`index` is different in every row, like a row number, while `{name}` repeats. "
                    "Rename the column with the feature's index to `feature`."
                )
        yield Note(f"{table}: `index` was read as the feature. It is different in every row, as a row number would be.")
