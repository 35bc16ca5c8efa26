"""Patterns as Cypher.

One MATCH never uses an edge twice, and in a tree that alone keeps two nodes from binding the same token.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, groupby

from syntaxlens.queries.patterns.nodes import Label, Node, Slot, places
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
    if anchor := _anchor(parts, cost):  # start from a word, through the index, and come to the features last
        conditions += [] if sources is None else [_one_of("feature.source", sources)]
        return "\n".join([anchor, *_clauses(parts), "WITH *", edge + _where(conditions)])
    feature, chosen = "(feature:Feature)", []
    if sources is not None and len(sources) == 1:
        feature = f"(feature:Feature {{source: {quoted(sources[0])}}})"
    elif sources is not None:
        chosen.append(_one_of("feature.source", sources))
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
    variables, absent = iter(names(parts)), (f"absent{n}" for n in count(1))
    return [_match(part, variables, absent) for part in parts]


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


def _peak_links(parts: Sequence[Node]) -> Iterator[str]:
    """What `Feature.peak_links` must contain: entries like `NOUN>amod:ADJ`, or the known part of one."""

    def pos(node: Node) -> str:
        return next((group[0].value for group in node.slot if len(group) == 1 and group[0].field == "pos"), "")

    for peak in parts:
        links = [
            f"{pos(peak)}{link.step}{''.join(link.relations)}:{pos(link.node)}"
            for link in peak.links
            if not link.negated and len(link.relations) == (link.step in "<>")
        ]
        yield from links
        if pos(peak) and not links:
            yield f" {pos(peak)}"


def _match(root: Node, variables: Iterator[str], absent: Iterator[str]) -> str:
    bound, paths, conditions = [], [], []
    for node, parent, link in places(root):
        bound.append(name := next(variables))
        if link:
            paths.append(f"({bound[parent]}){_EDGES[link.step]}({name})")
            if link.relations:
                conditions.append(_one_of(f"{name if link.step == '>' else bound[parent]}.dep", link.relations))
        conditions += _fits(name, node.slot)
        for negated in (link for link in node.links if link.negated):
            inner = _match(Node((), (negated._replace(negated=False),)), chain([name], absent), absent)
            conditions.append(f"NOT EXISTS {{ {' '.join(inner.splitlines())} }}")
    return f"MATCH {', '.join(paths) or f'({bound[0]})'}{_where(conditions)}"


def _where(conditions: list[str]) -> str:
    return f"\nWHERE {' AND '.join(conditions)}" if conditions else ""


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
