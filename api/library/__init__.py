"""The public Python API. Each command of the command line is one of these functions."""

from syntaxlens.common.errors import DatabaseError, InputError, NotFoundError, QueryError, SyntaxlensError
from syntaxlens.library import db
from syntaxlens.library.asking import query
from syntaxlens.library.browsing import contexts, features, sequences, sources, subtrees
from syntaxlens.library.loading import load, load_sample, remove
from syntaxlens.library.serving import demo, serve
from syntaxlens.queries.patterns import Pattern

__all__ = [
    "DatabaseError",
    "InputError",
    "NotFoundError",
    "Pattern",
    "QueryError",
    "SyntaxlensError",
    "contexts",
    "db",
    "demo",
    "features",
    "load",
    "load_sample",
    "query",
    "remove",
    "sequences",
    "serve",
    "sources",
    "subtrees",
]
