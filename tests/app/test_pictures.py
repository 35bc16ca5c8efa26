"""Merging, folding and hiding, on trees small enough to work out by hand."""

from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework.page_request import Size
from syntaxlens.dash_app.panels.sentences import shaded
from syntaxlens.dash_app.pictures import branches
from syntaxlens.dash_app.pictures.arcs import Arcs, kept_words
from syntaxlens.dash_app.pictures.folding import fold
from syntaxlens.queries.browse.views import Context, Word


def context(rank, written, piece="", offset=0):
    """Each word is text/relation/head/activation."""
    fields = [word.split("/") for word in written.split()]
    words = {
        i: Word(i, w, w.lower(), "X", dep, int(head), True, float(a)) for i, (w, dep, head, a) in enumerate(fields)
    }
    peak = max(words.values(), key=lambda word: word.activation)
    return Context(rank, peak.activation, True, piece or peak.text, offset, peak.i, False, "", words)


CONTEXTS = [
    context(0, "It/nsubj/1/0 is/ROOT/1/0 too/advmod/3/1 big/acomp/1/8"),
    context(1, "This/nsubj/1/2 is/ROOT/1/0 far/advmod/3/0 too/advmod/4/0 big/acomp/1/6 now/advmod/1/0"),
    context(2, "Too/advmod/1/0 late/ROOT/1/4 now/advmod/1/0"),
]


def merged(steps, anchor=lambda context: context.peak):
    return branches.merge([(each, anchor(each)) for each in CONTEXTS], steps, branches.LABELS["lemma"])


def outline(branch):
    return {f"{each.relation} {each.label} {len(each.ranks)}".strip(): outline(each) for each in branch.children}


def test_words_merge_on_both_sides_of_the_peak():
    left, centre, right = merged(branches.by_order)
    assert outline(left) == {"too 3": {"is 1": {"it 1": {}}, "far 1": {"is 1": {"this 1": {}}}}}
    assert outline(centre) == {"big 2": {}, "late 1": {}}
    assert outline(right) == {"now 2": {}}
    assert [branch.activation for branch in centre.children] == [7, 4]


def test_trees_merge_from_the_peak_outward():
    left, _, right = merged(branches.by_dependency)
    assert outline(left) == {
        "advmod too 3": {"advmod far 1": {}},
        "acomp of is 2": {"nsubj X 2": {}, "advmod now 1": {}},  # "it" and "this" are each seen once
    }
    assert outline(right) == {"advmod now 1": {}}


def test_alignment_on_where_the_firing_starts():
    assert outline(merged(branches.by_order, branches.firing_start).centre) == {"too 1": {}, "big 1": {}, "late 1": {}}


def test_rare_branches_fold_and_open():
    def centre(minimum, opened):
        return [box.label for box in fold(merged(branches.by_order), Size(900, 400), minimum, opened)[1].children()]

    assert centre(2, set()) == ["big", "+ 1 other"]
    assert centre(2, {"C"}) == centre(1, set()) == ["big", "late"]
    assert centre(9, set()) == ["+ 3 other"]


def test_a_branch_is_found_by_its_name():
    tries = merged(branches.by_order)
    assert [branch.label for branch in tries.path("L.0.1")] == ["too", "far"]
    assert tries.path("L.0.7") == tries.path("") == []


def test_hiding_leaves_the_tree_connected_and_marks_the_gaps():
    arcs, shown = Arcs(8, branches.LABELS["word"]), CONTEXTS[1]
    arcs.row(shown, kept_words(shown, inactive=False, near=False), lambda word: {}, None)
    assert [node["data"]["label"] for node in arcs.canvas.nodes] == ["This", "is", "…", "big", "…"]
    assert [edge["data"]["id"] for edge in arcs.canvas.edges] == ["1:1>1:0", "1:1>1:4"]
    assert kept_words(shown, inactive=False, near=True) == [0, 1, 3, 4]


def test_only_the_piece_of_the_peak_is_shaded():
    for piece, offset, parts in ("McG", 0, ["", "McG", "regor"]), ("or's", 6, ["McGreg", "or", ""]):
        one = context(0, "McGregor/ROOT/0/5", piece, offset)
        before, mark, after = shaded(one, one.words.values(), 5)[1]["in"]
        assert [before, *mark["in"], after] == parts


def test_labels_are_never_blank_or_endless():
    assert [text.label(word) for word in ("\n\n", " \t", "\u200b", "\x1b")] == ["↵↵", "␣⇥", "\\u200b", "\\x1b"]
    assert len(text.label("W" * 20_000)) == 22
