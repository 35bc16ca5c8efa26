"""From a construction to the features that fire in it."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl

from syntaxlens.common import limits
from syntaxlens.common.errors import InputError, suggestion
from syntaxlens.parsing import pipelines
from syntaxlens.queries.browse import listings
from syntaxlens.queries.find import word_forms
from syntaxlens.queries.patterns import Pattern, compiler, notation
from syntaxlens.queries.patterns.glossary import PARTS_OF_SPEECH, TAGS
from syntaxlens.queries.patterns.nodes import all_nodes, places
from syntaxlens.store import guard
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
_SECONDS, _MOST_STRIPES = 600, 8
# Trying one feature's peaks takes as long as trying 5 tokens of a word, and trying all its firings as long as 40.
_TOKENS_PER_FEATURE = {False: 5, True: 40}  # by `any_firing`
_TEXT, _WHOLE, _REAL = pl.String, pl.Int64, pl.Float64
_FEATURES = {"feature": _TEXT, "support": _WHOLE, "share": _REAL, "reading": _TEXT, "example": _TEXT, "token": _TEXT}
_SENTENCES = {"feature": _TEXT, "activation": _REAL, "peak": _TEXT, "text": _TEXT, "token": _TEXT}
_FILLERS = {"lemma": _TEXT, "support": _WHOLE, "features": _WHOLE}


@dataclass
class Result:
    pattern: Pattern
    cypher: str
    rows: pl.DataFrame  # a column `token`, if there is one, holds the element id of the peak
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
    """List the features that peak in a pattern, or the matching `sentences`, or what fills the node `group_by`."""
    if sentences and group_by:
        raise InputError("Ask for the sentences or for a grouping, not both.")
    typed = Pattern.parse(str(pattern))
    sources, left_out = _complete_sources(db, source)
    _check_relations(typed, str(pattern), {relation for each in sources for relation in each.get("relations", [])})
    _check_tags(typed, str(pattern), sources)
    versions, forms = _lemmatised(db, typed, [each["name"] for each in sources])
    searched = next(iter(versions))
    costs = _costs(db, {lemma for version in versions for lemma in version.lemmas()}, any_firing)

    is_everywhere = not source and not left_out and len(versions) == 1
    ending, schema = _ending(searched, sentences, group_by)
    cypher = f"{_matching({searched: None} if is_everywhere else versions, any_firing, costs)}\n{ending}"
    rows, is_cut_off = _run(db, cypher, schema, seconds)
    if any_firing:
        rows = rows.drop("share", strict=False)  # firings are not a share of contexts

    absent = {word for word, tokens in costs.items() if not tokens} - {form for form, _ in forms}
    notes = [*listings.incomplete_notes(left_out, "it was left out"), *_word_notes(forms, absent)]
    if is_cut_off:
        notes.append(f"The result was cut off after {len(rows):,} rows. Narrow the pattern.")
    notes += _cut_word_notes(typed, sources, absent, found_nothing=rows.is_empty())
    return Result(searched, cypher.strip(), rows, list(dict.fromkeys(notes)))


def as_searched(db: Database, text: str, source: Row) -> tuple[Pattern, list[str]]:
    """Check a typed pattern against one source, and read its words as `find` does. Also returns what to say of that."""
    typed = Pattern.parse(text)
    _check_relations(typed, text, set(source.get("relations", [])))
    _check_tags(typed, text, [source])
    versions, forms = _lemmatised(db, typed, [source["name"]])
    return next(iter(versions)), list(_word_notes(forms, set()))


def _complete_sources(db: Database, source: str | None) -> tuple[list[Row], list[Row]]:
    """Return the sources to search, and the incomplete ones that are left out. Fail if all are incomplete."""
    known = [listings.source(db, source)] if source else list(listings.source_nodes(db).values())
    complete = [each for each in known if each.get("complete")]
    if known and not complete:
        listings.whole_source(db, known[0]["name"])
    return complete, [each for each in known if not each.get("complete")]


def _lemmatised(
    db: Database, pattern: Pattern, sources: list[str]
) -> tuple[dict[Pattern, list[str]], list[tuple[str, str]]]:
    """Replace inflected words by their lemmas, in each source's own way: `saw` is a form of `see` only in some.

    Returns each version of the pattern with the sources that it is for, and the (form, lemma) pairs that were used.
    """
    lemmas = word_forms.lemmas_by_source(db, pattern, sources)
    versions: dict[Pattern, list[str]] = {}
    for source in sources:
        versions.setdefault(word_forms.with_lemmas(pattern, lemmas[source]), []).append(source)
    return versions or {pattern: []}, [pair for own in lemmas.values() for pair in own.items()]


def _ending(pattern: Pattern, sentences: bool, group_by: str | None) -> tuple[str, Row]:
    """Return the Cypher that turns matches into the rows that were asked for, and those rows' schema."""
    if group_by:
        fillers = f"WITH DISTINCT feature, peak, {_variable(pattern, group_by)}.lemma AS lemma"
        return f"{fillers}\n{CYPHER['find_fillers']}", _FILLERS
    return (CYPHER["find_sentences"], _SENTENCES) if sentences else (CYPHER["find_features"], _FEATURES)


