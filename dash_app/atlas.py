"""A source's features as one table, and those among them that the address selects."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from syntaxlens.analysis.compare import families, sharing
from syntaxlens.dash_app import colours
from syntaxlens.dash_app.construction_groups import group_of
from syntaxlens.dash_app.framework import PageRequest
from syntaxlens.dash_app.panels.reading import spoken
from syntaxlens.dash_app.search_box import search
from syntaxlens.dash_app.widgets import number
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import Database

# The titles of the maps and the colourings, by the property of Feature that holds each. A source offers those it has.
MAPS = {
    "map_pos": "POS mix",
    "map_structure": "mined structure",
    "map_decoder": "decoder direction",
    "map_supervised": "supervised by POS",
}
CATEGORIES = {"main_pos": "main POS", "main_dep": "dependency role", "kind": "kind", "construction": "construction"}
SCORES = {
    "syntax_score": "syntax score",
    "surprise": "surprise",
    "cover": "pattern's cover",
    "max_activation": "max activation",
    "density": "density",
}
MOST_COMPARED = 3000  # a larger selection is not searched for shared patterns, which would take too long
_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("index", "contexts", "strong", "support"), pl.Int64),
    **dict.fromkeys(("id", "pattern", "reading", "explanation", *CATEGORIES), pl.String),
    **dict.fromkeys(SCORES, pl.Float64),
    **dict.fromkeys(MAPS, pl.List(pl.Float64)),
}


class Group(NamedTuple):
    """An entry of the legend."""

    name: str
    colour: str


class Coloured(NamedTuple):
    legend: list[Group]
    points: pl.DataFrame  # all features, with `x`, `y` and the name of their `group`


@dataclass(frozen=True)
class Atlas:
    request: PageRequest

    @cached_property
    def features(self) -> pl.DataFrame:
        return self.request.read(_features, self.request.source)

    def offered(self, options: dict[str, str]) -> dict[str, str]:
        return {name: title for name, title in options.items() if self.features[name].count()}

    @property
    def map(self) -> str:
        return self.request.address.choice("map", self.offered(MAPS) or MAPS)

    @property
    def colouring(self) -> str:
        return self.request.address.choice("colour", self.colourings or CATEGORIES)

    @property
    def colourings(self) -> dict[str, str]:
        """The titles of those that the source offers. `tag` stays while it is chosen, though the last tag has gone."""
        has_tags = self.request.tags or self.request.address["colour"] == "tag"
        return self.offered(CATEGORIES | SCORES) | ({"tag": "tag"} if has_tags else {})

    @cached_property
    def coloured(self) -> "Coloured":
        if self.colouring == "tag":
            return _by_tags(self.features, self.map, self.request.tags)
        if self.colouring == "construction":
            return self.request.read(_by_construction, self.request.source, self.map)
        return self.request.read(_coloured, self.request.source, self.map, self.colouring)

    @cached_property
    def lit(self) -> pl.DataFrame:
        """The features that pass every filter of the selection except the zoom. The map greys out the others."""
        address, found = self.request.address, self.coloured.points
        if query := address["q"].strip():
            hits = pl.DataFrame({"index": search(self.request, self.features, query)}, {"index": pl.Int64})
            found = hits.join(found, on="index", maintain_order="left")
        if address["features"]:
            found = found.filter(pl.col("index").cast(pl.String).is_in(address["features"].split("_")))
        if pattern := address["shared"]:
            found = found.filter(pl.col("id").is_in(self.request.ask(sharing.members, self.request.source, pattern)))
        if family := address["family"]:
            members = self.request.ask(families.splits, self.request.source).filter(family=family)["feature"]
            found = found.filter(pl.col("id").is_in(members.to_list()))
        if address["tag"]:
            found = found.filter(pl.col("id").is_in(self.request.tags.get(address["tag"], [])))
        if address["only"]:
            found = found.filter(pl.col("group").is_in(address["only"].split("|")))
        return self.in_lasso(found)

    def in_lasso(self, points: pl.DataFrame) -> pl.DataFrame:
        """The rows whose `x` and `y` are inside the lasso, or all of them if there is none."""
        corners = self.request.address.numbers("lasso")
        return (
            points.filter(_inside(points["x"].to_numpy(), points["y"].to_numpy(), corners))
            if len(corners) >= 6
            else points
        )

    @property
    def zoom(self) -> list[float] | None:
        """The range of x, then of y."""
        edges = self.request.address.numbers("zoom")
        return edges if len(edges) == 4 and edges[0] < edges[1] and edges[2] < edges[3] else None

    @cached_property
    def listed(self) -> pl.DataFrame:
        """The lit features that are in view, in the table's order."""
        found, order = self.lit, self.request.address["sort"]
        if zoom := self.zoom:
            found = found.filter(pl.col("x").is_between(zoom[0], zoom[1]), pl.col("y").is_between(zoom[2], zoom[3]))
        if (column := order.removeprefix("-")) in _SCHEMA and column not in MAPS:
            found = found.sort(column, descending=order.startswith("-"), nulls_last=True, maintain_order=True)
        return found


