"""What divides a feature from its relatives: a few words that fill a slot in it, and seldom in them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import polars as pl

from syntaxlens.analysis.signatures.signatures import Signatures
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.nodes import Label, from_paths

FIRM = 0.6  # the share of a feature's strong contexts in which an atom must hold to count as the feature's own
_MOST_FILLERS = 6
Slots = dict[str, dict[str, float]]  # by path: the share of each lemma


class Filling(NamedTuple):
    path: str
    lemmas: tuple[Label, ...]
    share: float


def atoms_read(known: Signatures, features: Sequence[int]) -> pl.DataFrame:
    """The features' near atoms. What follows the peak cannot divide features: the model had not read it."""
    table = known.table.filter(pl.col("feature").is_in(features), pl.col("share") > 0).cast({pl.Categorical: pl.String})
    return table.filter(pl.col("path").str.contains(r"^( -)*$|^ [<>]\S+$"))


def slots_of(atoms: pl.DataFrame) -> dict[int, Slots]:
    slots: dict[int, Slots] = defaultdict(lambda: defaultdict(dict))
    for feature, path, lemma, share in atoms.filter(field="lemma")["feature", "path", "value", "share"].iter_rows():
        slots[feature][path][lemma] = share
    return slots


def dividing(own: Slots, others: Sequence[Slots], usual: Callable[[Iterable[float]], float]) -> Filling | None:
    """The filling that is at least FIRM commoner in `own` than is `usual` in the others. Short and near ones first."""
    found = []
    for path, fillers in own.items():
        lemmas = sorted(fillers, key=lambda lemma: (-fillers[lemma], lemma))[:_MOST_FILLERS]
        lemmas = [lemma for lemma in lemmas if fillers[lemma] > max(0.1, fillers[lemmas[0]] / 5)]
        share = min(1.0, sum(map(fillers.__getitem__, lemmas)))
        lead = share - usual(sum(other.get(path, {}).get(lemma, 0) for lemma in lemmas) for other in others)
        if lead >= FIRM:
            labels = tuple(Label("lemma", lemma) for lemma in sorted(lemmas))
            found.append((lead - 0.05 * (len(lemmas) + path.count(" ")), Filling(path, labels, round(share, 3))))
    return max(found)[1] if found else None


def written(labels: dict[str, tuple[Label, ...]]) -> str:
    """The pattern with one of these labels at the end of each path."""
    return str(Pattern((from_paths({path: (group,) for path, group in labels.items()}),)))
