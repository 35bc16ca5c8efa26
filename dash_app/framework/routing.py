"""From an address to the properties that must change on the screen."""

from dataclasses import replace
from functools import partial
from typing import Any

import dash_mantine_components as dmc

from syntaxlens.common.errors import DatabaseError, IncompleteError, NotFoundError, SyntaxlensError
from syntaxlens.common.feature_ids import source_of
from syntaxlens.dash_app import widgets
from syntaxlens.dash_app.framework.address import Address, to_page
from syntaxlens.dash_app.framework.markup import Tag, link, markup
from syntaxlens.dash_app.framework.page_request import Page, PageRequest, Part, Props, Size
from syntaxlens.dash_app.pages import PAGES, explore
from syntaxlens.dash_app.search_box import is_construction
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import Database

_NOTHING_LOADED = (
    "Run `syntaxlens demo` for the sample, or `syntaxlens load PATH` for your own activations. "
    "This page opens by itself once there is something to show."
)


def respond(db: Database, url: str, screen: Size, shown: list[str]) -> dict[str, Any]:
    """`shown` is the tab's record of what it has on screen, from the last answer that it took."""
    try:
        sources = listings.source_nodes(db)
        if not sources:
            return _instead("Nothing is loaded yet", _NOTHING_LOADED, retry=True)
        visit = PageRequest(db, Address.parse(url), sources, screen)
        try:
            return _update(visit, shown)
        except IncompleteError as error:
            answer = _instead("This needs the whole source", f"{error} This page then opens by itself.", retry=True)
            # These lead elsewhere. The search box is left alone, or each retry would clear what is being typed.
            header = _header(_page(visit.address.path), visit)
            answer["props"] |= {name: header[name] for name in ("menu", "sources")}
            return answer
    except DatabaseError as error:
        return _instead("The database is not answering", f"{error} This page keeps trying.", retry=True)
    except SyntaxlensError as error:
        return _instead("This cannot be shown", str(error), retry=False)


def _update(visit: PageRequest, shown: list[str]) -> dict[str, Any]:
    visit = replace(visit, address=_searched(visit))
    if visit.address["source"]:
        listings.source(visit.db, visit.address["source"])
    visit = replace(visit, address=_page(visit.address.path).settle(visit))
    page = _page(visit.address.path)
    parts = [Part(["q", "beside"], partial(_header, page)), *page.parts]
    keys = [page.title, *(_key(visit, part) for part in parts)]
    is_new = shown[:1] != keys[:1]
    props: Props = {}
    for n, part in enumerate(parts, 1):
        if is_new or shown[n : n + 1] != [keys[n]]:
            props |= part.draw(visit)
    if is_new:
        layout = page.layout()
        for component in set(layout) & set(props):
            for name, value in props.pop(component).items():
                setattr(layout[component], name, value)
        props |= {"page": {"children": layout}}
    return {
        "props": props,
        "shown": keys,
        "url": str(visit.address),
        "title": f"{visit.address.feature or page.title} · syntaxlens",
        "retry": bool(_incomplete(visit)),
    }


def _searched(visit: PageRequest) -> Address:
    """The search box is on every page. A construction goes to the Find page, and all else to the table."""
    address = visit.address
    if address["first"] and is_construction(address["q"]):
        return address.changed(to_page("/find", source=visit.source, q=address["q"]))
    if address["first"] and _page(address.path) is not explore.PAGE:
        return address.changed(to_page("/", source=visit.source, q=address["q"]))
    return address


def _page(path: str) -> Page:
    for page in PAGES:
        if any(path == own or (own != "/" and own.endswith("/") and path.startswith(own)) for own in page.paths):
            return page
    raise NotFoundError("There is no page at this address.")


def _key(visit: PageRequest, part: Part) -> str:
    values = visit.address.settings | {"path": visit.address.path, "screen": str(visit.screen)}
    states = [(source.get("revision"), source.get("complete")) for source in visit.sources.values()]
    return str(hash((visit.source, *states, *(values.get(name) for name in part.reads))))


def _incomplete(visit: PageRequest) -> str | None:
    """A source on show, the pinned feature's included, whose load is unfinished."""
    shown = visit.source, source_of(visit.address["beside"])
    return next((name for name in shown if name in visit.sources and not visit.sources[name].get("complete")), None)


def _header(page: Page, visit: PageRequest) -> Props:
    sources = widgets.select("source", "Source", {name: name for name in visit.sources}, visit.source, w=220)
    banner = None
    if incomplete := _incomplete(visit):
        banner = dmc.Alert(
            f"{incomplete} is being loaded, so parts of it are missing. This page updates when the load ends. "
            "If the load was interrupted, run it again.",
            color="yellow",
            p="xs",
        )
    return {
        "menu": {"children": _menu(page, visit)},
        "search": {"value": visit.address["q"]},
        "sources": {"children": sources},
        "banner": {"children": banner},
    }


def _menu(present: Page, visit: PageRequest) -> Any:
    def entry(page: Page) -> Tag:
        changes = to_page(page.paths[0], source=visit.source)
        return link(visit.address, changes, page.title, **widgets.current(page is present))

    return markup(*map(entry, PAGES))


def _instead(title: str, text: str, *, retry: bool) -> dict[str, Any]:
    props = {"page": {"children": markup(widgets.message(title, text))}, "banner": {"children": None}}
    return {"props": props, "shown": [], "title": f"{title} · syntaxlens", "retry": retry}
