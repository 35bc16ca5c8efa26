"""Names for the sources that an input does not name in full."""

import re
from pathlib import Path

from syntaxlens.loader.readers import fields

_HUB_SNAPSHOT = re.compile(r"/(?:models|datasets)--(?:[^/]+--)?([^/]+)/snapshots/[^/]+(.*)")


class Inferred(str):
    """A source's name that was put together from paths and settings. Two different SAEs can get the same one.

    If the input has a source for each layer, `layer` is set, and --source replaces only `model`. `traits` are the
    (column, value) pairs by which a table's row tells its SAE from others.
    """

    model: str
    layer: str
    traits: tuple[tuple[str, str], ...]

    def __new__(cls, model: str, layer: str = "", traits: tuple[tuple[str, str], ...] = ()) -> "Inferred":
        model, layer = fields.text(model), fields.text(layer)
        name = super().__new__(cls, "/".join(filter(None, [model, layer])))
        name.model, name.layer, name.traits = model, layer, traits
        return name


def of_path(path: Path) -> Inferred:
    return Inferred(path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem)


def of_folder(folder: Path) -> str:
    """Return the folder's name. In Hugging Face's cache, where that may be a hash, use the repository's name."""
    snapshot = _HUB_SNAPSHOT.search(folder.as_posix())
    return snapshot[1] + snapshot[2] if snapshot else folder.name
