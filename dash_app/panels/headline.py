"""The top of a feature's page: its best pattern, how much it covers, and reasons to doubt it."""

from collections import Counter
from urllib.parse import quote

from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Tag, link, tag
from syntaxlens.dash_app.framework.address import to_feature
from syntaxlens.dash_app.panels import construction
from syntaxlens.dash_app.panels.picks import UNEXPLAINED, pattern_pick
from syntaxlens.dash_app.panels.reading import in_words, reading
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import number, warning, with_actions
from syntaxlens.queries.browse.listings import MOSTLY_PROSE
from syntaxlens.queries.browse.views import Context

_FEW = 10
NOT_PROSE = "Its contexts are mostly code, lists or another language, where the trees mean little."


def headline(subject: Subject, steps: list[Tag]) -> list[Tag | None]:
    facts = [text.visible(subject.id), counted(len(subject.contexts), "context")]
    if subject.contexts:
        facts.append(f"strongest {number(subject.maximum)}")
    if outliers := sum(context.outlier for context in subject.contexts):
        facts.append(f"{counted(outliers, 'outlier')} set aside")
    if kind := subject.facts.get("kind"):
        facts.append(f"kind: {kind}")
    if (score := subject.facts.get("syntax_score")) is not None:
        facts.append(f"syntax score {score:.2f}")
    said = in_words(subject.headline.text) if subject.headline else None
    explanation = text.visible(subject.facts.get("explanation") or "")
    return [
        with_actions(tag("span", " · ".join(facts)), *_links(subject), *steps),
        tag("div", *_answer(subject), cls="answer"),
        tag("div", said, *_pieces(subject), cls="several relations"),
        construction.summary(subject),
        tag("p", tag("span", "Imported explanation: ", cls="quiet"), explanation) if explanation else None,
        warning(f"Thin evidence: {'; '.join(found)}.") if (found := doubts(subject.strong)) else None,
        warning(NOT_PROSE) if subject.facts.get("prose", 1) < MOSTLY_PROSE else None,
    ]


def doubts(strong: list[Context]) -> list[str]:
    total = len(strong)
    found = [f"only {counted(total, 'strong context')}"] if 0 < total < _FEW else []
    phrases = Counter(phrase for context in strong for phrase in _phrases(context))
    counts = {
        "are sentences cut by the window's edge, whose trees are less sure": sum(each.cut for each in strong),
        "peak in the first two words of their window": sum(each.peak < 2 for each in strong),
        "are variants of one line": max((count for count in phrases.values() if count > 2), default=0),
    }
    return found + [f"{count} of {total} strong contexts {what}" for what, count in counts.items() if 2 * count > total]


def _phrases(context: Context) -> set[tuple[str, ...]]:
    """The runs of six words near the peak. All numbers count as equal, since boilerplate often differs only in them."""
    near = [word for word in context.words.values() if abs(word.i - context.peak) <= 8]
    lemmas = [word.pos if word.pos == "NUM" else word.lemma for word in near]
    return {tuple(lemmas[start : start + 6]) for start in range(len(lemmas) - 5)}


def _answer(subject: Subject) -> list[Tag]:
    best, pick = subject.headline, subject.own("pick")
    if best is None:
        said = "No shared pattern" if subject.request.is_complete(subject.facts["source"]) else "No pattern yet"
        return [tag("h1", said if subject.contexts else "No contexts", cls="quiet")]
    weak = len(subject.weak)
    cover = f"in {best.support} of {len(subject.strong)} strong contexts"
    cover += f", {best.weak_support} of {weak} weak" if weak else ""
    found = [
        tag("h1", reading(best.reading, best.activations, subject.maximum, values=True)),
        link(subject.address, {pick: pattern_pick(best)}, cover),
    ]
    if missed := len(subject.unexplained):
        missed_weak = sum(rank >= len(subject.strong) for rank in subject.unexplained)
        said = "1 fits no pattern" if missed == 1 else f"{missed} fit no pattern"
        if missed_weak:
            said += f" ({missed_weak} weak)"
        found.append(link(subject.address, {pick: UNEXPLAINED}, said))
    return found


def _pieces(subject: Subject) -> list[Tag]:
    inside = sum(each.offset > 0 for each in subject.strong)
    said = f"{inside} of {len(subject.strong)} strong peaks lie inside a word: Contexts shades the piece"
    return [tag("span", said)] if 2 * inside > len(subject.strong) else []


def _links(subject: Subject) -> list[Tag]:
    address, found = subject.address, []
    if place := subject.facts.get("neuronpedia"):
        url = f"https://www.neuronpedia.org/{quote(place)}/{subject.facts['index']}"
        found.append(tag("a", "Neuronpedia ↗", href=url, target="_blank", rel="noreferrer"))
    if subject.suffix:
        found.append(link(address, {"beside": None}, "Unpin"))
    elif not address["beside"]:
        hint = "Keep this feature on screen, and choose another to see beside it"
        found.append(link(address, to_feature(subject.id) | {"beside": subject.id}, "Pin", title=hint))
    return found
