"""The Grammar page and tab show the numbers that the library gives, and examples that are what they claim to be."""

import re

import polars as pl
import pytest
from browser import drawn, faults, go, show
from gestures import choose, follow, lit, settings
from playwright.sync_api import expect

import syntaxlens
from syntaxlens.common.feature_ids import index_of
from syntaxlens.dash_app.construction_groups import group_of
from syntaxlens.dash_app.framework import Size, as_json, routing

NARROW = "sample/narrow"
IN_SUBJECT = "[_] INSIDE (_ <nsubj _)"
# A line's text, with the brackets that the style sheet draws.
BRACKETED = """(lines) => lines.map((line) => {
    const copy = line.cloneNode(true);
    for (const mark of copy.querySelectorAll(".bracket")) mark.textContent = mark.matches(".opens") ? "⟦" : "⟧";
    return copy.querySelector(".before").textContent + copy.querySelector(".after").textContent;
})"""


def rates(row):
    return f"{row['inside']:.2f} / {row['outside']:.2f}"


def test_from_the_catalogue_to_the_same_word_on_both_sides(page):
    found = syntaxlens.grammar(NARROW).filter(construction="verb-of-relative-clause").to_dicts()
    go(page, "/grammar", source=NARROW, **{"with": "sample/wide"})
    expect(page.locator(".catalogue table").first.locator("th")).to_contain_text(["Agreement", NARROW, "sample/wide"])
    cell = page.get_by_role("row").filter(has_text="Verb of relative clause").locator("td").nth(1)
    expected = [f"{index_of(row['feature'])}{rates(row)}{row['text']}" for row in found]
    assert cell.locator(".best").all_text_contents() == expected
    cell.get_by_role("link").first.click()
    drawn(page)
    assert settings(page) == {"view": "grammar", "construction": found[0]["pattern"]}
    expect(page.locator("#views .lead")).to_have_text("A verb that heads a relative clause")
    assert page.locator("#views .figures b").all_text_contents()[:2] == [
        f"{found[0][side]:.0%}" for side in ("inside", "outside")
    ]
    pairs = page.locator(".pair").all()
    assert len(pairs) >= 3
    for pair in pairs:
        assert len({word.lower() for word in pair.locator("b").all_text_contents()}) == 1
        firing, silent = pair.locator(".line").all()
        assert (firing.locator("mark").count(), silent.locator("mark, .bracket").count()) == (1, 0)
    page.keyboard.press("j")
    expect(page).not_to_have_url(re.compile("construction"))


def test_a_pattern_and_a_control_of_ones_own(page):
    go(page, "/grammar", source=NARROW)
    page.get_by_label("A pattern").fill("[NOUN] <nsub _")
    page.get_by_role("button", name="Contrast").click()
    expect(page.get_by_role("alert").filter(has_text="Did you mean nsubj")).to_be_visible()
    page.get_by_label("A pattern").fill("[NOUN] <nsubj _")
    page.get_by_label("Against").fill("[NOUN] <dobj _")
    page.get_by_role("button", name="Contrast").click()
    found = syntaxlens.contrast("[NOUN] <nsubj _", NARROW, against="[NOUN] <dobj _").head(50).to_dicts()
    expect(page.locator("#body .rates")).to_have_text(list(map(rates, found)))
    page.locator("#body td a").first.click()
    expect(page.locator("#views .figures b").nth(1)).to_have_text(f"{found[0]['outside']:.0%}")
    follow(page, "Its other features")
    follow(page, "All constructions")
    expect(page.locator(".catalogue")).to_be_visible()


