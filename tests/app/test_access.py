"""Whom the app answers. Only the tests of a taken port and of the opened link open a socket."""

import os
import shlex
import subprocess
import sys
from urllib.request import urlopen

import pytest
from browser import served
from playwright.sync_api import expect

from syntaxlens.common.errors import InputError
from syntaxlens.dash_app.app import create_app
from syntaxlens.dash_app.framework import server
from syntaxlens.dash_app.framework.access import Access

ASKED = {"url": "/", "screen": [1280, 720], "shown": []}


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in "SYNTAXLENS_TOKEN", "SYNTAXLENS_HOSTS":
        monkeypatch.delenv(name, raising=False)


def client(db, access):
    return create_app(db, access).server.test_client()


def test_on_loopback_it_answers_only_its_own_names_and_pages(db, monkeypatch):
    monkeypatch.setenv("SYNTAXLENS_HOSTS", "lens.test")
    access = Access.of("127.0.0.1", 8050)
    app = client(db, access)
    app.environ_base["HTTP_AUTHORIZATION"] = f"token {access.token}"
    hosts = {"localhost:9": 200, "127.0.0.1:8050": 200, "[::1]:8050": 200, "lens.test": 200}
    hosts |= {"other.test": 403, "localhost.other.test": 403, "192.0.2.1": 403}
    assert {host: app.get("/", headers={"Host": host}).status_code for host in hosts} == hosts
    assert app.post("/_show", json=ASKED, headers={"Origin": "http://localhost"}).status_code == 200
    for headers in {"Origin": "http://localhost:9"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}:
        assert app.post("/_show", json=ASKED, headers=headers).status_code == 403
    for use, status in ("document", 200), ("iframe", 403), ("script", 403):
        assert app.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}).status_code == status


@pytest.mark.parametrize(("host", "name"), [("127.0.0.1", "127.0.0.1"), ("0.0.0.0", "localhost")])
def test_it_wants_the_token(db, host, name):
    access = Access.of(host, 8050)
    assert access.url == f"http://{name}:8050/?token={access.token}"
    app = client(db, access)
    for path in "/", "/?token=wröng", "/_dash-layout", "/features.csv?source=sample/wide":
        assert app.get(path).status_code == 401
    assert app.post("/_show", json=ASKED).status_code == 401
    assert app.get("/", headers={"Authorization": "token wrong"}).status_code == 401
    welcome = app.get(f"/feature/a/1?view=tree&token={access.token}")
    assert welcome.location == "http://localhost/feature/a/1?view=tree"
    assert "HttpOnly" in welcome.headers["Set-Cookie"]
    assert app.post("/_show", json=ASKED).status_code == 200
    assert app.get(f"/?token={access.token}", headers={"Host": "other.test"}).status_code == 403


def test_each_home_keeps_its_token_in_private(tmp_path, monkeypatch):
    usual = Access.of("127.0.0.1", 1).token
    monkeypatch.setenv("SYNTAXLENS_HOME", str(tmp_path))
    assert usual != Access.of("127.0.0.1", 1).token == Access.of("0.0.0.0", 2).token
    assert (tmp_path / "syntaxlens-token").stat().st_mode & 0o077 == 0


def test_two_apps_tunnelled_from_the_same_port_keep_their_logins(db):
    apps, jar = {token: client(db, Access("127.0.0.1", 8050, token, frozenset({"localhost"}))) for token in "ab"}, {}
    for token, app in apps.items():
        name, _, value = app.get(f"/?token={token}").headers["Set-Cookie"].partition(";")[0].partition("=")
        jar[name] = value
    for app in apps.values():
        for name, value in jar.items():
            app.set_cookie(name, value)
        assert app.get("/").status_code == 200


def test_only_loopback_can_do_without_the_token(db):
    assert client(db, Access.of("127.0.0.1", 1, with_token=False)).get("/").status_code == 200
    with pytest.raises(InputError, match="whole network"):
        Access.of("0.0.0.0", 1, with_token=False)


def test_a_script_downloads_with_the_token_alone(url):
    with urlopen(f"{url}/features.csv?source=sample/wide&token={Access.of('127.0.0.1', 1).token}") as response:
        assert b"sample/wide/100" in response.read()


def test_a_bookmark_outlives_a_restart_of_the_app_and_the_browser(chromium, url):
    """The app that is opened is not the one that served the session's other tests, and has another port."""
    with chromium.new_context() as context:
        context.new_page().goto(f"{url}/?token={Access.of('127.0.0.1', 1).token}")
        kept = [cookie for cookie in context.cookies() if cookie["expires"] > 0]
    with served() as (again, _), chromium.new_context() as context:
        page = context.new_page()
        assert page.goto(f"{again}/feature/sample/wide/100").status == 401
        context.add_cookies(kept)
        page.reload()
        expect(page.locator("#headlines")).to_contain_text("sample/wide/100")


def test_a_browser_that_waits_for_the_page_gets_the_printed_link(db, tmp_path):
    fetch = "import sys, urllib.request as r; o = r.build_opener(r.HTTPCookieProcessor()); "
    fetch += "status = o.open(sys.argv[1], timeout=60).status; print(sys.argv[1], status, file=open(sys.argv[2], 'w'))"
    os.mkfifo(seen := tmp_path / "seen")
    (browser := tmp_path / "browser").write_text(
        f'#!/bin/sh\n{shlex.join([sys.executable, "-c", fetch])} "$1" {seen} || echo failed > {seen}\n'
    )
    browser.chmod(0o700)
    command = [sys.executable, "-m", "syntaxlens", "serve", "--port", "0"]
    with subprocess.Popen(
        command, env=os.environ | {"BROWSER": str(browser)}, stderr=subprocess.PIPE, text=True
    ) as app:
        try:
            link = next(line for line in app.stderr if "?token=" in line).split()[-1]
            assert seen.read_text() == f"{link} 200\n"
        finally:
            app.terminate()


def test_a_text_browser_is_not_opened(tmp_path, monkeypatch):
    (lynx := tmp_path / "lynx").write_text(f"#!/bin/sh\necho opened > {tmp_path / 'opened'}\n")
    lynx.chmod(0o700)
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path), "TERM": "xterm"})
    server.open_browser("http://127.0.0.1:1/")
    assert not (tmp_path / "opened").exists()


def test_the_user_can_set_the_token(monkeypatch):
    monkeypatch.setenv("SYNTAXLENS_TOKEN", "a b")
    assert Access.of("::1", 1).url == "http://[::1]:1/?token=a+b"


def test_a_taken_port_says_what_to_do():
    with (
        server.listen("127.0.0.1", 0) as taken,
        pytest.raises(InputError, match="--port"),
        server.listen(*taken.getsockname()),
    ):
        pass
