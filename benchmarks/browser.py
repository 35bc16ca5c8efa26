"""Times the app in a real browser, and looks for labels that overlap.

    python benchmarks/browser.py SOURCE [--count 200] [--transports]

The source must be loaded in the present SYNTAXLENS_HOME. The browser tests use the same tools.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode, urljoin

import polars as pl
import psutil
import waitress
from dash import Input, Output, dcc
from playwright.sync_api import Browser, Page, ViewportSize, sync_playwright

import syntaxlens
from syntaxlens.common.feature_ids import index_of
from syntaxlens.dash_app.app import create_app
from syntaxlens.dash_app.framework import Size, routing
from syntaxlens.dash_app.framework.access import Access, home_token
from syntaxlens.dash_app.framework.address import feature_path
from syntaxlens.store.database import connect

VIEWS = ("merged", "tree", "joint", "contexts")
SCREENS: list[ViewportSize] = [{"width": 1280, "height": 720}, {"width": 1920, "height": 1080}]

_IS_DRAWN = """() => document.body.dataset.state === "shown"
    && [...document.querySelectorAll(".picture")].every((picture) => picture.dataset.drawn)"""
_HAS_MAP = """() => Boolean(document.querySelector("#map canvas")?.map)"""
_UNTIL = """async (...tests) => {
    do await new Promise(requestAnimationFrame); while (!tests.every((test) => test()));
    await new Promise((painted) => setTimeout(painted));
    return performance.now();
}"""
# What a click on a point calls. A real pointer could not single out one among thousands.
_CLICK = f"""async (index) => {{
    const start = performance.now();
    document.querySelector("#map canvas").map.choose(index);
    return await ({_UNTIL})(() => location.pathname.endsWith("/" + index), {_IS_DRAWN}) - start;
}}"""
# Asks for a feature through a Dash callback or through /_show, and waits until its picture is drawn.
_FETCH = f"""async ([asked, feature, throughDash]) => {{
    const [start, setProps] = [performance.now(), window.dash_clientside.set_props];
    if (throughDash) setProps("asked", {{ data: asked }});
    else for (const entry of Object.entries((await syntaxlens.post("/_show", asked)).props)) setProps(...entry);
    return await ({_UNTIL})(() => document.querySelector("#picture")?.dataset.drawn?.startsWith(feature + " ")) - start;
}}"""
_FAULTS = """() => [...document.querySelectorAll(".picture")].flatMap((frame) => {
    frame.reveal();
    const cy = frame.querySelector(".canvas")._cyreg.cy;
    const [dx, dy] = [cy.pan().x + frame.scrollLeft, cy.pan().y + frame.scrollTop];
    const SLACK = 2;  // what Cytoscape adds around the text that it has measured
    const faults = [];
    const labels = cy.elements("[label]").map((element) => {
        element.boundingBox();
        const box = element._private.labelBounds[element.isNode() ? "main" : "target"];
        const text = element.data("label");
        const [x1, x2, y1, y2] = [box.x1 + SLACK, box.x2 - SLACK, box.y1 + SLACK, box.y2 - SLACK];
        if (!(x2 >= x1 && y2 > y1)) faults.push(`not measured: ${text}`);
        if (element.numericStyle("font-size") * cy.zoom() < 11) faults.push(`small: ${text}`);
        if (element.isNode() && cy.renderer().getLabelText(element) !== text) faults.push(`shortened: ${text}`);
        if (x1 + dx < 0 || y1 + dy < 0 || x2 + dx > frame.scrollWidth || y2 + dy > frame.scrollHeight) {
            faults.push(`cut off: ${text}`);
        }
        return { text, x1, x2, y1, y2 };
    }).sort((a, b) => a.y1 - b.y1);
    labels.forEach((a, n) => {
        for (let m = n + 1; m < labels.length && labels[m].y1 < a.y2; m++) {
            if (a.x1 < labels[m].x2 && labels[m].x1 < a.x2) faults.push(`overlap: ${a.text} and ${labels[m].text}`);
        }
    });
    return labels.length ? faults : ["no labels"];
})"""


@contextmanager
def served(name: str = "serve", **options: Any) -> Iterator[tuple[str, psutil.Popen]]:
    """The app's URL, without the token, and its process. The options are those of `subprocess.Popen`."""
    command = [sys.executable, "-m", "syntaxlens", name, "--port", "0", "--no-browser"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            said = ""
            while not (url := re.search(r"http://[^/\s]+", said)):
                assert process.stderr
                if not (line := process.stderr.readline()):
                    raise RuntimeError(f"The app did not start:\n{said}")
                said += line
            yield url[0], process
        finally:
            process.terminate()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on PATH, else Playwright's."""
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def firefox() -> Iterator[Browser]:
    """The one on PATH. Playwright drives a stock Firefox through WebDriver BiDi."""
    with sync_playwright() as playwright:
        path = shutil.which("firefox-esr") or shutil.which("firefox")
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)


def drawn(page: Page) -> None:
    page.wait_for_function(_IS_DRAWN)


def sign_in(page: Page, url: str) -> None:
    """Get the cookie that the printed link gives."""
    page.request.get(urljoin(url, "/"), params={"token": home_token()}, max_redirects=0)


