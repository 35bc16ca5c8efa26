"""Where a feature's rules go wrong, as far as its own windows can tell."""

from dataclasses import dataclass

import numpy as np

from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.rules.rulebook import fires_at
from syntaxlens.queries.browse import listings
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import Database

_EXAMPLES = 10


@dataclass
class Inspection:
    hits: list[int]  # for each rule, the strong contexts whose peak it matches
    firings: list[int]  # for each rule, the active words that it matches, peaks or not
    missed: list[int]  # the ranks of the strong contexts that no rule matches
    silent: list[str]  # excerpts where a rule matches and the feature is known to be silent
    silent_count: int | None  # None: the source does not know where features are silent


def inspect(db: Database, feature: str) -> Inspection:
    known = listings.feature(db, feature)
    if not known["contexts"]:
        return Inspection([], [], [], [], None)
    corpus = Corpus(*tables.read_source(db, known["source"], [known["index"]]))
    fired = corpus.by_feature()[known["index"]]
    peaks, matched = fired.peaks[: fired.strong], [fires_at(corpus, [rule]) for rule in known.get("rules", [])]
    anywhere = np.concatenate([np.zeros(0, np.int32), *matched])
    hits, firings = ([int(np.isin(among, tokens).sum()) for tokens in matched] for among in (peaks, fired.tokens))
    missed = np.flatnonzero(~np.isin(peaks, anywhere)).tolist()
    if listings.source(db, known["source"]).get("coverage") == "firings":
        return Inspection(hits, firings, missed, [], None)
    silent = np.setdiff1d(anywhere, fired.tokens)
    return Inspection(hits, firings, missed, [corpus.excerpt(token) for token in silent[:_EXAMPLES]], len(silent))
