"""The tests of a process share one real Neo4j, in a home of their own. Each loads under names of its own."""

import os
import subprocess
import sys
import uuid
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import settings
from own_server import PASSWORD, OwnServer

import syntaxlens
from syntaxlens.store.database import connect

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")

collect_ignore = ["model"]  # these need the `model` extra, and run only when they are named
SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--newest-neo4j", action="store_true", help="reach a separately started server through NEO4J_URI")
    parser.addoption("--long", action="store_true", help="also run what takes too long for every change")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A file's tests run in one process, and so do all files that need the sample, which takes long to load."""
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if "long" in item.keywords])
        items[:] = [item for item in items if "long" not in item.keywords]
    with_sample = {item.path for item in items if "sample" in item.fixturenames}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("sample" if item.path in with_sample else item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory, request):
    """Tests never touch the user's own data. SYNTAXLENS_TEST_HOME keeps a home between runs, to skip the loading."""
    kept = os.environ.get("SYNTAXLENS_TEST_HOME")
    folder = Path(kept, os.environ.get("PYTEST_XDIST_WORKER", "")) if kept else tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SYNTAXLENS_HOME", str(folder))
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # these servers end before optimising would pay
        for name in "URI", "USERNAME", "PASSWORD", "DATABASE":
            patch.delenv(f"NEO4J_{name}", raising=False)
        if request.config.getoption("--newest-neo4j"):
            (server := OwnServer(tmp_path_factory.mktemp("neo4j"))).start()
            request.addfinalizer(server.kill)
            patch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{server.port}")
            patch.setenv("NEO4J_PASSWORD", PASSWORD)
            with connect().session() as session:
                assert session.run("EXPLAIN RETURN 1").consume().plan["args"]["version"] == "25"
        yield folder
        if not kept and connect().server:
            syntaxlens.db.stop()


@pytest.fixture(scope="session")
def db(home):
    return connect()


@pytest.fixture(scope="session")
def sample(db):
    """The shipped sources `sample/wide` and `sample/narrow`."""
    syntaxlens.load_sample()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        reason = "other people's data, which the repository does not hold, is not in ../shared/data"
        (pytest.fail if os.environ.get("SYNTAXLENS_REQUIRE_DATA") else pytest.skip)(reason)
    return SHARED_DATA


@pytest.fixture(scope="session")
def real(db, shared_data):
    """The name of a source of 50 real features of GPT-2, as Neuronpedia's API gave them."""
    (summary,) = syntaxlens.load(shared_data / "real" / "neuronpedia-api-2024")
    return summary.source


@pytest.fixture(scope="session")
def cli(home):
    """Run the command line in a process of its own. It must exit with `code`, and never with a traceback."""

    def run(*arguments, code=0, **environment):
        command = [sys.executable, "-m", "syntaxlens", *map(str, arguments)]
        result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=600)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == code, result.stderr
        return result

    return run


@pytest.fixture
def new_home(tmp_path, monkeypatch):
    """An empty home with a server of its own."""
    monkeypatch.setenv("SYNTAXLENS_HOME", str(folder := tmp_path / "home"))
    yield folder
    monkeypatch.setenv("SYNTAXLENS_HOME", str(folder))
    monkeypatch.delenv("NEO4J_URI", raising=False)
    syntaxlens.db.stop()


@pytest.fixture
def no_analyses(monkeypatch):
    """Loads in this process write the text and the firings, and skip patterns, rules and maps."""
    monkeypatch.setattr("syntaxlens.analysis.stages.Analysis.begin", lambda *_: None)
    monkeypatch.setattr("syntaxlens.analysis.stages.Analysis.finish", lambda *_: None)
    monkeypatch.setattr("syntaxlens.analysis.maps.layout.warm_up_umap", nullcontext)


@pytest.fixture
def name(request):
    """A source name that only this test uses."""
    return f"test/{request.node.originalname.removeprefix('test_')[:60]}-{uuid.uuid4().hex[:6]}"


@pytest.fixture(scope="session")
def expanded(shared_data, tmp_path_factory):
    """Write one of the shared GPT-2 sets as a delphi cache, once."""
    folder = tmp_path_factory.mktemp("caches")

    def expand(name):
        if not (folder / name).exists():
            subprocess.run([sys.executable, shared_data / "expand.py", name, "delphi", folder / name], check=True)
        return folder / name

    return expand
