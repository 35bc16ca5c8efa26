"""The table of the features in view. It fetches its rows as it scrolls."""

from typing import Any
from urllib.parse import urlencode

import dash_ag_grid as dag

from syntaxlens.analysis.compare import sharing
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import text, widgets
from syntaxlens.dash_app.atlas import MOST_COMPARED, SCORES, Atlas
from syntaxlens.dash_app.framework import Tag, link, tag
from syntaxlens.dash_app.framework.address import to_feature
from syntaxlens.dash_app.framework.settings import SELECTION
from syntaxlens.dash_app.panels import feature_map
from syntaxlens.dash_app.panels.reading import explained, reading


def grid(atlas: Atlas) -> Any:
    columns: list[dict[str, Any]] = [
        {"field": "index", "headerName": "No.", "width": 50},
        {"field": "reading", "headerName": "Pattern", "flex": 1},
        {"field": "cover", "headerName": "Cover", "width": 54},
    ]
    if atlas.colouring == "kind":
        columns[-1] = {"field": "kind", "headerName": "Kind", "width": 66}
    if (score := _score(atlas)) is not None:
        columns.append({"field": score, "headerName": "Score", "headerTooltip": SCORES[score], "width": 52})
    order = atlas.request.address["sort"]
    for column in columns:
        if column["field"] == order.removeprefix("-"):
            column["sort"] = "desc" if order.startswith("-") else "asc"
    return dag.AgGrid(
        id="features",
        columnDefs=columns,
        defaultColDef={"cellRenderer": "Markup", "resizable": False, "suppressMovable": True},
        rowModelType="infinite",
        eventListeners={"sortChanged": ["keepOrder(params)"], "firstDataRendered": ["followChosen(params)"]},
        getRowId="params.data.key",
        dashGridOptions={
            "rowHeight": 28,
            "headerHeight": 28,
            "cacheBlockSize": 50,
            "animateRows": False,
            "infiniteInitialRowCount": max(len(atlas.listed), 1),
        },
        style={"height": "100%"},
    )


def rows(atlas: Atlas, start: int, end: int) -> dict[str, Any]:
    found, score = [], _score(atlas)
    for row in atlas.listed[start:end].iter_rows(named=True):
        cells = {
            "index": str(row["index"]),
            "reading": reading(row["reading"]),
            "kind": row["kind"] or "–",
            "cover": f"{row['support']}/{row['strong']}" if row["support"] else "–",
        }
        if score:
            cells[score] = "–" if row[score] is None else widgets.number(row[score])
        hint = text.visible(row["explanation"] or "") or explained(row["pattern"])
        target = atlas.request.address, to_feature(row["id"])
        found.append(
            {"key": str(row["index"])}
            | {name: link(*target, cell, title=hint, tabIndex=-1) for name, cell in cells.items()}
        )
    return {"rowData": found, "rowCount": len(atlas.listed)}


def summary(atlas: Atlas) -> list[Tag]:
    address, listed = atlas.request.address, atlas.listed
    is_filtered = any(address[name] for name in SELECTION)
    csv = f"/features.csv?{urlencode(address.settings | {'source': atlas.request.source})}"
    actions = [
        link(address, dict.fromkeys(SELECTION), "Show all") if is_filtered else None,
        *widgets.save_buttons("#map canvas", f"{atlas.request.source} map", ("svg", "png")),
        tag("a", "CSV", href=csv, download=""),
    ]
    found = [widgets.with_actions(widgets.heading(counted(len(listed), "feature")), *actions)]
    if address["q"] and listed.is_empty():
        found.append(tag("p", f"Nothing in view matches “{text.visible(address['q'][:80])}”."))
    elif is_filtered and len(listed) > 1:
        common = link(address, feature_map.carried(atlas.request, "/patterns", view="common"), "In common")
        found.append(tag("p", common, ": ", *_in_common(atlas), cls="common"))
    return found


def _in_common(atlas: Atlas) -> list[Tag]:
    listed, request, found = atlas.listed, atlas.request, []
    if len(listed) <= MOST_COMPARED and request.is_complete(request.source):
        shared = request.ask(sharing.in_common, tuple(listed["id"]))
        for row in shared.unique("reading", keep="first", maintain_order=True).head(3).iter_rows(named=True):
            count = tag("small", f" {row['features']}")
            found.append(tag("span", reading(row["reading"]), count, title=explained(row["pattern"])))
    for column in "main_pos", "main_dep":
        if commonest := listed[column].drop_nulls().value_counts().sort("count", column, descending=True).rows():
            value, count = commonest[0]
            found.append(tag("span", value, tag("small", f" {count / len(listed):.0%}")))
    return found


def _score(atlas: Atlas) -> str | None:
    """The score that colours the map, else the syntax score where there is one."""
    if atlas.colouring in SCORES and atlas.colouring != "cover":
        return atlas.colouring
    return "syntax_score" if atlas.features["syntax_score"].count() else None
