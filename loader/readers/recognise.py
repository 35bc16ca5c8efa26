"""Walk the user's paths, and hand each file to the reader that knows it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import abridged
from syntaxlens.loader.readers import (
    circuit_tracer,
    columns,
    delphi,
    fields,
    gemma_scope,
    neuronpedia,
    sample_file,
    table,
    tensors,
    text_files,
)
from syntaxlens.loader.readers.fields import FieldError, UnknownFormatError
from syntaxlens.loader.readers.records import Note, ReaderOptions, Record

ROW_READERS = {
    ".jsonl": text_files.json_lines,
    ".ndjson": text_files.json_lines,
    ".json": text_files.json_values,
    ".csv": table.csv_rows,
    ".tsv": table.csv_rows,
    ".parquet": table.parquet_rows,
    ".pq": table.parquet_rows,
}
# How to recognise each format of row, and how to read it. The first one that fits is used.
_ROW_FORMATS = [
    (neuronpedia.is_error, neuronpedia.read_error),
    (neuronpedia.is_dashboard, neuronpedia.read_dashboard),
    (circuit_tracer.is_feature, circuit_tracer.read_loose),
    (neuronpedia.is_feature, neuronpedia.read_feature),
]
# Files that tools write beside their data.
_COMPANIONS = re.compile(
    r"(cfg|config|run_config|runner_cfg|run_settings|skipped_indexes|tokenizer\w*|special_tokens_map|vocab)\.json"
    r"|(release|model|sourceset|source|inference_hosts\w*)\.jsonl|index\.json\.gz|tokens\.(safetensors|np[yz])"
)
# Only these hidden folders are skipped, because old delphi runs have folders named like `.model.layers.11`.
_CLUTTER = {".git", ".cache", ".venv", ".ipynb_checkpoints", "__MACOSX"}
_FORMATS = (
    "syntaxlens reads tables with `feature`, `tokens` and `values` (.jsonl, .json, .csv, .tsv, .parquet, also "
    "gzipped) and the files of Neuronpedia, SAEDashboard, delphi, Gemma Scope 2 and circuit-tracer."
)
_NO_FIRINGS = (
    "it holds no firings. To run an SAE's weights over some text, give their folder and --text PATH. "
    "Beside stored activations, weights go after --decoder, and token ids after --tokens."
)
_NO_TOKENS = "this record has no `tokens`. Mend it or remove it."
_ROWS_TO_JUDGE = 100


def files(path: Path) -> tuple[list[Path], list[Note]]:
    """List the file, or the folder's files that may be data, in the order of the numbers in their names.

    Also return notes that name the folders that were passed over.
    """
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return [path], []
    found, notes = [], []
    for top, inner, names in os.walk(path):
        folder = Path(top)
        for name in sorted(inner):
            if name in _CLUTTER:
                inner.remove(name)
            elif reason := _holds_no_data(folder / name, names):
                notes.append(Note(f"{folder / name} was passed over: {reason}"))
                inner.remove(name)
        candidates = (folder / name for name in names if not name.startswith(".") and not _COMPANIONS.fullmatch(name))
        found += [file for file in candidates if file.is_file() and _may_be_data(file)]
    if not found:
        raise InputError(f"{path}: this folder holds no data. {_FORMATS}")
    return in_order(found), notes


def in_order(files: Iterable[Path]) -> list[Path]:
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(12), str(file)))


def read(file: Path, given: Path, options: ReaderOptions) -> Iterator[Record]:
    """Read the records in `file`. `given` is the path that the user named, which is the file or a folder above it."""
    try:
        with text_files.naming(file):
            yield from _read(file, options)
    except UnknownFormatError as error:
        if file == given:
            raise InputError(f"{file}: {error} {_FORMATS}") from None
        yield Note(f"{file} was passed over: {error}")
    except FieldError as error:
        raise InputError(f"{file}: {error}") from None


def read_rows(values: Iterable[tuple[int, Any]], prefix: str, options: ReaderOptions) -> Iterator[Record]:
    """Read numbered JSON values or table rows, each in any format. An error names a row by `prefix` and number."""
    rows = flattened(values, prefix)
    # A file is judged by many rows, so that a faulty first row is reported and does not hide the rest.
    first = []
    for where, row in islice(rows, _ROWS_TO_JUDGE):
        first.append((where, row))
        if _is_data(row):
            break
    if not first and options.file:
        yield Note(f"{options.file} holds no rows.")
    if first and not _is_data(first[-1][1]):
        row = first[0][1]
        keys = f"the fields {', '.join(list(row)[:8])}" if isinstance(row, dict) else "no fields"
        raise UnknownFormatError(f"its first record has {keys}, but no `tokens` and `values` of a feature.")
    indexes = columns.IndexCheck()
    for where, row in chain(first, rows):
        yield from fields.at(where, _records(row, options))
        indexes.add(row)
    yield from indexes.finish(str(options.file or "The table"))


def flattened(values: Iterable[tuple[int, Any]], prefix: str) -> Iterator[tuple[str, Any]]:
    """Yield each row that is not empty, with the words that say where it is."""
    for number, value in values:
        nested = value if isinstance(value, list) else table.pandas_rows(value)
        for item, row in enumerate([value] if nested is None else nested):
            where = f"{prefix}{number}" if nested is None else f"{prefix}{number}, row {item}"
            if not isinstance(row, dict):
                yield where, row
            elif any(cell is not None for cell in row.values()):
                yield where, columns.renamed(row)


def missing_batches(files: Iterable[Path]) -> Iterator[Note]:
    numbers = defaultdict(set)
    for file in files:
        if batch := re.match(r"batch-(\d{1,6})\.", file.name):
            numbers[file.parent].add(int(batch[1]))
    for folder, present in numbers.items():
        if gaps := [f"batch-{n}" for n in range(min(present), max(present)) if n not in present]:
            yield Note(f"Missing from {folder}: {abridged(gaps, 8)}.")


def _holds_no_data(folder: Path, files_beside: list[str]) -> str | None:
    """Return the reason why a folder inside the user's should not be read, or None."""
    if delphi.is_companion(folder):
        return "it is a part of a delphi run that holds no firings or explanations."
    if neuronpedia.holds_batches(folder.parent, files_beside):
        return "the batches of an export do not lie in sub-folders."
    return None


