"""The notice that an answer rests on analyses that an older version made."""

from syntaxlens.common.feature_ids import source_of
from syntaxlens.common.terminal import notice
from syntaxlens.queries.browse import freshness, listings
from syntaxlens.store.database import Database, connect


def connect_to_analyses(*names: str | None) -> Database:
    """Connect in order to read the analyses of these sources or features, and say which sources are out of date.

    With no names, the answer can come from any source.
    """
    known = listings.source_nodes(db := connect())
    read = {name if name in known else source_of(name) for name in names if name} or known
    if outdated := [name for name, source in known.items() if name in read and freshness.is_outdated(source)]:
        notice(f"The analyses of {', '.join(outdated)} are out of date. `syntaxlens analyse SOURCE` renews them.")
    return db
