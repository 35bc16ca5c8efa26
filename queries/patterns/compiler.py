"""Patterns as Cypher.

One MATCH never uses an edge twice, and in a tree that alone keeps two nodes from binding the same token. A
keyword's group is matched apart from the way to it, so its nodes can be any tokens.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, groupby

from syntaxlens.queries.patterns.nodes import DEPENDENCIES, GAPS, KEYWORDS, Label, Link, Node, Slot, places
from syntaxlens.queries.patterns.notation import quoted

_EDGES = {">": "-[:DEP]->", "<": "<-[:DEP]-", "+": "-[:NEXT]->", "-": "<-[:NEXT]-"}
_SHAPES = {"X": r"\p{Lu}", "x": r"[\p{L}&&[^\p{Lu}]]", "d": r"\p{Nd}"}
Cost = Callable[[str], float]  # the cost of starting a search from a lemma; infinite if that is not worth it


def _by_length(lemma: str) -> float:
    return 2.0 ** -len(lemma)  # the longer a word, the rarer it tends to be


def bindings(parts: Sequence[Node]) -> str:
    """Clauses that give a row for each way to bind the pattern anywhere in the graph: `peak`, `n1`, `n2` and so on."""
    return "\n".join([_anchor(parts, _by_length) or "MATCH (peak:Token)", *_clauses(parts)])


def firings(
    parts: Sequence[Node],
    sources: Sequence[str] | None,
    *,
    any_firing: bool = False,
    cost: Cost = _by_length,
) -> str:
    """Clauses that give a row for each binding and each `feature` with a `firing` on its `peak`.

    That firing is the peak of a strong context, unless `any_firing`. If `sources` is None, all are searched.
    """
    edge = f"MATCH (feature)-[firing:{'FIRES_ON' if any_firing else 'PEAKS_AT'}]->(peak)"
    conditions = [] if any_firing else ["firing.strong"]
    in_sources = [] if sources is None else [_one_of("feature.source", sources)]
    if anchor := _anchor(parts, cost):  # start from a word, through the index, and come to the features last
        return "\n".join([anchor, *_clauses(parts), "WITH *", edge + _where(conditions + in_sources)])
    if link := _indexed_brackets(parts):  # few of the tokens between them are peaks, so the rest is matched last
        rest = [part._replace(links=tuple(other for other in part.links if other != link)) for part in parts]
        peaks = [_between_anchor(*link.brackets), edge + _where(conditions + in_sources), "WITH DISTINCT *"]
        return "\n".join([*peaks, *_clauses(rest)])
    feature, chosen = "(feature:Feature)", []
    if sources is not None and len(sources) == 1:
        feature = f"(feature:Feature {{source: {quoted(sources[0])}}})"
    else:
        chosen += in_sources
    if not any_firing:  # a feature that is still being loaded has no list yet
        chosen += [f"coalesce(feature.peak_links CONTAINS {quoted(link)}, true)" for link in _peak_links(parts)]
    # Most peaks fail on their own token, so the edge's properties are read last.
    return "\n".join(
        [f"MATCH {feature}{_where(chosen)}", "WITH feature", edge, *_clauses(parts), f"WITH *{_where(conditions)}"]
    )


def striped(cypher: str) -> str | None:
    """Narrow a query that begins with `firings` to the features whose index is `$stripe` modulo `$stripes`.

    Returns None if the query starts from a word, and so does not go through the features.
    """
    is_by_feature = cypher.startswith("MATCH (feature:Feature")
    return f"MATCH (feature:Feature) WHERE feature.index % $stripes = $stripe\n{cypher}" if is_by_feature else None


def names(parts: Sequence[Node]) -> list[str]:
    """The Cypher variable of each node that a match binds, in the order of `places`."""
    numbers = count(1)
    return ["peak" if parent < 0 else f"n{next(numbers)}" for part in parts for _, parent, _ in places(part)]


def _clauses(parts: Sequence[Node]) -> list[str]:
    variables, others = iter(names(parts)), (f"other{n}" for n in count(1))
    return [_match(part, variables, others) for part in parts]


def _anchor(parts: Sequence[Node], cost: Cost) -> str | None:
    """A clause that finds the tokens of the pattern's cheapest lemma through the index, if it has such a lemma."""
    slots = [place.node.slot for part in parts for place in places(part)]
    indexed = [
        (sum(cost(label.value) for label in group), name, group)
        for name, slot in zip(names(parts), slots, strict=True)
        for group in slot
        if all(label.field == "lemma" for label in group)
    ]
    least, name, group = min(indexed, key=lambda entry: entry[0], default=(math.inf, "", ()))
    return f"MATCH ({name}:Token) WHERE {_any_of(name, group)}\nWITH {name}" if least < math.inf else None


