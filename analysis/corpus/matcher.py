"""Any pattern matched on a corpus, by backtracking. It is for when there are too many patterns to ask Cypher each."""

from collections.abc import Iterator

import numpy as np

from syntaxlens.analysis.corpus.corpus import COLUMNS, Corpus
from syntaxlens.analysis.corpus.trees import Trees, follow
from syntaxlens.analysis.jit import compiled, inner
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.nodes import KEYWORDS, Link, Node, Place, places

_DEP, _HAS, _AMONG = -1, -2, -3  # tests of something other than a column of labels


def matches(corpus: Corpus, pattern: Pattern, peaks: np.ndarray) -> np.ndarray:
    """The tokens among `peaks` at which the pattern holds."""
    for part in pattern.parts:
        peaks = peaks[bind(corpus, part, peaks)[:, 0] >= 0]
    return peaks


def search(corpus: Corpus, pattern: Pattern) -> np.ndarray:
    """All the tokens at which the pattern holds, ascending. It starts from the rarest word at a known offset.

    The peak's own relation serves as such a word. With neither, it starts from the phrases that the peak is inside.
    """
    links = [link for part in pattern.parts for link in part.links if not link.negated]
    starts = [
        ([corpus.tokens_with(label) for label in group], offset)
        for part in pattern.parts
        for node, offset in _at_fixed_offsets(part, 0)
        for group in node.slot
    ]
    starts += [
        ([corpus.tokens_with(("dep", relation)) for relation in link.relations], 0)
        for link in links
        if link.step[0] == "<" and link.relations
    ]
    if starts:
        tokens, offset = min(starts, key=lambda start: sum(map(len, start[0])))
        is_start = np.zeros(len(corpus), bool)
        is_start[np.concatenate(tokens)] = True  # quicker than sorting, since a part of speech has millions of tokens
        peaks = np.flatnonzero(is_start) - offset
        return matches(corpus, pattern, peaks[(peaks >= 0) & (peaks < len(corpus))])
    if inside := next((link for link in links if link.step == "INSIDE"), None):
        return matches(corpus, pattern, _spanned(corpus, search(corpus, Pattern((inside.node,)))))
    return matches(corpus, pattern, np.arange(len(corpus)))


def _spanned(corpus: Corpus, heads: np.ndarray) -> np.ndarray:
    """All the tokens from the first to the last of each head's phrase, ascending."""
    opened = np.zeros(len(corpus) + 1, np.int32)
    np.add.at(opened, corpus.trees.first[heads], 1)
    np.add.at(opened, corpus.trees.last[heads] + 1, -1)
    return np.flatnonzero(opened.cumsum(dtype=np.int32))


def _at_fixed_offsets(node: Node, offset: int) -> Iterator[tuple[Node, int]]:
    yield node, offset
    for link in node.links:
        if link.step in ("+", "-"):
            yield from _at_fixed_offsets(link.node, offset + (1 if link.step == "+" else -1))


def bind(corpus: Corpus, root: Node, peaks: np.ndarray) -> np.ndarray:
    """For each peak, the tokens that the first match binds to `places(root)`, or -1s."""
    found = places(root)
    groups: list[list[list[tuple[int, int, int]]]] = [[] for _ in found]  # each place must pass one test of each group
    needles, allowed = bytearray(), np.zeros(0, np.int32)
    for number, (node, parent, link) in enumerate(found):
        if link and link.relations:
            child = number if link.step[0] == ">" else parent
            groups[child].append([(_DEP, corpus.code("dep", relation), 0) for relation in link.relations])
        for group in node.slot:
            groups[number].append(tests := [])
            for field, value in group:
                if field == "has":
                    tests.append((_HAS, len(needles), len(value.encode())))
                    needles += value.encode()
                else:
                    tests.append((COLUMNS.index(field), corpus.code(field, value), 0))
        for tested in (link for link in node.links if not link.binds):
            # Such a link looks only at the token that it hangs on, so it can be settled beforehand.
            tokens = _candidates(corpus, found, number, peaks)
            passed = tokens[_passes(corpus, tested, tokens)].astype(np.int32)
            groups[number].append([(_AMONG, len(allowed), len(passed))])
            allowed = np.append(allowed, passed)
    nodes, table = [], list[tuple[int, ...]]()
    for (_, parent, link), own in zip(found, groups, strict=True):
        first = len(table)
        table += [(*test, n == len(group) - 1) for group in own for n, test in enumerate(group)]
        nodes.append((parent, corpus.step_code(link.step) if link else 0, first, len(table)))
    return _bind(
        corpus.trees,
        np.array(nodes, np.int32),
        np.array(table, np.int32).reshape(-1, 4),
        np.frombuffer(needles, np.uint8),
        allowed,
        peaks.astype(np.int32, copy=False),
    )


