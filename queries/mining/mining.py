"""Asking Cypher which groups of atoms a feature's contexts share, and storing the patterns chosen from them."""

from typing import Literal

import neo4j

from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
PatternKind = Literal["subtree", "sequence"]
KINDS: tuple[PatternKind, ...] = ("subtree", "sequence")


def shared_groups(db: Database, ids: list[str]) -> dict[PatternKind, list[Row]]:
    """For each kind of pattern, a row for each feature whose contexts share anything: see mining_groups.cypher."""
    return {kind: db.rows(CYPHER[f"mine_{kind}s"], ids=ids) for kind in KINDS}


def write_patterns(db: Database, source: str, features: list[Row]) -> None:
    db.write(CYPHER["write_patterns"], source=source, features=features)


def free_patterns(db: Database) -> None:
    """Delete the patterns that no feature has any more."""
    with db.session(default_access_mode=neo4j.WRITE_ACCESS) as session:
        session.run(CYPHER["free_patterns"]).consume()
