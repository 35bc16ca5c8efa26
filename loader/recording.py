"""`load SAE --text`: record an SAE's activations, and hand them to the load as any reader would."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from safetensors.numpy import save_file

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import counted, progress
from syntaxlens.loader.options import Options
from syntaxlens.loader.readers import documents, vocabulary
from syntaxlens.loader.readers.records import (
    Coverage,
    Facts,
    Firings,
    Note,
    Record,
    Records,
    SampleFirings,
    SourceFacts,
    TokenMatrix,
)
from syntaxlens.model import extra, weights
from syntaxlens.model.recording import recorder
from syntaxlens.model.recording.tally import Quota, Tally
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import Database

if TYPE_CHECKING:
    from syntaxlens.model.backend.runner import Runner

STREAMED_TOKENS = 10_000_000  # of a data set on Hugging Face, unless --max-tokens is given
SAMPLE_TOKENS = 256_000
_WINDOWS_FOR_A_CONTEXT = 2  # the spares take the place of windows that repeat a sentence


@dataclass(frozen=True)
class Recorded:
    records: Records
    decoder: Path
    checkpoint: Path | None  # to be deleted once the load has finished


def record(db: Database, inputs: list[Any], options: Options, folder: Path) -> Recorded:
    """The first input is the SAE. Any others are more text, as a shell gives them for `--text *.txt`."""
    extra.require()
    if options.decoder or options.tokens or options.spelling:
        raise InputError("--decoder, --tokens and --spelling are for stored activations. With --text, leave them out.")
    sae, *more_text = inputs
    several = isinstance(options.text, list | tuple) and not any(isinstance(each, Mapping) for each in options.text)
    corpus = documents.Corpus([*(options.text if several else [options.text]), *more_text])
    max_tokens = options.max_tokens or (STREAMED_TOKENS if corpus.is_streamed else None)
    texts = corpus.documents(max_tokens)
    with progress("Loading the model"):
        request = weights.Request(sae, options.model, options.tokenizer, options.hook, options.bos)
        runner = weights.open_request(request, on_best_device=True)

    name = options.source or _name(runner)
    quota = Quota(_WINDOWS_FOR_A_CONTEXT * options.top, options.weaker, SAMPLE_TOKENS)
    settings = recorder.Settings(quota, options.window, max_tokens, options.dtype, options.dry_run)
    checkpoint = recorder.checkpoint_of(runner, settings, corpus.identity)
    # The faster precision can differ from one run to the next, but the same load must give the same numbers.
    stored = listings.source_nodes(db).get(name, {})
    if not settings.dtype and stored.get("weights") == runner.weights.to_json():
        settings = replace(settings, dtype=stored.get("dtype"))
    recording = recorder.record(runner, texts, settings, checkpoint)

    from syntaxlens.model.backend import measures

    decoder = folder / "decoder.safetensors"
    save_file({"W_dec": measures.decoder(runner), "features": np.arange(runner.features)}, decoder)
    runner.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    with progress("Logits"):
        logits = None if options.dry_run else measures.logits(runner)
    records = _records(name, weights.reference(runner), recording, logits, vocabulary.find(None, None, folder))
    return Recorded(Records(runner.weights.sae or "an SAE in memory", records), decoder, checkpoint)


def _name(runner: "Runner") -> str:
    location, model = runner.weights.sae, Path(runner.model.name_or_path).name or "model"
    if location and location.startswith(weights.SAELENS):
        return location.removeprefix(weights.SAELENS)
    return f"{model}/{Path(location).name if location else runner.weights.hook}"


def _records(
    source: str,
    reference: str,
    recording: recorder.Recording,
    logits: pl.DataFrame | None,
    words: vocabulary.Vocabulary,
) -> Iterator[Record]:
    tally = recording.tally
    yield SourceFacts(source, {"weights": reference, "dtype": recording.dtype})
    yield Note(f"{counted(tally.tokens, 'token')} of text")
    yield from map(Note, recording.notes)
    if tally.outliers:
        yield Note(f"left out: {counted(tally.outliers, 'position')} of outlying norm, such as attention sinks")
    contexts = tally.chosen(tally.contexts, besides=pl.lit(False))
    yield _firings(source, tally, contexts, contexts["window"], words, "windows")
    sampled = _firings(source, tally, tally.contexts, tally.sample(), words, "corpus")
    yield SampleFirings(sampled, np.arange(len(tally.histograms.counts)))
    for feature, counts in enumerate(tally.histograms.counts):
        facts: dict[str, Any] = {"density": int(counts.sum()) / max(tally.tokens, 1)}
        facts["histogram_centres"], facts["histogram_counts"] = tally.histograms.of(feature)
        if logits is not None:
            facts |= logits.row(feature, named=True)
            facts |= {name: words.strings_of(np.array(facts[name])) for name in ("top_logits", "bottom_logits")}
        yield Facts(source, feature, facts, whole=True, spelling=words.spelling)


def _firings(
    source: str,
    tally: Tally,
    contexts: pl.DataFrame,
    wanted: pl.Series,
    words: vocabulary.Vocabulary,
    coverage: Coverage,
) -> Firings:
    """The firings of those `contexts` that lie in the `wanted` windows."""
    windows = tally.windows.filter(pl.col("window").is_in(wanted.unique().implode()))
    ids, rows = windows["ids"], windows.select("window").with_row_index("row")
    shape = len(ids), max(ids.list.len(), default=0)
    matrix = TokenMatrix(
        coverage, shape, lambda row: words.strings_of(ids[row].to_numpy()), words.spelling, words.special
    )
    firings = contexts.join(rows, on="window").explode("position", "activation", empty_as_null=False)
    feature, row, position = firings.select(pl.col("feature", "row", "position").cast(pl.Int64)).to_numpy().T
    return Firings(source, matrix, feature, row, position, firings["activation"].cast(pl.Float64).to_numpy(), coverage)
