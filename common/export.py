"""Frames as files, with users' text kept as text."""

import io
import json
import math
from typing import Any

import polars as pl

# A spreadsheet would run a cell that starts like this as a formula. A leading apostrophe marks it as text.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def to_json(frame: pl.DataFrame) -> str:
    """Write one array, with an object on each line."""
    rows = ",\n".join(map(as_json, frame.iter_rows(named=True)))
    return f"[\n{rows}\n]\n" if rows else "[]\n"


def to_json_lines(frame: pl.DataFrame) -> str:
    return "".join(f"{as_json(row)}\n" for row in frame.iter_rows(named=True))


def to_csv(frame: pl.DataFrame, separator: str = ",") -> str:
    flat = _as_text(frame, [name for name, dtype in frame.schema.items() if dtype.is_nested() or dtype == pl.Object])
    # The headings are written as a row of text, since two of them can be equal once they are marked.
    headings = pl.DataFrame({name: [name] for name in flat.columns})
    as_text = pl.col(pl.String).str.replace(_FORMULA, "'$1")
    return "".join(
        part.with_columns(as_text).write_csv(include_header=False, separator=separator) for part in (headings, flat)
    )


def to_tsv(frame: pl.DataFrame) -> str:
    return to_csv(frame, "\t")


def to_parquet(frame: pl.DataFrame) -> bytes:
    """A column that Parquet cannot hold is written as JSON."""
    file = io.BytesIO()
    _as_text(frame, [name for name, dtype in frame.schema.items() if not _fits_parquet(dtype)]).write_parquet(file)
    return file.getvalue()


def _fits_parquet(dtype: Any) -> bool:
    """Tell whether Parquet can hold this type. It has none for mixed values, or for a map without keys."""
    if isinstance(dtype, pl.Struct):
        return bool(dtype.fields) and all(_fits_parquet(field.dtype) for field in dtype.fields)
    return _fits_parquet(dtype.inner) if isinstance(dtype, pl.List) else dtype != pl.Object


def as_json(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    except ValueError:
        return as_json(_finite(value))


def _finite(value: Any) -> Any:
    """Replace NaN and infinity, which JSON lacks, by None."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _as_text(frame: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    def text(value: Any) -> str | None:
        return value if value is None or isinstance(value, str) else as_json(value)

    return frame.with_columns(pl.Series(name, list(map(text, frame[name].to_list())), pl.String) for name in columns)
