"""The public Python API. Each command of the command line is one of these functions."""

import signal

from syntaxlens.common.errors import DatabaseError, InputError, NotFoundError, QueryError, SyntaxlensError
from syntaxlens.library import db
from syntaxlens.library.asking import ask, find, like, query, questions
from syntaxlens.library.browsing import contexts, features, sequences, sources, subtrees
from syntaxlens.library.comparing import compare, occlusions, patterns, shared, similar, splits
from syntaxlens.library.display import Feature, feature
from syntaxlens.library.explaining import evaluate, explain, predict
from syntaxlens.library.grammar import contrast, grammar
from syntaxlens.library.loading import analyse, load, load_sample, remove
from syntaxlens.library.noting import export_notes, import_notes, note, notes, recall, save, saved
from syntaxlens.library.publishing import Figure, draw, report
from syntaxlens.library.running import attach, pairs, probe, run
from syntaxlens.library.serving import demo, serve
from syntaxlens.queries.patterns import Pattern

# Importing Polars makes the system resume a wait that Ctrl-C has interrupted. This restores Python's default.
if hasattr(signal, "siginterrupt"):
    signal.siginterrupt(signal.SIGINT, True)

__all__ = [
    "DatabaseError",
    "Feature",
    "Figure",
    "InputError",
    "NotFoundError",
    "Pattern",
    "QueryError",
    "SyntaxlensError",
    "analyse",
    "ask",
    "attach",
    "compare",
    "contexts",
    "contrast",
    "db",
    "demo",
    "draw",
    "evaluate",
    "explain",
    "export_notes",
    "feature",
    "features",
    "find",
    "grammar",
    "import_notes",
    "like",
    "load",
    "load_sample",
    "note",
    "notes",
    "occlusions",
    "pairs",
    "patterns",
    "predict",
    "probe",
    "query",
    "questions",
    "recall",
    "remove",
    "report",
    "run",
    "save",
    "saved",
    "sequences",
    "serve",
    "shared",
    "similar",
    "sources",
    "splits",
    "subtrees",
]
