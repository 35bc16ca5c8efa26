"""Bring a graph of an older format up to date, when it is opened.

`cypher/migrate_to_N.cypher` turns format N - 1 into format N. It runs in one transaction with the change of the
number, so a kill leaves the graph in one format or the other.
"""

import neo4j

from syntaxlens.common.errors import DatabaseError
from syntaxlens.common.terminal import notice
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
FORMAT_VERSION = 3


def apply(session: neo4j.Session) -> None:
    """Leave a graph that is empty or up to date as it is, and refuse one of a newer format."""
    found = _format(session)
    if found > FORMAT_VERSION:
        raise DatabaseError(
            f"The graph has format {found}, and this syntaxlens reads up to {FORMAT_VERSION}. "
            "Nothing was changed. Upgrade syntaxlens."
        )
    for version in range(found + 1, FORMAT_VERSION + 1):
        notice(f"Bringing the graph to format {version}. Its text and findings stay as they are.")
        session.execute_write(_migrate, version)


def _migrate(transaction: neo4j.ManagedTransaction, version: int) -> None:
    transaction.run(CYPHER["lock"]).consume()
    if _format(transaction) < version:  # another command may have got there first
        transaction.run(CYPHER[f"migrate_to_{version}"]).consume()
        transaction.run("MATCH (graph:Syntaxlens) SET graph.format = $version", version=version).consume()


def _format(runner: neo4j.Session | neo4j.ManagedTransaction) -> int:
    return runner.run("MATCH (graph:Syntaxlens) RETURN max(graph.format)").value()[0] or FORMAT_VERSION
