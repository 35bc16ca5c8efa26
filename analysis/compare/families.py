"""Families: features of one source that divide one pattern among them."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median_low
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from syntaxlens.analysis.compare import duplicates, fillers
from syntaxlens.analysis.compare.fillers import FIRM, Slots
from syntaxlens.analysis.signatures import signatures
from syntaxlens.analysis.signatures.signatures import Signatures
from syntaxlens.common.feature_ids import feature_id
from syntaxlens.queries.patterns.atoms import Atom, is_dependency, length
from syntaxlens.queries.patterns.nodes import Field
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
LOOK_ALIKE = 0.9  # a structural score: about what two halves of one feature reach
_FEWEST_CONTEXTS = 8  # with fewer, shares differ between features by luck alone
_NEAREST = 12  # a member is compared with so many relatives, so that a large family costs no more for each member
_TEXT, _WHOLE, _REAL = pl.String, pl.Int64, pl.Float64
_FAMILIES = {
    "family": _TEXT,
    "size": _WHOLE,
    "feature": _TEXT,
    "role": _TEXT,
    "pattern": _TEXT,
    "node": _TEXT,
    "share": _REAL,
    "duplicate_of": _TEXT,
}


def splits(db: Database, source: str) -> pl.DataFrame:
    """A row for each member of each family. docs/comparing.md describes the roles."""
    rows = []
    for family, members in _families(db, source):
        for index, *described, twin in members:
            duplicate_of = None if twin is None else feature_id(source, twin)
            rows.append((family, len(members), feature_id(source, index), *described, duplicate_of))
    return pl.DataFrame(rows, _FAMILIES, orient="row")


def _well_attested(db: Database, source: str) -> list[int]:
    return db.rows(CYPHER["well_attested"], source=source, fewest=_FEWEST_CONTEXTS)[0]["indexes"]


class Member(NamedTuple):
    feature: int
    role: str
    pattern: str
    node: str | None = None
    share: float | None = None
    twin: int | None = None


class _Group(NamedTuple):
    features: list[int]
    scores: np.ndarray  # the structural score of each pair of them
    general: dict[str, Atom]  # what all of them have, by path
    is_tree: bool

    def look_alikes(self, n: int) -> list[tuple[int, int]]:
        """Pair the n-th feature with each that has nearly its signature, nearest first. A pair's lower index leads."""
        own, others = self.features[n], (k for k in self.nearest(n) if self.scores[n, k] >= LOOK_ALIKE)
        return [(min(own, self.features[k]), max(own, self.features[k])) for k in others]

    def nearest(self, n: int) -> list[int]:
        return [k for k in np.argsort(-self.scores[n], kind="stable")[:_NEAREST].tolist() if k != n]


def _families(db: Database, source: str) -> list[tuple[str, list[Member]]]:
    """Each family's pattern and members. The families that are most clearly divided come first."""
    known = signatures.load(db, source)
    table = fillers.atoms_read(known, _well_attested(db, source))
    slots, groups = fillers.slots_of(table), list(_groups(known, table))
    alike = {pair for group in groups for n in range(len(group.features)) for pair in group.look_alikes(n)}
    same = duplicates.confirmed(db, source, sorted(alike))
    found, placed = [], defaultdict[int, set[int]](set)
    for group in groups:
        if set.intersection(*(placed[feature] for feature in group.features)):
            continue
        described, size = list(_members(group, slots, same)), len(group.features)
        if any(member.role != "general" for member in described):
            parts = [member.share for member in described if member.share]
            # This only orders the list. Clear parts count most, and likeness half as much as one of them. A larger
            # family ranks higher up to six members, beyond which it is no easier to read.
            clarity = (sum(parts) + group.scores.max() / 2) / size * np.log2(min(size, 6))
            found.append((-clarity, fillers.written(group.general.values()), described))
            for feature in group.features:
                placed[feature].add(len(found))
    merged: dict[str, list[Member]] = defaultdict(list)
    for _, family, described in sorted(found, key=lambda entry: entry[:2]):
        merged[family] += [
            member for member in described if all(member.feature != other.feature for other in merged[family])
        ]
    return list(merged.items())


def _groups(known: Signatures, table: pl.DataFrame) -> Iterator[_Group]:
    """Features that have one word in one place, and are alike besides."""
    firm = table.filter(
        pl.col("share") >= FIRM, (pl.col("field") == "lemma") | ((pl.col("field") == "pos") & (pl.col("path") == ""))
    )
    atoms = defaultdict[int, set[tuple[str, str, str]]](set)
    for feature, path, field, value in firm.select("feature", *signatures.ATOM).iter_rows():
        atoms[feature].add((path, field, value))
    # Neighbours before dependencies, so that of two ways to name one family the plainer is kept.
    anchors = firm.filter(pl.col("field") == "lemma").group_by("path", "value").agg(pl.col("feature").sort())
    anchors = anchors.filter(pl.col("feature").list.len() > 1).sort(
        pl.col("path").str.contains("[<>]"), -pl.col("feature").list.len().cast(int), "path", "value"
    )
    matrix = known.matrix()
    for path, _, candidates in anchors.iter_rows():
        rows = matrix[known.features.searchsorted(candidates)]
        scores = (rows @ rows.T).toarray()
        np.fill_diagonal(scores, 0)
        for group in _related(scores):
            members = [candidates[n] for n in group]
            among, is_tree = scores[np.ix_(group, group)], is_dependency(path)
            common = {
                atom for atom in set.intersection(*(atoms[feature] for feature in members)) if _fits(atom[0], is_tree)
            }
            general = {  # a lemma sorts last, and so replaces a part of speech at the same path
                path: Atom(path, cast(Field, field), (value,))
                for path, field, value in sorted(common, key=lambda atom: (atom[1] == "lemma", atom))
            }
            yield _Group(members, among, general, is_tree)


def _fits(path: str, is_tree: bool) -> bool:
    return not path or is_dependency(path) == is_tree


def _related(scores: np.ndarray) -> Iterator[np.ndarray]:
    """The sets of two or more features that high scores connect."""
    from scipy.sparse.csgraph import connected_components

    # The more features share a word, the less that says: half of all nouns follow `the`. So the score that joins two
    # features rises with their number, from 0.19 for two. It stops at 0.75, safely below that of look-alikes.
    _, component = connected_components(scores >= min(0.1 + 0.3 * np.log10(len(scores)), 0.75), directed=False)
    return (np.flatnonzero(component == n) for n in np.flatnonzero(np.bincount(component) > 1))


def _members(group: _Group, slots: dict[int, Slots], same: set[tuple[int, int]]) -> Iterator[Member]:
    general = group.general
    fixed = {path for path, atom in general.items() if atom.field == "lemma"}
    for n, feature in enumerate(group.features):
        own = {
            path: words for path, words in slots[feature].items() if _fits(path, group.is_tree) and path not in fixed
        }
        filling = fillers.dividing(own, [slots[group.features[k]] for k in group.nearest(n)], median_low)
        twins = (other for pair in group.look_alikes(n) if pair in same for other in pair if other != feature)
        twin = next(twins, None)
        if filling:
            pattern = fillers.written((general | {filling.atom.path: filling.atom}).values())
            yield Member(feature, "part", pattern, _node_name(filling.atom.path), filling.share, twin)
        else:
            role = "general" if twin is None else "duplicate"
            yield Member(feature, role, fillers.written(general.values()), twin=twin)


def _node_name(path: str) -> str:
    if is_dependency(path):
        return path.strip()
    return f"-{length(path)}" if path else "peak"
