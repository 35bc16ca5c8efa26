"""Read all the user's inputs, and sort their records by source."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import progress
from syntaxlens.loader import bucket
from syntaxlens.loader.readers import recognise
from syntaxlens.loader.records import Context, Firings, Note, Origin, Reading, Record
from syntaxlens.loader.staging import Staged

# A path, `neuronpedia:MODEL/SOURCE`, or the plain table in memory.
Input = str | Path | pl.DataFrame | Iterable[Mapping[str, Any]] | Mapping[str, Any]
_MAX_SOURCE_NAME = 200


class FeatureRanges:
    """A choice of features, written like `0-999` or `3,17,40-49`."""

    def __init__(self, text: str | None) -> None:
        self._ranges = [] if text else [(0, 2**63 - 1)]
        for part in text.split(",") if text else []:
            match = re.fullmatch(r"\s*(\d{1,10})\s*(?:-\s*(\d{1,10})\s*)?", part)
            if not match or int(match[1]) > int(match[2] or match[1]):
                raise InputError(f"--features {text}: give indexes and ranges, such as 0-999 or 3,17,40-49.")
            self._ranges.append((int(match[1]), int(match[2] or match[1])))

    def includes(self, feature: Any) -> Any:
        """For an index, or for each in an array."""
        found = False
        for first, last in self._ranges:
            found = found | ((first <= feature) & (feature <= last))
        return found


@dataclass
class Intake:
    folder: Path
    source: str | None  # the user's name for the source, in place of the input's own
    features: FeatureRanges
    keep_silent: bool = False  # also take in the windows in which nothing fires
    sources: dict[str, Staged] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)
    _renamed: str | None = None

    def read(self, inputs: Iterable[Input], reading: Reading) -> None:
        files: dict[Path, tuple[Path, Path]] = {}
        for given in inputs:
            if isinstance(given, str | Path):
                is_remote = str(given).startswith(bucket.SCHEME)
                path = bucket.fetch(str(given)) if is_remote else Path(given).expanduser()
                files |= {file.resolve(): (file, path) for file in recognise.files(path)}
                self.origins.append(str(given if is_remote else path.resolve()))
            else:
                self._add(
                    recognise.read_rows(_rows_in_memory(given), "row ", replace(reading, name=self.source or "table"))
                )
                self.origins.append("a table in memory")
        if files:
            with progress("Reading", sum(file.stat().st_size for file in files)) as advance:
                for file, path in files.values():
                    self._add(recognise.read(file, path, replace(reading, name=self.source or _name(path))))
                    advance(file.stat().st_size)
        self._add(recognise.missing_batches(file for file, _ in files.values()))
        if not any(staged.features or staged.described for staged in self.sources.values()):
            what = "none of the features that --features asks for" if self.sources else "no contexts"
            raise InputError("\n".join([f"{', '.join(self.origins)}: there are {what} in it.", *self.notes[:5]]))

    def _add(self, records: Iterable[Record]) -> None:
        for record in records:
            if isinstance(record, Note):
                self.notes.append(record.text)
                continue
            staged = self._staged(record.source)
            if isinstance(record, Origin):
                staged.neuronpedia = record.source
                continue
            wanted = self.features.includes(record.feature)
            if isinstance(record, Firings):
                staged.add_firings(record, wanted)
            elif wanted and isinstance(record, Context):
                staged.add_context(record)
            elif wanted and not isinstance(record, Context):
                staged.add_facts(record)

    def _staged(self, own_name: str) -> Staged:
        if self.source and own_name != self.source:
            self._renamed = self._renamed or own_name
            if own_name != self._renamed:
                raise InputError(
                    f"The input holds the sources {self._renamed} and {own_name}, whose features --source "
                    f"{self.source} would mix. Load them one at a time, or leave --source out."
                )
        name = self.source or own_name
        if name not in self.sources:
            if len(name) > _MAX_SOURCE_NAME or not name.isprintable() or {"", ".", ".."} & set(name.split("/")):
                raise InputError(
                    f"{name[:_MAX_SOURCE_NAME]!r} cannot name a source. Give --source a name such as gpt2/layer-6."
                )
            self.sources[name] = Staged(name, self.folder / str(len(self.sources)), self.keep_silent)
        return self.sources[name]


def _name(path: Path) -> str:
    """For a source that the input does not name."""
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


def _rows_in_memory(table: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    if isinstance(table, pl.DataFrame):
        table = table.iter_rows(named=True)
    elif hasattr(table, "keys"):  # columns, in a dict or a pandas frame
        names = list(table.keys())
        if len({len(table[name]) for name in names}) > 1:
            raise InputError(
                f"The columns differ in length: {', '.join(f'{name} {len(table[name])}' for name in names)}."
            )
        table = (dict(zip(names, row, strict=True)) for row in zip(*(table[name] for name in names), strict=True))
    for number, row in enumerate(table):
        if not isinstance(row, Mapping):
            raise InputError(
                f"Row {number} is a {type(row).__name__}, not a dict. Pass several paths as several arguments."
            )
        yield number, {str(name): value.tolist() if hasattr(value, "tolist") else value for name, value in row.items()}
