"""Commands that ask the graph a question."""

import json
from typing import Any

import click

import syntaxlens
from syntaxlens.cli.output import Frame, listing
from syntaxlens.common.terminal import notice


@click.command()
@click.argument("pattern", required=False)
@click.option("--like", metavar="SENTENCE", help='Build the pattern from an example: "It was *too [heavy] to lift".')
@click.option("--tags", is_flag=True, help="With --like: keep the marked words' fine tags, such as the past tense.")
@click.option("--relations", is_flag=True, help="With --like: keep the marked words' links to all other words.")
@click.option("--saved", metavar="NAME", help="Use the pattern that `save` keeps under this name.")
@click.option("--source", metavar="NAME", help="[default: all]")
@click.option("--any-firing", is_flag=True, help="Count every active token, not only strong peaks.")
@click.option("--sentences", is_flag=True, help="List the matching sentences, not the features.")
@click.option("--group-by", metavar="NODE", help="Count what fills a node: peak, the node as written, or its number.")
@click.option("--show-cypher/--no-show-cypher", default=True, help="Print the query on standard error.")
@listing()
def find(
    pattern: str | None,
    like: str | None,
    saved: str | None,
    source: str | None,
    tags: bool,
    relations: bool,
    **options: Any,
) -> Frame:
    """List the features that peak in a pattern.

    \b
      too [ADJ]              a sequence; the peak stands in brackets
      [ADJ] >advmod too      a subtree: the adjective heads `too`
      [do] <aux (VERB !>neg _)
    """
    if [pattern, like, saved].count(None) != 2:
        raise click.UsageError("Give either a PATTERN or --like or --saved.")
    if saved is not None:
        pattern = syntaxlens.recall(saved, "pattern").text
    if like is not None:
        pattern = _from_example(like, source, {"tags": tags, "relations": relations})
    elif tags or relations:
        raise click.UsageError("--tags and --relations go with --like.")
    found = syntaxlens.find(str(pattern), source, **options)
    notice(f"In words: {syntaxlens.Pattern.parse(str(pattern)).in_words()}")
    return found


def _from_example(sentence: str, source: str | None, kept: dict[str, bool]) -> str:
    """Print the example's pattern, and what each flag that was not given would make of it."""
    pattern = syntaxlens.like(sentence, source, **kept)
    notice(f"Pattern: {pattern}")
    for flag in kept:
        if (narrower := syntaxlens.like(sentence, source, **kept | {flag: True})) != pattern:
            notice(f"With --{flag}: {narrower}")
    return str(pattern)


@click.command()
@click.argument("cypher", required=False)
@click.option("--name", help="Run this one of `syntaxlens questions` instead.")
@click.option("--saved", metavar="NAME", help="Run the query that `save` keeps under this name.")
@click.option("--param", "parameters", multiple=True, metavar="NAME=VALUE", help="VALUE is JSON, or else text.")
@click.option("--timeout", type=click.FloatRange(0, 86400, min_open=True), default=30, metavar="SECONDS")
@listing(rows=1000)
def query(
    cypher: str | None, name: str | None, saved: str | None, parameters: tuple[str, ...], timeout: float, limit: int
) -> Frame:
    """Run a read-only Cypher query."""
    if [cypher, name, saved].count(None) != 2:
        raise click.UsageError("Give either CYPHER or --name or --saved.")
    if name:  # a question knows its parameters' types
        return syntaxlens.ask(name, _named(parameters), limit=limit, timeout=timeout)
    if saved is not None:
        kept = syntaxlens.recall(saved, "query")
        return syntaxlens.query(kept.text, kept.values | json_parameters(parameters), limit=limit, timeout=timeout)
    return syntaxlens.query(str(cypher), json_parameters(parameters), limit=limit, timeout=timeout)


def json_parameters(parameters: tuple[str, ...]) -> dict[str, Any]:
    return {key: _value(text) for key, text in _named(parameters).items()}


def _named(parameters: tuple[str, ...]) -> dict[str, str]:
    if wrong := [text for text in parameters if "=" not in text]:
        raise click.UsageError(f"Write --param NAME=VALUE, not --param {wrong[0]}.")
    return dict(text.split("=", 1) for text in parameters)


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


@click.command()
@listing("name", "parameters", "question")
def questions() -> Frame:
    """List the ready-made queries, for `query --name`."""
    return syntaxlens.questions()


COMMANDS = [find, query, questions]