@pytest.fixture(scope="module")
def planted(db):
    """Feature 0 fires on the last word of a subject, and feature 1 has two contexts."""
    rows = []
    for n in range(36):
        a, b, c = (
            ["dog", "teacher", "farmer", "doctor", "horse", "king"][(n + k + k * (n // 6)) % 6] for k in range(3)
        )
        tokens = f"In {1900 + n} the friend of the {a} saw the {b} near the <b>{c} .".split()
        values = [5.0 * (i == 6) for i in range(len(tokens))]
        rows.append({"feature": 0, "tokens": [f" {token}" for token in tokens], "values": values})
    syntaxlens.load([*rows, *(row | {"feature": 1} for row in rows[:2])], source="test/planted", replace=True)
    yield "test/planted"
    syntaxlens.remove("test/planted")


def test_the_phrase_is_bracketed_in_pairs_contexts_and_joint_trees(page, planted):
    show(page, f"{planted}/0", view="grammar", construction=IN_SUBJECT)
    for pair in page.locator(".pair").all():
        word = pair.locator("p b").text_content()
        firing, silent = pair.locator(".line").evaluate_all(BRACKETED)
        assert f"⟦the friend of the {word}⟧ saw" in firing and "⟦" not in silent and "<b>" in silent
        assert "saw" in pair.locator(".line .before").last.text_content()
    expect(page.locator(".pair p").first).to_contain_text("fires on 6 of 6 inside, and 0 of")
    follow(page, "Contexts", "#tabs")
    lines = page.locator("#views .sentences a").evaluate_all(BRACKETED)
    assert len(lines) == 36 and all("⟦the friend of the " in line and "⟧ saw" in line for line in lines)
    follow(page, "Joint trees", "#tabs")
    row = page.evaluate("""() => document.querySelector("#picture .canvas")._cyreg.cy.nodes()
        .filter((node) => /^0[ :]/.test(node.id())).sort((a, b) => a.position("x") - b.position("x"))
        .map((node) => node.data("label")).join(" ")""")
    assert re.fullmatch(r"… \[ the friend of the \w+ \] saw …", row) and faults(page) == []


def test_a_feature_without_a_construction_says_why(page, planted):
    show(page, f"{planted}/1", view="grammar")
    expect(page.locator("#views")).to_contain_text("no construction.With 2 contexts, there are too few")
    show(page, f"{planted}/1", view="grammar", construction=IN_SUBJECT)
    expect(page.locator("#views")).to_contain_text("The data cannot tell")
    show(page, syntaxlens.features("sample/wide", kind="word")["feature"][0], view="grammar")
    expect(page.locator("#views")).to_contain_text("This feature has no construction")
    expect(page.locator("#headlines .construction")).to_have_count(0)


def test_the_headline_and_the_map_show_constructions(page):
    features = syntaxlens.features(NARROW, sort="syntax_score").drop_nulls("construction")
    best = features.row(0, named=True)
    show(page, best["feature"])
    line = page.locator("#headlines .construction")
    expect(line).to_contain_text(f"{best['inside']:.0%} inside, {best['outside']:.0%} outside ({best['rates_text']})")
    line.get_by_role("link").click()
    expect(page.locator("#views .figures b").first).to_have_text(f"{best['inside']:.0%}")
    choose(page, "Colour", "Colour: construction")
    group = page.locator("#legend a").nth(1).text_content()
    follow(page, group, "#legend")
    members = features.filter(pl.Series(list(map(group_of, features["construction"]))) == group)["feature"]
    assert lit(page) == sorted(map(index_of, members)) != []


@pytest.mark.parametrize(
    ("construction", "group"),
    [
        ("[NOUN] ENDS (dog <++nsubj|nsubjpass _)", "at the end of a subject"),
        ("[_] INSIDE (_ <--_ (_ <nsubj _))", "inside a subject"),
        ("[VERB&tag:VBD] >--nsubj he", "past-tense verb"),
        ("[be] >--nsubj reason", "with a subject"),
        ("[NOUN] <++nsubj _", "a subject"),
        ('[_] BETWEEN "(" ")"', "in round brackets"),
    ],
)
def test_constructions_are_grouped_by_their_main_part(construction, group):
    assert group_of(construction) == group


def test_the_page_reads_the_users_folder_and_names_a_bad_file(db, sample, tmp_path, monkeypatch):
    def shown():
        answer = routing.respond(db, f"/grammar?source={NARROW}", Size(1280, 720), [])
        return as_json(answer).get_data(as_text=True)

    monkeypatch.setenv("SYNTAXLENS_CATALOGUE", str(tmp_path))
    (tmp_path / "my-clause.toml").write_text("pattern = '[AUX] <relcl _'")
    best = syntaxlens.grammar(NARROW).row(0, named=True)
    assert best["construction"] == "my-clause" and "My clause" in shown() and rates(best) in shown()
    (tmp_path / "my-clause.toml").write_text("pattern = '[AUX'")
    assert "my-clause.toml, `pattern`: A `]` is missing" in shown()
