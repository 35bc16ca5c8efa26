"""Walk the user's paths, and hand each file to the reader that knows it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from syntaxlens.common.errors import InputError
from syntaxlens.loader.readers import (
    circuit_tracer,
    delphi,
    gemma_scope,
    neuronpedia,
    table,
    tensors,
    text_files,
)
from syntaxlens.loader.readers.fields import FieldError
from syntaxlens.loader.records import Note, Reading, Record

_ROWS = {
    ".jsonl": text_files.json_lines,
    ".ndjson": text_files.json_lines,
    ".json": text_files.json_values,
    ".csv": table.csv_rows,
    ".tsv": table.csv_rows,
    ".parquet": table.parquet_rows,
    ".pq": table.parquet_rows,
}
# Files that tools write beside their data.
_COMPANIONS = re.compile(
    r"(cfg|config|run_config|runner_cfg|run_settings|skipped_indexes|tokenizer\w*|special_tokens_map|vocab)\.json"
    r"|(release|model|sourceset|source|inference_hosts\w*)\.jsonl|index\.json\.gz|tokens\.(safetensors|np[yz])"
)
# Not every hidden folder: old delphi runs name theirs like `.model.layers.11`.
_CLUTTER = {".git", ".cache", ".venv", ".ipynb_checkpoints", "__MACOSX"}
_FORMATS = (
    "syntaxlens reads tables with `feature`, `tokens` and `values` (.jsonl, .json, .csv, .tsv, .parquet, also "
    "gzipped) and the files of Neuronpedia, SAEDashboard, delphi, Gemma Scope 2 and circuit-tracer."
)
_NO_FIRINGS = "it holds no firings. An SAE's weights go after --decoder, token ids after --tokens."


class _UnknownFormatError(FieldError):
    """Not data at all: an error if the user named the file, a note if it merely lies in their folder."""


def files(path: Path) -> list[Path]:
    """The file, or those in the folder that may be data, in the order of the numbers in their names."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in path.rglob("*")
        if file.is_file()
        and not file.name.startswith(".")
        and _CLUTTER.isdisjoint(file.relative_to(path).parts)
        and not _COMPANIONS.fullmatch(file.name)
        and _may_be_data(file)
    ]
    if not found:
        raise InputError(f"{path}: this folder holds no data. {_FORMATS}")
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(12), str(file)))


def read(file: Path, given: Path, reading: Reading) -> Iterator[Record]:
    """The records in one of `files(given)`."""
    try:
        with text_files.naming(file):
            yield from _read(file, reading)
    except _UnknownFormatError as error:
        if file == given:
            raise InputError(f"{file}: {error} {_FORMATS}") from None
        yield Note(f"{file} was passed over: {error}")
    except FieldError as error:
        raise InputError(f"{file}: {error}") from None


def read_rows(
    rows: Iterable[tuple[int, Any]], place: str, reading: Reading, path: Path | None = None
) -> Iterator[Record]:
    """Numbered JSON values or table rows, each of any format."""
    recognised = False
    for number, value in rows:
        nested = value if isinstance(value, list) else table.pandas_rows(value) if isinstance(value, dict) else None
        for item, row in enumerate([value] if nested is None else nested):
            where = f"{place}{number}" if nested is None else f"{place}{number}, row {item}"
            try:
                records = _records(row, reading, path)
                if records is None and not recognised:
                    keys = f"the fields {', '.join(map(str, list(row)[:8]))}" if isinstance(row, dict) else "no fields"
                    raise _UnknownFormatError(f"its first record has {keys}, but no `tokens` or `activations`.")
                if records is None:
                    raise FieldError("this record has no `tokens`. Mend it or remove it.")
                recognised = True
                yield from records
            except _UnknownFormatError:
                raise
            except FieldError as error:
                raise InputError(f"{where}: {error}") from None


def missing_batches(files: Iterable[Path]) -> Iterator[Note]:
    numbers = defaultdict(set)
    for file in files:
        if batch := re.match(r"batch-(\d{1,6})\.", file.name):
            numbers[file.parent].add(int(batch[1]))
    for folder, present in numbers.items():
        if gaps := [f"batch-{n}" for n in range(min(present), max(present)) if n not in present]:
            yield Note(f"Missing from {folder}: {', '.join(gaps[:8])}{f' and {len(gaps) - 8} more' * (len(gaps) > 8)}.")


def _may_be_data(file: Path) -> bool:
    return (
        text_files.suffix(file) in (*_ROWS, ".safetensors")
        or bool(delphi.EXPLANATION.fullmatch(file.name))
        or (file.suffix == ".bin" and file.with_name(circuit_tracer.INDEX).exists())
    )


def _read(file: Path, reading: Reading) -> Iterator[Record]:
    suffix = text_files.suffix(file)
    if suffix in _ROWS:
        place = f"{file}: row " if _ROWS[suffix] is table.parquet_rows else f"{file}:"
        return read_rows(_ROWS[suffix](file), place, reading, file)
    if not _may_be_data(file):
        raise _UnknownFormatError(_NO_FIRINGS if suffix in tensors.SUFFIXES else "this kind of file is not known.")
    if suffix == ".bin":
        return circuit_tracer.read_packed(file, reading)
    if suffix == ".txt":
        return delphi.read_explanation(file)
    arrays = tensors.open_arrays(file)
    if "locations" in arrays:
        return delphi.read_shard(file, arrays, reading)
    if "seq_ids" in arrays:
        return gemma_scope.read_examples(file, arrays, reading)
    raise _UnknownFormatError(_NO_FIRINGS)


def _records(row: Any, reading: Reading, path: Path | None) -> Iterator[Record] | None:
    if not isinstance(row, dict):
        return None
    row = {table.column(name): value for name, value in row.items()}
    if all(value is None for value in row.values()):
        return iter(())
    if neuronpedia.is_error(row):
        return neuronpedia.read_error(row, reading)
    if neuronpedia.is_dashboard(row):
        return neuronpedia.read_dashboard(row, reading)
    if circuit_tracer.is_feature(row):
        return circuit_tracer.read_loose(row, reading, path)
    if neuronpedia.is_feature(row):
        return neuronpedia.read_feature(row, reading)
    return table.read_row(row, reading) if table.is_row(row) else None
