"""Structure that the features of one source share."""

from collections.abc import Callable
from typing import Any

import polars as pl

from syntaxlens.analysis.compare import families, sharing
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import widgets
from syntaxlens.dash_app.atlas import MOST_COMPARED, Atlas
from syntaxlens.dash_app.framework import Address, Changes, Page, PageRequest, Part, Props, Tag, link, markup, tag
from syntaxlens.dash_app.framework.settings import SELECTION
from syntaxlens.dash_app.pages import sheet
from syntaxlens.dash_app.panels import family_trees, feature_map, multi_feature
from syntaxlens.dash_app.panels.kinds import kinds
from syntaxlens.dash_app.panels.listing import Columns, feature_link, listing, row_link, sentence, side_by_side, stack
from syntaxlens.dash_app.panels.reading import reading


def _shared(request: PageRequest) -> list[Any]:
    found = request.ask(sharing.shared_patterns, request.source)
    chosen = found.filter(pattern=request.address["shared"])
    if found.is_empty():
        return [markup(widgets.note(f"No two features of {request.source} share a pattern."))]
    if chosen.is_empty():
        about = f"Subtrees and sequences that several features have, the most surprising first. {multi_feature.HAVING}"
        # Lone words are the most surprising of all, and would bury the structures.
        structures = found.filter(pl.col("reading").str.contains(" ", literal=True))
        listed = _pattern_table(request, found if request.address["words"] else structures)
        return [
            markup(widgets.note(about)),
            widgets.checkbox(request.address, "words", "Lone words too"),
            markup(listed),
        ]
    row = chosen.row(0, named=True)
    title = tag("h1", reading(row["reading"]), " ", tag("code", row["pattern"], cls="quiet"))
    return [
        markup(_with_actions(request, title, "All patterns")),
        *multi_feature.merged_tree(request, row["members"], sheet.room(request)),
        markup(*multi_feature.differences(request, row["members"])),
    ]


def _pattern_table(request: PageRequest, found: pl.DataFrame) -> Tag:
    def choice(pattern: str) -> Changes:
        return {"view": "shared", "shared": pattern}

    columns: Columns = {
        "Pattern": lambda row: link(request.address, choice(row["pattern"]), reading(row["reading"]), cls="named"),
        "Notation": lambda row: tag("code", row["pattern"], cls="quiet"),
        "Features": lambda row: f"{row['features']:,}",
        "Mean cover": lambda row: widgets.bar(row["share"], f"{row['share']:.0%}"),
        "Score": lambda row: widgets.number(row["score"]),
    }
    # A subtree and a sequence that read alike, and that the same features have, would look like one row twice.
    members = pl.col("members").list.eval(pl.element().hash()).list.sum()  # the same in any order
    distinct = found.filter(pl.struct("reading", members).is_first_distinct())
    return listing(request.address, distinct, columns)


def _common(request: PageRequest) -> list[Any]:
    features = Atlas(request).listed.filter(pl.col("strong") > 0)["id"].to_list()
    if not any(request.address[name] for name in SELECTION) or not 1 < len(features) <= MOST_COMPARED:
        how = "draw a lasso on the map, zoom, click the legend, or follow “In common” after a search"
        return [markup(widgets.note(f"Choose from 2 to {MOST_COMPARED:,} features: {how}."))]
    found = request.ask(sharing.in_common, tuple(features))
    return [
        markup(_with_actions(request, tag("h1", counted(len(features), "feature")), "Choose others")),
        *multi_feature.merged_tree(request, features, sheet.room(request)),
        markup(
            widgets.heading("What they share"),
            widgets.note(multi_feature.HAVING),
            _pattern_table(request, found) if len(found) else widgets.note("No two of them have the same pattern."),
        ),
    ]


def _members(request: PageRequest) -> pl.DataFrame:
    """The members of all families. Families of a construction come before those of a single word."""
    is_construction = pl.col("family").str.contains(" ", literal=True)
    return request.ask(families.splits, request.source).sort(is_construction, descending=True, maintain_order=True)