def _indexed_brackets(parts: Sequence[Node]) -> Link | None:
    """A BETWEEN link of the peak whose brackets are lemmas, so that the index finds them."""
    links = (link for part in parts for link in part.links if link.step == "BETWEEN" and not link.negated)
    for link in links:
        if all(len(slot) == 1 and all(label.field == "lemma" for label in slot[0]) for slot in link.brackets):
            return link
    return None


def _between_anchor(opening: Slot, closing: Slot) -> str:
    """Clauses that bind `peak` to each token between brackets. Each window's brackets are listed only once."""
    is_between = _is_between("peak", "[each IN marks WHERE each.i < peak.i]", opening, closing, iter(["depth", "each"]))
    return (
        f"MATCH (mark:Token) WHERE {_any_of('mark', tuple(dict.fromkeys(opening[0] + closing[0])))}\n"
        "WITH mark MATCH (mark)-[:IN_SENTENCE]->()-[:IN_WINDOW]->(window)\n"
        "WITH window, mark ORDER BY mark.i\n"
        "WITH window, collect(mark {.i, .lemma}) AS marks\n"
        f"MATCH (window)<-[:IN_WINDOW]-()<-[:IN_SENTENCE]-(peak) WHERE peak.i > marks[0].i AND {is_between}\n"
        "WITH peak"
    )


def _peak_links(parts: Sequence[Node]) -> Iterator[str]:
    """What `Feature.peak_links` must contain: entries like `NOUN>amod:ADJ`, or the known part of one."""

    def pos(node: Node) -> str:
        return next((group[0].value for group in node.slot if len(group) == 1 and group[0].field == "pos"), "")

    for peak in parts:
        links = [
            f"{pos(peak)}{link.step[0]}{''.join(link.relations)}:{pos(link.node)}"
            for link in peak.links
            if link.binds and (len(link.relations) == 1 or link.step in ("+", "-"))
        ]
        yield from links
        if pos(peak) and not links:
            yield f" {pos(peak)}"


def _match(root: Node, variables: Iterator[str], others: Iterator[str]) -> str:
    """`variables` name the nodes that are bound, starting with the root, and `others` those inside subqueries."""
    bound, paths, gaps, conditions = [], [], [], list[str]()
    for node, parent, link in places(root):
        bound.append(name := next(variables))
        if link and link.step in GAPS:
            # A gap has a MATCH of its own, since two gaps can share an edge to their sentence.
            gaps.append(f"({bound[parent]})-[:IN_SENTENCE]->()<-[:IN_SENTENCE]-({name})")
        elif link:
            paths.append(f"({bound[parent]}){_EDGES[link.step[0]]}({name})")
        if link:
            conditions += _link_conditions(link, bound[parent], name)
        conditions += _fits(name, node.slot)
        conditions += [_test(name, link, others) for link in node.links if not link.binds]
    clauses = [", ".join(paths), *gaps] if paths else gaps or [f"({bound[0]})"]
    return "\n".join(f"MATCH {clause}" for clause in clauses) + _where(conditions)


def _link_conditions(link: Link, here: str, there: str) -> Iterator[str]:
    if link.relations:
        yield _one_of(f"{there if link.step[0] == '>' else here}.dep", link.relations)
    if link.step in GAPS or (link.step in DEPENDENCIES and link.step[1:]):
        yield f"{there}.i {'<' if link.step.endswith('-') else '>'} {here}.i"


def _test(name: str, link: Link, others: Iterator[str]) -> str:
    """The condition for a link that binds nothing: a negation, a keyword, or both."""
    if link.step == "BETWEEN":
        condition = _between(name, *link.brackets, others)
    elif link.step in KEYWORDS:
        head = next(others)
        found = phrase_heads(link.step, name, head, others)
        condition = f"EXISTS {{ {found} {_match(link.node, chain([head], others), others)} }}"
    else:
        present = Node((), (link._replace(negated=False),))
        condition = f"EXISTS {{ {_match(present, chain([name], others), others)} }}"
    return ("NOT " if link.negated else "") + condition.replace("\n", " ")


