"""`contrast` and `grammar` on the wide source, and the features that a blind judge is to be shown."""

import random
import statistics
import subprocess
from pathlib import Path
from typing import Any

import browser
import polars as pl
from common import COMMAND, WIDE, draw, timed

import syntaxlens
from syntaxlens.dash_app.framework.address import feature_path

_PATTERNS = [
    "[_] INSIDE (_ <relcl _)",
    "[VERB] >--nsubj tag:NNS",
    "[tag:VBG]",
    '[_] BETWEEN "(" ")"',
    "[NOUN] ENDS (_ <dobj _)",
    "[from] <--prep VERB",
]
_CYPHER = "MATCH (verb:Token)-[:DEP]->(:Token {lemma: 'not'}) RETURN verb"


def measure(work: Path) -> dict[str, Any]:
    def command(*arguments: str) -> float:
        return timed(subprocess.run, [*COMMAND, *arguments], check=True, capture_output=True)[0]

    def spread(seconds: list[float]) -> str:
        return f"median {statistics.median(seconds):.2f}, slowest {max(seconds):.2f}"

    syntaxlens.sources()  # starts the server
    first, *later = (timed(syntaxlens.contrast, pattern, WIDE)[0] for pattern in _PATTERNS)
    return {
        "contrast, first in a Python process": first,
        "contrast, later": spread(later),
        "contrast with Cypher": timed(syntaxlens.contrast, source=WIDE, cypher=_CYPHER)[0],
        "contrast, command line": spread([command("contrast", pattern, "--source", WIDE) for pattern in _PATTERNS]),
        "grammar, Python": timed(syntaxlens.grammar, WIDE)[0],
        "grammar, command line": command("grammar", WIDE),
        "in the app": _in_the_app(),
        "report of 50 features": _report(work),
        "to judge": str(_write_blind_sheet(work)),
    }


def _in_the_app() -> dict[str, float]:
    """Seconds from a change of address until it is drawn, on a server that has just started."""
    syntactic = syntaxlens.features(WIDE, kind="syntactic")["feature"].sample(12).to_list()
    with browser.served() as (url, _), browser.chromium() as chromium:
        page = chromium.new_page(viewport=browser.SCREENS[0])
        browser.open_app(page, url + feature_path(syntactic[0]))
        figures = {"Grammar page, first": timed(browser.go, page, "/grammar", source=WIDE)[0]}
        tabs = [timed(browser.show, page, feature, view="grammar")[0] for feature in syntactic[1:]]
        figures["Grammar page, again"] = timed(browser.go, page, "/grammar", source=WIDE)[0]
    return figures | {"Grammar tab, first": tabs[0], "Grammar tab, median": statistics.median(tabs[1:])}


def _report(work: Path) -> str:
    command = [*COMMAND, "report", *draw(WIDE, 50), "--output", file := work / "report.html"]
    file.unlink(missing_ok=True)
    seconds, _ = timed(subprocess.run, command, check=True, capture_output=True)
    return f"{seconds:.1f} s, {file.stat().st_size / 1e6:.1f} MB"


def _write_blind_sheet(work: Path) -> Path:
    """The 40 highest, 30 other syntactic features and 30 of other kinds, shuffled. The key is a file of its own."""
    features = syntaxlens.features(WIDE, sort="syntax_score").filter(pl.col("kind").is_not_null())
    is_syntactic = pl.col("kind") == "syntactic"
    groups = {
        "highest": features.head(40),
        "syntactic": features[40:].filter(is_syntactic).sample(30),
        "other": features.filter(~is_syntactic).sample(30),
    }
    key = pl.concat(rows.select("feature", group=pl.lit(name)) for name, rows in groups.items())
    key = key.sample(fraction=1, shuffle=True).with_row_index("item", 1)
    key.write_csv(work / "blind-key.csv")
    with (sheet := work / "blind-sheet.txt").open("w", encoding="utf-8") as file:
        for item, feature, _ in key.iter_rows():
            contexts = syntaxlens.contexts(feature).filter("strong").select("text", "peak", "peak_start").rows()
            print(f"\n# {item}", file=file)
            for text, peak, start in random.sample(contexts, min(12, len(contexts))):
                end = start + len(peak)
                print(repr(f"{text[max(0, start - 80) : start]}[[{peak}]]{text[end : end + 25]}")[1:-1], file=file)
    return sheet