def _run(db: Database, cypher: str, schema: Row, seconds: float) -> tuple[pl.DataFrame, bool]:
    """Return the rows, and whether they were cut off.

    Neo4j gives a query one core. So a query that goes through all features, and counts for each one apart, is run as
    several stripes of the features at once.
    """
    striped = compiler.striped(cypher) if schema is _FEATURES else None
    stripes = min(limits.cores(), _MOST_STRIPES) if striped else 1
    answers = guard.run_stripes(db, striped or cypher, stripes, seconds)
    rows = pl.DataFrame([row for answer in answers for row in answer.rows], schema, orient="row")
    if striped:
        rows = rows.sort(-pl.col("support"), -pl.col("share"), "feature")
    return rows, any(answer.truncated for answer in answers)


def _word_notes(forms: list[tuple[str, str]], absent: set[str]) -> Iterator[str]:
    """Tell how words were read, where the user may have meant something else."""
    for form, lemma in forms:
        exact = f"lower:{notation.quoted(form)}"
        yield f"“{form}” is a form of “{lemma}”, so all its forms match. For just it, write {exact}."
    for word in sorted(absent):
        if word.upper() in PARTS_OF_SPEECH:
            yield f"“{word}” is read as a word. For the part of speech, write {word.upper()}."


def _cut_word_notes(pattern: Pattern, sources: list[Row], absent: set[str], *, found_nothing: bool) -> list[str]:
    """Tell of words that the parser cuts into several tokens, such as `didn't`, which can never match as typed.

    Loading the parser is slow, so it is asked only about words that may have matched nothing.
    """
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


def _matching(versions: Mapping[Pattern, list[str] | None], any_firing: bool, costs: dict[str, float]) -> str:
    """Compile each version of a pattern for its own sources, and join the results."""
    each = [
        compiler.firings(version.parts, sources, any_firing=any_firing, cost=costs.__getitem__)
        for version, sources in versions.items()
    ]
    if len(each) == 1:
        return each[0]
    variables = ", ".join(dict.fromkeys(["feature", "firing", *compiler.names(next(iter(versions)).parts)]))
    return "CALL () {\n" + "\nUNION ALL\n".join(f"{clauses}\nRETURN {variables}" for clauses in each) + "\n}"


def _check_relations(pattern: Pattern, text: str, known: set[str]) -> None:
    for link in (link for part in pattern.parts for node in all_nodes(part) for link in node.links):
        for relation in link.relations:
            if known and relation not in known:
                hint = suggestion(relation, known) or f" It has {', '.join(sorted(known))}."
                # Quoted words are matched first and so skipped, since they can hold anything.
                written = rf'"(?:[^"\\]|\\.)*"|[<>][-+]*\s*(?:[\w:]+\|)*({re.escape(relation)})(?![\w:])'
                position = next((match.start(1) for match in re.finditer(written, text) if match[1]), 0)
                raise notation.PatternError(text, position, f"The parser has no relation `{relation}`.{hint}")


def _check_tags(pattern: Pattern, text: str, sources: list[Row]) -> None:
    """Only the fine tags of spaCy's own English pipelines are known."""
    if not sources or not all(each.get("parser", "").startswith("en_core_web") for each in sources):
        return
    for tag in pattern.values("tag"):
        if tag not in TAGS:
            hint = suggestion(tag.upper(), TAGS) or f" It has {' '.join(sorted(TAGS))}"
            written = re.search(rf'tag:"?({re.escape(tag)})(?!\w)', text)
            position = written.start(1) if written else 0
            raise notation.PatternError(text, position, f"The parser has no fine tag `{tag}`.{hint}")


def _costs(db: Database, lemmas: set[str], any_firing: bool) -> dict[str, float]:
    """Count each lemma's tokens. The cost is infinite where going through the features would be quicker."""
    most = _TOKENS_PER_FEATURE[any_firing] * db.rows("MATCH (f:Feature) RETURN count(f) AS n")[0]["n"]
    rows = db.rows(CYPHER["lemma_counts"], lemmas=sorted(lemmas), most=most)
    return {row["lemma"]: row["tokens"] if row["tokens"] < most else math.inf for row in rows}


def _variable(pattern: Pattern, node: str) -> str:
    """Find the Cypher variable of a node that is given as `peak`, as it is written, or by its number in the reading."""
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
