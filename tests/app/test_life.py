"""An open page follows what happens to its sources, its database and its app, and says what went wrong."""

import os
import threading
from contextlib import contextmanager

import pytest
import waitress
from browser import SCREENS, go, open_app, served
from gestures import FEATURE, choose, follow, nodes
from helpers import filler, row
from own_server import PASSWORD, OwnServer
from playwright.sync_api import expect

import syntaxlens
from syntaxlens.analysis.compare import similarity
from syntaxlens.dash_app.app import create_app
from syntaxlens.dash_app.framework import PageRequest, routing
from syntaxlens.dash_app.framework.access import Access, home_token
from syntaxlens.dash_app.framework.address import Address, feature_path
from syntaxlens.dash_app.framework.page_request import USUAL_SCREEN
from syntaxlens.dash_app.panels import feature_map
from syntaxlens.queries.browse import listings


def load(source, word, **options):
    syntaxlens.load([row(0, f"{filler(n)} A {word}{{5}} ate.") for n in range(4)], source=source, **options)


@contextmanager
def loading(db, source):
    mark = "MATCH (s:Source {name: $name}) SET s.complete = $complete"
    db.write(mark, name=source, complete=False)
    try:
        yield
    finally:
        db.write(mark, name=source, complete=True)


@pytest.fixture
def own_page(chromium):
    """A tab whose console may have errors, as it does when a request fails."""
    with chromium.new_context(viewport=SCREENS[0]) as context:
        yield context.new_page()


def test_a_failure_and_a_refusal_are_told_and_not_retried(own_page, db, sample, monkeypatch):
    page, asked = own_page, []
    server = waitress.create_server(create_app(db, Access.of("127.0.0.1", 0)).server, host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    open_app(page, f"http://127.0.0.1:{server.effective_port}/feature/{FEATURE}")
    page.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
    with monkeypatch.context() as patch:
        patch.setattr(feature_map, "dots", lambda atlas: 1 / 0)
        follow(page, "Find")
        expect(page.locator("#page")).to_contain_text("ZeroDivisionError")
        for _ in range(2):
            page.wait_for_event("requestfinished", lambda request: request.url.endswith("_state"))
    assert asked.count("_show") == 1
    page.context.clear_cookies()
    expect(page.locator("#trouble")).to_contain_text("A token is needed")
    asked.clear()
    page.wait_for_timeout(3000)  # longer than the page waits between two requests
    assert asked == []


@pytest.mark.parametrize(
    ("path", "view", "whole"), [("/compare", "splits", "All splits"), ("/patterns", "families", "The family of")]
)
def test_a_page_that_waits_for_a_load_opens_when_it_ends(page, db, path, view, whole):
    with loading(db, "sample/narrow"):
        other = (
            {"source": "sample/wide", "with": "sample/narrow"} if path == "/compare" else {"source": "sample/narrow"}
        )
        go(page, path, view=view, **other)
        expect(page.locator("#page")).to_contain_text("incomplete")
    expect(page.locator("#page")).to_contain_text(whole)


def test_a_new_a_replaced_and_a_removed_source_show_without_a_click(page, name):
    page.get_by_label("Search the features").fill("half typed")
    load(name, "zebra")
    expect(page.locator('[role="option"]', has_text=name)).to_be_attached()
    expect(page.get_by_label("Search the features")).to_have_value("half typed")
    go(page, feature_path(f"{name}/0"))
    load(name, "walrus", replace=True)
    expect(page.locator("#views")).to_contain_text("walrus")
    syntaxlens.remove(name)
    expect(page.locator("#page")).to_contain_text(f"There is no source {name}")
    page.reload()
    expect(page.locator("#menu a").first).to_be_visible()
    assert Address.parse(page.locator("#menu a").last.get_attribute("href")).source in syntaxlens.sources()["source"]
    choose(page, "Source", "sample/narrow")
    expect(page.locator("#headlines")).to_contain_text("sample/narrow/")


def test_an_incomplete_source_leaves_the_cache_of_the_others_on(db, sample, monkeypatch):
    calls, compare = [], similarity.compare
    monkeypatch.setattr(similarity, "compare", lambda *given: calls.append(given) or compare(*given))
    with loading(db, "sample/narrow"):
        for _ in range(2):
            routing.respond(db, "/compare?source=sample/wide&with=sample/wide", USUAL_SCREEN, [])
        assert len(calls) == 1
        request = PageRequest(db, Address("/", {"source": "sample/narrow"}), listings.source_nodes(db))
        assert request.ask(fresh := lambda db: object()) is not request.ask(fresh)


def test_a_token_link_opens_under_another_host_name(own_page, url):
    own_page.goto(f"{url.replace('127.0.0.1', 'localhost')}/feature/{FEATURE}?view=tree&token={home_token()}")
    expect(own_page.locator("#table a").first).to_be_visible()
    follow(own_page, "Joint trees")
    assert nodes(own_page)
    assert own_page.url.endswith(f"/feature/{FEATURE}?view=joint") and "//localhost:" in own_page.url
    assert own_page.goto(url).status == 401  # a cookie belongs to one host name


def test_a_stopped_database_stays_stopped_and_the_page_recovers_when_it_is_started(page, db):
    expect(page.locator("#table a").first).to_be_visible()
    db.disconnect()
    syntaxlens.db.stop()
    try:
        expect(page.locator("#page")).to_contain_text("Neo4j has been stopped")
        follow(page, "Explore")
        assert db.server.process() is None
    finally:
        syntaxlens.db.start()
    expect(page.locator("#table a").first).to_be_visible(timeout=60_000)
    assert nodes(page)


def test_the_page_outlives_a_restart_of_the_users_own_neo4j(own_page, tmp_path):
    (server := OwnServer(tmp_path)).start()
    own = {"NEO4J_URI": f"bolt://127.0.0.1:{server.port}", "NEO4J_PASSWORD": PASSWORD}
    try:
        with served(env=os.environ | own) as (url, _), pytest.MonkeyPatch.context() as patch:
            own_page.goto(f"{url}/?token={home_token()}")
            expect(own_page.locator("#page")).to_contain_text("Nothing is loaded yet")
            for variable, value in own.items():
                patch.setenv(variable, value)
            load("own", "zebra")
            expect(own_page.locator("#views")).to_contain_text("zebra")
            server.kill()
            expect(own_page.locator("#page")).to_contain_text("Is it running?")
            server.start()
            expect(own_page.locator("#table a").first).to_be_visible(timeout=60_000)
    finally:
        server.kill()
