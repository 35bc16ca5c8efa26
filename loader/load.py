"""A load, from its inputs to a finished source.

Every step can be repeated, and the source counts as incomplete until the last. So after a kill the same command
finishes the job.
"""

import hashlib
import shutil
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from syntaxlens.analysis import stages
from syntaxlens.analysis.maps import layout
from syntaxlens.common import folders
from syntaxlens.common.chunks import by_count
from syntaxlens.common.errors import DatabaseError, InputError
from syntaxlens.common.terminal import counted, progress
from syntaxlens.loader.prepare import contexts, parses
from syntaxlens.loader.prepare.input_reader import FeatureRanges, Input, InputReader
from syntaxlens.loader.prepare.validation import Options, ValidatedSource
from syntaxlens.loader.readers.records import ReaderOptions
from syntaxlens.loader.summary import Summary
from syntaxlens.loader.write import importer, removal, writer
from syntaxlens.loader.write.plan import Plan, refuse_full_disk
from syntaxlens.parsing import pipelines
from syntaxlens.queries.browse import listings
from syntaxlens.store import distribution, schema
from syntaxlens.store.database import Database

_NEARLY_FULL = 20_000_000  # bytes


def load(db: Database, inputs: Iterable[Input], options: Options) -> list[Summary]:
    started = time.monotonic()
    with folders.scratch() as folder:
        reader = InputReader(folder, options.source, FeatureRanges(options.features), dry_run=options.dry_run)
        reader.read(inputs, ReaderOptions(tokenizer=options.tokenizer, tokens=options.tokens))
        if options.decoder and len(reader.sources) > 1:
            raise InputError(
                f"--decoder is for one SAE, and the input holds {', '.join(reader.sources)}. Load them one at a time."
            )
        pipeline = pipelines.find(options.spacy_model)
        with progress("Checking"), ThreadPoolExecutor(1) as beside:
            reached = beside.submit(schema.refuse_foreign_data, db)  # which may have to start the server
            sources = [
                ValidatedSource(staged, pipeline, options)
                for staged in reader.sources.values()
                if staged.features or staged.described
            ]
        reached.result()
        sources = _without_strays(db, sources, reader.notes)
        with nullcontext() if options.dry_run else _writing(db):
            plans = [Plan(db, checked, options, reader.origins) for checked in sources]
            plans[0].summary.notes += reader.notes
            refuse_full_disk(db, plans)
            for plan in [] if options.dry_run else plans:
                with (
                    layout.warm_up_umap(len(plan.to_write)),
                    stages.background_analysis(db, plan.checked.name) as analysed,
                ):
                    _execute_plan(db, plan, analysed, options, reader.origins)
                plan.summary.seconds, started = time.monotonic() - started, time.monotonic()
    if db.server and not options.dry_run and (process := db.server.process()):
        distribution.archive_classes(process.pid)
    return [plan.summary for plan in plans]


def _without_strays(db: Database, sources: list[ValidatedSource], notes: list[str]) -> list[ValidatedSource]:
    """Explanations of a source that is nowhere must not stop the load of the contexts that they lie beside."""
    strays = {checked.name for checked in sources if not checked.staged.features}
    if not 0 < len(strays) < len(sources):
        return sources
    strays -= listings.source_nodes(db).keys()
    notes += [
        f"left out: explanations or statistics of the source {name}, which has no contexts" for name in sorted(strays)
    ]
    return [checked for checked in sources if checked.name not in strays]


@contextmanager
def _writing(db: Database) -> Iterator[None]:
    with schema.writing(db):
        try:
            yield
        except DatabaseError as error:
            cause = str(error)
            if db.server:
                if shutil.disk_usage(db.server.folder).free < _NEARLY_FULL:
                    cause = f"The disk of {db.server.folder} is full. Free some space."
                db.server.stop()  # after a full disk, Neo4j accepts no write until it has restarted
            raise DatabaseError(f"{cause}\nThe load is incomplete. Run the same command again to finish it.") from error


