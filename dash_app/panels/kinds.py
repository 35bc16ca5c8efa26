"""How the features of sources divide by kind."""

from collections.abc import Iterable

from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.framework import PageRequest, Tag, link, tag
from syntaxlens.dash_app.framework.address import to_page
from syntaxlens.dash_app.panels.listing import table
from syntaxlens.dash_app.widgets import note, swatch
from syntaxlens.queries.browse import views

KINDS = {
    "syntactic": "a construction matters, with the words held equal",
    "slot": "it fires on an open position after fixed words",
    "phrase": "fixed neighbours explain it",
    "word": "the peak word or its piece explains it",
    "format": "line breaks and layout explain it",
    "none": "no rule holds on contexts left out of the learning",
    None: "too few contexts to tell",
}


def kinds(request: PageRequest, sources: Iterable[str]) -> list[Tag]:
    titles = ["Source", "Features", "Shares", *(kind or "unknown" for kind in KINDS)]
    meanings = (note(_swatch(kind), tag("b", kind or "unknown"), f": {meaning}") for kind, meaning in KINDS.items())
    return [table(titles, (_row(request, source) for source in sources)), *meanings]


def _row(request: PageRequest, source: str) -> list[Tag | str]:
    if not request.is_complete(source):
        return [text.visible(source), "incomplete"]
    counts = request.ask(views.kinds, source)
    total = sum(counts.values())
    shares = {kind: counts.get(kind, 0) / max(total, 1) for kind in KINDS}
    cells = (
        link(
            request.address,
            to_page("/", source=source, colour="kind", only=kind or "other"),
            f"{share:.0%} ",
            tag("small", f"{counts.get(kind, 0):,}"),
            cls="brief",
        )
        for kind, share in shares.items()
    )
    parts = (_swatch(kind, width=f"{share:.2%}") for kind, share in shares.items())
    return [text.visible(source), f"{total:,}", tag("span", *parts, cls="division"), *cells]


def _swatch(kind: str | None, **style: str) -> Tag:
    return swatch(colours.KINDS.get(kind or "", colours.OTHER), **style)
