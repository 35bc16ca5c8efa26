"""The plain table: one row for each context, with `feature`, `tokens` and `values`."""

import ast
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.loader.readers import columns, fields, text_files
from syntaxlens.loader.readers.columns import column
from syntaxlens.loader.readers.fields import FieldError, Object, UnknownFormatError
from syntaxlens.loader.readers.names import Inferred
from syntaxlens.loader.readers.records import Facts, Origin, ReaderOptions, Record

Header = tuple[int, str, list[str]]  # how many lines stand above it, its separator, and its columns
_PYTHON_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_NUMPY_WRAPPING = re.compile(r"np\.\w+\(|\)")
_inferred = lru_cache(256)(Inferred)


def is_row(row: Object) -> bool:
    return not row.keys().isdisjoint(["tokens", "values", "feature", "explanation", "description"]) or is_data(row)


def is_data(row: Object) -> bool:
    """Whether the row is meant as a context or an explanation, even a faulty one, and not as a summary or a log."""
    if not columns.layout(tuple(row)).features:
        return "tokens" in row and "values" in row
    lists = {name for name, cell in row.items() if isinstance(cell, list) or str(cell).startswith("[")}
    return (
        not row.keys().isdisjoint(["values", "explanation", "description"])
        or ("tokens" in row and bool(lists))
        or len([name for name in lists if not name.startswith(("top_", "bottom_"))]) >= 2
    )


def identity(row: Object, options: ReaderOptions) -> tuple[str, int]:
    """Read a row's source and feature, whether its columns have our names or Neuronpedia's."""
    name = columns.feature_column(row)
    return _source(row, options), fields.feature_index(row.get(name), name)


def _source(row: Object, options: ReaderOptions) -> str:
    if isinstance(source := row.get("source"), str | int) and str(source).strip():
        return str(source).strip()
    model, layer = ("" if row.get(part) is None else str(row[part]).strip() for part in ("modelId", "layer"))
    if model and layer:
        return f"{model}/{layer}"
    # In a table of explanations, `model` is more likely the one that wrote them.
    telling = columns.layout(tuple(row)).saes if row.get("tokens") is not None else ()
    traits = tuple((name, str(row[name])) for name in telling if row[name] is not None)
    return _inferred(model if model or layer else options.name, layer, traits)


def read_row(row: Object, options: ReaderOptions) -> Iterator[Record]:
    source, feature = identity(row, options)
    explanations = fields.explanations(row.get("explanation"), row.get("description"))
    if explanations:
        yield Facts(source, feature, {"explanations": explanations})
    if "maxValueTokenIndex" in row and "modelId" in row:  # a row of Neuronpedia's export
        yield Origin(source)
    explains_only = row.keys() & {"explanation", "description"} and row.get("tokens") is row.get("values") is None
    if not explains_only:
        for name, parse in ("tokens", _token_cell), ("values", _value_cell):
            if isinstance(row.get(name), str):
                row[name] = _list_cell(row[name], name, parse)
        yield fields.context(source, feature, row)


def pandas_rows(value: Any) -> list[Object] | None:
    """Unpack a table that pandas's `to_json` wrote as one object. Return None for any other value."""
    if not isinstance(value, dict):
        return None
    if isinstance(data := value.get("data"), list):
        if "columns" in value and all(isinstance(row, list) for row in data):
            return [dict(zip(value["columns"], row, strict=False)) for row in data]
        return data if "schema" in value else None
    if not value or not all(isinstance(cells, dict) for cells in value.values()):
        return None
    if "tokens" in map(column, value):
        labels = dict.fromkeys(label for cells in value.values() for label in cells)
        return [{name: cells.get(label) for name, cells in value.items()} for label in labels]
    return list(value.values()) if all("tokens" in row for row in value.values()) else None


def parquet_rows(path: Path) -> Iterator[tuple[int, Object]]:
    with text_files.open_text(path) as file:
        # Parquet is read from its end, which a gzip stream cannot do.
        data = io.BytesIO(file.buffer.read(4 * text_files.MAX_RECORD)) if path.suffix.lower() == ".gz" else file.buffer
        batches = pl.scan_parquet(data).collect_batches(chunk_size=2000)
        yield from enumerate((row for batch in batches for row in batch.to_dicts()), 1)


def csv_rows(path: Path, find_header: Callable[[Path], Header] | None = None) -> Iterator[tuple[int, Object]]:
    csv.field_size_limit(text_files.MAX_RECORD)
    title_lines, separator, header = (find_header or _find_header)(path)
    reader = cells(islice(text_files.lines(path), title_lines + 1, None), separator)
    line = title_lines + 2
    for row in reader:
        if any(map(str.strip, row[len(header) :])):
            raise InputError(
                f"{path}:{line}: {len(row)} cells stand under {len(header)} headings. "
                "Put lists, and text that holds the separator, in double quotes."
            )
        if any(map(str.strip, row)) and list(map(column, row)) != header:  # joined files repeat the header
            filled = {name: cell.strip() or None for name, cell in zip(header, row, strict=False)}
            yield line, dict.fromkeys(header) | filled
        line = title_lines + 2 + reader.line_num


def cells(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_header(path: Path) -> Header:
    lines = list(islice(text_files.lines(path), 50))
    for number, line in enumerate(lines):
        for separator in ",\t;|":
            header = list(map(column, next(cells([line[:10_000]], separator), [])))
            if len(set(filter(columns.is_known, header))) >= 2:
                if twice := [name for name in header if columns.is_known(name) and header.count(name) > 1]:
                    raise InputError(f"{path}:{number + 1}: two columns are called `{twice[0]}`. Rename one.")
                return number, separator, header
    if lines and not any(line.count("[") >= 2 for line in lines):  # a row of contexts has two lists
        raise UnknownFormatError("it has no header with the columns `feature`, `tokens` and `values`.")
    raise InputError(f"{path}:1: no header was found. The table needs the columns `feature`, `tokens` and `values`.")


def _list_cell(cell: str, name: str, parse: Any) -> Any:
    """Parse a list that is written as JSON, or as Python or NumPy print it."""
    try:
        return orjson.loads(cell)
    except orjson.JSONDecodeError:
        try:
            if cell.startswith("[") and cell.endswith("]"):
                return parse(cell[1:-1])
        except (ValueError, SyntaxError):
            pass
    raise FieldError(
        f"`{name}` is not a whole list. Write it as JSON. NumPy shortens long arrays with `...`, "
        "and spreadsheets cut cells at 32,767 characters; Parquet and JSON Lines do neither."
    )


def _token_cell(items: str) -> list[str]:
    # The strings are picked out one by one, because NumPy prints no commas, and Python would join them into one.
    if _NUMPY_WRAPPING.sub("", _PYTHON_STRING.sub("", items)).strip(", \r\n"):
        raise ValueError(items)
    return ast.literal_eval(f"[{','.join(_PYTHON_STRING.findall(items))}]")


def _value_cell(items: str) -> list[float]:
    return list(map(float, _NUMPY_WRAPPING.sub("", items).replace(",", " ").split()))
