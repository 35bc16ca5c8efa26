"""Refuse files that would put the features of two SAEs into one source.

Files that do not name their source may be shards of one SAE, or one SAE each. They are taken for shards unless a column
such as `sae_id` has two values, their paths name different SAEs (`layer6/`, `layer12/`), or two of them hold the same
feature without being named as shards (`part-0`, `part-1`).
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
# This matches what may differ between the paths of one SAE's files: a shard's number, or a split such as `train`.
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
class Contribution:
    """What one file, or one table in memory, gives to one source."""

    location: Path | str
    features: set[int] = field(default_factory=set)  # the features that it has contexts for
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
    """Checks each contribution to a source against the earlier ones, and refuses one that seems to be another SAE's."""

    def __init__(self) -> None:
        self._column_values: dict[str, str] = {}  # the first value of each column that tells SAEs apart
        # For each trait, the sets of values that paths have named, each with the first file that named it.
        self._path_values: dict[str, dict[frozenset[str], Path]] = defaultdict(dict)
        self._shard_series: set[str] = set()  # paths with `*` in place of their shard marks
        self._first_holders: dict[int, tuple[str, Contribution]] = {}  # by feature, with the holder's series

    def check(self, given: Contribution) -> None:
        for column, value in sorted(given.traits):
            if (first := self._column_values.setdefault(column, value)) != value:
                raise InputError(
                    f"{given.location}: `{column}` is both {first} and {value} in one source, which would mix two "
                    "SAEs. Give the rows a `source` column that names each one's SAE."
                )
        if given.is_named:
            self._check_features(given, "")
        elif isinstance(given.location, Path):
            path = given.location.absolute().as_posix().lower()
            self._check_path(given.location, path)
            self._check_features(given, self._series_of(_FORMAT.sub("", path)))
        else:
            self._check_features(given, given.location)

    def _series_of(self, path: str) -> str:
        """Return a key that the shards of one SAE share: the path, with `*` in place of its shard marks.

        A numbered series must begin with shard 0 or 1. A file that would begin one with a higher number is a series of
        its own, since the number may be a layer, a width or a setting.
        """
        series = _SHARD_MARK.sub("*", path)
        marks = _SHARD_MARK.findall(path)
        number = re.fullmatch(r"[^\d]*(\d+)", marks[-1]) if marks else None
        if not number or int(number[1]) <= 1:
            self._shard_series.add(series)
        return series if series in self._shard_series else path

    def _check_path(self, file: Path, path: str) -> None:
        """Refuse a file whose path names another layer, checkpoint, width or site than an earlier path does."""
        for trait, pattern in _TRAITS.items():
            values = frozenset(pattern.findall(path))
            for others, other_file in self._path_values[trait].items():
                if values - others and others - values:  # each path names something that the other does not
                    raise InputError(
                        f"{other_file} and {file} are named for different {trait}, and would be mixed in one source. "
                        + _ADVICE
                    )
            self._path_values[trait].setdefault(values, file)

    def _check_features(self, given: Contribution, series: str) -> None:
        """Refuse a feature that a file of another `series` already holds."""
        for feature in sorted(given.features):
            other_series, other = self._first_holders.setdefault(feature, (series, given))
            if other_series != series and not _is_cut_within(other, given, feature):
                raise InputError(
                    f"{other.location} and {given.location} both hold feature {feature}, and nothing says that they "
                    f"are of one SAE. {_ADVICE}"
                )


def _is_cut_within(earlier: Contribution, later: Contribution, feature: int) -> bool:
    """Tell whether these are two halves of a table that was sorted by feature and cut inside this feature's rows."""
    return min(earlier.features) < max(earlier.features) == feature == min(later.features)
