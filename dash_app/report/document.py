"""From a request for a report to its text."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from syntaxlens.analysis.grammar import survey
from syntaxlens.common.errors import InputError
from syntaxlens.common.feature_ids import source_of
from syntaxlens.dash_app.pictures import feature_views
from syntaxlens.dash_app.report import findings, html, latex
from syntaxlens.dash_app.report.blocks import Block, Document, Heading
from syntaxlens.dash_app.report.provenance import provenance
from syntaxlens.dash_app.subject import Subject
from syntaxlens.queries.browse import listings
from syntaxlens.queries.catalogue import named_constructions
from syntaxlens.queries.notes import reading
from syntaxlens.store.database import Database, Row

_VIEWS, _CONTEXTS = ("merged", "joint"), 5


@dataclass(frozen=True)
class Request:
    filename: str  # its suffix chooses the format
    features: Sequence[str] = ()
    tag: str | None = None
    grammar: Sequence[str] = ()  # sources
    views: Sequence[str] | None = None
    contexts: int | None = None  # how many to quote for each feature
    title: str | None = None

    @property
    def command(self) -> str:
        """The command that makes this report."""
        options = [("--tag", self.tag), ("--title", self.title), ("--contexts", self.contexts)]
        options += [("--grammar", source) for source in self.grammar]
        if self.views is not None:
            options += [("--view", view) for view in self.views or ["none"]]
        options.append(("--output", self.filename))
        words = (str(word) for flag, value in options if value is not None for word in (flag, value))
        return shlex.join(["syntaxlens", "report", *self.features, *words])


def write(db: Database, request: Request) -> str:
    for view in request.views or ():
        feature_views.check_view(view)
    if not request.features and request.tag is None and not request.grammar:
        raise InputError("Say what to report: name features, or give --tag or --grammar.")
    tagged = [] if request.tag is None else reading.tagged(db, request.tag)
    features = list(dict.fromkeys([*request.features, *tagged]))
    notes = {row["feature"]: row for row in reading.notes_on(db, features).to_dicts()}
    unloaded = {name for name, note in notes.items() if note["status"] == reading.NOT_LOADED}
    subjects = [Subject.whole(db, name) for name in features if name not in unloaded]

    blocks: list[Block] = []
    for name in dict.fromkeys(request.grammar):
        found = survey.of_sources(db, [name], named_constructions.with_own(), top=1)
        blocks += findings.grammar(name, found.rows.to_dicts(), found.notes)
    blocks += _findings(subjects, notes, request)
    used = {*map(source_of, features), *request.grammar}
    sources = [source for source in listings.sources(db).to_dicts() if source["source"] in used]
    has_rates = bool(request.grammar) or any("inside" in each.facts for each in subjects)
    blocks += provenance(sources, request.command, has_features=bool(features), has_rates=has_rates)
    title = request.title or (f"Features tagged {request.tag}" if tagged and not request.features else "Findings")
    return (latex if request.filename.lower().endswith(".tex") else html).write(Document(title, blocks))


def _findings(subjects: list[Subject], notes: dict[str, Row], request: Request) -> list[Block]:
    """A feature that has a note but is not loaded is reported by its note alone."""
    views = _VIEWS if request.views is None else request.views
    contexts = _CONTEXTS if request.contexts is None else request.contexts
    found: list[Block] = [Heading("Overview"), findings.overview(subjects, notes)] if len(subjects) > 1 else []
    for subject in subjects:
        found += findings.feature(subject, notes.get(subject.id), views, contexts)
    for note in notes.values():
        if note["status"] == reading.NOT_LOADED:
            found += findings.unloaded(note)
    return found
