"""Several features at once: their trees merged into one, what they share, and what tells them apart."""

from dataclasses import replace
from typing import Any

from syntaxlens.analysis.compare import sharing
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import colours
from syntaxlens.dash_app.framework import PageRequest, Size, Tag, markup, tag
from syntaxlens.dash_app.panels.listing import feature_link, listing, readings
from syntaxlens.dash_app.pictures import branches
from syntaxlens.dash_app.pictures.folding import fold
from syntaxlens.dash_app.pictures.merged_tree import MergedTree, clicks
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import heading, note, save_buttons, swatch, with_actions
from syntaxlens.queries.browse.views import Context

HAVING = "A feature has a pattern if that holds in a third of its strong contexts or more."
_CONTEXTS_EACH = 20


def merged_tree(request: PageRequest, features: list[str], room: Size) -> list[Any]:
    """The trees of the first features, merged into one. Each needs a colour, which limits their number."""
    address, contexts, stripes, legend = request.address, list[Context](), dict[int, str](), []
    for feature, colour in zip(features, colours.CATEGORIES, strict=False):
        subject = Subject.read(request, feature)
        for context in subject.strong[:_CONTEXTS_EACH]:
            stripes[len(contexts)] = colour
            contexts.append(replace(context, rank=len(contexts)))
        legend.append(tag("span", swatch(colour), feature_link(feature, subject.facts.get("reading"))))
    if not contexts:
        return [markup(note("These features have no contexts."))]
    anchors = [(context, context.peak) for context in contexts]
    merged = branches.merge(anchors, branches.by_dependency, branches.LABELS["lemma"])
    chosen, path = address["branch"], merged.path(address["branch"])
    roots = fold(merged, room, None, set(address["unfold"].split()))
    tree = MergedTree(
        roots, 0, clicks(address, "branch", "unfold", chosen), chosen, path[-1].ranks if path else None, stripes
    )
    which = f"The trees of the first {len(legend)}" if len(legend) < len(features) else "Their trees"
    return [
        markup(with_actions(heading(f"{which}, merged"), *save_buttons("#picture", f"{request.source} merged"))),
        tree.draw(shade_right=False).picture(
            "picture", " ".join(features[: len(legend)]), "The features' trees, merged", 1.4 * room.height
        ),
        markup(
            tag("div", *legend, cls="several"),
            note(f"Each gives its {_CONTEXTS_EACH} strongest contexts. A word's stripe shows whose pass through it."),
        ),
    ]


def differences(request: PageRequest, features: list[str]) -> list[Tag]:
    columns = {
        "Feature": lambda row: feature_link(row["feature"], row["reading"]),
        "Patterns that few of the others have": lambda row: readings(row["own"]) if row["own"] else "none",
    }
    found = request.ask(sharing.differences, tuple(features))
    return [
        heading(f"What tells the {counted(len(features), 'feature')} apart"),
        listing(request.address, found, columns),
    ]
