"""Notices and progress bars. They go to standard error, which leaves standard output to results."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

# A terminal would obey these: control characters, and those that reorder or break a line.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Put the text on one line, with control characters escaped as in Python."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def notice(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def abridged(items: list[str], most: int, separator: str = ", ") -> str:
    """List the first few items, and say how many more there are."""
    return separator.join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


@contextmanager
def progress(step: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a bar while a step runs, and its time when it ends. Yields the function that advances the bar."""
    bars, start = _bars(), time.monotonic()
    task = bars.add_task(printable(step), total=total)
    if bars.console.is_terminal:
        bars.start()
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        bars.remove_task(task)
        if bars.console.is_terminal and not bars.tasks:
            bars.stop()
    notice(f"{step}: {time.monotonic() - start:.1f} s")


@cache
def _bars() -> "Progress":
    from rich import progress as rich
    from rich.console import Console

    title = rich.TextColumn("{task.description}", markup=False)
    columns = title, rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeRemainingColumn()
    return rich.Progress(*columns, console=Console(stderr=True), transient=True)
