"""The answer first: a feature's pattern, how much it covers, and reasons to doubt it."""

from collections import Counter
from urllib.parse import quote

from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework.address import to_feature
from syntaxlens.dash_app.framework.markup import Tag, link, tag
from syntaxlens.dash_app.panels.picks import UNEXPLAINED, pattern_pick
from syntaxlens.dash_app.panels.reading import reading, relations
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import number, warning
from syntaxlens.queries.browse.listings import MOSTLY_PROSE
from syntaxlens.queries.browse.views import Context

_FEW = 10
_NOT_PROSE = "Its contexts are mostly code, lists or another language, where the trees mean little."


def headline(subject: Subject, steps: list[Tag]) -> list[Tag]:
    facts = [text.visible(subject.id), counted(len(subject.contexts), "context")]
    if subject.contexts:
        facts.append(f"strongest {number(subject.maximum)}")
    if outliers := sum(context.outlier for context in subject.contexts):
        facts.append(f"{counted(outliers, 'outlier')} set aside")
    if kind := subject.facts.get("kind"):
        facts.append(f"kind: {kind}")
    if (score := subject.facts.get("syntax_score")) is not None:
        facts.append(f"syntax score {score:.2f}")
    explanation = text.visible(subject.facts.get("explanation") or "")
    return [
        tag("div", tag("span", " · ".join(facts)), tag("span", *_links(subject), *steps, cls="actions"), cls="spread"),
        tag("div", *_answer(subject), cls="answer"),
        tag(
            "div",
            *(relations(subject.headline.text) if subject.headline else []),
            *_pieces(subject),
            cls="several relations",
        ),
        *([tag("p", tag("span", "Imported explanation: ", cls="quiet"), explanation)] if explanation else []),
        *([warning(f"Thin evidence: {'; '.join(found)}.")] if (found := doubts(subject.strong)) else []),
        *([warning(_NOT_PROSE)] if subject.facts.get("prose", 1) < MOSTLY_PROSE else []),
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
    """The runs of six words near the peak. Numbers are what boilerplate most often varies."""
    near = [word for word in context.words.values() if abs(word.i - context.peak) <= 8]
    lemmas = [word.pos if word.pos == "NUM" else word.lemma for word in near]
    return {tuple(lemmas[start : start + 6]) for start in range(len(lemmas) - 5)}


def _answer(subject: Subject) -> list[Tag]:
    best, pick = subject.headline, subject.own("pick")
    if best is None:
        is_loaded = subject.visit.sources[subject.facts["source"]].get("complete")
        said = "No contexts" if not subject.contexts else "No shared pattern" if is_loaded else "No pattern yet"
        return [tag("h1", said, cls="quiet")]
    weak = len(subject.weak)
    cover = f"in {best.support} of {len(subject.strong)} strong contexts"
    cover += f", {best.weak_support} of {weak} weak" if weak else ""
    found = [
        tag("h1", reading(best.reading, best.activations, subject.maximum, values=True)),
        link(subject.address, {pick: pattern_pick(best)}, cover),
    ]
    if missed := len(subject.unexplained):
        missed_weak = sum(rank >= len(subject.strong) for rank in subject.unexplained)
        said = f"{missed} fit{'s' * (missed == 1)} no pattern" + f" ({missed_weak} weak)" * bool(missed_weak)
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
    unpinned = dict.fromkeys(("beside", "pick2", "open2", "context2"))
    if subject.suffix:
        found.append(link(address, unpinned, "Unpin"))
    elif not address["beside"]:
        hint = "Keep this feature on screen, and choose another to see beside it"
        found.append(link(address, to_feature(subject.id) | unpinned | {"beside": subject.id}, "Pin", title=hint))
    return found
