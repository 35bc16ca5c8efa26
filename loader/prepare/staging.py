"""Take in one source's records, in any order, and lay them out on disk by feature.

Nothing here touches the graph, so a bad record anywhere in the input changes nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from syntaxlens.common.spool import Spool
from syntaxlens.loader.options import Spelling
from syntaxlens.loader.prepare.spelling_votes import SpellingVotes, Vote
from syntaxlens.loader.readers.detokenize import repair_token
from syntaxlens.loader.readers.records import Coverage, Facts, Firings, SampleFirings, TokenMatrix, WindowActivations

_FEATURES_IN_A_BUCKET = 512
_CONTEXTS_IN_MEMORY = 100_000
_FIRINGS_IN_MEMORY = 2_000_000
_NEGATIVE = "negative activations (negate the values to study them)"
# `record` numbers the input's contexts, and `token_list` numbers its distinct lists of tokens.
_FIRINGS = pl.Schema(
    {"feature": pl.Int32, "record": pl.Int64, "token_list": pl.Int32, "position": pl.Int32, "activation": pl.Float64}
)


class FiringBuckets:
    """Firings on disk, by ranges of features."""

    def __init__(self, prefix: Path) -> None:
        self._prefix = prefix
        self._files: dict[int, list[Path]] = defaultdict(list)

    def add(self, *columns: Sequence[Any] | np.ndarray) -> None:
        frame = pl.DataFrame(dict(zip(_FIRINGS, columns, strict=True))).cast(_FIRINGS)
        for (bucket,), rows in frame.group_by(pl.col("feature") // _FEATURES_IN_A_BUCKET):
            path = Path(f"{self._prefix}-{bucket}-{len(self._files[bucket])}.parquet")
            rows.write_parquet(path, compression="lz4")
            self._files[bucket].append(path)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (pl.read_parquet(files, glob=False) for _, files in sorted(self._files.items()))


@dataclass
class StagedMatrix:
    first_record: int  # the record number of its first row
    token_lists: np.ndarray  # each row's, or -1 until it is needed
    features: set[int] = field(default_factory=set)  # those that the input lists for it


class StagedSource:
    def __init__(self, name: str, folder: Path, keep_silent: bool) -> None:
        folder.mkdir()
        self.name, self.folder, self._keep_silent = name, folder, keep_silent
        self.features: set[int] = set()  # the features whose contexts the input lists, even if the list is empty
        self.left_out: Counter[str] = Counter()
        self.coverage: set[Coverage] = set()
        self.neuronpedia: str | None = None  # the source's name on Neuronpedia
        self.properties: dict[str, Any] = {}  # for the source's node
        self.mixing: str | None = None  # a message, if its files seem to be those of several SAEs
        self.corpus_tokens = 0  # how many tokens the input's token matrices hold
        # Each distinct list of tokens, with the spelling that its format declares or else its own vote.
        self.token_lists = Spool[tuple[list[str], Spelling | None, Vote | None]](folder / "tokens")
        self.votes = SpellingVotes()
        self.special: set[str] = set()  # the tokens that the input's tokenizers call special
        self._list_numbers: dict[int, int] = {}
        self.matrices: dict[str, StagedMatrix] = {}
        # A firing sample that the input brings is kept apart, since it must not change the choice of contexts.
        self.sample_matrices: dict[str, StagedMatrix] = {}
        self.sample_buckets = FiringBuckets(folder / "sample")
        self._listed: dict[int, set[int]] = defaultdict(set)  # the token lists of each feature's rows, if `keep_silent`
        self._records = 0
        self._contexts: list[tuple[int, int, int, np.ndarray, np.ndarray]] = []
        self._waiting_firings = 0
        self._buckets = FiringBuckets(folder / "firings")
        self._facts = Spool[tuple[dict[str, Any], Spelling | None]](folder / "facts")
        self._facts_of: dict[int, list[int]] = defaultdict(list)

    def add_context(self, context: WindowActivations) -> None:
        self.features.add(context.feature)
        self.coverage.add("windows")
        if self._keep_silent:
            self._listed[context.feature].add(self._intern(context.tokens, context.spelling))
        (positions,) = (context.values > 0).nonzero()
        negative = int(np.count_nonzero(context.values)) - len(positions)
        self.left_out[_NEGATIVE] += negative
        if not len(positions):
            self.left_out["rows with only negative activations" if negative else "all-zero rows"] += 1
            return
        token_list = self._intern(context.tokens, context.spelling)
        self._contexts.append((context.feature, self._records, token_list, positions, context.values[positions]))
        self._records += 1
        self._waiting_firings += len(positions)
        if len(self._contexts) >= _CONTEXTS_IN_MEMORY or self._waiting_firings >= _FIRINGS_IN_MEMORY:
            self._flush()

    def add_firings(self, firings: Firings, wanted: np.ndarray) -> None:
        if firings.matrix.name not in self.matrices:
            self.corpus_tokens += firings.matrix.shape[0] * firings.matrix.shape[1]
        staged = self._staged_matrix(firings.matrix, self.matrices)
        self.coverage.add(firings.coverage)
        staged.features.update(np.unique(firings.feature[wanted]).tolist())
        self.features |= staged.features
        self.left_out[_NEGATIVE] += int(np.count_nonzero(wanted & (firings.activation < 0)))
        self._buckets.add(*self._columns(firings, wanted, staged, self._keep_silent or firings.coverage == "corpus"))

    def add_sample(self, sample: SampleFirings, is_wanted: Callable[[np.ndarray], np.ndarray]) -> None:
        staged = self._staged_matrix(sample.firings.matrix, self.sample_matrices)
        staged.features.update(sample.features[is_wanted(sample.features)].tolist())
        self.sample_buckets.add(*self._columns(sample.firings, is_wanted(sample.firings.feature), staged, True))

    def _staged_matrix(self, matrix: TokenMatrix, known: dict[str, StagedMatrix]) -> StagedMatrix:
        if matrix.name not in known:
            known[matrix.name] = StagedMatrix(self._records, np.full(matrix.shape[0], -1, np.int32))
            self._records += matrix.shape[0]
            self.special |= matrix.special
        return known[matrix.name]

    def _columns(self, firings: Firings, wanted: np.ndarray, staged: StagedMatrix, all_rows: bool) -> list[np.ndarray]:
        """Take in the rows in which something fires, or `all_rows`. Return the wanted firings as `_FIRINGS`."""
        keep, lists = wanted & (firings.activation > 0), staged.token_lists
        rows = firings.row[keep].astype(np.int64)
        unseen = np.flatnonzero(lists < 0) if all_rows else np.unique(rows[lists[rows] < 0])
        for row in unseen.tolist():
            lists[row] = self._intern(firings.matrix.row(row), firings.matrix.spelling)
        records = staged.first_record + rows
        return [firings.feature[keep], records, lists[rows], firings.position[keep], firings.activation[keep]]

    def add_facts(self, facts: Facts) -> None:
        if facts.whole:
            self.features.add(facts.feature)
        for name in "top_logits", "bottom_logits":
            if facts.spelling is None and name in facts.properties:
                for token in facts.properties[name]:
                    self.votes.add([token])
        self._facts_of[facts.feature].append(self._facts.append((facts.properties, facts.spelling)))

    def has_every_row(self) -> bool:
        """Tell whether each feature has a row for each window. This is tracked only with `keep_silent`."""
        return all(len(self._listed[feature]) == len(self.token_lists) for feature in self.features)

    def refusal(self, spelling: Spelling | None) -> str | None:
        """Return a message if the records, though each is sound, must not be written. `spelling` is the user's."""
        lost_spaces = None if spelling else self.votes.lost_spaces()
        return self.mixing or (lost_spaces and f"{self.name}: {lost_spaces}")

    @property
    def described(self) -> set[int]:
        """The features for which the input has explanations or statistics."""
        return set(self._facts_of)

    def facts(self, feature: int, spelling: Spelling | None) -> dict[str, Any]:
        """Merge all that the input says about a feature, and turn the tokens of its logits into text."""
        merged: dict[str, Any] = {"neuronpedia": self.neuronpedia} if self.neuronpedia else {}
        explanations = []
        for properties, own_spelling in map(self._facts.__getitem__, self._facts_of.get(feature, [])):
            explanations += properties.pop("explanations", [])
            for name in properties.keys() & {"top_logits", "bottom_logits"}:
                properties[name] = [
                    repair_token(token, own_spelling or spelling or self.votes.spelling_of([token]))
                    for token in properties[name]
                ]
            merged |= properties
        return {
            "index": feature,
            "properties": merged,
            "explanations": list(dict.fromkeys(explanations)),
            "has_contexts": feature in self.features,
        }

    def buckets(self) -> Iterator[pl.DataFrame]:
        """Yield the firings, a range of features at a time, in the order of the features."""
        self._flush()
        yield from self._buckets

    def _intern(self, tokens: list[str], spelling: Spelling | None) -> int:
        """Return the number of this list of tokens, storing the list if it is new."""
        key = hash(("\0\x1f".join(tokens), spelling))
        if key not in self._list_numbers:
            vote = None if spelling else self.votes.add_window(tokens)
            self._list_numbers[key] = self.token_lists.append((tokens, spelling, vote))
        return self._list_numbers[key]

    def _flush(self) -> None:
        if self._contexts:
            *columns, positions, values = zip(*self._contexts, strict=True)
            counts = list(map(len, positions))
            repeated = (np.repeat(column, counts) for column in columns)
            self._buckets.add(*repeated, np.concatenate(positions), np.concatenate(values))
            self._contexts, self._waiting_firings = [], 0
