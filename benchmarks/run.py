"""Measure everything, on a quiet machine: `make bench`, or `make bench ARGS="find rules"` for some parts.

It needs the GPT-2 sets in ../shared/data. Later parts use the home that `load` fills, which is kept in --work.
"""

import argparse
import json
import os
from pathlib import Path
from typing import Any

import browser
import comparing
import crowd
import finding
import grammar
import interfaces
import loading
import rules
import running
import small
from common import WIDE, other_home

import syntaxlens


def _tenfold_browser(work: Path) -> dict[str, Any]:
    with other_home(work / "tenfold-home", empty=False):
        return browser.measure(WIDE, 50)


PARTS = {
    "load": loading.first_load,
    "second": loading.second_load,
    "interfaces": lambda work: interfaces.measure(),
    "find": finding.measure,
    "grammar": grammar.measure,
    "rules": rules.measure,
    "comparing": comparing.measure,
    "model": running.measure,
    "browser": lambda work: browser.measure(WIDE, 200),
    "crowd": crowd.measure,
    "small": small.measure,
    "export": loading.export_load,
    "tenfold": loading.tenfold_load,
    "tenfold-browser": _tenfold_browser,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="a folder with 25 GB free")
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    os.environ["SYNTAXLENS_HOME"] = str(work / "home")
    try:
        for part in arguments.parts:
            print(json.dumps({part: PARTS[part](work)}, indent=2, ensure_ascii=False), flush=True)
    finally:
        syntaxlens.db.stop()


if __name__ == "__main__":
    main()
