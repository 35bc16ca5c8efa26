"""A feature's firing rates inside and outside a construction, with the words held equal.

Tokens are grouped by word. A group with n1 tokens inside and n0 outside weighs n1·n0 / (n1 + n0), as in the method of
Mantel and Haenszel. The difference of the weighted rates is then the slope of firing on being inside, within groups,
and its error follows from what each window adds to that slope.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtr, stdtrit

from syntaxlens.analysis.jit import compiled

FEWEST_WINDOWS = 5  # with a word inside that also occurs outside
FEWEST_FIRING = 3  # windows in which the feature fires on such a word, inside or outside
INSIDE, OUTSIDE, ERROR, FREEDOM, Z, WORDS, WINDOWS = range(7)  # the columns that `compare` gives


class Known(NamedTuple):
    """For each of some features, the windows in which all its firings are known, and the tokens on which it fires."""

    first_window: np.ndarray  # by feature, into `windows`. A feature with none has those of the feature before it
    windows: np.ndarray  # positions in the corpus, ascending for each feature
    first_firing: np.ndarray  # by feature, into `firings`
    firings: np.ndarray  # ascending for each feature

    @classmethod
    def of_one(cls, windows: np.ndarray, firings: np.ndarray) -> "Known":
        return cls(np.array([0, len(windows)]), windows, np.array([0, len(firings)]), firings)


class Sides(NamedTuple):
    """How a construction divides a text."""

    first_token: np.ndarray  # by window, and then the end
    group: np.ndarray  # by token; -1 for one that counts on neither side
    inside: np.ndarray  # by token
    groups: int


def table(compared: np.ndarray) -> pl.DataFrame:
    """The rows of `compare`, with a 95% interval for `inside - outside`, and the one-sided `p` of no difference."""
    inside, outside, *_ = compared.T
    margin = half_interval(compared)
    columns = {
        "inside": inside,
        "outside": outside,
        "low": np.maximum(inside - outside - margin, -1),
        "high": np.minimum(inside - outside + margin, 1),
        "words": compared[:, WORDS],
        "windows": compared[:, WINDOWS],
        "p": ndtr(-compared[:, Z]),
    }
    return pl.DataFrame(columns, nan_to_null=True).cast({"words": pl.Int64, "windows": pl.Int64})


def half_interval(compared: np.ndarray) -> np.ndarray:
    return stdtrit(compared[:, FREEDOM], 0.975) * compared[:, ERROR]


@compiled
def compare(sides: Sides, known: Known, least: float) -> np.ndarray:
    """A row for each feature, all NaN if it cannot be judged. A difference below `least` is not tested."""
    result = np.full((len(known.first_firing) - 1, WINDOWS + 1), np.nan)
    counts = np.zeros((sides.groups, 3), np.int32)  # by group: its tokens, those inside, and where `_lay_out` put them
    fired = np.zeros((sides.groups, 2), np.int32)  # by group: firings outside and inside
    windows, met = known.windows[:0], np.zeros(0, np.int32)
    weight, laid_out = 0.0, False
    for feature in range(len(result)):
        if known.first_window[feature + 1] > known.first_window[feature]:
            counts[met] = 0
            windows, laid_out = known.windows[known.first_window[feature] : known.first_window[feature + 1]], False
            met = met[:0]
        firings = known.firings[known.first_firing[feature] : known.first_firing[feature + 1]]
        if least > 0 and sides.inside[firings].sum() < FEWEST_FIRING:
            continue
        if not len(met):
            met, weight = _count(sides, windows, counts)
        row, firing_groups = result[feature], _rates(sides, counts, fired, firings, weight, result[feature])
        if len(firing_groups) and row[INSIDE] - row[OUTSIDE] >= least:
            if not laid_out:
                (window_of, centred, spread, inside_windows), laid_out = _lay_out(sides, windows, counts, met), True
            pull = np.zeros(len(windows))  # what each window adds to the slope, before it is divided by `weight`
            firing_windows = _pull_of_firings(sides, windows, counts, firings, pull)
            for group in firing_groups:
                size, first = counts[group, 0], counts[group, 2]
                mean = (fired[group, 0] + fired[group, 1]) / size
                for n in range(first, first + size):
                    pull[window_of[n]] -= mean * centred[n]
            _errors(pull, spread, weight, row)
            row[WINDOWS] = inside_windows
            if inside_windows < FEWEST_WINDOWS or firing_windows < FEWEST_FIRING:
                row[:] = np.nan
        fired[firing_groups] = 0
    return result


@compiled
def _count(sides: Sides, windows: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, float]:
    """Fill in the sizes of the groups in these windows. Return the groups that were met, and their total weight."""
    tokens = (sides.first_token[windows + 1] - sides.first_token[windows]).sum()
    met, found = np.empty(tokens + 1, np.int32), 0
    for window in windows:
        for token in range(sides.first_token[window], sides.first_token[window + 1]):
            group = sides.group[token]
            if group >= 0:
                met[found] = group
                found += counts[group, 0] == 0  # without a branch, which would be guessed wrong too often
                counts[group, 0] += 1
                counts[group, 1] += sides.inside[token]
    weight = 0.0
    for group in met[:found]:
        weight += counts[group, 1] * (1 - counts[group, 1] / counts[group, 0])
    return met[:found], weight


@compiled
def _rates(
    sides: Sides, counts: np.ndarray, fired: np.ndarray, firings: np.ndarray, weight: float, row: np.ndarray
) -> np.ndarray:
    """Write a feature's two rates and its words into `row`. Return the groups with both sides in which it fires."""
    groups, found = np.empty(len(firings), np.int32), 0
    for token in firings:
        group = sides.group[token]
        if group >= 0 and 0 < counts[group, 1] < counts[group, 0]:
            if fired[group, 0] + fired[group, 1] == 0:
                groups[found] = group
                found += 1
            fired[group, int(sides.inside[token])] += 1
    if found:
        row[INSIDE], row[OUTSIDE], row[WORDS] = 0, 0, 0
    for group in groups[:found]:
        share = counts[group, 1] / counts[group, 0]
        row[INSIDE] += (1 - share) * fired[group, 1] / weight
        row[OUTSIDE] += share * fired[group, 0] / weight
        row[WORDS] += fired[group, 1] > 0
    row[INSIDE], row[OUTSIDE] = round(row[INSIDE], 12), round(row[OUTSIDE], 12)  # so that a rate of 1 is 1
    return groups[:found]


