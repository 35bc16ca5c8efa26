"""Commands that list what is loaded."""

import click

import syntaxlens
from syntaxlens.cli.output import Frame, listing

_PATTERN_COLUMNS = "support", "weak_support", "reading", "activations", "pattern"


@click.command()
@listing("source", "features", "contexts", "windows", "complete", "outdated")
def sources() -> Frame:
    """List the SAEs that are loaded."""
    return syntaxlens.sources()


@click.command()
@click.argument("source")
@click.option("--sort", metavar="COLUMN", help="Numbers go largest first, text from A to Z.")
@listing("feature", "contexts", "support", "kind", "syntax_score", "pattern", "explanation")
def features(source: str, sort: str | None) -> Frame:
    """List a source's features, each with its best pattern."""
    return syntaxlens.features(source, sort=sort)


@click.command()
@click.argument("feature")
@listing("rank", "activation", "strong", "outlier", "peak", "text")
def contexts(feature: str) -> Frame:
    """List the sentences in which a feature peaks."""
    return syntaxlens.contexts(feature)


@click.command()
@click.argument("feature")
@listing(*_PATTERN_COLUMNS)
def subtrees(feature: str) -> Frame:
    """List the subtrees that a feature's contexts share.

    With --format json, each comes with the Cypher that counts it.
    """
    return syntaxlens.subtrees(feature)


@click.command()
@click.argument("feature")
@listing(*_PATTERN_COLUMNS[:-1])
def sequences(feature: str) -> Frame:
    """List the sequences that recur around a feature's peaks.

    With --format json, each comes with the Cypher that counts it.
    """
    return syntaxlens.sequences(feature)


COMMANDS = [sources, features, contexts, subtrees, sequences]
