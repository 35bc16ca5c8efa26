"""Notes in the app: the star, tags as lists, two tabs, saved searches, and who may write."""

import json
import re
from xml.etree import ElementTree

import pytest
from axe_playwright_python.sync_playwright import Axe
from browser import drawn, go, open_app, show
from gestures import FEATURE, choose, download, follow, listed, lit, settings
from playwright.sync_api import expect

import syntaxlens
from syntaxlens.dash_app.app import create_app
from syntaxlens.dash_app.framework import Size, as_json, routing
from syntaxlens.dash_app.framework.access import Access

OTHER = "sample/wide/5958"


@pytest.fixture(autouse=True)
def no_notes(db, sample):
    yield
    db.write("MATCH (kept:SyntaxlensNote|SyntaxlensSaved) DELETE kept")


def stored(feature=FEATURE):
    return syntaxlens.note(feature).select("text", "tags").rows()


def write(page, text):
    page.get_by_label(f"Note on {FEATURE}").fill(text)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".note")).to_have_attribute("data-saved", "true")


def test_a_key_stars_a_feature_and_a_tag_filters_the_table_and_colours_the_map(page):
    syntaxlens.note(OTHER, tag="a|<b>")
    page.keyboard.press("s")
    expect(page.locator("#tags")).to_contain_text("starred 1")
    page.get_by_label("Add a tag").fill("a|<b>")
    page.keyboard.press("Enter")
    expect(page.locator("#tags")).to_contain_text("a|<b> 2")
    assert stored() == [("", ["a|<b>", "starred"])]
    follow(page, "a|<b> 2", "#tags")
    assert (listed(page), lit(page)) == (2, [100, 5958])
    page.get_by_label("Remove the tag a|<b>").click()
    expect(page.locator("#summary h2")).to_have_text("1 feature")
    follow(page, "Show all", "#summary")
    choose(page, "Colour", "Colour: tag")
    follow(page, "#starred", "#legend")
    assert lit(page) == [100]
    page.keyboard.press("s")
    expect(page.get_by_role("button", name="Star")).to_have_attribute("aria-pressed", "false")
    assert stored() == []


def test_text_is_saved_on_the_way_to_another_feature_and_stays_text(page):
    show(page, OTHER)
    show(page, FEATURE)
    page.get_by_label(f"Note on {FEATURE}").press_sequentially(typed := "<img src=x> jks")
    page.go_back()
    expect(page.get_by_label(f"Note on {OTHER}")).to_have_value("")
    go(page, "/notes")
    expect(page.get_by_label(f"Note on {FEATURE}")).to_have_value(typed)
    assert stored() == [(typed, [])]


def test_two_tabs_that_edit_one_note_lose_neither_text(page, url):
    syntaxlens.note(FEATURE, "shared")
    show(page, OTHER)
    show(page, FEATURE)
    with page.context.new_page() as second:
        open_app(second, f"{url}/feature/{FEATURE}")
        write(second, "shared\nfrom the second")
    write(page, "shared\nfrom the first")
    both = "shared\nfrom the second\nfrom the first"
    expect(page.get_by_label(f"Note on {FEATURE}")).to_have_value(both)
    expect(page.locator(".note")).to_contain_text("Both texts are kept")
    assert stored() == [(both, [])]
    write(page, "tidied")
    assert stored() == [("tidied", [])]


def test_text_that_could_not_be_saved_is_kept_for_the_next_try(page):
    page.route("**/_note", lambda route: route.fulfill(json={"problem": "Neo4j cannot be reached."}))
    page.get_by_label(f"Note on {FEATURE}").fill("precious")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".note")).to_contain_text("Not saved. Neo4j cannot be reached.")
    show(page, OTHER)
    show(page, FEATURE)
    expect(page.get_by_label(f"Note on {FEATURE}")).to_have_value("precious")
    page.unroute("**/_note")
    page.keyboard.press("s")
    expect(page.locator("#tags")).to_contain_text("starred 1")
    assert stored() == [("precious", ["starred"])]


