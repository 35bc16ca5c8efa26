"""Commands for rules."""

from pathlib import Path
from typing import Any

import click

import syntaxlens
from syntaxlens.cli.loading import TOKEN_FLAGS
from syntaxlens.cli.output import Frame, listing


@click.command()
@click.argument("name", metavar="FEATURE|SOURCE")
@listing("feature", "kind", "syntax_score", "f1", "f1_from", "note", "rules")
def explain(name: str) -> Frame:
    """List the rules that predict where features fire."""
    return syntaxlens.explain(name)


@click.command()
@click.argument("source")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@listing()
def predict(source: str, file: Path) -> Frame:
    """Apply a source's rules to new text, with no model.

    FILE is JSON Lines with `text`, or a text file with one text to a line.
    """
    return syntaxlens.predict(source, file)


@click.command(params=[*TOKEN_FLAGS])
@click.argument("source")
@click.argument("path", required=False)
@click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.5, help="What counts as firing, as a share of the maximum."
)
@listing("feature", "kind", "positives", "precision", "recall", "f1", "word_f1", "ngram_f1")
def evaluate(source: str, path: str | None, **options: Any) -> Frame:
    """Score the rules on other text.

    PATH is a cache that lists every firing of the same SAE. Without it, the source's firing sample is used.
    """
    return syntaxlens.evaluate(source, path, **options)


COMMANDS = [explain, predict, evaluate]
