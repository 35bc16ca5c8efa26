"""Figures and reports, made without a browser."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from syntaxlens.common import folders
from syntaxlens.common.errors import InputError
from syntaxlens.library.noting import Names, as_list
from syntaxlens.library.outdated import connect_to_analyses
from syntaxlens.queries.notes import reading
from syntaxlens.store.database import connect

if TYPE_CHECKING:
    from syntaxlens.dash_app.pictures.shapes import Drawing
    from syntaxlens.dash_app.subject import Subject


@dataclass(frozen=True, repr=False)
class Figure:
    """A picture, which a notebook shows."""

    _drawing: "Drawing"

    def __repr__(self) -> str:
        return f"<Figure: {self.caption}>"

    @property
    def caption(self) -> str:
        """What it shows, and of which contexts."""
        return self._drawing.description

    def svg(self) -> str:
        from syntaxlens.dash_app.pictures import files

        return files.svg(self._drawing)

    def save(self, file: str | Path) -> None:
        """Write it as SVG, PNG or PDF, by the name's suffix."""
        from syntaxlens.dash_app.pictures import files

        path = _target(file, files.FORMATS)
        _write(path, files.as_file(self._drawing, path.suffix[1:].lower()))

    def _repr_svg_(self) -> str:
        return self.svg()


def draw(
    feature: str,
    view: str = "merged",
    output: str | Path | None = None,
    *,
    contexts: str | Iterable[int] | None = None,
    by: str | None = None,
    align: str = "peak",
    minimum: int | None = None,
    inactive: bool = False,
    near: bool = False,
    width: int = 900,
    height: int = 400,
) -> Figure:
    """One view of a feature: `merged`, `tree`, `joint`, `contexts`, `rules` or `similar`. `output` also saves it.

    `contexts` are ranks, as numbers or as `"0-4,7"` or `"all"`. Without them, the merged views have all strong
    contexts, and the others ten rows. The merged views fold their rarer branches to fit `width` and `height`.
    """
    from syntaxlens.dash_app.framework import Size
    from syntaxlens.dash_app.pictures import feature_views
    from syntaxlens.dash_app.subject import Subject

    if align not in ("peak", "start"):
        raise InputError(f"Contexts are aligned at `peak` or at `start`, not at {align}.")
    subject = Subject.whole(connect_to_analyses(feature), feature)
    options = feature_views.Options(
        ranks=_ranks(subject, contexts),
        by=by,
        at_peak=align == "peak",
        minimum=minimum,
        inactive=inactive,
        near=near,
        room=Size(width, height),
    )
    figure = Figure(feature_views.draw(subject, view, options))
    if output is not None:
        figure.save(output)
    return figure


def report(
    features: Names = (),
    *,
    output: str | Path,
    tag: str | None = None,
    grammar: Names = (),
    views: Names | None = None,
    contexts: int | None = None,
    title: str | None = None,
    replace: bool = False,
) -> None:
    """Write these features, those with a tag, and the `grammar` of these sources, as HTML or for `.tex` as LaTeX.

    Each gets a picture for each of `views` (`merged` and `joint`), and that many of its `contexts` (five).
    A file that `report` did not write is overwritten only with `replace`.
    """
    from syntaxlens.dash_app.report import blocks, document

    path, named = _target(output, ("html", "htm", "tex")), as_list(features)
    folders.check_target(path, replace or _starts_with(path, blocks.MADE_BY))
    shown = None if views is None else as_list(views)
    request = document.Request(path.name, named, tag, as_list(grammar), shown, contexts, title)
    tagged = [] if tag is None else reading.tagged(connect(), tag)
    _write(
        path, document.write(connect_to_analyses(*named, *tagged, *request.grammar), request).encode(errors="replace")
    )


def _ranks(subject: "Subject", contexts: str | Iterable[int] | None) -> set[int] | None:
    from syntaxlens.loader.prepare.input_reader import FeatureRanges

    if not isinstance(contexts, str):
        return None if contexts is None else set(contexts)
    try:
        ranges = FeatureRanges(None if contexts == "all" else contexts)
    except InputError:
        raise InputError(f"--contexts {contexts}: give ranks and ranges, such as 0-4,7, or all.") from None
    return {context.rank for context in subject.contexts if ranges.includes(context.rank)}


def _target(file: str | Path, suffixes: Iterable[str]) -> Path:
    path = Path(file).expanduser()
    if path.suffix[1:].lower() not in suffixes:
        raise InputError(f"{path}: end the name in {' or '.join(f'.{suffix}' for suffix in suffixes)}.")
    folders.check_target(path, replace=True)
    return path


def _starts_with(path: Path, mark: str) -> bool:
    """Whether the file is empty, or has the mark near its start."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(200)
    return not start or mark.encode() in start


def _write(path: Path, content: bytes) -> None:
    with folders.replacing(path.resolve()) as partial:  # a link stays a link
        partial.write_bytes(content)
