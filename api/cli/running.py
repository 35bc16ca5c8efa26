"""Commands that run the model."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import syntaxlens
from syntaxlens.cli.loading import WEIGHTS_FLAGS
from syntaxlens.cli.output import listing
from syntaxlens.common.terminal import notice

if TYPE_CHECKING:
    from polars import DataFrame


@click.command(params=[*WEIGHTS_FLAGS])
@click.argument("source")
@click.argument("sae", required=False)
def attach(source: str, sae: str | None, **options: Any) -> None:
    """Give a source its weights, for run, probe and pairs.

    SAE is a folder or saelens:RELEASE/ID. Without it, the weights are found by the source's Neuronpedia name. Weights
    that do not reproduce the source's contexts are refused.
    """
    notice(syntaxlens.attach(source, sae, **options))


@click.command()
@click.argument("name", metavar="SOURCE|FEATURE")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False)
@click.option("--sentence", multiple=True, metavar="TEXT", help="A text to run, in place of FILE.")
@listing()
def run(name: str, file: Path | None, sentence: tuple[str, ...]) -> "DataFrame":
    """Run the model on any text, and list the real activations.

    FILE is JSON Lines with `text`, or a text file with one text to a line.
    """
    if bool(file) == bool(sentence):
        raise click.UsageError("Give either FILE or --sentence TEXT.")
    return syntaxlens.run(name, file or sentence)


@click.command()
@click.argument("feature")
@listing("test", "link", "kept", "contexts", "example")
def probe(feature: str) -> "DataFrame":
    """Edit a feature's contexts and run them, to see what it follows."""
    tests = syntaxlens.probe(feature)
    click.get_current_context().call_on_close(lambda: notice(tests["verdict"][0]))  # after the table
    return tests


@click.command()
@click.argument("source")
@click.argument("file")
@click.option(
    "--ablate", is_flag=True, help="Add how the model's preference changes without each of the best features."
)
@click.option("--top", type=click.IntRange(1), default=10, metavar="N", help="How many of a paradigm's to ablate.")
@listing()
def pairs(source: str, file: str, **options: Any) -> "DataFrame":
    """Rank the features that tell minimal pairs apart.

    FILE is one of BLiMP's files, a table with two columns of sentences, or a folder of such files.
    """
    return syntaxlens.pairs(source, file, **options)


COMMANDS = [attach, run, probe, pairs]
