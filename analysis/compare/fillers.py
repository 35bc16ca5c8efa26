"""What divides a feature from its relatives: a few words that fill a slot in it, and seldom in them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import polars as pl

from syntaxlens.analysis.signatures.signatures import Signatures
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.atoms import Atom, joined, length

FIRM = 0.6  # the share of a feature's strong contexts in which an atom must hold to count as the feature's own
_MOST_FILLERS = 6
_COST = 0.05  # of the lead, for each word and step, so that of two near equals the plainer wins
Slots = dict[str, dict[str, float]]  # by path: the share of each lemma


class Filling(NamedTuple):
    atom: Atom
    share: float  # of the feature's strong contexts


def atoms_read(known: Signatures, features: Sequence[int]) -> pl.DataFrame:
    """The features' atoms before the peak or one dependency away. The model had not read the words after it."""
    table = known.table.filter(pl.col("feature").is_in(features), pl.col("share") > 0).cast({pl.Categorical: pl.String})
    return table.filter(pl.col("path").str.contains(r"^( -)*$|^ [<>]\S+$"))


def slots_of(atoms: pl.DataFrame) -> dict[int, Slots]:
    slots: dict[int, Slots] = defaultdict(lambda: defaultdict(dict))
    for feature, path, lemma, share in atoms.filter(field="lemma")["feature", "path", "value", "share"].iter_rows():
        slots[feature][path][lemma] = share
    return slots


def dividing(own: Slots, others: Sequence[Slots], usual: Callable[[Iterable[float]], float]) -> Filling | None:
    """The best set of words that fills a slot in a share of `own` contexts at least FIRM above that of the others.

    `usual` reduces the others' shares to one number.
    """
    found = []
    for path, fillers in own.items():
        lemmas = sorted(fillers, key=lambda lemma: (-fillers[lemma], lemma))[:_MOST_FILLERS]
        # A word that is rare, or much rarer than the commonest, would only lengthen the list.
        lemmas = [lemma for lemma in lemmas if fillers[lemma] > max(0.1, fillers[lemmas[0]] / 5)]
        share = min(1.0, sum(map(fillers.__getitem__, lemmas)))
        lead = share - usual(sum(other.get(path, {}).get(lemma, 0) for lemma in lemmas) for other in others)
        if lead >= FIRM:
            filling = Filling(Atom(path, "lemma", tuple(sorted(lemmas))), round(share, 3))
            found.append((lead - _COST * (len(lemmas) + length(path)), filling))
    return max(found)[1] if found else None


def written(atoms: Iterable[Atom]) -> str:
    return str(Pattern((joined(atoms),)))
