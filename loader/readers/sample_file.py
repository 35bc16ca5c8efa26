"""A firing sample as a file of its own, to go with a table of contexts.

It is Parquet, with a row for each window: its `tokens`, and its firings as the lists `feature`, `position` and
`activation`. The file's metadata lists the features that it covers, since a feature may be silent throughout.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from syntaxlens.loader.readers import fields
from syntaxlens.loader.readers.fields import FieldError
from syntaxlens.loader.readers.records import MAX_FEATURE, Firings, ReaderOptions, Record, SampleFirings, TokenMatrix

_KEY = "syntaxlens.firing_sample"
_FIRINGS = pl.Schema({"feature": pl.Int32, "position": pl.Int32, "activation": pl.Float32})
_COLUMNS = pl.Schema({"tokens": pl.List(pl.String), **{name: pl.List(kind) for name, kind in _FIRINGS.items()}})


def is_sample(path: Path) -> bool:
    with path.open("rb") as file:
        return _KEY in pl.read_parquet_metadata(file)


def write(path: Path, records: Sequence[SampleFirings]) -> None:
    """Save records that cover the same features, each on a matrix of its own, all from one tokenizer."""
    tables = []
    for record in records:
        firings, rows = record.firings, range(record.firings.matrix.shape[0])
        listed = pl.DataFrame({name: getattr(firings, name) for name in ("row", *_FIRINGS)})
        listed = listed.cast({"row": pl.Int64}).cast(_FIRINGS).sort("feature", "position").group_by("row").all()
        windows = pl.DataFrame({"row": rows, "tokens": [firings.matrix.row(row) for row in rows]})
        tables.append(windows.join(listed, on="row", how="left", maintain_order="left").select(_COLUMNS.names()))
    matrix = records[0].firings.matrix
    about = {"features": records[0].features.tolist(), "spelling": matrix.spelling, "special": sorted(matrix.special)}
    table = pl.concat(tables).with_columns(pl.col(_FIRINGS.names()).fill_null([]))
    table.write_parquet(path, compression_level=19, metadata={_KEY: json.dumps(about)})


def read(path: Path, options: ReaderOptions) -> Iterator[Record]:
    data = path.read_bytes()
    about, table = json.loads(pl.read_parquet_metadata(data)[_KEY]), pl.read_parquet(data)
    if table.schema != _COLUMNS:
        raise FieldError(f"a firing sample has the columns {', '.join(f'{n}: {k}' for n, k in _COLUMNS.items())}.")
    windows = table["tokens"]
    lengths = windows.list.len().to_numpy()
    fields.check_window_length(width := int(lengths.max(initial=0)))
    listed = table.drop("tokens").with_row_index("row").explode(_FIRINGS.names(), empty_as_null=False)
    row, feature, position, activation = (column.to_numpy() for column in listed)
    fields.check_finite(activation, "activations")
    if ((position < 0) | (position >= lengths[row])).any():
        raise FieldError("a firing's position lies outside its window.")
    features = np.array(about["features"], np.int64)
    if not np.isin(feature, features).all() or ((features < 0) | (features > MAX_FEATURE)).any():
        raise FieldError("its firings are not those of the features that its metadata lists.")
    name, special = str(windows.hash().implode().hash().item()), frozenset(about["special"])
    matrix = TokenMatrix(name, (len(table), width), lambda n: windows[n].to_list(), about["spelling"], special)
    yield SampleFirings(Firings(options.name, matrix, feature, row, position, activation, "corpus"), features)