def open_app(page: Page, url: str, *, with_map: bool = True) -> float:
    """Load the page afresh. Returns the milliseconds until the feature and all the map's points were drawn."""
    sign_in(page, url)
    page.goto(url, wait_until="commit")
    page.wait_for_function(f"() => ({_HAS_MAP})() && ({_IS_DRAWN})()" if with_map else _IS_DRAWN)
    return float(page.evaluate(f"() => ({_UNTIL})()"))


def show(page: Page, feature: str, **settings: Any) -> None:
    go(page, feature_path(feature), **settings)


def go(page: Page, path: str, **settings: Any) -> None:
    """Go to an address within the open app, as Back and Forward do."""
    step = "(url) => { history.pushState(null, '', url); dispatchEvent(new Event('popstate')); }"
    page.evaluate(step, f"{path}?{urlencode(settings)}")
    drawn(page)


def faults(page: Page) -> list[str]:
    """Labels, as Cytoscape has measured them, that overlap, are cut off or are under 11 px."""
    return list(page.evaluate(_FAULTS))


def measure(source: str, count: int = 200) -> dict[str, Any]:
    """Times are in milliseconds. Every view gets its own random features, so that none comes from the app's cache."""
    table = syntaxlens.features(source)
    features = table.filter(table["contexts"] > 0)["feature"].to_list()
    figures: dict[str, Any] = {"source": source, "points": len(features), "count": min(count, len(features))}
    found: list[str] = []
    with served() as (url, _), chromium() as browser:
        loads = []
        for _ in range(4):
            page = browser.new_page(viewport=SCREENS[0])  # with an empty cache
            page.wait_for_timeout(1000)  # for the browser to finish opening the window
            loads.append(round(open_app(page, url + feature_path(random.choice(features)))))
            page.close()
        figures |= {"first_page_cold_server_ms": loads[0], "first_page_ms": statistics.median(loads[1:])}
        page = browser.new_page()
        page.on("pageerror", lambda error: found.append(f"error: {error}"))
        open_app(page, url + feature_path(features[0]))
        for view in VIEWS:
            times, chosen = [], random.sample(features, figures["count"])
            for screen, half in zip(SCREENS, (chosen[::2], chosen[1::2]), strict=True):
                page.set_viewport_size(screen)
                show(page, features[0], view=view)
                page.wait_for_timeout(1000)  # for the map to take its new size
                for feature in half:
                    times.append(page.evaluate(_CLICK, index_of(feature)))
                    found += [f"{feature} {view}: {fault}" for fault in faults(page)]
            times.sort()
            figures[view] = {
                "median_ms": round(statistics.median(times)),
                "p95_ms": round(times[len(times) * 19 // 20]),
            }
    return figures | {"overlaps": len(found), "faults": found[:20]}


def transports(source: str, count: int = 40) -> dict[str, Any]:
    """The median milliseconds from asking for a feature to seeing it, through `/_show` and through a Dash callback.

    Both carry the same answers, in turns, and the server has each feature in its cache.
    """
    db, screen = connect(), Size(**SCREENS[0])
    features = syntaxlens.features(source).filter(pl.col("contexts") > 0)["feature"].sample(count, seed=0).to_list()
    first = routing.respond(db, feature_path(features[0]), screen, [])
    changed = routing.respond(db, feature_path(features[1]), screen, first["shown"])["props"]
    outputs = [(component, name) for component, props in changed.items() for name in props]
    app = create_app(db, Access.of("127.0.0.1", 0))
    app.layout.children.append(dcc.Store(id="asked"))

    @app.callback([Output(*each) for each in outputs], Input("asked", "data"), prevent_initial_call=True)
    def respond(asked: dict[str, Any]) -> list[Any]:
        props = routing.respond(db, asked["url"], screen, asked["shown"])["props"]
        return [props[component][name] for component, name in outputs]

    server = waitress.create_server(app.server, host="127.0.0.1", port=0, threads=8)
    threading.Thread(target=server.run, daemon=True).start()
    figures = {}
    with chromium() as browser:
        page = browser.new_page(viewport=SCREENS[0])
        for view in "merged", "tree", "joint":
            urls = [f"{feature_path(feature)}?view={view}" for feature in features]
            open_app(page, f"http://127.0.0.1:{server.effective_port}{urls[0]}")
            shown = routing.respond(db, urls[0], screen, [])["shown"]
            times: dict[str, list[float]] = {"show_ms": [], "callback_ms": []}
            for turn in 0, 1:  # each feature goes once by either way
                for n in range(1, len(features)):
                    routing.respond(db, urls[n], screen, shown)
                    asked, through_dash = {"url": urls[n], "screen": list(screen), "shown": shown}, n % 2 == turn
                    taken = page.evaluate(_FETCH, [asked, features[n], through_dash])
                    times["callback_ms" if through_dash else "show_ms"].append(taken)
            figures[view] = {way: round(statistics.median(each)) for way, each in times.items()}
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--count", type=int, default=200, help="features for each view")
    parser.add_argument("--transports", action="store_true", help="time /_show against a Dash callback instead")
    arguments = parser.parse_args()
    result = (transports if arguments.transports else measure)(arguments.source, arguments.count)
    print(json.dumps(result, indent=2, ensure_ascii=False))
    sys.exit(1 if result.get("overlaps") else 0)
