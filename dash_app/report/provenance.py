"""The end of a report: what was measured, on which text, and how to make it again."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import PurePath

from syntaxlens.common.terminal import counted
from syntaxlens.dash_app.report.blocks import Block, Command, Heading, Paragraph, Span
from syntaxlens.store.database import Row

_COVERAGE = {
    "corpus": "every firing in that text",
    "windows": "every firing in each feature's own windows",
    "firings": "single firings only",
}
_MOST_INPUTS = 3
_CONTEXTS = (
    "A feature's contexts are the sentences of its highest peaks, so they make it look narrower than it is. A peak is "
    "strong if it has at least half the feature's maximum, or is among its first ten. The peak is bold, and darker "
    "shading is stronger activation. Parts of speech and dependencies are the parser's, and can be wrong."
)
_RATES = (
    "Inside and outside are shares of the same words on which a feature has a tenth of its maximum or more. A "
    "difference is given as a 95% interval, in points. Rates from a feature's own windows run high, since those were "
    "chosen for its firing."
)


def provenance(sources: Sequence[Row], command: str, *, has_features: bool, has_rates: bool) -> Iterator[Block]:
    """`sources` are rows of the listing of sources."""
    yield Heading("How this was measured")
    if has_features:
        yield Paragraph([Span(_CONTEXTS, "quiet")])
    if has_rates:
        yield Paragraph([Span(_RATES, "quiet")])
    for source in sources:
        yield Paragraph([Span(source["source"] + _described(source), "quiet")])
    made = f"Made by syntaxlens {version('syntaxlens')}. With the same graph, this makes it again:"
    yield Paragraph([Span(made, "quiet")])
    yield Command(command)


def _described(source: Row) -> str:
    # A report is sent to others, who need not learn the names of the sender's folders.
    inputs = [PurePath(each).name if PurePath(each).is_absolute() else each for each in source["inputs"] or []]
    origin = ", ".join(inputs[:_MOST_INPUTS]) or "an unknown input"
    if len(inputs) > _MOST_INPUTS:
        origin += f" and {len(inputs) - _MOST_INPUTS:,} more"
    said = (
        f" has {counted(source['features'], 'feature')}, with {counted(source['contexts'], 'context')} in "
        f"{counted(source['windows'], 'window')} of text from {origin}."
    )
    if coverage := _COVERAGE.get(source["coverage"]):
        said += f" The input listed {coverage}."
    said += f" It was parsed by spaCy's {source['parser']}."
    return said + (" An older syntaxlens made its analyses." if source["outdated"] else "")
