"""`neuronpedia:MODEL/SOURCE`, against a stand-in for S3 on loopback."""

import gzip
import json
import random
import uuid
from threading import Thread

import boto3
import pytest
from helpers import read, row, write_lines
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from syntaxlens import InputError
from syntaxlens.loader.prepare.input_reader import FeatureRanges
from syntaxlens.loader.readers import neuronpedia_download

ADDRESS = "neuronpedia:gemma/20-res-16k"


@pytest.fixture
def s3(tmp_path, monkeypatch):
    """The client that fills the bucket, the keys that were downloaded, and how often each key is still to fail."""
    application, downloads, failures = DomainDispatcherApplication(create_backend_app), [], {}

    def flaky(environ, respond):
        key = environ["PATH_INFO"].rpartition("/")[2]
        if failures.get(key):
            failures[key] -= 1
            respond("503 Slow Down", [])
            return []
        if environ["REQUEST_METHOD"] == "GET" and key.startswith("batch") and "HTTP_RANGE" not in environ:
            downloads.append(key)
        return application(environ, respond)

    server = make_server("127.0.0.1", 0, flaky, threaded=True)
    Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{server.port}")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")  # so that listings come in pages
    monkeypatch.setattr(neuronpedia_download, "_mirrors", lambda: tmp_path / "mirrors")
    client = boto3.client("s3", region_name="us-east-1", aws_access_key_id="x", aws_secret_access_key="x")
    client.create_bucket(Bucket=neuronpedia_download.BUCKET, ACL="public-read")

    def put(key, *rows):
        body = gzip.compress("\n".join(map(json.dumps, rows)).encode(), mtime=0)
        client.put_object(Bucket=neuronpedia_download.BUCKET, Key=f"v1/{key}", Body=body, ACL="public-read")

    for n in range(5):
        put(
            f"gemma/20-res-16k/activations/batch-{n}.jsonl.gz",
            row(n, "A word{1}.", modelId="gemma", layer="20-res-16k"),
        )
    put("gemma/20-res-16k/../../escape/activations/batch-9.jsonl.gz")
    put("config/x")
    put.withdraw = lambda key: client.delete_object(Bucket=neuronpedia_download.BUCKET, Key=f"v1/{key}")
    yield put, downloads, failures
    server.shutdown()
    server.server_close()


def test_it_pages_retries_resumes_and_follows_changes(s3, tmp_path):
    put, downloads, failures = s3
    failures |= {"batch-1.jsonl.gz": 1, "batch-4.jsonl.gz": 100}
    with pytest.raises(InputError, match="again to resume"):
        read(tmp_path, ADDRESS)
    failures.clear()
    (checked,), _ = read(tmp_path, ADDRESS)
    assert (checked.name, checked.staged.features) == ("gemma/20-res-16k", set(range(5)))
    assert sorted(downloads) == [f"batch-{n}.jsonl.gz" for n in range(5)]

    put("gemma/20-res-16k/activations/batch-0.jsonl.gz", row(7, "A word{1}.", modelId="gemma", layer="20-res-16k"))
    assert read(tmp_path, ADDRESS)[0][0].staged.features == {1, 2, 3, 4, 7}
    assert len(downloads) == 6
    failures[neuronpedia_download.BUCKET] = 100  # the listing
    assert read(tmp_path, ADDRESS)[0][0].staged.features == {1, 2, 3, 4, 7}


def test_a_stale_profile_does_not_matter(s3, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "left-the-lab")
    assert read(tmp_path, ADDRESS)[0][0].staged.features == set(range(5))


def test_the_mirror_deletes_and_overwrites_only_its_own_files(s3, tmp_path):
    put, _, _ = s3
    folder = neuronpedia_download.fetch(ADDRESS)[0]
    own = [write_lines(folder / path, [row(9, "Mine{1}.")]) for path in ("activations/mine.jsonl", "notes/a.txt")]
    put.withdraw("gemma/20-res-16k/activations/batch-4.jsonl.gz")
    assert read(tmp_path, ADDRESS)[0][0].staged.features == set(range(4))
    assert not (folder / "activations" / "batch-4.jsonl.gz").exists()
    own.append(write_lines(folder / "activations" / "batch-4.jsonl.gz", [row(9, "Mine{1}.")]))
    put("gemma/20-res-16k/activations/batch-4.jsonl.gz", row(4, "Back{1}.", modelId="gemma", layer="20-res-16k"))
    with pytest.raises(InputError, match="Move it away"):
        read(tmp_path, ADDRESS)
    assert all("Mine" in path.read_text() for path in own)


