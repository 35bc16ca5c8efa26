"""The sample and the real files: loading them, every interface, and `demo` a second time."""

import time
from pathlib import Path
from typing import Any

import browser
import interfaces
from common import DATA, other_home, timed
from loading import load

import syntaxlens

_REAL = "gpt2-small/6-res-jb"


def measure(work: Path) -> dict[str, Any]:
    with other_home(work / "small-home"):
        figures: dict[str, Any] = {"the sample, into an empty home, s": timed(syntaxlens.load_sample)[0]}
        figures["the real files"] = load(DATA / "real" / "neuronpedia-api-2024")
        for source in "sample/wide", _REAL:
            figures[source] = {"asking": interfaces.measure(source), "the app": browser.measure(source, 20)}
        syntaxlens.db.stop()
        with browser.chromium() as opened:
            page, start = opened.new_page(), time.perf_counter()
            with browser.served("demo") as (url, _):
                browser.open_app(page, url)
                figures["demo again, to the first page, s"] = round(time.perf_counter() - start, 1)
    return figures