def _families(request: PageRequest) -> list[Any]:
    address, found = request.address, _members(request)
    if found.is_empty():
        return [markup(widgets.note(f"No features of {request.source} divide a pattern among them."))]
    chosen = found.filter(family=address.choice("family", found["family"].to_list()))
    counts = found.group_by("family", maintain_order=True).agg(
        "size", parts=(pl.col("role") == "part").sum(), duplicates=pl.col("duplicate_of").count()
    )
    columns: Columns = {
        "Family": lambda row: row_link(address, "family", row["family"], chosen["family"][0], reading(row["family"])),
        "Notation": lambda row: tag("code", row["family"], cls="quiet"),
        "Features": lambda row: len(row["size"]),
        "That take a part": lambda row: row["parts"],
        "Near-duplicates": lambda row: row["duplicates"],
    }
    return [*family_trees.family(chosen), markup(tag("div", listing(address, counts, columns), cls="scrolling"))]


def _occlusions(request: PageRequest) -> list[Any]:
    about = widgets.note("Pairs in which one feature is known to be silent where its pattern holds, and another fires.")
    if not request.address["run"]:
        start = link(request.address, {"run": 1}, "Look for occlusions", cls="primary")
        return [markup(about, widgets.note("This reads the whole source, which is slow for a large one."), start)]
    from syntaxlens.analysis.compare import occlusion

    found = request.ask(occlusion.in_graph, request.source)
    columns: Columns = {
        "Silent": lambda row: stack(
            feature_link(row["feature"], row["pattern"]), side_by_side(row["feature"], row["occluder"])
        ),
        "Where this fires": lambda row: feature_link(row["occluder"], row["occluder_pattern"]),
        "Windows": lambda row: row["silent"],
        "Fires with it": lambda row: f"{row['fires_with']:.0%}",
        "Without it": lambda row: f"{row['fires_without']:.0%}",
        "Evidence": lambda row: stack(*map(sentence, row["evidence"])),
    }
    pairs = listing(request.address, found.pairs, columns) if len(found.pairs) else None
    caveat = widgets.warning(*widgets.marked_up(found.caveat))
    return [markup(about, caveat, widgets.heading(counted(len(found.pairs), "candidate")), pairs)]


def _kinds(request: PageRequest) -> list[Any]:
    return [markup(*kinds(request, request.sources))]


def _with_actions(request: PageRequest, title: Tag, back: str) -> Tag:
    explore = link(request.address, feature_map.carried(request, "/"), "Explore them")
    return widgets.with_actions(title, link(request.address, dict.fromkeys(SELECTION), f"‹ {back}"), explore)


_VIEWS: dict[str, tuple[str, Callable[[PageRequest], list[Any]]]] = {
    "shared": ("Shared patterns", _shared),
    "common": ("In common", _common),
    "families": ("Families", _families),
    "occlusions": ("Occlusions", _occlusions),
    "kinds": ("Kinds", _kinds),
}


def _settle(request: PageRequest) -> Address:
    """A lasso shows what its features have in common. The view of families opens the first family."""
    if request.address["lasso"]:
        return request.address.replaced({"view": "common"})
    if request.address["view"] != "families" or request.address["family"]:
        return request.address
    return request.address.changed({"family": next(iter(_members(request)["family"]), None)})


def _head(request: PageRequest) -> Props:
    def tab(name: str) -> Tag:
        # Only "In common" is about the reader's selection. The other views start a new one.
        changes: Changes = {"view": name} if name == "common" else {"view": name, "shared": None}
        is_open = name == request.address.choice("view", _VIEWS)
        return link(request.address, changes, _VIEWS[name][0], **widgets.current(is_open))

    menu = tag("nav", *map(tab, _VIEWS), cls="choices", **{"aria-label": "view"})
    return {"head": {"children": markup(tag("h1", "Structure that features share"), menu)}}


def _body(request: PageRequest) -> Props:
    return {"body": {"children": _VIEWS[request.address.choice("view", _VIEWS)][1](request)}}


PAGE = Page(
    "Patterns",
    ["/patterns"],
    sheet.layout,
    [
        *sheet.MAP_PARTS,
        Part(["view"], _head),
        Part(["view", "words", "run", "screen", "branch", "unfold", "rows", *feature_map.SETTINGS], _body),
    ],
    _settle,
)
