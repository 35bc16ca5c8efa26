"""Spreading the parser over this machine's cores, or over a Dask cluster."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import loky
import polars as pl
import psutil

from syntaxlens.common.errors import InputError, SyntaxlensError
from syntaxlens.parsing.columns import Text
from syntaxlens.parsing.parser import parse

Key = TypeVar("Key")
_WORKER_BYTES = 1 << 30
# Each worker has a core to itself, so threads inside it would only get in each other's way.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "POLARS_MAX_THREADS"], "1"
)


def local_workers() -> int:
    return max(1, min(int(loky.cpu_count()), psutil.virtual_memory().total // _WORKER_BYTES - 2))


def parse_batches(
    pipeline: str, batches: Iterable[tuple[Key, list[Text]]], count: int, scheduler: str | None = None
) -> Iterator[tuple[Key, pl.DataFrame]]:
    """Parse `count` keyed batches, yielding each as it is done. Only a few are in memory at a time."""
    running: dict[Future[pl.DataFrame], Key] = {}

    def finish_some() -> Iterator[tuple[Key, pl.DataFrame]]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future.result()

    try:
        with _cluster(scheduler) if scheduler else _processes(min(count, local_workers())) as (executor, workers):
            for key, texts in batches:
                running[executor.submit(parse, pipeline, texts)] = key
                if len(running) >= 2 * workers:
                    yield from finish_some()
            while running:
                yield from finish_some()
    except BrokenExecutor as error:
        raise SyntaxlensError(
            "A parser process was killed, perhaps for lack of memory. Run the command again to go on from here."
        ) from error


@contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, int]]:
    if workers <= 1:
        with ThreadPoolExecutor(1) as thread:
            yield thread, 1
        return
    # Unlike multiprocessing, loky works from notebooks and from scripts that have no __main__ guard.
    pool = loky.ProcessPoolExecutor(workers, initializer=_end_with, initargs=[os.getpid()], env=_ONE_THREAD)
    try:
        yield pool, workers
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _cluster(scheduler: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install syntaxlens with its `cluster` extra.") from error
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))


def _end_with(parent: int) -> None:
    """Leave no worker behind when the loader is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()