def reached(link: Link, token: str) -> str:
    """An expression for the list of tokens that a keyword or a gap leads to. BETWEEN stays on `token`, if it holds."""
    others = (f"other{n}" for n in count(1))
    if link.step == "BETWEEN":
        return f"CASE WHEN {_between(token, *link.brackets, others)} THEN [{token}] END"
    there = next(others)
    if link.step in KEYWORDS:
        found = phrase_heads(link.step, token, there, others)
    else:
        found = _match(Node((), (link,)), iter([token, there]), others)
    return f"COLLECT {{ {found} RETURN {there} }}"


def phrase_heads(keyword: str, token: str, head: str, others: Iterator[str]) -> str:
    """A MATCH that binds `head` to the head of each phrase that `token` is INSIDE, STARTS, ENDS or FOLLOWS."""
    if keyword == "INSIDE":
        return f"MATCH ({token})<-[:DEP*0..]-({head})"
    edge, beyond = next(others) if keyword == "FOLLOWS" else token, next(others)
    side = "<" if keyword == "STARTS" else ">"
    is_edge = f"NOT EXISTS {{ ({head})-[:DEP*0..]->({beyond}) WHERE {beyond}.i {side} {edge}.i }}"
    if keyword == "FOLLOWS":
        path = f"({token})<-[:NEXT*0..1]-({edge})<-[:DEP*0..]-({head})"
        return f'MATCH {path} WHERE ({edge} <> {token} OR {token}.pos = "PUNCT") AND {is_edge}'
    return f"MATCH ({token})<-[:DEP*0..]-({head}) WHERE {is_edge}"


def _between(name: str, opening: Slot, closing: Slot, others: Iterator[str]) -> str:
    window, sentence, mark = next(others), next(others), next(others)
    marks = (
        f"COLLECT {{ MATCH ({name})-[:IN_SENTENCE]->()-[:IN_WINDOW]->({window}) "
        f"MATCH ({window})<-[:IN_WINDOW]-({sentence})<-[:IN_SENTENCE]-({mark}) "
        f"WHERE {sentence}.i < {name}.i AND {mark}.i < {name}.i "
        f"AND ({_fills(mark, opening)} OR {_fills(mark, closing)}) "
        f"RETURN {mark} ORDER BY {mark}.i }}"
    )
    return _is_between(name, marks, opening, closing, others)


def _is_between(name: str, marks: str, opening: Slot, closing: Slot, others: Iterator[str]) -> str:
    """Go through `marks`, the window's earlier brackets in order, and count how many are open."""
    depth, each = next(others), next(others)
    change = f"CASE WHEN {depth} > 0 AND {_fills(each, closing)} THEN -1 WHEN {_fills(each, opening)} THEN 1 ELSE 0 END"
    is_open = f"reduce({depth} = 0, {each} IN {marks} | {depth} + {change}) > 0"
    return f"(NOT {_fills(name, opening)} AND NOT {_fills(name, closing)} AND {is_open})"


def _where(conditions: list[str]) -> str:
    return f"\nWHERE {' AND '.join(conditions)}" if conditions else ""


def _fills(name: str, slot: Slot) -> str:
    return f"({' AND '.join(_fits(name, slot)) or 'true'})"


def _fits(name: str, slot: Slot) -> list[str]:
    return [_any_of(name, group) for group in slot]


def _any_of(name: str, group: tuple[Label, ...]) -> str:
    tests = []
    for field, labels in groupby(group, key=lambda label: label.field):
        values = [label.value for label in labels]
        if field == "has":
            tests += [f"{name}.text CONTAINS {quoted(value)}" for value in values]
        elif field == "shape":
            tests += [f"{name}.text =~ {quoted(_shape_regex(value))}" for value in values]
        else:
            tests.append(_one_of(f"toLower({name}.text)" if field == "lower" else f"{name}.{field}", values))
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"


def _one_of(expression: str, values: Sequence[str]) -> str:
    return (
        f"{expression} = {quoted(values[0])}"
        if len(values) == 1
        else f"{expression} IN [{', '.join(map(quoted, values))}]"
    )


def _shape_regex(shape: str) -> str:
    """A regular expression for the words of a shape. Four equal characters in a shape stand for four or more."""
    if re.search(r"(?s)(.)\1{4}", shape) or any(c not in _SHAPES and (c.isalpha() or c.isdecimal()) for c in shape):
        return "(?!)"
    runs = [(character, len(list(run))) for character, run in groupby(shape)]
    return "".join((_SHAPES.get(c) or f"\\x{{{ord(c):x}}}") + ("{4,}" if n == 4 else f"{{{n}}}") for c, n in runs)
