"""Reading and writing the pattern notation."""

import json
import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NoReturn, cast, get_args

from syntaxlens.common.errors import InputError, suggestion
from syntaxlens.queries.patterns.glossary import PARTS_OF_SPEECH, TAGS
from syntaxlens.queries.patterns.nodes import (
    GAPS,
    KEYWORDS,
    NEIGHBOURS,
    REVERSE,
    Field,
    Label,
    Link,
    Node,
    Slot,
    Step,
    between,
    chain,
    places,
)

MAX_NODES = 20
GAP = "..."
_STRING = re.compile(r'(?:(\w+):)?("(?:[^"\\]|\\.)*")')
_WORD = re.compile(r"\w[\w'’-]*")
_LINK = re.compile(r"(!?)([<>](?:--|\+\+)?)\s*([\w:]+(?:\|[\w:]+)*)?")
_KEYWORD = re.compile(rf"(!?)\s*({'|'.join(KEYWORDS)})\b")
_GAP = re.compile(r"\.\.\.|…")
_BARE_TAG = re.compile(r"tag:(\w+)(\$?)")
_BEFORE_HEAD = "nsubj csubj expl mark aux neg case det poss nummod advmod amod compound".split()  # noqa: SIM905
_AND = re.compile(r"AND\b")


class PatternError(InputError):
    def __init__(self, text: str, position: int, problem: str) -> None:
        super().__init__(f"{problem}\n  {text}\n  {' ' * position}^")
        self.position, self.problem = position, problem


def write(parts: Sequence[Node]) -> str:
    return " AND ".join(reading(part) if part.is_sequence else _write_tree(part, True) for part in parts)


def reading(root: Node, offsets: Sequence[float] | None = None, gaps: Collection[int] | None = None) -> str:
    """The nodes in word order, and then the peak's keywords. A reading is itself a pattern.

    A gap is marked before each word whose position is in `gaps`. By default those are the gaps of a sequence.
    """
    gaps = gaps_of(root) if gaps is None else gaps
    said = " ".join(f"{GAP} {word}" if n in gaps else word for n, word in enumerate(words(root, offsets)))
    keywords = tuple(link for link in root.links if link.step in KEYWORDS)
    if not keywords:
        return said
    if len(places(root)) == 1:
        return _write_tree(Node(root.slot, keywords), True)
    return f"{said} AND {_write_tree(Node((), keywords), True)}"


def gaps_of(root: Node) -> set[int]:
    """The positions, in word order, of the words of a sequence that come after a gap."""
    order = word_order(root)
    return {
        max(order.index(n), order.index(parent))
        for n, (_, parent, link) in enumerate(places(root))
        if link and link.step in GAPS
    }


def words(root: Node, offsets: Sequence[float] | None = None) -> list[str]:
    """The nodes in word order. `offsets` gives each place's distance from the peak, where that was measured."""
    found = places(root)
    return [write_slot(found[n].node.slot, n == 0) for n in word_order(root, offsets)]


def word_order(root: Node, offsets: Sequence[float] | None = None) -> list[int]:
    if offsets is None:
        offsets = []
        for _, parent, link in places(root):
            offsets.append(0 if link is None else offsets[parent] + _usual_distance(link))
    return sorted(range(len(offsets)), key=offsets.__getitem__)


def _usual_distance(link: Link) -> float:
    """Roughly how far a link leads in English. _BEFORE_HEAD has the children that precede their head, in order."""
    if link.step in NEIGHBOURS:
        return 1 if link.step.endswith("+") else -1
    relation = link.relations[0] if link.relations else ""
    distance = next((n / 10 - 1.5 for n, name in enumerate(_BEFORE_HEAD) if relation.startswith(name)), 2.0)
    if order := link.step[1:]:
        return abs(distance) if order == "++" else -abs(distance)
    return distance if link.step == ">" else -distance


@lru_cache(1 << 16)
def write_slot(slot: Slot, is_peak: bool = False) -> str:
    text = "&".join("|".join(map(_write_label, group)) for group in slot) or "_"
    return f"[{text}]" if is_peak else text


