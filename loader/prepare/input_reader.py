"""Read all the user's inputs, and sort their records by source."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import counted, progress
from syntaxlens.loader.prepare.mixing import Contribution, OneSAE
from syntaxlens.loader.prepare.staging import StagedSource
from syntaxlens.loader.readers import fields, names, neuronpedia_download, recognise
from syntaxlens.loader.readers.names import Inferred
from syntaxlens.loader.readers.records import (
    Facts,
    Firings,
    Note,
    Origin,
    ReaderOptions,
    Record,
    Records,
    SampleFirings,
    SourceFacts,
    WindowActivations,
)

# An input is a path, `neuronpedia:MODEL/SOURCE`, the plain table in memory, or ready-made records.
Input = str | Path | Records | pl.DataFrame | Iterable[Mapping[str, Any]] | Mapping[str, Any]
_MAX_SOURCE_NAME = 200
_NOTES_FOR_A_FOLDER = 10
_TABLE = Inferred("table")


class FeatureRanges:
    """A choice of features, written like `0-999` or `3,17,40-49`."""

    def __init__(self, text: str | None) -> None:
        self.ranges: list[tuple[int, int]] = []  # none means every feature
        for part in text.split(",") if text else []:
            match = re.fullmatch(r"\s*(\d{1,10})\s*(?:-\s*(\d{1,10})\s*)?", part)
            if not match or int(match[1]) > int(match[2] or match[1]):
                raise InputError(f"--features {text}: give indexes and ranges, such as 0-999 or 3,17,40-49.")
            self.ranges.append((int(match[1]), int(match[2] or match[1])))

    def includes(self, feature: Any) -> Any:
        """Tell whether an index is among those chosen. Given an array, answer for each of its elements."""
        found = False
        for first, last in self.ranges or [(0, 2**63 - 1)]:
            found = found | ((first <= feature) & (feature <= last))
        return found


@dataclass
class InputReader:
    folder: Path
    source: str | None  # the user's name for the source, in place of the input's own
    features: FeatureRanges
    keep_silent: bool = False  # also take in the windows in which nothing fires
    dry_run: bool = False  # in a dry run, a sample of a remote source is enough
    sources: dict[str, StagedSource] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)
    _checks: dict[StagedSource, OneSAE] = field(default_factory=lambda: defaultdict(OneSAE))
    _notes_by_folder: dict[Path, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    _renamed: list[str] = field(default_factory=list)  # the input's own names that `source` replaces
    _unnamed: bool = False  # whether some records came without a name of their own

    def read(self, inputs: Iterable[Input], options: ReaderOptions) -> None:
        files: dict[Path, tuple[Path, Path]] = {}
        local: list[Path] = []
        for number, given in enumerate(inputs, 1):
            if isinstance(given, Records):
                self._add(given.records, given.origin, _TABLE)
                self.origins.append(fields.text(given.origin))
                continue
            if not isinstance(given, str | Path):
                self._read_table(given, f"table {number}", options)
                self.origins.append("a table in memory")
                continue
            if str(given).startswith(neuronpedia_download.SCHEME):
                path, found, notes = neuronpedia_download.fetch(str(given), self.features.ranges, self.dry_run)
                self.origins.append(str(given))
            else:
                found, notes = recognise.files(path := Path(given).expanduser())
                local += found
                self.origins.append(fields.text(path.resolve()))
            files |= {file.resolve(): (file, path) for file in found}
            self._note(notes)
        if files:
            with progress("Reading", sum(file.stat().st_size for file in files)) as advance:
                for file, path in files.values():
                    name = names.of_path(path)
                    self._add(recognise.read(file, path, replace(options, name=name)), file, name)
                    advance(file.stat().st_size)
        for folder, texts in self._notes_by_folder.items():
            self._note(map(Note, list(texts)[:_NOTES_FOR_A_FOLDER]))
            if (more := len(texts) - _NOTES_FOR_A_FOLDER) > 0:
                self._note([Note(f"and {counted(more, 'more note')} on the files in {folder}")])
        self._note(recognise.missing_batches(local))
        self._name_layers()
        for staged in self.sources.values():
            if not staged.features and any(matrix.features for matrix in staged.sample_matrices.values()):
                raise InputError(
                    f"The input has a firing sample for {staged.name}, but no contexts. Load it together with the "
                    "contexts of the same SAE, under one --source."
                )
        if not any(staged.features or staged.described for staged in self.sources.values()):
            what = "none of the features that --features asks for" if self.sources else "no contexts"
            raise InputError("\n".join([f"{', '.join(self.origins)}: there are {what} in it.", *self.notes[:5]]))

    def _read_table(self, table: Any, location: str, options: ReaderOptions) -> None:
        rows = recognise.read_rows(_rows_in_memory(table), "row ", replace(options, name=_TABLE))
        self._add(fields.at(location, rows), location, _TABLE)

    def _note(self, notes: Iterable[Note]) -> None:
        self.notes += [fields.text(note.text) for note in notes]

    def _add(self, records: Iterable[Record], location: Path | str, default: str) -> None:
        """Hand each record to its source. `default` names the source of the records that name none."""
        contributions: dict[StagedSource, Contribution] = defaultdict(lambda: Contribution(location))
        own_name = staged = None
        for record in records:
            if isinstance(record, Note):
                self._notes_by_folder[Path(location).parent][record.text] = None
                continue
            if staged is None or record.source != own_name:
                own_name, staged = record.source, self._staged(record.source, default)
            if isinstance(record, Origin):
                staged.neuronpedia = fields.text(record.source)
                continue
            if isinstance(record, SampleFirings):
                staged.add_sample(record, self.features.includes)
                continue
            if isinstance(record, SourceFacts):
                staged.properties |= record.properties
                continue
            contributions[staged].add(record)
            wanted = self.features.includes(record.feature)
            if isinstance(record, Firings):
                staged.add_firings(record, wanted)
            elif wanted and isinstance(record, WindowActivations):
                staged.add_context(record)
            elif wanted and isinstance(record, Facts):
                staged.add_facts(record)
        for staged, contribution in contributions.items():
            try:
                self._checks[staged].check(contribution)
            except InputError as error:
                staged.mixing = staged.mixing or str(error)

    def _staged(self, own_name: str, default: str) -> StagedSource:
        name = self._rename(own_name, default, self.source) if self.source else fields.text(own_name)
        if name not in self.sources:
            self.sources[name] = StagedSource(_valid(name), self.folder / str(len(self.sources)), self.keep_silent)
        return self.sources[name]

    def _rename(self, own_name: str, default: str, source: str) -> str:
        """Apply --source. It names the input's first source, and is a prefix for further layers of the same model."""
        if own_name == source or (own_name == default and isinstance(own_name, Inferred) and not own_name.layer):
            self._unnamed = True
            return source
        if own_name not in self._renamed:
            self._renamed.append(own_name)
        if own_name == (first := self._renamed[0]):
            return source
        if isinstance(own_name, Inferred) and isinstance(first, Inferred) and own_name.model == first.model:
            return f"{source}/{own_name.layer}"
        raise InputError(
            f"The input holds the sources {first} and {own_name}, whose features --source {source} would mix. "
            "Load them one at a time, or leave --source out."
        )

    def _name_layers(self) -> None:
        """If --source has turned out to be a prefix, the first layer gets its full name too."""
        if self.source and len(self._renamed) > 1 and isinstance(first := self._renamed[0], Inferred):
            if self._unnamed:
                raise InputError(
                    f"The input holds the sources {', '.join(self._renamed)}, and records that name none of them. "
                    "Load those by themselves, with their own --source."
                )
            self.sources[self.source].name = _valid(f"{self.source}/{first.layer}")
            self.sources = {staged.name: staged for staged in self.sources.values()}


