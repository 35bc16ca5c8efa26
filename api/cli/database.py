"""Commands for the managed Neo4j server."""

import json
import shlex

import click

import syntaxlens
from syntaxlens.common.terminal import notice


@click.group()
def db() -> None:
    """Start, stop, back up or restore the managed Neo4j."""


@db.command()
def start() -> None:
    """Start the server. Other commands do so when they need it."""
    notice("Neo4j is running." if syntaxlens.db.start() else "Neo4j was running already.")


@db.command()
def stop() -> None:
    """Stop the server."""
    notice("Stopped Neo4j." if syntaxlens.db.stop() else "Neo4j was not running.")


@db.command()
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table")
def status(form: str) -> None:
    """Say whether it runs, and how to connect other tools."""
    state = syntaxlens.db.status()
    if form == "json":
        click.echo(json.dumps(state))
        return
    if_not_running = "stopped" if state["managed"] else "unreachable"
    click.echo(f"Neo4j is {'running' if state.pop('running') else if_not_running}.")
    for name, value in state.items():
        click.echo(f"  {name.replace('_', ' '):14} {value}")
    if "password_file" in state:
        click.echo(
            "Neo4j Browser, Desktop and any driver connect with this URI, user and password. From a shell:\n"
            f'  NEO4J_PASSWORD="$(cat {shlex.quote(state["password_file"])})" '
            f"cypher-shell -a {state['uri']} -u {state['user']}"
        )


@db.command()
@click.argument("file")
@click.option("--replace", is_flag=True, help="Overwrite FILE if it exists.")
def backup(file: str, replace: bool) -> None:
    """Write the whole graph to FILE."""
    syntaxlens.db.backup(file, replace=replace)
    notice(f"Wrote {file}.")


@db.command()
@click.argument("file")
@click.option("--replace", is_flag=True, help="Overwrite the graph. Your notes are merged into the backup's.")
@click.option("--drop-notes", is_flag=True, help="Keep only the backup's notes and saved searches.")
def restore(file: str, replace: bool, drop_notes: bool) -> None:
    """Make the graph that of the backup FILE."""
    syntaxlens.db.restore(file, replace=replace, drop_notes=drop_notes)
    notice(f"Restored {file}.")
