"""circuit-tracer's features: one JSON object each, loose or packed into a file for each layer."""

import json
import math
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from syntaxlens.loader.readers import columns, fields, names, text_files
from syntaxlens.loader.readers.fields import FieldError, Object, UnknownFormatError
from syntaxlens.loader.readers.names import Inferred
from syntaxlens.loader.readers.records import Facts, Note, ReaderOptions, Record

INDEX = "index.json.gz"
_FOLDER = "features"


def is_feature(row: Object) -> bool:
    return "examples_quantiles" in row


def read_loose(row: Object, options: ReaderOptions) -> Iterator[Record]:
    path = options.file
    packed_id = path.name.partition(".")[0] if path else ""
    if "index" in row:
        feature = fields.feature_index(row["index"], "index")
        layer = _layer(packed_id, feature)
    else:
        name = columns.feature_column(row)
        if name not in row and packed_id.isdigit():
            yield Note("Files that hold no `index` were numbered by their names, which pack a layer and a feature.")
        feature = fields.feature_index(row.get(name, packed_id if packed_id.isdigit() else None), name)
        layer = row.get("layer", _layer(packed_id, feature))
    model = row.get("transcoder_id") or (options.name if layer is None or path is None else _model(path, options))
    yield from _feature(Inferred(str(model), "" if layer is None else str(layer).removesuffix(".0")), feature, row)


def read_packed(path: Path, options: ReaderOptions) -> Iterator[Record]:
    with text_files.naming(path.with_name(INDEX)), text_files.open_text(path.with_name(INDEX)) as file:
        index = json.load(file)
    entries = index.items() if isinstance(index, dict) else enumerate(index)
    layers = {name: entry for name, entry in entries if isinstance(entry, dict) and entry.get("filename") == path.name}
    if not layers:
        raise UnknownFormatError(f"{INDEX} does not list it.")
    for layer, entry in layers.items():
        source = Inferred(_model(path, options), str(layer))
        offsets = fields.numbers(entry.get("offsets"), "offsets").astype(int).tolist()
        with path.open("rb") as packed:
            for feature, (start, end) in enumerate(pairwise(offsets)):
                if end > start + 4:
                    packed.seek(start)
                    row = _unpack(packed.read(min(int.from_bytes(packed.read(4), "little"), end - start)))
                    yield from fields.at(f"{path}: feature {feature}", _feature(source, feature, row))


def _model(path: Path, options: ReaderOptions) -> str:
    """Name the model after the user's path, or after its folder if that name is a generic one such as `features`."""
    if options.name not in (_FOLDER, names.of_path(path)):
        return options.name
    folder = path.parent.resolve()
    return names.of_folder(folder.parent if folder.name == _FOLDER else folder)


def _unpack(data: bytes) -> Object:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # gzip or zlib
    text = inflater.decompress(data, text_files.MAX_RECORD)
    if not inflater.eof:
        raise FieldError(f"a feature is cut short or is over {text_files.MAX_RECORD >> 20} MB. Fetch the file again.")
    return fields.objects([json.loads(text)], "feature")[0]


def _layer(name: str, feature: int) -> int | None:
    """Work out the layer from a file's name, which packs the layer and the feature into one number.

    Return None if the feature's index is that whole number. It is unique as it is, and a guess could be wrong.
    """
    if not (name.isascii() and name.isdigit()) or (packed := int(name)) == feature:
        return None
    # One packing is Cantor's pairing of layer and feature. The other writes the layer's digits before the feature's.
    diagonal = (math.isqrt(8 * packed + 1) - 1) // 2
    if packed - diagonal * (diagonal + 1) // 2 == feature:
        return diagonal - feature
    return next((packed // 10**n for n in range(len(name) - 1, 0, -1) if packed % 10**n == feature), None)


def _feature(source: str, feature: int, row: Object) -> Iterator[Record]:
    facts = Facts(source, feature, whole=True, spelling="escaped")
    for name in "top_logits", "bottom_logits":
        if row.get(name):
            facts.properties[name] = fields.strings(row[name], name)
    if row.get("activation_frequency") is not None:
        facts.properties["density"] = fields.numbers([row["activation_frequency"]], "activation_frequency").item()
    if row.get("histogram") and row.get("act_max") is not None:
        counts = fields.numbers(row["histogram"], "histogram").tolist()
        low, high = fields.numbers([row.get("act_min") or 0, row["act_max"]], "act_max").tolist()
        centres = [low + (high - low) * (n + 0.5) / len(counts) for n in range(len(counts))]
        facts.properties |= {"histogram_counts": counts, "histogram_centres": centres}
    yield facts
    for group in fields.objects(row.get("examples_quantiles"), "examples_quantiles"):
        for example in fields.objects(group.get("examples"), "examples"):
            yield fields.context(source, feature, example, "tokens_acts_list", "escaped")
