"""Two sources, matched by structure alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl
from dash import html

from syntaxlens.analysis.compare import similarity
from syntaxlens.common.feature_ids import feature_id, index_of, source_of
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import colours, widgets
from syntaxlens.dash_app.atlas import Atlas, Group
from syntaxlens.dash_app.framework import Address, Page, PageRequest, Part, Props, Tag, component, link, markup, tag
from syntaxlens.dash_app.framework.address import feature_path, to_page
from syntaxlens.dash_app.pages import sheet
from syntaxlens.dash_app.panels import family_trees, feature_map
from syntaxlens.dash_app.panels.kinds import kinds
from syntaxlens.dash_app.panels.listing import Columns, decimal, feature_link, listing, readings, row_link, side_by_side
from syntaxlens.dash_app.panels.reading import reading
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import Row

_MOST_PARTS = 4


@dataclass(frozen=True)
class Pair:
    """The two sources that are compared: the page's own, and the one that the setting `with` names."""

    request: PageRequest
    first: str
    second: str

    @classmethod
    def of(cls, request: PageRequest) -> "Pair":
        """By default the second is another complete SAE of the same model."""
        first = request.source

        def distance(name: str) -> tuple[bool, ...]:
            return not request.is_complete(name), name == first, source_of(name) != source_of(first)

        nearest = sorted(request.sources, key=distance)
        return cls(request, first, request.address.choice("with", nearest))

    @property
    def swapped(self) -> "Pair":
        return Pair(self.request, self.second, self.first)

    def atlas(self, source: str) -> Atlas:
        return Atlas(replace(self.request, address=Address("/", {"source": source, "map": "map_structure"})))

    @property
    def comparison(self) -> similarity.Comparison:
        return self.request.ask(similarity.compare, self.first, self.second)

    @cached_property
    def matches(self) -> pl.DataFrame:
        """Each feature of the first with its best match in the second, and both readings. The closest come first."""
        ours = self.atlas(self.first).features.select("index", "reading", "spoken", feature="id")
        theirs = self.atlas(self.second).coloured.points.select("x", "y", match="id", its_reading="reading")
        found = self.comparison.matches.join(ours, on="feature").join(theirs, on="match", how="left")
        return found.sort("score", "index", descending=[True, False])


def _splits(pair: Pair) -> list[Any]:
    address = pair.request.address
    # An SAE's width is not stored, and only some of its features may be loaded. Their indexes are the best sign.
    highest = {name: pair.atlas(name).features["index"].to_numpy().max(initial=0) for name in (pair.first, pair.second)}
    narrow = address.choice("narrow", sorted(highest, key=highest.__getitem__))
    back = pair if narrow == pair.second else pair.swapped
    reason = "as you chose" if address["narrow"] == narrow else "going by the highest feature index of each"
    other_way = link(address, {"narrow": back.first}, f"Take {back.first} instead")
    direction = widgets.note(f"{narrow} is taken as the narrow SAE, {reason}. ", other_way)
    found = (
        back.matches.filter("above_chance")
        .group_by("match", "its_reading", maintain_order=True)
        .agg(parts=pl.len(), readings=pl.col("reading").drop_nulls(), score=pl.col("score").sum())
        .filter(pl.col("parts") > 1)
        .sort("score", descending=True, maintain_order=True)
    )
    about = f"{counted(len(found), 'feature')} of {back.second} became several of {back.first}, being their best match."
    if found.is_empty():
        return [markup(direction, widgets.note(about))]
    chosen = address.choice("split", found["match"].to_list())

    def label(row: Row) -> tuple[Tag, Tag]:
        return tag("small", index_of(row["match"])), reading(row["its_reading"])

    columns: Columns = {
        "Narrow feature": lambda row: row_link(address, "split", row["match"], chosen, *label(row)),
        "Parts": lambda row: row["parts"],
        "The closest of them": lambda row: readings(row["readings"][:_MOST_PARTS]),
    }
    table = tag("div", listing(address, found, columns), cls="scrolling")
    tree = family_trees.split(pair.request, chosen, back.first)
    return [markup(direction), *tree, markup(widgets.heading("All splits"), widgets.note(about), table)]


def _matches(pair: Pair, *, above_chance: bool) -> list[Any]:
    columns: Columns = {
        "Feature": lambda row: feature_link(row["feature"], row["reading"]),
        "Best match" if above_chance else "Nearest, but within chance": lambda row: (
            feature_link(row["match"], row["its_reading"]) if row["match"] else "nothing in common"
        ),
        "Score": lambda row: decimal(row["score"]),
        "Mutual": lambda row: "⇄ mutual" if row["mutual"] else "",
        "Pair": lambda row: row["match"] and side_by_side(row["feature"], row["match"]),
    }
    address, found = pair.request.address, Atlas(pair.request).in_lasso(pair.matches.filter(above_chance=above_chance))
    lassoed = widgets.heading(f"{counted(len(found), 'feature')} in the lasso") if address["lasso"] else None
    return [markup(lassoed, listing(address, found, columns))]


