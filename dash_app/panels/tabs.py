"""The views of a feature. A tab is a function from the feature to its content, and a line in TABS."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from syntaxlens.dash_app import widgets
from syntaxlens.dash_app.framework import Address, Size, markup, tag
from syntaxlens.dash_app.panels import construction, picks
from syntaxlens.dash_app.panels.grammar import grammar
from syntaxlens.dash_app.panels.picks import Merging, picked
from syntaxlens.dash_app.panels.probe import probe
from syntaxlens.dash_app.panels.rules import rules
from syntaxlens.dash_app.panels.sentences import sentences
from syntaxlens.dash_app.panels.similar import similar
from syntaxlens.dash_app.pictures import feature_views
from syntaxlens.dash_app.pictures.folding import fold
from syntaxlens.dash_app.pictures.merged_tree import MergedTree, clicks
from syntaxlens.dash_app.subject import Subject

# What the controls set. A tab is drawn again when one of these changes.
SETTINGS = ("view", "by", "align", "min", "weak", "inactive", "near", "top", "among", *construction.SETTINGS)
_TREE_KEY = (
    "Each step is a link in the tree, not the next word. Dashed words follow the peak. Hover to have a link explained."
)
_STRETCH = 1.4  # how far a picture may outgrow its room before it scrolls
_MERGED_BY = {"lemma": "Lemma", "word": "Word", "pos": "POS"}
_LABELLED_BY = {"word": "Word", "lemma": "Lemma", "pos": "POS"}
_ALIGNED_ON = {"peak": "At peak", "start": "At firing start"}
_TOP = {"all": "All contexts"} | {str(n): f"Strongest {n}" for n in (3, 5, 10, 20)}
_MINIMUM = {"fit": "Fold to fit"} | {str(n): f"At least {n}" for n in (1, 2, 3, 4, 5, 10, 20)}


class Tab(NamedTuple):
    title: str
    content: Callable[[Subject, Size], list[Any]]  # given the room that there is for a picture
    controls: Callable[[Address], list[Any]] = lambda address: []
    has_picture: bool = True
    queries: Sequence[str] = ("contexts", "view_firings")  # the files in queries/browse/cypher that "Cypher" shows


def chosen(address: Address) -> Tab:
    return TABS[address.choice("view", TABS)]


def _merged(description: str, subject: Subject, room: Size) -> list[Any]:
    address, merging, pick = subject.address, Merging.of(subject.address), picked(subject)
    merged, opened = merging.merge(subject), set(address[subject.own("open")].split())
    roots = fold(merged, room, address.whole("min"), opened, merged.showing(subject.headline))
    branch = picks.setting(subject).removeprefix(merging.prefix)
    on_click = clicks(address, subject.own("pick"), subject.own("open"), branch, merging.prefix)
    tree = MergedTree(roots, subject.maximum, on_click, branch, pick.ranks if pick else None)
    canvas = tree.draw(shade_right=merging.view == "merged" and merging.align == "peak")
    return [
        canvas.picture(subject.own("picture"), _scene(subject), description, room.height * _STRETCH),
        markup(
            widgets.note(tag("small", _TREE_KEY)) if merging.view == "tree" else None,
            *sentences(subject, pick),
        ),
    ]


def _joint(subject: Subject, room: Size) -> list[Any]:
    subject = construction.with_phrases(subject)
    address, pick = subject.address, picked(subject)
    contexts = [each for each in subject.contexts if pick is None or not pick.ranks or each.rank in pick.ranks]
    top = address.choice("top", _TOP)
    canvas = feature_views.joint_trees(
        subject,
        contexts if top == "all" else contexts[: int(top)],
        address.choice("by", _LABELLED_BY),
        inactive=bool(address["inactive"]),
        near=bool(address["near"]),
    )
    scene = _scene(subject) + address[subject.own("pick")]
    return [
        canvas.picture(
            subject.own("picture"), scene, "Each context's dependency tree", room.height * _STRETCH, in_rows=True
        ),
        markup(construction.key(subject), *sentences(subject, pick)),
    ]


def _contexts(subject: Subject, room: Size) -> list[Any]:
    subject = construction.with_phrases(subject)
    return [markup(construction.key(subject), *sentences(subject, picked(subject)))]


def _scene(subject: Subject) -> str:
    """What identifies a picture. It keeps its scroll position while this stays the same."""
    return " ".join([subject.id, *(subject.address[name] for name in SETTINGS)])


def _merging_controls(address: Address) -> list[Any]:
    least = address.whole("min")
    options = _MINIMUM | ({str(least): f"At least {least}"} if least else {})
    return [
        widgets.segments(address, "by", _MERGED_BY),
        widgets.segments(address, "align", _ALIGNED_ON),
        widgets.select("min", "Minimum count", options, str(least or "fit"), w=112),
        widgets.checkbox(address, "weak", "Weak contexts too"),
    ]


def _joint_controls(address: Address) -> list[Any]:
    return [
        widgets.segments(address, "by", _LABELLED_BY),
        widgets.checkbox(address, "inactive", "Inactive words"),
        widgets.checkbox(address, "near", "The peak's dependents"),
        widgets.select("top", "Contexts", _TOP, address.choice("top", _TOP), w=120),
    ]


TABS = {
    "merged": Tab("Merged words", partial(_merged, "The words around the peak, merged"), _merging_controls),
    "tree": Tab("Merged tree", partial(_merged, "The dependency trees, merged"), _merging_controls),
    "joint": Tab("Joint trees", _joint, _joint_controls),
    "contexts": Tab("Contexts", _contexts, has_picture=False),
    "grammar": Tab("Grammar", grammar, has_picture=False),
    "rules": Tab("Rules", rules, has_picture=False),
    "probe": Tab("Probe", probe, has_picture=False),
    "similar": Tab("Similar", similar, has_picture=False),
}
