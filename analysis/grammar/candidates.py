"""The atoms that a construction can be made of, listed for one token. No catalogue and no language is assumed."""

import numpy as np

from syntaxlens.analysis.corpus.packed_atoms import (
    BETWEEN,
    BRACKETS,
    KEYWORD_SHIFT,
    LEMMA,
    TAG,
    Postings,
    label_of,
    with_keyword,
)
from syntaxlens.analysis.corpus.trees import (
    ARGUMENT_BITS,
    DOWN_EARLIER,
    ENDS,
    FOLLOWS,
    INSIDE,
    STARTS,
    STEP_BITS,
    UP_EARLIER,
    Trees,
    follow,
    ordered_step,
    step_between,
)
from syntaxlens.analysis.jit import inlined, inner

# What a relation can be in a construction. A MARKER, such as a negation, colours all of its head's phrase.
UNUSED, PLAIN, MARKER = range(3)
_ROLES = {
    # These hold between neighbours, or where the parser gave up. They tell of names and layout, not of grammar.
    **dict.fromkeys(["dep", "punct", "compound", "flat", "goeswith", "fixed", "meta", "list", "ROOT"], UNUSED),
    **dict.fromkeys(["mark", "neg", "aux", "auxpass", "aux:pass", "expl", "preconj"], MARKER),
}
MOST_ATOMS = 256  # for one token
_EARLIER_CHILDREN = DOWN_EARLIER << ARGUMENT_BITS
_PAIRS = len(BRACKETS)


def roles(relations: list[str]) -> np.ndarray:
    return np.array([_ROLES.get(relation, PLAIN) for relation in relations], np.int8)


@inner
def atoms_of(trees: Trees, postings: Postings, role: np.ndarray, token: int, out: np.ndarray) -> int:
    """Write the atoms that hold at a token, and return their number. Some may be given twice."""
    out[0], count = label_of(trees, postings, token, TAG), 1
    for pair in range(_PAIRS):
        if postings.brackets[token] >> pair & 1:
            count = _add(out, count, BETWEEN << KEYWORD_SHIFT | pair, postings.anything)
    child = trees.first_child[token]
    while child >= 0:
        if role[trees.dep[child]]:
            count = _add_link(trees, postings, out, count, ordered_step(trees, token, child), child, token)
        child = trees.next_sibling[child]
    head = trees.head[token]
    if head >= 0 and role[trees.dep[token]]:
        up = ordered_step(trees, token, head)
        count = _add_link(trees, postings, out, count, up, head, token)
        if trees.head[head] >= 0 and role[trees.dep[head]]:
            path = up | ordered_step(trees, head, trees.head[head]) << STEP_BITS
            count = _add_link(trees, postings, out, count, path, trees.head[head], min(token, head))
        sibling = follow(trees, head, _EARLIER_CHILDREN, -1)
        while sibling >= 0:
            if sibling != token and role[trees.dep[sibling]]:
                path = up | ordered_step(trees, head, sibling) << STEP_BITS
                count = _add_link(trees, postings, out, count, path, sibling, token)
            sibling = follow(trees, head, _EARLIER_CHILDREN, sibling)
    for keyword in (INSIDE, STARTS, ENDS, FOLLOWS):
        phrase = follow(trees, token, keyword << ARGUMENT_BITS, -1)
        while phrase >= 0:
            count = _add_phrase(trees, postings, role, out, count, keyword, phrase)
            phrase = follow(trees, token, keyword << ARGUMENT_BITS, phrase)
    return count


@inlined
def _add_link(trees: Trees, postings: Postings, out: np.ndarray, count: int, path: int, end: int, limit: int) -> int:
    """The word at the end of a path is named only if it comes before `limit`, since the model had read no later one."""
    count = _add(out, count, path, postings.anything)
    if end < limit:
        count = _add(out, count, path, label_of(trees, postings, end, LEMMA))
        count = _add(out, count, path, label_of(trees, postings, end, TAG))
    return count


@inlined
def _add_phrase(
    trees: Trees, postings: Postings, role: np.ndarray, out: np.ndarray, count: int, keyword: int, phrase: int
) -> int:
    governor = trees.head[phrase]
    if governor >= 0 and role[trees.dep[phrase]]:
        count = _add(out, count, with_keyword(keyword, step_between(trees, phrase, governor)), postings.anything)
        count = _add(out, count, with_keyword(keyword, ordered_step(trees, phrase, governor)), postings.anything)
    if keyword != INSIDE:
        return count
    if 0 <= governor < phrase and trees.head[governor] >= 0 and role[trees.dep[governor]]:
        # The token lies in the governor's phrase, and past its head.
        steps = UP_EARLIER << ARGUMENT_BITS | step_between(trees, governor, trees.head[governor]) << STEP_BITS
        count = _add(out, count, with_keyword(INSIDE, steps), postings.anything)
    child = follow(trees, phrase, _EARLIER_CHILDREN, -1)
    while child >= 0:
        if role[trees.dep[child]] == MARKER:
            path = with_keyword(INSIDE, ordered_step(trees, phrase, child))
            count = _add(out, count, path, postings.anything)
            count = _add(out, count, path, label_of(trees, postings, child, LEMMA))
        child = follow(trees, phrase, _EARLIER_CHILDREN, child)
    return count


@inlined
def _add(out: np.ndarray, count: int, path: int, label: int) -> int:
    if count == len(out):
        return count
    out[count] = path << 32 | label
    return count + 1
