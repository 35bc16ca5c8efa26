"""A feature as an object, which a notebook shows as its pattern, its pictures and its shaded contexts."""

from dataclasses import dataclass
from html import escape
from typing import Any

import polars as pl

from syntaxlens.common.terminal import printable
from syntaxlens.library.outdated import connect_to_analyses
from syntaxlens.queries.browse import listings
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import connect

_TOKEN_COLUMNS = "rank", "i", "text", "space", "lemma", "pos", "tag", "dep", "head"
_SHOWN, _REACH = 10, 25  # how many contexts are shown, and how many tokens on each side of a peak


@dataclass(frozen=True, repr=False)
class Feature:
    id: str
    properties: dict[str, Any]  # the properties of its node in the graph

    def __repr__(self) -> str:
        return f"<Feature {self.id}: {self._headline()}>"

    def tokens(self) -> pl.DataFrame:
        """The tokens of its contexts' sentences, with their `rank`, `activation` and `offset` from the peak."""
        parts, peaks, firings = tables.read_source(connect(), self.properties["source"], [self.properties["index"]])
        if peaks.is_empty():
            return pl.DataFrame()
        tokens = pl.concat(parts).join(peaks.select("window", "sentence", "rank", peak="i"), on=["window", "sentence"])
        tokens = tokens.join(firings.select("window", "i", "activation"), on=["window", "i"], how="left")
        activation, offset = pl.col("activation").fill_null(0), pl.col("i") - pl.col("peak")
        return tokens.sort("rank", "i").select(*_TOKEN_COLUMNS, activation, offset=offset)

    def _repr_html_(self) -> str:
        rows = []
        if self.properties["contexts"]:
            shown = self.tokens().filter(pl.col("rank") < _SHOWN, pl.col("offset").abs() <= _REACH)
            for context in shown.partition_by("rank"):
                peak = context.select(pl.col("activation").max()).item()
                words = "".join(map(self._shaded, context.iter_rows(named=True)))
                rows.append(f'<tr><td>{peak:.1f}</td><td style="text-align:left">{words}</td></tr>')
        explanation = escape(self.properties.get("explanation", ""))
        # The class keeps notebooks from reading dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><small>{escape(self.id)}</small><br>'
            f"<b>{escape(self._headline())}</b><br>{explanation}{self._pictures()}<table>{''.join(rows)}</table></div>"
        )

    def _pictures(self) -> str:
        from syntaxlens.dash_app.framework import Size
        from syntaxlens.dash_app.pictures import feature_views, files
        from syntaxlens.dash_app.subject import Subject

        if not self.properties["contexts"]:
            return ""
        subject, options = Subject.whole(connect(), self.id), feature_views.Options(Size(800, 300), rows=3)
        drawings = (feature_views.draw(subject, view, options) for view in ("merged", "joint"))
        return "".join(
            f'<div style="overflow-x:auto">{files.svg(each)}<br><small>{escape(each.description)}</small></div>'
            for each in drawings
        )

    def _headline(self) -> str:
        known = self.properties
        if "reading" not in known:
            return "no shared pattern" if known["contexts"] else "no usable contexts"
        return f"{known['reading']} in {known['support']} of {known['strong']} strong contexts"

    def _shaded(self, token: dict[str, Any]) -> str:
        text = escape(printable(token["text"][:80]))
        if token["activation"]:
            share = min(token["activation"] / self.properties["max_activation"], 1)
            style = f"background:rgba(245,140,40,{share:.2f})"
            text = f'<span style="{style}" title="{token["activation"]:.2f}">{text}</span>'
        return f"{text} " if token["space"] else text


def feature(name: str) -> Feature:
    """The feature `SOURCE/INDEX`."""
    return Feature(name, listings.whole_feature(connect_to_analyses(name), name))
