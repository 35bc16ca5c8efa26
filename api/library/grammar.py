"""The grammar that an SAE has learned."""

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import notice
from syntaxlens.library.outdated import connect_to_analyses
from syntaxlens.queries.patterns import Pattern


def contrast(
    pattern: str | Pattern | None = None,
    source: str | None = None,
    *,
    against: str | Pattern | None = None,
    cypher: str | None = None,
    by_lemma: bool = False,
) -> pl.DataFrame:
    """Each feature's firing rate inside a construction and outside it, on the same words. Largest difference first.

    The construction is a pattern, or `cypher` that returns one column of tokens. With `against`, only the tokens that
    match that pattern count as outside. `by_lemma` compares the forms of a lemma, as a fine tag on the peak does.
    """
    from syntaxlens.analysis.grammar import asking

    if (pattern is None) == (cypher is None) or source is None:
        raise InputError("Give a source, and either a pattern or Cypher.")
    control = None if against is None else str(against)
    construction = str(pattern) if cypher is None else cypher
    db = connect_to_analyses(source)
    found = asking.ask(db, source, construction, control, is_cypher=cypher is not None, by_lemma=by_lemma)
    for note in found.notes:
        notice(note)
    return found.rows