def export(put, batches, spell):
    """A source with these features in its batches of activations. Indexes that are strings make it a database dump."""
    name = f"lm/{uuid.uuid4().hex}"

    def line(index, **more):
        return {"modelId": "lm", "layer": "6", "index": spell(index), **more}

    described = sorted((index for batch in batches for index in batch), key=spell)
    for n, batch in enumerate(batches):
        rows = [line(i, tokens=[f"Word {k}"], values=[1]) for i in batch for k in range(2)]
        if spell is str:
            random.Random(n).shuffle(rows)
        put(f"{name}/activations/batch-{n}.jsonl.gz", *rows)
        here, described = described[: len(batch)], described[len(batch) :]
        put(f"{name}/features/batch-{n}.jsonl.gz", *(line(i, frac_nonzero=0.5) for i in here))
        put(f"{name}/explanations/batch-{n}.jsonl.gz", *(line(i, description="words") for i in batches[-1 - n]))
    return name


def runs(length, step=1):
    return [list(range(length * n, length * (n + 1), step)) for n in range(6)]


@pytest.mark.parametrize(
    ("batches", "spell", "features", "fetched"),
    [
        (runs(1024, 128), str, "1024-1920", [1]),
        (runs(1024, 128), str, "128,5120", [0, 5]),
        (runs(4), int, "7-8,21", [1, 2, 5]),
        (runs(4), str, "8", None),
        (runs(4), int, "22-99", [5]),
        ([[0, 1], [], [8, 9], [12, 14], [16]], int, "9-13", [2, 3]),
        ([[8, 9], [0, 1], [4, 5], [2, 3], [6, 7]], int, "2,9", [0, 1, 2, 3, 4]),
    ],
)
def test_some_features_need_only_their_batches(s3, tmp_path, batches, spell, features, fetched):
    name = export(s3[0], batches, spell)
    (checked,), notes = read(tmp_path, f"neuronpedia:{name}", features=features)
    wanted = {index for batch in batches for index in batch if FeatureRanges(features).includes(index)}
    assert (checked.staged.features, len(checked.selection.candidates)) == (wanted, 2 * len(wanted))
    assert not any("Missing" in note for note in notes)
    for index in wanted:
        facts = checked.staged.facts(index, "plain")
        assert (facts["properties"]["density"], facts["explanations"]) == (0.5, ["words"])
    present = [n for n, batch in enumerate(batches) if batch and mirrored(tmp_path, name, "activations", n)]
    assert present == fetched if fetched else len(present) <= 2


def mirrored(tmp_path, name, kind, number):
    return (tmp_path / "mirrors" / name / kind / f"batch-{number}.jsonl.gz").exists()


@pytest.mark.parametrize("spell", [int, str])
def test_one_feature_needs_few_batches_of_statistics(s3, tmp_path, spell):
    read(tmp_path, f"neuronpedia:{(name := export(s3[0], runs(4), spell))}", features="21")
    assert sum(mirrored(tmp_path, name, "features", n) for n in range(6)) == 1


def test_a_dry_run_reads_one_batch_and_says_so(s3, tmp_path):
    _, downloads, failures = s3
    (checked,), (note,) = read(tmp_path, ADDRESS, dry_run=True)
    assert (checked.staged.features, downloads) == ({0}, ["batch-0.jsonl.gz"])
    assert "the first of 5 batches" in note and "5.0 times" in note
    failures[neuronpedia_download.BUCKET] = 100
    with pytest.raises(InputError, match="could not be fetched"):  # a part must not pass for the whole
        read(tmp_path, ADDRESS)
    failures.clear()
    read(tmp_path, ADDRESS)
    (checked,), notes = read(tmp_path, ADDRESS, dry_run=True)
    assert (checked.staged.features, notes) == (set(range(5)), [])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gemma/20-res-16", "Did you mean 20-res-16k"),
        ("gema/20-res-16k", "Did you mean gemma"),
        ("../x", "should name"),
    ],
)
def test_a_wrong_name(s3, name, message):
    with pytest.raises(InputError, match=message):
        neuronpedia_download.fetch(f"neuronpedia:{name}")
