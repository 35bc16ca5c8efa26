"""What a load would do to the features that its source has already."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from syntaxlens.common.terminal import counted
from syntaxlens.loader.options import Options
from syntaxlens.loader.prepare.validation import ValidatedSource
from syntaxlens.loader.write import checkpoints
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)


class Stored(NamedTuple):
    """A feature in the graph."""

    fingerprint: str
    contexts: int
    has_explanations: bool
    has_direction: bool


class Changes:
    def __init__(self, db: Database, checked: ValidatedSource, options: Options, origins: list[str]) -> None:
        state = db.rows(CYPHER["source_state"], source=checked.name)
        self.source: dict[str, Any] = state[0]["source"] if state else {}
        self.stored = {index: Stored(*rest) for index, *rest in state[0]["features"]} if state else {}
        # By feature whose direction would be set: whether it has another one now.
        self.directions: dict[int, bool] = {
            row["index"]: row["differs"]
            for batch in (checked.decoder.directions() if checked.decoder and self.stored else [])
            for row in db.rows(CYPHER["compare_decoder"], source=checked.name, directions=list(batch.items()))
        }

        self._refusal = checked.refusal
        offered = checked.selection.fingerprints
        common = offered.keys() & self.stored.keys()
        changed = {index for index in common if offered[index] != self.stored[index].fingerprint}
        comparison = checkpoints.compare(db, checked.staged, checked.windows, changed)
        same = (common - changed) | comparison.same
        if checked.decoder:
            same |= common - self.directions.keys()

        # Format 1 repaired text less well, so the same input can have another fingerprint there.
        unrepaired = common & set(self.source.get("unrepaired", []))
        most = options.top + options.weaker
        same_input = (common - changed) | {i for i in comparison.identical if self.stored[i].contexts <= most}
        self.left_unrepaired = set() if options.replace else unrepaired & same_input
        self.replaced = (changed | unrepaired) - self.left_unrepaired
        self.to_write = {i: digest for i, digest in offered.items() if i in self.replaced or i not in self.stored}
        # The replaced features that may be another checkpoint's lose their explanations, statistics and directions.
        self.renewed = self.replaced - same

        # An input that is clearly another checkpoint, and covers half of the source or more, stands for all of it.
        self._absent = self.stored.keys() - offered.keys()
        self._is_only_input = bool(offered) and not options.features and self.source.get("inputs") == origins
        alive_and_same = sum(self.stored[index].contexts > 0 for index in same)
        is_whole = not options.features and len(common) >= len(self._absent)
        self.dropped = self._absent if is_whole and len(comparison.different) > 10 * alive_and_same else set()

    @property
    def kept(self) -> set[int]:
        """The stored features that the load leaves as they are."""
        return self.stored.keys() - self.replaced - self.dropped

    def notes(self) -> list[str]:
        notes = []
        if self.left_unrepaired:
            notes.append(
                f"{counted(len(self.left_unrepaired), 'feature')} stored by syntaxlens 0.1, and left as stored. "
                "--replace applies the newer repairs of text, trees and outliers, and keeps explanations and directions"
            )
            if self._refusal:
                notes.append(f"The input must be mended first, or --replace will refuse it. {self._refusal}")
        if losses := self.losses():
            notes.append(f"dropped, as the activations are not the stored checkpoint's: {losses}")
        if self.renewed and self._absent and not self.dropped:
            notes.append(
                f"kept: {counted(len(self._absent), 'feature')} of an earlier load that this one lacks. If they are "
                "another checkpoint's, replace them too, or `syntaxlens remove` the source and load it again"
            )
        elif self._is_only_input and (strays := (self._absent - self.dropped) & set(self.source.get("unrepaired", []))):
            notes.append(
                f"kept: {counted(len(strays), 'feature')} that syntaxlens 0.1 stored from this input, which lacks them "
                "as it is read now. To be rid of them, `syntaxlens remove` the source and load it again"
            )
        return notes

    def losses(self) -> str:
        """What described the old checkpoint and goes with it, in words."""
        renewed = [self.stored[index] for index in self.renewed]
        counts: Mapping[str, int] = {
            "the old explanations of {}": sum(feature.has_explanations for feature in renewed),
            "the old decoder directions of {}": sum(feature.has_direction for feature in renewed),
            "{} that this input lacks": len(self.dropped),
        }
        return "; ".join(what.format(counted(count, "feature")) for what, count in counts.items() if count)
