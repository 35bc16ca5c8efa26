"""Commands that ask the graph a question."""

import json
from typing import TYPE_CHECKING, Any

import click

import syntaxlens
from syntaxlens.cli.output import listing

if TYPE_CHECKING:
    from polars import DataFrame


def _parameter(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise click.BadParameter(f"write NAME=VALUE, not {text}.", param_hint="--param")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


@click.command()
@click.argument("cypher")
@click.option("--param", "parameters", multiple=True, metavar="NAME=VALUE", help="VALUE is JSON, or else text.")
@click.option("--timeout", type=click.FloatRange(0, 86400, min_open=True), default=30, metavar="SECONDS")
@listing(rows=1000)
def query(cypher: str, parameters: tuple[str, ...], timeout: float, limit: int) -> "DataFrame":
    """Run a read-only Cypher query."""
    return syntaxlens.query(cypher, dict(map(_parameter, parameters)), limit=limit, timeout=timeout)


COMMANDS = [query]
