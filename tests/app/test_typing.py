"""What is typed is what is searched."""

import pytest
from browser import drawn, go
from gestures import listed, lit, search, settings
from playwright.sync_api import expect

import syntaxlens
from syntaxlens.common.feature_ids import index_of


def find(page, query):
    go(page, "/find", source="sample/wide")
    page.locator("#head input").fill(query)
    page.locator("#head input").press("Enter")
    drawn(page)


@pytest.mark.parametrize("query", ["[ADJ] >advmod *", "The [NOUN", "It is [very good]", "It is * very [good]"])
def test_find_refuses_what_the_command_line_refuses(page, query):
    with pytest.raises(syntaxlens.InputError) as refusal:
        syntaxlens.find(query, "sample/wide")
    find(page, query)
    assert page.locator(".problem").text_content() == str(refusal.value)


def test_a_sentence_without_a_star_is_a_pattern_until_the_reader_says_otherwise(page):
    find(page, "At the same [time]")
    expect(page.locator("#body tbody tr")).to_have_count(len(syntaxlens.find("At the same [time]", "sample/wide")))
    find(page, "It was very [heavy] to lift.")
    page.get_by_role("link", name="Read it as an example sentence").click()
    drawn(page)
    assert settings(page)["q"] == "[ADJ]"


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("She *doesn't [go] home", ["do", "not"]),
        ("It is a *very good* [plan].", ["good", "very"]),
        ("It is *very, very [good].", ["very"]),
        ("It is a *well-known [fact]", ["-", "know", "well"]),
    ],
)
def test_an_example_is_used_whole(sample, sentence, words):
    assert syntaxlens.like(sentence, "sample/wide").lemmas() == words


@pytest.mark.parametrize(
    "sentence",
    ["It is [very good]", "It is * very [good]", "It is very* [good]", "It is [good", "I [don't] go", "[] a"],
)
def test_an_example_that_would_lose_a_mark_is_refused(sample, sentence):
    with pytest.raises(syntaxlens.InputError):
        syntaxlens.like(sentence, "sample/wide")


@pytest.mark.parametrize(
    "marked", ["[VERB] >nsubjpass _ >^nsub _", '[VERB] >dobj ">nsub" >dobj|^nsub _', "[ADJ] > ^very", "[ADJ] > ^very _"]
)
def test_the_caret_is_at_the_mistake(sample, marked):
    with pytest.raises(syntaxlens.InputError) as refusal:
        syntaxlens.find(marked.replace("^", ""), "sample/wide")
    assert refusal.value.position == marked.index("^")


def test_the_search_box_finds_what_the_screen_shows(page):
    search(page, "was")
    assert lit(page) == sorted(map(index_of, syntaxlens.find('[lower:"was"]', "sample/wide")["feature"]))
    for query, feature in {"still ANY": "wide/5047", "#5958": "wide/5958", "sample/narrow/927": "narrow/927"}.items():
        search(page, query)
        expect(page.locator("#headlines")).to_contain_text(f"sample/{feature} ")
        assert listed(page) == 1


def test_predict_reads_all_of_a_text_with_its_line_breaks(page):
    text = "A Title\n\nIt was too late to go,\nso I stayed home.\n" * 55 + "It is very good"
    expected = syntaxlens.predict("sample/wide", text).group_by("start", maintain_order=True).len()["len"]
    go(page, "/predict", source="sample/wide")
    for written in text, "word " * 2500:
        page.get_by_label("Any English text").fill(written)
        page.get_by_role("button", name="Predict").click()
        drawn(page)
        assert page.locator("textarea").input_value() == written
        if written == text:
            assert page.locator(".predicted a small").all_text_contents() == list(map(str, expected))
    expect(page.locator(".problem")).to_contain_text("12,500 characters")
