"""Refuse files that would put the features of two SAEs into one source.

Files that do not name their source may be shards of one SAE, or one SAE each. They count as shards unless their
paths or columns name different SAEs, or they hold the same features without being named as shards.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.loader.readers.names import Inferred
from syntaxlens.loader.readers.records import Facts, Firings, WindowActivations

_TRAITS = {
    trait: re.compile(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])")
    for trait, pattern in {
        "layers": r"(?:layers?[-_.= ]?|blocks\.|h\.|l)0*(\d+)",
        "checkpoints": r"(?:step|checkpoint|ckpt)[-_.= ]?0*(\d+)",
        "widths": r"width[-_.= ]?(\d+[km]?)",
        "sites": r"(resid|mlp|attn)",
    }.items()
}
# What differs between the paths of one SAE's files: the number of a shard, or the kind of its examples.
_SHARD_MARK = re.compile(
    r"""(?<![a-z0-9])(?:
        part-\d{5}(?:-[0-9a-f]+)+ | (?:batch|part|shard|chunk|split|rank|worker|gpu)[-_.= ]?\d+ | \d+-of-\d+
        | (?:(?<=/) | (?:acts|activations|contexts|examples|data|train)[-_.]?) 0\d\d+
        | [0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}(?:-\d+)?
        | top | random | quantiles? | train | test | validation
    )(?![a-z0-9])""",
    re.VERBOSE,
)
_FORMAT = re.compile(r"\.[a-z]+(\.gz)?$")
_ADVICE = (
    "Load each SAE by itself, with a --source of its own. If they are one SAE, give the rows a `source` column, or "
    "name the files as shards (part-0, part-1, ...)."
)


@dataclass(eq=False)
class Part:
    """What one file, or one table in memory, gives to one source."""

    place: Path | str
    features: set[int] = field(default_factory=set)  # those with contexts
    traits: set[tuple[str, str]] = field(default_factory=set)
    is_named: bool = False  # the input itself says which SAE this is

    def add(self, record: WindowActivations | Firings | Facts) -> None:
        if isinstance(record.source, Inferred):
            self.traits.update(record.source.traits)
        else:
            self.is_named = True
        if isinstance(record, WindowActivations):
            self.features.add(record.feature)
        elif isinstance(record, Firings):
            self.features.update(pl.Series(record.feature).unique().to_list())


class OneSAE:
    """Checks each part of a source against the earlier ones."""

    def __init__(self) -> None:
        self._columns: dict[str, str] = {}
        self._paths: dict[str, dict[frozenset[str], Path]] = defaultdict(dict)
        self._series: set[str] = set()
        self._holders: dict[int, tuple[str, Part]] = {}

    def check(self, part: Part) -> None:
        for column, value in sorted(part.traits):
            if (first := self._columns.setdefault(column, value)) != value:
                raise InputError(
                    f"{part.place}: `{column}` is both {first} and {value} in one source, which would mix two SAEs. "
                    "Give the rows a `source` column that names each one's SAE."
                )
        if part.is_named:
            self._check_features(part, "")
        elif isinstance(part.place, Path):
            path = part.place.absolute().as_posix().lower()
            self._check_path(part.place, path)
            self._check_features(part, self._series_of(_FORMAT.sub("", path)))
        else:
            self._check_features(part, part.place)

    def _series_of(self, path: str) -> str:
        """Shards are counted from 0 or 1, and come in that order. Other numbers may be layers, widths or settings."""
        series = _SHARD_MARK.sub("*", path)
        numbers = [re.fullmatch(r"[^\d]*(\d+)", mark) for mark in _SHARD_MARK.findall(path)]
        if not numbers or not numbers[-1] or int(numbers[-1][1]) <= 1:
            self._series.add(series)
        return series if series in self._series else path

    def _check_path(self, file: Path, path: str) -> None:
        for trait, pattern in _TRAITS.items():
            values = frozenset(pattern.findall(path))
            for others, other_file in self._paths[trait].items():
                if values - others and others - values:
                    raise InputError(
                        f"{other_file} and {file} are named for different {trait}, and would be mixed in one source. "
                        + _ADVICE
                    )
            self._paths[trait].setdefault(values, file)

    def _check_features(self, part: Part, series: str) -> None:
        """Parts of the same `series` are known to be of one SAE."""
        for feature in sorted(part.features):
            other_series, other = self._holders.setdefault(feature, (series, part))
            if other_series != series and not _continues(other, part, feature):
                raise InputError(
                    f"{other.place} and {part.place} both hold feature {feature}, and nothing says that they are of "
                    f"one SAE. {_ADVICE}"
                )


def _continues(earlier: Part, later: Part, feature: int) -> bool:
    """Whether a table in the order of its features was cut in two within this feature's rows."""
    return min(earlier.features) < max(earlier.features) == feature == min(later.features)
