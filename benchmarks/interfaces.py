"""Each everyday task, from Python and from the command line, with the server up."""

import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from common import WIDE, draw, timed

import syntaxlens


def measure(work: Path) -> dict[str, Any]:
    def command(*arguments: str) -> float:
        return timed(subprocess.run, [sys.executable, "-m", "syntaxlens", *arguments], check=True, capture_output=True)[
            0
        ]

    figures = {"--help": {"command line": statistics.median(command("--help") for _ in range(5))}}
    for name in "contexts", "subtrees", "sequences", "explain", "similar", "features", "patterns":
        arguments = [WIDE] * 5 if name in ("features", "patterns") else draw(WIDE, 20)
        figures[name] = {
            "Python": statistics.median(timed(getattr(syntaxlens, name), argument)[0] for argument in arguments),
            "command line": statistics.median(command(name, argument) for argument in arguments[:3]),
        }
    return {"median seconds": figures}
