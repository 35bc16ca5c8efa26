"""Contexts as they were written, aligned on the peak and shaded down to its piece."""

from collections.abc import Iterable
from typing import Any

from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.framework import Changes, Tag, link, tag
from syntaxlens.dash_app.framework.address import feature_path, to_page
from syntaxlens.dash_app.panels.construction import bracket
from syntaxlens.dash_app.panels.picks import Pick
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import heading, number, with_actions
from syntaxlens.queries.browse.views import Context, Word

_REACH, _LONGEST = 30, 60  # words either side of the peak; characters of one word


def sentences(subject: Subject, pick: Pick | None) -> list[Tag]:
    if pick is None:
        return _by_strength(subject, subject.contexts)
    address = subject.address
    chosen = [context for context in subject.contexts if context.rank in pick.ranks]
    others = [context for context in subject.contexts if context.rank not in pick.ranks]
    actions = [link(address, {subject.own("pick"): None}, "Show all")]
    if pick.word and pick.word.strip():
        actions.insert(0, link(address, {"q": pick.word}, f"Features that peak on “{text.label(pick.word)}”"))
    title = heading(counted(len(chosen), "context"), " ", pick.title)
    return [
        with_actions(title, *actions),
        *([tag("p", "In pattern notation: ", tag("code", pick.mined.text), cls="quiet")] if pick.mined else []),
        tag("div", *_by_strength(subject, chosen, titled=False), cls="picked"),
        *([heading(f"The other {len(others)}"), rows(subject, others, "others")] if others else []),
    ]


def shaded(context: Context, words: Iterable[Word], maximum: float, phrase: range = range(0)) -> list[Any]:
    """Running text, with the words of `phrase` in brackets. Silent words are joined into plain strings."""
    found: list[Any] = [""]
    for word in words:
        shown = word.text if word.text == "\u200d" else _written(word.text)  # it joins the parts of an emoji
        if word.i in phrase[:1]:
            found += [bracket("opens"), ""]
        if word.i == context.peak:
            found += [_peak(context, maximum), ""]
        elif word.activation > 0:
            found += [_mark(shown, word.activation, maximum), ""]
        else:
            found[-1] += shown
        if word.i in phrase[-1:]:
            found += [bracket("closes"), ""]
        found[-1] += " " if word.space else ""
    return found


def _by_strength(subject: Subject, contexts: list[Context], *, titled: bool = True) -> list[Tag]:
    strong = [each for each in contexts if each.strong]
    weak = [each for each in contexts if each.weak]
    found = [heading(counted(len(strong), "strong context"))] if titled else []
    found.append(rows(subject, strong))
    if weak:
        found += [heading(f"{counted(len(weak), 'weak context')}, under half the maximum"), rows(subject, weak)]
    if outliers := [each for each in contexts if each.outlier]:
        said = f"{counted(len(outliers), 'outlier')}, far above the rest and left out of the analyses"
        found += [heading(said), rows(subject, outliers)]
    return found


def rows(subject: Subject, contexts: list[Context], cls: str = "", *, is_away: bool = False) -> Tag:
    """A line for each context. `is_away` says that they are on another page, so a click must open the feature too."""
    home = to_page(feature_path(subject.id)) if is_away else {}
    return tag("div", *(_row(subject, context, home) for context in contexts), cls=f"sentences {cls}")


def _row(subject: Subject, context: Context, home: Changes) -> Tag:
    def stretch(start: int, end: int) -> list[Any]:
        near = range(max(start, context.peak - _REACH), min(end, context.peak + _REACH))
        words = (context.words[i] for i in near if i in context.words)
        return shaded(context, words, subject.maximum, subject.phrases.get(context.rank, range(0)))

    first, end = context.sentence[0], context.sentence[-1] + 1
    before = tag("span", tag("span", *stretch(0, first), cls="quiet"), *stretch(first, context.peak))
    after = *stretch(context.peak, end), tag("span", *stretch(end, end + _REACH), cls="quiet")
    return link(
        subject.address,
        home | {subject.own("context"): context.rank},
        tag("small", number(context.activation)),
        tag("span", before, cls="before"),
        tag("span", *after, cls="after"),
    )


def _peak(context: Context, maximum: float) -> Tag:
    word = context.words[context.peak].text
    start, end = max(context.offset, 0), max(context.offset + len(context.piece), 0)
    if not word[start:end]:
        start, end = 0, len(word)
    piece = _mark(_written(word[start:end]), context.activation, maximum)
    return tag("b", _written(word[:start], 24), piece, _written(word[end:], 24))


def _mark(shown: str, activation: float, maximum: float) -> Tag:
    return tag("mark", shown, title=number(activation), style={"background": colours.shade(activation, maximum)})


def _written(word: str, limit: int = _LONGEST) -> str:
    return word and text.label(word, limit)
