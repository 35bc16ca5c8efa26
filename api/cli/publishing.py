"""Commands that write figures and reports."""

from typing import Any

import click

import syntaxlens
from syntaxlens.common.terminal import notice

_VIEWS = "merged", "tree", "joint", "contexts", "rules", "similar"
_PIXELS = click.IntRange(300, 10_000)


@click.command()
@click.argument("feature")
@click.option("--view", type=click.Choice(_VIEWS), default="merged")
@click.option("--output", required=True, metavar="FILE", help="Its name ends in .svg, .png or .pdf.")
@click.option("--contexts", metavar="RANKS", help="Such as 0-4,7, or all.  [default: the strong ones, or ten rows]")
@click.option("--by", type=click.Choice(["word", "lemma", "pos"]), help="What words are labelled and merged by.")
@click.option("--align", type=click.Choice(["peak", "start"]), default="peak", help="Merge here, in each firing.")
@click.option(
    "--minimum", type=click.IntRange(1), metavar="N", help="Show each branch with N contexts, fitting or not."
)
@click.option("--inactive", is_flag=True, help="In joint: the whole sentence.")
@click.option("--near", is_flag=True, help="In joint: the peak's dependents too.")
@click.option("--width", type=_PIXELS, default=900, metavar="PIXELS", help="The room for merged, tree and contexts.")
@click.option("--height", type=click.IntRange(60, 10_000), default=400, metavar="PIXELS", help="For merged and tree.")
def draw(feature: str, view: str, output: str, **options: Any) -> None:
    """Write one view of a feature as SVG, PNG or PDF."""
    notice(f"Wrote {output}. {syntaxlens.draw(feature, view, output, **options).caption}")


@click.command()
@click.argument("features", nargs=-1, metavar="[FEATURE]...")
@click.option("--tag", metavar="NAME", help="Report the features that have this tag.")
@click.option(
    "--grammar", multiple=True, metavar="SOURCE", help="Report this source's best feature for each construction."
)
@click.option("--output", required=True, metavar="FILE", help="Its name ends in .html or .tex.")
@click.option("--title", metavar="TEXT")
@click.option(
    "--view",
    "views",
    type=click.Choice([*_VIEWS, "none"]),
    multiple=True,
    help="A picture for each feature. Give it once for each.  [default: merged and joint]",
)
@click.option("--contexts", type=click.IntRange(0), metavar="N", help="How many to quote for each.  [default: 5]")
@click.option("--replace", is_flag=True, help="Overwrite FILE, though `report` did not write it.")
def report(features: tuple[str, ...], output: str, views: tuple[str, ...], **options: Any) -> None:
    """Write findings as one HTML or LaTeX file."""
    syntaxlens.report(features, output=output, views=[v for v in views if v != "none"] if views else None, **options)
    notice(f"Wrote {output}.")


COMMANDS = [draw, report]
