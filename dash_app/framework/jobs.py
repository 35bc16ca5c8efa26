"""Slow work, in a process of its own, so that it never holds up a click. jobs.js is the browser's half.

The process keeps the model loaded from one job to the next. Each job has a file in which the process writes its
progress, and deleting that file cancels the job.
"""

import hashlib
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flask

from syntaxlens.common import folders, processes
from syntaxlens.common.errors import SyntaxlensError
from syntaxlens.dash_app.framework.elements import Tag, tag

_REMEMBERED = 64  # finished jobs


@dataclass
class Job:
    id: str
    future: Future[Any]
    file: Path

    @property
    def result(self) -> Any:
        """None until the job has succeeded."""
        return self.future.result() if self.state()["state"] == "done" else None

    def shown(self, title: str) -> Tag:
        """What stands in for the result: progress and a button that cancels, or what went wrong."""
        return tag("Job", id=self.id, key=self.id, title=title)

    def state(self) -> dict[str, Any]:
        try:
            progress = float(self.file.read_text() or 0)
        except FileNotFoundError:
            return {"state": "stopped", "message": "Cancelled."}
        if not self.future.done():
            return {"state": "running", "progress": progress}
        if (error := self.future.exception()) is None:
            return {"state": "done"}
        if isinstance(error, BrokenExecutor):
            return {"state": "stopped", "message": "The model's process was killed, perhaps for lack of memory."}
        return {"state": "stopped", "message": str(error) if isinstance(error, SyntaxlensError) else repr(error)}

    def cancel(self) -> None:
        self.file.unlink(missing_ok=True)


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._held = ExitStack()
        self._pool: Any = None
        self._folder = Path()
        self._started = 0

    def ask(self, key: object, work: Callable[..., Any], arguments: Callable[[], tuple[Any, ...]]) -> Job:
        """The job that `key` identifies. If it is new, `work(*arguments(), advance)` is started."""
        name = hashlib.sha256(ascii((work.__name__, key)).encode()).hexdigest()[:16]
        if job := self._jobs.get(name):
            return job
        given = arguments()
        with self._lock:
            if name not in self._jobs:
                self._jobs[name] = Job(name, *self._submit(work, given))
            for old in list(self._jobs)[:-_REMEMBERED]:
                self._jobs.pop(old).cancel()
            return self._jobs[name]

    def serve(self, server: flask.Flask) -> None:
        @server.post("/_job")
        def answer() -> dict[str, Any]:
            asked = flask.request.get_json()
            with self._lock:
                if (job := self._jobs.get(asked["id"])) is None:
                    return {"state": "unknown"}
                if asked.get("action") and job.result is None:
                    job.cancel()
                    if asked["action"] == "forget":
                        del self._jobs[job.id]
                return job.state()

    def close(self) -> None:
        self._jobs.clear()
        self._held.close()
        self._pool = None

    def _submit(self, work: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Future[Any], Path]:
        if self._pool is None:
            self._folder = self._held.enter_context(folders.scratch())
            self._start_pool()
        self._started += 1
        (file := self._folder / f"job-{self._started}").touch()
        with suppress(BrokenExecutor):
            return self._pool.submit(_in_worker, work, arguments, file), file
        self._start_pool()
        return self._pool.submit(_in_worker, work, arguments, file), file

    def _start_pool(self) -> None:
        self._pool = processes.pool(1, one_thread=False)
        self._held.callback(self._pool.shutdown, kill_workers=True)


def _in_worker(work: Callable[..., Any], arguments: tuple[Any, ...], file: Path) -> Any:
    done = 0.0

    def advance(share: float) -> None:
        nonlocal done
        done += share
        try:
            with file.open("r+") as progress:
                progress.write(f"{done:.3f}")
        except FileNotFoundError:
            raise CancelledError from None

    advance(0)
    return work(*arguments, advance)


JOBS = Jobs()
