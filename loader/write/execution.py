"""Carry out a plan: parse the new windows, write them with their features, and analyse the source."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import get_args

from syntaxlens.analysis import stages
from syntaxlens.analysis.maps import layout
from syntaxlens.common.chunks import by_count
from syntaxlens.common.errors import DatabaseError
from syntaxlens.common.terminal import counted
from syntaxlens.loader.prepare import contexts, parses, sampling
from syntaxlens.loader.readers.records import Coverage
from syntaxlens.loader.write import importer, removal, writer
from syntaxlens.loader.write.plan import Plan
from syntaxlens.loader.write.writer import CYPHER, set_source
from syntaxlens.queries.readback import firing_sample
from syntaxlens.store import schema
from syntaxlens.store.database import Database, Row

_NEARLY_FULL = 20_000_000  # bytes


@contextmanager
def writing(db: Database) -> Iterator[None]:
    """Be the only writer. If the database fails meanwhile, tell the user how to go on."""
    with schema.writing(db):
        try:
            yield
        except DatabaseError as error:
            cause = str(error)
            if db.server:
                if shutil.disk_usage(db.server.folder).free < _NEARLY_FULL:
                    cause = f"The disk of {db.server.folder} is full. Free some space."
                db.server.stop()  # after a full disk, Neo4j accepts no write until it has restarted
            raise DatabaseError(f"{cause}\nThe source is incomplete. Run the same command again to finish.") from error


def execute(db: Database, plan: Plan) -> None:
    name, changes, properties = plan.checked.name, plan.changes, _source_properties(plan)
    unfinished = properties | {"complete": False, "pending": sorted({*plan.source.get("pending", []), *plan.to_write})}
    with layout.warm_up_umap(len(plan.to_write)), stages.background_analysis(db, name) as analysis:
        # A new source is listed at once. One that has features stays usable while the input is parsed.
        if not changes.stored:
            set_source(db, name, unfinished)
        payload = _parse(db, plan) if plan.to_write or plan.sample.to_write else None
        if plan.needs_analysis:
            set_source(db, name, unfinished)
        plan.sample.forget_stale()
        if payload:
            if not changes.kept and not plan.owed:  # the payload is the whole source, so it need not be read back
                analysis.begin(payload.streamed(), properties)
            # Dropped features go first. Once the others are replaced, a second run could not tell that they are stale.
            removal.remove_features(db, name, sorted(changes.dropped))
            if not (
                importer.suits(db, payload) and importer.write(db, payload, unfinished, plan.checked.staged.folder)
            ):
                writer.write(db, payload, changes.renewed)
            if payload.sample:
                plan.sample.write(payload.sample)
        _write_facts(db, plan)
        if plan.needs_analysis and not plan.owed:
            if changes.replaced or plan.sample.is_redrawn or plan.source.get("complete") is False:
                removal.free_windows(db, name)
            analysis.finish()
            schema.await_indexes(db)
    _finish(db, plan, properties)


def revision(db: Database, source: str) -> str:
    """Hash the source's present state. Caches are keyed by the result."""
    sample = *firing_sample.window_ids(db, source), *sorted(firing_sample.features(db, source))
    return hashlib.sha256(repr([*db.rows(CYPHER["revision"], source=source), *sample]).encode()).hexdigest()[:16]


def _source_properties(plan: Plan) -> Row:
    """Say where the source came from and, if the load adds contexts, how their text was read."""
    checked = plan.checked
    properties: Row = {"inputs": list(dict.fromkeys([*plan.source.get("inputs", []), *plan.origins]))}
    if plan.to_write or (checked.selection.fingerprints and "language" not in plan.source):
        coverages = {checked.selection.coverage}
        if plan.changes.kept:
            coverages.add(plan.source.get("coverage", checked.selection.coverage))
        properties |= {
            "parser": checked.pipeline.name,
            "pipeline": checked.pipeline.request,
            "language": checked.pipeline.language,
            "relations": list(checked.pipeline.relations) or None,
            "spelling": plan.options.spelling,
            "special": list(dict.fromkeys([*plan.source.get("special", []), *plan.options.special])) or None,
            "coverage": max(coverages, key=get_args(Coverage).index),  # the least complete of its inputs
        }
    if plan.changes.renewed:  # the activations may be another checkpoint's than the attached one
        properties |= {"weights": None, "dtype": None}
    return properties | checked.staged.properties


def _parse(db: Database, plan: Plan) -> writer.Payload:
    checked, summary, options = plan.checked, plan.summary, plan.options
    tokens = parses.Parses(db, parses.folder_of(checked.name), checked.windows, checked.pipeline, options.scheduler)
    selection = replace(checked.selection, candidates=plan.candidates)
    found = contexts.build(selection, checked.windows, tokens, options.top, checked.staged.folder)
    sample = None
    if checked.sample and plan.sample.to_write:
        file = checked.staged.folder / "sampled"
        sample = sampling.Parts(
            checked.sample, plan.sample.to_write, plan.sample.windows, checked.windows, tokens, file
        )
    summary.contexts, summary.windows, summary.parsed = found.count, len(found.windows), tokens.parsed
    summary.outliers = found.outliers
    summary.left_out["repeats of a sentence"] = found.repeats
    return writer.Payload(checked.name, plan.to_write, checked.windows, tokens, found, sample)


def _write_facts(db: Database, plan: Plan) -> None:
    checked = plan.checked
    features = sorted({*plan.described, *(checked.staged.features if checked.staged.neuronpedia else [])})
    for batch in by_count(features, 1000):
        facts = [checked.staged.facts(feature, plan.options.spelling) for feature in batch]
        db.write(CYPHER["write_facts"], source=checked.name, facts=facts)
    if checked.decoder and (plan.to_write or plan.changes.directions):
        for directions in checked.decoder.directions():
            db.write(CYPHER["write_decoder"], source=checked.name, directions=list(directions.items()))


def _finish(db: Database, plan: Plan, properties: Row) -> None:
    """Mark the source as complete, unless an earlier load still owes it features."""
    name, unrepaired = plan.checked.name, sorted(plan.changes.kept.intersection(plan.source.get("unrepaired", [])))
    state = {"complete": not plan.owed, "pending": sorted(plan.owed) or None, "unrepaired": unrepaired or None}
    set_source(db, name, properties | state | {"analysing": None, "revision": revision(db, name)})
    if plan.owed:
        plan.summary.notes.append(
            f"still incomplete: an earlier load did not finish {counted(len(plan.owed), 'feature')}. Run it again "
            "(with --features, to settle for fewer), or `syntaxlens remove` the source"
        )
    else:
        parses.forget(name)
