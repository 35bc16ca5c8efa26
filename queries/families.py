"""Structure that features share: common patterns, and families that divide one pattern among them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from syntaxlens.queries import browse, signatures, similarity, tables
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.nodes import Field, Label, from_paths
from syntaxlens.queries.signatures import Signatures
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
FIRM = 0.6  # the share of a feature's strong contexts in which an atom must hold to count as the feature's own
DUPLICATE = 0.9  # a structural score: about what two halves of one feature reach
_MOST_FILLERS, _FEWEST_CONTEXTS = 6, 8
_TEXT, _WHOLE, _REAL, _TEXTS = pl.String, pl.Int64, pl.Float64, pl.List(pl.String)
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
_Slots = dict[str, dict[str, float]]  # by path: the share of each lemma


def shared_patterns(db: Database, source: str) -> pl.DataFrame:
    """The patterns that two or more of a source's features have, the surprising ones first."""
    browse.source(db, source)
    return _shared(db, "source_patterns", source=source)


def in_common(db: Database, features: Sequence[str]) -> pl.DataFrame:
    """The patterns that two or more of these features have, the most widely shared first."""
    return _shared(db, "common_patterns", ids=list(features)).sort("features", descending=True, maintain_order=True)


def _shared(db: Database, statement: str, **parameters: object) -> pl.DataFrame:
    schema = {
        "pattern": _TEXT,
        "kind": _TEXT,
        "reading": _TEXT,
        "features": _WHOLE,
        "share": _REAL,
        "score": _REAL,
        "members": _TEXTS,
    }
    return db.frame(CYPHER[statement], schema, **parameters)


def differences(db: Database, features: Sequence[str]) -> pl.DataFrame:
    """For each of the features, the readings of its best patterns that few of the others have."""
    return db.frame(CYPHER["own_patterns"], {"feature": _TEXT, "reading": _TEXT, "own": _TEXTS}, ids=list(features))


def splits(db: Database, source: str) -> pl.DataFrame:
    """A row for each member of each family. Its role is `part` if it takes only some of the words that can fill `node`
    (in `share` of its contexts), `duplicate` if nothing divides it from another, else `general`."""
    rows = [
        (
            family,
            len(members),
            f"{source}/{m.feature}",
            m.role,
            m.pattern,
            m.node,
            m.share,
            m.twin and f"{source}/{m.twin[0]}",
        )
        for family, members in find_families(signatures.load(db, source), _well_attested(db, source))
        for m in members
    ]
    return pl.DataFrame(rows, _FAMILIES, orient="row")


def _well_attested(db: Database, source: str) -> list[int]:
    return db.rows(CYPHER["well_attested"], source=source, fewest=_FEWEST_CONTEXTS)[0]["indexes"]


class Member(NamedTuple):
    feature: int
    role: str
    pattern: str
    node: str | None = None
    share: float | None = None
    twin: tuple[int] | None = None


def find_families(known: Signatures, features: list[int]) -> list[tuple[str, list[Member]]]:
    """Features that have one word in one place, and are alike besides. The most clearly divided come first."""
    # What follows the peak cannot divide features: the model had not read it.
    table = known.table.filter(pl.col("feature").is_in(features), pl.col("share") > 0).cast({pl.Categorical: pl.String})
    table = table.filter(pl.col("path").str.contains(r"^( -)*$|^ [<>]\S+$"))
    slots: dict[int, _Slots] = defaultdict(lambda: defaultdict(dict))
    for feature, path, lemma, share in (
        table.filter(field="lemma").select("feature", "path", "value", "share").iter_rows()
    ):
        slots[feature][path][lemma] = share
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
    matrix, found, placed = known.matrix(), [], defaultdict[int, set[int]](set)
    for path, _, candidates in anchors.iter_rows():
        rows = matrix[known.features.searchsorted(candidates)]
        scores = (rows @ rows.T).toarray()
        np.fill_diagonal(scores, 0)
        for group in _related(scores):
            members = [candidates[n] for n in group]
            if set.intersection(*(placed[feature] for feature in members)):
                continue
            among, is_tree = scores[np.ix_(group, group)], "<" in path or ">" in path
            common = {
                atom for atom in set.intersection(*(atoms[feature] for feature in members)) if _fits(atom[0], is_tree)
            }
            general: dict[str, tuple[Label, ...]] = {
                path: (Label(cast(Field, field), value),)
                for path, field, value in sorted(common, key=lambda atom: (atom[1] == "lemma", atom))
            }
            described = list(_members(members, among, general, slots, is_tree))
            if any(member.role != "general" for member in described):
                parts = [member.share for member in described if member.share]
                clarity = (sum(parts) + among.max() / 2) / len(members) * np.log2(min(len(members), 6))
                found.append((-clarity, _written(general), described))
                for feature in members:
                    placed[feature].add(len(found))
    merged: dict[str, list[Member]] = defaultdict(list)
    for _, family, described in sorted(found, key=lambda entry: entry[:2]):
        merged[family] += [
            member for member in described if all(member.feature != other.feature for other in merged[family])
        ]
    return list(merged.items())


