"""Few features have just the same construction, so the map colours them by its main part."""

import re

from syntaxlens.queries.patterns import Pattern, glossary, plain_words
from syntaxlens.queries.patterns.nodes import DEPENDENCIES, KEYWORDS, Link, Node


def group_of(construction: str) -> str:
    """In plain words: the phrase or brackets that the peak stands in, else its fine tag, else its first relation."""
    parts = Pattern.parse(construction).parts
    links = [link for part in parts for link in part.links]
    if keyword := next((link for link in links if link.step in KEYWORDS), None):
        return plain_words.keyword(keyword if keyword.step == "BETWEEN" else keyword._replace(node=_role(keyword.node)))
    if tags := [label.value for part in parts for group in part.slot for label in group if label.field == "tag"]:
        return " or ".join(map(glossary.tag_name, sorted(set(tags))))
    if dependency := next((link for link in links if link.step in DEPENDENCIES), None):
        return re.sub("^a word (that (is|heads) )?", "", plain_words.describe([Node((), (_bare(dependency),))]))
    return "after another word"


def _role(head: Node) -> Node:
    """The head of a phrase with only its first named relation, looking further up where its own has no name."""
    for link in head.links:
        if link.relations:
            return Node((), (_bare(link),))
    return _role(head.links[0].node) if head.links else head


def _bare(link: Link) -> Link:
    return Link("<" if link.step[0] == "<" else ">", link.relations[:1], Node(), link.negated)
