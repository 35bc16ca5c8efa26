"""What a reader does, with a real pointer and keyboard."""

import re
from xml.etree import ElementTree

import polars as pl
import pytest
from browser import drawn, faults, go, open_app, show
from gestures import FEATURE, PLOT, click_node, download, drag, listed, nodes, points, settings
from playwright.sync_api import expect

import syntaxlens


def test_from_a_click_on_the_map_through_all_four_views(page):
    places = [place for place in points(page) if place[0] != 100]
    index, x, y = max(places, key=lambda a: min(abs(a[1] - b[1]) + abs(a[2] - b[2]) for b in places if b is not a))
    page.mouse.move(x, y)
    expect(page.locator("#map .tip")).to_contain_text(f"feature {index}")
    page.mouse.click(x, y)
    expect(page.locator("#headlines")).to_contain_text(f"sample/wide/{index} ")
    ring = page.locator(".ring").bounding_box()
    assert (ring["x"] + 8, ring["y"] + 8) == pytest.approx((x, y), abs=1)
    contexts = syntaxlens.contexts(f"sample/wide/{index}")
    for title in "Merged tree", "Merged words", "Joint trees":
        page.get_by_role("link", name=title).click()
        assert nodes(page)
        assert faults(page) == []
    assert [node["label"] for node in nodes(page) if node["bold"]] == contexts["peak"].to_list()
    few = len(nodes(page))
    page.get_by_label("Inactive words").check()
    expect(page).to_have_url(re.compile("inactive=1"))
    assert len(nodes(page)) > 2 * few
    page.locator("#controls").get_by_text("POS").click()
    expect(page).to_have_url(re.compile("by=pos"))
    assert all(node["label"].isupper() for node in nodes(page))
    page.get_by_role("link", name="Contexts", exact=True).click()
    expect(page.locator(".picture")).to_have_count(0)
    expect(page.locator(".sentences b")).to_have_text(contexts["peak"].to_list())
    assert len({round(peak.bounding_box()["x"]) for peak in page.locator(".sentences b").all()[:10]}) == 1


def test_a_branch_filters_the_sentences_and_the_address_restores_it(page):
    click_node(page, "essential")
    expected = ["essential"] * syntaxlens.contexts(FEATURE)["peak"].to_list().count("essential")
    expect(page.locator(".picked b")).to_have_text(expected)
    assert {node["label"]: node["faded"] for node in nodes(page)}["important"]
    open_app(page, page.url)
    expect(page.locator(".picked b")).to_have_text(expected)
    page.go_back()
    expect(page.locator(".picked")).to_have_count(0)
    folded = len(nodes(page))
    click_node(page, r"\+ \d+ other")
    assert len(nodes(page)) > folded
    assert faults(page) == []


