"""Finding a spaCy pipeline by name or folder."""

import hashlib
import importlib.util
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from syntaxlens.common.errors import InputError, suggestion

DEFAULT = "en_core_web_sm"
# spaCy's pipelines are not on PyPI. These come from conda-forge, and are checked against these digests.
_VERSION = "3.8.0"
_DIGESTS = {
    "de_core_news_sm": "5b21a34874c4b6c77b34f3df43e5c95c6215551d92961ddaaf208f4887ab9dfc",
    "en_core_web_lg": "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
    "en_core_web_md": "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c",
    "en_core_web_sm": "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
}


@dataclass(frozen=True)
class Pipeline:
    request: str  # the name or the folder to load it by, also on another machine
    folder: Path
    name: str  # such as en_core_web_sm-3.8.0; part of every window's id
    language: str
    relations: tuple[str, ...]


def find(request: str = DEFAULT) -> Pipeline:
    """Find a pipeline: an installed package, one that syntaxlens can download, or a folder."""
    installed = _installed(request)
    # Another version would give other trees, and would not be the parser of the sources that are loaded.
    if request in _DIGESTS and not (installed and (installed / f"{request}-{_VERSION}").is_dir()):
        from syntaxlens.parsing import download  # imported late, to keep `syntaxlens --help` fast

        folder = download.pipeline(request, _VERSION, _DIGESTS[request])
    elif installed:
        folder = installed
    else:
        folder = Path(request).expanduser().resolve()
        request = str(folder) if folder.exists() else request
    config = next(iter([*folder.glob("config.cfg"), *folder.glob("*/config.cfg")]), None)
    if config is None:
        raise InputError(
            f"{request} is not a spaCy pipeline.{suggestion(request, _DIGESTS)} Give one of {', '.join(_DIGESTS)}, "
            "a pipeline's folder, or a package installed with `python -m spacy download NAME`."
        )
    meta = json.loads(config.with_name("meta.json").read_bytes())
    relations = tuple(meta.get("labels", {}).get("parser", []))
    name = f"{meta['lang']}_{meta['name']}-{meta['version']}"
    # A pipeline that was trained or tuned by the user keeps a name that others have, such as en_pipeline-0.0.0.
    if request not in _DIGESTS and not _is_published(config.parent, meta):
        name += f"+{_digest(config.parent)}"
    return Pipeline(request, config.parent, name, meta["lang"], relations)


def _installed(request: str) -> Path | None:
    package = importlib.util.find_spec(request) if request.isidentifier() else None
    return Path(package.origin).parent if package and package.origin else None


def _is_published(folder: Path, meta: dict[str, Any]) -> bool:
    """Recognise one of spaCy's own pipelines by its folder's name, which a copy that was trained further lacks."""
    return meta.get("author") == "Explosion" and folder.name == f"{meta['lang']}_{meta['name']}-{meta['version']}"


def _digest(folder: Path) -> str:
    """Hash a pipeline's settings and weights. Its strings are left out, as they grow with use and change no result."""
    digest = hashlib.sha256()
    for file in sorted([folder / "config.cfg", *folder.glob("tokenizer"), *folder.glob("[!.]*/**/*")]):
        if file.is_file() and file.name != "strings.json":
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:12]


def stop_words(language: str) -> frozenset[str]:
    from spacy.util import get_lang_class

    return frozenset(get_lang_class(language).Defaults.stop_words)