def _execute_plan(db: Database, plan: Plan, analysed: stages.Analysis, options: Options, origins: list[str]) -> None:
    checked, changes, name = plan.checked, plan.changes, plan.checked.name
    properties = _source_properties(plan, origins)
    unfinished = properties | {"complete": False, "pending": sorted({*plan.source.get("pending", []), *plan.to_write})}

    def record(state: dict[str, Any]) -> None:
        db.write(writer.CYPHER["set_source"], source=name, properties=state)

    if not changes.stored:  # so that it shows at once. A source that has features stays usable until they change
        record(unfinished)
    payload = _parse(db, plan, options) if plan.to_write else None
    if plan.changes_analysis:
        record(unfinished)
    if payload:
        if not changes.kept and not plan.owed:  # all of the source is at hand, and need not be read back
            analysed.begin(payload.streamed(), properties)
        # These go first: once the others are replaced, nothing would tell that they are another checkpoint's.
        removal.remove_features(db, name, sorted(changes.dropped))
        if not (importer.suits(db, payload) and importer.write(db, payload, unfinished, checked.staged.folder)):
            writer.write(db, payload, changes.renewed)
    _write_facts(db, plan)
    if plan.changes_analysis and not plan.owed:
        if changes.replaced or plan.source.get("complete") is False:
            removal.free_windows(db, name)
        analysed.finish()
        schema.await_indexes(db)
    revision = hashlib.sha256(repr(db.rows(writer.CYPHER["revision"], source=name)).encode()).hexdigest()[:16]
    unrepaired = sorted(changes.kept.intersection(plan.source.get("unrepaired", [])))
    state = {"complete": not plan.owed, "pending": sorted(plan.owed) or None, "unrepaired": unrepaired or None}
    record(properties | state | {"revision": revision})
    if plan.owed:
        plan.summary.notes.append(
            f"still incomplete: an earlier load did not finish {counted(len(plan.owed), 'feature')}. Run it again "
            "(with --features, to settle for fewer), or `syntaxlens remove` the source"
        )
    else:
        parses.forget(name)


def _source_properties(plan: Plan, origins: list[str]) -> dict[str, Any]:
    checked = plan.checked
    properties: dict[str, Any] = {"inputs": list(dict.fromkeys([*plan.source.get("inputs", []), *origins]))}
    if plan.to_write or (checked.selection.fingerprints and "language" not in plan.source):
        coverages = {checked.selection.coverage}
        if plan.changes.kept:
            coverages.add(plan.source.get("coverage", checked.selection.coverage))
        properties |= {
            "parser": checked.pipeline.name,
            "pipeline": checked.pipeline.request,
            "language": checked.pipeline.language,
            "relations": list(checked.pipeline.relations) or None,
            "spelling": checked.spelling,
            "special": list(dict.fromkeys([*plan.source.get("special", []), *checked.special])) or None,
            "coverage": min(coverages, key=["firings", "windows", "corpus"].index),
        }
    return properties


def _parse(db: Database, plan: Plan, options: Options) -> writer.Payload:
    checked, summary = plan.checked, plan.summary
    tokens = parses.Parses(db, parses.folder_of(checked.name), checked.windows, checked.pipeline, options.scheduler)
    selection = replace(checked.selection, candidates=plan.candidates)
    found = contexts.build(selection, checked.windows, tokens, options.top, checked.staged.folder)
    summary.contexts, summary.windows, summary.parsed = found.count, len(found.windows), tokens.parsed
    summary.outliers = found.outliers
    summary.left_out["repeats of a sentence"] = found.repeats
    return writer.Payload(checked.name, plan.to_write, checked.windows, tokens, found)


def _write_facts(db: Database, plan: Plan) -> None:
    checked = plan.checked
    features = sorted({*plan.described, *(checked.staged.features if checked.staged.neuronpedia else [])})
    for batch in by_count(features, 1000):
        facts = [checked.staged.facts(feature, checked.spelling) for feature in batch]
        db.write(writer.CYPHER["write_facts"], source=checked.name, facts=facts)
    if checked.decoder and (plan.to_write or plan.changes.directions):
        for directions in checked.decoder.directions():
            db.write(writer.CYPHER["write_decoder"], source=checked.name, directions=list(directions.items()))
