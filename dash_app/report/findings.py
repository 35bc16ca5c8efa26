"""What a report says of its features and sources."""

from collections.abc import Iterator, Mapping, Sequence

from syntaxlens.common.feature_ids import index_of
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.framework import Size
from syntaxlens.dash_app.panels.headline import NOT_PROSE, doubts
from syntaxlens.dash_app.panels.kinds import KINDS
from syntaxlens.dash_app.pictures import feature_views
from syntaxlens.dash_app.report.blocks import Block, Column, Heading, Line, Paragraph, Quote, Span, Table
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import number
from syntaxlens.queries.browse.listings import MOSTLY_PROSE
from syntaxlens.queries.browse.views import Context
from syntaxlens.queries.notes.reading import CHANGED
from syntaxlens.queries.patterns import Pattern
from syntaxlens.store.database import Row

_PICTURES = feature_views.Options(rows=3, room=Size(880, 230))
_BEFORE, _AFTER, _LONGEST_WORD = 16, 6, 40  # words of a context around its peak; characters
_PATTERNS = 2  # of each kind


def headline(subject: Subject) -> str:
    """What the feature fires on, in plain words."""
    if construction := subject.facts.get("construction"):
        return f"Fires on {Pattern.parse(construction).in_words()}"
    if best := subject.headline:
        verb = "Fires" if 2 * best.support > len(subject.strong) else "Sometimes fires"
        return f"{verb} on {Pattern.parse(best.text).in_words()}"
    return "No shared pattern" if subject.contexts else "No contexts"


def overview(subjects: Sequence[Subject], notes: Mapping[str, Row]) -> Table:
    """A row for each feature, with the numbers that belong to its headline."""

    def evidence(subject: Subject) -> str:
        facts, best = subject.facts, subject.headline
        if facts.get("inside") is not None:
            return f"{facts['inside']:.0%} inside, {facts['outside']:.0%} outside ({facts['rates_text']})"
        return f"{best.support} of {len(subject.strong)} strong peaks" if best and "construction" not in facts else ""

    columns = [Column("Feature", 0.24), Column("Finding", 0.39), Column("Evidence", 0.23), Column("Tags", 0.14)]
    tags = {feature: ", ".join(note["tags"]) for feature, note in notes.items()}
    return Table(
        columns, [[[each.id], [headline(each)], [evidence(each)], [tags.get(each.id, "")]] for each in subjects]
    )


def feature(subject: Subject, note: Row | None, views: Sequence[str], contexts: int) -> Iterator[Block]:
    yield Heading(f"{subject.id}: {headline(subject)}")
    yield Paragraph(list(_evidence(subject)))
    if explanation := subject.facts.get("explanation"):
        yield Paragraph([Span("Imported explanation: ", "quiet"), explanation])
    if note:
        yield _note(note)
    if not subject.contexts:
        return
    if subject.patterns:
        yield _patterns(subject)
    for view in views:
        yield feature_views.draw(subject, view, _PICTURES)
    if shown := subject.analysed[:contexts]:
        title = f"Contexts: the strongest {len(shown)} of {len(subject.analysed)}"
        rows = [[[number(each.activation)], _shaded(each, subject.maximum)] for each in shown]
        yield Table([Column("Peak", 0.08, True), Column(title, 0.92)], rows)


