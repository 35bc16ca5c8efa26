"""What is saved or shown is whole."""

import re
from xml.etree import ElementTree

import polars as pl
from browser import drawn, go, show
from gestures import FEATURE, PLOT, choose, click_node, download, drag, follow, nodes, points, search
from playwright.sync_api import expect

import syntaxlens
from syntaxlens.dash_app.panels.reading import explained, spoken
from syntaxlens.queries.catalogue.questions import catalogue


def texts(file):
    return "".join(ElementTree.parse(file).getroot().itertext())


def test_the_consoles_rows_download_whole_and_a_long_cell_opens(page):
    long = "word " * 100 + "end"
    go(page, "/query", cypher=f"UNWIND range(1, 1500) AS n RETURN n, CASE n WHEN 1 THEN '{long}' ELSE '=1' END AS text")
    page.get_by_role("button", name="Run", exact=True).click()
    page.locator("#answer summary").click()
    expect(page.locator("#answer").get_by_text(long)).to_be_visible()
    rows = pl.read_csv(download(page, "#answer", "CSV"))
    assert (rows["n"].to_list(), rows["text"][:2].to_list()) == (list(range(1, 1501)), [long, "'=1"])


def test_every_question_gives_rows_as_it_opens(page):
    for name in catalogue():
        go(page, "/query", source="sample/wide", question=name)
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.locator("#answer h2")).to_have_text(re.compile("^[1-9]"))


def test_the_contexts_csv_has_the_picked_ones_and_says_which_word_fired(page):
    click_node(page, "essential")
    follow(page, "Merged tree")
    rows = pl.read_csv(download(page, "#tabs", "CSV"))
    assert rows["rank"].to_list() == syntaxlens.contexts(FEATURE).filter(peak="essential")["rank"].to_list()
    assert (rows["before"] + rows["peak"] + rows["after"]).to_list() == rows["text"].to_list()


def test_the_table_the_map_and_a_pinned_feature_save_what_is_on_screen(page):
    show(page, FEATURE, colour="surprise", beside="sample/wide/5958")
    assert pl.read_csv(download(page, "#summary", "CSV"))["surprise"].count() > 600
    svg = download(page, "#summary", "SVG")
    assert "surprise" in texts(svg) and svg.read_text().count("<circle") == 2  # on the map and in its legend
    pinned = "#tabs .actions + .actions"
    assert "very" in texts(download(page, pinned, "SVG")) and "essential" in texts(
        download(page, "#tabs .choices + .actions", "SVG")
    )
    assert pl.read_csv(download(page, pinned, "CSV"))["peak"].equals(syntaxlens.contexts("sample/wide/5958")["peak"])


def test_the_headlines_words_are_never_folded(page):
    page.set_viewport_size({"width": 960, "height": 720})
    for view in "tree", "merged":
        for beside in "", FEATURE:
            show(page, "sample/wide/5958", view=view, beside=beside)
            assert "very" in [node["label"] for node in nodes(page)]


def test_the_table_follows_the_feature_which_opens_at_its_top(page):
    for feature in "sample/wide/14407", "sample/wide/21":
        page.evaluate("document.getElementById('feature').scrollTop = 300")
        show(page, feature, sort="index")
        expect(page.locator(f'#table [row-id="{feature.split("/")[-1]}"]')).to_be_in_viewport()
        assert page.evaluate("document.getElementById('feature').scrollTop") == 0


def test_the_keys_work_after_a_menu_and_a_search(page):
    def steps():
        before = page.url
        page.keyboard.press("j")
        expect(page).not_to_have_url(before)
        drawn(page)

    choose(page, "Colour", "Colour: kind")
    steps()
    search(page, "to")
    steps()
    page.keyboard.press("/")
    page.keyboard.press("Escape")
    steps()


def test_a_double_click_only_zooms_out(page):
    drag(page, (0.1, 0.1), (0.9, 0.9))
    expect(page).to_have_url(re.compile("zoom="))
    drawn(page)
    box = page.locator("#map canvas").bounding_box()
    inside = (point for point in points(page) if 20 < point[1] - box["x"] < 200 and 20 < point[2] - box["y"] < 200)
    page.mouse.dblclick(*next(point for point in inside if point[0] != 100)[1:])
    page.wait_for_timeout(600)  # longer than a single click waits
    assert page.url.endswith(FEATURE)


def test_tooltips_show_readings(page):
    tips = page.evaluate(f"{PLOT}.map.groups.flatMap((group) => group.text)")
    assert "still [ANY]" in tips and not [tip for tip in tips if re.search(r'\b_\b|(has|shape|text):"', tip)]
    assert explained("[ADJ] >advmod very") == f"very [ADJ]\n{syntaxlens.Pattern.parse('[ADJ] >advmod very').in_words()}"
    assert spoken('shape:"dd" [shape:"xxxx"] shape:"Xx"') == "‹2 digits› [‹4+ small letters›] ‹the form Aa›"
