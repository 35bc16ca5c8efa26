"""Patterns said in plain English."""

import re
from collections.abc import Sequence

from syntaxlens.common.terminal import counted
from syntaxlens.queries.patterns.glossary import PARTS_OF_SPEECH, PHRASES, TAGS
from syntaxlens.queries.patterns.nodes import DEPENDENCIES, KEYWORDS, NEIGHBOURS, Label, Link, Node, Slot

_ANY = "a word"
_SIDES = {"-": "right after", "+": "right before", "..-": "somewhere after", "..+": "somewhere before"}
_PLACES = {"INSIDE": "inside", "STARTS": "at the start of", "ENDS": "at the end of", "FOLLOWS": "just after"}
_ORDERS = {"": "", "--": "earlier ", "++": "later "}
_FIELDS = {
    "text": "“{}” as written",
    "lower": "the form “{}”",
    "has": "a word containing “{}”",
}
_SHORT_NAMES = {
    "X": "an unclassified token",
    "CCONJ": "a coordinating word",
    "SCONJ": "a subordinator",
    "PUNCT": "a punctuation mark",
    "SPACE": "white space",
}
_CHARACTERS = {",": "a comma", ".": "a full stop", '"': "a quotation mark", "'": "a single quotation mark"}
_BRACKETS = {
    ("“(”", "“)”"): "in round brackets",
    ("“[”", "“]”"): "in square brackets",
    (_CHARACTERS['"'], _CHARACTERS['"']): "in quotation marks",
}
# Relations that read badly as "the NAME of": what the child is said to do to its head, and the head to its child.
_VERBS = {
    **dict.fromkeys(
        ["amod", "advmod", "compound", "nmod", "npadvmod", "nummod", "quantmod"], ("modifies", "modified by")
    ),
    **dict.fromkeys(["dep", "meta", "punct", "intj", "cc"], ("is attached to", "with")),
    "acl": ("heads a clause that describes", "described by a clause headed by"),
    "advcl": ("heads an adverbial clause of", "with an adverbial clause headed by"),
    "agent": ("introduces the agent of", "whose agent is introduced by"),
    "appos": ("is in apposition to", "renamed by"),
    "ccomp": ("heads the complement clause of", "with a complement clause headed by"),
    "conj": ("is coordinated with", "coordinated with"),
    "mark": ("opens the clause of", "whose clause opens with"),
    "neg": ("negates", "negated by"),
    "pcomp": ("heads the clause after", "with a clause headed by"),
    "pobj": ("is the object of", "whose object is"),
    "prep": ("depends on", "with a phrase that opens with"),
    "relcl": ("heads a relative clause on", "with a relative clause headed by"),
    "xcomp": ("completes", "completed by"),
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
    if name in ("an adjective", "an adverb", "a number"):
        name += " phrase"
    if head.slot:
        name += f" headed by {_slot(head.slot)}"
    governor, order = upward.node, upward.step[1:]
    side = {"": "of", "--": "after", "++": "before"}[order]
    if not upward.relations and not governor.slot and not head.slot:
        name = f"a part of {phrase(governor)}" + (f", {side} its head" if order else "")
    elif governor != Node():
        name += f" {side} {_node(governor)}"
    elif order:
        name += f" that comes {side} its governor"
    return _with_links(name, [link for link in head.links if link is not upward])


def keyword(link: Link) -> str:
    """Where a keyword's link says that a word stands: `at the end of a subject`."""
    if link.step == "BETWEEN":
        opening, closing = map(_slot, link.brackets)
        said = _BRACKETS.get((opening, closing), f"between {opening} and {closing}")
    else:
        said = f"{_PLACES[link.step]} {phrase(link.node)}"
    return f"not {said}" if link.negated else said


def _node(node: Node) -> str:
    return _with_links(_slot(node.slot), node.links)


def _with_links(name: str, links: Sequence[Link]) -> str:
    said = _links(links)
    if name.endswith("”") and said.startswith("that "):  # a word itself, and not a kind of word
        return f"{name} when it {said.removeprefix('that ')}"
    return f"{name} {said}".rstrip()


def _links(links: Sequence[Link]) -> str:
    """Short phrases, then clauses with a verb, then keywords. Commas keep each from being read as part of the last."""
    said = [
        _link(link) for link in sorted(links, key=lambda link: link.step in DEPENDENCIES) if link.step not in KEYWORDS
    ]
    keywords = [keyword(link) for link in links if link.step in KEYWORDS]
    clauses = [each for each in said if each.startswith(("that ", "whose "))]
    phrases = [each for each in said if each not in clauses]
    if phrases and clauses:
        clauses = [re.sub("^that ", "which ", each) for each in clauses]
    return ", ".join(_listed(each, "and") for each in (phrases, clauses, keywords) if each)


def _listed(items: Sequence[str], conjunction: str) -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else items[0]


def _link(link: Link) -> str:
    if link.step in NEIGHBOURS:
        return f"{_SIDES[link.step]} {_run(link)}"
    return _child(link) if link.step[0] == ">" else _head(link)


def _run(link: Link) -> str:
    """One side of a sequence, in the order of the text. Neighbouring words share their quotation marks."""
    said = _slot(link.node.slot)
    for onward in link.node.links:
        left, right = (_run(onward), said) if onward.step.endswith("-") else (said, _run(onward))
        if onward.step.startswith(".."):
            said = f"{left} and later {right}"
        elif re.search(r"(^| \+ )“[^“”]*”$", left) and re.match(r"“[^“”]*”($| \+ )", right):
            said = f"{left[:-1]} {right[1:]}"
        else:
            said = f"{left} + {right}"
    return said


def _child(link: Link) -> str:
    order = _ORDERS[link.step[1:]]
    if link.node == Node():
        return f"{'without' if link.negated else 'with'} {_with_article(order + _names(link))}"
    if link.negated:
        return f"without {_nested(link.node)} as its {order}{_names(link)}"
    if _slot(link.node.slot) == _with_article(_names(link)):  # not "whose determiner is a determiner"
        return f"with {_nested(link.node, order)}"
    if verbs := _verbs(link):
        return f"{verbs[1]} {_nested(link.node, order)}"
    if not link.relations:
        return f"with {_nested(link.node, order)} as a dependent"
    return f"whose {order}{_names(link)} is {_nested(link.node)}"


def _head(link: Link) -> str:
    verb, order = "that is not" if link.negated else "that is", _ORDERS[link.step[1:]]
    if link.node == Node() and not order:
        if re.search("(clause|phrase|complement)$", _names(link)):
            verb = "that does not head" if link.negated else "that heads"
        return f"{verb} {_with_article(_names(link))}"
    if not link.negated and (verbs := _verbs(link)):
        return f"that {verbs[0]} {_nested(link.node, order)}"
    return f"{verb} {'the' if link.relations else 'a'} {_names(link)} of {_nested(link.node, order)}"


def _verbs(link: Link) -> tuple[str, str] | None:
    return _VERBS.get(link.relations[0]) if len(link.relations) == 1 else None


def _nested(node: Node, order: str = "") -> str:
    """Brackets keep a node's own links apart from those of the word that it hangs on."""
    name = _with_article(order + re.sub(r"^an? ", "", _slot(node.slot))) if order else _slot(node.slot)
    return f"{name} ({re.sub('^that ', 'which ', _links(node.links))})" if node.links else name


def _names(link: Link) -> str:
    return " or ".join(PHRASES.get(relation, f"“{relation}”") for relation in link.relations) or "dependent"


def _slot(slot: Slot) -> str:
    words_first = sorted(without_implied(slot), key=lambda group: group[0].field in ("pos", "tag"))
    return " as ".join(_listed(list(dict.fromkeys(map(_label, group))), "or") for group in words_first) or _ANY


def without_implied(slot: Slot) -> Slot:
    """Leave out a part of speech that the name of a fine tag says already."""
    if any(all(label.field == "tag" and label.value in TAGS for label in group) for group in slot):
        return tuple(group for group in slot if any(label.field != "pos" for label in group))
    return slot


def _label(label: Label) -> str:
    field, value = label
    if field == "pos":
        return _SHORT_NAMES.get(value) or PARTS_OF_SPEECH[value].partition(":")[0]
    if field == "tag":
        return TAGS.get(value, f"a word tagged {value}")
    if field == "shape":
        return f"a word of {shape(value)}"
    if value.isspace():
        return "a line break" if "\n" in value else "white space"
    if field == "lemma" and value in _CHARACTERS:
        return _CHARACTERS[value]
    return _FIELDS.get(field, "“{}”").format(value)


def shape(value: str) -> str:
    """A word's shape, such as `dd`, in plain words. Four equal characters in a shape stand for four or more."""
    if len(set(value)) == 1 and (unit := {"x": "small letter", "X": "capital", "d": "digit"}.get(value[0])):
        return f"4+ {unit}s" if len(value) == 4 else counted(len(value), unit)
    return f"the form {value.translate(str.maketrans('Xxd', 'Aa0'))}"


def _with_article(name: str) -> str:
    return f"an {name}" if name.lstrip("“")[0] in "aeiou" else f"a {name}"