def grammar(source: str, rows: Sequence[Row], remarks: Sequence[str]) -> Iterator[Block]:
    """`rows` has the best feature of each construction, or no feature if it switches on none."""

    def cells(row: Row) -> list[Line]:
        pattern: list[Span | str] = [Span(row["pattern"], "code")]
        if row["against"]:
            pattern += [" against ", Span(row["against"], "code")]
        rates = f"{row['inside']:.0%}", f"{row['outside']:.0%}", f"{100 * row['low']:.0f} to {100 * row['high']:.0f}"
        return [
            [row["construction"]],
            pattern,
            *([cell] for cell in (str(index_of(row["feature"])), *rates, row["text"])),
        ]

    yield Heading(f"The grammar of {source}")
    yield from (Paragraph([remark]) for remark in remarks)
    if found := [row for row in rows if row["feature"]]:
        yield Paragraph(["For each construction, the feature whose rate of firing it raises most."])
        columns = [Column("Construction", 0.2), Column("Pattern", 0.26), Column("Feature", 0.1, True)]
        columns += [Column("Inside", 0.08, True), Column("Outside", 0.1, True), Column("Difference", 0.12, True)]
        yield Table([*columns, Column("Text", 0.14)], list(map(cells, found)))
    if missing := [row["construction"] for row in rows if not row["feature"]]:
        yield Paragraph([f"No feature was found for: {', '.join(missing)}. The text may have too few of them to tell."])


def unloaded(note: Row) -> Iterator[Block]:
    """A tagged feature that is not in the graph."""
    yield Heading(f"{note['feature']}: Not loaded")
    yield _note(note)


def _evidence(subject: Subject) -> Iterator[Span | str]:
    facts, best = subject.facts, subject.headline
    if facts.get("inside") is not None:
        yield "Inside "
        yield Span(facts["construction"], "code")
        yield f" it fires on {facts['inside']:.0%} of tokens, and on {facts['outside']:.0%} of the same words outside"
        yield f" ({facts['rates_text']}). "
    elif "construction" in facts:
        yield from ("Its construction is ", Span(facts["construction"], "code"), ". ")
    if best:
        yield "The pattern "
        yield Span(best.text, "code")
        yield f" holds at {best.support} of its {counted(len(subject.strong), 'strong peak')}"
        yield f", and {best.weak_support} of {len(subject.weak)} weak ones. " if subject.weak else ". "
    elif subject.contexts:
        yield f"It has {counted(len(subject.strong), 'strong context')}. "
    else:
        yield "It is dead, or fires only on special tokens. "
    if kind := facts.get("kind"):
        yield f"Its kind is {kind}: {KINDS[kind]}. "
    if (score := facts.get("syntax_score")) is not None:
        yield f"Its syntax score is {score:.2f}. "
    if found := doubts(subject.strong):
        yield Span(f"Thin evidence: {'; '.join(found)}. ", "bold")
    if facts.get("prose", 1) < MOSTLY_PROSE:
        yield Span(NOT_PROSE, "bold")


def _note(note: Row) -> Quote:
    lines: list[Line] = [[line] for line in note["text"].splitlines()]
    if note["tags"]:
        lines.append([Span(f"Tags: {', '.join(note['tags'])}", "quiet")])
    if note["status"] == CHANGED:
        lines.append([Span("The feature's contexts have changed since this note was written.", "bold")])
    return Quote(lines)


def _patterns(subject: Subject) -> Table:
    columns = [Column("Best shared patterns", 0.55), Column("Kind", 0.13)]
    columns += [Column("Strong peaks", 0.16, True), Column("Weak peaks", 0.16, True)]
    rows: list[list[Line]] = [
        [
            [Span(mined.text, "code")],
            [mined.kind],
            [f"{mined.support}/{len(subject.strong)}"],
            [f"{mined.weak_support}/{len(subject.weak)}"],
        ]
        for mined in subject.patterns
        if mined.rank < _PATTERNS
    ]
    if subject.weak:
        return Table(columns, rows)
    return Table([columns[0]._replace(share=0.71), *columns[1:3]], [row[:3] for row in rows])


def _shaded(context: Context, maximum: float) -> Line:
    near = [i for i in context.sentence if -_BEFORE <= i - context.peak <= _AFTER]
    line: list[Span | str] = ["… "] if near[0] != context.sentence[0] else []
    for word in map(context.words.__getitem__, near):
        fill = colours.shade(word.activation, maximum) if word.activation > 0 else None
        line.append(Span(text.label(word.text, _LONGEST_WORD), "bold" if word.i == context.peak else "plain", fill))
        if word.space:
            line.append(" ")
    return line if near[-1] == context.sentence[-1] else [*line, "…"]
