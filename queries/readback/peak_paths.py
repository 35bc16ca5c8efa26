"""The tokens around a few features' peaks, walked in the graph. That is much quicker than reading their windows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import polars as pl

from syntaxlens.queries.patterns import compiler
from syntaxlens.queries.patterns.atoms import is_far, link_of, node_after, split_step, step_of
from syntaxlens.queries.patterns.nodes import Node
from syntaxlens.queries.patterns.notation import quoted
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
# `before` is the row from which the last step was taken, among the rows of the path without that step.
REACHED = pl.Schema({"before": pl.Int32, "lemma": pl.String, "pos": pl.String, "tag": pl.String, "text": pl.String})


def walk(db: Database, features: Sequence[str], roots: Iterable[Node]) -> dict[str, pl.DataFrame]:
    """For each path of these mined patterns, a row for each token that it reaches from the features' strong peaks.

    At the empty path, `before` is the position of the peak's feature in the list.
    """
    steps = defaultdict[str, set[str]](set)
    waiting = [("", root) for root in roots]
    for path, node in waiting:
        steps[path].update(map(step_of, node.links))
        waiting += [(f"{path} {step_of(link)}", node_after(link)) for link in node.links]
    split = {path: [split_step(step) for step in sorted(own)] for path, own in steps.items()}
    rows = db.rows(_query(step for step in steps[""] if is_far(f" {step}")), ids=list(features), steps=split)
    return {row.pop("path"): pl.DataFrame(row, REACHED) for row in rows}


def _query(far_steps: Iterable[str]) -> str:
    """The compiler writes the keywords and gaps, which mined patterns take only as their first step."""
    cases = (
        f"WHEN {quoted(step)} THEN {compiler.reached(link_of(step, Node()), 'here')}" for step in sorted(far_steps)
    )
    return CYPHER["surroundings"].replace("// keywords and gaps", "\n".join(cases), 1)
