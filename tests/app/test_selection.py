"""There is one selection. A new choice resets what it outdates, and nothing else."""

import re

import pytest
from browser import drawn, go, show
from gestures import FEATURE, choose, click_node, drag, follow, lasso, listed, lit, nodes, settings
from playwright.sync_api import expect

import syntaxlens
from syntaxlens.common.feature_ids import index_of


def test_another_source_shows_its_whole_map(page):
    drag(page, (0.1, 0.1), (0.4, 0.4))
    page.locator("#legend").get_by_text("NOUN").click()
    assert listed(page) < 200
    choose(page, "Source", "sample/narrow")
    assert (listed(page), settings(page)) == (len(syntaxlens.features("sample/narrow")), {})


def test_a_link_to_a_search_leaves_the_legend_behind(page):
    show(page, FEATURE, q="to")
    everywhere = listed(page)
    show(page, FEATURE, only="ADJ", context=0)
    click_node(page, "to", "sentence")
    page.get_by_role("link", name="Features that peak on “to” anywhere").click()
    assert listed(page) == everywhere >= len(syntaxlens.find("[to]", "sample/wide")) > 0


def test_a_similar_feature_opens_beside_the_pinned_one(page):
    follow(page, "Pin")
    follow(page, "Similar")
    assert page.evaluate("[...document.querySelectorAll('#views > *')].every((e) => e.scrollWidth <= e.clientWidth)")
    other = page.locator("#views .named").first
    name = other.get_attribute("title")
    other.click()
    expect(page.locator("#headlines > div")).to_contain_text([f"{name} ", f"{FEATURE} "])


def test_a_picked_branch_keeps_its_contexts_in_every_view(page):
    click_node(page, "essential")
    picked = page.locator(".picked a").all_text_contents()
    assert 0 < len(picked) < len(syntaxlens.contexts(FEATURE))
    page.locator("#controls").get_by_text("POS").click()
    for title in "Merged tree", "Joint trees", "Contexts", "Merged words":
        follow(page, title)
        assert page.locator(".picked a").all_text_contents() == picked


def test_a_new_lasso_and_the_families_each_start_afresh(page):
    go(page, "/patterns", source="sample/wide")
    lasso(page)
    click_node(page, r"\w+")
    assert any(node["faded"] for node in nodes(page))
    lasso(page, 0.5, 0.99)
    assert not any(node["faded"] for node in nodes(page))
    follow(page, "Families")
    assert len(lit(page)) == len([node for node in nodes(page) if "/feature/" in node["changes"]["path"]]) > 1
    lasso(page)
    assert "family" not in settings(page)
    page.get_by_role("button", name="Deselect").click()
    assert len(lit(page)) > 600


def test_a_lasso_on_compare_lists_its_matches(page):
    go(page, "/compare", source="sample/wide")
    everything = page.evaluate("document.querySelector('#map canvas').map.groups.at(-1).index.length")
    lasso(page)
    inside = page.evaluate("document.querySelector('#map canvas').map.groups.at(-1).index")
    assert 0 < len(inside) < everything
    expect(page.locator("#body h2")).to_have_text(f"{len(inside)} features in the lasso")
    assert set(map(int, page.locator("#body td:first-child small").all_text_contents())) <= set(inside)


@pytest.mark.parametrize("pattern", ["ADJ", "big|great", 'has:"ing"'])
def test_the_map_and_explore_hold_the_features_that_find_lists(page, pattern):
    expected = sorted(map(index_of, syntaxlens.find(pattern, "sample/wide")["feature"]))
    go(page, "/find", source="sample/wide", q=pattern)
    assert lit(page) == expected
    follow(page, "Explore them")
    assert listed(page) == len(expected)


def test_a_lasso_on_find_narrows_its_list(page):
    go(page, "/find", source="sample/wide", q="[ADJ]", rows=200)
    lasso(page)
    expect(page.locator("#body h2")).to_contain_text(f"{len(lit(page))} of ")
    assert set(map(int, page.locator("#body td:first-child small").all_text_contents())) <= set(lit(page))


def test_back_brings_the_rows_of_the_form_and_a_draft(page):
    def peaks(word):
        return syntaxlens.ask("fire_on_word", {"lemma": word})["feature"].to_list()

    go(page, "/query", question="fire_on_word")
    cells, field = page.locator("#answer td:first-child small"), page.get_by_label("lemma", exact=True)
    for word in "money", "year":
        field.fill(word)
        page.get_by_role("button", name="Run", exact=True).click()
        expect(cells).to_have_text(peaks(word))
    page.go_back()
    expect(field).to_have_value("money")
    expect(cells).to_have_text(peaks("money"))
    for question in "fire hardest", "passive":  # the open one, then another
        page.locator("#editor").click()
        page.keyboard.press("Control+End")
        page.keyboard.type(f" // {question} draft")
        page.locator("#catalogue").get_by_role("link", name=re.compile(question)).click()
        drawn(page)
        expect(page.locator("#editor")).not_to_contain_text("draft")
        page.go_back()
        expect(page.locator("#editor")).to_contain_text(f"{question} draft")
        expect(cells).to_have_count(0)
