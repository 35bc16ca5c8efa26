"""From an address to the properties that must change on the screen."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

from syntaxlens.common.errors import DatabaseError, IncompleteError, NotFoundError, SyntaxlensError
from syntaxlens.common.feature_ids import looks_like_feature, source_of
from syntaxlens.dash_app import widgets
from syntaxlens.dash_app.framework.address import Address, to_page
from syntaxlens.dash_app.framework.elements import markup
from syntaxlens.dash_app.framework.page_request import Page, PageRequest, Part, Props, Size
from syntaxlens.dash_app.pages import PAGES, explore, notes
from syntaxlens.dash_app.panels.header import header
from syntaxlens.dash_app.search_box import is_construction
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import Database

_NOTHING_LOADED = (
    "Run `syntaxlens demo` for the sample, or `syntaxlens load PATH` for your own activations. "
    "This page opens by itself once there is something to show."
)


def respond(db: Database, url: str, screen: Size, shown: list[str]) -> dict[str, Any]:
    """`shown` comes from the last answer that the browser drew. It has a key for each part that is on screen."""
    request = PageRequest(db, Address.parse(url), {}, screen)
    try:
        request = replace(request, sources=listings.source_nodes(db))
        if request.sources or notes.PAGE.serves(request.address.path):  # notes outlive their sources
            answer = _update(request, shown)
        else:
            answer = _instead(request, "Nothing is loaded yet", _NOTHING_LOADED)
    except IncompleteError as error:
        answer = _instead(request, "This needs the whole source", f"{error} This page then opens by itself.")
    except DatabaseError as error:
        answer = _instead(request, "The database is not answering", f"{error} This page opens when it is back.")
        if not request.sources:
            return answer | {"state": str(error)}
    except SyntaxlensError as error:
        answer = _instead(request, "This cannot be shown", str(error))
    except Exception as error:
        logging.getLogger(__name__).exception("The app failed to draw %s", request.address)
        said = f"{type(error).__name__}: {error}. This is a fault in syntaxlens. The app's terminal has the traceback."
        answer = _instead(request, "The app failed", said)
    return answer | {"state": request.state}


def state(db: Database) -> str:
    """What an open page asks for every few seconds. It asks for its parts again when this differs from its answer's."""
    try:
        return PageRequest(db, Address(), listings.source_nodes(db)).state
    except SyntaxlensError as error:
        return str(error)


def _update(request: PageRequest, shown: list[str]) -> dict[str, Any]:
    request = replace(request, address=_with_source(request))
    request = replace(request, address=_searched(request))
    request = replace(request, address=_page(request.address.path).settle(request))
    page = _page(request.address.path)
    parts = [Part(["beside"], partial(header, PAGES, page)), *page.parts]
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
    title = f"{request.address.feature or page.title} · syntaxlens"
    return {"props": props, "shown": keys, "url": str(request.address), "title": title}


def _with_source(request: PageRequest) -> Address:
    """Every address names its source, so that it means the same after other sources are loaded or removed."""
    address = request.address
    if address["source"] or looks_like_feature(address.feature or ""):
        listings.source(request.db, address.source)  # fails if there is no such source
        return address
    return address.replaced({"source": request.source}) if address.feature is None else address


def _searched(request: PageRequest) -> Address:
    """The search box is on every page. A construction goes to the Find page, and all else to the table."""
    address, query = request.address, request.address["q"]
    if not address["first"]:
        return address
    if looks_like_feature(query) and source_of(query) in request.sources:
        address = address.changed({"source": source_of(query)})
    elif is_construction(query):
        return address.changed(to_page("/find", source=request.source, q=query))
    if _page(address.path) is not explore.PAGE:
        return address.changed(to_page("/", source=address.source, q=query))
    return address


def _page(path: str) -> Page:
    if page := next((page for page in PAGES if page.serves(path)), None):
        return page
    raise NotFoundError("There is no page at this address.")


def _key(request: PageRequest, part: Part) -> str:
    values = request.address.settings | {"path": request.address.path, "screen": str(request.screen)}
    values["notes"] = uuid4().hex
    # The selection and the map can rest on the tags. Otherwise only the menu of colourings asks whether there are any.
    tags = repr(request.tags) if values.get("tag") or values.get("colour") == "tag" else bool(request.tags)
    return str(hash((request.source, request.state, tags, *(values.get(name) for name in part.reads))))


def _instead(request: PageRequest, title: str, text: str) -> dict[str, Any]:
    """A message in place of the page. The menus stay, so that the reader can leave."""
    page = next((page for page in PAGES if page.serves(request.address.path)), None)
    props = header(PAGES, page, request) | {"page": {"children": markup(widgets.message(title, text))}}
    return {"props": props | {"banner": {"children": None}}, "shown": [], "title": f"{title} · syntaxlens"}