def _valid(name: str) -> str:
    if len(name) > _MAX_SOURCE_NAME or not name.isprintable() or {"", ".", ".."} & set(name.split("/")):
        raise InputError(
            f"{name[:_MAX_SOURCE_NAME]!r} cannot name a source. Give --source a name such as gpt2/layer-6."
        )
    return name


def _rows_in_memory(table: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    if isinstance(table, pl.DataFrame):
        table = table.iter_rows(named=True)
    elif hasattr(table, "keys"):  # columns, in a dict or a pandas frame
        if hasattr(table, "reset_index"):  # pandas keeps the columns of `set_index` apart
            table = table.reset_index([name for name in table.index.names if name and name not in table])
        keys = list(table.keys())
        if len({len(table[key]) for key in keys}) > 1:
            raise InputError(f"The columns differ in length: {', '.join(f'{key} {len(table[key])}' for key in keys)}.")
        table = (dict(zip(keys, row, strict=True)) for row in zip(*(table[key] for key in keys), strict=True))
    for number, row in enumerate(table):
        if not isinstance(row, Mapping):
            raise InputError(
                f"Row {number} is a {type(row).__name__}, not a dict. Pass several paths as several arguments."
            )
        yield number, {str(name): value.tolist() if hasattr(value, "tolist") else value for name, value in row.items()}
