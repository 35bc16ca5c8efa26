"""All of `load`, against stock spaCy merely parsing the same windows."""

import random
import re
import shutil
import time
from collections import Counter
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from common import COMMAND, DATA, WIDE, expanded, other_home, timed
from safetensors.numpy import load_file, save_file

import syntaxlens
from syntaxlens.common import folders
from syntaxlens.parsing import pipelines
from syntaxlens.store.server import Server

BASELINE_SHARE = 10  # stock spaCy parses one window in this many, and its time is scaled up
_DECODER = DATA / "gpt2" / "wide.decoder.safetensors"
_STEP = r"(?m)^(\w.*): ([\d.]+) s$"


def first_load(work: Path) -> dict[str, Any]:
    with other_home(work / "home"):
        figures = load(expanded(work, "large.wide"), "--decoder", _DECODER)
        stock = _stock_seconds()
    return figures | {"stock spaCy, s": stock, "ratio": round(figures["seconds"] / stock, 2)}


def second_load(work: Path) -> dict[str, Any]:
    return load(expanded(work, "large.narrow"), "--decoder", DATA / "gpt2" / "sae-narrow")


def export_load(work: Path) -> dict[str, Any]:
    with other_home(work / "export-home"):
        figures = load(expanded(work, "large.wide", "neuronpedia"), "--decoder", _DECODER)
    shutil.rmtree(work / "export-home")
    return figures


def tenfold_load(work: Path) -> dict[str, Any]:
    """A shard's latents count from the first in its name, so a copy under another name has shifted indexes."""
    original, folder = expanded(work, "large.wide") / "latents" / "h.6.wide", work / "tenfold" / "h.6.wide"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shutil.copy(original / "config.json", folder)
    decoder = load_file(_DECODER)["W_dec"]
    for shard, copy in product(original.glob("*.safetensors"), range(10)):
        first, last = (int(end) + copy * len(decoder) for end in shard.stem.split("_"))
        (folder / f"{first}_{last}.safetensors").hardlink_to(shard)
    save_file({"W_dec": np.tile(decoder, (10, 1))}, folder.parent / "decoder.safetensors")
    with other_home(work / "tenfold-home"):
        return load(folder, "--decoder", folder.parent / "decoder.safetensors")


def load(*arguments: object) -> dict[str, Any]:
    home = folders.home()
    start, peaks, _ = time.perf_counter(), Counter[int](), psutil.cpu_percent()
    with (log := home.parent / "load.log").open("w") as file:
        process = psutil.Popen([*COMMAND, "load", *map(str, arguments)], stdout=file, stderr=file)
        while process.poll() is None:
            with suppress(psutil.Error):
                server = Server.of_home().process()
                using = {p.pid: p for p in [process, *process.children(recursive=True), server] if p}
                step = len(re.findall(_STEP, log.read_text()))
                peaks[step] = max(peaks[step], sum(p.memory_info().rss for p in using.values()))
            time.sleep(0.5)
    if process.returncode:
        raise RuntimeError(log.read_text())
    return {
        "seconds": round(time.perf_counter() - start),
        "cores busy, %": round(psutil.cpu_percent()),
        "peak memory with the JVM, GB": round(max(peaks.values()) / 1e9, 1),
        "disk, GB": round(sum(file.stat().st_size for file in home.rglob("*") if file.is_file()) / 1e9, 1),
        "steps": [
            f"{step}: {seconds} s, {peaks[n] / 1e9:.1f} GB"
            for n, (step, seconds) in enumerate(re.findall(_STEP, log.read_text()))
        ],
        "summary": re.findall(r"(?m)^  (.*)", log.read_text()),
    }


def _stock_seconds() -> int:
    import spacy

    texts = (
        syntaxlens.query("MATCH (:Source {name: $s})-[:HAS_WINDOW]->(w) RETURN w.text", {"s": WIDE})
        .to_series()
        .to_list()
    )
    nlp, drawn = spacy.load(pipelines.find().folder), random.sample(texts, len(texts) // BASELINE_SHARE)
    return round(BASELINE_SHARE * timed(lambda: sum(map(len, nlp.pipe(drawn, n_process=2))))[0])
