"""A feature's signature: the atoms around its peaks, weighted by how common they are there and how rare elsewhere.

Signatures hold only words and labels, so they compare across SAEs, models and tokenizers. See docs/comparing.md.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from syntaxlens.queries.browse import listings
from syntaxlens.queries.readback import stored_tables
from syntaxlens.store.database import Database

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ATOM = ["path", "field", "value"]  # an `Atom` with one value. Its path may start with FIRING
FIRING = "*"  # any token on which the feature fires
# `share` is the share of the strong contexts that have the atom. A feature's weights form a unit vector. Features with
# negative indexes are decoys, made of contexts drawn from many features, and their scores show what chance scores.
_NAMES: dict[str, Any] = {name: pl.Categorical(pl.Categories(name, namespace="syntaxlens")) for name in ATOM}
TABLE = pl.Schema([("feature", pl.Int32), *_NAMES.items(), ("share", pl.Float32), ("weight", pl.Float32)])
# These three make one number for an atom. It is valid only in this process, and must not be stored.
_PATH, _FIELD, _VALUE = (pl.col(name).to_physical().cast(pl.UInt64) for name in ATOM)
_BLOCK = 1024  # rows of cosines at a time, against a source of 16,384 features


class Signatures:
    """The signatures in a TABLE that is sorted by feature."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table.with_columns(atom=_PATH * 2**36 + _FIELD * 2**32 + _VALUE)
        runs = table["feature"].rle().struct.unnest()
        self.features, self._first = runs["value"].to_numpy(), np.append(0, runs["len"].to_numpy().cumsum(dtype=int))

    def of(self, feature: int) -> pl.DataFrame:
        row = self.features.searchsorted(feature)
        is_known = feature in self.features[row : row + 1]
        return self.table[self._first[row] : self._first[row + 1]] if is_known else self.table.clear()

    def scores(self, probes: pl.DataFrame) -> pl.DataFrame:
        """The `score` of each `probe`, from another table, with each `feature` that shares an atom. Best first."""
        common = self.table.select("feature", "atom", "weight").filter(pl.col("atom").is_in(probes["atom"].implode()))
        common = common.filter(pl.col("feature") >= 0).join(
            probes.select("atom", probe="feature", other="weight"), "atom"
        )
        cosine = (pl.col("weight").cast(pl.Float64) * pl.col("other")).sum().round(4)
        return common.group_by("probe", "feature").agg(score=cosine).sort(-pl.col("score"), "feature")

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


def load(db: Database, source: str) -> Signatures:
    return listings.read_once(db, source, _loaded)


@lru_cache(4)
def _loaded(db: Database, source: str, revision: str) -> Signatures:
    parts = pl.collect_all([part.cast(TABLE) for part in stored_tables.read(db, source, "Signatures")])
    return Signatures(pl.concat([TABLE.to_frame(), *parts]))
