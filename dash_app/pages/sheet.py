"""The frame of a page that has a map on the left and a sheet of results beside it."""

from typing import Any

from dash import html

from syntaxlens.dash_app.framework import PageRequest, Part, Size
from syntaxlens.dash_app.panels import feature_map

MAP_PARTS = [Part(feature_map.SETTINGS, feature_map.draw), Part([], feature_map.marker)]
_PADDING = 64


def layout() -> Any:
    sheet = html.Div([html.Div(id="head"), html.Div(id="body")], className="sheet", tabIndex=0)
    return html.Div([feature_map.finder(html.Div(id="beneath")), sheet], className="explore")


def room(request: PageRequest) -> Size:
    return Size(request.screen.width - feature_map.FINDER_WIDTH - _PADDING, max(0.4 * request.screen.height, 280))
