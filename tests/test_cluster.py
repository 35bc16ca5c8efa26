"""Parsing on a Dask cluster gives the graph of a local run, even when a worker dies."""

import os
import signal

from distributed import Client, LocalCluster
from helpers import dump, filler, row

import syntaxlens
from syntaxlens.loader.prepare import parses


def test_two_workers_of_which_one_is_killed(name, monkeypatch):
    rows = [row(n % 4, f"{filler(n)} Cluster {name[-6:]} {n} is too big{{{2 + n}}}.") for n in range(80)]
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    save, saved = parses.Parses._save, []

    def save_and_kill(self, *arguments):
        saved.append(save(self, *arguments))
        if len(saved) == 2:
            os.kill(victim, signal.SIGKILL)

    with LocalCluster(**settings) as cluster, Client(cluster) as client, monkeypatch.context() as patch:
        victim, _ = client.run(os.getpid).values()
        patch.setattr(parses, "_BATCH_CHARACTERS", 500)
        patch.setattr(parses.Parses, "_save", save_and_kill)
        (spread,) = syntaxlens.load(rows, source=name, scheduler=cluster.scheduler_address)
        assert victim not in client.run(os.getpid).values()
    graph = dump(name)
    syntaxlens.remove(name)
    (local,) = syntaxlens.load(rows, source=name)
    assert spread.parsed == local.parsed == 80
    assert len(saved) > 10
    assert dump(name) == graph
