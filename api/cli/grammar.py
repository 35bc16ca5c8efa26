"""Commands for the grammar that an SAE has learned."""

from typing import Any

import click

import syntaxlens
from syntaxlens.cli.output import Frame, listing


@click.command()
@click.argument("pattern", required=False)
@click.option("--source", required=True, metavar="NAME")
@click.option("--against", metavar="PATTERN", help="Count as outside only the tokens that match this.")
@click.option("--cypher", metavar="QUERY", help="In place of a pattern: a query that returns one column of tokens.")
@click.option("--by-lemma", is_flag=True, help="Compare the forms of a lemma, as a fine tag on the peak does.")
@listing("feature", "inside", "outside", "low", "high", "words", "significant", "text", "reading")
def contrast(pattern: str | None, source: str, **options: Any) -> Frame:
    """List the features that a construction switches on.

    The same words are compared inside the construction and outside it.

    \b
      [VERB] >--nsubj tag:NNS      a verb with a plural subject
      [_] INSIDE (_ <relcl _)      any word of a relative clause
    """
    if (pattern is None) == (options["cypher"] is None):
        raise click.UsageError("Give either a PATTERN or --cypher.")
    return syntaxlens.contrast(pattern, source, **options)


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--top", default=3, metavar="N", help="Features for each construction and source, up to 10.  [default: 3]"
)
@click.option("--catalogue", metavar="FOLDER", help="Add your own constructions.  [default: $SYNTAXLENS_CATALOGUE]")
@listing("construction", "feature", "inside", "outside", "low", "high", "words", "text", "source")
def grammar(sources: tuple[str, ...], **options: Any) -> Frame:
    """List the best features for each named construction.

    With several sources, it shows which constructions each one has. A construction that switches on no feature has a
    row without one.
    """
    return syntaxlens.grammar(*sources, **options)


COMMANDS = [contrast, grammar]
