"""Worker processes, for work that holds Python's global interpreter lock."""

import gc
import os
import signal
import threading
import time
from typing import Any

import loky

from syntaxlens.common import limits
from syntaxlens.common.errors import SyntaxlensError

_WORKER_BYTES = 1 << 30
# Each worker has a core to itself, so threads inside it would only get in each other's way.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "POLARS_MAX_THREADS"], "1"
)


def workers() -> int:
    """Return how many workers fit in the cores and the memory that this process may use."""
    return max(1, min(int(loky.cpu_count()), limits.cores(), limits.memory() // _WORKER_BYTES - 2))


def pool(count: int, idle_seconds: float | None = None, *, one_thread: bool = True) -> Any:
    """Start a pool of workers. Unlike multiprocessing, loky works in notebooks, and needs no __main__ guard."""
    return loky.ProcessPoolExecutor(
        count, timeout=idle_seconds, initializer=_serve, initargs=[os.getpid()], env=_ONE_THREAD if one_thread else None
    )


def killed(who: str) -> SyntaxlensError:
    return SyntaxlensError(f"{who} was killed, perhaps for lack of memory. Run the command again to go on from here.")


def _serve(parent: int) -> None:
    """Set up a worker process."""

    def watch() -> None:  # so that no worker is left behind when the loader is killed
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends its workers
    gc.set_threshold(100_000)  # spaCy has so many objects that garbage collection would cost a tenth of the time
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()
