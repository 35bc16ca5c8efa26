"""Every setting that an address can hold, with its default and the settings that a change of it resets.

`Address.changed` and address.js both apply this table, so a link or a control names only the setting that it changes.
"""

from typing import NamedTuple


class Setting(NamedTuple):
    resets: tuple[str, ...] = ()  # removed whenever a change names this setting, unless the change sets them too
    default: str = ""  # where the options depend on the page or the source, the first option is the default


# The selection is the features that the map lights and the table lists: those that pass all of these filters.
SELECTION = ("q", "any", "features", "shared", "family", "zoom", "lasso", "only", "tag")
# What the reader has done with one selection: how many rows are listed, and the state of its merged tree.
_IN_SELECTION = ("rows", "branch", "unfold")
_NEW_SELECTION = (*SELECTION, "like", "marks", "group", *_IN_SELECTION)
# A fold is named by its position in one picture, so it means nothing in another.
_FOLDS = ("open", "open2")
# The construction on show, and its control. Without them, a feature shows its own.
_CONSTRUCTION = ("construction", "against")

SETTINGS = {
    # These two also change with the feature that the path names.
    "path": Setting(("pick", "open", "context", "context2", "word", "edit", "cypher", "like", "marks", *_CONSTRUCTION)),
    "source": Setting(("features", "shared", "family", "zoom", "lasso", "only", "split", "run", *_IN_SELECTION)),
    # A search, a list of features, a shared pattern and a family each start a new selection.
    **dict.fromkeys(("features", "shared", "family"), Setting(_NEW_SELECTION)),
    **dict.fromkeys(("q", "like"), Setting(tuple(name for name in _NEW_SELECTION if name != "any"))),
    # These narrow or widen the present selection. `only` has the chosen entries of the legend.
    **dict.fromkeys(("any", "zoom", "only", "tag"), Setting(_IN_SELECTION)),
    "lasso": Setting(("shared", "family", *_IN_SELECTION)),
    "marks": Setting(("group", *_IN_SELECTION)),
    "map": Setting(("zoom", "lasso", *_IN_SELECTION)),
    "colour": Setting(("only", *_IN_SELECTION)),
    "rows": Setting(default="50"),
    # `first` asks for the first result of a search to be opened.
    **dict.fromkeys(("sort", "first", "branch", "unfold"), Setting()),
    # A feature. `beside` is the pinned feature, whose own settings end in 2.
    "beside": Setting(("pick2", "open2", "context2")),
    "view": Setting((*_FOLDS, *_IN_SELECTION)),
    **dict.fromkeys(("by", "align", "weak"), Setting(_FOLDS)),
    **dict.fromkeys(("context", "context2"), Setting(("word", "edit"))),
    **dict.fromkeys(
        ("pick", "pick2", *_FOLDS, "word", "edit", "min", "inactive", "near", "top", "among", "feature"), Setting()
    ),
    # Find, Patterns and Predict.
    **dict.fromkeys(("show", "group", "words"), Setting(("rows",))),
    **dict.fromkeys(("run", "text"), Setting()),
    # Grammar.
    **dict.fromkeys(_CONSTRUCTION, Setting(("rows",))),
    # Compare.
    "with": Setting(("split", "zoom", "lasso", "rows")),
    "narrow": Setting(("split", "rows")),
    **dict.fromkeys(("split", "one", "other"), Setting()),
    # Notes.
    "search": Setting(("rows",)),
    # Query. A question's parameters are settings too, each named `$` and then the parameter.
    **dict.fromkeys(("question", "cypher", "parameters"), Setting()),
}