def test_a_pattern_leads_to_a_sentence_and_a_word_to_other_features(page):
    page.locator("#aside .pattern").first.click()
    best = syntaxlens.subtrees(FEATURE).row(0, named=True)
    expect(page.locator(".picked a")).to_have_count(best["support"] + best["weak_support"])
    sentence = page.locator(".picked a").first
    peak = sentence.locator("b").text_content()
    sentence.click()
    expect(page.locator(".window b")).to_have_text(peak)
    assert faults(page) == []
    click_node(page, "is|are|'s", "sentence")
    expect(page.locator(".firing h2")).to_contain_text(re.compile("“(is|are|'s)”"))
    click_node(page, peak, "sentence")
    other = page.locator(".firing .feature").first
    name = other.locator("small").first.text_content()
    other.click()
    expect(page.locator("#headlines")).to_contain_text(name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_zoom_lasso_and_legend_choose_what_the_table_lists(page):
    everything = points(page)
    box = drag(page, (0.02, 0.02), (0.55, 0.98))
    expect(page).to_have_url(re.compile("zoom="))
    assert listed(page) == pytest.approx(sum(x < box["x"] + 0.55 * box["width"] for _, x, _ in everything), abs=8)
    zoom = page.evaluate(f"{PLOT}.map.range")
    page.locator('#table [row-index="2"] a').first.click()
    expect(page).not_to_have_url(re.compile("/100\\?"))
    drawn(page)
    assert page.evaluate(f"{PLOT}.map.range") == pytest.approx(zoom, abs=0.01)
    page.locator("#summary").get_by_text("Show all").click()
    assert listed(page) == 700
    page.get_by_role("button", name="Move").click()
    drag(page, (0.2, 0.5), (0.7, 0.5))
    assert listed(page) == pytest.approx(sum(x < box["x"] + 0.5 * box["width"] for _, x, _ in everything), abs=8)
    page.get_by_role("button", name="Zoom out").click()
    assert listed(page) == 700
    page.get_by_role("button", name="Lasso").click()
    drag(page, (0.01, 0.01), (0.99, 0.01), (0.99, 0.5), (0.01, 0.5))
    expect(page).to_have_url(re.compile("lasso="))
    assert listed(page) == pytest.approx(sum(y < box["y"] + box["height"] / 2 for _, _, y in everything), abs=8)
    expect(page.locator(".common")).to_contain_text("%")
    page.locator("#summary").get_by_text("Show all").click()
    page.locator("#legend").get_by_text("VERB").click()
    verbs = syntaxlens.features("sample/wide").filter(main_pos="VERB")
    assert listed(page) == len(verbs)
    page.locator("#table").get_by_text("No.").click()
    expect(page).to_have_url(re.compile("sort=index"))
    expect(page.locator('#table [row-index="0"] a').first).to_have_text(verbs["feature"][0].rpartition("/")[2])
    assert pl.read_csv(download(page, "#summary", "CSV"))["feature"].to_list() == verbs["feature"].to_list()


def test_search_keys_and_two_features_side_by_side(page):
    search = page.get_by_label("Search the features")
    for query, shown in ("180", "look"), ("Science", "science"):
        search.fill(query)
        search.press("Enter")
        expect(page.locator("#headlines h1")).to_contain_text(shown)
    show(page, FEATURE, sort="index")
    page.get_by_role("link", name="Pin").click()
    expect(page.locator(".picture")).to_have_count(2)
    page.keyboard.press("j")
    expect(page.locator("#headlines h1")).to_have_text([re.compile("story"), re.compile("ADJ")])
    click_node(page, "important", "picture2")
    assert "pick2" in settings(page)
    assert faults(page) == []
    page.keyboard.press("k")
    expect(page).to_have_url(re.compile("/100\\?"))


def test_the_menus_change_the_map_and_the_source(page):
    before = points(page)
    for menu, option in ("Map", "Map: decoder direction"), ("Colour", "Colour: max activation"):
        page.locator(f'input[aria-label="{menu}"]').click()
        page.get_by_role("option", name=option).click()
    expect(page.locator("#legend")).to_contain_text("from ")
    assert sorted(points(page)) != sorted(before)
    page.locator('input[aria-label="Source"]').click()
    page.get_by_role("option", name="sample/narrow").click()
    expect(page.locator("#headlines")).to_contain_text("sample/narrow/")
    page.go_back()
    expect(page.locator('input[aria-label="Source"]')).to_have_value("sample/wide")


def test_pictures_download_and_the_cypher_runs(page):
    for within, word in ("#tabs", "essential"), ("#summary", "NOUN"):
        assert word in "".join(ElementTree.parse(download(page, within, "SVG")).getroot().itertext())
        png = download(page, within, "PNG").read_bytes()
        assert png.startswith(b"\x89PNG")
        assert int.from_bytes(png[16:20]) > 1500
    page.get_by_role("link", name="Cypher").click()
    expect(page.locator("pre")).to_have_count(4)
    for cypher in page.locator("pre").all_text_contents():
        assert len(syntaxlens.query(cypher))
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("cypher"))


def test_an_example_in_the_search_box_finds_features_and_a_click_loosens_it(page):
    search = page.get_by_label("Search the features")
    search.fill("It is *more [useful] than that")
    search.press("Enter")
    rows = page.locator("#body tbody tr")
    expect(rows).to_have_count(len(syntaxlens.find("[ADJ] >advmod more", "sample/wide")))
    click_node(page, "ADJ", "example")
    expect(rows).to_have_count(len(syntaxlens.find("[_] >advmod more", "sample/wide")))
    page.get_by_role("link", name="In common").click()
    expect(page.locator("#body")).to_contain_text("merged")
    assert nodes(page)
    assert faults(page) == []


def test_find_marks_its_matches_and_lists_sentences_fillers_and_any_firing(page):
    go(page, "/find", source="sample/wide", q="very [ANY]")
    page.locator("#body").get_by_text("Sentences", exact=True).click()
    expect(page).to_have_url(re.compile("show="))
    drawn(page)
    found = syntaxlens.find("very [_]", "sample/wide", sentences=True)
    expect(page.locator("#body .sentence mark")).to_have_text(found["peak"].head(50).to_list())
    assert all(
        re.search("(?i)very $", mark.evaluate("(e) => e.previousSibling.data"))
        for mark in page.locator("#body .sentence mark").all()
    )
    page.get_by_label("Any firing").check()
    expect(page).to_have_url(re.compile("any=1"))
    drawn(page)  # the answer replaces the controls, and would close the menu
    page.locator('input[aria-label="Group by"]').click()
    page.get_by_role("option", name="Count what fills [_]").click()
    fillers = syntaxlens.find("very [_]", "sample/wide", any_firing=True, group_by="peak")["lemma"]
    expect(page.locator("#body tbody td:first-child")).to_have_text(fillers.head(50).to_list())


