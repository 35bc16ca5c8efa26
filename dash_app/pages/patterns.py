"""Structure that the features of one source share."""

from collections.abc import Callable
from typing import Any

import polars as pl

from syntaxlens.analysis.compare import families, sharing
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import widgets
from syntaxlens.dash_app.atlas import FILTERS, Atlas
from syntaxlens.dash_app.framework.address import Address, Changes, to_page
from syntaxlens.dash_app.framework.markup import Tag, link, markup, tag
from syntaxlens.dash_app.framework.page_request import Page, PageRequest, Part, Props
from syntaxlens.dash_app.pages import sheet
from syntaxlens.dash_app.panels import family_trees, feature_map, multi_feature
from syntaxlens.dash_app.panels.kinds import kinds
from syntaxlens.dash_app.panels.listing import Columns, feature_link, listing, sentence, side_by_side
from syntaxlens.dash_app.panels.reading import reading

_WITHIN = ("pick", "open", "rows")  # settings that belong to one choice
_MOST_COMPARED = 3000


def _shared(visit: PageRequest) -> list[Any]:
    found = visit.ask(sharing.shared_patterns, visit.source)
    chosen = found.filter(pattern=visit.address["shared"])
    if found.is_empty():
        return [markup(widgets.note(f"No two features of {visit.source} share a pattern."))]
    if chosen.is_empty():
        about = f"Subtrees and sequences that several features have, the most surprising first. {multi_feature.HAVING}"
        # Lone words are the most surprising of all, and would bury the structures.
        structures = found.filter(pl.col("reading").str.contains(" ", literal=True))
        listed = _pattern_table(visit, found if visit.address["words"] else structures)
        return [markup(widgets.note(about)), widgets.checkbox(visit.address, "words", "Lone words too"), markup(listed)]
    row = chosen.row(0, named=True)
    title = tag("h1", reading(row["reading"]), " ", tag("code", row["pattern"], cls="quiet"))
    return [
        markup(tag("div", title, _actions(visit, "All patterns"), cls="spread")),
        *multi_feature.merged_tree(visit, row["members"], sheet.room(visit)),
        markup(*multi_feature.differences(visit, row["members"])),
    ]


def _pattern_table(visit: PageRequest, found: pl.DataFrame) -> Tag:
    def choice(pattern: str) -> Changes:
        return dict.fromkeys((*FILTERS, *_WITHIN)) | {"view": "shared", "shared": pattern}

    columns: Columns = {
        "Pattern": lambda row: link(visit.address, choice(row["pattern"]), reading(row["reading"]), cls="named"),
        "Notation": lambda row: tag("code", row["pattern"], cls="quiet"),
        "Features": lambda row: f"{row['features']:,}",
        "Mean cover": lambda row: widgets.bar(row["share"], f"{row['share']:.0%}"),
        "Score": lambda row: widgets.number(row["score"]),
    }
    # A subtree and a sequence that read alike, and that the same features have, would look like one row twice.
    members = pl.col("members").list.eval(pl.element().hash()).list.sum()  # the same in any order
    distinct = found.filter(pl.struct("reading", members).is_first_distinct())
    return listing(visit.address, distinct, columns)


def _common(visit: PageRequest) -> list[Any]:
    features = Atlas(visit).listed.filter(pl.col("strong") > 0)["id"].to_list()
    if not any(visit.address[name] for name in FILTERS) or not 1 < len(features) <= _MOST_COMPARED:
        how = "draw a lasso on the map, zoom, click the legend, or follow “In common” after a search"
        return [markup(widgets.note(f"Choose from 2 to {_MOST_COMPARED:,} features: {how}."))]
    found = visit.ask(sharing.in_common, tuple(features))
    return [
        markup(
            tag("div", tag("h1", counted(len(features), "feature")), _actions(visit, "Choose others"), cls="spread")
        ),
        *multi_feature.merged_tree(visit, features, sheet.room(visit)),
        markup(
            widgets.heading("What they share"),
            widgets.note(multi_feature.HAVING),
            _pattern_table(visit, found) if len(found) else widgets.note("No two of them have the same pattern."),
        ),
    ]


def _members(visit: PageRequest) -> pl.DataFrame:
    """Of all families. Those of a lone word or mark come after those of a construction."""
    is_construction = pl.col("family").str.contains(" ", literal=True)
    return visit.ask(families.splits, visit.source).sort(is_construction, descending=True, maintain_order=True)