_VIEWS: dict[str, tuple[str, Callable[[Pair], list[Any]]]] = {
    "matches": ("Best matches", lambda pair: _matches(pair, above_chance=True)),
    "unmatched": ("Without a match", lambda pair: _matches(pair, above_chance=False)),
    "splits": ("Splits", _splits),
    "kinds": ("Kinds", lambda pair: [markup(*kinds(pair.request, dict.fromkeys((pair.first, pair.second))))]),
}


def _view(pair: Pair) -> str:
    """For two SAEs of the same model, the default view is the splits."""
    are_kin = pair.first != pair.second and source_of(pair.first) == source_of(pair.second) != ""
    return pair.request.address.choice("view", ["splits" if are_kin else "matches", *_VIEWS])


def _settle(request: PageRequest) -> Address:
    """The feature `one` opens beside the feature `other`, or else beside its best match. A lasso lists matches."""
    address, pair = request.address, Pair.of(request)
    if address["with"]:
        listings.source(request.db, address["with"])  # fails if there is no such source
    if not address["one"]:
        return address.replaced({"view": "matches"}) if address["lasso"] else address
    one = feature_id(pair.first, address["one"])
    if address["other"]:
        other: str | None = feature_id(pair.second, address["other"])
    else:
        other = next(iter(pair.matches.filter(feature=one)["match"]), None)
    return address.changed(to_page(feature_path(one), beside=other))


def _map(request: PageRequest) -> Props:
    pair = Pair.of(request)
    groups = Group(pair.second, colours.CATEGORIES[2]), Group(pair.first, colours.CATEGORIES[7])
    theirs = feature_map.layer(pair.atlas(pair.second).coloured.points.drop_nulls("x"), groups[0], 7)
    matched = pair.matches.filter("above_chance").drop_nulls("x")
    lit = Atlas(request).in_lasso(matched)
    layers = [theirs | {"inert": True}, feature_map.unlit(matched, lit, 3), feature_map.layer(lit, groups[1], 3)]
    legend = (tag("div", widgets.swatch(each.colour), each.name, cls="entry") for each in groups)
    about = (
        f"The structure map of {pair.second}. Features of {pair.first} have no place of their own here: each is drawn "
        "at its best match, and left out if that is within chance. Click one to see the two side by side."
    )
    fields = widgets.field("one", "Of the first", "", required=True), widgets.field("other", "Of the second", "")
    beneath = widgets.note(about), widgets.heading("Any pair, by number"), widgets.form(*fields, button="Show")
    return {
        "map": {"children": feature_map.scatter(Atlas(request), layers, "source")},
        "marker": {"children": component("Marker", setting="one")},
        "legend": {"children": markup(*legend)},
        "beneath": {"children": markup(*beneath)},
    }


def _head(request: PageRequest) -> Props:
    pair, address = Pair.of(request), request.address
    matched = pair.matches.filter("above_chance")
    figures = [
        (f"{len(matched):,} of {len(pair.matches):,}", "have a match above chance"),
        (f"{matched['mutual'].sum():,}", "are mutual: each is the other's best"),
        (decimal(pair.comparison.chance), "is the score to beat: unrelated contexts stay below it 19 times in 20"),
    ]
    title = [
        markup(tag("h1", f"{pair.first} matched in")),
        widgets.select("with", "The other source", {name: name for name in request.sources}, pair.second, w=220),
        markup(link(address, {"source": pair.second, "with": pair.first}, "Swap")),
    ]
    titles = {name: title for name, (title, _) in _VIEWS.items()}
    below = markup(
        widgets.warning("A source is compared with itself, leaving out each feature's own match.")
        if pair.first == pair.second
        else None,
        widgets.figures(figures),
        widgets.choices(address, "view", titles, _view(pair), lasso=None),
    )
    return {"head": {"children": [html.Div(title, className="controls"), below]}}


def _body(request: PageRequest) -> Props:
    pair = Pair.of(request)
    return {"body": {"children": _VIEWS[_view(pair)][1](pair)}}


PAGE = Page(
    "Compare",
    ["/compare"],
    sheet.layout,
    [
        Part(["with", "zoom", "lasso"], _map),
        Part(["with", "view"], _head),
        Part(["with", "view", "narrow", "split", "rows", "lasso"], _body),
    ],
    _settle,
)