@compiled
def _centred(size: int, inside: int, is_inside: bool) -> float:
    """How far a token is from its group's share inside. The root makes up for the group's mean being estimated."""
    return (is_inside - inside / size) * np.sqrt(size / (size - 1))


@compiled
def _lay_out(
    sides: Sides, windows: np.ndarray, counts: np.ndarray, met: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Sort the tokens of the groups that have both sides by group.

    Returns each one's window and its `_centred` value, each window's part of the weight, and the number of windows
    that have such a token inside.
    """
    total = 0
    for group in met:
        if 0 < counts[group, 1] < counts[group, 0]:
            total += counts[group, 0]
            counts[group, 2] = total
    window_of, centred, spread = np.empty(total, np.int32), np.empty(total, np.float32), np.zeros(len(windows))
    inside_windows = 0
    for n, window in enumerate(windows):
        has_inside = False
        for token in range(sides.first_token[window], sides.first_token[window + 1]):
            group = sides.group[token]
            if group >= 0 and 0 < counts[group, 1] < counts[group, 0]:
                counts[group, 2] -= 1
                value = _centred(counts[group, 0], counts[group, 1], sides.inside[token])
                window_of[counts[group, 2]], centred[counts[group, 2]] = n, value
                spread[n] += value * (sides.inside[token] - counts[group, 1] / counts[group, 0])
                has_inside |= sides.inside[token]
        inside_windows += has_inside
    return window_of, centred, spread, inside_windows


@compiled
def _pull_of_firings(
    sides: Sides, windows: np.ndarray, counts: np.ndarray, firings: np.ndarray, pull: np.ndarray
) -> int:
    """Add the firings' part to each window's pull. Return the number of windows that have such a firing."""
    n, last, firing_windows = 0, -1, 0
    for token in firings:
        while sides.first_token[windows[n] + 1] <= token:
            n += 1
        group = sides.group[token]
        if group >= 0 and 0 < counts[group, 1] < counts[group, 0]:
            pull[n] += _centred(counts[group, 0], counts[group, 1], sides.inside[token])
            firing_windows, last = firing_windows + (n != last), n
    return firing_windows


@compiled
def _errors(pull: np.ndarray, spread: np.ndarray, weight: float, row: np.ndarray) -> None:
    difference = row[INSIDE] - row[OUTSIDE]
    squares = (pull - difference * spread) ** 2
    # One more window is imagined that disagrees in part. Otherwise a few windows that agree would leave no doubt.
    imagined = 0.25 * max(1.0, max(row[INSIDE], row[OUTSIDE]) * ((spread**2).sum() / spread.sum()) ** 2)
    variance = squares.sum() + imagined
    row[ERROR] = np.sqrt(variance) / weight
    # The error is itself less sure where a few windows make most of it. For normal errors this gives their number.
    row[FREEDOM] = max(2.0, min(3 * variance**2 / ((squares**2).sum() + imagined**2), (spread > 0).sum() - 1.0))
    # The test takes the variance that no difference would give. One window can then never add more than 1 to z squared.
    row[Z] = difference * weight / np.sqrt(max((pull**2).sum(), 1e-12))
