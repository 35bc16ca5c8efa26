"""Dependency trees as arrays, and the steps that lead from one token to another.

Every walk and match on arrays goes through `follow`, so a new kind of link is added here and nowhere else.
"""

from typing import NamedTuple

import numpy as np

from syntaxlens.analysis.jit import compiled, inlined

# A step is one integer: a move, shifted left, and its argument. The argument of BACK and FORWARD is a number of
# tokens, so step 0 stays in place. That of the other moves is a relation's number plus one, or 0 for any relation.
MOVES = ("-", "+", ">", "<")  # as paths write them
BACK, FORWARD, DOWN, UP = range(len(MOVES))
ARGUMENT_BITS, STEP_BITS = 10, 14
ARGUMENT = (1 << ARGUMENT_BITS) - 1  # the mask, and also a relation that no token has


class Trees(NamedTuple):
    """What compiled code needs. Tokens are numbered through the corpus. A word is a distinct (text, lemma, pos)."""

    word: np.ndarray  # by token, like the next five
    dep: np.ndarray
    head: np.ndarray  # -1 for a root
    first_child: np.ndarray  # -1 for a leaf
    next_sibling: np.ndarray  # -1 for a last child
    follows: np.ndarray  # whether NEXT leads here from the token before; one longer than the corpus
    labels: np.ndarray  # [word, column]
    first_byte: np.ndarray  # by word, into `text`
    text: np.ndarray  # the words' UTF-8


class Walk(NamedTuple):
    """The tokens that a path reaches from some starting tokens, with a row for each way to get there."""

    origin: np.ndarray  # the position of its starting token in the list of those
    token: np.ndarray
    previous: np.ndarray  # the token from which the last step was taken


@compiled
def link_children(head: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Trees.first_child` and `Trees.next_sibling`."""
    first_child, next_sibling = np.full(len(head), -1, np.int32), np.full(len(head), -1, np.int32)
    for token in range(len(head) - 1, -1, -1):
        if head[token] >= 0:
            next_sibling[token] = first_child[head[token]]
            first_child[head[token]] = token
    return first_child, next_sibling


@inlined
def follow(trees: Trees, token: int, step: int, last: int) -> int:
    """The next token that a step leads to, or -1 if there is none. `last` is the previous answer, or -1 at first."""
    move, argument = step >> ARGUMENT_BITS, step & ARGUMENT
    if move == DOWN:
        child = trees.first_child[token] if last < 0 else trees.next_sibling[last]
        while child >= 0 and argument and trees.dep[child] != argument - 1:
            child = trees.next_sibling[child]
        return child
    if last >= 0:
        return -1
    if move == UP:
        return -1 if argument and trees.dep[token] != argument - 1 else trees.head[token]
    for _ in range(argument):
        if not trees.follows[token + 1 if move == FORWARD else token]:
            return -1
        token += 1 if move == FORWARD else -1
    return token


@inlined
def reverse(step: int) -> int:
    """The step that leads back. Opposite moves are numbered in pairs."""
    return step ^ (1 << ARGUMENT_BITS)


@inlined
def step_between(trees: Trees, token: int, neighbour: int) -> int:
    """The step, with its relation, from a token to its head or to one of its children."""
    if trees.head[token] == neighbour:
        return UP << ARGUMENT_BITS | trees.dep[token] + 1
    return DOWN << ARGUMENT_BITS | trees.dep[neighbour] + 1


@compiled
def last_steps(trees: Trees, walk: Walk) -> np.ndarray:
    """The dependency step by which each row of a walk arrived."""
    return np.array([step_between(trees, walk.previous[row], walk.token[row]) for row in range(len(walk.token))])


@compiled
def walk_on(trees: Trees, walk: Walk, step: int) -> Walk:
    """Take a step from each row of a walk, in every way except straight back."""
    rows, reached = [], []
    for row, here in enumerate(walk.token):
        token = follow(trees, here, step, -1)
        while token >= 0:
            if token != walk.previous[row]:
                rows.append(row)
                reached.append(np.int32(token))
            token = follow(trees, here, step, token)
    taken = np.array(rows)
    return Walk(walk.origin[taken], np.array(reached), walk.token[taken])
