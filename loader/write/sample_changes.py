"""What a load would do to its source's firing sample."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from syntaxlens.common.terminal import counted
from syntaxlens.loader.prepare import same_windows, sampling
from syntaxlens.loader.prepare.validation import ValidatedSource
from syntaxlens.loader.write.changes import Changes
from syntaxlens.queries.readback import firing_sample, tables
from syntaxlens.store.database import Database


class SampleChanges:
    """A sample keeps its windows while it covers a feature that the load leaves alone. Otherwise it is drawn anew."""

    def __init__(self, db: Database, checked: ValidatedSource, changes: Changes, replace: bool) -> None:
        self._db, self._checked, self._changes = db, checked, changes
        offer, windows = None if checked.refusal else checked.sample, checked.windows
        offered = offer.features if offer else set()
        stored_ids, covered = firing_sample.window_ids(db, checked.name), firing_sample.features(db, checked.name)
        staying = covered & changes.kept

        self.ids = stored_ids  # those of the sample's windows after the load
        if not any(changes.stored[index].contexts and not (replace and index in offered) for index in staying):
            self.ids = [windows.id(window) for window in sampling.draw(offer, windows)] if offer else []
        self.is_redrawn = self.ids != stored_ids
        if self.is_redrawn:
            staying = frozenset()

        # The input can add features only if it has all of the sample's windows.
        self.windows = np.zeros(0, np.int32)
        if offer:
            self.windows = offer.windows[np.isin(windows.ids[offer.windows], np.array(self.ids, windows.ids.dtype))]
        self._is_other_text = len(self.windows) < len(self.ids)
        self.to_write = set() if self._is_other_text else offered - staying
        self._stale = covered - staying
        self._lost = self._stale - self.to_write - changes.dropped
        self._covered = staying | self.to_write
        self._offered = offered

    def __bool__(self) -> bool:
        return bool(self.is_redrawn or self.to_write or self._stale)

    def losses(self) -> str:
        return f"the sampled firings of {counted(len(self._lost), 'feature')}" if self._lost else ""

    def notes(self) -> Iterator[str]:
        if self.to_write:
            counts = counted(len(self.to_write), "feature"), counted(len(self.ids), "window")
            yield "firing sample: every firing of {} in {}".format(*counts)
        if self._lost:
            yield f"dropped, as this input cannot renew them: {self.losses()}"
        features = self._changes.kept | self._changes.to_write.keys()
        if self._covered and (self._offered or self._changes.to_write) and (lacking := len(features - self._covered)):
            reason = "this input has other text" if self._offered and self._is_other_text else "no input had them all"
            yield f"the firing sample lacks the firings of {counted(lacking, 'feature')}, as {reason}"

    def forget_stale(self) -> None:
        """Do this before any feature is replaced. Afterwards, a second run could not tell whose firings are stale."""
        if self.is_redrawn:
            firing_sample.reset(self._db, self._checked.name)
        elif self._stale:
            firing_sample.uncover(self._db, self._checked.name, self._stale)

    def write(self, parts: sampling.Parts) -> None:
        """Store the firings. The source must have the sample's windows by now."""
        if self.is_redrawn:
            firing_sample.reset(self._db, self._checked.name, self.ids, self._copies())
        for indexes, firings in parts:
            firing_sample.cover(self._db, self._checked.name, indexes, firings)

    def _copies(self) -> dict[str, str]:
        """Map each window that format 1 stored under another id to the sample's window with the same text."""
        if not self._changes.source.get("unrepaired"):
            return {}
        others = tables.window_ids(self._db, self._checked.name).difference(self.ids)
        pairs = same_windows.match(self._db, self._checked.windows, pl.Series(list(others), dtype=pl.String))
        sampled = pairs.filter(pl.col("window").is_in(self.windows.tolist()))
        return {stored: self._checked.windows.id(window) for stored, window in sampled.iter_rows()}
