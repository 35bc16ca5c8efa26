"""The map of a source's features, with its controls and its legend."""

from typing import Any

import polars as pl
from dash import html

from syntaxlens.dash_app import colours, widgets
from syntaxlens.dash_app.atlas import CATEGORIES, FILTERS, MAPS, SCORES, Atlas, Group
from syntaxlens.dash_app.framework.address import feature_path
from syntaxlens.dash_app.framework.markup import Tag, component, link, markup, tag
from syntaxlens.dash_app.framework.page_request import PageRequest, Props
from syntaxlens.queries.patterns import glossary

FINDER_WIDTH = 330
SETTINGS = ("map", "colour", *FILTERS)


def finder(*below: Any) -> Any:
    """The left of a page, which `draw` fills."""
    parts = [
        html.Div(id="map-controls", className="controls"),
        html.Div(id="map"),
        html.Div(id="marker"),
        html.Div(id="legend"),
    ]
    return html.Div([*parts, *below], className="finder", style={"--finder": f"{FINDER_WIDTH}px"})


def draw(visit: PageRequest) -> Props:
    atlas = Atlas(visit)
    return {
        "map": {"children": scatter(dots(atlas), atlas.zoom)},
        "map-controls": {"children": _controls(atlas)},
        "legend": {"children": markup(*_legend(atlas))},
    }


def marker(visit: PageRequest) -> Props:
    """The ring around the chosen feature, and where a click on the map leads."""
    chosen = Atlas(visit).points.filter(pl.col("id") == (visit.address.feature or "")).select("index", "x", "y")
    place = chosen.row(0, named=True) if len(chosen) else {}
    return {"marker": {"children": component("Marker", base=feature_path(f"{visit.source}/"), **place)}}


def _controls(atlas: Atlas) -> list[Any]:
    menus = ("map", "Map", MAPS, atlas.map), ("colour", "Colour", CATEGORIES | SCORES, atlas.colouring)
    return [
        widgets.select(setting, label, {name: f"{label}: {title}" for name, title in offered.items()}, value)
        for setting, label, options, value in menus
        if (offered := atlas.offered(options))
    ]


def dots(atlas: Atlas) -> list[dict[str, Any]]:
    """The unlit first, so that the others lie on top."""
    points, lit = atlas.points.drop_nulls("x"), atlas.lit.drop_nulls("x")
    in_view = len(atlas.listed)
    size = 2 if in_view > 30_000 else 3 if in_view > 5000 else 5 if in_view > 100 else 8
    unlit = layer(points.join(lit, on="index", how="anti"), Group("", colours.UNLIT), min(size, 3))
    return [unlit, *(layer(lit.filter(pl.col("group") == group.name), group, size) for group in atlas.legend)]


def scatter(layers: list[dict[str, Any]], zoom: list[float] | None) -> Any:
    return component("Scatter", groups=[each for each in layers if each["x"]], zoom=zoom)


def _legend(atlas: Atlas) -> list[Tag]:
    """A click shows only that group; further clicks add groups or take them away."""
    address = atlas.visit.address
    only = set(filter(None, address["only"].split("|")))
    return [
        link(
            address,
            {"only": "|".join(sorted(only ^ {group.name}))},
            tag("i", style={"background": group.colour}),
            group.name,
            title=glossary.meaning(group.name),
            **widgets.current(group.name in only),
        )
        for group in atlas.legend
    ]


def layer(points: pl.DataFrame, group: Group, size: int) -> dict[str, Any]:
    label = pl.col("reading").fill_null("no pattern").str.head(60)
    columns = points.select(pl.col("x", "y").round(3), "index", text=label).to_dict(as_series=False)
    return columns | group._asdict() | {"size": size}
