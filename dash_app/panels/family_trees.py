"""Features that divide one pattern among them, in one source or from a narrow SAE to a wide one."""

import re
from typing import Any

import polars as pl

from syntaxlens.analysis.compare import across_widths
from syntaxlens.common.feature_ids import index_of
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.framework import Address, PageRequest, Tag, link, markup, tag
from syntaxlens.dash_app.framework.address import feature_path, to_map, to_page
from syntaxlens.dash_app.panels import sentences
from syntaxlens.dash_app.panels.reading import explained, reading, spoken
from syntaxlens.dash_app.pictures.outline import TreeNode, outline
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import heading, note, save_buttons, with_actions
from syntaxlens.queries.browse import views
from syntaxlens.store.database import Row

_HEIGHT, _MOST_UNCOVERED = 380, 6


def family(members: pl.DataFrame) -> list[Any]:
    """One family as a tree. `members` has its rows of `families.splits`."""
    name, groups = members["family"][0], dict[str, TreeNode]()
    for row in members.iter_rows(named=True):
        twin = row["duplicate_of"] and f"nearly the same as {index_of(row['duplicate_of'])}"
        share = row["share"] and f"in {row['share']:.0%} of its contexts"
        leaf = _leaf(row["feature"], row["pattern"], ", ".join(filter(None, (share, twin))))
        groups.setdefault(_division(row), TreeNode(_division(row), fill=colours.UNREAD)).children.append(leaf)
    title = heading("The family of ", reading(name))
    return _drawn(
        title, TreeNode(spoken(name), list(groups.values()), fill=colours.shade(1, 2), tip=explained(name)), []
    )


def split(request: PageRequest, feature: str, wide: str) -> list[Any]:
    """What a narrow feature became in a wide SAE, and which of its contexts were lost."""
    subject = Subject.read(request, feature)
    found = request.ask(across_widths.successors, subject.facts["source"], wide, subject.facts["index"])
    parts = found.drop_nulls("became")
    title = heading("What ", tag("span", text.visible(feature), cls="reading"), " became")
    if parts.is_empty():
        return [markup(title, note(f"It is the best match of no feature of {wide}."))]
    root = _leaf(feature, subject.facts.get("reading"), "")
    readings = views.readings(request.db, parts["became"].to_list())
    root.fill = colours.shade(1, 2)
    for row in parts.iter_rows(named=True):
        after = f"covers {row['covers']} of {row['strong']} contexts, score {row['score']:.2f}"
        if row["divided_by"] == across_widths.UNDIVIDED:
            after += "; nothing known sets it apart"
        elif row["divided_by"]:
            after += f"; set apart by {spoken(row['divided_by'])}"
        root.children.append(_leaf(row["became"], readings[row["became"]], after))
        root.children[-1].changes = to_page(feature_path(feature), beside=row["became"])
    uncovered = [context for context in subject.contexts if context.rank in parts["uncovered"][0]]
    lost = f"{counted(len(uncovered), 'strong context')} that none of their patterns covers"
    rest = note("Their patterns cover all its strong contexts.")
    if uncovered:
        rows = sentences.rows(subject, uncovered, is_away=True)
        rest = tag("details", tag("summary", lost), rows, open=len(uncovered) <= _MOST_UNCOVERED, key=feature)
    explore = link(Address(), to_map(wide, parts["became"]), "Explore them")
    return [*_drawn(title, root, [explore]), markup(note("Click one to see it beside the narrow feature."), rest)]


def _division(member: Row) -> str:
    if member["role"] != "part":
        return "near-duplicates" if member["role"] == "duplicate" else "the general case"
    if offset := re.fullmatch(r"([-+])(\d+)", member["node"]):
        return f"by the word {offset[2]} {'before' if offset[1] == '-' else 'after'}"
    return "by the peak" if member["node"] == "peak" else f"by {member['node']}"


def _leaf(feature: str, pattern: str | None, after: str) -> TreeNode:
    tip = f"{text.visible(feature)}\n{explained(pattern)}"
    return TreeNode(
        spoken(pattern), before=str(index_of(feature)), after=after, tip=tip, changes=to_page(feature_path(feature))
    )


def _drawn(title: Tag, root: TreeNode, actions: list[Tag]) -> list[Any]:
    picture = outline([root]).picture("picture", root.tip, "A family of features, as a tree", _HEIGHT)
    return [markup(with_actions(title, *actions, *save_buttons("#picture", f"family {root.shown}"))), picture]
