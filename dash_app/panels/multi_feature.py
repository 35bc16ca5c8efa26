"""Several features at once: their trees merged into one, what they share, and what tells them apart."""

from dataclasses import replace
from typing import Any

from syntaxlens.analysis.compare import sharing
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import colours
from syntaxlens.dash_app.framework.markup import Tag, markup, tag
from syntaxlens.dash_app.framework.page_request import PageRequest, Size
from syntaxlens.dash_app.panels.listing import feature_link, listing, readings
from syntaxlens.dash_app.pictures import branches
from syntaxlens.dash_app.pictures.folding import fold
from syntaxlens.dash_app.pictures.merged_tree import Fans, clicks
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import heading, note, save_buttons
from syntaxlens.queries.browse.views import Context

HAVING = "A feature has a pattern if that holds in a third of its strong contexts or more."
_CONTEXTS_EACH = 20


def merged_tree(visit: PageRequest, features: list[str], room: Size) -> list[Any]:
    """Of as many of the features as there are colours."""
    address, contexts, stripes, legend = visit.address, list[Context](), dict[int, str](), []
    for feature, colour in zip(features, colours.CATEGORIES, strict=False):
        subject = Subject.read(visit, feature)
        for context in subject.strong[:_CONTEXTS_EACH]:
            stripes[len(contexts)] = colour
            contexts.append(replace(context, rank=len(contexts)))
        swatch = tag("i", cls="swatch", style={"background": colour})
        legend.append(tag("span", swatch, feature_link(feature, subject.facts.get("reading"))))
    if not contexts:
        return [markup(note("These features have no contexts."))]
    anchors = [(context, context.peak) for context in contexts]
    merged = branches.merge(anchors, branches.by_dependency, branches.LABELS["lemma"])
    path = merged.path(address["pick"])
    roots = fold(merged, room, None, set(address["open"].split()))
    fans = Fans(roots, 0, clicks(address, "pick", "open"), address["pick"], path[-1].ranks if path else None, stripes)
    which = f"The trees of the first {len(legend)}" if len(legend) < len(features) else "Their trees"
    saves = tag("span", *save_buttons("#picture", f"{visit.source} merged"), cls="actions")
    return [
        markup(tag("div", heading(f"{which}, merged"), saves, cls="spread")),
        fans.draw(shade_right=False).picture(
            "picture", " ".join(features[: len(legend)]), "The features' trees, merged", 1.4 * room.height
        ),
        markup(
            tag("div", *legend, cls="several"),
            note(f"Each gives its {_CONTEXTS_EACH} strongest contexts. A word's stripe shows whose pass through it."),
        ),
    ]


def differences(visit: PageRequest, features: list[str]) -> list[Tag]:
    columns = {
        "Feature": lambda row: feature_link(row["feature"], row["reading"]),
        "Patterns that few of the others have": lambda row: readings(row["own"]) if row["own"] else "none",
    }
    found = visit.ask(sharing.differences, tuple(features))
    return [
        heading(f"What tells the {counted(len(features), 'feature')} apart"),
        listing(visit.address, found, columns),
    ]
