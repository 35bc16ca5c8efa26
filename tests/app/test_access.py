"""Whom the app answers. Only the test of a taken port opens a socket."""

import pytest

from syntaxlens.common.errors import InputError
from syntaxlens.dash_app import server
from syntaxlens.dash_app.access import Access
from syntaxlens.dash_app.app import create_app

ASKED = {"url": "/", "screen": [1280, 720], "shown": []}


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in "SYNTAXLENS_TOKEN", "SYNTAXLENS_HOSTS":
        monkeypatch.delenv(name, raising=False)


def client(db, access):
    return create_app(db, access).server.test_client()


def test_on_loopback_it_answers_only_its_own_names_and_pages(db, monkeypatch):
    monkeypatch.setenv("SYNTAXLENS_HOSTS", "lens.test")
    app = client(db, Access.of("127.0.0.1", 8050))
    hosts = {"localhost:9": 200, "127.0.0.1:8050": 200, "[::1]:8050": 200, "lens.test": 200}
    hosts |= {"other.test": 403, "localhost.other.test": 403, "192.0.2.1": 403}
    assert {host: app.get("/", headers={"Host": host}).status_code for host in hosts} == hosts
    assert app.post("/_show", json=ASKED, headers={"Origin": "http://localhost"}).status_code == 200
    for headers in {"Origin": "http://localhost:9"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}:
        assert app.post("/_show", json=ASKED, headers=headers).status_code == 403
    for use, status in ("document", 200), ("iframe", 403), ("script", 403):
        assert app.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}).status_code == status


def test_beyond_loopback_it_wants_the_token(db):
    access = Access.of("0.0.0.0", 8050)
    assert access.token != Access.of("0.0.0.0", 8050).token
    assert access.url == f"http://localhost:8050/?token={access.token}"
    app = client(db, access)
    for path in "/", "/?token=wröng", "/_dash-layout", "/features.csv?source=sample/wide":
        assert app.get(path).status_code == 401
    assert app.post("/_show", json=ASKED).status_code == 401
    welcome = app.get(f"/feature/a/1?view=tree&token={access.token}")
    assert welcome.location == "http://localhost/feature/a/1?view=tree"
    assert "HttpOnly" in welcome.headers["Set-Cookie"]
    assert app.post("/_show", json=ASKED).status_code == 200
    assert app.get(f"/?token={access.token}", headers={"Host": "other.test"}).status_code == 403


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
