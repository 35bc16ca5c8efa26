"""The grammar that an SAE has learned."""

from pathlib import Path

import polars as pl

from syntaxlens.analysis.grammar import survey
from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import notice
from syntaxlens.library.outdated import connect_to_analyses
from syntaxlens.queries.catalogue import named_constructions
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


def grammar(*sources: str, top: int = 3, catalogue: str | Path | None = None) -> pl.DataFrame:
    """The `top` features that each named construction switches on in each source, as `contrast` orders them.

    A construction that switches on none has one row, whose `feature` is null. `catalogue` is a folder of your own
    constructions, and by default the one in SYNTAXLENS_CATALOGUE.
    """
    if not sources or not all(isinstance(source, str) for source in sources):
        raise InputError('Name one source or more, as in grammar("sample/wide", "sample/narrow").')
    constructions = named_constructions.with_own(catalogue)
    found = survey.of_sources(connect_to_analyses(*sources), sources, constructions, top)
    for note in found.notes:
        notice(note)
    return found.rows