def test_the_notes_page_searches_flags_and_downloads(db, page):
    syntaxlens.note(FEATURE, "=copula", tag="paper")
    syntaxlens.note(OTHER, "intensifier")
    db.write("MATCH (note:SyntaxlensNote {feature: $id}) SET note.fingerprints = ['older']", id=OTHER)
    go(page, "/notes")
    expect(page.locator(".note")).to_have_count(2)
    assert Axe().run(page).violations_count == 0
    page.get_by_label(f"Note on {FEATURE}").fill("=copula, edited")
    page.get_by_label(f"Note on {OTHER}").focus()
    page.keyboard.press("End")
    page.keyboard.type(", typed while the other is saved", delay=30)
    report = download(page, "#body", "Report").read_text()
    assert "copula, edited" in report and "intensifier, typed while the other is saved" in report
    assert "'=copula" in download(page, "#body", "CSV").read_text()
    page.get_by_role("button", name="It still holds").click()
    expect(page.locator("#body")).not_to_contain_text("contexts have changed")
    page.locator("input[name=search]").fill("COPULA")
    page.keyboard.press("Enter")
    expect(page.locator(".note")).to_have_count(1)
    assert json.loads(download(page, "#body", "JSON Lines").read_text())["feature"] == FEATURE


def test_the_notes_page_opens_when_no_source_is_left(db, monkeypatch):
    syntaxlens.note(FEATURE, "outlives its source")
    monkeypatch.setattr("syntaxlens.queries.browse.listings.source_nodes", lambda db: {})
    assert "outlives its source" in as_json(routing.respond(db, "/notes", Size(1440, 900), [])).get_data(as_text=True)


def test_a_pattern_and_a_query_are_saved_by_name(page):
    def save_as(name):
        page.once("dialog", lambda dialog: dialog.accept(name))
        page.get_by_role("button", name="Save as").click()
        expect(page.get_by_role("button", name="Saved")).to_be_visible()

    go(page, "/find", q="very [ADJ]")
    save_as("very")
    go(page, "/query", cypher="RETURN $n AS n", parameters='{"n": 7}')
    save_as("seven")
    assert (syntaxlens.recall("very").text, syntaxlens.recall("seven").values) == ("very [ADJ]", {"n": 7})
    go(page, "/notes")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("row", name="very").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("row", name="very")).to_have_count(0)
    follow(page, "seven")
    assert settings(page)["cypher"] == "RETURN $n AS n"


def test_a_saved_picture_is_the_one_that_draw_writes(page):
    def shapes(svg):
        return [(each.tag, each.attrib, each.text) for each in ElementTree.fromstring(svg)[1:]]

    show(page, FEATURE, view="joint")
    choose(page, "Contexts", "Strongest 5")
    drawn(page)
    saved = download(page, "#tabs", "SVG").read_text()
    assert shapes(saved) == shapes(syntaxlens.draw(FEATURE, "joint", contexts="0-4").svg())
    assert download(page, "#tabs", "PDF").read_bytes().startswith(b"%PDF")


def test_only_a_post_from_the_apps_own_origin_writes(db):
    client = create_app(db, Access.of("127.0.0.1", 8050, with_token=False)).server.test_client()
    own, asked = (
        {"Origin": "http://localhost"},
        {"feature": FEATURE, "text": "x", "name": "x", "settings": {"q": "[ADJ]"}},
    )
    for path in "/_note", "/_save":
        for headers in {}, {"Origin": "http://localhost:9"}, {"Origin": "null"}, own | {"Sec-Fetch-Site": "cross-site"}:
            assert client.post(path, json=asked, headers=headers).status_code == 403
        assert client.post(path, data=json.dumps(asked), content_type="text/plain", headers=own).status_code == 415
        client.get(path, query_string=asked, headers=own)
    url = f"/feature/{FEATURE}?tag=x&text=x&note=x&star=1"
    assert client.post("/_show", json={"url": url, "screen": [1440, 900], "shown": []}).status_code == 200
    assert syntaxlens.notes().is_empty() and syntaxlens.saved().is_empty()
    assert re.search("has no feature", client.post("/_note", json={"feature": "sample/wide/99999"}, headers=own).text)
    assert client.post("/_note", json=asked, headers=own).json["note"]["text"] == "x"
