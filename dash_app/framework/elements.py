"""Plain elements that the browser draws as one component.

Dash tracks each of its components, which is too slow for the thousand shaded words of a list of contexts.
elements.js hands these to React, so text is never read as HTML.
"""

from typing import Any

import orjson
from flask import Response

from syntaxlens.dash_app.framework.address import Address, Changes

Tag = dict[str, Any]


def tag(name: str, /, *children: Any, cls: str | None = None, **attributes: Any) -> Tag:
    """Children are text and other tags. None and False are left out. A capitalised name is a `component`."""
    return {"tag": name, "with": attributes | {"className": cls} if cls else attributes, "in": children}


def link(address: Address, changes: Changes, /, *children: Any, **attributes: Any) -> Tag:
    """A click applies the changes to the browser's present address. The `href` is for opening a new tab."""
    return tag("a", *children, href=str(address.changed(changes)), changes=changes, **attributes)


def markup(*tags: Any) -> Any:
    return component("Markup", tags=tags)


def component(name: str, /, **props: Any) -> Any:
    """A React component that one of the app's scripts has put in `window.syntaxlens`."""
    return {"namespace": "syntaxlens", "type": name, "props": props}


def as_json(answer: Any) -> Response:
    return Response(orjson.dumps(answer, lambda component: component.to_plotly_json()), mimetype="application/json")
