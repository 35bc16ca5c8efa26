"""Dependency trees as arrays, and the steps that lead from one token to another.

Every walk and match on arrays goes through `follow`, so a new kind of link is added here and nowhere else.
"""

from typing import NamedTuple

import numpy as np

from syntaxlens.analysis.jit import compiled, inlined

# A step is one integer: a move, shifted left, and its argument. The argument of BACK and FORWARD is a number of
# tokens, so step 0 stays in place. That of the other moves is a relation's number plus one, or 0 for any relation.
MOVES = ("-", "+", ">", "<", ">--", "<++", ">++", "<--", "..-", "..+", "INSIDE", "STARTS", "ENDS", "FOLLOWS")
BACK, FORWARD, DOWN, UP, DOWN_EARLIER, UP_LATER, DOWN_LATER, UP_EARLIER = range(8)
GAP_BACK, GAP_FORWARD, INSIDE, STARTS, ENDS, FOLLOWS = range(8, len(MOVES))
ARGUMENT_BITS, STEP_BITS = 10, 14
ARGUMENT = (1 << ARGUMENT_BITS) - 1  # the mask, and also a relation that no token has


class Trees(NamedTuple):
    """What compiled code needs. Tokens are numbered through the corpus.

    A word is a distinct (text, lemma, pos, tag).
    """

    word: np.ndarray  # by token, like the next eight
    dep: np.ndarray
    head: np.ndarray  # -1 for a root
    first_child: np.ndarray  # -1 for a leaf
    next_sibling: np.ndarray  # -1 for a last child
    first: np.ndarray  # the first token of its phrase, which is itself and all its descendants
    last: np.ndarray
    opens_sentence: np.ndarray  # one longer than the corpus
    follows: np.ndarray  # whether NEXT leads here from the token before; one longer than the corpus
    is_punctuation: np.ndarray  # by word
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


@compiled
def phrase_edges(head: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Trees.first` and `Trees.last`. Each token widens its ancestors' phrases until one reaches that far already."""
    first, last = np.arange(len(head), dtype=np.int32), np.arange(len(head), dtype=np.int32)
    for token in range(len(head)):
        above = head[token]
        while above >= 0 and first[above] > token:
            first[above], above = token, head[above]
    for token in range(len(head) - 1, -1, -1):
        above = head[token]
        while above >= 0 and last[above] < token:
            last[above], above = token, head[above]
    return first, last


@inlined
def follow(trees: Trees, token: int, step: int, last: int) -> int:
    """The next token that a step leads to, or -1 if there is none. `last` is the previous answer, or -1 at first."""
    move, argument = step >> ARGUMENT_BITS, step & ARGUMENT
    if move <= FORWARD:
        return neighbour(trees, token, move, argument) if last < 0 else -1
    if move >= INSIDE:
        return _phrase_head(trees, token, move, last)
    if move == GAP_BACK:
        here = token if last < 0 else last
        return -1 if trees.opens_sentence[here] else here - 1
    if move == GAP_FORWARD:
        here = token if last < 0 else last
        return -1 if trees.opens_sentence[here + 1] else here + 1
    if move & 1:  # to the head
        head = trees.head[token]
        is_misplaced = (move == UP_LATER and head < token) or (move == UP_EARLIER and head > token)
        return -1 if last >= 0 or is_misplaced or (argument and trees.dep[token] != argument - 1) else head
    child = trees.first_child[token] if last < 0 else trees.next_sibling[last]
    while child >= 0 and ((argument and trees.dep[child] != argument - 1) or (move == DOWN_LATER and child < token)):
        child = trees.next_sibling[child]
    return -1 if move == DOWN_EARLIER and child > token else child


@inlined
def neighbour(trees: Trees, token: int, move: int, distance: int) -> int:
    """The token that lies so far BACK or FORWARD, or -1."""
    for _ in range(distance):
        if not trees.follows[token + 1 if move == FORWARD else token]:
            return -1
        token += 1 if move == FORWARD else -1
    return token


@inlined
def _phrase_head(trees: Trees, token: int, move: int, last: int) -> int:
    """Phrases are given from the smallest outward. Once one reaches past the token, all larger ones do too."""
    head = token if last < 0 else trees.head[last]
    if move == INSIDE:
        return head
    if move == STARTS:
        return head if head >= 0 and trees.first[head] == token else -1
    if move == ENDS:
        return head if head >= 0 and trees.last[head] == token else -1
    # FOLLOWS gives the phrases that this punctuation ends, and then those that end just before it.
    if last < 0 or trees.last[last] == token:
        if trees.is_punctuation[trees.word[token]] and head >= 0 and trees.last[head] == token:
            return head
        head = token - 1 if trees.follows[token] else -1
    return head if head >= 0 and trees.last[head] == token - 1 else -1


@compiled
def open_brackets(trees: Trees, first_token: np.ndarray, opens: np.ndarray, closes: np.ndarray) -> np.ndarray:
    """Whether each token is BETWEEN two brackets. `opens` and `closes` say which words are such."""
    is_between = np.zeros(len(trees.word), np.bool_)
    for window in range(len(first_token) - 1):
        depth = 0
        for token in range(first_token[window], first_token[window + 1]):
            word = trees.word[token]
            if closes[word] and depth:
                depth -= 1
            elif opens[word]:
                depth += 1
            else:
                is_between[token] = depth > 0
    return is_between


@inlined
def reverse(step: int) -> int:
    """The step that leads back. Opposite moves are numbered in pairs; the keywords have no opposites."""
    return step ^ (1 << ARGUMENT_BITS)


@inlined
def step_between(trees: Trees, token: int, other: int) -> int:
    """The step, with its relation, from a token to its head or to one of its children."""
    if trees.head[token] == other:
        return UP << ARGUMENT_BITS | trees.dep[token] + 1
    return DOWN << ARGUMENT_BITS | trees.dep[other] + 1


@inlined
def ordered_step(trees: Trees, token: int, other: int) -> int:
    """Like `step_between`, but the step also says whether the other token comes earlier or later."""
    if trees.head[token] == other:
        return (UP_EARLIER if other < token else UP_LATER) << ARGUMENT_BITS | trees.dep[token] + 1
    return (DOWN_EARLIER if other < token else DOWN_LATER) << ARGUMENT_BITS | trees.dep[other] + 1


@compiled
def last_steps(trees: Trees, walk: Walk) -> np.ndarray:
    """The dependency step by which each row of a walk arrived."""
    return np.array([step_between(trees, walk.previous[row], walk.token[row]) for row in range(len(walk.token))])


@compiled
def walk_on(trees: Trees, walk: Walk, step: int) -> Walk:
    """Take a step from each row of a walk, in every way except straight back. A keyword starts afresh."""
    rows, reached, is_keyword = [], [], step >> ARGUMENT_BITS >= INSIDE
    for row, here in enumerate(walk.token):
        token = follow(trees, here, step, -1)
        while token >= 0:
            if is_keyword or token != walk.previous[row]:
                rows.append(row)
                reached.append(np.int32(token))
            token = follow(trees, here, step, token)
    taken, tokens = np.array(rows), np.array(reached)
    return Walk(walk.origin[taken], tokens, tokens if is_keyword else walk.token[taken])
