"""The table of settings decides what a change resets, in Python and in the browser alike."""

import random

import pytest

from syntaxlens.dash_app.framework import Address
from syntaxlens.dash_app.framework.address import feature_path, to_feature
from syntaxlens.dash_app.framework.settings import SETTINGS
from syntaxlens.dash_app.pages import PAGES


def test_every_setting_that_is_read_or_reset_is_declared():
    read = {name for page in PAGES for part in page.parts for name in part.reads if not name.startswith("$")}
    reset = {name for setting in SETTINGS.values() for name in setting.resets}
    assert (read | reset) - {"screen", "notes"} <= SETTINGS.keys()
    with pytest.raises(KeyError):
        Address()["undeclared"]


def test_only_a_feature_of_another_source_resets_the_map():
    address = Address.parse("/feature/a/b/1?zoom=0_1_0_1&pick=unexplained&colour=kind")
    assert address.changed(to_feature("a/b/2")).settings == {"zoom": "0_1_0_1", "colour": "kind"}
    assert address.changed(to_feature("a/c/2")).settings == {"colour": "kind"}


def test_the_browser_changes_an_address_as_python_does(page):
    chance, names = random.Random(0), sorted(SETTINGS.keys() - {"path"})
    paths = ["/", "/find", feature_path("a/b/1"), feature_path("a/b/2"), feature_path("é %/1")]
    cases = []
    for _ in range(500):
        before = Address(chance.choice(paths), dict.fromkeys(chance.sample(names, 20), "a/b"))
        changes = {name: chance.choice([None, "", 0, 50, "a/b", "é %"]) for name in chance.sample(names, 2)}
        changes |= chance.choice([{}, {}, {"path": chance.choice(paths)}, {"fresh": 1}])
        cases.append((before, changes))
    script = "(cases) => cases.map(([url, changes]) => syntaxlens.changed(changes, new URL(url, location)))"
    after = page.evaluate(script, [[str(before), changes] for before, changes in cases])
    assert list(map(Address.parse, after)) == [before.changed(changes) for before, changes in cases]
