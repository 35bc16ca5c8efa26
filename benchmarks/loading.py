"""All of `load`, against stock spaCy merely parsing the same windows."""

import random
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from common import DATA, WIDE, timed

import syntaxlens
from syntaxlens.parsing import pipelines

BASELINE_SHARE = 10  # stock spaCy parses one window in this many, and its time is scaled up


def first_load(work: Path) -> dict[str, Any]:
    syntaxlens.db.stop()
    shutil.rmtree(work / "home")
    figures = _load(work, work / "large.wide", "--decoder", DATA / "gpt2" / "wide.decoder.safetensors")
    stock = _stock_seconds()
    return figures | {"stock spaCy, s": stock, "ratio": round(figures["seconds"] / stock, 2)}


def second_load(work: Path) -> dict[str, Any]:
    return _load(work, work / "large.narrow", "--decoder", DATA / "gpt2" / "sae-narrow")


def _load(work: Path, *arguments: object) -> dict[str, Any]:
    start, peak = time.perf_counter(), 0
    with (log := work / "load.log").open("w") as file:
        load = psutil.Popen(
            [sys.executable, "-m", "syntaxlens", "load", *map(str, arguments)], stdout=file, stderr=file
        )
        while load.poll() is None:
            with suppress(psutil.Error):
                servers = [
                    p
                    for p in psutil.process_iter(["name"])
                    if p.info["name"] == "java" and str(work) in " ".join(p.cmdline())
                ]
                processes = {p.pid: p for p in [load, *load.children(recursive=True), *servers]}
                peak = max(peak, sum(p.memory_info().rss for p in processes.values()))
            time.sleep(0.5)
    if load.returncode:
        raise subprocess.CalledProcessError(load.returncode, log.read_text())
    disk = sum(file.stat().st_size for file in (work / "home").rglob("*") if file.is_file())
    return {
        "seconds": round(time.perf_counter() - start),
        "peak memory with the JVM, GB": round(peak / 1e9, 1),
        "disk, GB": round(disk / 1e9, 1),
        "steps": dict(re.findall(r"(?m)^(\w.*): ([\d.]+) s$", log.read_text())),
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
