"""A source's large tables, kept in the graph as Parquet inside a few nodes. As edges they would be slow to read."""

import io
from collections.abc import Collection
from typing import Literal

import polars as pl

from syntaxlens.common.spool import Spool
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
Name = Literal["Signatures", "Supports", "Arrays", "Grammar"]  # the label of its nodes


def write(
    db: Database, source: str, name: Name, parts: Collection[pl.DataFrame] | Spool[pl.DataFrame], revision: str = ""
) -> None:
    """Replace a table. With a `revision`, parts are only added, and only while the source is whole and has it."""
    if not revision:
        db.write(_statement("clear_table", name), source=source)
    for number, part in enumerate(parts):
        given = {"part": number, "parts": len(parts), "table": as_parquet(part)}
        db.write(_statement("write_table", name), source=source, revision=revision or None, **given)


def as_parquet(part: pl.DataFrame) -> bytes:
    part.rechunk().write_parquet(file := io.BytesIO(), row_group_size=len(part) or None)
    return file.getvalue()


def read(db: Database, source: str, name: Name) -> list[pl.LazyFrame]:
    """The parts of a table, or none unless all of them are there."""
    rows = db.rows(_statement("read_table", name), source=source)
    return [pl.scan_parquet(row["table"]) for row in rows if row["parts"] in (None, len(rows))]


def exists(db: Database, source: str, name: Name) -> bool:
    return bool(db.rows(_statement("has_table", name), source=source))


def _statement(file: str, name: Name) -> str:
    return CYPHER[file].replace("HAS_TABLE", f"HAS_{name.upper()}").replace(":Table", f":{name}")
