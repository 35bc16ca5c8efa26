"""A cache in front of the last two steps of spaCy's English pipelines, which gives the same result.

The attribute ruler and the lemmatizer take half of the time. Yet what they say about a token depends only on its text,
tag and relation, which together are called a case. So each distinct case is put to the stock components once. A few
rules match a pair of tokens (`gon na`, `there is`), so neighbours that could form such a pair are cached together.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from syntaxlens.parsing.columns import distinct_rows

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

COMPONENTS = ["attribute_ruler", "lemmatizer"]
GIVEN, FOUND = ["ORTH", "TAG", "DEP"], ["LEMMA", "POS", "TAG", "DEP"]
_Case = tuple[int, ...]  # the hashes of GIVEN


class LemmaCache:
    def __init__(self, nlp: "Language", pairs: list[list[dict[str, Any]]]) -> None:
        from spacy.matcher import Matcher

        self._nlp, self._halves = nlp, Matcher(nlp.vocab)
        for side in 0, 1:
            self._halves.add(side + 1, [[pair[side]] for pair in pairs])
        index = nlp.get_pipe("lemmatizer").lookups.get_table("lemma_index", {})  # type: ignore[attr-defined]
        for pos in list(index):
            index[pos] = frozenset(index[pos])  # it is only ever asked whether it holds a word
        self._rows: dict[_Case, int] = {}
        # Each case has a row: its FOUND attributes, whether it can begin a pair, and whether it can end one.
        self._table = np.zeros((0, len(FOUND) + 2), np.uint64)
        self._runs: dict[tuple[_Case, ...], np.ndarray] = {}

    @classmethod
    def of(cls, nlp: "Language") -> "LemmaCache | None":
        """Make a cache for the pipeline, or return None if its rules look at more than a token and its neighbour."""
        if nlp.lang != "en" or nlp.pipe_names[1:] != ["tagger", "parser", *COMPONENTS]:
            return None
        ruler, lemmatizer = (nlp.get_pipe(name) for name in COMPONENTS)
        patterns = [pattern for rule in ruler.patterns for pattern in rule["patterns"]]  # type: ignore[attr-defined]
        asked = {key for pattern in patterns for token in pattern for key in token}
        is_local = asked <= {*GIVEN, "LOWER", "IS_SPACE"} and all(len(pattern) <= 2 for pattern in patterns)
        return cls(nlp, [p for p in patterns if len(p) == 2]) if is_local and lemmatizer.mode == "rule" else None  # type: ignore[attr-defined]

    def find(self, given: np.ndarray, opens_text: np.ndarray) -> np.ndarray:
        """Return the FOUND attributes for each row of GIVEN ones. `opens_text` marks each text's first token."""
        distinct, case_of = distinct_rows(given)
        cases = list(map(tuple, distinct.tolist()))
        self._learn([case for case in cases if case not in self._rows])
        rows = self._table[[self._rows[case] for case in cases]][case_of]
        found = rows[:, :-2]
        joined = np.concatenate([[False], (rows[:-1, -2] & rows[1:, -1] > 0) & ~opens_text[1:], [False]])
        for first, last in np.flatnonzero(np.diff(joined)).reshape(-1, 2):
            run = tuple(cases[n] for n in case_of[first : last + 1])
            if run not in self._runs:
                self._runs[run] = self._stock(self._doc(list(run)))
            found[first : last + 1] = self._runs[run]
        return found

    def _learn(self, cases: list[_Case]) -> None:
        if not cases:
            return
        doc, halves = self._doc(cases), np.zeros((len(cases), 2), np.uint64)
        for side, position, _ in self._halves(doc, allow_missing=True):
            halves[position, side - 1] = 1
        found = self._stock(doc)
        # These tokens may have formed a pair by accident with their neighbour in `doc`, so each is asked again alone.
        for position in np.flatnonzero(halves.any(axis=1)).tolist():
            found[position] = self._stock(self._doc([cases[position]]))
        self._rows |= {case: len(self._table) + n for n, case in enumerate(cases)}
        self._table = np.concatenate([self._table, np.hstack([found, halves])])

    def _doc(self, cases: list[_Case]) -> "Doc":
        from spacy.tokens import Doc

        doc = Doc(self._nlp.vocab, words=[self._nlp.vocab.strings[case[0]] for case in cases])
        return doc.from_array(GIVEN[1:], np.array(cases, np.uint64)[:, 1:])  # type: ignore[arg-type]

    def _stock(self, doc: "Doc") -> np.ndarray:
        for name in COMPONENTS:
            doc = self._nlp.get_pipe(name)(doc)
        return doc.to_array(FOUND)  # type: ignore[arg-type]
