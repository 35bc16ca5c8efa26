"""A feature's Grammar tab: its construction, the two rates, and the same word where it fires and where it does not."""

from typing import TYPE_CHECKING, Any

from syntaxlens.analysis.grammar.survey import SINGLE_FIRINGS
from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Address, Size, Tag, link, markup, tag
from syntaxlens.dash_app.framework.address import to_page
from syntaxlens.dash_app.panels import construction
from syntaxlens.dash_app.panels.construction import Shown, bracket
from syntaxlens.dash_app.panels.kinds import KINDS
from syntaxlens.dash_app.panels.reading import in_words
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import field, figures, form, heading, marked_up, note, problem, warning, with_actions
from syntaxlens.queries.browse import freshness, listings
from syntaxlens.queries.patterns import Pattern
from syntaxlens.store.database import Row

if TYPE_CHECKING:
    from syntaxlens.analysis.grammar.evidence import Example, Pair


def grammar(subject: Subject, room: Size) -> list[Any]:
    source = listings.whole_source(subject.request.db, subject.facts["source"])
    if source.get("coverage") == "firings":
        return [markup(note(SINGLE_FIRINGS.format(text.visible(source["name"]))))]
    try:
        shown = construction.shown(subject)
        found = _evidence(subject, shown) if shown else _why_none(subject, source)
    except InputError as error:
        found = [problem(str(error))]
    trial = [] if subject.suffix else [heading("Try a construction on this feature"), boxes(subject.address, "Compare")]
    return [markup(*found, *trial)]


def boxes(address: Address, button: str) -> Tag:
    return form(
        field("construction", "A pattern", address["construction"], placeholder="[NOUN] <nsubj _"),
        field("against", "Against (optional)", address["against"], placeholder="every other token of the same words"),
        button=button,
    )


def _why_none(subject: Subject, source: Row) -> list[Tag]:
    kind = subject.facts.get("kind")
    if freshness.is_outdated(source):
        return [note(*marked_up("Its construction is not worked out yet. `syntaxlens analyse SOURCE` does that."))]
    if kind is None:
        why = f"With {counted(len(subject.analysed), 'context')}, there are too few to choose one and then check it."
    elif subject.facts.get("prose", 1) < listings.MOSTLY_PROSE:
        why = "Its contexts are mostly code, lists or another language, so none was looked for."
    elif kind == "format":
        why = "It follows line breaks and layout, so none was looked for."
    else:
        why = (
            "No inflection, phrase, dependency or bracket was shown to matter with the words held equal, on windows "
            f"that did not choose it. Its kind is {kind}: {KINDS[kind]}."
        )
    return [tag("p", tag("b", "This feature has no construction."), cls="lead"), note(why)]


def _evidence(subject: Subject, shown: Shown) -> list[Tag]:
    from syntaxlens.analysis.grammar import contrast, evidence

    found = subject.request.ask(evidence.of_feature, subject.id, *shown)
    same = "lemma" if contrast.grouping(shown.pattern) == "lemma" else "word"
    parts = _title(subject, shown)
    if found.rates["p"] is None:
        said = f"The data cannot tell: too few windows have a {same} on both sides on which this feature fires."
        return [*parts, warning(said)]
    parts += _rates(found.rates, same)
    if not found.pairs:
        return [*parts, note(f"No {same} fires inside the construction and is also silent outside it.")]
    key = (
        "These pairs were chosen to show the difference, and the counts are of all that word's tokens in the text. "
        "A token fires at a tenth of the feature's maximum or more."
    )
    return [*parts, heading(f"The same {same}, inside and outside"), *map(_pair, found.pairs), note(tag("small", key))]


def _title(subject: Subject, shown: Shown) -> list[Tag]:
    address, (pattern, against) = subject.address, shown
    actions = [
        link(address, to_page("/grammar", source=subject.facts["source"], **shown.settings), "Its other features")
    ]
    if subject.facts.get("construction") and shown != (Pattern.parse(subject.facts["construction"]), None):
        actions.append(link(address, dict.fromkeys(construction.SETTINGS), "This feature's own construction"))
    notation = [tag("code", str(pattern)), *([" against ", tag("code", str(against))] if against else [])]
    control = [", against ", text.visible(against.in_words())] if against else []
    return [
        tag("p", tag("b", in_words(str(pattern))), *control, cls="lead"),
        with_actions(tag("span", *notation), *actions),
    ]


def _rates(rates: Row, same: str) -> list[Tag]:
    values = [
        (f"{rates['inside']:.0%}", "of tokens fire inside it"),
        (f"{rates['outside']:.0%}", f"of the same {same}s fire outside"),
        (f"{100 * rates['low']:.0f} to {100 * rates['high']:.0f}", "points apart, at 95% confidence"),
        (f"{rates['words']:,}", f"different {same}s fire inside"),
    ]
    found = [figures(values), note(tag("small", construction.TEXTS[rates["text"]]))]
    if rates["low"] <= 0:
        found.append(warning("This does not show that the construction makes the feature fire."))
    return found


def _pair(pair: "Pair") -> Tag:
    counts = "fires on {:,} of {:,} inside, and {:,} of {:,} outside".format(*pair.inside, *pair.outside)
    title = tag("p", tag("b", text.label(pair.word)), " ", tag("small", counts))
    return tag("div", title, _line(pair.firing, fires=True), _line(pair.silent, fires=False), cls="sentences pair")


def _line(example: "Example", *, fires: bool) -> Tag:
    before: list[Any] = []
    after: list[Any] = []
    for n, (word, has_space) in enumerate(example.words):
        shown: Any = text.label(word, 60)
        if n == example.at:
            shown = tag("b", tag("mark", shown) if fires else tag("u", shown))
        opens, closes = n in example.phrase[:1], n in example.phrase[-1:]
        side = before if n < example.at else after
        side += [opens and bracket("opens"), shown, closes and bracket("closes"), " " if has_space else None]
    halves = tag("span", tag("span", *before), cls="before"), tag("span", *after, cls="after")
    return tag("div", tag("small", "fires" if fires else "silent"), *halves, cls="line")
