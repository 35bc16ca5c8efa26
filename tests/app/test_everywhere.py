"""Checks of every page and tab that is registered, so that a new one is covered as soon as it is listed."""

import random

import pytest
from axe_playwright_python.sync_playwright import Axe
from browser import drawn, go, open_app
from gestures import FEATURE, choose, drag, follow, nodes
from playwright.sync_api import TimeoutError, expect

from syntaxlens.dash_app.framework.address import feature_path
from syntaxlens.dash_app.pages import PAGES, explore
from syntaxlens.dash_app.panels.tabs import TABS

STEPS, STEPS_BETWEEN_CHECKS = 300, 25
QUERIES = ["to", "100", "very [ADJ]", "It is *more [useful] than that", "zzz", "sample/narrow/927", "[ADJJ]", ""]
# Clicks a control, chosen by two random numbers: one for the area of the page and one for the control in it. It leaves
# out downloads, other sites, queries that would run on, and the sources that other tests have loaded.
_CHOOSE_CONTROL = """([area, share]) => {
    const scope = document.querySelector("[role=dialog]") ?? document.body;
    const skipped = /^(SVG|PNG|PDF|CSV|☆|Save as…|Run|Look for occlusions|syntaxlens)$/;
    const areas = new Map();
    for (const control of scope.querySelectorAll("a:not([download], [target]), button, label[for], summary")) {
        const isForeign = /(\\/feature\\/|[?&](source|among|with)=)(?!sample)/.test(control.href);
        if (!control.checkVisibility() || control.disabled || isForeign || skipped.test(control.textContent)) continue;
        const owner = control.parentElement.closest("[id]:not(#table *)");
        areas.set(owner, [...(areas.get(owner) ?? []), control]);
    }
    const controls = [...areas.values()][Math.floor(area * areas.size)];
    const control = controls[Math.floor(share * controls.length)];
    control.click();
    return control.textContent.slice(0, 40);
}"""
# What the address decides. How far the table has scrolled, and the console's history, belong to the tab.
_SCREEN = """() => {
    const text = (element) => {
        const copy = element.cloneNode(true);
        for (const own of copy.querySelectorAll("#table, .history, #editor, .tip, [role=listbox]")) own.remove();
        return copy.textContent;
    };
    const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
    const map = document.querySelector("#map canvas")?.map;
    return {
        address: location.href,
        title: document.title,
        text: all("header.top, #banner, #page, [role=dialog]", text),
        current: all("[aria-current]", (link) => link.textContent),
        fields: all(":is(input, textarea, select):not(#editor *, #table *)", (field) => [field.value, field.checked]),
        columns: all("#table .ag-header-cell", (cell) => [cell.textContent.trim(), cell.ariaSort]),
        editor: all("#editor", (editor) => editor.env?.editor.getValue()),
        map: map && [map.range, map.groups.map(({ name, index }) => [name, index.join()])],
        ring: all(".ring", (ring) => ring.hidden),
        pictures: all(".picture", (picture) => {
            picture.reveal();
            const nodes = picture.querySelector(".canvas")._cyreg.cy.nodes();
            return nodes.map((node) => JSON.stringify([node.data(), node.position()])).sort();
        }),
    };
}"""


def at_rest(page):
    """Wait for the parts that start after the page is drawn."""
    drawn(page)
    page.wait_for_function("""() => [["#table", ".ag-header-cell"], ["#editor", ".ace_line"]].every(
        ([part, sign]) => !document.querySelector(part) || document.querySelector(`${part} ${sign}`))""")


