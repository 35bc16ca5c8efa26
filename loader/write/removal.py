"""Removing a source, and freeing what nothing uses any more."""

from syntaxlens.common.chunks import by_count
from syntaxlens.common.feature_ids import feature_id
from syntaxlens.common.terminal import counted, progress
from syntaxlens.loader.prepare import parses
from syntaxlens.queries.browse import listings
from syntaxlens.queries.mining import mining
from syntaxlens.queries.readback import firing_sample, tables
from syntaxlens.store import schema
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
_AT_ONCE = 50


def remove(db: Database, source: str) -> None:
    """Delete a source. Its own node goes last, so a removal that is killed can be run again."""
    listings.source(db, source)
    with schema.writing(db):
        pending = tables.feature_indexes(db, source)
        db.write(CYPHER["set_source"], source=source, properties={"complete": False, "pending": pending})
        firing_sample.reset(db, source)
        remove_features(db, source, pending)
        mining.free_patterns(db)
        free_windows(db, source)
        parses.forget(source)
        db.write(CYPHER["delete_source"], source=source)


def remove_features(db: Database, source: str, indexes: list[int]) -> None:
    ids = [feature_id(source, index) for index in indexes]
    _in_batches(db, "clear_features", source, ids, f"Removing {counted(len(ids), 'feature')}")


def free_windows(db: Database, source: str) -> None:
    """Detach the windows that the source no longer needs, and delete those that no other source has."""
    ids = [row["id"] for row in db.rows(CYPHER["idle_windows"], source=source)]
    _in_batches(db, "release_windows", source, ids, f"Releasing {counted(len(ids), 'window')}")


def _in_batches(db: Database, statement: str, source: str, ids: list[str], title: str) -> None:
    if ids:
        with progress(title, len(ids)) as advance:
            for batch in by_count(ids, _AT_ONCE):
                db.write(CYPHER[statement], source=source, ids=batch)
                advance(len(batch))
