"""Beside the views: every mined pattern, and what the input said of the feature."""

from itertools import chain, repeat

from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Tag, link, tag
from syntaxlens.dash_app.panels.picks import pattern_pick
from syntaxlens.dash_app.panels.reading import explained, reading
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import bar, current, heading, number
from syntaxlens.queries.browse.views import Mined


def aside(subject: Subject) -> list[Tag]:
    return [piece for section in SECTIONS for piece in section(subject)]


def _patterns(subject: Subject) -> list[Tag]:
    found = []
    for kind, title in ("subtree", "Shared subtrees"), ("sequence", "Recurring sequences"):
        if rows := [_pattern(subject, mined) for mined in subject.patterns if mined.kind == kind]:
            found += [heading(title), *rows]
    return found


def _pattern(subject: Subject, mined: Mined) -> Tag:
    setting, total = subject.own("pick"), len(subject.strong)
    is_picked = subject.address[setting] == pattern_pick(mined)
    return link(
        subject.address,
        {setting: None if is_picked else pattern_pick(mined)},
        reading(mined.reading, mined.activations, subject.maximum),
        bar(mined.support / max(total, 1), f"{mined.support}/{total}"),
        cls="pattern",
        title=explained(mined.text),
        **current(is_picked),
    )


def _parts_of_speech(subject: Subject) -> list[Tag]:
    mix = zip(subject.facts.get("pos_tags", [])[:4], subject.facts.get("pos_shares", []), strict=False)
    rows = [tag("div", pos, bar(share, f"{share:.0%}"), cls="share") for pos, share in mix if share >= 0.01]
    return [heading("Share of activation"), *rows] if rows else []


def _activations(subject: Subject) -> list[Tag]:
    facts, found = subject.facts, []
    if (density := facts.get("density")) is not None:
        found.append(tag("p", f"Density: fires on {number(100 * density)}% of tokens"))
    centres, counts = facts.get("histogram_centres"), facts.get("histogram_counts")
    if centres and counts and (most := max(counts)) > 0:
        bars = [
            tag("i", title=f"{count:,.0f} near {number(centre)}", style={"height": f"{count / most:.1%}"})
            for centre, count in zip(centres, counts, strict=False)
        ]
        found.append(tag("div", *bars, cls="histogram", role="img", **{"aria-label": "Histogram of activations"}))
        found.append(tag("div", tag("span", number(centres[0])), tag("span", number(centres[-1])), cls="spread"))
    return [heading("Activations"), *found] if found else []


def _logits(subject: Subject) -> list[Tag]:
    found = []
    for end, title in ("top", "Logits raised"), ("bottom", "Logits lowered"):
        # circuit-tracer lists the tokens without their weights.
        weights = chain((f"{value:+.2f}" for value in subject.facts.get(f"{end}_logit_values", [])), repeat(""))
        pairs = zip(subject.facts.get(f"{end}_logits", []), weights, strict=False)
        rows = [tag("div", tag("bdi", text.label(token)), weight, cls="spread") for token, weight in pairs]
        if rows:
            found += [heading(title), tag("div", *rows, cls="logits")]
    return found


SECTIONS = [_patterns, _parts_of_speech, _activations, _logits]
