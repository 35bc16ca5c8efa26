"""Whether a source's stored analyses are those that this version of syntaxlens would make."""

from syntaxlens.store.database import Row

# Raise this whenever a change makes an analysis store something else for the same contexts.
ANALYSIS_VERSION = 2


def is_outdated(source: Row) -> bool:
    """Tell whether an older version made the source's analyses. A source that records no version counts as older."""
    return bool(source.get("complete")) and source.get("analysis_version", 0) < ANALYSIS_VERSION


def is_being_analysed(source: Row) -> bool:
    """Tell whether the source is incomplete only because `analyse` has not finished.

    A load or a removal that has begun since then has set `pending`, and the contexts may no longer be whole.
    """
    return bool(source.get("analysing")) and "pending" not in source
