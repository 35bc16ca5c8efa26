"""Commands that list what is loaded."""

import click

import syntaxlens
from syntaxlens.cli.output import Frame, listing

_PATTERN_COLUMNS = "support", "weak_support", "reading", "activations"


@click.command()
@listing("source", "features", "contexts", "windows", "complete", "outdated")
def sources() -> Frame:
    """List the SAEs that are loaded."""
    return syntaxlens.sources()


@click.command()
@click.argument("source")
@click.option("--sort", metavar="COLUMN", help="Numbers go largest first, text from A to Z.")
@click.option(
    "--kind", "kinds", multiple=True, metavar="KIND", help="Only this kind, such as syntactic. May be repeated."
)
@click.option(
    "--containing", metavar="TEXT", help="Only those with this in their pattern, construction or explanation."
)
@listing("feature", "contexts", "support", "kind", "syntax_score", "pattern", "explanation")
def features(source: str, sort: str | None, kinds: tuple[str, ...], containing: str | None) -> Frame:
    """List a source's features, each with its best pattern."""
    return syntaxlens.features(source, sort=sort, kind=kinds or None, containing=containing)


@click.command()
@click.argument("feature")
@listing("rank", "activation", "strong", "outlier", "peak", "text")
def contexts(feature: str) -> Frame:
    """List the sentences in which a feature peaks. A table puts the peak in square brackets."""
    return syntaxlens.contexts(feature)


@click.command()
@click.argument("feature")
@listing(*_PATTERN_COLUMNS, "pattern", "in_words", uncut="pattern")
def subtrees(feature: str) -> Frame:
    """List the subtrees that a feature's contexts share.

    With --format json, each comes with the Cypher that counts it.
    """
    return syntaxlens.subtrees(feature)


@click.command()
@click.argument("feature")
@listing(*_PATTERN_COLUMNS, "in_words")
def sequences(feature: str) -> Frame:
    """List the sequences that recur around a feature's peaks.

    With --format json, each comes with the Cypher that counts it.
    """
    return syntaxlens.sequences(feature)


COMMANDS = [sources, features, contexts, subtrees, sequences]
