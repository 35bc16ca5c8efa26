"""`neuronpedia:MODEL/SOURCE`, against a stand-in for S3 on loopback."""

import gzip
import json
from threading import Thread

import boto3
import pytest
from helpers import read, row
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from syntaxlens import InputError
from syntaxlens.loader import bucket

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
        downloads.extend([key] * (environ["REQUEST_METHOD"] == "GET" and key.startswith("batch")))
        return application(environ, respond)

    server = make_server("127.0.0.1", 0, flaky, threaded=True)
    Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{server.port}")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")  # so that listings come in pages
    monkeypatch.setattr(bucket, "_mirrors", lambda: tmp_path / "mirrors")
    client = boto3.client("s3", region_name="us-east-1", aws_access_key_id="x", aws_secret_access_key="x")
    client.create_bucket(Bucket=bucket.BUCKET, ACL="public-read")

    def put(key, *rows):
        body = gzip.compress("\n".join(map(json.dumps, rows)).encode(), mtime=0)
        client.put_object(Bucket=bucket.BUCKET, Key=f"v1/{key}", Body=body, ACL="public-read")

    for n in range(5):
        put(
            f"gemma/20-res-16k/activations/batch-{n}.jsonl.gz",
            row(n, "A word{1}.", modelId="gemma", layer="20-res-16k"),
        )
    put("gemma/20-res-16k/../../escape/activations/batch-9.jsonl.gz")
    put("config/x")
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
    failures[bucket.BUCKET] = 100  # the listing
    assert read(tmp_path, ADDRESS)[0][0].staged.features == {1, 2, 3, 4, 7}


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
        bucket.fetch(f"neuronpedia:{name}")
