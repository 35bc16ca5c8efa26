"""The pass over the text. It saves its state as it goes, so that the same command goes on after a kill."""

import hashlib
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from syntaxlens.common import folders
from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import counted, notice, progress
from syntaxlens.model.recording import windows
from syntaxlens.model.recording.histograms import Histograms
from syntaxlens.model.recording.tally import Quota, Tally
from syntaxlens.model.recording.windows import Batch, Document

if TYPE_CHECKING:
    from syntaxlens.model.backend.runner import Runner

WINDOW = 256  # tokens, unless the SAE was trained on fewer
SAVE_EVERY = 60  # seconds
_POOR = 0.5  # of the variance, unexplained


@dataclass(frozen=True)
class Settings:
    quota: Quota
    window: int | None = None
    max_tokens: int | None = None
    dtype: str | None = None  # None: chosen on the first batch
    first_batch_only: bool = False


@dataclass
class Recording:
    tally: Tally
    dtype: str
    notes: list[str]
    batches: int = 0  # that are in the tally


def checkpoint_of(runner: "Runner", settings: Settings, text: str | None) -> Path | None:
    """Where this recording saves its state. `text` identifies the corpus. Objects in memory have no identity."""
    if text is None or runner.weights.model is None or settings.first_batch_only:
        return None
    key = hashlib.sha256(ascii((runner.weights, settings, text)).encode()).hexdigest()[:24]
    return folders.private(folders.home() / "recordings") / f"{key}.npz"


def record(runner: "Runner", documents: Iterable[Document], settings: Settings, checkpoint: Path | None) -> Recording:
    size = settings.window or min(runner.sae.cfg.metadata.context_size or WINDOW, WINDOW, runner.longest)
    if size > runner.longest:
        raise InputError(f"--window {size} is too long for this model. Give at most {runner.longest}.")
    batches = windows.in_batches(runner, documents, size, settings.max_tokens)
    if (first := next(batches, None)) is None:
        raise InputError("There is no text in what --text names.")
    if checkpoint and checkpoint.exists():
        recording = _restore(checkpoint, settings.quota)
        notice(f"Going on after {counted(recording.tally.tokens, 'token')} that an earlier run recorded.")
    else:
        recording = _begin(runner, first, settings)

    special, pace = runner.tokenizer.all_special_ids, _Pace()
    with progress("Recording", 1 if first.share else None) as advance:
        for number, batch in enumerate(chain([first], [] if settings.first_batch_only else batches)):
            advance(batch.share)
            if number < recording.batches:
                pace = _Pace(pace.before + batch.share)
                continue
            firings, outliers = runner.fire(batch.rows, recording.dtype)
            if not firings["activation"].is_finite().all():
                raise InputError(f"The activations overflow in {recording.dtype}. Give --dtype float32.")
            recording.tally.add(batch.rows, firings, outliers, special)
            recording.batches += 1
            pace.done += batch.share
            if pace.is_due():
                _save(checkpoint, recording)
                if not sys.stderr.isatty():  # a log has no progress bar
                    notice(f"Recorded {counted(recording.tally.tokens, 'token')}. {pace.time_left()}")
    recording.tally.prune()
    _save(checkpoint, recording)  # the load that follows can be killed too
    if settings.first_batch_only:
        recording.notes.append(
            f"Only the first batch was recorded, and the figures are for it alone. {pace.time_left()}"
        )
    return recording


class _Pace:
    """How fast this run gets through the text, as shares of all of it."""

    def __init__(self, before: float = 0) -> None:
        self.before, self.done = before, 0.0
        self._started = self._saved = time.monotonic()

    def is_due(self) -> bool:
        """Whether it is time to save again."""
        if is_due := time.monotonic() - self._saved >= SAVE_EVERY:
            self._saved = time.monotonic()
        return is_due

    def time_left(self) -> str:
        if not self.done:
            return "The size of the rest is unknown."
        seconds = (time.monotonic() - self._started) * max(1 - self.before - self.done, 0) / self.done
        return f"The rest takes about {seconds / 60:,.1f} min."


def _begin(runner: "Runner", first: Batch, settings: Settings) -> Recording:
    """Measure on the first batch, and tell the user at once, since the rest takes long."""
    from syntaxlens.model.backend import measures

    unexplained = measures.unexplained_variance(runner, first.rows)
    notes = [f"the SAE leaves {unexplained:.0%} of the variance at {runner.weights.hook} unexplained"]
    if unexplained > _POOR:
        notes[0] = (
            f"Poor reconstruction: {notes[0]}. Is that the right layer and model? --hook and --model change them."
        )
    dtype, reason = (settings.dtype, None) if settings.dtype else measures.choose_dtype(runner, first.rows)
    notes.append(f"recorded on {runner.model.device.type} in {dtype}" + (f" ({reason})" if reason else ""))
    notice("\n".join(note[0].upper() + note[1:] for note in notes))
    return Recording(Tally(settings.quota, Histograms.empty(runner.features)), dtype, notes)


def _save(checkpoint: Path | None, recording: Recording) -> None:
    if checkpoint is None:
        return
    state: dict[str, Any] = {"dtype": recording.dtype, "notes": recording.notes, "batches": recording.batches}
    with folders.replacing(checkpoint) as partial, partial.open("wb") as file:
        np.savez(file, **recording.tally.to_arrays() | state)


def _restore(checkpoint: Path, quota: Quota) -> Recording:
    with np.load(checkpoint) as arrays:
        tally = Tally.from_arrays(quota, arrays)
        return Recording(tally, str(arrays["dtype"]), arrays["notes"].tolist(), int(arrays["batches"]))
