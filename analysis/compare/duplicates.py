"""Whether features that look the same are the same.

Structure alone cannot tell, because many features fire on one word, each in another sense of it.
"""

from collections.abc import Sequence

import numpy as np

from syntaxlens.analysis.compare import similarity
from syntaxlens.common.chunks import by_count
from syntaxlens.common.feature_ids import feature_id
from syntaxlens.queries.readback import decoder
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
DECODER_COSINE, FIRING_OVERLAP = 0.7, 0.7
# Firings count only if this share of one feature's windows is also the other's. Any two can agree in a stray window.
COMMON_WINDOWS = 1 / 3


def confirmed(db: Database, source: str, pairs: Sequence[tuple[int, int]]) -> set[tuple[int, int]]:
    """The pairs whose decoder directions or firings agree."""
    ids = {index: feature_id(source, index) for pair in pairs for index in pair}
    directions, windows = dict[str, np.ndarray](), dict[str, set[str]]()
    for batch in by_count(ids.values(), 1024):
        directions |= decoder.of_features(db, batch)
        windows |= {row["id"]: set(row["windows"]) for row in db.rows(CYPHER["peak_windows"], ids=batch)}

    def agree(first: str, second: str) -> bool:
        if (decoder.cosine(directions.get(first), directions.get(second)) or 0) >= DECODER_COSINE:
            return True
        ours, theirs = windows[first], windows[second]
        if len(ours & theirs) < COMMON_WINDOWS * min(len(ours), len(theirs)):
            return False
        return similarity.firing_overlaps(db, first, [second]).get(second, 0) >= FIRING_OVERLAP

    return {(first, second) for first, second in pairs if agree(ids[first], ids[second])}
