"""Asking Cypher which groups of atoms a feature's contexts share, and storing the patterns chosen from them."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import neo4j

from syntaxlens.common.chunks import by_count
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
PatternKind = Literal["subtree", "sequence"]
KINDS: tuple[PatternKind, ...] = ("subtree", "sequence")
_GRAMMAR_BONUS = 0.25  # a share of a pattern's surprise
_HEADLINES_AT_ONCE = 5000


class Usual(NamedTuple):
    """What is usual in a source's text. It spares Cypher the atoms that would turn out to say nothing."""

    tags: list[str]  # the fine tags that a minority of their part of speech have
    frontable: list[str]  # the relations whose phrases mostly follow their governor
    common_phrases: list[str]  # paths such as " INSIDE <prep" that hold at many tokens
    common_lemmas: list[str]  # those that many tokens have earlier in their sentence
    frequent_lemmas: list[str]  # the commonest, among which are the function words


def shared_groups(db: Database, ids: list[str], usual: Usual) -> dict[PatternKind, list[Row]]:
    """For each kind of pattern, a row for each feature whose contexts share anything: see mining_groups.cypher."""
    return {kind: db.rows(CYPHER[f"mine_{kind}s"], ids=ids, **usual._asdict()) for kind in KINDS}


def write_patterns(db: Database, source: str, features: list[Row]) -> None:
    db.write(CYPHER["write_patterns"], source=source, features=features)


def set_headlines(db: Database, source: str, indexes: Iterable[int]) -> None:
    """Choose each feature's best pattern. Its patterns and its `kind` must be stored already."""
    for some in by_count(indexes, _HEADLINES_AT_ONCE):
        db.write(CYPHER["set_headlines"], source=source, indexes=some, bonus=_GRAMMAR_BONUS)


def free_patterns(db: Database) -> None:
    """Delete the patterns that no feature has any more."""
    with db.session(default_access_mode=neo4j.WRITE_ACCESS) as session:
        session.run(CYPHER["free_patterns"]).consume()