def _fits(path: str, is_tree: bool) -> bool:
    return not path or (path[1] in "<>") == is_tree


def _related(scores: np.ndarray) -> Iterator[np.ndarray]:
    from scipy.sparse.csgraph import connected_components

    # The more features share a word, the less that says: half of all nouns follow `the`.
    _, component = connected_components(scores >= min(0.1 + 0.3 * np.log10(len(scores)), 0.75), directed=False)
    return (np.flatnonzero(component == n) for n in np.flatnonzero(np.bincount(component) > 1))


def _members(
    features: list[int],
    scores: np.ndarray,
    general: dict[str, tuple[Label, ...]],
    slots: dict[int, _Slots],
    is_tree: bool,
) -> Iterator[Member]:
    for n, feature in enumerate(features):
        # What divides a feature from the rest: a few words that fill a slot in it, and seldom in most of the others.
        others = [slots[features[k]] for k in np.argsort(-scores[n], kind="stable")[:12] if k != n]
        best: tuple[float, str, list[str], float] = (0, "", [], 0)
        for path, fillers in slots[feature].items():
            if _fits(path, is_tree) and not (path in general and general[path][0].field == "lemma"):
                lemmas = sorted(fillers, key=lambda lemma: (-fillers[lemma], lemma))[:_MOST_FILLERS]
                lemmas = [lemma for lemma in lemmas if fillers[lemma] > max(0.1, fillers[lemmas[0]] / 5)]
                share = min(1.0, sum(map(fillers.__getitem__, lemmas)))
                elsewhere = sorted(sum(other.get(path, {}).get(lemma, 0) for lemma in lemmas) for other in others)
                lead = share - elsewhere[(len(elsewhere) - 1) // 2]
                if lead >= FIRM:
                    best = max(
                        best,
                        (lead - 0.05 * (len(lemmas) + path.count(" ")) + 1, path, lemmas, share),
                    )
        lead, path, lemmas, share = best
        twin = (features[scores[n].argmax()],) if scores[n].max() >= DUPLICATE else None
        if lead:
            own = general | {path: tuple(Label("lemma", lemma) for lemma in sorted(lemmas))}
            yield Member(feature, "part", _written(own), _node_name(path), round(share, 3), twin)
        else:
            yield Member(feature, "duplicate" if twin else "general", _written(general), twin=twin)


def _written(labels: dict[str, tuple[Label, ...]]) -> str:
    return str(Pattern((from_paths({path: (group,) for path, group in labels.items()}),)))


def _node_name(path: str) -> str:
    return "peak" if not path else f"{path[1]}{path.count(' ')}" if path[1] == "-" else path.strip()


def descendants(db: Database, narrow: str, wide: str, feature: int | None = None) -> pl.DataFrame:
    """What each feature of a narrow SAE (or just one) became in a wide one: a row for each wide feature whose best
    match it is. `covers` counts its strong contexts that this one's pattern matches; `uncovered` has the ranks of those
    that none of their patterns matches."""
    from syntaxlens.queries.corpus import Corpus
    from syntaxlens.queries.patterns import matcher

    matches = _parents(signatures.load(db, wide), signatures.load(db, narrow))
    children = matches.filter("above_chance").sort(-pl.col("score"), "feature").partition_by("match", as_dict=True)
    patterns = {
        row["feature"]: row["pattern"]
        for name in {narrow, wide}
        for row in browse.features(db, name).iter_rows(named=True)
    }
    corpus = Corpus(*tables.read_source(db, narrow, None if feature is None else [feature]))
    rows = []
    for index, evidence in corpus.evidence().items():
        peaks, own = evidence.peaks[: evidence.strong], list[tuple[object, ...]]()
        covered = np.zeros(len(peaks), bool)
        for child, score in children.get((index,), matches.clear()).select("feature", "score").iter_rows():
            pattern = patterns[f"{wide}/{child}"]
            matched = np.isin(peaks, matcher.matches(corpus, Pattern.parse(pattern), peaks) if pattern else [])
            covered |= matched
            own.append((f"{wide}/{child}", pattern, score, int(matched.sum())))
        name = f"{narrow}/{index}"
        rows += [
            (name, patterns[name], len(peaks), len(own), *child, np.flatnonzero(~covered).tolist())
            for child in own or [(None,) * 4]
        ]
    schema: Row = {
        "feature": _TEXT,
        "pattern": _TEXT,
        "strong": _WHOLE,
        "parts": _WHOLE,
        "became": _TEXT,
        "its_pattern": _TEXT,
        "score": _REAL,
        "covers": _WHOLE,
        "uncovered": pl.List(_WHOLE),
    }
    return pl.DataFrame(rows, schema, orient="row").sort("parts", descending=True, maintain_order=True)


@lru_cache(2)  # the app asks for one narrow feature at a time
def _parents(wide: Signatures, narrow: Signatures) -> pl.DataFrame:
    return similarity.best_matches(wide, narrow, 1, same=wide is narrow).matches
