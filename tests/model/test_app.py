"""The app's use of the model, in a real browser."""

import sys
from pathlib import Path

from playwright.sync_api import expect

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import browser as tools

SLOW = 300_000  # milliseconds, since the model has to load


def test_predict_edit_and_probe(attached, tmp_path):
    with tools.served() as (url, _), tools.chromium() as browser:
        page, problems = browser.new_page(viewport=tools.SCREENS[0]), []
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        tools.open_app(page, f"{url}/feature/{attached}/865")

        page.get_by_role("link", name="Probe", exact=True).click()
        page.get_by_role("button", name="Cancel").click(timeout=SLOW)
        expect(page.locator(".job")).to_contain_text("Cancelled.", timeout=SLOW)
        page.get_by_role("button", name="Try again").click()
        expect(page.locator(".job progress")).to_be_visible(timeout=SLOW)
        page.get_by_role("link", name="Contexts", exact=True).click()  # while the model is at work
        expect(page.locator(".sentences a").first).to_be_visible(timeout=SLOW)

        page.get_by_role("link", name="Probe", exact=True).click()
        expect(page.locator(".verdict")).to_contain_text("follows the structure", timeout=SLOW)
        expect(page.locator("#views .listing")).to_contain_text("the negation removed")
        expect(page.locator("#picture canvas").first).to_be_attached(timeout=SLOW)
        page.screenshot(path=tmp_path / "probe.png")

        tools.show(page, f"{attached}/865", context=0)
        page.get_by_label("The sentence", exact=True).fill("The company will not sell")
        page.get_by_role("button", name="Run", exact=True).click()
        original, edited = (page.locator(".rerun > div").nth(n) for n in range(2))
        expect(edited.locator(".valued").last).to_have_text("sell16.3", timeout=SLOW)
        expect(original.locator(".valued").first).to_be_visible()
        page.screenshot(path=tmp_path / "edit.png")

        tools.go(page, "/predict", source=attached, text="The farmers near the river sold <b>")
        table = page.locator(".listing", has_text="The strongest features")
        expect(table.locator("tr", has_text="sold")).to_contain_text("314 10.4", timeout=SLOW)
        page.screenshot(path=tmp_path / "predict.png")
        assert problems == []
