"""Patterns said in plain English."""

import re
from collections.abc import Sequence

from syntaxlens.queries.patterns.glossary import PARTS_OF_SPEECH, PHRASES, TAGS
from syntaxlens.queries.patterns.nodes import NEIGHBOURS, Label, Link, Node, Slot

_ANY = "a word"
_SIDES = {"-": "right after", "+": "right before", "..-": "somewhere after", "..+": "somewhere before"}
_PLACES = {"INSIDE": "inside", "STARTS": "at the start of", "ENDS": "at the end of", "FOLLOWS": "just after"}
_ORDERS = {"": "", "--": "earlier ", "++": "later "}
_FIELDS = {
    "text": "“{}” as written",
    "lower": "the form “{}”",
    "shape": "a word shaped like “{}”",
    "has": "a word with “{}” in it",
}


def describe(parts: Sequence[Node]) -> str:
    slot = tuple(dict.fromkeys(group for part in parts for group in part.slot))
    return _node(Node(slot, tuple(link for part in parts for link in part.links)))


def phrase(head: Node) -> str:
    """What the phrase of a keyword's group is called: `a relative clause`."""
    upward = next((link for link in head.links if link.step[0] == "<" and link.binds), None)
    if upward is None:
        return f"the phrase of {_node(head)}" if head.slot else _with_links("a phrase", head.links)
    name = _with_article(_names(upward)) if upward.relations else "a phrase"
    if head.slot:
        name += f" headed by {_slot(head.slot)}"
    governor, order = upward.node, upward.step[1:]
    side = {"": "of", "--": "after", "++": "before"}[order]
    if not upward.relations and not governor.slot and not head.slot:
        name = f"the part, {side} its head, of {phrase(governor)}" if order else f"a part of {phrase(governor)}"
    elif governor != Node():
        name += f" {side} {_node(governor)}"
    elif order:
        name += f" {side} its governor"
    return _with_links(name, [link for link in head.links if link is not upward])


def _node(node: Node) -> str:
    return _with_links(_slot(node.slot), node.links)


def _with_links(name: str, links: Sequence[Link]) -> str:
    return f"{name} {', and '.join(map(_link, links))}" if links else name


def _link(link: Link) -> str:
    if link.step in NEIGHBOURS:
        return f"{_SIDES[link.step]} {_run(link)}"
    if link.step[0] in "<>":
        return _child(link) if link.step[0] == ">" else _head(link)
    if link.step == "BETWEEN":
        said = "between {} and {}".format(*map(_slot, link.brackets))
    else:
        said = f"{_PLACES[link.step]} {phrase(link.node)}"
    return f"not {said}" if link.negated else said


def _run(link: Link) -> str:
    """One side of a sequence, in the order of the text."""
    said = _slot(link.node.slot)
    for onward in link.node.links:
        joint = ", later " if onward.step.startswith("..") else ", then "
        said = joint.join([_run(onward), said] if onward.step.endswith("-") else [said, _run(onward)])
    return said


def _child(link: Link) -> str:
    name, opening = _ORDERS[link.step[1:]] + _names(link), "without" if link.negated else "with"
    if link.node == Node():
        return f"{opening} {_with_article(name)}"
    return f"{opening} {_nested(link.node)} as its {name}"


def _head(link: Link) -> str:
    verb, order = "that is not" if link.negated else "that is", _ORDERS[link.step[1:]]
    if link.node == Node() and not order:
        return f"{verb} {_with_article(_names(link))}"
    governor = _nested(link.node)
    if order:
        governor = _with_article(order + re.sub(r"^an? ", "", governor))
    return f"{verb} the {_names(link)} of {governor}"


def _nested(node: Node) -> str:
    """Brackets keep a node's own links apart from those of the word that it hangs on."""
    return f"{_slot(node.slot)} ({', and '.join(map(_link, node.links))})" if node.links else _slot(node.slot)


def _names(link: Link) -> str:
    return " or ".join(PHRASES.get(relation, f"“{relation}”") for relation in link.relations) or "dependent"


def _slot(slot: Slot) -> str:
    fields = {group[0].field for group in slot}
    if any(label.field == "tag" and label.value in TAGS for group in slot for label in group) and "pos" in fields:
        slot = tuple(group for group in slot if group[0].field != "pos")  # the fine tag says it already
    words_first = sorted(slot, key=lambda group: group[0].field in ("pos", "tag"))
    return " as ".join(" or ".join(map(_label, group)) for group in words_first) or _ANY


def _label(label: Label) -> str:
    field, value = label
    if field == "pos":
        return "an unclassified token" if value == "X" else PARTS_OF_SPEECH[value].partition(":")[0]
    if field == "tag":
        return TAGS.get(value, f"a word tagged {value}")
    if value.isspace():
        return "a line break" if "\n" in value else "white space"
    return _FIELDS.get(field, "“{}”").format(value)


def _with_article(name: str) -> str:
    return f"an {name}" if name[0] in "aeiou" else f"a {name}"
