"""Work out a stored source's analyses again, from the graph alone."""

from syntaxlens.analysis import stages
from syntaxlens.analysis.maps import layout
from syntaxlens.loader.write import execution
from syntaxlens.loader.write.writer import set_source
from syntaxlens.queries.browse import freshness, listings
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import Database


def analyse(db: Database, source: str) -> None:
    """Replace the source's analyses. It counts as incomplete meanwhile, so no answer mixes old ones with new ones."""
    listings.source(db, source)  # a wrong name should not wait for the lock
    with execution.writing(db):
        state = listings.source(db, source)
        if not freshness.is_being_analysed(state):
            listings.whole_source(db, source)
        # The count of runs is part of the revision, so the revision changes even where the findings do not.
        set_source(db, source, {"complete": False, "analysing": True, "reanalysed": state.get("reanalysed", 0) + 1})
        features = len(tables.feature_indexes(db, source))
        with layout.warm_up_umap(features), stages.background_analysis(db, source) as analysis:
            analysis.finish()
        set_source(db, source, {"complete": True, "analysing": None, "revision": execution.revision(db, source)})
