"""A feature's id is `SOURCE/INDEX`. A source's name can itself hold slashes."""

import polars as pl


def feature_id(source: str, index: int | str) -> str:
    return f"{source}/{index}"


def source_of(feature: str) -> str:
    return feature.rpartition("/")[0]


def index_of(feature: str) -> int:
    return int(feature.rpartition("/")[2])


def looks_like_feature(name: str) -> bool:
    source, _, index = name.rpartition("/")
    return bool(source) and index.isdecimal()


def id_column(source: str, indexes: str) -> pl.Expr:
    """The ids of the features whose indexes are in a column."""
    return pl.lit(feature_id(source, "")) + pl.col(indexes).cast(pl.String)


def index_column(ids: str) -> pl.Expr:
    """The indexes of the features whose ids are in a column."""
    return pl.col(ids).str.split("/").list.last().cast(pl.Int64)