def step(page, chance):
    """Do one thing that a reader might, and return what it was."""
    action = chance.choice(["control"] * 8 + ["key", "key", "back", "menu", "source", "search", "map", "picture"])
    has_drawer = page.get_by_role("dialog").count()
    if action == "key":
        if page.locator(":is(input:not([readonly]), textarea):focus").count():
            page.keyboard.press("Escape")  # or the key would be typed into the field
        page.keyboard.press(action := chance.choice(["j", "k", "Escape"]))
    elif action == "back":
        page.go_back()
    elif action == "source" and not has_drawer:
        choose(page, "Source", action := chance.choice(["sample/wide", "sample/narrow"]))
    elif action == "menu" and not has_drawer and (menus := page.locator("#page input[readonly]:visible").all()):
        chance.choice(menus).click()
        expect(page.get_by_role("listbox").get_by_role("option").first).to_be_visible()
        options = page.get_by_role("listbox").get_by_role("option").all_text_contents()
        action = chance.choice([each for each in options if "/" not in each or each.startswith("sample/")])
        page.get_by_role("listbox").get_by_role("option", name=action, exact=True).first.click()
    elif action == "search" and not has_drawer:
        page.get_by_label("Search the features").fill(action := chance.choice(QUERIES))
        page.keyboard.press("Enter")
    elif action == "map" and not has_drawer and page.locator("#map canvas").count():
        page.get_by_role("button", name=(action := chance.choice(["Zoom", "Move", "Lasso"])), exact=True).click()
        drag(page, *((chance.random(), chance.random()) for _ in range(chance.choice([1, 3]))))
        page.wait_for_timeout(400)  # a click on a zoomed map waits for a second one
    elif action == "picture" and not has_drawer and page.locator("#picture").count() and (found := nodes(page)):
        page.evaluate("(changes) => syntaxlens.go(changes)", chance.choice(found)["changes"])
    else:
        action = page.evaluate(_CHOOSE_CONTROL, [chance.random(), chance.random()])
    page.wait_for_timeout(50)  # Dash hands a control's change on a moment later
    return action


def test_a_random_walk_ends_where_a_fresh_load_of_its_address_does(page):
    chance, trail = random.Random(18), []
    stops = [(each.title, None) for each in PAGES] + [(explore.PAGE.title, tab.title) for tab in TABS.values()]
    chance.shuffle(stops)
    due = {n * STEPS // len(stops): stop for n, stop in enumerate(stops)}
    for _ in range(20):  # so that Back stays within the app
        go(page, feature_path(FEATURE))
    with page.context.new_page() as fresh:
        for n in range(STEPS):
            if n in due:
                if page.get_by_role("dialog").count():
                    page.get_by_role("button", name="Close").click()
                title, tab = due[n]
                follow(page, title, "#menu")
                if tab:
                    follow(page, tab, "#tabs")
            trail.append(step(page, chance))
            try:
                drawn(page)
            except TimeoutError:
                state = page.locator("body").get_attribute("data-state")
                pytest.fail(f"{page.url} is {state} and not drawn after {trail[-10:]}")
            assert "The app failed" not in page.title(), (page.url, trail[-10:])
            if (n + 1) % STEPS_BETWEEN_CHECKS == 0:
                open_app(fresh, page.url, with_map=False)
                at_rest(fresh)
                page.bring_to_front()
                at_rest(page)
                walked, loaded = page.evaluate(_SCREEN), fresh.evaluate(_SCREEN)
                for part in walked:
                    assert walked[part] == loaded[part], f"{part} at {page.url} after {trail[-STEPS_BETWEEN_CHECKS:]}"


def violations(page):
    at_rest(page)
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    return [(page.url, each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"]) for each in found]


@pytest.mark.parametrize("path", [each.paths[0] for each in PAGES])
def test_axe_passes_on_the_page_and_each_of_its_views(page, path):
    go(page, path, source="sample/wide")
    found = violations(page)
    for title in page.locator('nav[aria-label="view"] a:not([aria-current])').all_text_contents():
        follow(page, title, 'nav[aria-label="view"]')
        found += violations(page)
    assert found == []


@pytest.mark.parametrize(
    ("path", "state"),
    [
        (feature_path(FEATURE), {"pick": "C.0", "only": "ADJ", "beside": "sample/wide/21"}),
        (feature_path(FEATURE), {"view": "joint", "context": 0}),
        ("/find", {"source": "sample/wide", "like": "It is *very [big]"}),
        ("/predict", {"source": "sample/wide", "text": "It is very late"}),
        ("/query", {"question": "passives"}),
        ("/nowhere", {}),
    ],
)
def test_axe_passes_on_what_a_page_opens(page, path, state):
    go(page, path, **state)
    assert violations(page) == []
