"""Features laid out in two dimensions with UMAP. The same input gives the same map."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from functools import cache
from hashlib import blake2b
from importlib import import_module
from typing import Any

import numpy as np

from syntaxlens.common import processes

_NEIGHBOURS = 15
_FEWEST = 8  # distinct points that UMAP can do anything with
_MOST_EXACT = 100_000  # points. Up to here, exact neighbours take less time than compiling UMAP's approximate search
_IDLE_SECONDS = 60  # then the worker ends, and frees its memory


@cache
def _worker() -> Any:
    """UMAP uses one core and holds Python's lock, so it runs in another process, beside the other analyses."""
    return processes.pool(1, _IDLE_SECONDS)


@contextmanager
def warm_up_umap(features: int) -> Iterator[None]:
    """Wrap a load in this, so that UMAP is imported and compiled while the text is being parsed."""
    _worker()  # made now, or two threads could each make one
    if features >= _FEWEST:
        _submit(_umap, np.eye(_FEWEST), None)
    try:
        yield
    except BaseException:  # Python would not exit before the maps were done
        _worker().shutdown(kill_workers=True)
        _worker.cache_clear()
        raise


def start(vectors: np.ndarray, classes: np.ndarray | None = None) -> Callable[[], np.ndarray]:
    """Begin a map. The function returned waits for it, and gives a point for each row. `classes` supervise it."""
    rows = vectors if classes is None else np.column_stack([vectors, classes.astype(vectors.dtype)])
    # UMAP would scatter a crowd of identical rows, so each is placed once and its twins go close beside it.
    keys = np.array([blake2b(row.tobytes(), digest_size=16).digest() for row in rows])
    _, first, twin = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) < _FEWEST:
        points = _principal(vectors[first].astype(np.float32))
        return lambda: _with_twins(points, twin)
    placed = _submit(_umap, vectors[first], None if classes is None else classes[first])

    def result() -> np.ndarray:
        try:
            return _with_twins(placed.result(), twin)
        except BrokenExecutor as error:
            raise processes.killed("The process that lays out the maps") from error

    return result


def _submit(*task: Any) -> "Future[np.ndarray]":
    try:
        return _worker().submit(*task)
    except BrokenExecutor:
        _worker.cache_clear()
        return _worker().submit(*task)


def _with_twins(points: np.ndarray, twin: np.ndarray) -> np.ndarray:
    spread = max(float(np.ptp(points)), 1.0) * 0.004
    crowded = np.bincount(twin)[twin] > 1
    return points[twin] + np.random.default_rng(0).normal(0, spread, (len(twin), 2)) * crowded[:, None]


def _principal(vectors: np.ndarray) -> np.ndarray:
    centred = np.pad(vectors - vectors.mean(axis=0), [(0, 0), (0, 1)])
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]


def _umap(vectors: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    from sklearn.neighbors import NearestNeighbors

    vectors, neighbours = vectors.astype(np.float32), min(_NEIGHBOURS, len(vectors) - 1)
    settings: dict[str, Any] = {
        "n_neighbors": neighbours,
        "min_dist": 0.3,
        "random_state": 0,
        "n_jobs": 1,
        "n_epochs": 200,
    }
    if len(vectors) <= _MOST_EXACT:
        settings["precomputed_knn"] = NearestNeighbors(n_neighbors=neighbours).fit(vectors).kneighbors(vectors)[::-1]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # UMAP warns that a seed limits it to one thread, and about `transform`
        mapper = _imported().UMAP(init="pca", **settings)
        return np.asarray(mapper.fit_transform(vectors, classes), np.float64)


@cache
def _imported() -> Any:
    """Import umap lazily. Its functions that declare their types would all compile now, for two minutes."""
    import numba

    eager = numba.njit
    numba.njit = lambda *given, **options: eager(*filter(callable, given), **options)
    try:
        return import_module("umap")
    finally:
        numba.njit = eager
