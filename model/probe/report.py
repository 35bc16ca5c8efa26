"""A probe's trials, summed up: a row for each test, the words that each context needs, and the verdict."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean
from typing import NamedTuple

import polars as pl

from syntaxlens.model.activations import Advance, unwatched
from syntaxlens.model.probe import distances, substitutions, trees, verdict
from syntaxlens.model.probe.edits import Edit
from syntaxlens.model.probe.experiment import Experiment, Trial
from syntaxlens.model.probe.material import Material
from syntaxlens.model.probe.trees import Word

TESTS = pl.Schema(
    {
        **{"test": pl.String, "link": pl.String, "kept": pl.Float64, "contexts": pl.Int64, "edits": pl.Int64},
        **{"original": pl.String, "example": pl.String, "example_kept": pl.Float64},
    }
)
_FIRST = (substitutions.PEAK, substitutions.ELSEWHERE, verdict.NEIGHBOUR, distances.GAP, substitutions.EARLIER)
_LAST = (distances.FARTHER, distances.NEARER)


class Needs(NamedTuple):
    """One context, with the share of activation that is kept when each of its words is replaced."""

    rank: int
    words: list[Word]
    peak: int
    activation: float
    kept: dict[int, float]


@dataclass(frozen=True)
class Report:
    tests: pl.DataFrame
    needs: list[Needs]
    verdict: verdict.Verdict


def probe(material: Material, advance: Advance = unwatched) -> Report:
    baselines, trials = Experiment(material, advance).run()
    groups: dict[tuple[str, str | None], list[Trial]] = defaultdict(list)
    for trial in trials:
        for key in _tests_of(trial):
            groups[key].append(trial)
    rows = [_row(test, link, group) for (test, link), group in groups.items()]
    # A link that few contexts have says little about the feature. The trees still show it.
    tests = pl.DataFrame(rows, TESTS, orient="row").filter(
        pl.col("link").is_null() | (pl.col("contexts") >= verdict.FEWEST_CONTEXTS)
    )
    order = {test: n - len(_FIRST) for n, test in enumerate(_FIRST)} | {test: n for n, test in enumerate(_LAST, 2)}
    place = pl.col("test").replace_strict(order | {substitutions.CONTENT: 0}, default=1, return_dtype=pl.Int64)
    tests = tests.sort(place, "kept", "test", "link")
    needs = [
        Needs(case.rank, case.words, case.peak, value, _kept_by_word([t for t in trials if t.edit.case is case]))
        for case, value in baselines.items()
    ]
    return Report(tests, needs, verdict.of(tests, len(baselines)))


def _tests_of(trial: Trial) -> Iterator[tuple[str, str | None]]:
    edit = trial.edit
    if edit.test != substitutions.EARLIER or edit.word is None:
        yield edit.test, None
        return
    if edit.word == edit.case.peak - 1:
        yield verdict.NEIGHBOUR, None
    if link := edit.case.link_to(edit.word):
        yield edit.test, trees.notation(link)


def _row(test: str, link: str | None, trials: list[Trial]) -> tuple[object, ...]:
    """Each context weighs the same. The example is the trial that is nearest to the mean."""
    by_case = defaultdict(list)
    for trial in trials:
        by_case[trial.edit.case].append(trial.kept)
    kept = mean(map(mean, by_case.values()))
    typical = min(trials, key=lambda trial: (round(abs(trial.kept - kept), 1), len(trial.edit.example)))
    original = Edit("", typical.edit.case).example
    return test, link, kept, len(by_case), len(trials), original, typical.edit.example, typical.kept


def _kept_by_word(trials: list[Trial]) -> dict[int, float]:
    by_word = defaultdict(list)
    for edit, kept in trials:
        if edit.test in (substitutions.PEAK, substitutions.EARLIER):
            by_word[edit.case.peak if edit.word is None else edit.word].append(kept)
    return {word: mean(shares) for word, shares in by_word.items()}