def quoted(value: str) -> str:
    """A JSON string in which all that is invisible is spelled out. Cypher reads it the same way."""
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in json.dumps(value, ensure_ascii=False))


def _write_label(label: Label) -> str:
    field, value = label
    if field == "pos" or (field == "lemma" and value.isalpha() and value.islower()):
        return value
    if field == "tag" and value.isalnum():
        return f"tag:{value}"
    return quoted(value) if field == "lemma" else f"{field}:{quoted(value)}"


def _write_tree(node: Node, is_peak: bool) -> str:
    parts = [write_slot(node.slot, is_peak)]
    for link in node.links:
        relations = "" if link.step in KEYWORDS else "|".join(link.relations) or "_"
        parts.append(f"{'!' if link.negated else ''}{link.step}{relations}")
        if link.step == "BETWEEN":
            parts += map(write_slot, link.brackets)
        else:
            target = _write_tree(link.node, False)
            parts.append(f"({target})" if link.node.links else target)
    return " ".join(parts)


def read(text: str) -> tuple[Node, ...]:
    return _Reader(text).parts()


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._at, self._nodes = text, 0, 0

    def parts(self) -> tuple[Node, ...]:
        parts = [self._part()]
        while self._take(_AND):
            parts.append(self._part())
        if self._next():
            self._fail(
                "A pattern is a sequence or a tree. Join one of each with AND."
                if self._next() not in ")]"
                else "This bracket closes nothing."
            )
        return tuple(parts)

    def _part(self) -> Node:
        self._next()
        start, self._peak = self._at, cast(Node | None, None)
        nodes, gaps = [self._group(0)], set[int]()
        while not nodes[0].links and not self._ends_sequence():
            if self._take(_GAP):
                gaps.add(len(nodes))
            nodes.append(self._node())
        if self._peak is None:
            if len(nodes) == 1 and not nodes[0].links:
                return nodes[0]
            self._fail("Put the word on which the feature peaks in square brackets, as in `too [ADJ]`.", start)
        if len(nodes) > 1:
            peak = next(n for n, node in enumerate(nodes) if node is self._peak)
            return chain([node.slot for node in nodes], peak, gaps)
        return self._from_peak(nodes[0], ()) or self._fail("The peak cannot stand after `!` or a keyword.", start)

    def _ends_sequence(self) -> bool:
        is_link = self._next() in ("", "<", ">", "!", ")", "]")
        return is_link or any(regex.match(self._text, self._at) for regex in (_AND, _KEYWORD))

    def _from_peak(self, node: Node, above: tuple[Link, ...]) -> Node | None:
        """The same tree, hung on its peak. `above` leads back to where the writer started."""
        if node is self._peak:
            return Node(node.slot, node.links + above)
        for n, link in enumerate(node.links):
            rest = Node(node.slot, node.links[:n] + node.links[n + 1 :] + above)
            if link.binds and (found := self._from_peak(link.node, (Link(REVERSE[link.step], link.relations, rest),))):
                return found
        return None

    def _group(self, depth: int) -> Node:
        head = self._target(depth)
        links = []
        while match := self._take(_LINK) or self._take(_KEYWORD):
            links.append(self._link(match, depth)._replace(negated=bool(match[1])))
        node = Node(head.slot, head.links + tuple(links))
        if head is self._peak:
            self._peak = node
        return node

    def _link(self, match: re.Match[str], depth: int) -> Link:
        step = cast(Step, match[2])
        if step == "BETWEEN":
            return between(self._slot(), self._slot())
        if step in KEYWORDS:
            return Link(step, (), self._target(depth))
        if match[3] and match.start(3) > match.end(2) and self._next() in ("", ")"):  # as in `[ADJ] > very`
            self._fail(f"Name the relation first, as in {step}nsubj, or write {step}_ for any.", match.start(3))
        if not match[3]:
            self._fail(f"Name the relation, as in {step}nsubj, or write {step}_ for any.", match.end())
        return Link(step, () if "_" in match[3].split("|") else tuple(match[3].split("|")), self._target(depth))

    def _target(self, depth: int) -> Node:
        if not self._skip("("):
            return self._node()
        if depth > MAX_NODES:
            self._fail("These brackets nest too deeply.")
        node = self._group(depth + 1)
        return node if self._skip(")") else self._fail("A `)` is missing here.")

    def _node(self) -> Node:
        self._nodes += 1
        if self._nodes > MAX_NODES:
            self._fail(f"A pattern can have {MAX_NODES} nodes.")
        if not self._skip("["):
            return Node(self._slot())
        if self._peak is not None:
            self._fail("A pattern has one peak, and this is a second.", self._at - 1)
        self._peak = Node(self._slot())
        return self._peak if self._skip("]") else self._fail("A `]` is missing here. The peak is one word.")

    def _slot(self) -> Slot:
        groups = [[self._label()]]
        while (operator := self._next()) in ("|", "&"):
            self._at += 1
            if operator == "&":
                groups.append([])
            groups[-1].append(self._label())
        return tuple(tuple(filter(None, group)) for group in groups if None not in group)

    def _label(self) -> Label | None:
        if match := self._take(_STRING):
            field = match[1] or "lemma"
            if field not in get_args(Field):
                self._fail(f"There is no `{field}:`.{suggestion(field, get_args(Field))}", match.start())
            try:
                value = json.loads(match[2], strict=False)
                value.encode()
            except ValueError:
                self._fail("This is not a JSON string. Write a backslash as \\\\.", match.start(2))
            if field == "pos" and value not in PARTS_OF_SPEECH:
                self._no_such_tag(value, match.start())
            return Label(cast(Field, field), value.lower() if field in ("lemma", "lower") else value)
        if match := self._take(_BARE_TAG):
            if match[2]:
                self._fail(f'Put this tag in quotes: tag:"{match[1]}$".', match.start())
            return Label("tag", match[1])
        if _GAP.match(self._text, self._at):
            self._fail("A gap stands between two words of a sequence, as in `not ... [any]`.")
        if not (match := self._take(_WORD)):
            hint = "This quote is not closed." if self._next() == '"' else 'Put punctuation in quotes, as in ",".'
            self._fail(f"A word, a part of speech or _ should stand here. {hint if self._next() else ''}".strip())
        word = match[0]
        if word in PARTS_OF_SPEECH:
            return Label("pos", word)
        if word.isupper() and len(word) > 1 and word != "ANY":  # which is how the app shows `_`
            self._no_such_tag(word, match.start())
        return None if word in ("_", "ANY") else Label("lemma", word.lower())

    def _no_such_tag(self, word: str, position: int) -> NoReturn:
        if word in TAGS:
            self._fail(f"{word} is a fine tag. Write tag:{word}.", position)
        if word in KEYWORDS:
            self._fail(f"{word} comes after a word, as in `[_] INSIDE (_ <relcl _)`.", position)
        listed = f" They are {', '.join(PARTS_OF_SPEECH)}."
        close = suggestion(word, [*PARTS_OF_SPEECH, *KEYWORDS]) or suggestion(word[:3], PARTS_OF_SPEECH)
        self._fail(
            f"{word} is not a part of speech.{close or listed} Write words in lower case.",
            position,
        )

    def _next(self) -> str:
        while self._text[self._at : self._at + 1].isspace():
            self._at += 1
        return self._text[self._at : self._at + 1]

    def _skip(self, character: str) -> bool:
        found = self._next() == character
        if found:
            self._at += 1
        return found

    def _take(self, regex: re.Pattern[str]) -> re.Match[str] | None:
        self._next()
        if match := regex.match(self._text, self._at):
            self._at = match.end()
        return match

    def _fail(self, problem: str, position: int | None = None) -> NoReturn:
        raise PatternError(self._text, self._at if position is None else position, problem)
