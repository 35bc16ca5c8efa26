"""Controls that change one setting of the address, and small things that many panels use.

Only the controls import Dash, so that `draw` and `report` need not wait for it.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from syntaxlens.dash_app.framework import Address, Tag, link, tag
from syntaxlens.dash_app.text import visible
from syntaxlens.store.database import Row


def select(setting: str, label: str, options: dict[str, str], value: str | None, **props: Any) -> Any:
    import dash_mantine_components as dmc

    props |= {"aria-label": label, "size": "xs", "allowDeselect": False, "comboboxProps": {"width": "max-content"}}
    return dmc.Select(id=_id(setting), data=_data(options), value=value, **props)


def segments(address: Address, setting: str, options: dict[str, str]) -> Any:
    import dash_mantine_components as dmc

    return dmc.SegmentedControl(
        id=_id(setting), data=_data(options), value=address.choice(setting, options), size="xs", transitionDuration=0
    )


def checkbox(address: Address, setting: str, label: str) -> Any:
    import dash_mantine_components as dmc

    return dmc.Checkbox(id=_id(setting, "checked"), label=label, checked=bool(address[setting]), size="xs")


def form(*children: Any, button: str) -> Tag:
    """Submitting it puts each field in the address, under the field's name."""
    return tag("form", *children, tag("button", button, cls="primary"), cls="fields")


def field(setting: str, label: str, value: str, kind: str = "input", **attributes: Any) -> Tag:
    # The key makes a new box for a new value; otherwise the box keeps what was typed.
    box = tag(kind, name=setting, defaultValue=value, key=value, autoComplete="off", spellCheck=False, **attributes)
    return tag("label", tag("small", label), box)


def choices(address: Address, setting: str, options: dict[str, str], value: str, **also: None) -> Tag:
    """A row of links, one for each option. `also` has the settings that any of them clears."""
    links = (link(address, {setting: name, **also}, title, **current(name == value)) for name, title in options.items())
    return tag("nav", *links, cls="choices", **{"aria-label": setting})


def with_actions(title: Tag, *actions: Tag | None) -> Tag:
    """A title on the left, and its links and buttons on the right."""
    return tag("div", title, tag("span", *actions, cls="actions"), cls="spread")


def swatch(colour: str, **style: str) -> Tag:
    return tag("i", cls="swatch", style={"background": colour, **style})


def bar(share: float, label: str) -> Tag:
    return tag("span", tag("span", tag("i", style={"width": f"{share:.0%}"})), tag("small", label), cls="bar")


def figures(found: Sequence[tuple[str, str]]) -> Tag:
    """Large values, each above its meaning."""
    return tag("div", *(tag("p", tag("b", value), tag("small", meaning)) for value, meaning in found), cls="figures")


def note(*children: Any) -> Tag:
    return tag("p", *children, cls="quiet")


def warning(*children: Any) -> Tag:
    return tag("p", *children, cls="doubt")


def problem(text: str) -> Tag:
    """Spacing is kept, since a message may point at a column."""
    return tag("pre", text, cls="problem", role="alert")


def message(title: str, text: str) -> Tag:
    return tag("div", tag("h1", title), tag("p", *marked_up(text)), cls="message", role="status")


def marked_up(text: str) -> list[Any]:
    """`Backticks` mark code, and *stars* an example."""
    pieces = re.split(r"(`[^`]+`|(?<!\S)\*\w[^*]*\*)", text)
    return [tag("code" if piece[0] == "`" else "i", piece[1:-1]) if n % 2 else piece for n, piece in enumerate(pieces)]


def with_marks(written: str, words: pl.DataFrame, mark: Callable[[str, Row], Tag]) -> list[Tag | str]:
    """Running text in which `mark` draws each of the `words`, which have a `start` and an `end`."""
    found: list[Tag | str] = []
    done = 0
    for row in words.iter_rows(named=True):
        start, end = row["start"], row["end"]
        found += [
            _lines(written[done:start]),
            mark(visible(written[start:end]), row),
            "\n" * written.count("\n", start, end),
        ]
        done = end
    return [*found, _lines(written[done:])]


def _lines(written: str) -> str:
    return "↵\n".join(map(visible, written.split("\n")))


def heading(*children: Any) -> Tag:
    return tag("h2", *children)


def current(is_current: bool) -> dict[str, Any]:
    return {"aria-current": "true"} if is_current else {}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def save_buttons(selector: str, filename: str, kinds: Sequence[str] = ("svg", "png", "pdf")) -> list[Tag]:
    """Download the picture or the map that the CSS selector finds."""
    return [save_button(selector, filename, kind) for kind in kinds]


def save_button(selector: str, filename: str, kind: str) -> Tag:
    return tag("button", kind.upper(), save={"selector": selector, "format": kind, "filename": filename})


def _id(setting: str, by: str = "value") -> dict[str, str]:
    return {"setting": setting, "by": by}


def _data(options: dict[str, str]) -> list[dict[str, str]]:
    return [{"value": value, "label": label} for value, label in options.items()]
