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
from syntaxlens.dash_app.panels.reading import spoken
from syntaxlens.queries.patterns import glossary
from syntaxlens.queries.patterns.nodes import KEYWORDS

FINDER_WIDTH = 330
_DOT_SIZES = {30_000: 2, 5000: 3, 100: 5, 0: 8}  # in pixels, by the least number of features in view
_CODED = "|".join(["tag:", *KEYWORDS])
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
        "map": {"children": scatter(dots(atlas), atlas.zoom)},
        "map-controls": {"children": _controls(atlas)},
        "legend": {"children": markup(*_legend(atlas))},
    }


def marker(request: PageRequest) -> Props:
    """The ring around the chosen feature, and where a click on the map leads."""
    points = Atlas(request).coloured.points
    chosen = points.filter(id=request.address.feature or "").select("index", "x", "y")
    place = chosen.row(0, named=True) if len(chosen) else {}
    return {"marker": {"children": component("Marker", base=feature_path(feature_id(request.source, "")), **place)}}


def _controls(atlas: Atlas) -> list[Any]:
    menus = ("map", "Map", MAPS, atlas.map), ("colour", "Colour", CATEGORIES | SCORES, atlas.colouring)
    return [
        widgets.select(setting, label, {name: f"{label}: {title}" for name, title in offered.items()}, value)
        for setting, label, options, value in menus
        if (offered := atlas.offered(options))
    ]


def dots(atlas: Atlas) -> list[dict[str, Any]]:
    """The map's layers. The features outside the selection come first, so that the others are drawn on top."""
    points, lit = atlas.coloured.points.drop_nulls("x"), atlas.lit.drop_nulls("x")
    size = next(size for least, size in _DOT_SIZES.items() if len(atlas.listed) >= least)
    unlit = layer(points.join(lit, on="index", how="anti"), Group("", colours.UNLIT), min(size, 3))
    return [unlit, *(layer(lit.filter(pl.col("group") == group.name), group, size) for group in atlas.coloured.legend)]


def scatter(layers: list[dict[str, Any]], zoom: list[float] | None) -> Any:
    return component("Scatter", groups=[each for each in layers if each["x"]], zoom=zoom)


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
    # Most readings are legible as written, and there are too many to parse them all.
    coded = points["reading"].filter(points["reading"].str.contains(_CODED)).unique()
    readings = pl.col("reading").replace({written: spoken(written) for written in coded})
    label = readings.fill_null("no pattern").str.head(60)
    columns = points.select(pl.col("x", "y").round(3), "index", text=label).to_dict(as_series=False)
    return columns | group._asdict() | {"size": size}