@lru_cache(4)
def _features(db: Database, source: str, revision: object) -> pl.DataFrame:
    """Best syntax score first. Among equals, patterns of several words come first, and then the most surprising."""
    table = listings.feature_properties(db, source, _SCHEMA).with_columns(cover=pl.col("support") / pl.col("strong"))
    said = {written: spoken(written) for written in table["reading"].drop_nulls().unique()}
    table = table.with_columns(spoken=pl.col("reading").replace(said))
    order = pl.col("syntax_score"), pl.col("reading").str.contains(" ", literal=True), "surprise", -pl.col("index")
    return table.sort(order, descending=True, nulls_last=True)


@lru_cache(8)  # every click needs it, and it takes time in proportion to the source's size
def _coloured(db: Database, source: str, revision: object, layout: str, colouring: str) -> Coloured:
    features, place = _features(db, source, revision), pl.col(layout).list
    values = features[colouring].drop_nulls()
    groups, named = _categories(values) if colouring in CATEGORIES else _steps(values)
    rest = Group("other" if colouring in CATEGORIES else "unknown", colours.OTHER)
    if features.select(named.is_null().any()).item():
        groups.append(rest)
    return Coloured(groups, features.with_columns(x=place.get(0), y=place.get(1), group=named.fill_null(rest.name)))


def _by_tags(features: pl.DataFrame, layout: str, tags: dict[str, list[str]]) -> Coloured:
    """Each set of tags is a group."""
    own = defaultdict(list)
    for name, members in sorted(tags.items()):
        for feature in members:
            own[feature].append(f"#{name.replace('|', '¦')}")  # the setting `only` puts | between groups
    joined = {feature: " ".join(names) for feature, names in own.items()}
    return _by_groups(features, layout, joined, "untagged", "other tags")


@lru_cache(8)
def _by_construction(db: Database, source: str, revision: object, layout: str) -> Coloured:
    features = _features(db, source, revision)
    groups = {feature: group_of(own) for feature, own in features.select("id", "construction").drop_nulls().rows()}
    return _by_groups(features, layout, groups, "no construction", "other constructions")


def _by_groups(features: pl.DataFrame, layout: str, members: dict[str, str], none: str, others: str) -> Coloured:
    """`members` has the group of some features. Those with none come first, so that the others are drawn on top."""
    points = features.with_columns(own=pl.col("id").replace_strict(members, default=None, return_dtype=pl.String))
    groups, named = _categories(points["own"].drop_nulls())
    without, rest = Group(none, colours.UNLIT), Group(others, colours.OTHER)
    group = pl.when(pl.col("own").is_null()).then(pl.lit(none)).otherwise(named.fill_null(others))
    points = points.with_columns(x=pl.col(layout).list.get(0), y=pl.col(layout).list.get(1), group=group)
    return Coloured([each for each in (without, *groups, rest) if each.name in points["group"]], points)


def _categories(values: pl.Series) -> tuple[list[Group], pl.Expr]:
    counts = values.value_counts(name="n").sort("n", values.name, descending=[True, False])
    groups = list(map(Group, counts[values.name], colours.CATEGORIES))
    if fixed := {"kind": colours.KINDS, "main_pos": colours.PARTS_OF_SPEECH}.get(values.name):
        groups = [Group(name, colour) for name, colour in fixed.items() if name in counts[values.name]]
    column = pl.col(values.name)
    return groups, pl.when(column.is_in([group.name for group in groups])).then(column)


def _steps(values: pl.Series) -> tuple[list[Group], pl.Expr]:
    """Divide the scores into fifths. On an even scale, a few extreme scores would take most of the colours."""
    starts = {number(start): start for start in np.quantile(values, [0.8, 0.6, 0.4, 0.2, 0], method="lower").tolist()}
    named = {f"from {shown}": start for shown, start in starts.items()}
    tests = [pl.when(pl.col(values.name) >= start).then(pl.lit(name)) for name, start in named.items()]
    return list(map(Group, named, colours.STEPS[::-1]))[::-1], pl.coalesce(tests)


def _inside(x: np.ndarray, y: np.ndarray, corners: list[float]) -> np.ndarray:
    """Which points are in the polygon: those from which a ray crosses its edge an odd number of times."""
    polygon = list(zip(corners[::2], corners[1::2], strict=False))
    inside = np.zeros(len(x), bool)
    for (x0, y0), (x1, y1) in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside
