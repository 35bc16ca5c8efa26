"""Measure everything, on a quiet machine: `make bench`, or `make bench ARGS="find rules"` for some parts.

It needs the GPT-2 sets in ../shared/data. Later parts use the home that `load` fills, which is kept in --work.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import browser
import comparing
import finding
import interfaces
import loading
import rules
from common import DATA, WIDE

import syntaxlens

PARTS = {
    "load": loading.first_load,
    "second": loading.second_load,
    "interfaces": interfaces.measure,
    "find": finding.measure,
    "rules": rules.measure,
    "comparing": comparing.measure,
    "browser": lambda work: browser.measure(WIDE, 200),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="a folder with 10 GB free")
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    os.environ["SYNTAXLENS_HOME"] = str(work / "home")
    for name in "large.wide", "large.narrow", "unseen.wide", "full.narrow":
        if not (work / name).exists():
            subprocess.run([sys.executable, DATA / "expand.py", name, "delphi", work / name], check=True)
    try:
        for part in arguments.parts:
            print(json.dumps({part: PARTS[part](work)}, indent=2, ensure_ascii=False), flush=True)
    finally:
        syntaxlens.db.stop()


if __name__ == "__main__":
    main()
