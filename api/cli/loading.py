"""Commands that add sources, analyse them again, and remove them."""

from dataclasses import Field, fields
from typing import Any

import click

import syntaxlens
from syntaxlens.common.terminal import notice, printable
from syntaxlens.loader.options import Options


def _flag(option: Field[Any]) -> click.Option:
    """Make the command-line flag for one of the fields of `Options`."""
    settings = dict(option.metadata)
    if "least" in settings:
        settings["type"] = click.IntRange(settings.pop("least"), settings.pop("most", 10_000))
    if "choices" in settings:
        settings["type"] = click.Choice(settings.pop("choices"))
    flag = f"--{option.name.replace('_', '-')}"
    if settings.pop("on_off", False):
        return click.Option([f"{flag}/--no-{option.name}"], default=None, **settings)
    settings = {"is_flag": option.default is False, "multiple": option.default == ()} | settings
    return click.Option([flag], default=option.default, **settings)


_FLAGS = {option.name: _flag(option) for option in fields(Options)}
TOKEN_FLAGS = _FLAGS["tokenizer"], _FLAGS["tokens"]  # for each command that reads a cache of token ids
WEIGHTS_FLAGS = _FLAGS["model"], _FLAGS["hook"], _FLAGS["bos"], _FLAGS["tokenizer"]


@click.command(params=[*_FLAGS.values()])
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
def load(paths: tuple[str, ...], **options: Any) -> None:
    """Read, parse, write and analyse an SAE's contexts.

    PATH is a file or a folder in any known format, or neuronpedia:MODEL/SOURCE. With --text, it is an SAE's folder or
    saelens:RELEASE/ID, and the model is run. Loading the same input again changes nothing, and finishes a load that
    was interrupted.
    """
    for summary in syntaxlens.load(*paths, **options):
        click.echo("\n".join(map(printable, str(summary).split("\n"))))


@click.command()
@click.argument("source")
def analyse(source: str) -> None:
    """Work out patterns, rules and maps again from the graph.

    Run it on a source that `syntaxlens sources` lists as outdated. If it is interrupted, run it again.
    """
    syntaxlens.analyse(source)
    notice(f"Analysed {source}.")


@click.command()
@click.argument("source")
def remove(source: str) -> None:
    """Delete a source, and the text that only it uses."""
    syntaxlens.remove(source)
    notice(f"Removed {source}.")


COMMANDS = [load, analyse, remove]
