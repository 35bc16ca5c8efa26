"""The map of a source's features, with its controls and its legend."""

from typing import Any

import polars as pl
from dash import dcc, html

from syntaxlens.dash_app import colours, widgets
from syntaxlens.dash_app.address import feature_path
from syntaxlens.dash_app.atlas import CATEGORIES, FILTERS, MAPS, SCORES, Atlas, Group
from syntaxlens.dash_app.markup import Tag, component, link, markup, tag
from syntaxlens.dash_app.visit import Props, Visit

FINDER_WIDTH = 330
SETTINGS = ("map", "colour", *FILTERS)


def finder(*below: Any) -> Any:
    """The left of a page, which `draw` fills."""
    parts = [
        html.Div(id="map-controls", className="controls"),
        html.Div([_graph(), html.Div(id="marker")], className="map"),
        html.Div(id="legend"),
    ]
    return html.Div([*parts, *below], className="finder", style={"--finder": f"{FINDER_WIDTH}px"})


def draw(visit: Visit) -> Props:
    atlas = Atlas(visit)
    return {
        "map": {"figure": figure(atlas)},
        "map-controls": {"children": _controls(atlas)},
        "legend": {"children": markup(*_legend(atlas))},
    }


def marker(visit: Visit) -> Props:
    """The ring around the chosen feature, and where a click on the map leads."""
    chosen = Atlas(visit).points.filter(pl.col("id") == (visit.address.feature or "")).select("index", "x", "y")
    place = chosen.row(0, named=True) if len(chosen) else {}
    return {"marker": {"children": component("Marker", base=feature_path(f"{visit.source}/"), **place)}}


def _graph() -> Any:
    config: Any = {
        "displayModeBar": True,
        "displaylogo": False,
        "modeBarButtons": [["zoom2d", "pan2d", "lasso2d", "autoScale2d"]],
        "doubleClick": "autosize",
        "showTips": False,
        "plotGlPixelRatio": 1.5,
    }
    return dcc.Graph(id="map", config=config, responsive=True, style={"height": "100%"})


def _controls(atlas: Atlas) -> list[Any]:
    menus = ("map", "Map", MAPS, atlas.map), ("colour", "Colour", CATEGORIES | SCORES, atlas.colouring)
    return [
        widgets.select(setting, label, {name: f"{label}: {title}" for name, title in offered.items()}, value)
        for setting, label, options, value in menus
        if (offered := atlas.offered(options))
    ]


def figure(atlas: Atlas) -> dict[str, Any]:
    points, lit = atlas.points.drop_nulls("x"), atlas.lit.drop_nulls("x")
    size = 3 if len(lit) > 5000 else 5 if len(lit) > 100 else 8
    traces = [trace(points.join(lit, on="index", how="anti"), Group("", colours.UNLIT), min(size, 4))]
    traces += [trace(lit.filter(pl.col("group") == group.name), group, size) for group in atlas.legend[0]]
    return plot(traces, atlas.zoom)


def plot(traces: list[dict[str, Any]], zoom: list[float] | None) -> dict[str, Any]:
    traces = [each for each in traces if each["x"]]
    axes = [{"range": zoom[n : n + 2], "autorange": False} if zoom else {"autorange": True} for n in (0, 2)]
    layout = {
        "xaxis": {"visible": False} | axes[0],
        "yaxis": {"visible": False} | axes[1],
        "margin": {"l": 0, "r": 0, "t": 24, "b": 0},
        "showlegend": False,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "font": {"color": colours.INK, "size": 13}},
        "modebar": {"color": "#868c9c", "activecolor": colours.CHOSEN, "bgcolor": "white", "uirevision": "kept"},
        "annotations": [] if traces else [{"text": "This source has no map yet.", "showarrow": False}],
    }
    return {"data": traces, "layout": layout}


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
            **widgets.current(group.name in only),
        )
        for group in atlas.legend[0]
    ]


def trace(points: pl.DataFrame, group: Group, size: int) -> dict[str, Any]:
    # Plotly reads hover text as HTML.
    label = pl.col("reading").fill_null("no pattern").str.head(60)
    label = label.str.replace_many(["&", "<", ">"], ["&amp;", "&lt;", "&gt;"])
    columns = points.select(pl.col("x", "y").round(3), customdata="index", text=label).to_dict(as_series=False)
    return columns | {
        "type": "scattergl",
        "mode": "markers",
        "name": group.name,
        "marker": {"color": group.colour, "size": size},
        "hovertemplate": "<b>%{text}</b><br>feature %{customdata}<extra></extra>",
    }
