"""Occlusion: a feature is silent where its pattern holds, just where another one fires.

Unknown is not silent. Only tokens at which both features' activations are known count, for or against.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.stats import hypergeom

from syntaxlens.queries import browse, tables
from syntaxlens.queries.corpus import Corpus
from syntaxlens.queries.patterns import Pattern, matcher
from syntaxlens.store.database import Database, Row

CHANCE = 0.05  # of reporting any false pair at all
FEWEST_TOKENS = 3
_EXAMPLES = 3
_REMEDY = "`syntaxlens occlusions SOURCE --firings PATH` takes a cache that lists every firing."
_TEXT, _WHOLE, _REAL = pl.String, pl.Int64, pl.Float64
_PAIRS: Row = {
    **{"feature": _TEXT, "pattern": _TEXT, "occluder": _TEXT, "occluder_pattern": _TEXT, "silent": _WHOLE},
    **{"fires_with": _REAL, "fires_without": _REAL, "p": _REAL, "evidence": pl.List(_TEXT)},
}


@dataclass
class Occlusions:
    # `silent` counts the tokens in question. `fires_with` and `fires_without` are the shares of its pattern's tokens on
    # which the feature fires, where the occluder does and does not.
    pairs: pl.DataFrame
    caveat: str  # what the data could not tell


def in_graph(db: Database, source: str) -> Occlusions:
    if browse.source(db, source).get("coverage") == "firings":
        return Occlusions(
            pl.DataFrame(schema=_PAIRS),
            f"The data cannot tell: {source} lists single firings, so no silence is known. {_REMEDY}",
        )
    found = find(source, Corpus(*tables.read_source(db, source)), _features(db, source), known_everywhere=False)
    return Occlusions(
        found.pairs,
        f"{found.caveat} Silence is known only in a feature's own windows, so few pairs can show. {_REMEDY}",
    )


def in_census(db: Database, source: str, corpus: Corpus, features: set[int]) -> Occlusions:
    """`corpus` has every firing of `features`."""
    return find(
        source,
        corpus,
        {index: known for index, known in _features(db, source).items() if index in features},
        known_everywhere=True,
    )


def _features(db: Database, source: str) -> dict[int, tuple[str | None, float]]:
    rows = browse.features(db, source).drop_nulls("max_activation").select("feature", "pattern", "max_activation")
    return {browse.index_of(name): (pattern, maximum) for name, pattern, maximum in rows.iter_rows()}


def find(
    source: str, corpus: Corpus, features: Mapping[int, tuple[str | None, float]], known_everywhere: bool
) -> Occlusions:
    """`features` has each one's pattern and maximum. Each is known in its own windows, or `known_everywhere`."""
    indexes = np.array(sorted(features), int)
    firings = corpus.firings.filter(pl.col("feature").is_in(indexes.tolist()))
    token, column = firings["token"].to_numpy(), indexes.searchsorted(firings["feature"].to_numpy())
    window_of = np.repeat(np.arange(len(corpus.windows), dtype=np.int32), np.diff(corpus.first_token))
    maximum = np.array([features[index][1] for index in indexes.tolist()])
    # A trace of activation is neither silence nor a takeover.
    is_clear = firings["activation"].to_numpy() >= 0.25 * maximum[column]
    shape = len(corpus), len(indexes)
    fires, clearly = (
        csr_array((np.ones(chosen.sum(), np.int32), (token[chosen], column[chosen])), shape)
        for chosen in (token >= 0, is_clear)
    )
    knows = csr_array(
        (np.ones(len(token), bool), (window_of[token], column)), (len(corpus.windows), len(indexes))
    ).astype(np.int32)
    own_tokens, own_windows = fires.T.tocsr(), knows.T.tocsr()
    found, tests, untestable = [], 0, 0
    for n, index in enumerate(indexes.tolist()):
        if (pattern := features[index][0]) is None:
            untestable += 1
            continue
        if known_everywhere:
            tokens = matcher.search(corpus, Pattern.parse(pattern))
        else:
            tokens = matcher.matches(corpus, Pattern.parse(pattern), corpus.tokens_of(_row(own_windows, n)))
        is_active = np.isin(tokens, _row(own_tokens, n), assume_unique=True)
        silent, active = tokens[~is_active], tokens[is_active]
        untestable += not len(silent)
        taken = _sums(clearly, silent)
        others = np.flatnonzero(taken >= FEWEST_TOKENS)
        tests += len(others)
        if not len(others) or not len(active):
            continue
        taken, both = taken[others], _sums(clearly, active)[others]
        known_silent, known_active = (
            len(rows) if known_everywhere else _sums(knows, window_of[rows])[others] for rows in (silent, active)
        )
        neither, alone = known_silent - _sums(fires, silent)[others], known_active - _sums(fires, active)[others]
        fires_with, fires_without = both / (both + taken), alone / np.maximum(alone + neither, 1)
        for k in np.flatnonzero((fires_with <= 0.25) & (fires_without >= 0.6)):
            p = hypergeom.sf(
                taken[k] - 1, taken[k] + both[k] + neither[k] + alone[k], taken[k] + neither[k], taken[k] + both[k]
            )
            examples = silent[clearly[silent][:, [others[k]]].nonzero()[0][:_EXAMPLES]]
            other = int(indexes[others[k]])
            shares = round(float(fires_with[k]), 3), round(float(fires_without[k]), 3)
            found.append(
                (
                    f"{source}/{index}",
                    pattern,
                    f"{source}/{other}",
                    features[other][0],
                    int(taken[k]),
                    *shares,
                    float(p),
                    examples,
                )
            )
    kept = [(*row[:-1], [corpus.excerpt(token) for token in row[-1]]) for row in found if row[-2] * tests <= CHANCE]
    caveat = f"For {untestable:,} of {len(features):,} features the data cannot tell: no pattern, or no known silence."
    return Occlusions(pl.DataFrame(kept, _PAIRS, orient="row").sort("p", "feature", "occluder"), caveat)


def _row(matrix: csr_array, n: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[n] : matrix.indptr[n + 1]]


def _sums(matrix: csr_array, rows: np.ndarray) -> np.ndarray:
    return np.bincount(matrix[rows].indices, minlength=matrix.shape[1])
