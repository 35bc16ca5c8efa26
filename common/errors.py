"""Every failure that a user can mend. A message says where, what, and what to do next."""

import difflib
from collections.abc import Iterable


class SyntaxlensError(Exception):
    """The base of all errors that syntaxlens raises on purpose."""


class InputError(SyntaxlensError):
    """A file or an argument cannot be used."""


class NotFoundError(SyntaxlensError):
    """No such source or feature."""


class IncompleteError(NotFoundError):
    """The answer needs all of a source whose load or removal is unfinished."""


class QueryError(SyntaxlensError):
    """A Cypher query is wrong, was refused or ran out of time."""


class DatabaseError(SyntaxlensError):
    """Neo4j cannot be started, reached or used."""


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known names, or an empty string if none is close."""
    names = {name.lower(): name for name in known}
    close = [names[name] for name in difflib.get_close_matches(wrong.lower(), names)]
    return f" Did you mean {' or '.join(close)}?" if close else ""
