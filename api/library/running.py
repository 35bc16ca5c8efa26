"""Running a source's model and SAE. All of this needs the `model` extra."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.feature_ids import id_column, looks_like_feature
from syntaxlens.common.terminal import counted, notice, progress
from syntaxlens.model import extra, weights
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import connect

if TYPE_CHECKING:
    from syntaxlens.model.pairs import Pair


def attach(
    source: str,
    sae: Any = None,
    *,
    model: Any = None,
    tokenizer: Any = None,
    hook: str | None = None,
    bos: bool | None = None,
) -> str:
    """Give a source its weights, if they reproduce its contexts. Returns a sentence that says how well they do.

    `sae` is a folder, `"saelens:RELEASE/ID"` or an SAE in memory. Without it, the source's Neuronpedia name is used.
    """
    extra.require()
    from syntaxlens.loader.write import attachment

    return attachment.attach(connect(), source, weights.Request(sae, model, tokenizer, hook, bos))


def run(name: str, texts: str | Path | Iterable[str]) -> pl.DataFrame:
    """The real activations of a source's SAE, or of one feature: a row for each word on which a feature fires.

    `texts` is as for `predict`. `outlier` marks a position of outlying norm, where the activation means little.
    """
    extra.require()
    from syntaxlens.loader.readers import plain_text
    from syntaxlens.model import activations

    db, index = connect(), None
    if name not in listings.source_nodes(db) and looks_like_feature(name):
        feature = listings.feature(db, name)
        name, index = feature["source"], feature["index"]
    return activations.on_words(listings.source(db, name), plain_text.given(texts), index)


def probe(feature: str) -> pl.DataFrame:
    """Edit a feature's contexts and run them. A row for each test, with the share of activation that is `kept`.

    Every row also has what the feature `follows` (word, neighbour, structure or null), and that `verdict` in words.
    """
    extra.require()
    from syntaxlens.model.probe import material, report

    given = material.read(connect(), feature)
    weights.runner_of(given.source)
    with progress("Probing", 1) as advance:
        found = report.probe(given, advance)
    follows, sentence = found.verdict
    if found.tests.is_empty():
        raise InputError(sentence)
    return found.tests.with_columns(follows=pl.lit(follows, pl.String), verdict=pl.lit(sentence))


def pairs(source: str, table: Any, *, ablate: bool = False, top: int = 10) -> pl.DataFrame:
    """The features that tell minimal pairs apart: each paradigm's best, then each one's second best, and so on.

    `table` is a file, a folder, a Polars frame, or a list of rows or of pairs of sentences.
    With `ablate`, each paradigm's `top` features get the `change` in the model's `preference` without them.
    """
    extra.require()
    from syntaxlens.model import activations
    from syntaxlens.model import pairs as measure

    paradigms = _by_paradigm(table)
    runner, found = weights.runner_of(listings.source(connect(), source)), []
    for paradigm, own in paradigms.items():
        with progress(paradigm or "Pairs", 1) as advance:
            share = 1 / (2 * top + 3) if ablate else 1  # ablating runs the whole model, and once for each feature
            ranked = measure.rank(runner, own, activations.part_of(advance, share))
            if ablate:
                best = ranked["feature"].head(top).to_list()
                changes = measure.ablate(runner, own, best, activations.part_of(advance, 1 - share))
                ranked = ranked.join(changes, on="feature", how="left", maintain_order="left")
        found.append(ranked.with_columns(paradigm=pl.lit(paradigm, pl.String), rank=pl.int_range(pl.len())))
    ordered = pl.concat(found).sort("rank", -pl.col("difference"), maintain_order=True).drop("rank")
    return ordered.with_columns(feature=id_column(source, "feature"))


def _by_paradigm(table: Any) -> "dict[str | None, list[Pair]]":
    from syntaxlens.loader.readers import minimal_pairs
    from syntaxlens.model.pairs import differing_spans

    if isinstance(table, str | Path):
        given = minimal_pairs.read(Path(table).expanduser())
    else:
        rows = table.to_dicts() if isinstance(table, pl.DataFrame) else table
        given = list(minimal_pairs.of_rows((f"Row {number}", row) for number, row in enumerate(rows)))
    paradigms = defaultdict(list)
    for pair in filter(differing_spans, given):
        paradigms[pair.paradigm].append(pair)
    if not paradigms:
        raise InputError("There is no pair of sentences that differ in a word.")
    if same := len(given) - sum(map(len, paradigms.values())):
        notice(f"Left out {counted(same, 'pair')} whose sentences have the same words.")
    return paradigms
