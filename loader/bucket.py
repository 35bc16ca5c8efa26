"""Mirror a source of Neuronpedia's public export into the cache."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from syntaxlens.common import folders
from syntaxlens.common.errors import InputError, suggestion
from syntaxlens.common.terminal import notice, progress

SCHEME = "neuronpedia:"
BUCKET = "neuronpedia-datasets"
_NAME = re.compile(r"\w[\w.+-]*/\w[\w.+-]*")
_DATA = re.compile(r"(activations|features|explanations)/\w[\w.-]*\.jsonl(\.gz)?")


def fetch(address: str) -> Path:
    """The folder for `neuronpedia:MODEL/SOURCE`. Files that are already there, and unchanged, are not fetched again."""
    import boto3
    import botocore
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    name = address.removeprefix(SCHEME).strip("/")
    if not _NAME.fullmatch(name):
        raise InputError(f"{address} should name a model and a source, as in {SCHEME}gpt2-small/6-res-jb.")
    folder = folders.private(_mirrors() / name)
    whole = folder / ".whole"
    config = Config(signature_version=botocore.UNSIGNED, retries={"mode": "standard"}, connect_timeout=10)
    client = boto3.Session().client("s3", region_name="us-east-1", config=config)
    with folders.locked(folder / ".lock", f"another download of {name}"):
        try:
            _mirror(client, name, folder, whole)
        except (BotoCoreError, ClientError, boto3.exceptions.Boto3Error) as error:
            if not whole.exists():
                raise InputError(f"{address} could not be fetched: {error}\nRun the command again to resume.") from None
            notice(f"Neuronpedia cannot be reached, so the copy in {folder} is used.")
    return folder


def _mirrors() -> Path:
    return folders.cache() / "neuronpedia"


def _mirror(client: Any, name: str, folder: Path, whole: Path) -> None:
    prefix = f"v1/{name}/"
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix)
    listed = [(item["Key"].removeprefix(prefix), item) for page in pages for item in page.get("Contents", [])]
    objects = {folder / key: item for key, item in listed if _DATA.fullmatch(key)}
    if not objects:
        model, source = name.split("/")
        if sources := _children(client, f"v1/{model}/"):
            raise InputError(f"Neuronpedia has no source {source} for {model}.{suggestion(source, sources)}")
        models = set(_children(client, "v1/")) - {"config"}
        raise InputError(f"Neuronpedia has no model {model}.{suggestion(model, models)}")

    def tag(path: Path) -> Path:
        return path.with_name(f".{path.name}.etag")

    def download(path: Path) -> int:
        path.parent.mkdir(exist_ok=True)
        client.download_file(BUCKET, objects[path]["Key"], str(path))  # it renames the file into place when whole
        tag(path).write_text(objects[path]["ETag"])
        return int(objects[path]["Size"])

    for path in set(folder.glob("*/[!.]*")) - set(objects):  # withdrawn, or left by a killed download
        path.unlink()
    stale = [
        path
        for path, item in objects.items()
        if not (path.exists() and tag(path).exists())
        or (path.stat().st_size, tag(path).read_text()) != (item["Size"], item["ETag"])
    ]
    if stale:
        whole.unlink(missing_ok=True)
        size = sum(objects[path]["Size"] for path in stale)
        with progress(f"Downloading {name} ({size / 1e6:,.0f} MB)", size) as advance, ThreadPoolExecutor(4) as pool:
            for done in pool.map(download, stale):
                advance(done)
    whole.touch()


def _children(client: Any, prefix: str) -> list[str]:
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix, Delimiter="/")
    return [item["Prefix"].removeprefix(prefix).strip("/") for page in pages for item in page.get("CommonPrefixes", [])]
