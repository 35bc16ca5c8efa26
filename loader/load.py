"""A load, from its inputs to a finished source: read, validate, plan, write.

Every step can be repeated, and the source counts as incomplete until the last one. So after a kill, the same command
finishes the job.
"""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from syntaxlens.common import folders
from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import progress
from syntaxlens.loader.options import Options
from syntaxlens.loader.prepare.input_reader import FeatureRanges, Input, InputReader
from syntaxlens.loader.prepare.validation import ValidatedSource
from syntaxlens.loader.readers.records import ReaderOptions
from syntaxlens.loader.summary import Summary
from syntaxlens.loader.write import execution
from syntaxlens.loader.write.plan import Plan, refuse_full_disk
from syntaxlens.parsing import pipelines
from syntaxlens.queries.browse import listings
from syntaxlens.store import distribution, schema
from syntaxlens.store.database import Database


def load(db: Database, inputs: Iterable[Input], options: Options) -> list[Summary]:
    started = time.monotonic()
    if options.text is None:
        return _load(db, inputs, options, started)
    from syntaxlens.loader import recording

    with folders.scratch() as folder:
        recorded = recording.record(db, list(inputs), options, folder)
        summaries = _load(db, [recorded.records], replace(options, decoder=recorded.decoder), started)
    if recorded.checkpoint:
        recorded.checkpoint.unlink(missing_ok=True)
    return summaries


def _load(db: Database, inputs: Iterable[Input], options: Options, started: float) -> list[Summary]:
    with folders.scratch() as folder:
        reader = _read(inputs, options, folder)
        sources = _validate(db, reader, options)
        if options.dry_run:
            return [plan.summary for plan in _plan(db, sources, reader, options)]
        with execution.writing(db):
            plans = _plan(db, sources, reader, options)
            for plan in plans:
                execution.execute(db, plan)
                plan.summary.seconds, started = time.monotonic() - started, time.monotonic()
    if db.server and (process := db.server.process()):
        distribution.archive_classes(process.pid)
    return [plan.summary for plan in plans]


def _read(inputs: Iterable[Input], options: Options, folder: Path) -> InputReader:
    """Read every input to its end, and stage its records in `folder`."""
    reader = InputReader(folder, options.source, FeatureRanges(options.features), dry_run=options.dry_run)
    reader.read(inputs, ReaderOptions(tokenizer=options.tokenizer, tokens=options.tokens))
    if options.decoder and len(reader.sources) > 1:
        raise InputError(
            f"--decoder is for one SAE, and the input holds {', '.join(reader.sources)}. Load them one at a time."
        )
    return reader


def _validate(db: Database, reader: InputReader, options: Options) -> list[ValidatedSource]:
    """Check each source, and choose the windows to keep."""
    pipeline = pipelines.find(str(options.spacy_model))
    staged = [source for source in reader.sources.values() if source.features or source.described]
    with progress("Checking"), ThreadPoolExecutor(1) as background:
        connected = background.submit(schema.refuse_foreign_data, db)  # this may have to start the server
        sources = [ValidatedSource(source, pipeline, options) for source in staged]
    connected.result()

    # A folder can hold explanations for a source that was never loaded. They must not stop the load of the others.
    unknown = {source.name for source in staged if not source.features}
    if not 0 < len(unknown) < len(sources):
        return sources
    unknown -= listings.source_nodes(db).keys()
    for name in sorted(unknown):
        reader.notes.append(f"left out: explanations or statistics of the source {name}, which has no contexts")
    return [source for source in sources if source.name not in unknown]


def _plan(db: Database, sources: list[ValidatedSource], reader: InputReader, options: Options) -> list[Plan]:
    """Compare each source with the graph. Every refusal comes here, before anything is written."""
    plans = [Plan(db, source, options, reader.origins) for source in sources]
    plans[0].summary.notes += reader.notes
    refuse_full_disk(db, plans)
    return plans
