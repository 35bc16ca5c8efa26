"""Mirror what a load needs of a source in Neuronpedia's public export into the cache."""

import json
import re
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from syntaxlens.common import folders
from syntaxlens.common.errors import InputError, suggestion
from syntaxlens.common.terminal import notice, progress
from syntaxlens.loader.readers import batch_choice, neuronpedia, recognise, text_files
from syntaxlens.loader.readers.batch_choice import Ranges
from syntaxlens.loader.readers.records import Note

SCHEME = "neuronpedia:"
BUCKET = "neuronpedia-datasets"
_NAME = re.compile(r"\w[\w.+-]*/\w[\w.+-]*")
_DATA = re.compile(rf"({'|'.join(neuronpedia.EXPORT_FOLDERS)})/\w[\w.-]*\.jsonl(\.gz)?")
_WHOLE = ".whole"  # this file exists once the mirror is complete, and lists its keys
_FIRST_ROW_BYTES = 1 << 16
_EMPTY_BYTES = 50  # a gzip header with a file name, and no rows
_DUMP_BATCH = 1024  # features in a batch of the database dump's activations


class _UnindexedBatchError(Exception):
    """A batch does not tell which features it holds."""


def fetch(address: str, ranges: Ranges = (), sample: bool = False) -> tuple[Path, list[Path], list[Note]]:
    """Mirror `neuronpedia:MODEL/SOURCE`. Return its folder, the files to read, and notes for the summary.

    The files hold the features in `ranges`. Without ranges they hold the whole source, or only a `sample` of it.
    """
    from botocore.exceptions import BotoCoreError, ClientError
    from s3transfer.exceptions import RetriesExceededError

    name = address.removeprefix(SCHEME).strip("/")
    if not _NAME.fullmatch(name):
        raise InputError(f"{address} should name a model and a source, as in {SCHEME}gpt2-small/6-res-jb.")
    folder = folders.private(_mirrors() / name)
    with folders.locked(folder / ".lock", f"another download of {name}"):
        try:
            mirror = _Mirror(_client(), name, folder)
            keys, notes = mirror.update(ranges, sample)
            listed, files = [folder / key for key in mirror.objects], [folder / key for key in keys]
        except (BotoCoreError, ClientError, RetriesExceededError) as error:
            if not (folder / _WHOLE).exists():
                raise InputError(f"{address} could not be fetched: {error}\nRun the command again to resume.") from None
            notice(f"Neuronpedia cannot be reached, so the copy in {folder} is used.")
            listed = files = [folder / key for key in (folder / _WHOLE).read_text().split() or _own_keys(folder)]
            notes = []
    return folder, recognise.in_order(files), [*notes, *recognise.missing_batches(listed)]


def _mirrors() -> Path:
    return folders.cache() / "neuronpedia"


def _client() -> Any:
    import boto3
    import botocore.session
    from botocore.config import Config

    # The bucket is public, so the user's AWS_PROFILE is not needed, and it may name a profile that is gone.
    session = botocore.session.Session(session_vars={"profile": (None, None, None, None)})
    config = Config(signature_version=botocore.UNSIGNED, retries={"mode": "standard"}, connect_timeout=10)
    return boto3.Session(botocore_session=session).client("s3", region_name="us-east-1", config=config)


def _tag(path: Path) -> Path:
    """Name the file that keeps a download's ETag. Only a download that has one is ours to overwrite or delete."""
    return path.with_name(f".{path.name}.etag")


def _own_keys(folder: Path) -> list[str]:
    keys = (path.relative_to(folder).as_posix() for path in folder.glob("*/*") if _tag(path).exists())
    return list(filter(_DATA.fullmatch, keys))


