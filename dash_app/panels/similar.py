"""The features nearest in structure, in this source or another."""

from typing import Any

from syntaxlens.analysis.compare import similarity
from syntaxlens.common.errors import IncompleteError
from syntaxlens.dash_app.framework import Size, markup, tag
from syntaxlens.dash_app.panels.listing import decimal, feature_link, readings, side_by_side, stack, table
from syntaxlens.dash_app.panels.multi_feature import HAVING
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import choices, note, warning
from syntaxlens.store.database import Row

_SCORES = {"score": "Structure", "decoder_cosine": "Decoder cosine", "firing_overlap": "Firing overlap"}
_PATTERNS = {"shared": "Both", "only_this": "Only this", "only_other": "Only that"}
_MOST_PATTERNS = 3
_LEAST_WIDTH = 600  # in fewer pixels, as beside a pinned feature, the patterns go beneath their feature


def similar(subject: Subject, room: Size) -> list[Any]:
    request = subject.request
    source = request.address.choice("among", [subject.facts["source"], *request.sources])
    menu = choices(request.address, "among", {name: f"In {name}" for name in request.sources}, source)
    try:
        found = request.ask(similarity.similar, subject.id, source)
    except IncompleteError as error:
        return [markup(menu, warning(str(error)))]  # the menu leads to another source
    if found.is_empty():
        return [markup(menu, note("No feature there has any structure in common with this one."))]
    scores = [name for name in _SCORES if found[name].count()]
    titles, rows = ["Feature", *map(_SCORES.__getitem__, scores)], []
    is_narrow = room.width < _LEAST_WIDTH
    for row in found.iter_rows(named=True):
        named = feature_link(row["feature"], row["reading"], within=request.address)
        links, values = [named, side_by_side(subject.id, row["feature"])], [decimal(row[name]) for name in scores]
        rows.append([stack(*links, _patterns(row)), *values] if is_narrow else [stack(*links), *values, _patterns(row)])
    return [markup(menu, table(titles if is_narrow else [*titles, "Best patterns"], rows), note(HAVING))]


def _patterns(row: Row) -> Any:
    lines = (
        tag("div", tag("small", title), readings(row[name][:_MOST_PATTERNS]), cls="titled")
        for name, title in _PATTERNS.items()
        if row[name] and (row["shared"] or name != "only_this")  # else each row would repeat the same patterns
    )
    return tag("div", *lines)
