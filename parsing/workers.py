"""Spreading the parser over this machine's cores, or over a Dask cluster."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import polars as pl

from syntaxlens.common import processes
from syntaxlens.common.errors import InputError
from syntaxlens.parsing.columns import Text
from syntaxlens.parsing.parser import parse

Key = TypeVar("Key")


def parse_batches(
    pipeline: str, batches: Iterable[tuple[Key, list[Text]]], count: int, scheduler: str | None = None
) -> Iterator[tuple[Key, pl.DataFrame]]:
    """Parse `count` keyed batches, yielding each as it is done. Only a few are in memory at a time."""
    running: dict[Future[pl.DataFrame], Key] = {}

    def finish_some() -> Iterator[tuple[Key, pl.DataFrame]]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future.result()

    try:
        with _cluster(scheduler) if scheduler else _processes(min(count, processes.workers())) as (executor, workers):
            for key, texts in batches:
                running[executor.submit(parse, pipeline, texts)] = key
                if len(running) >= 2 * workers:
                    yield from finish_some()
            while running:
                yield from finish_some()
    except BrokenExecutor as error:
        raise processes.killed("A parser process") from error


@contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, int]]:
    if workers <= 1:
        with ThreadPoolExecutor(1) as thread:
            yield thread, 1
        return
    pool = processes.pool(workers)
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
