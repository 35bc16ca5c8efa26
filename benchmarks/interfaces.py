"""Each everyday task, from Python and from the command line, with the server up."""

import random
import statistics
import subprocess
from pathlib import Path
from typing import Any

from common import COMMAND, WIDE, draw, timed

import syntaxlens

_PYTHON_RUNS, _COMMAND_RUNS = 9, 3


def measure(source: str = WIDE) -> dict[str, str]:
    """Median seconds: in Python, then on the command line. No feature or pattern is asked about twice."""

    def command(*arguments: object) -> float:
        return timed(subprocess.run, [*COMMAND, *map(str, arguments)], check=True, capture_output=True)[0]

    runs = _PYTHON_RUNS + _COMMAND_RUNS
    patterns = syntaxlens.features(source)["pattern"].drop_nulls().unique().to_list()
    cypher = "MATCH (:Feature {{id: '{}'}})-[:PEAKS_AT]->(t) RETURN t.lemma, count(*)"
    tasks: dict[str, list[tuple[Any, ...]]] = {
        **{
            name: [(feature,) for feature in draw(source, runs)]
            for name in ("contexts", "subtrees", "sequences", "explain", "similar")
        },
        "query": [(cypher.format(feature),) for feature in draw(source, runs)],
        "find": [(pattern,) for pattern in random.sample(patterns, runs)],
        **{name: [(source,)] * (_COMMAND_RUNS + 1) for name in ("features", "patterns")},
        "predict": [(source, Path(__file__).parents[1] / "LICENSE")] * 2,
        "splits": [(source,)] * 2,
    }
    figures = {"--help": str(statistics.median(command("--help") for _ in range(5)))}
    for name, asked in tasks.items():
        commands = min(_COMMAND_RUNS, len(asked) // 2)
        python = statistics.median(timed(getattr(syntaxlens, name), *each)[0] for each in asked[commands:])
        figures[name] = f"{python:.3f}, {statistics.median(command(name, *each) for each in asked[:commands]):.2f}"
    return figures
