"""The map of a source's features, with its controls and its legend."""

from typing import Any

import polars as pl
from dash import html

from syntaxlens.common.feature_ids import feature_id
from syntaxlens.dash_app import colours, widgets
from syntaxlens.dash_app.atlas import CATEGORIES, MAPS, SCORES, Atlas, Group
from syntaxlens.dash_app.framework import Changes, PageRequest, Props, Tag, component, link, markup
from syntaxlens.dash_app.framework.address import feature_path, to_page
from syntaxlens.dash_app.framework.settings import SELECTION
from syntaxlens.queries.patterns import glossary

FINDER_WIDTH = 330
_DOT_SIZES = {30_000: 2, 5000: 3, 100: 5, 0: 8}  # in pixels, by the least number of features in view
SETTINGS = ("map", "colour", *SELECTION)


def finder(*below: Any) -> Any:
    """The left column of a page: the map, which `draw` fills, and then the page's own components."""
    parts = [
        html.Div(id="map-controls", className="controls"),
        html.Div(id="map"),
        html.Div(id="marker"),
        html.Div(id="legend"),
    ]
    return html.Div([*parts, *below], className="finder", style={"--finder": f"{FINDER_WIDTH}px"})


def carried(request: PageRequest, path: str, **settings: str) -> Changes:
    """Opens another page with the same map and selection."""
    return to_page(path, source=request.source, **{name: request.address[name] for name in SETTINGS}, **settings)


def draw(request: PageRequest) -> Props:
    atlas = Atlas(request)
    return {
        "map": {"children": scatter(atlas, dots(atlas), (CATEGORIES | SCORES).get(atlas.colouring, atlas.colouring))},
        "map-controls": {"children": _controls(atlas)},
        "legend": {"children": markup(*_legend(atlas))},
    }


def marker(request: PageRequest) -> Props:
    """The chosen feature's ring on the map and its row in the table, and where a click on the map leads."""
    atlas, feature = Atlas(request), request.address.feature or ""
    chosen = atlas.coloured.points.filter(id=feature).select("index", "x", "y")
    place = chosen.row(0, named=True) | {"row": atlas.listed["id"].index_of(feature)} if len(chosen) else {}
    return {"marker": {"children": component("Marker", base=feature_path(feature_id(request.source, "")), **place)}}


def _controls(atlas: Atlas) -> list[Any]:
    menus = ("map", "Map", atlas.offered(MAPS), atlas.map), ("colour", "Colour", atlas.colourings, atlas.colouring)
    return [
        widgets.select(setting, label, {name: f"{label}: {title}" for name, title in offered.items()}, value)
        for setting, label, offered, value in menus
        if offered
    ]


def dots(atlas: Atlas) -> list[dict[str, Any]]:
    """The map's layers. The features outside the selection come first, so that the others are drawn on top."""
    points, lit = atlas.coloured.points.drop_nulls("x"), atlas.lit.drop_nulls("x")
    size = next(size for least, size in _DOT_SIZES.items() if len(atlas.listed) >= least)
    groups = (layer(lit.filter(group=group.name), group, size) for group in atlas.coloured.legend)
    return [unlit(points, lit, min(size, 3)), *groups]


def unlit(points: pl.DataFrame, lit: pl.DataFrame, size: int) -> dict[str, Any]:
    return layer(points.join(lit, on="index", how="anti"), Group("", colours.UNLIT), size)


def scatter(atlas: Atlas, layers: list[dict[str, Any]], coloured_by: str) -> Any:
    groups, has_lasso = [each for each in layers if each["x"]], bool(atlas.request.address["lasso"])
    return component("Scatter", groups=groups, zoom=atlas.zoom, hasLasso=has_lasso, colouredBy=coloured_by)


def _legend(atlas: Atlas) -> list[Tag]:
    """A click shows only that group; further clicks add groups or take them away."""
    address = atlas.request.address
    only = set(filter(None, address["only"].split("|")))
    return [
        link(
            address,
            {"only": "|".join(sorted(only ^ {group.name}))},
            widgets.swatch(group.colour),
            group.name,
            title=glossary.meaning(group.name),
            **widgets.current(group.name in only),
        )
        for group in atlas.coloured.legend
    ]


def layer(points: pl.DataFrame, group: Group, size: int) -> dict[str, Any]:
    label = pl.col("spoken").fill_null("no pattern").str.head(60)
    columns = points.select(pl.col("x", "y").round(3), "index", text=label).to_dict(as_series=False)
    return columns | group._asdict() | {"size": size}