class _Mirror:
    def __init__(self, client: Any, name: str, folder: Path) -> None:
        self._client, self._name, self._folder = client, name, folder
        self._lowest: dict[str, int] = {}
        self._indexes: dict[str, set[int]] = {}
        prefix = f"v1/{name}/"
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix)
        listed = {item["Key"].removeprefix(prefix): item for page in pages for item in page.get("Contents", [])}
        self.objects = {key: item for key, item in listed.items() if _DATA.fullmatch(key)}
        if not self.objects:
            model, source = name.split("/")
            if sources := _children(client, f"v1/{model}/"):
                raise InputError(f"Neuronpedia has no source {source} for {model}.{suggestion(source, sources)}")
            models = set(_children(client, "v1/")) - {"config"}
            raise InputError(f"Neuronpedia has no model {model}.{suggestion(model, models)}")

    def update(self, ranges: Ranges, sample: bool) -> tuple[list[str], list[Note]]:
        """Fetch what is needed and has changed. Returns the keys that are needed."""
        withdrawn = set(_own_keys(self._folder)) - self.objects.keys()
        is_whole = all(map(self._is_current, self.objects))
        if withdrawn or not is_whole:
            (self._folder / _WHOLE).unlink(missing_ok=True)
        for key in withdrawn:
            (self._folder / key).unlink()
            _tag(self._folder / key).unlink()
        keys, notes = list(self.objects), []
        if ranges:
            with suppress(_UnindexedBatchError):
                keys = self._holding(ranges)
        elif sample and not is_whole and len(batches := self._batches("activations")) > 1:
            keys, notes = batches[:1], [self._describe_sample(batches)]
        self._download(keys)
        if all(map(self._is_current, self.objects)):
            with folders.replacing(self._folder / _WHOLE) as partial:
                partial.write_text("\n".join(self.objects))
        return keys, notes

    def lowest(self, key: str) -> int:
        if key not in self._lowest:
            index = self._first_row(key)["index"]
            self._lowest[key] = int(index)
            # Exports of Neuronpedia's database, which write indexes as strings, have batches of a fixed size whose rows
            # are in no order.
            start = _DUMP_BATCH * _number(key)
            if key.startswith("activations/") and isinstance(index, str) and 0 <= int(index) - start < _DUMP_BATCH:
                self._lowest[key] = start
        return self._lowest[key]

    def indexes(self, keys: Sequence[str]) -> set[int]:
        self._download(keys)
        for key in set(keys) - self._indexes.keys():
            with text_files.naming(path := self._folder / key):
                self._indexes[key] = {int(_indexed(row)["index"]) for _, row in text_files.json_lines(path)}
            if not self._indexes[key]:
                raise _UnindexedBatchError
        return set[int]().union(*(self._indexes[key] for key in keys))

    def _holding(self, ranges: Ranges) -> list[str]:
        """List the keys that these features need. Explanations are in no order, so all their batches are needed."""
        activations, features = self._batches("activations"), self._batches("features")
        kept = batch_choice.activations(self, activations, ranges)
        wanted = {index for index in self.indexes(kept) if any(low <= index <= high for low, high in ranges)}
        # A dead feature may have statistics and no contexts, and then any batch could hold it.
        if len(wanted) < sum(high - low + 1 for low, high in ranges):
            kept += features
        else:
            kept += batch_choice.features(self, features, wanted)
        unneeded = {*activations, *features} - set(kept)
        return [key for key in self.objects if key not in unneeded]

    def _batches(self, folder: str) -> list[str]:
        """List the numbered batches in one of the export's folders, in order. Empty ones are left out."""
        keys = (key for key in self.objects if neuronpedia.BATCH.fullmatch(key.removeprefix(f"{folder}/")))
        return sorted((key for key in keys if self.objects[key]["Size"] > _EMPTY_BYTES), key=_number)

    def _describe_sample(self, batches: list[str]) -> Note:
        sizes = [self.objects[key]["Size"] for key in batches]
        missing = (key for key in self.objects if key != batches[0] and not self._is_current(key))
        download = sum(self.objects[key]["Size"] for key in missing)
        return Note(
            f"These figures are for {batches[0]} alone, the first of {len(batches):,} batches: no other was checked. "
            f"The whole source has {sum(sizes) / sizes[0]:,.1f} times its size, so expect up to that many times the "
            f"time and disk, after downloading {download / 1e6:,.0f} MB more."
        )

    def _first_row(self, key: str) -> dict[str, Any]:
        if self._is_current(key):
            with (self._folder / key).open("rb") as file:
                start = file.read(_FIRST_ROW_BYTES)
        else:
            part = f"bytes=0-{_FIRST_ROW_BYTES - 1}"
            start = self._client.get_object(Bucket=BUCKET, Key=self.objects[key]["Key"], Range=part)["Body"].read()
        try:
            if key.endswith(".gz"):
                start = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(start)
            return _indexed(json.loads(start.partition(b"\n")[0]))
        except (ValueError, zlib.error):
            raise _UnindexedBatchError from None

    def _is_current(self, key: str) -> bool:
        """Tell whether a download is up to date. A file that the user put here counts if it has the right size."""
        path, item = self._folder / key, self.objects[key]
        if not path.is_file() or path.stat().st_size != item["Size"]:
            return False
        return not _tag(path).exists() or _tag(path).read_text() == item["ETag"]

    def _download(self, keys: Sequence[str]) -> None:
        if stale := [key for key in keys if not self._is_current(key)]:
            size = sum(self.objects[key]["Size"] for key in stale)
            title = f"Downloading {self._name} ({size / 1e6:,.0f} MB)"
            with progress(title, size) as advance, ThreadPoolExecutor(4) as pool:
                for done in pool.map(self._download_one, stale):
                    advance(done)

    def _download_one(self, key: str) -> int:
        path, item = self._folder / key, self.objects[key]
        if path.exists() and not _tag(path).exists():
            raise InputError(f"{path} is not Neuronpedia's file, and syntaxlens did not put it there. Move it away.")
        path.parent.mkdir(exist_ok=True)
        with folders.replacing(path) as partial:
            with partial.open("wb") as file:
                self._client.download_fileobj(BUCKET, item["Key"], file)
            _tag(path).write_text("")  # an empty tag marks the file as ours, but not yet as current
        _tag(path).write_text(item["ETag"])
        return int(item["Size"])


def _number(key: str) -> int:
    return int(re.findall(r"\d+", key)[0])


def _indexed(row: Any) -> dict[str, Any]:
    if not isinstance(row, dict) or not str(row.get("index")).isdecimal():
        raise _UnindexedBatchError
    return row


def _children(client: Any, prefix: str) -> list[str]:
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix, Delimiter="/")
    return [item["Prefix"].removeprefix(prefix).strip("/") for page in pages for item in page.get("CommonPrefixes", [])]
