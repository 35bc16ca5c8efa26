"""Edits that keep the words, as far as English allows, and break one construction that the peak is in."""

import re
from collections.abc import Callable, Iterator

from syntaxlens.model.probe.edits import Case, Edit, Reparsed, cased_like
from syntaxlens.model.probe.trees import Word

_SUBJECTS = ("nsubj", "nsubjpass")
_SINGULAR = {"they": "he", "we": "she", "these": "this", "those": "that"}
_PLURAL = {"he": "they", "she": "they", "it": "they", "this": "these", "that": "those"}
_FULL_FORMS = {"wo": "will", "ca": "can", "sha": "shall", "ai": "is"}
_OPENERS = ("-LRB-", "``")


def of(case: Case) -> Iterator[Edit]:
    """For each construction, the edit of the instance that is nearest to the peak in the tree."""
    nearest_first = sorted(case.words[: case.peak + 1], key=lambda word: case.tree.distance(case.peak, word.i))
    for edit_at in _BREAKS:
        edits = (edit_at(case, word) for word in nearest_first)
        if edit := next(filter(None, edits), None):
            yield edit


def _governs_peak(case: Case, word: Word) -> bool:
    """Whether the word comes before the peak, and the peak is in the phrase of the word's head."""
    return word.i < case.peak and word.head in case.tree.lineage(case.peak)


def _number(case: Case, word: Word) -> Edit | None:
    if word.dep not in _SUBJECTS or not _governs_peak(case, word):
        return None
    lower = word.text.lower()
    if word.tag == "NNS" or lower in _SINGULAR:
        test, text, tags = "a plural subject made singular", _SINGULAR.get(lower, word.lemma), ("NN", "PRP", "DT")
        text = "person" if lower == "people" else text
    elif (word.tag == "NN" and not re.search("[^su]s$", lower)) or lower in _PLURAL:
        test, text, tags = "a singular subject made plural", _PLURAL.get(lower, _plural(lower)), ("NNS", "PRP", "DT")
    else:
        return None

    def holds(new: Reparsed) -> bool:
        return text != lower and new[word.i].tag in tags and new[word.i].dep in _SUBJECTS and new.keeps_head(word.i)

    return Edit(test, case, holds, word.i, {word.i: cased_like(word, text)})


def _plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if re.search("([sxz]|[cs]h)$", noun) else re.sub("mans$", "men", f"{noun}s")


def _negation(case: Case, word: Word) -> Edit | None:
    if word.dep != "neg" or not _governs_peak(case, word):
        return None
    replaced = {word.i: ""}
    if word.i and (before := case.words[word.i - 1]).text.lower() in _FULL_FORMS:
        replaced[before.i] = cased_like(before, _FULL_FORMS[before.text.lower()])

    def holds(new: Reparsed) -> bool:
        return new.keeps_peak() and not _has_dependent(new, word.head, "neg")

    return Edit("the negation removed", case, holds, word.i, replaced)


def _passive(case: Case, word: Word) -> Edit | None:
    if word.dep != "auxpass" or not _governs_peak(case, word):
        return None
    text = {"be": "have", "been": "", "being": "having", "is": "has", "are": "have"}.get(word.text.lower(), "had")

    def holds(new: Reparsed) -> bool:
        return new.keeps_peak() and not _has_dependent(new, word.head, "auxpass")

    return Edit("a passive made active", case, holds, word.i, {word.i: cased_like(word, text)})


def _subordinate_clause(case: Case, word: Word) -> Edit | None:
    introduces = word.dep == "mark" or word.tag == "WRB"
    if not introduces or case.words[word.head].dep != "advcl" or not _governs_peak(case, word):
        return None
    return _made_main("an adverbial clause made a main clause", case, word, "then")


def _relative_clause(case: Case, word: Word) -> Edit | None:
    if word.tag not in ("WDT", "WP") or case.words[word.head].dep != "relcl" or not _governs_peak(case, word):
        return None
    return _made_main("a relative clause made a main clause", case, word, "and it" if word.dep in _SUBJECTS else "and")


def _made_main(test: str, case: Case, word: Word, text: str) -> Edit:
    def holds(new: Reparsed) -> bool:
        return new.keeps_peak() and new[word.head].dep != case.words[word.head].dep

    return Edit(test, case, holds, word.i, {word.i: cased_like(word, text)})


def _subject(case: Case, word: Word) -> Edit | None:
    """The subject's phrase stays as it is, in a new clause that ends with it."""
    if word.dep not in _SUBJECTS or word.i not in case.tree.lineage(case.peak) or word.pos not in ("NOUN", "PROPN"):
        return None
    phrase = case.tree.phrase(word.i)
    first = next(case.words[i] for i in phrase if not case.words[i].text.isspace())
    opens = not any(earlier.text.isalnum() for earlier in case.words[: first.i])
    replaced = {later.i: "" for later in case.words[phrase[-1] + 1 :]}
    if opens and first.pos != "PROPN":
        replaced[first.i] = first.text.lower()
    inserted = {first.i: "We looked at" if opens else "we looked at"}

    def holds(new: Reparsed) -> bool:
        return new.keeps_peak() and new[word.i].dep in ("pobj", "dobj")

    return Edit("a subject made an object", case, holds, None, replaced, inserted)


def _bracket(case: Case, word: Word) -> Edit | None:
    is_closed = any(later.tag in ("-RRB-", "''") for later in case.words[word.i : case.peak])
    if word.tag not in _OPENERS or word.i == case.peak or is_closed:
        return None
    return Edit("an open bracket or quote removed", case, Reparsed.keeps_peak, word.i, {word.i: ""})


def _has_dependent(new: Reparsed, old: int, relation: str) -> bool:
    head = new[old].i
    return any(word.dep == relation and word.head == head for word in new.tree.words)


_BREAKS: list[Callable[[Case, Word], Edit | None]] = [
    _number,
    _negation,
    _passive,
    _subordinate_clause,
    _relative_clause,
    _subject,
    _bracket,
]
