"""Rows as a plain table, and the cells that many tables have."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import polars as pl

from syntaxlens.common.feature_ids import index_of
from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Address, Tag, link, tag
from syntaxlens.dash_app.framework.address import feature_path, to_feature, to_page
from syntaxlens.dash_app.framework.settings import SETTINGS
from syntaxlens.dash_app.panels.reading import explained, reading, spoken
from syntaxlens.dash_app.widgets import current
from syntaxlens.store.database import Row

Columns = Mapping[str, Callable[[Row], Any]]  # what each column shows of a row, by title
_MOST, _LONGEST = 3200, 240  # rows of a table; characters of a sentence


def listed(address: Address) -> int:
    return min(address.whole("rows") or int(SETTINGS["rows"].default), _MOST)


def listing(address: Address, frame: pl.DataFrame, columns: Columns) -> Tag:
    """The first rows. The setting `rows` asks for more."""
    count = listed(address)
    rows = ([cell(row) for cell in columns.values()] for row in frame.head(count).iter_rows(named=True))
    more = link(address, {"rows": 2 * count}, "Show more") if count < _MOST else None
    foot = tag("p", f"The first {count:,} of {len(frame):,}. ", more, cls="quiet") if len(frame) > count else None
    return tag("div", table(columns, rows), foot)


def table(titles: Iterable[str], rows: Iterable[Iterable[Any]]) -> Tag:
    head = tag("tr", *(tag("th", title) for title in titles))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", tag("thead", head), tag("tbody", *body), cls="listing")


def feature_link(
    feature: str, written: str | None = None, *, in_full: bool = False, within: Address | None = None, **settings: str
) -> Tag:
    """A link that shows the feature's index, or its whole id if `in_full`, and the reading of the pattern `written`.

    On a feature's page, give the address as `within`. The link then keeps the map, the view and the pinned feature.
    """
    name = tag("small", text.visible(feature) if in_full else index_of(feature))
    changes = to_feature(feature) if within else to_page(feature_path(feature), **settings)
    return link(
        within or Address(), changes, name, written and reading(written), cls="named", title=text.visible(feature)
    )


def row_link(address: Address, setting: str, value: str, chosen: str, *children: Any) -> Tag:
    """A link that chooses its row of a table. The chosen row is highlighted."""
    return link(address, {setting: value}, *children, cls="named", **current(value == chosen))


def stack(*children: Tag) -> Tag:
    return tag("div", *children, cls="stack")


def side_by_side(first: str, second: str) -> Tag:
    return link(Address(), to_page(feature_path(first), beside=second), "Side by side", cls="brief")


def readings(patterns: Iterable[str]) -> Tag:
    distinct = {spoken(pattern): pattern for pattern in patterns}  # a subtree and a sequence can read alike
    return tag(
        "span",
        *(tag("span", reading(pattern), title=explained(pattern)) for pattern in distinct.values()),
        cls="several",
    )


def sentence(written: str) -> Tag:
    """A long one shows its start, and opens on a click."""
    start, whole = (tag("bdi", text.visible(each), cls="sentence") for each in (written[:_LONGEST], written))
    if len(written) <= _LONGEST:
        return whole
    return tag("details", tag("summary", start, tag("span", "… Show all", cls="more")), whole, cls="long")


def marked_sentence(before: str, word: str, after: str) -> Tag:
    side = _LONGEST // 3
    before, after = before if len(before) <= side else f"…{before[-side:]}", text.shortened(after, side)
    return tag("bdi", text.visible(before), tag("mark", text.label(word, 60)), text.visible(after), cls="sentence")


def decimal(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"