def _families(visit: PageRequest) -> list[Any]:
    address, found = visit.address, _members(visit)
    if found.is_empty():
        return [markup(widgets.note(f"No features of {visit.source} divide a pattern among them."))]
    chosen = found.filter(family=address.choice("family", found["family"].to_list()))
    counts = found.group_by("family", maintain_order=True).agg(
        "size", parts=(pl.col("role") == "part").sum(), duplicates=pl.col("duplicate_of").count()
    )
    columns: Columns = {
        "Family": lambda row: link(
            address,
            {"family": row["family"]},
            reading(row["family"]),
            cls="named",
            **widgets.current(row["family"] == chosen["family"][0]),
        ),
        "Notation": lambda row: tag("code", row["family"], cls="quiet"),
        "Features": lambda row: len(row["size"]),
        "That take a part": lambda row: row["parts"],
        "Near-duplicates": lambda row: row["duplicates"],
    }
    return [*family_trees.family(chosen), markup(tag("div", listing(address, counts, columns), cls="scrolling"))]


def _occlusions(visit: PageRequest) -> list[Any]:
    about = widgets.note("Pairs in which one feature is known to be silent where its pattern holds, and another fires.")
    if not visit.address["run"]:
        start = link(visit.address, {"run": 1}, "Look for occlusions", cls="primary")
        return [markup(about, widgets.note("This reads the whole source, which is slow for a large one."), start)]
    from syntaxlens.analysis.compare import occlusion

    found = visit.ask(occlusion.in_graph, visit.source)
    columns: Columns = {
        "Silent": lambda row: tag(
            "div",
            feature_link(row["feature"], row["pattern"]),
            side_by_side(row["feature"], row["occluder"]),
            cls="stack",
        ),
        "Where this fires": lambda row: feature_link(row["occluder"], row["occluder_pattern"]),
        "Windows": lambda row: row["silent"],
        "Fires with it": lambda row: f"{row['fires_with']:.0%}",
        "Without it": lambda row: f"{row['fires_without']:.0%}",
        "Evidence": lambda row: tag("div", *map(sentence, row["evidence"]), cls="stack"),
    }
    pairs = listing(visit.address, found.pairs, columns) if len(found.pairs) else None
    return [
        markup(
            about,
            widgets.warning(*widgets.marked_up(found.caveat)),
            widgets.heading(counted(len(found.pairs), "candidate")),
            pairs,
        )
    ]


def _kinds(visit: PageRequest) -> list[Any]:
    return [markup(*kinds(visit, visit.sources))]


def _actions(visit: PageRequest, back: str) -> Tag:
    address = visit.address
    selection = {name: address[name] for name in feature_map.SETTINGS}
    return tag(
        "span",
        link(address, dict.fromkeys((*FILTERS, *_WITHIN)), f"‹ {back}"),
        link(address, to_page("/", source=visit.source, **selection), "Explore them"),
        cls="actions",
    )


_VIEWS: dict[str, tuple[str, Callable[[PageRequest], list[Any]]]] = {
    "shared": ("Shared patterns", _shared),
    "common": ("In common", _common),
    "families": ("Families", _families),
    "occlusions": ("Occlusions", _occlusions),
    "kinds": ("Kinds", _kinds),
}


def _settle(visit: PageRequest) -> Address:
    """The first family is open at first, and so lit on the map."""
    if visit.address["view"] != "families" or visit.address["family"]:
        return visit.address
    return visit.address.changed({"family": next(iter(_members(visit)["family"]), None)})


def _head(visit: PageRequest) -> Props:
    titles, view = {name: title for name, (title, _) in _VIEWS.items()}, visit.address.choice("view", _VIEWS)
    menu = widgets.choices(visit.address, "view", titles, view, clears=("shared", "family", *_WITHIN))
    return {"head": {"children": markup(menu)}}


def _body(visit: PageRequest) -> Props:
    return {"body": {"children": _VIEWS[visit.address.choice("view", _VIEWS)][1](visit)}}


PAGE = Page(
    "Patterns",
    ["/patterns"],
    sheet.layout,
    [
        *sheet.MAP_PARTS,
        Part(["view"], _head),
        Part(["view", "words", "run", "screen", *_WITHIN, *feature_map.SETTINGS], _body),
    ],
    _settle,
)
