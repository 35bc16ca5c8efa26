"""One app and one browser serve all these tests. Any error in the browser's console fails the test that caused it."""

import os
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import syntaxlens

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
sys.path.append(str(Path(__file__).parent))
import browser as tools

expect.set_options(timeout=15_000)
AWKWARD = 'made up/<b>"awkward" 100%?#'
_ODD_WORDS = [
    "漢字かな交じり文",
    "👩‍👩‍👧‍👦🎉🎉",
    "مرحبا",
    "שלום",
    "W" * 20_000,
    "<script>window.hacked=1</script>",
    "<img/src=x/onerror=window.hacked=1>",
    "\"'`\\",
    "\x1b[31m\u202e",
    "\n\n",
    "\t",
    "=1+1",
]


def _record(feature, before, peak, after, value=5.0):
    tokens = [*before, peak, *after]
    return {"feature": feature, "tokens": tokens, "values": [value * (n == len(before)) for n in range(len(tokens))]}


@pytest.fixture(scope="session")
def awkward(db):
    """Features: 0 odd words, 1 a long line of code, 2 silence, 3 boilerplate, 4 markup, 5 the start of a window."""
    rows = [
        _record(0, ["We", " saw", f" {word}", " and", " "], word, [f" {word}", f" {end}", "."], 9 - n / 10)
        for n, word in enumerate(_ODD_WORDS)
        for end in ("today", "again")
    ]
    code = [piece for n in range(200) for piece in (f" f{n}", "(", "x", ")", " +")]
    rows.append({"feature": 1, "tokens": code, "values": [1 + (n == 500) for n in range(len(code))]})
    rows.append(_record(2, ["Nothing"], " fires", [" here", "."], 0))
    line = [" to", " read", " all", " of", " our"]
    rows += [_record(3, ["Click", " here", *line], " stories", [" from", f" {2000 + n}", "."]) for n in range(12)]
    rows += [_record(4, [f"=SUM({n})", " is", " "], "<", ["b", ">", f" {n}"]) for n in range(12)]
    rows += [_record(5, [], "Well", [",", f" {n}"]) for n in range(12)]
    syntaxlens.load(rows, source=AWKWARD)
    return AWKWARD


@pytest.fixture(scope="session")
def url(sample):
    with tools.served() as (url, _):
        yield url


@pytest.fixture(scope="package")
def chromium():
    """`make test-long` runs the journeys again with SYNTAXLENS_TEST_BROWSER=firefox."""
    with tools.firefox() if os.environ.get("SYNTAXLENS_TEST_BROWSER") == "firefox" else tools.chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def _tab(chromium, url):
    page = chromium.new_context(viewport=tools.SCREENS[0], base_url=url).new_page()
    problems = []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    own = (url, "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
    tools.open_app(page, url + "/feature/sample/wide/100")
    return page, problems


@pytest.fixture
def page(_tab):
    """The open app, at the feature `be [ADJ]`. Loading it for every test would double their time."""
    page, problems = _tab
    page.set_viewport_size(tools.SCREENS[0])
    tools.show(page, "sample/wide/100")
    yield page
    seen, problems[:] = problems[:], []
    assert seen == []
