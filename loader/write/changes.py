"""What a load would do to the features that its source has already."""

from typing import NamedTuple

from syntaxlens.common.terminal import counted
from syntaxlens.loader.options import Options
from syntaxlens.loader.prepare.validation import ValidatedSource
from syntaxlens.loader.write import checkpoints
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)


class Stored(NamedTuple):
    """What the graph holds of one feature."""

    fingerprint: str
    contexts: int
    has_explanations: bool
    has_direction: bool


class Changes:
    """Sorts a source's features by what a load would do to them."""

    def __init__(self, db: Database, checked: ValidatedSource, options: Options, origins: list[str]) -> None:
        self._refusal, offered = checked.refusal, checked.selection.fingerprints
        state = db.rows(CYPHER["source_state"], source=checked.name) or [{"source": {}, "features": []}]
        self.source: Row = state[0]["source"]  # the properties of its node
        self.stored = {index: Stored(*rest) for index, *rest in state[0]["features"]}
        # The stored features that would get a decoder direction. The value says whether they have another one now.
        self.directions = _new_directions(db, checked) if self.stored else {}

        # Of the features that are both stored and offered, which are known to come from the same checkpoint?
        common = offered.keys() & self.stored.keys()
        unchanged = {index for index in common if offered[index] == self.stored[index].fingerprint}
        comparison = checkpoints.compare(db, checked.staged, checked.windows, common - unchanged)
        same_checkpoint = unchanged | comparison.same
        if checked.decoder:
            same_checkpoint |= common - self.directions.keys()

        # Graph format 1 repaired text less well, so its features can have other fingerprints for the same input.
        # Those are left as they are, unless the user asks for --replace.
        unrepaired = common & set(self.source.get("unrepaired", []))
        identical = {i for i in comparison.identical if self.stored[i].contexts <= options.top + options.weaker}
        self.left_unrepaired = set() if options.replace else unrepaired & (unchanged | identical)

        self.replaced = ((common - unchanged) | unrepaired) - self.left_unrepaired
        self.to_write = {i: digest for i, digest in offered.items() if i in self.replaced or i not in self.stored}
        # A replaced feature that may be another checkpoint's loses its explanations, statistics and direction.
        self.renewed = self.replaced - same_checkpoint

        # The stored features that the input lacks are dropped if the input is clearly another checkpoint (by more than
        # ten live features to one) and holds at least half of the source.
        self._absent = self.stored.keys() - offered.keys()
        agreeing = sum(self.stored[index].contexts > 0 for index in same_checkpoint)
        covers_source = not options.features and len(common) >= len(self._absent)
        self.dropped = self._absent if covers_source and len(comparison.different) > 10 * agreeing else set()
        self._is_only_input = bool(offered) and not options.features and self.source.get("inputs") == origins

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
        """Say in words what would be deleted along with the old checkpoint."""
        renewed = [self.stored[index] for index in self.renewed]
        counts = {
            "the old explanations of {}": sum(feature.has_explanations for feature in renewed),
            "the old decoder directions of {}": sum(feature.has_direction for feature in renewed),
            "{} that this input lacks": len(self.dropped),
        }
        return "; ".join(what.format(counted(count, "feature")) for what, count in counts.items() if count)


def _new_directions(db: Database, checked: ValidatedSource) -> dict[int, bool]:
    batches = checked.decoder.directions() if checked.decoder else []
    answers = (db.rows(CYPHER["compare_decoder"], source=checked.name, directions=[*each.items()]) for each in batches)
    return {row["index"]: row["differs"] for rows in answers for row in rows}
