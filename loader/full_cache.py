"""Read a cache that lists every firing, to test rules against. Nothing is written to the graph."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.common import folders
from syntaxlens.common.errors import InputError
from syntaxlens.loader.prepare import same_windows, selection, thinning
from syntaxlens.loader.prepare.input_reader import FeatureRanges, Input, InputReader
from syntaxlens.loader.prepare.parses import Parses
from syntaxlens.loader.prepare.windows import Windows
from syntaxlens.loader.readers.records import ReaderOptions
from syntaxlens.parsing import alignment, pipelines
from syntaxlens.queries.browse import listings
from syntaxlens.queries.readback import tables
from syntaxlens.queries.readback.tables import FIRINGS
from syntaxlens.store.database import Database, Row


@dataclass
class FullCache:
    """A cache's text, parsed, with every firing of its features."""

    corpus: Corpus  # it has firings, but no peaks
    features: set[int]  # the features whose every firing the cache lists
    skipped: int  # windows left out because the source has them


def read(db: Database, given: Input, source: str, options: ReaderOptions, *, only_unseen: bool = False) -> FullCache:
    """Read a cache with the parser and the settings that `source` was loaded with.

    With `only_unseen`, the windows that the source already has are left out.
    """
    state, pipeline = listings.whole_source(db, source), pipelines.find(listings.pipeline(db, source))
    with folders.scratch() as folder:
        reader = InputReader(folder, None, FeatureRanges(None), keep_silent=True)
        reader.read([given], options)
        if len(reader.sources) > 1:
            raise InputError(
                f"{reader.origins[0]} holds the sources {', '.join(reader.sources)}. Name the folder of one."
            )
        (staged,) = reader.sources.values()
        if refusal := staged.refusal(state.get("spelling")):
            raise InputError(refusal)
        windows = Windows(staged, pipeline.name, state.get("spelling"), state.get("special", []))
        seen = _seen(db, windows, state) if only_unseen else []
        numbers = pl.Series(np.setdiff1d(np.flatnonzero(windows.characters), seen), dtype=pl.Int32)
        if reason := thinning.why_incomplete(staged, windows):
            raise InputError(
                f"{reader.origins[0]} does not list every firing, it seems: {reason}. So a missing firing says "
                "nothing. Give a whole cache, such as delphi writes, or a table with a row for each feature and window."
            )
        found = pl.concat(selection.located(each, windows).filter(pl.col("start") >= 0) for each in staged.buckets())
        parses = Parses(db, folder / "parses", windows, pipeline, None)
        parses.require(numbers)
        firings = [FIRINGS.to_frame()]
        for tokens in parses.parts(numbers):
            here = found.filter(pl.col("window").is_in(tokens["window"].unique().implode()))
            firings.append(alignment.token_firings(tokens, alignment.align(tokens, here)).select(FIRINGS.names()))
        return FullCache(Corpus(parses.parts(numbers), None, pl.concat(firings)), staged.features, len(seen))


def _seen(db: Database, windows: Windows, source: Row) -> list[int]:
    """Find which of these windows the source already has."""
    ids = tables.window_ids(db, source["name"])
    if source.get("unrepaired"):  # graph format 1 gave some of the same windows other ids
        return same_windows.match(db, windows, pl.Series(list(ids), dtype=pl.String))["window"].unique().to_list()
    return [window for window in range(len(windows.ids)) if windows.id(window) in ids]
