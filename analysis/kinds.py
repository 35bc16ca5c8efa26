"""Each feature's construction, its rules, and from both its kind. docs/grammar.md says what the kinds mean."""

from typing import Literal

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import FeatureActivations
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.analysis.corpus.packed_atoms import Index
from syntaxlens.analysis.corpus.prose import Prose
from syntaxlens.analysis.grammar import contrast, verdict
from syntaxlens.analysis.grammar.constructions import Finder
from syntaxlens.analysis.grammar.known import KnownFirings
from syntaxlens.analysis.rules.learning import Learned, Learner
from syntaxlens.queries.browse.listings import MOSTLY_PROSE
from syntaxlens.queries.patterns.nodes import places
from syntaxlens.store.database import Row

Kind = Literal["syntactic", "slot", "phrase", "word", "format", "none"]
PHRASE_GAIN, SLOT_GAIN = 0.05, 0.1  # of held-out F
_OFFERED = 8  # atoms of each construction that the rules of a syntactic feature may use


class Explainer:
    """Safe to use from several threads."""

    def __init__(self, batches: FeatureBatches, known: KnownFirings | None, stop_words: frozenset[str]) -> None:
        """`known` is None for a source that lists single firings, where no silence is known."""
        corpus, index = batches.text, Index(batches.text, batches)
        self._corpus, self._known, self._prose = corpus, known, Prose(corpus, stop_words)
        self._finder, self._learner = Finder(index), Learner(index, silence_is_known=known is not None)
        text = pl.col("text")
        kinds = corpus.words.select(
            is_break=text.str.strip_chars() == "",
            is_capitals=text.str.contains(r"^[^\p{Ll}]*\p{Lu}{2}[^\p{Ll}]*$"),
            is_mark=~text.str.contains(r"[\p{L}\p{N}]"),
        )
        self._is_break, self._is_capitals, self._is_mark = (column.to_numpy() for column in kinds)

    def explain(self, feature: int, fired: FeatureActivations) -> Row:
        """The feature's properties, as docs/graph.md names them."""
        peaks = fired.peaks[: fired.strong]
        prose = float(self._prose.around(peaks).mean())
        is_layout = self._is_layout(peaks, prose)
        checked = self._finder.checked(fired) if self._known and prose >= MOSTLY_PROSE and not is_layout else []
        best = verdict.best(self._corpus, peaks, checked)
        offered = [atom for each in checked for atom in each.atoms[:_OFFERED]] if best else []
        learned = self._learner.learn(feature, fired, offered)
        row: Row = {
            "index": feature,
            "prose": prose,
            "rules": list(map(str, learned.rules)),
            "word_rules": list(map(str, learned.word_rules)),
            "ngram_rules": list(map(str, learned.ngram_rules)),
        }
        if learned.held_out is None:
            return row
        row |= {"estimated_f1": round(learned.held_out.estimate, 3), "syntax_score": 0.0 if self._known else None}
        if self._known and best:
            inside, outside, text = contrast.of_feature(self._known, feature, best.pattern) or (None, None, None)
            row |= {"construction": str(best.pattern), "inside": inside, "outside": outside, "rates_text": text}
            return row | {"kind": "syntactic", "syntax_score": round(verdict.score(self._corpus, peaks, best), 3)}
        return row | {"kind": "format" if is_layout else _lexical_kind(learned)}

    def _is_layout(self, peaks: np.ndarray, prose: float) -> bool:
        """Whether half the peaks are line breaks, begin a line, or are punctuation at its end or outside prose."""
        trees = self._corpus.trees
        word, before, two_before, after = (trees.word.take(peaks + offset, mode="clip") for offset in (0, -1, -2, 1))
        after_heading = self._is_capitals[before] & self._is_capitals[two_before] & ~self._is_capitals[word]
        begins_line = (self._is_break[before] | after_heading) & trees.follows[peaks]
        is_layout_mark = self._is_mark[word] & (self._is_break[after] | (prose < MOSTLY_PROSE))
        return bool((self._is_break[word] | begins_line | is_layout_mark).mean() >= 0.5)


def _lexical_kind(learned: Learned) -> Kind:
    assert learned.held_out
    word, phrase, anything, _ = learned.held_out
    earlier = [place.node.slot for rule in learned.rules[:1] for part in rule.parts for place in places(part)[1:]]
    has_fixed_word = any(group[0].field in ("lemma", "lower", "shape") for slot in earlier for group in slot)
    if anything - max(word, phrase) >= SLOT_GAIN:  # words alone do not explain it
        return "slot" if has_fixed_word else "none"
    if phrase - word >= PHRASE_GAIN:
        return "phrase"
    return "word" if word else "none"
