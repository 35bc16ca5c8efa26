"""Parsing on a Dask cluster gives the tokens of a local run, even when a worker dies."""

import os
import signal

from distributed import Client, LocalCluster
from helpers import filler

from syntaxlens.parsing import parser, pipelines
from syntaxlens.parsing.columns import Text
from syntaxlens.parsing.workers import parse_batches


def test_two_workers_of_which_one_is_killed():
    batches = [(n, [Text.whole(filler(10 * n + k)) for k in range(10)]) for n in range(12)]
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    found = {}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        victim, _ = client.run(os.getpid).values()
        for key, tokens in parse_batches(pipelines.DEFAULT, batches, len(batches), cluster.scheduler_address):
            found[key] = tokens.rows()
            if len(found) == 2:
                os.kill(victim, signal.SIGKILL)
    assert found == {key: parser.parse(pipelines.DEFAULT, texts).rows() for key, texts in batches}