def _may_be_data(file: Path) -> bool:
    return (
        text_files.suffix(file) in (*ROW_READERS, ".safetensors")
        or bool(delphi.EXPLANATION.fullmatch(file.name))
        or (file.suffix == ".bin" and file.with_name(circuit_tracer.INDEX).exists())
    )


def _read(file: Path, options: ReaderOptions) -> Iterator[Record]:
    suffix = text_files.suffix(file)
    if file.suffix.lower() == ".parquet" and sample_file.is_sample(file):
        return sample_file.read(file, options)
    if suffix in ROW_READERS:
        prefix = f"{file}: row " if ROW_READERS[suffix] is table.parquet_rows else f"{file}:"
        return read_rows(ROW_READERS[suffix](file), prefix, replace(options, file=file))
    if not _may_be_data(file):
        raise UnknownFormatError(_NO_FIRINGS if suffix in tensors.SUFFIXES else "this kind of file is not known.")
    if suffix == ".bin":
        return circuit_tracer.read_packed(file, options)
    if suffix == ".txt":
        return delphi.read_explanation(file)
    arrays = tensors.open_arrays(file)
    if "locations" in arrays:
        return delphi.read_shard(file, arrays, options)
    if "seq_ids" in arrays:
        return gemma_scope.read_examples(file, arrays, options)
    raise UnknownFormatError(_NO_FIRINGS)


def _is_data(row: Any) -> bool:
    return isinstance(row, dict) and (table.is_data(row) or any(fits(row) for fits, _ in _ROW_FORMATS))


def _records(row: Any, options: ReaderOptions) -> Iterator[Record]:
    if not isinstance(row, dict):
        raise FieldError(_NO_TOKENS)
    is_plain = "tokens" in row and not circuit_tracer.is_feature(row)  # the usual case, which has to be quick
    reader = None if is_plain else next((read for fits, read in _ROW_FORMATS if fits(row)), None)
    if not (is_plain or reader or table.is_row(row)):
        raise FieldError(_NO_TOKENS)
    yield from (reader or table.read_row)(row, options)
