"""Edits that change words and keep the structure. Each function yields tries, of which the first valid ones are run."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from syntaxlens.model.probe.edits import Case, Edit, Reparsed, cased_like
from syntaxlens.model.probe.material import Material

PEAK = "the peak replaced"
ELSEWHERE = "the peak put in another sentence"
EARLIER = "an earlier word replaced"
CONTENT = "the content words changed"
_CONTENT = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM")
_NEGATIVES = {"not", "n't", "no", "never", "neither", "nor"}  # to put one for another changes nothing
_NEAREST, _MOST_EARLIER = 2, 7  # words
_SAME_TREE = 0.8  # of the words up to the peak keep their heads


@dataclass
class Substitutions:
    material: Material
    random: Random

    def of_peak(self, case: Case, tries: int) -> Iterator[Edit]:
        for text, tag in self._others(case, case.peak, tries):
            yield self._replacement(PEAK, case, case.peak, text, tag)

    def of_word(self, case: Case, i: int, tries: int) -> Iterator[Edit]:
        for text, tag in self._others(case, i, tries):
            yield self._replacement(EARLIER, case, i, text, tag)

    def of_content(self, case: Case, tries: int) -> Iterator[Edit]:
        read = case.words[: case.peak + 1]
        content = [word.i for word in read if word.pos in _CONTENT and word.dep != "neg" and word.tag[0] != "W"]

        def holds(new: Reparsed) -> bool:
            kept = [new.keeps_head(word.i) and new[word.i].dep == word.dep for word in read]
            return kept[-1] and new.peak.tag == read[-1].tag and sum(kept) >= _SAME_TREE * len(kept)

        for _ in range(tries):
            if replaced := {i: text for i in content for text, _ in self._others(case, i, 1)}:
                yield Edit(CONTENT, case, holds, replaced=replaced)

    def elsewhere(self, case: Case, hosts: list[Case], tries: int) -> Iterator[Edit]:
        peak = case.words[case.peak]
        for host in self.random.sample(hosts, min(tries, len(hosts))):
            yield Edit(ELSEWHERE, case, lambda new: new.peak.text == peak.text, None, {host.peak: peak.text}, host=host)

    def _replacement(self, test: str, case: Case, i: int, text: str, tag: str) -> Edit:
        def holds(new: Reparsed) -> bool:
            if tag != case.words[i].tag:  # no other word has its tag, so the structure cannot stay the same
                return new[i].text == text
            # A negation's relation is its own, and the peak has to be replaced by something.
            keeps_relation = new[i].dep == case.words[i].dep or case.words[i].dep == "neg" or i == case.peak
            return new[i].tag == tag and keeps_relation and new.keeps_head(i) and new.keeps_peak()

        return Edit(test, case, holds, None if i == case.peak else i, {i: text})

    def _others(self, case: Case, i: int, count: int) -> list[tuple[str, str]]:
        """Other words with their tags: of the same tag and relation if there are enough, else as near as can be."""
        word, before = case.words[i], case.words[i - 1].text.lower() if i else ""
        found: dict[tuple[str, str], None] = {}
        for label in f"{word.tag} {word.dep}", word.tag, f"pos:{word.pos}":
            if len(found) >= count or (found and label.startswith("pos:")):
                break
            fitting = [
                (cased_like(word, text), tag)
                for text, lemma, tag in self.material.words.get(label, [])
                if lemma != word.lemma
                and not {lemma, word.lemma} <= _NEGATIVES
                and text.lower() != word.text.lower()
                and (before not in ("a", "an") or (text[0].lower() in "aeiou") == (before == "an"))
            ]
            found |= dict.fromkeys(self.random.sample(fitting, min(count, len(fitting))))
        return list(found)[:count]


def earlier_words(case: Case) -> list[int]:
    """The words that are tested one by one: the nearest to the peak in the text, and then the nearest in the tree."""
    words = [word.i for word in reversed(case.words[: case.peak]) if not word.text.isspace()]
    farther = sorted(words[_NEAREST:], key=lambda i: case.tree.distance(case.peak, i))
    return (words[:_NEAREST] + farther)[:_MOST_EARLIER]
