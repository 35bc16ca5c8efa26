"""The tokens around a few features' peaks, walked in the graph. That is much quicker than reading their windows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import polars as pl

from syntaxlens.queries.patterns.atoms import step_of
from syntaxlens.queries.patterns.nodes import Node
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
# `before` is the row from which the last step was taken, among the rows of the path without that step.
REACHED = pl.Schema({"before": pl.Int32, "lemma": pl.String, "pos": pl.String, "text": pl.String})


def walk(db: Database, features: Sequence[str], roots: Iterable[Node]) -> dict[str, pl.DataFrame]:
    """For each path of these mined patterns, a row for each token that it reaches from the features' strong peaks.

    At the empty path, `before` is the position of the peak's feature in the list.
    """
    steps = defaultdict[str, set[str]](set)
    waiting = [("", root) for root in roots]
    for path, node in waiting:
        steps[path].update(map(step_of, node.links))
        waiting += [(f"{path} {step_of(link)}", link.node) for link in node.links]
    rows = db.rows(CYPHER["surroundings"], ids=list(features), steps={path: sorted(own) for path, own in steps.items()})
    return {row.pop("path"): pl.DataFrame(row, REACHED) for row in rows}