def test_the_console_runs_only_when_asked_and_can_be_cancelled(page, db):
    def running():
        return db.rows("SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery STARTS WITH 'UNWIND range(1, 1000000)'")

    def ask(cypher, **given):
        go(page, "/query", cypher=cypher, **given)
        expect(page.locator("#editor")).to_contain_text(cypher[:20])
        expect(answer).to_be_empty()
        page.get_by_role("button", name="Run").click()

    answer = page.locator("#answer")
    ask("MATCH p = (:Feature {id: $id})-[:PEAKS_AT]->() RETURN p", parameters=f'{{"id": "{FEATURE}"}}')
    expect(answer.locator("tbody tr")).to_have_count(len(syntaxlens.contexts(FEATURE)))
    assert [node["label"] for node in nodes(page)] == [FEATURE]
    assert faults(page) == []
    ask("RETURN 1 +* 2")
    expect(answer).to_contain_text("line 1, column 11")
    ask("UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)")
    assert page.request.get("/patterns.csv", params={"feature": FEATURE}).ok
    while not running():
        expect(answer).to_be_empty()
    page.get_by_role("button", name="Cancel").click()
    expect(answer).to_have_text("Cancelled.")
    assert running() == []
    page.evaluate("""() => {
        const { post } = syntaxlens;
        syntaxlens.post = async (path, data) => {
            const answer = await post(path, data);
            if (path !== "/_cancel") return answer;
            syntaxlens.post = post;
            return { remark: "It runs on." };
        };
    }""")
    page.get_by_role("button", name="Run").click()
    while not running():
        expect(answer).to_be_empty()
    page.get_by_role("button", name="Cancel").click()
    expect(answer).to_have_text("It runs on.")
    ask("MATCH (f:Feature {source: 'sample/wide'}) WHERE f.nope IS NULL UNWIND [1, 2] AS n RETURN f.id")
    expect(answer).to_contain_text("cut off after 1,000 rows")
    expect(answer.locator(".doubt").first).to_contain_text("nope")
    expect(page.locator(".history a")).to_have_count(4)
    answer.get_by_text("on the map of").click()
    expect(page.locator("#summary h2")).to_have_text("500 features")


def test_from_a_family_to_a_split_and_its_pair(page):
    go(page, "/patterns", source="sample/wide", view="families")
    assert len(nodes(page)) > 1
    assert faults(page) == []
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#body")).to_contain_text("All splits")
    assert len(nodes(page)) > 2
    assert faults(page) == []
    page.get_by_label("Of the first").fill("100")
    page.get_by_label("Of the first").press("Enter")
    expect(page.locator("#headlines h1")).to_have_count(2)
    assert settings(page)["beside"] == syntaxlens.similar(FEATURE, "sample/narrow")["feature"][0]


def test_rules_similar_features_and_predictions(page):
    page.get_by_role("link", name="Rules").click()
    expect(page.locator("#views code")).to_have_text(syntaxlens.explain(FEATURE)["rules"][0].to_list())
    page.get_by_role("link", name="Similar").click()
    page.get_by_role("link", name="In sample/narrow").click()
    nearest = syntaxlens.similar(FEATURE, "sample/narrow")["feature"][0]
    expect(page.locator("#views .named").first).to_have_attribute("title", nearest)
    page.get_by_role("link", name="Predict").click()
    page.get_by_label("Any English text").fill(sentence := "I stay <b>home</b> because it is late")
    page.get_by_role("button", name="Predict").click()
    expect(page.locator("#prediction .listing code")).to_have_text(
        syntaxlens.predict("sample/wide", sentence)["rule"].to_list()
    )


def test_two_tabs_share_nothing(page, url):
    other = page.context.new_page()
    open_app(other, f"{url}/feature/sample/narrow/927?view=joint&only=NOUN")
    other.close()
    page.get_by_role("link", name="Merged tree").click()
    assert listed(page) == 700
    assert settings(page) == {"view": "tree"}
    expect(page.locator("#headlines")).to_contain_text(FEATURE)
