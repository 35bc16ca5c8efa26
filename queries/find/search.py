"""From a construction to the features that fire in it."""

import math
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue

import polars as pl

from syntaxlens.common import limits
from syntaxlens.common.errors import InputError, suggestion
from syntaxlens.parsing import pipelines
from syntaxlens.queries.browse import listings
from syntaxlens.queries.find import word_forms
from syntaxlens.queries.patterns import Pattern, compiler, notation
from syntaxlens.queries.patterns.glossary import PARTS_OF_SPEECH
from syntaxlens.queries.patterns.nodes import all_nodes, places
from syntaxlens.store import guard
from syntaxlens.store.database import Database, Row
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
    known = [listings.whole_source(db, source)] if source else list(listings.source_nodes(db).values())
    notes = listings.incomplete_notes(known, "it was left out")
    sources = [each for each in known if each.get("complete")]
    if known and not sources:
        listings.whole_source(db, known[0]["name"])
    _check_relations(parsed, text, {relation for each in sources for relation in each.get("relations", [])})
    # Each source is searched as if it were the only one, and lexicons can disagree.
    lemmas = word_forms.lemmas_by_source(db, parsed, [each["name"] for each in sources])
    versions: dict[Pattern, list[str]] = {} if sources else {parsed: []}
    for each in sources:
        versions.setdefault(word_forms.with_lemmas(parsed, lemmas[each["name"]]), []).append(each["name"])
    forms = dict.fromkeys(pair for own in lemmas.values() for pair in own.items())
    notes += [
        f"“{form}” is a form of “{lemma}”, so all its forms match. For just it, write lower:{notation.quoted(form)}."
        for form, lemma in forms
    ]
    typed, parsed = parsed, next(iter(versions))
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
    costs = _costs(db, {lemma for version in versions for lemma in version.lemmas()}, any_firing)
    absent = {word for word, tokens in costs.items() if not tokens} - {form for form, _ in forms}
    notes += [
        f"“{word}” is read as a word. For the part of speech, write {word.upper()}."
        for word in sorted(absent)
        if word.upper() in PARTS_OF_SPEECH
    ]
    is_everywhere = not source and len(sources) == len(known) and len(versions) == 1
    matching = partial(_matching, {parsed: None} if is_everywhere else versions, any_firing, costs)
    cypher, striped = (f"{matching(striped=choice)}\n{ending}" for choice in (False, True))
    # Without a word to start from, every peak is tried. Neo4j gives a query one core, so the features are dealt out.
    can_stripe = striped != cypher and "share" in schema and len(versions) == 1
    stripes = min(limits.cores(), _MOST_STRIPES) if can_stripe else 1
    answers = _run(db, striped, stripes, seconds)
    rows = pl.DataFrame([row for answer in answers for row in answer.rows], schema, orient="row")
    if stripes > 1:
        rows = rows.sort(-pl.col("support"), -pl.col("share"), "feature")
    if any(answer.truncated for answer in answers):
        notes.append(f"The result was cut off after {len(rows):,} rows. Narrow the pattern.")
    if any_firing and "share" in schema:
        rows = rows.drop("share")  # firings are not a share of contexts
    notes += _cut_word_notes(typed, sources, absent, found_nothing=rows.is_empty())
    return Result(parsed, cypher.strip(), rows, list(dict.fromkeys(notes)))


def _cut_word_notes(pattern: Pattern, sources: list[Row], absent: set[str], *, found_nothing: bool) -> list[str]:
    """Loading the parser takes a while, so it is asked only about words that may have matched nothing."""
    suspects = [
        label
        for label in word_forms.words(pattern)
        if len(label.value) > 1
        and (label.value in absent or (found_nothing and (label.field != "lemma" or not label.value.isalpha())))
    ]
    notes: list[str] = []
    if suspects:
        for pipeline in sorted({each.get("pipeline", pipelines.DEFAULT) for each in sources}):
            with suppress(InputError):  # this machine may lack the pipeline, and the rows are right without it
                notes += word_forms.cut_word_notes(pattern, suspects, pipeline)
    return notes


def _matching(
    versions: Mapping[Pattern, list[str] | None], any_firing: bool, costs: dict[str, float], *, striped: bool
) -> str:
    """`compiler.firings` of each version of a pattern in its own sources."""
    each = [
        compiler.firings(version.parts, sources, any_firing=any_firing, striped=striped, cost=costs.__getitem__)
        for version, sources in versions.items()
    ]
    if len(each) == 1:
        return each[0]
    variables = ", ".join(dict.fromkeys(["feature", "firing", *compiler.names(next(iter(versions)).parts)]))
    return "CALL () {\n" + "\nUNION ALL\n".join(f"{clauses}\nRETURN {variables}" for clauses in each) + "\n}"


def _run(db: Database, cypher: str, stripes: int, seconds: float) -> list[guard.Answer]:
    """Run all stripes at once. Ctrl-C, or the failure of one, ends them all on the server."""
    ticket, outcomes = uuid.uuid4().hex, SimpleQueue[guard.Answer | Exception]()

    def run(stripe: int) -> None:
        try:
            given = {"stripe": stripe, "stripes": stripes}
            outcomes.put(guard.run(db, cypher, given, seconds=seconds, ticket=ticket, is_ours=True))
        except Exception as error:
            outcomes.put(error)

    answers: list[guard.Answer] = []
    try:
        for stripe in range(stripes):
            threading.Thread(target=run, args=[stripe], daemon=True).start()  # an executor's would delay the exit
        while len(answers) < stripes:
            if isinstance(outcome := outcomes.get(), Exception):
                raise outcome
            answers.append(outcome)
    except BaseException:
        guard.cancel(db, ticket)
        raise
    return answers


def _check_relations(pattern: Pattern, text: str, known: set[str]) -> None:
    for link in (link for part in pattern.parts for node in all_nodes(part) for link in node.links):
        for relation in link.relations:
            if known and relation not in known:
                hint = suggestion(relation, known) or f" It has {', '.join(sorted(known))}."
                position = next((n for mark in "<>| " if (n := text.find(mark + relation) + 1)), 0)
                raise notation.PatternError(text, position, f"The parser has no relation `{relation}`.{hint}")


def _costs(db: Database, lemmas: set[str], any_firing: bool) -> dict[str, float]:
    """How many tokens have each lemma, unless they are so many that it is quicker to go through the features."""
    most = _TOKENS_PER_FEATURE[any_firing] * db.rows("MATCH (f:Feature) RETURN count(f) AS n")[0]["n"]
    rows = db.rows(CYPHER["lemma_counts"], lemmas=sorted(lemmas), most=most)
    return {row["lemma"]: row["tokens"] if row["tokens"] < most else math.inf for row in rows}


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
