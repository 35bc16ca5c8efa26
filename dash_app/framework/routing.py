"""From an address to the properties that must change on the screen."""

from dataclasses import replace
from functools import partial
from typing import Any

from syntaxlens.common.errors import DatabaseError, IncompleteError, NotFoundError, SyntaxlensError
from syntaxlens.common.feature_ids import source_of
from syntaxlens.dash_app import widgets
from syntaxlens.dash_app.framework.address import Address, to_page
from syntaxlens.dash_app.framework.elements import Tag, link, markup
from syntaxlens.dash_app.framework.page_request import Page, PageRequest, Part, Props, Size
from syntaxlens.dash_app.pages import PAGES, explore
from syntaxlens.dash_app.search_box import is_construction
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import Database

_UNTIL_LOADED = "This page updates when the load ends. If the load was interrupted, run it again."
_NOTHING_LOADED = (
    "Run `syntaxlens demo` for the sample, or `syntaxlens load PATH` for your own activations. "
    "This page opens by itself once there is something to show."
)


def respond(db: Database, url: str, screen: Size, shown: list[str]) -> dict[str, Any]:
    """`shown` comes from the last answer that the browser drew. It has a key for each part that is on screen."""
    try:
        sources = listings.source_nodes(db)
        if not sources:
            return _instead("Nothing is loaded yet", _NOTHING_LOADED, retry=True)
        request = PageRequest(db, Address.parse(url), sources, screen)
        try:
            return _update(request, shown)
        except IncompleteError as error:
            answer = _instead("This needs the whole source", f"{error} This page then opens by itself.", retry=True)
            # The menus let the reader leave. The search box is not sent, since each retry would clear what is typed.
            header = _header(_page(request.address.path), request)
            answer["props"] |= {name: header[name] for name in ("menu", "sources")}
            return answer
    except DatabaseError as error:
        return _instead("The database is not answering", f"{error} This page keeps trying.", retry=True)
    except SyntaxlensError as error:
        return _instead("This cannot be shown", str(error), retry=False)


def _update(request: PageRequest, shown: list[str]) -> dict[str, Any]:
    request = replace(request, address=_searched(request))
    if request.address["source"]:
        listings.source(request.db, request.address["source"])
    if not request.address.source and request.address.feature is None:  # a change of source is then always seen
        request = replace(request, address=request.address.replaced({"source": request.source}))
    request = replace(request, address=_page(request.address.path).settle(request))
    page = _page(request.address.path)
    parts = [Part(["q", "beside"], partial(_header, page)), *page.parts]
    keys = [page.title, *(_key(request, part) for part in parts)]
    is_new = shown[:1] != keys[:1]
    props: Props = {}
    for n, part in enumerate(parts, 1):
        if is_new or shown[n : n + 1] != [keys[n]]:
            props |= part.draw(request)
    if is_new:
        layout = page.layout()
        for component in set(layout) & set(props):
            for name, value in props.pop(component).items():
                setattr(layout[component], name, value)
        props |= {"page": {"children": layout}}
    return {
        "props": props,
        "shown": keys,
        "url": str(request.address),
        "title": f"{request.address.feature or page.title} · syntaxlens",
        "retry": bool(_incomplete(request)),
    }


def _searched(request: PageRequest) -> Address:
    """The search box is on every page. A construction goes to the Find page, and all else to the table."""
    address = request.address
    if address["first"] and is_construction(address["q"]):
        return address.changed(to_page("/find", source=request.source, q=address["q"]))
    if address["first"] and _page(address.path) is not explore.PAGE:
        return address.changed(to_page("/", source=request.source, q=address["q"]))
    return address


def _page(path: str) -> Page:
    for page in PAGES:
        if any(path == own or (own != "/" and own.endswith("/") and path.startswith(own)) for own in page.paths):
            return page
    raise NotFoundError("There is no page at this address.")


def _key(request: PageRequest, part: Part) -> str:
    values = request.address.settings | {"path": request.address.path, "screen": str(request.screen)}
    states = [(source.get("revision"), source.get("complete")) for source in request.sources.values()]
    return str(hash((request.source, *states, *(values.get(name) for name in part.reads))))


def _incomplete(request: PageRequest) -> str | None:
    """The page's source, or the pinned feature's, if its load is unfinished."""
    shown = request.source, source_of(request.address["beside"])
    return next((name for name in shown if name in request.sources and not request.is_complete(name)), None)


def _header(page: Page, request: PageRequest) -> Props:
    sources = widgets.select("source", "Source", {name: name for name in request.sources}, request.source, w=220)
    banner = None
    if incomplete := _incomplete(request):
        banner = markup(widgets.warning(f"{incomplete} is being loaded, so parts of it are missing. {_UNTIL_LOADED}"))
    return {
        "menu": {"children": _menu(page, request)},
        "search": {"value": request.address["q"]},
        "sources": {"children": sources},
        "banner": {"children": banner},
    }


def _menu(present: Page, request: PageRequest) -> Any:
    def entry(page: Page) -> Tag:
        changes = to_page(page.paths[0], source=request.source)
        return link(request.address, changes, page.title, **widgets.current(page is present))

    return markup(*map(entry, PAGES))


def _instead(title: str, text: str, *, retry: bool) -> dict[str, Any]:
    props = {"page": {"children": markup(widgets.message(title, text))}, "banner": {"children": None}}
    return {"props": props, "shown": [], "title": f"{title} · syntaxlens", "retry": retry}
