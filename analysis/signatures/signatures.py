"""A feature's signature: the atoms around its peaks, weighted by how common they are there and how rare elsewhere.

Signatures hold only words and labels, so they compare across SAEs, models and tokenizers. See docs/comparing.md.
"""

import io
import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from syntaxlens.queries.browse import listings
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

if TYPE_CHECKING:
    from scipy.sparse import csr_array

CYPHER = Statements(__file__)
ATOM = ["path", "field", "value"]  # `path` as in `nodes.from_paths`, or FIRING
FIRING = "*"  # any token on which the feature fires
# `share` is of the strong contexts. A feature's weights have length 1. Negative features are decoys, made of contexts
# drawn from many features: what they score shows what chance scores.
_NAMES: dict[str, Any] = {name: pl.Categorical(pl.Categories(name, namespace="syntaxlens")) for name in ATOM}
TABLE = pl.Schema([("feature", pl.Int32), *_NAMES.items(), ("share", pl.Float32), ("weight", pl.Float32)])
# One number for an atom. It holds among all the tables that a process has at one time, and nowhere else.
_PATH, _FIELD, _VALUE = (pl.col(name).to_physical().cast(pl.UInt64) for name in ATOM)
_KEPT_IN_MEMORY = 4
_BLOCK = 1024


class Signatures:
    """Of a TABLE in the order of its features."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table.with_columns(atom=_PATH * 2**36 + _FIELD * 2**32 + _VALUE)
        runs = table["feature"].rle().struct.unnest()
        self.features, self._first = runs["value"].to_numpy(), np.append(0, runs["len"].to_numpy().cumsum(dtype=int))

    def of(self, feature: int) -> pl.DataFrame:
        row = self.features.searchsorted(feature)
        return (
            self.table[self._first[row] : self._first[row + 1]]
            if feature in self.features[row : row + 1]
            else self.table.clear()
        )

    def scores(self, signature: pl.DataFrame) -> pl.DataFrame:
        """feature and score: the cosine with each feature that has anything in common, best first."""
        common = self.table.select("feature", "atom", "weight").filter(
            pl.col("atom").is_in(signature["atom"].implode())
        )
        common = common.join(signature.select("atom", other="weight"), on="atom")
        scores = (
            common.filter(pl.col("feature") >= 0)
            .group_by("feature")
            .agg(score=(pl.col("weight").cast(pl.Float64) * pl.col("other")).sum().round(4))
        )
        return scores.sort(-pl.col("score"), "feature")

    def matrix(self, atoms: np.ndarray | None = None) -> "csr_array":
        """A row for each of `features`, and a column for each of the `atoms`."""
        from scipy.sparse import csr_array

        atoms = self.atoms if atoms is None else atoms
        places = pl.Series(atoms).to_frame("atom").with_row_index("column")
        found = self.table.select("atom").join(places, on="atom", how="left", maintain_order="left")["column"]
        known, column = found.is_not_null().to_numpy(), found.drop_nulls().cast(pl.Int32).to_numpy(writable=True)
        first = np.append(0, known.cumsum())[self._first].astype(np.int32)
        return csr_array((self.table["weight"].to_numpy()[known], column, first), (len(self.features), len(atoms)))

    @cached_property
    def atoms(self) -> np.ndarray:
        return self.table["atom"].unique().sort().to_numpy()

    def cosines(self, other: "Signatures") -> Iterator[tuple[int, np.ndarray]]:
        """Blocks of rows of the matrix of cosines between `features` and `other.features`, each with its first row."""
        atoms = np.intersect1d(self.atoms, other.atoms, assume_unique=True)
        ours, theirs = self.matrix(atoms), other.matrix(atoms)
        # The few atoms that many features have would make the sparse product dense. They go through BLAS instead.
        pairs = np.bincount(ours.indices, minlength=len(atoms)) * np.bincount(theirs.indices, minlength=len(atoms))
        commonest = min(np.sort(pairs)[-512:], default=0)
        is_common = pairs > max(ours.shape[0] * theirs.shape[0] / 2000, commonest - 1)
        dense, sparse = theirs[:, is_common].toarray().T, theirs[:, ~is_common].T.tocsr()
        step = max(1, min(_BLOCK, _BLOCK * 16_384 // max(theirs.shape[0], 1)))
        for first in range(0, ours.shape[0], step):
            rows = ours[first : first + step]
            yield first, rows[:, is_common].toarray() @ dense + (rows[:, ~is_common] @ sparse).toarray()


_loaded: dict[tuple[int, str, str], Signatures] = {}
_loading = threading.Lock()


def load(db: Database, source: str) -> Signatures:
    key = id(db), source, listings.whole_source(db, source)["revision"]
    with _loading:
        if key not in _loaded:
            stored = db.rows(CYPHER["signatures"], source=source)
            parts = pl.collect_all([pl.scan_parquet(row["table"]).cast(TABLE) for row in stored])
            for old in list(_loaded)[: 1 - _KEPT_IN_MEMORY]:
                del _loaded[old]
            _loaded[key] = Signatures(pl.concat([TABLE.to_frame(), *parts]))
        return _loaded[key]


def store(db: Database, source: str, parts: Iterable[pl.DataFrame]) -> None:
    """As Parquet inside a few nodes: as edges, signatures would take longer to read than a comparison takes."""
    db.write(CYPHER["clear_signatures"], source=source)
    for part, rows in enumerate(parts):
        rows.rechunk().write_parquet(file := io.BytesIO())
        db.write(CYPHER["write_signatures"], source=source, part=part, table=file.getvalue())
