"""Features laid out in two dimensions with UMAP. The same input gives the same map."""

import subprocess
import sys
import warnings
from typing import Any

import numpy as np

_NEIGHBOURS = 15
FEWEST = 8  # distinct points that UMAP can do anything with
_compiling: list[subprocess.Popen[bytes]] = []


def compile_ahead() -> None:
    """UMAP's first import after an installation compiles for a minute. Let another process do that meanwhile."""
    if "umap" not in sys.modules and not _compiling:
        _compiling.append(subprocess.Popen([sys.executable, "-c", "import umap"], stderr=subprocess.DEVNULL))


def layout(vectors: np.ndarray, classes: np.ndarray | None = None) -> np.ndarray:
    """A point for each row. With `classes` the map is supervised: it draws each class together."""
    rows = vectors if classes is None else np.column_stack([vectors, classes.astype(vectors.dtype)])
    # UMAP would scatter a crowd of identical rows, so each is placed once and its twins go close beside it.
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, twin = np.unique(keys, return_index=True, return_inverse=True)
    distinct = vectors[first].astype(np.float32)
    points = (
        _principal(distinct) if len(first) < FEWEST else _umap(distinct, None if classes is None else classes[first])
    )
    spread = max(float(np.ptp(points)), 1.0) * 0.004
    crowded = np.bincount(twin)[twin] > 1
    return points[twin] + np.random.default_rng(0).normal(0, spread, (len(twin), 2)) * crowded[:, None]


def _principal(vectors: np.ndarray) -> np.ndarray:
    centred = np.pad(vectors - vectors.mean(axis=0), [(0, 0), (0, 1)])
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]


def _umap(vectors: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    for ahead in _compiling:
        ahead.wait()
    import umap
    from sklearn.neighbors import NearestNeighbors

    neighbours = min(_NEIGHBOURS, len(vectors) - 1)
    # Exact neighbours take less time than UMAP's own approximate search needs to compile.
    distances, indexes = NearestNeighbors(n_neighbors=neighbours).fit(vectors).kneighbors(vectors)
    settings: dict[str, Any] = {
        "n_neighbors": neighbours,
        "min_dist": 0.3,
        "random_state": 0,
        "n_jobs": 1,
        "n_epochs": 200,
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a seed costs its threads, and that new points cannot be added
        mapper = umap.UMAP(precomputed_knn=(indexes, distances), init="pca", **settings)
        return np.asarray(mapper.fit_transform(vectors, classes), np.float64)
