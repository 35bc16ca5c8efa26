"""The top of every page: the menu of pages, the menu of sources, and warnings about the sources on show."""

from collections.abc import Iterator, Sequence

from syntaxlens.common.feature_ids import source_of
from syntaxlens.dash_app import widgets
from syntaxlens.dash_app.framework import Page, PageRequest, Props, Tag, link, markup
from syntaxlens.dash_app.framework.address import to_page
from syntaxlens.queries.browse import freshness


def header(pages: Sequence[Page], present: Page | None, request: PageRequest) -> Props:
    def entry(page: Page) -> Tag:
        changes = to_page(page.paths[0], source=request.source)
        return link(request.address, changes, page.title, **widgets.current(page is present))

    # When the address names a source that does not exist, the menu shows none, so that any can be chosen.
    chosen = request.source if request.address.source in ("", request.source) else None
    sources = widgets.select("source", "Source", {name: name for name in request.sources}, chosen, w=220)
    return {
        "menu": {"children": markup(*map(entry, pages))},
        "sources": {"children": sources if request.sources else None},
        "banner": {"children": markup(*(widgets.warning(*widgets.marked_up(each)) for each in _warnings(request)))},
    }


def _warnings(request: PageRequest) -> Iterator[str]:
    for name in sorted({request.source, source_of(request.address["beside"])} & request.sources.keys()):
        if not request.is_complete(name):
            work = "analysed" if freshness.is_being_analysed(request.sources[name]) else "loaded"
            yield (
                f"{name} is being {work}, so parts of it are missing. This page updates when that ends. "
                "If it was interrupted, run it again."
            )
        elif freshness.is_outdated(request.sources[name]):
            yield f"The analyses of {name} are out of date. `syntaxlens analyse SOURCE` renews them."
