"""Neuronpedia's API replies and feature rows, and the SAEDashboard batches that they are made from.

An export's activation and explanation rows are plain table rows.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from syntaxlens.loader.readers import columns, fields, table
from syntaxlens.loader.readers.fields import FieldError, Object
from syntaxlens.loader.readers.records import Facts, Origin, ReaderOptions, Record

EXPORT_FOLDERS = ("activations", "features", "explanations")
BATCH = re.compile(r"batch-(\d+)\.jsonl(?:\.gz)?")
_NUMBER_LISTS = {
    "pos_values": "top_logit_values",
    "neg_values": "bottom_logit_values",
    "freq_hist_data_bar_values": "histogram_centres",
    "freq_hist_data_bar_heights": "histogram_counts",
}
_TOKEN_LISTS = {"pos_str": "top_logits", "neg_str": "bottom_logits"}


def holds_batches(folder: Path, files: list[str]) -> bool:
    """Whether this is one of an export's three folders."""
    return folder.resolve().name in EXPORT_FOLDERS and any(map(BATCH.fullmatch, files))


def is_feature(row: Object) -> bool:
    has_statistics = not row.keys().isdisjoint(["frac_nonzero", "maxActApprox", "pos_str"])
    lists_contexts = "activations" in row and ("modelId" in row or isinstance(row["activations"], list))
    return "tokens" not in row and (has_statistics or lists_contexts)


def is_error(row: Object) -> bool:
    """Recognise a saved error reply of the API. A table with features and a column `error` is not one."""
    has_error = isinstance(row.get("error"), str | dict) and not any(map(columns.is_known, row))
    return "tokens" not in row and (has_error or "newUrl" in row or row.keys() == {"message"})


def is_dashboard(row: Object) -> bool:
    return "features" in row and "tokens" not in row and ("model_id" in row or "sae_set" in row)


def read_error(row: Object, options: ReaderOptions) -> Iterator[Record]:
    said = str(row.get("error") or row.get("message"))[:200]
    raise FieldError(f"this is an error reply, not a feature: “{said}”. Delete the file, or fetch it again.")


def read_feature(row: Object, options: ReaderOptions) -> Iterator[Record]:
    source, feature = table.identity(row, options)
    if "modelId" in row:
        yield Origin(source)
    yield from _feature(source, feature, row)


def read_dashboard(batch: Object, options: ReaderOptions) -> Iterator[Record]:
    source = f"{batch.get('model_id', options.name)}/{batch.get('layer', 0)}-{batch.get('sae_set', 'sae')}"
    if batch.get("sae_id_suffix"):
        source += f"__{batch['sae_id_suffix']}"
    for row in fields.objects(batch["features"], "features"):
        yield from _feature(source, fields.feature_index(row.get("feature_index"), "feature_index"), row)


def _feature(source: str, feature: int, row: Object) -> Iterator[Record]:
    properties: Object = {
        ours: fields.numbers(row[name], name).tolist() for name, ours in _NUMBER_LISTS.items() if row.get(name)
    }
    properties |= {ours: fields.strings(row[name], name) for name, ours in _TOKEN_LISTS.items() if row.get(name)}
    if row.get("frac_nonzero") is not None:
        properties["density"] = fields.numbers([row["frac_nonzero"]], "frac_nonzero").item()
    explained = fields.objects(row.get("explanations") or [], "explanations")
    properties["explanations"] = fields.explanations(*(item.get("description") for item in explained))
    yield Facts(source, feature, properties, whole="activations" in row or row.get("maxActApprox") == 0)
    for number, record in enumerate(fields.objects(row.get("activations") or [], "activations")):
        try:
            yield fields.context(source, feature, record)
        except FieldError as error:
            raise FieldError(f"feature {feature}, activations[{number}]: {error}") from None
