"""What the browser tests do to a page, and read from it."""

import re
import tempfile
from base64 import b64decode
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from browser import drawn
from playwright.sync_api import expect

FEATURE = "sample/wide/100"
PLOT = "document.querySelector('#map canvas')"


def settings(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def points(page):
    """Each lit feature's place on the screen."""
    return page.evaluate(f"""() => {{
        const {{ groups, to }} = {PLOT}.map, box = {PLOT}.getBoundingClientRect();
        return groups.filter((group) => group.name).flatMap((group) => group.index.map((index, n) =>
            [index, box.x + to.x(group.x[n]), box.y + to.y(group.y[n])]));
    }}""")


def nodes(page, picture="picture"):
    drawn(page)
    return page.evaluate(
        """(id) => {
            document.getElementById(id).reveal();
            const canvas = document.querySelector(`#${id} .canvas`), box = canvas.getBoundingClientRect();
            return canvas._cyreg.cy.nodes("[changes]").map((node) =>
                ({ ...node.data(), at: [box.x + node.renderedPosition().x, box.y + node.renderedPosition().y] }));
        }""",
        picture,
    )


def click_node(page, label, picture="picture"):
    before = page.url
    page.mouse.click(*next(node["at"] for node in nodes(page, picture) if re.fullmatch(label, node["label"])))
    expect(page).not_to_have_url(before)
    drawn(page)


def drag(page, *corners):
    """Through corners given as shares of the map."""
    box = page.locator("#map canvas").bounding_box()
    for n, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        if n == 0:
            page.mouse.down()
    page.mouse.up()
    return box


def listed(page):
    drawn(page)
    return int(page.locator("#summary h2").text_content().split()[0])


def download(page, within, name):
    control = page.locator(within).get_by_text(name, exact=True)
    if page.context.browser.browser_type.name == "firefox" and not control.get_attribute("href"):
        return _blob(page, control)
    with page.expect_download() as event:
        control.click()
    return event.value.path()


def _blob(page, control):
    """The file that a button makes in the browser. Playwright gets no download event for it from Firefox."""
    page.evaluate("""() => {
        window.saved = new Promise((resolve) => {
            HTMLAnchorElement.prototype.click = function () {
                delete HTMLAnchorElement.prototype.click;
                resolve(fetch(this.href).then((response) => response.bytes()));
            };
        });
    }""")
    control.click()
    file = Path(tempfile.mkdtemp(), "saved")
    file.write_bytes(b64decode(page.evaluate("async () => (await saved).toBase64()")))
    return file


def lit(page):
    """The indexes of the features that the map lights."""
    drawn(page)
    page.evaluate("async () => { for (const _ of [0, 1]) await new Promise(requestAnimationFrame); }")
    return sorted(index for index, _, _ in points(page))


def follow(page, name, within="body"):
    page.locator(within).get_by_role("link", name=name, exact=True).first.click()
    drawn(page)


def choose(page, menu, option):
    page.locator(f'input[aria-label="{menu}"]').click()
    page.get_by_role("listbox").get_by_role("option", name=option, exact=True).click()
    drawn(page)


def search(page, query):
    page.get_by_label("Search the features").fill(query)
    page.get_by_label("Search the features").press("Enter")
    page.wait_for_function("() => new URLSearchParams(location.search).has('q')")
    drawn(page)


def lasso(page, top=0.01, bottom=0.5):
    before = page.url
    page.get_by_role("button", name="Lasso").click()
    drag(page, (0.01, top), (0.99, top), (0.99, bottom), (0.01, bottom))
    expect(page).not_to_have_url(before)
    page.get_by_role("button", name="Zoom", exact=True).click()
    drawn(page)
