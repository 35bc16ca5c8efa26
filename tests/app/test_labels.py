"""No label overlaps another, is cut off or is too small, as the browser has measured them."""

import polars as pl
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


@pytest.fixture
def check_source(page, request):
    def check(source, screen):
        page.set_viewport_size(SCREENS[screen])
        features = syntaxlens.features(source).filter(pl.col("contexts") > 0)["feature"].shuffle(seed=screen).to_list()
        is_thorough = request.config.getoption("--long")
        plain, toggled = (features, features[:4]) if is_thorough else (features[:4], features[:1])
        assert all_faults(page, plain, PLAIN) + all_faults(page, toggled, TOGGLED) == []

    return check


@pytest.mark.parametrize(("source", "screen"), [("sample/wide", 0), ("sample/narrow", 1)])
def test_the_sample(check_source, source, screen):
    check_source(source, screen)


@pytest.mark.parametrize("screen", [0, pytest.param(1, marks=pytest.mark.long)])
def test_real_features(real, check_source, screen):
    check_source(real, screen)


@pytest.mark.long
@pytest.mark.parametrize("files", ["neuronpedia-api", "saedashboard/2024", "saedashboard/2026"])
def test_the_other_real_files(shared_data, check_source, name, files):
    syntaxlens.load(shared_data / "real" / files, source=name)
    check_source(name, 0)


def test_awkward_text(awkward, page):
    assert all_faults(page, [f"{awkward}/1"], [*PLAIN, TOGGLED[-1]]) == []
    assert all_faults(page, [f"{awkward}/0"], PLAIN + TOGGLED) == []
    expect(page.locator(".sentences").first).to_contain_text("<script>window.hacked=1</script>")
    show(page, f"{awkward}/0")
    x, y = page.evaluate("""() => {
        const canvas = document.querySelector("#map canvas"), { groups, to } = canvas.map;
        const { x, y, index } = groups.find((group) => group.index.includes(4));
        return [to.x(x[index.indexOf(4)]), to.y(y[index.indexOf(4)])];
    }""")
    page.locator("#map canvas").hover(position={"x": x, "y": y})
    expect(page.locator("#map .tip b")).to_contain_text("[<]")
    assert page.evaluate("window.hacked") is None
    assert page.evaluate("feature.scrollWidth <= feature.clientWidth")
    page.reload()
    expect(page.locator("#headlines")).to_contain_text(f"{awkward}/0")


def test_the_joint_view_scrolls_to_its_last_tree(page):
    show(page, "sample/wide/100", view="joint", inactive=1)
    last_is_in_sight = """() => {
        const cy = document.querySelector(".canvas")._cyreg.cy, peaks = cy.nodes("[?bold]");
        return peaks.length === document.querySelectorAll(".sentences a").length
            && peaks.last().renderedPosition().y < cy.height();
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
