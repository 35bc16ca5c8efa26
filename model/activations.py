"""Real activations on any text."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from syntaxlens.common.feature_ids import id_column
from syntaxlens.model import batches, weights
from syntaxlens.parsing import alignment
from syntaxlens.parsing.columns import END
from syntaxlens.parsing.lines import parse_lines, storable
from syntaxlens.store.database import Row

if TYPE_CHECKING:
    from syntaxlens.model.backend.runner import Runner

Advance = Callable[[float], None]  # is told the share of the work that each batch was. It cancels the work by raising
ON_WORDS = pl.Schema(
    {
        **{"line": pl.Int64, "start": pl.Int64, "end": pl.Int64, "feature": pl.String, "word": pl.String},
        **{"activation": pl.Float64, "outlier": pl.Boolean},
    }
)
_ON_TOKENS = pl.Schema(
    {
        **{"window": pl.Int32, "start": pl.Int32, "end": pl.Int32, "feature": pl.Int32},
        **{"activation": pl.Float64, "outlier": pl.Boolean},
    }
)


class Span(NamedTuple):
    """A stretch of a text, in characters."""

    text: str
    start: int
    end: int


def unwatched(share: float) -> None:
    """The `Advance` of work whose progress is not shown."""


def part_of(advance: Advance, share: float) -> Advance:
    """The `Advance` of a step that is this share of the whole work."""
    return lambda done: advance(done * share)


def on_words(
    source: Row, texts: Sequence[str], feature: int | None = None, advance: Advance = unwatched
) -> pl.DataFrame:
    """ON_WORDS: a row for each word and each feature that fires on it, strongest first within the word."""
    runner, found = weights.runner_of(source), [ON_WORDS.to_frame()]
    for lines, tokens in parse_lines(source["pipeline"], texts):
        spans = [Span(text, 0, len(text)) for text in map(storable, texts[lines])]
        firings = on_tokens(runner, spans, feature, part_of(advance, len(spans) / len(texts)))
        if tokens.is_empty() or firings.is_empty():
            continue
        strongest = alignment.align(tokens, firings).sort("activation", descending=True)
        strongest = strongest.unique(["token", "feature"], keep="first").drop("window", "start", "end")
        words = tokens.select("start", line=pl.col("window") + lines.start, end=END, word="text")[strongest["token"]]
        rows = words.hstack(strongest).with_columns(feature=id_column(source["name"], "feature"))
        found.append(rows.select(ON_WORDS.names()).cast(ON_WORDS))
    return pl.concat(found).sort("line", "start", -pl.col("activation"), "feature")


def on_tokens(
    runner: "Runner", spans: Sequence[Span], feature: int | None = None, advance: Advance = unwatched
) -> pl.DataFrame:
    """The firings on the model tokens that overlap each span. `window` is the span's place in the list.

    The model reads each text from its start to the span's end. One that is too long for it is read in parts.
    """
    rows: list[list[int]] = []
    places = []
    size = runner.longest - len(runner.prefix)
    for window, (span, encoding) in enumerate(zip(spans, runner.tokenize([span.text for span in spans]), strict=True)):
        offsets = [_without_indent(span.text, *offset) for offset in encoding.offsets]
        ids = encoding.ids[: sum(start < span.end for start, _ in offsets)]
        for first in range(0, len(ids), size):
            places += [
                (len(rows), len(runner.prefix) + position, window, start, end)
                for position, (start, end) in enumerate(offsets[first : min(first + size, len(ids))])
                if end > span.start
            ]
            rows.append(runner.prefix + ids[first : first + size])
    located = pl.DataFrame(places, dict.fromkeys(["row", "position", "window", "start", "end"], pl.Int32), orient="row")

    found, total = [_ON_TOKENS.to_frame()], sum(map(len, rows))
    for batch in batches.by_length(rows):
        firings, outliers = runner.fire([rows[place] for place in batch])
        if feature is not None:
            firings = firings.filter(pl.col("feature") == feature)
        firings = firings.with_columns(
            outlier=outliers[firings["row"].to_numpy(), firings["position"].to_numpy()],
            row=pl.Series(batch, dtype=pl.Int32).gather(firings["row"]),
        )
        found.append(firings.join(located, on=["row", "position"]).select(_ON_TOKENS.names()).cast(_ON_TOKENS))
        advance(sum(len(rows[place]) for place in batch) / total)
    return pl.concat(found)


def highest(
    runner: "Runner", spans: Sequence[Span], feature: int | None = None, advance: Advance = unwatched
) -> pl.DataFrame:
    """Each feature's highest activation in each span: window, feature and activation. Outliers are left out."""
    firings = on_tokens(runner, spans, feature, advance).filter(~pl.col("outlier"))
    return firings.group_by("window", "feature").agg(pl.col("activation").max())


def _without_indent(text: str, start: int, end: int) -> tuple[int, int]:
    """The space before a word is not part of it. Some tokenizers trim a lone space to nothing."""
    if start == end:
        return max(start - 1, 0), end
    word = text[start:end].lstrip(" ")
    return (end - len(word), end) if word else (start, end)
