"""Mining a source: Cypher finds each feature's groups, `Ranking` chooses among them, and the graph stores them."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any

from syntaxlens.analysis.corpus.corpus import FeatureActivations
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.analysis.ranking.background import Background
from syntaxlens.analysis.ranking.ranking import Found, Ranking
from syntaxlens.analysis.ranking.usual import usual_in
from syntaxlens.common import processes
from syntaxlens.common.chunks import by_count
from syntaxlens.common.feature_ids import feature_id
from syntaxlens.common.terminal import progress
from syntaxlens.queries.mining import mining
from syntaxlens.store.database import Database, Row

_MINED_AT_ONCE = 100
_MOST_MINERS = 4  # more would only wait for the ranking


def mine(db: Database, source: str, batches: FeatureBatches) -> None:
    background, usual = Background(batches.text), usual_in(batches.text)

    def groups(
        batch: list[tuple[int, FeatureActivations]],
    ) -> tuple[dict[int, FeatureActivations], dict[mining.PatternKind, list[Row]]]:
        ids = [feature_id(source, feature) for feature, _ in batch]
        return dict(batch), mining.shared_groups(db, ids, usual)

    # The server mines the next batches, and stores the last one, while this thread ranks.
    with (
        progress("Mining patterns", batches.features) as advance,
        ThreadPoolExecutor(min(processes.workers(), _MOST_MINERS)) as miners,
        ThreadPoolExecutor(1) as writer,
    ):
        asked = (miners.submit(groups, batch) for batch in by_count(batches.by_feature(), _MINED_AT_ONCE))
        ahead = deque(islice(asked, _MOST_MINERS))
        writing: Future[None] = writer.submit(lambda: None)
        while ahead:
            ahead += islice(asked, 1)
            contexts, mined = ahead.popleft().result()
            found: dict[int, dict[str, list[Found]]] = {feature: {} for feature in contexts}
            for kind, rows in mined.items():
                for row in rows:
                    ranking = Ranking(batches.text, background, contexts[row["feature"]], row["atoms"])
                    found[row["feature"]][kind] = ranking.best(row["groups"])
            rows = [_pattern_row(feature, by_kind) for feature, by_kind in found.items()]
            writing.result()
            writing = writer.submit(mining.write_patterns, db, source, rows)
            advance(len(contexts))
        writing.result()


def _pattern_row(feature: int, by_kind: dict[str, list[Found]]) -> dict[str, Any]:
    patterns = []
    for kind, ranked in by_kind.items():
        for rank, found in enumerate(ranked):
            edge = found._asdict() | {"rank": rank}
            patterns.append({"text": edge.pop("text"), "kind": kind, "edge": edge})
    return {"index": feature, "patterns": patterns}
