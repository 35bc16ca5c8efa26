"""Download one of spaCy's pipelines from conda-forge into the cache."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from syntaxlens.common.downloads import fetched, verify


def pipeline(name: str, version: str, sha256: str) -> Path:
    """Return the pipeline's folder in the cache, downloading it first if it is missing."""

    def fetch(scratch: Path) -> Path:
        from rattler import Channel, networking, package_streaming

        archive, contents = scratch / f"spacy-model-{name}-{version}-pyhd8ed1ab_0.conda", scratch / "contents"
        url = f"{Channel('conda-forge').base_url}noarch/{archive.name}"

        async def download() -> None:
            await package_streaming.download_to_path(networking.Client(), url, archive)

        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs an event loop
            thread.submit(asyncio.run, download()).result()
        verify(archive, sha256)
        shutil.rmtree(contents, ignore_errors=True)
        package_streaming.extract(archive, contents)
        return contents / "site-packages" / name / f"{name}-{version}"

    return fetched(f"{name}-{version}", f"spaCy's {name}", fetch)