def _candidates(corpus: Corpus, found: list[Place], number: int, peaks: np.ndarray) -> np.ndarray:
    """The tokens that a place could be bound to, ascending."""
    _, parent, link = found[number]
    if link is None:
        return np.sort(peaks)
    return np.unique(corpus.step(corpus.start_walk(_candidates(corpus, found, parent, peaks)), link.step).token)


def _passes(corpus: Corpus, link: Link, tokens: np.ndarray) -> np.ndarray:
    """Whether each token passes a link that binds nothing: a negation, a keyword, or both."""
    if link.step == "BETWEEN":
        holds = corpus.is_between(*link.brackets)[tokens]
    elif link.step in KEYWORDS:
        heads = corpus.step(corpus.start_walk(tokens), link.step)
        holds = np.zeros(len(tokens), bool)
        holds[heads.origin[bind(corpus, link.node, heads.token)[:, 0] >= 0]] = True
    else:
        holds = bind(corpus, Node((), (link._replace(negated=False),)), tokens)[:, 0] >= 0
    return ~holds if link.negated else holds


@compiled
def _bind(
    trees: Trees,
    nodes: np.ndarray,
    tests: np.ndarray,
    needles: np.ndarray,
    allowed: np.ndarray,
    peaks: np.ndarray,
) -> np.ndarray:
    result = np.full((len(peaks), len(nodes)), -1, np.int32)
    bound = np.zeros(len(nodes) + 1, np.int32)
    for row in range(len(peaks)):
        place, bound[0] = 0, -1
        while 0 <= place < len(nodes):
            start = bound[nodes[place, 0]] if place else peaks[row]
            token = bound[place] = follow(trees, start, nodes[place, 1], bound[place])
            if token < 0:
                place -= 1
                continue
            fits, satisfied = True, False
            for earlier in range(place):
                fits = fits and bound[earlier] != token
            for n in range(nodes[place, 2], nodes[place, 3]):
                kind, value = tests[n, 0], tests[n, 1]
                if satisfied or not fits:
                    pass
                elif kind >= 0:
                    satisfied = trees.labels[trees.word[token], kind] == value
                elif kind == _DEP:
                    satisfied = trees.dep[token] == value
                elif kind == _AMONG:
                    found = value + np.searchsorted(allowed[value : value + tests[n, 2]], token)
                    satisfied = found < value + tests[n, 2] and allowed[found] == token
                else:
                    satisfied = _contains(trees, trees.word[token], needles[value : value + tests[n, 2]])
                if tests[n, 3]:  # the last of its group
                    fits, satisfied = fits and satisfied, False
            if fits:
                place += 1
                bound[place] = -1
        if place > 0:
            result[row] = bound[:-1]
    return result


@inner
def _contains(trees: Trees, word: int, needle: np.ndarray) -> bool:
    for start in range(trees.first_byte[word], trees.first_byte[word + 1] - len(needle) + 1):
        same = 0
        while same < len(needle) and trees.text[start + same] == needle[same]:
            same += 1
        if same == len(needle):
            return True
    return False
