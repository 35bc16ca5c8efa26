"""Commands for structure across features and across sources."""

from typing import Any

import click

import syntaxlens
from syntaxlens.cli.loading import TOKEN_FLAGS
from syntaxlens.cli.output import Frame, listing

_PATTERN_COLUMNS = "features", "share", "score", "reading", "pattern"


@click.command()
@click.argument("source")
@listing(*_PATTERN_COLUMNS)
def patterns(source: str) -> Frame:
    """List the patterns that a source's features share."""
    return syntaxlens.patterns(source)


@click.command()
@click.argument("features", nargs=-1, required=True, metavar="FEATURE...")
@listing(*_PATTERN_COLUMNS)
def shared(features: tuple[str, ...]) -> Frame:
    """List the patterns that the given features share."""
    return syntaxlens.shared(features)


@click.command()
@click.argument("feature")
@click.option("--source", metavar="NAME", help="Where to look.  [default: the feature's own]")
@listing("feature", "score", "decoder_cosine", "firing_overlap", "reading", "shared", rows=20)
def similar(feature: str, source: str | None, limit: int) -> Frame:
    """List the features nearest by structure."""
    return syntaxlens.similar(feature, source, limit=limit)


@click.command()
@click.argument("first", metavar="SOURCE")
@click.argument("second", metavar="SOURCE")
@click.option("--top", type=click.IntRange(1, 1000), default=1, metavar="N", help="Matches for each feature.")
@listing()
def compare(first: str, second: str, top: int) -> Frame:
    """Match two sources' features by structure alone."""
    return syntaxlens.compare(first, second, top=top)


@click.command()
@click.argument("source")
@click.argument("wider_source", required=False)
@listing(
    "family",
    "feature",
    "role",
    "node",
    "duplicate_of",
    "pattern",
    "became",
    "strong",
    "covers",
    "its_pattern",
    "divided_by",
)
def splits(source: str, wider_source: str | None) -> Frame:
    """List families of features that divide one pattern.

    With WIDER_SOURCE, list what each feature of SOURCE became there.
    """
    return syntaxlens.splits(source, wider_source)


@click.command(params=[*TOKEN_FLAGS])
@click.argument("source")
@click.option("--firings", metavar="PATH", help="A cache that lists every firing.  [default: the firing sample]")
@listing("feature", "pattern", "occluder", "occluder_pattern", "silent", "evidence")
def occlusions(source: str, **options: Any) -> Frame:
    """List features that fall silent where another fires."""
    return syntaxlens.occlusions(source, **options)


COMMANDS = [patterns, shared, similar, compare, splits, occlusions]
