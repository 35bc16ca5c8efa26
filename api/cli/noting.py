"""Commands that keep findings."""

from typing import Any

import click

import syntaxlens
from syntaxlens.cli.asking import json_parameters
from syntaxlens.cli.output import Frame, listing
from syntaxlens.common.terminal import counted, notice

_NOTE_COLUMNS = "feature", "tags", "status", "text"


@click.command()
@click.argument("feature")
@click.argument("text", required=False)
@click.option("--tag", multiple=True, metavar="NAME", help="Add this tag. The app's star is the tag `starred`.")
@click.option("--untag", multiple=True, metavar="NAME", help="Remove this tag.")
@click.option("--replace", is_flag=True, help="Put TEXT in place of the note's text.")
@click.option("--reviewed", is_flag=True, help="The note still holds, though the feature's contexts have changed.")
@click.option("--delete", is_flag=True, help="Delete the note's text and tags.")
@listing(*_NOTE_COLUMNS)
def note(feature: str, text: str | None, **options: Any) -> Frame:
    """Add a line of TEXT and tags to a feature's note, and show it."""
    return syntaxlens.note(feature, text, **options)


@click.command()
@click.option("--tag", metavar="NAME", help="Only the notes with this tag.")
@click.option("--search", metavar="WORDS", help="Only those that hold each of these words.")
@click.option("--import", "imported", metavar="FILE", help="First merge these JSON Lines into your notes.")
@click.option("--export", metavar="FILE", help="Write JSON Lines: all notes and saved searches, or the chosen notes.")
@click.option("--replace", is_flag=True, help="Let --export overwrite FILE.")
@listing(*_NOTE_COLUMNS)
def notes(tag: str | None, search: str | None, imported: str | None, export: str | None, replace: bool) -> Frame:
    """List, import or export the notes."""
    if replace and export is None:
        raise click.UsageError("--replace goes with --export. An import always merges.")
    if imported is not None:
        notice(f"Merged {counted(syntaxlens.import_notes(imported), 'record')} from {imported}.")
    if export is not None:
        written = syntaxlens.export_notes(export, tag=tag, search=search, replace=replace)
        notice(f"Wrote {counted(written, 'record')} to {export}.")
    return syntaxlens.notes(tag, search=search)


@click.command()
@click.argument("name")
@click.option("--pattern", metavar="PATTERN", help="For `find --saved NAME`.")
@click.option("--query", metavar="CYPHER", help="For `query --saved NAME`.")
@click.option("--param", "parameters", multiple=True, metavar="NAME=VALUE", help="VALUE is JSON, or else text.")
@click.option("--replace", is_flag=True, help="Overwrite what has this name.")
@click.option("--delete", is_flag=True, help="Delete what has this name.")
def save(name: str, parameters: tuple[str, ...], **options: Any) -> None:
    """Keep a pattern or a query under a name."""
    syntaxlens.save(name, parameters=json_parameters(parameters), **options)
    notice(f"{'Deleted' if options['delete'] else 'Saved'} {name}.")


@click.command()
@listing("name", "kind", "text")
def saved() -> Frame:
    """List the saved patterns and queries."""
    return syntaxlens.saved()


COMMANDS = [note, notes, save, saved]
