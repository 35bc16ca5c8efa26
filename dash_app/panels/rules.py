"""A feature's rules, where they go wrong, and how far down its pattern holds."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from syntaxlens.common.terminal import counted
from syntaxlens.dash_app.framework import Size, Tag, link, markup, tag
from syntaxlens.dash_app.framework.address import to_page
from syntaxlens.dash_app.panels import sentences
from syntaxlens.dash_app.panels.kinds import KINDS
from syntaxlens.dash_app.panels.listing import decimal, sentence, table
from syntaxlens.dash_app.panels.reading import notation, reading
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import bar, figures, heading, note, number, warning
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import Row

if TYPE_CHECKING:
    from syntaxlens.analysis.rules.inspection import Inspection

_BANDS = 5


def rules(subject: Subject, room: Size) -> list[Any]:
    from syntaxlens.analysis.rules.inspection import inspect

    known = subject.request.ask(listings.rules, subject.id).row(0, named=True)
    if not known["rules"]:
        return [markup(*_verdict(known), note("No rule was found for this feature."), *_depth(subject))]
    found = subject.request.ask(inspect, subject.id)
    sections = _verdict(known), _rules(subject, known, found), _depth(subject), _missed(subject, found), _silent(found)
    return [markup(*(piece for section in sections for piece in section))]


def _verdict(known: Row) -> list[Tag]:
    kind = known["kind"]
    values = [
        (kind or "unknown", f"Kind: {KINDS[kind]}"),
        (
            decimal(known["syntax_score"]),
            "Syntax score: peaks in its construction, discounted for firing outside it and for few words",
        ),
    ]
    if known["measured_f1"] is None:
        values.append((decimal(known["estimated_f1"]), "F1, an estimate from top contexts alone"))
    else:
        values.append((decimal(known["measured_f1"]), "F1, measured on the firing sample, outside its own windows"))
    return [figures(values), *([warning(f"Caution: {known['note']}.")] if known["note"] else [])]


def _rules(subject: Subject, known: Row, found: "Inspection") -> list[Tag]:
    total, source = len(subject.strong), subject.facts["source"]
    rows = [
        [
            notation(rule),
            bar(hits / total, f"{hits}/{total}"),
            f"{firings:,}",
            link(subject.address, to_page("/find", source=source, q=rule), "Find", cls="brief"),
        ]
        for rule, hits, firings in zip(known["rules"], found.hits, found.firings, strict=True)
    ]
    return [table(["It fires where any of these holds", "Strong peaks", "Any firing", "Other features"], rows)]


def bands(subject: Subject) -> list[tuple[float, float, int, int]]:
    """The fifths of the activation range that have contexts, highest first.

    Each is its lower end, its upper end, the number of its contexts that fit the headline, and the number of all.
    """
    matched = set(subject.headline.contexts if subject.headline else ())
    step, fits = subject.maximum / _BANDS, defaultdict(list)
    for context in subject.analysed:
        fits[min(int(context.activation / step), _BANDS - 1)].append(context.rank in matched)
    return [(n * step, (n + 1) * step, sum(fits[n]), len(fits[n])) for n in sorted(fits, reverse=True)]


def _depth(subject: Subject) -> list[Tag]:
    if subject.headline is None:
        return []
    found = bands(subject)
    rows = (
        tag("div", f"{number(low)} to {number(high)}", bar(fit / total, f"{fit}/{total}"), cls="share band")
        for low, high, fit, total in found
    )
    weakest = subject.analysed[-1].activation
    unknown = [note(f"No context is weaker than {number(weakest)}, so the rest is unknown.")] if found[-1][0] else []
    return [heading("How far down ", reading(subject.headline.reading), " holds"), *rows, *unknown]


def _missed(subject: Subject, found: "Inspection") -> list[Tag]:
    missed = [context for context in subject.contexts if context.rank in found.missed]
    return [heading(f"The rules miss {counted(len(missed), 'strong context')}"), sentences.rows(subject, missed)]


def _silent(found: "Inspection") -> list[Tag]:
    if found.silent_count is None:
        return [heading("Matches where it is silent"), note("Unknown: this source lists single firings only.")]
    return [
        heading(f"They match at {counted(found.silent_count, 'place')} where it is silent"),
        note("Silence is known only in the feature's own windows. The matching word is in square brackets."),
        *(tag("div", sentence(excerpt)) for excerpt in found.silent),
    ]
