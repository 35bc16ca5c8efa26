"""Compare a checked input with the graph: what is to be written, whether that is allowed, and what it will cost."""

import shutil
from collections.abc import Iterator

import numpy as np
import polars as pl

from syntaxlens.common import folders, processes
from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import counted
from syntaxlens.loader.options import Options
from syntaxlens.loader.prepare import parses, selection
from syntaxlens.loader.prepare.validation import ValidatedSource
from syntaxlens.loader.summary import Summary
from syntaxlens.loader.write.changes import Changes
from syntaxlens.loader.write.sample_changes import SampleChanges
from syntaxlens.store.database import Database

# These costs are measured in docs/performance.md. The disk is what a load needs at most, with its working files.
_BYTES_PER_CHARACTER, _BYTES_PER_CONTEXT, _SPARE_BYTES = 90, 900, 100_000_000
_FIXED_SECONDS, _PARSED_PER_CORE_SECOND, _WRITTEN_PER_SECOND, _CONTEXTS_PER_SECOND = 15, 110_000, 210_000, 2_700


class Plan:
    def __init__(self, db: Database, checked: ValidatedSource, options: Options, origins: list[str]) -> None:
        self.checked, self.options, self.origins = checked, options, origins
        self.changes = Changes(db, checked, options, origins)
        self.source, self.to_write = self.changes.source, self.changes.to_write
        self.sample = SampleChanges(db, checked, self.changes, options.replace)
        offered, stored = checked.selection.fingerprints.keys(), self.changes.stored.keys() - self.changes.dropped
        self.described = sorted(checked.staged.described & (offered | stored))
        self.candidates = checked.selection.candidates.filter(pl.col("feature").is_in(list(self.to_write)))
        self._refuse_conflicts(options.replace)
        self.summary = self._estimate(db, options)

        # `owed` holds the features that an interrupted load had yet to write and that this input lacks. While there are
        # any, the source stays incomplete. They are given up if this input has all the features that are stored, or if
        # the user repeats the interrupted input with fewer --features.
        self.owed = set(self.source.get("pending", [])) - offered - self.changes.dropped
        is_narrowed = options.features and set(origins) <= set(self.source.get("inputs", []))
        if self.owed and offered and (stored <= offered or is_narrowed):
            if unwritten := len(self.owed - stored):
                self.summary.notes.append(f"left out: {counted(unwritten, 'feature')} that an interrupted load began")
            if begun := len(self.owed & stored):
                self.summary.notes.append(
                    f"kept as they are: {counted(begun, 'feature')} that an interrupted load may not have finished "
                    "replacing or describing"
                )
            self.owed = set()

    @property
    def needs_analysis(self) -> bool:
        return bool(self.to_write or self.sample or self.changes.directions or not self.source.get("complete"))

    def _refuse_conflicts(self, replace: bool) -> None:
        checked, changes = self.checked, self.changes
        name, offered = checked.name, checked.selection.fingerprints
        if not offered and not self.described:
            raise InputError(
                f"The input describes {counted(len(checked.staged.described), 'feature')} of {name} but holds no "
                "contexts, and none of those features is loaded. Load their contexts first, or name their --source."
            )
        # The refusal waits until here because a graph of format 1 may already hold this very input, and loading it
        # again must succeed.
        if self.to_write and checked.refusal:
            raise InputError(checked.refusal)
        parser = self.source.get("parser", checked.pipeline.name)
        names = {checked.pipeline.name}
        if self.source.get("unrepaired"):  # format 1 did not add a hash of the weights to a parser's name
            names.add(checked.pipeline.name.partition("+")[0])
        if offered and changes.stored and parser not in names and not (replace and changes.kept <= offered.keys()):
            raise InputError(
                f"{name} was parsed with {parser}, not {checked.pipeline.name}. Nothing was changed. "
                "Give that --spacy-model, another --source, or all its features with --replace."
            )
        changed = changes.replaced or {index for index, differs in changes.directions.items() if differs}
        if changed and not replace:
            what = "decoder directions"
            if changes.renewed:
                what = "activations (another checkpoint, or other text)"
            elif changes.replaced:
                what = "contexts (the same activations, but another --top, --weaker or other setting)"
            lost = "; ".join(filter(None, [changes.losses(), self.sample.losses()]))
            losses = f" --replace would also drop {lost}." if lost else ""
            raise InputError(
                f"{name} already has {counted(len(changed), 'feature')} of this input, such as {min(changed)}, with "
                f"other {what}. Nothing was changed. "
                f"Give --replace to overwrite them, or another --source to keep both.{losses}"
            )

    def _estimate(self, db: Database, options: Options) -> Summary:
        staged, windows, offered = self.checked.staged, self.checked.windows, self.checked.selection.fingerprints
        contexts = self.candidates.filter(selection.is_kept(options.top))
        used = contexts["window"].unique().to_numpy()
        needed = np.union1d(used, self.sample.windows) if self.sample.to_write else used
        new = needed[~parses.stored(db, windows, needed)]
        characters = int(windows.characters[new].sum())
        seconds = _FIXED_SECONDS if self.to_write or self.sample else 0.0
        seconds += characters / _PARSED_PER_CORE_SECOND / processes.workers()
        seconds += characters / _WRITTEN_PER_SECOND + len(contexts) / _CONTEXTS_PER_SECOND
        return Summary(
            staged.name,
            features=len(offered),
            new=len(self.to_write) - len(self.changes.replaced),
            replaced=len(self.changes.replaced),
            without_contexts=list(offered.values()).count(selection.NO_CONTEXTS),
            described=len(self.described),
            contexts=len(contexts),
            windows=len(used),
            parsed=len(new),
            left_out=dict(staged.left_out),
            special_tokens=dict(sorted(windows.special.items(), key=lambda item: (-item[1], item[0]))),
            notes=[*self.changes.notes(), *self.sample.notes(), *self._notes_on_gaps()],
            dry_run=options.dry_run,
            seconds=seconds,
            disk_bytes=characters * _BYTES_PER_CHARACTER + len(contexts) * _BYTES_PER_CONTEXT,
        )

    def _notes_on_gaps(self) -> Iterator[str]:
        """Tell of the features for which the input has only contexts, only explanations, or nothing."""
        staged, offered = self.checked.staged, self.checked.selection.fingerprints
        if unmatched := len(staged.described) - len(self.described):
            yield f"left out: explanations or statistics of {counted(unmatched, 'feature')} whose contexts are missing"
        if staged.described and (bare := len(offered.keys() - staged.described)):
            yield f"{counted(bare, 'feature')} came without explanations or statistics"
        absent = max(offered) - min(offered) + 1 - len(offered) if offered else 0
        if absent and staged.corpus_tokens and not self.options.features:
            yield f"left out: {counted(absent, 'feature')} with no entry in the cache (dead, or not cached)"


def refuse_full_disk(db: Database, plans: list[Plan]) -> None:
    needed = sum(plan.summary.disk_bytes for plan in plans)
    # on the user's own server, only our working files use this disk
    needed = needed + _SPARE_BYTES if db.server else needed // 8
    if needed > (free := shutil.disk_usage(folders.home()).free):
        raise InputError(
            f"This load needs about {needed / 1e6:,.0f} MB in {folders.home()}, where {free / 1e6:,.0f} MB are free. "
            "Nothing was written. Free some, put SYNTAXLENS_HOME on a larger disk, or load fewer --features."
        )
