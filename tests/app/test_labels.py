"""No label overlaps another, is cut off or is too small, as the browser has measured them."""

import pytest
from browser import SCREENS, faults, show
from playwright.sync_api import expect

import syntaxlens

PLAIN = [{"view": "merged"}, {"view": "tree"}, {"view": "joint"}]
TOGGLED = [
    {"view": "merged", "by": "word", "min": 1, "weak": 1},
    {"view": "merged", "by": "pos", "align": "start", "open": "L R C"},
    {"view": "tree", "by": "word", "min": 1, "align": "start"},
    {"view": "tree", "by": "pos", "open": "L.0 R"},
    {"view": "joint", "inactive": 1},
    {"view": "joint", "by": "pos", "near": 1},
    {"view": "contexts", "context": 0},
]


def all_faults(page, features, states):
    found = []
    for feature in features:
        for state in states:
            show(page, feature, **state)
            assert page.locator(".picture").count() == 1
            found += [(feature, state, fault) for fault in faults(page)]
    return found


def check_source(page, source, screen):
    page.set_viewport_size(SCREENS[screen])
    features = syntaxlens.features(source)["feature"].sample(6, seed=screen).to_list()
    assert all_faults(page, features, PLAIN) + all_faults(page, features[:1], TOGGLED) == []


@pytest.mark.parametrize(("source", "screen"), [("sample/wide", 0), ("sample/narrow", 1)])
def test_the_sample(page, source, screen):
    check_source(page, source, screen)


@pytest.mark.parametrize("screen", [0, 1])
def test_real_features(real, page, screen):
    check_source(page, real, screen)


def test_awkward_text(awkward, page):
    assert all_faults(page, [f"{awkward}/1"], [*PLAIN, TOGGLED[-1]]) == []
    assert all_faults(page, [f"{awkward}/0"], PLAIN + TOGGLED) == []
    expect(page.locator(".sentences").first).to_contain_text("<script>window.hacked=1</script>")
    assert page.evaluate("window.hacked") is None
    assert page.evaluate("feature.scrollWidth <= feature.clientWidth")
    page.reload()
    expect(page.locator("#headlines")).to_contain_text(f"{awkward}/0")


def test_the_joint_view_scrolls_to_its_last_tree(page):
    show(page, "sample/wide/100", view="joint", inactive=1)
    last_is_in_sight = """() => {
        const cy = document.querySelector(".canvas")._cyreg.cy;
        return cy.nodes().last().renderedPosition().y < cy.height();
    }"""
    assert not page.evaluate(last_is_in_sight)
    page.locator("#picture").hover()
    page.mouse.wheel(0, 10_000)
    page.wait_for_function(last_is_in_sight)


def test_the_check_sees_each_kind_of_fault(page):
    page.evaluate("""() => {
        const [a, b, c, d, e] = document.querySelector(".canvas")._cyreg.cy.nodes("[kind = 'word']");
        a.position({ ...b.position() });
        c.data("size", 9);
        d.data("room", 20);
        e.position("y", -500);
    }""")
    assert {fault.partition(":")[0] for fault in faults(page)} == {"overlap", "small", "shortened", "cut off"}
    show(page, "sample/wide/100", view="contexts")
