"""Running the edits: first those that find what a context needs, then those that move the needed word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import mean
from typing import NamedTuple

from syntaxlens.model import activations, weights
from syntaxlens.model.activations import Advance, part_of, unwatched
from syntaxlens.model.probe import breaks, distances, substitutions, trees
from syntaxlens.model.probe.edits import Case, Edit
from syntaxlens.model.probe.material import Material, Passage

LOST = 0.5  # an edit that keeps less than this has taken away something that the feature needs
_CASES, _HOSTS = 16, 12
_REPRODUCED = 0.5  # of the stored activation, which a sentence must reach without the rest of its window
_EDITS, _TRIES = 2, 4  # for each test and context: how many are run, out of how many that are parsed


class Trial(NamedTuple):
    edit: Edit
    kept: float  # the edited sentence's activation at the peak, as a share of the unedited one's


@dataclass
class Experiment:
    material: Material
    advance: Advance = unwatched

    def run(self) -> tuple[dict[Case, float], list[Trial]]:
        """The contexts that were used, each with its unedited activation, and all the trials."""
        stored = self.material.contexts
        cases = self._cases([(each.rank, each.passage) for each in stored])
        least = {each.rank: _REPRODUCED * each.activation for each in stored}
        unedited = zip(cases, self._activations([Edit("", case) for case in cases], 0.05), strict=True)
        baselines = dict([(case, value) for case, value in unedited if value >= least[case.rank]][:_CASES])

        trials = self._trials(self._first_round(list(baselines)), baselines, 0.8)
        return baselines, trials + self._second_round(trials, baselines)

    def _first_round(self, cases: list[Case]) -> list[Iterable[Edit]]:
        words = substitutions.Substitutions(self.material, Random(0))
        hosts = {
            tag: self._cases(list(enumerate(passages[:_HOSTS]))) for tag, passages in self.material.elsewhere.items()
        }
        groups: list[Iterable[Edit]] = []
        for case in cases:
            groups += [
                words.of_peak(case, _TRIES),
                words.elsewhere(case, hosts.get(case.words[case.peak].tag, []), _EDITS),
                words.of_content(case, 2 * _TRIES),
                distances.gap(case),
                *(words.of_word(case, i, _TRIES) for i in substitutions.earlier_words(case)),
                *([edit] for edit in breaks.of(case)),
            ]
        return groups

    def _second_round(self, first: list[Trial], baselines: dict[Case, float]) -> list[Trial]:
        groups: list[Iterable[Edit]] = []
        for case in baselines:
            loss = _greatest_loss([trial for trial in first if trial.edit.case is case])
            if loss and loss.word is not None:
                groups += [distances.farther(case, loss.word), distances.nearer(loss)]
        trials = self._trials(groups, baselines, 0.1)
        # The phrase that brings a word near can silence a feature by itself. Such a trial says nothing of the link.
        near = [edit for edit, _ in trials if edit.test == distances.NEARER]
        controls = self._activations([replace(edit, replaced={}) for edit in near], 0.05)
        spoilt = [edit for edit, value in zip(near, controls, strict=True) if value < LOST * baselines[edit.case]]
        return [trial for trial in trials if trial.edit not in spoilt]

    def _cases(self, passages: list[tuple[int, Passage]]) -> list[Case]:
        """Each sentence is parsed alone, as its edits will be."""
        parsed = trees.parse(self.material.source["pipeline"], [passage.text for _, passage in passages])
        return [
            Case(rank, passage.lead, tree, peak)
            for (rank, passage), tree in zip(passages, parsed, strict=True)
            if (peak := tree.word_at(passage.peak)) is not None
        ]

    def _trials(self, groups: list[Iterable[Edit]], baselines: dict[Case, float], share: float) -> list[Trial]:
        """Run the first valid edits of each group. A further try is parsed only if an earlier one has failed."""
        waiting = [(iter(group), list[Edit]()) for group in groups]
        valid = [found for _, found in waiting]
        while waiting:
            tries = [(edit, group) for group in waiting if (edit := next(group[0], None))]
            parsed = trees.parse(self.material.source["pipeline"], [edit.written[0] for edit, _ in tries])
            for (edit, (_, found)), tree in zip(tries, parsed, strict=True):
                if edit.is_valid(tree):
                    found.append(edit)
            waiting = [group for _, group in tries if len(group[1]) < _EDITS]
            self.advance(0)
        edits = [edit for found in valid for edit in found]
        values = self._activations(edits, share)
        return [Trial(edit, value / baselines[edit.case]) for edit, value in zip(edits, values, strict=True)]

    def _activations(self, edits: Sequence[Edit], share: float) -> list[float]:
        runner, spans = weights.runner_of(self.material.source), [edit.span for edit in edits]
        found = activations.highest(runner, spans, self.material.feature, part_of(self.advance, share))
        by_edit = dict(found.select("window", "activation").iter_rows())
        return [by_edit.get(place, 0.0) for place in range(len(edits))]


def _greatest_loss(trials: list[Trial]) -> Edit | None:
    """The edit of an earlier word that costs a context most, if any costs enough.

    A broken construction comes before a replaced word, since it changes less.
    """
    by_word: dict[tuple[bool, int], list[Trial]] = {}
    for trial in trials:
        if trial.edit.word is not None and trial.edit.test != distances.GAP:
            by_word.setdefault((trial.edit.test == substitutions.EARLIER, trial.edit.word), []).append(trial)
    losses = [
        (is_replacement, kept, word, min(group, key=lambda trial: trial.kept).edit)
        for (is_replacement, word), group in by_word.items()
        if (kept := mean(trial.kept for trial in group)) < LOST
    ]
    return min(losses, key=lambda loss: loss[:3])[3] if losses else None
