"""From a construction to the features that fire in it."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from syntaxlens.common.errors import InputError, suggestion
from syntaxlens.queries import browse
from syntaxlens.queries.glossary import PARTS_OF_SPEECH
from syntaxlens.queries.patterns import Pattern, compiler, notation
from syntaxlens.queries.patterns.nodes import Label, Node, descendants, places
from syntaxlens.store import guard
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
_SECONDS, _MOST_STRIPES = 600, 8
_TOKENS_PER_FEATURE = {False: 5, True: 40}  # that take as long to try as its peaks, and as all its firings
_TEXT, _WHOLE, _REAL = pl.String, pl.Int64, pl.Float64


@dataclass
class Result:
    pattern: Pattern
    cypher: str
    rows: pl.DataFrame  # `token`, if they have it, is the element id of the peak in their sentence
    notes: list[str] = field(default_factory=list)


def find(
    db: Database,
    pattern: str | Pattern,
    source: str | None = None,
    *,
    any_firing: bool = False,
    sentences: bool = False,
    group_by: str | None = None,
    seconds: float = _SECONDS,
) -> Result:
    """The features that peak in a pattern; or the matching `sentences`; or what fills the node `group_by`."""
    text = str(pattern)
    parsed = Pattern.parse(text)
    sources = [browse.source(db, source)] if source else list(browse.source_nodes(db).values())
    _check_relations(parsed, text, {relation for known in sources for relation in known.get("relations", [])})
    parsed, notes = _with_lemmas(db, parsed, [known["name"] for known in sources])
    if sentences and group_by:
        raise InputError("Ask for the sentences or for a grouping, not both.")
    if group_by:
        ending = f"WITH DISTINCT feature, peak, {_variable(parsed, group_by)}.lemma AS lemma\n{CYPHER['find_fillers']}"
        schema = {"lemma": _TEXT, "support": _WHOLE, "features": _WHOLE}
    elif sentences:
        ending = CYPHER["find_sentences"]
        schema = {"feature": _TEXT, "activation": _REAL, "peak": _TEXT, "text": _TEXT, "token": _TEXT}
    else:
        ending = CYPHER["find_features"]
        schema = {
            "feature": _TEXT,
            "support": _WHOLE,
            "share": _REAL,
            "reading": _TEXT,
            "example": _TEXT,
            "token": _TEXT,
        }
    costs = _costs(db, parsed, any_firing)
    notes += [
        f"“{word}” is read as a word. For the part of speech, write {word.upper()}."
        for word, tokens in costs.items()
        if word.upper() in PARTS_OF_SPEECH and not tokens
    ]
    matching = partial(compiler.firings, parsed.parts, source, any_firing=any_firing, cost=costs.__getitem__)
    cypher, striped = (f"{matching(striped=choice)}\n{ending}" for choice in (False, True))
    # Without a word to start from, every peak is tried. Neo4j gives a query one core, so the features are dealt out.
    stripes = min(os.cpu_count() or 1, _MOST_STRIPES) if striped != cypher and "share" in schema else 1

    def run(stripe: int) -> guard.Answer:
        return guard.run(db, striped, {"stripe": stripe, "stripes": stripes}, seconds=seconds, is_ours=True)

    with ThreadPoolExecutor(stripes) as pool:
        answers = list(pool.map(run, range(stripes)))
    rows = pl.DataFrame([row for answer in answers for row in answer.rows], schema, orient="row")
    if stripes > 1:
        rows = rows.sort(-pl.col("support"), -pl.col("share"), "feature")
    if any(answer.truncated for answer in answers):
        notes.append(f"The result was cut off after {len(rows):,} rows. Narrow the pattern.")
    if any_firing and "share" in schema:
        rows = rows.drop("share")  # firings are not a share of contexts
    return Result(parsed, cypher.strip(), rows, notes)


def _check_relations(pattern: Pattern, text: str, known: set[str]) -> None:
    for link in (link for part in pattern.parts for node in descendants(part) for link in node.links):
        for relation in link.relations:
            if known and relation not in known:
                hint = suggestion(relation, known) or f" It has {', '.join(sorted(known))}."
                position = next((n for mark in "<>| " if (n := text.find(mark + relation) + 1)), 0)
                raise notation.PatternError(text, position, f"The parser has no relation `{relation}`.{hint}")


def _costs(db: Database, pattern: Pattern, any_firing: bool) -> dict[str, float]:
    """How many tokens have each lemma, unless they are so many that it is quicker to go through the features."""
    most = _TOKENS_PER_FEATURE[any_firing] * db.rows("MATCH (f:Feature) RETURN count(f) AS n")[0]["n"]
    rows = db.rows(CYPHER["lemma_counts"], lemmas=pattern.lemmas(), most=most)
    return {row["lemma"]: row["tokens"] if row["tokens"] < most else math.inf for row in rows}


def _with_lemmas(db: Database, pattern: Pattern, sources: list[str]) -> tuple[Pattern, list[str]]:
    """Let an inflected word stand for its lemma too. A mined pattern already means what it says."""
    lemmas = {
        row["form"]: row["lemma"]
        for row in db.rows(CYPHER["lemmas_of"], words=pattern.lemmas(), sources=sources, pattern=str(pattern))
    }

    def widened(node: Node) -> Node:
        slot = tuple(
            tuple(
                dict.fromkeys(
                    [
                        *group,
                        *(
                            Label("lemma", lemmas[value])
                            for field, value in group
                            if field == "lemma" and value in lemmas
                        ),
                    ]
                )
            )
            for group in node.slot
        )
        return Node(slot, tuple(link._replace(node=widened(link.node)) for link in node.links))

    notes = [
        f"“{form}” is a form of “{lemma}”, so all its forms match. For just it, write lower:{notation.quoted(form)}."
        for form, lemma in lemmas.items()
    ]
    return Pattern(tuple(map(widened, pattern.parts))), notes


def _variable(pattern: Pattern, node: str) -> str:
    """The Cypher variable of a node, given as `peak`, as it is written, or by its number in the reading, from 1."""
    variables = iter(compiler.names(pattern.parts))
    reading: list[tuple[str, str]] = []
    for part in pattern.parts:
        own = [next(variables) for _ in places(part)]
        reading += zip(notation.words(part), [own[n] for n in notation.word_order(part)], strict=True)
    if node.isdecimal() and 1 <= int(node) <= len(reading):
        return reading[int(node) - 1][1]
    found = {"peak"} if node == "peak" else {name for word, name in reading if node in (word, word.strip("[]"))}
    if len(found) != 1:
        choices = ", ".join(f"{n} for {word}" for n, (word, _) in enumerate(reading, 1))
        raise InputError(f"{node} does not single out a node. Group by peak, or by a number: {choices}.")
    return found.pop()
