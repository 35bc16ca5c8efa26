"""Token spellings come back as text, and activations land on the right words."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntaxlens.loader.prepare import special_tokens
from syntaxlens.loader.prepare.spelling_votes import SpellingVotes
from syntaxlens.loader.readers.detokenize import detokenize
from syntaxlens.parsing import alignment
from syntaxlens.parsing.columns import FOLLOWS, WRITTEN
from syntaxlens.parsing.parser import parse

TEXT = "it’s a café — 東京"
RAW = ["it", "âĢ", "Ļ", "s", "Ġa", "ĠcafÃ©", "ĠâĢĶ", "Ġæ", "Ŀ", "±", "äº", "¬"]
HALF = ["it", "âĢ", "Ļ", "s", " a", " cafÃ©", " —", " æ", "Ŀ", "±", "äº", "¬"]
PIECES = ["▁it", "’", "s", "▁a", "▁café", "▁—", "▁", "<0xE6>", "<0x9D>", "<0xB1>", "京"]
PLAIN = ["it", "’s", " a", " café", " —", " 東京"]
WORDPIECE = ["[CLS]", "the", "port", "##er", "didn", "'", "t", "(", "yet", ")", "pay", "$", "5", ",", "sir", "."]
OTHER_BYTES = [*range(33), *range(127, 161), 173]


def verdict(*windows):
    """The spelling of the first window, in a source of them all."""
    return votes(*windows).spelling_of(windows[0])


def votes(*windows):
    found = SpellingVotes()
    for tokens in windows:
        found.add_window(tokens)
    return found


@pytest.mark.parametrize("tokens", [RAW, HALF, PIECES, PLAIN])
def test_each_spelling_is_detected_and_repaired(tokens):
    assert detokenize(tokens, verdict(tokens))[0].text == TEXT


@pytest.mark.parametrize(
    "tokens",
    [["a", " café"], ["é", "tat"], ["±", " 5"], ["Ġunju", " sħun"], ["a", " bar", " ▁▂▃", " chart"], ["x", " é", " y"]],
)
def test_real_text_is_not_taken_for_an_encoding(tokens):
    assert detokenize(tokens, verdict(tokens))[0].text == "".join(tokens)


def test_the_source_decides_for_a_window_that_cannot():
    unclear = ["a", " cafÃ©"]
    assert detokenize(unclear, verdict(unclear, HALF))[0].text == "a café"
    assert detokenize(unclear, verdict(unclear, PLAIN, PLAIN))[0].text == "a cafÃ©"


@pytest.mark.parametrize("majority", [RAW, HALF, PIECES, PLAIN, WORDPIECE])
def test_spellings_can_be_mixed_in_one_source(majority):
    windows = [(RAW, TEXT), (HALF, TEXT), (PIECES, TEXT), (PLAIN, TEXT), (["a", " café"], "a café")]
    for tokens, text in [*windows, (WORDPIECE, "the porter didn't (yet) pay $5, sir.")]:
        assert detokenize(tokens, verdict(tokens, *[majority] * 5), special_tokens.among(tokens))[0].text == text


@pytest.mark.parametrize(
    "tokens",
    [
        ["Ļ", "s", " there", "âĢ"],
        ["<0x99>", "s", "▁there", "<0xE2>", "<0x80>"],
        ["\ufffd", "s", " there", "\ufffd", "\ufffd"],
        ["\ude00", "s", " there", "\ud83d"],
    ],
)
def test_a_character_that_the_window_cuts_leaves_no_fragment(tokens):
    text, spans = detokenize(tokens, verdict(tokens, HALF))
    assert text.text == "s there"
    assert [text.text[start:end] for start, end in spans if start >= 0] == ["s", "there"]


def test_an_apostrophe_that_decoding_lost_comes_back_and_other_replacement_characters_stay():
    assert detokenize(["it", "\ufffd", "\ufffd", "s", " a", " \ufffd", " b"], "plain")[0].text == "it’s a \ufffd b"


def test_pieces_that_are_left_among_decoded_tokens_are_read():
    tokens = ["if", " x", ":", "<0x0A>", "▁▁▁▁", "return", " a", "▁b"]
    assert detokenize(tokens, verdict(tokens, PLAIN, PLAIN))[0].text == "if x:\n    return a b"


def test_wordpiece_windows_without_marks_follow_their_source():
    bare = ["the", "box", "was", "too", "heavy"]
    assert detokenize(bare, verdict(bare, WORDPIECE, PLAIN))[0].text == "the box was too heavy"
    assert not votes(bare, WORDPIECE).lost_spaces()
    assert verdict(["[CLS]", "æĿ", "±", "äº", "¬", "[SEP]"]) == "bytes"  # as ModernBERT has it


def test_lost_spaces_are_told_from_text_that_has_none():
    lost = ["<s>", "The", "box", "was", "too", "heavy", "for", "the", "port", "er", "."]
    assert "lost their spaces" in votes(lost).lost_spaces()
    assert "lost their spaces" in votes(lost, PLAIN, PLAIN, PLAIN).lost_spaces()
    assert "lost their spaces" in votes([*lost, "\n", " ", *lost[1:]]).lost_spaces()
    assert "lost their spaces" in votes(["Die", "Kiste", "war", "zu", "schwer", "für", "den", "Träger"]).lost_spaces()
    assert "lost their spaces" in votes(*[["It", "was", "big", "."]] * 5).lost_spaces()
    url = ["http", "://", "www", ".", "ex", "ample", ".", "org", "/", "the", "-", "box", "/", "in", "dex"]
    for tokens in ["東京", "は", "大きい", "都市", "です", "。"], url, ["un", "bel", "iev", "able"]:
        assert not votes(tokens).lost_spaces()


def test_the_markers_of_chat_models_are_special_and_tags_are_text():
    markers = """<SPECIAL_12> </think> <|im_start|> <|reserved_special_token_3|> <｜User｜> <start_of_turn> <unused7>
        <tool_call> </tool_response> [INST] [/INST] [TOOL_CALLS] <|channel|> <|turn> <turn|> [gMASK] <sop> ◁think▷
        <seed:think> [|user|] <BOS_TOKEN> <extra_id_0> [MASK] <s> ]~b]"""
    text = "<div> </b> <table> <h1> <br> <T> <|> <> [1] [sic] [] [A] think >"
    assert special_tokens.among([*markers.split(), *text.split()]) == set(markers.split())
    assert special_tokens.among(text.split(), frozenset(["<T>"])) == {"<T>"}


def test_circuit_tracers_escapes():
    assert detokenize(["it", "\\xe2\\x80", "\\x99", "s⏎", " a → \\x41"], "escaped")[0].text == "it’s\n a → \\x41"


def test_special_tokens_cut_the_text_and_vanish_at_its_ends():
    tokens = ["<bos>", " One", "<eos>", "<bos>", " Two", " <", "s", ">", "<pad>"]
    text, spans = detokenize(tokens, "plain", special_tokens.among(tokens))
    assert text.text == "One<eos><bos> Two <s>"
    assert [text.text[start:end] for start, end in text.segments] == ["One", "Two <s>"]
    assert (spans[:, 0] < 0).tolist() == [True, False, True, True, False, False, False, False, True]


def activations(tokens, values, spelling):
    """The parsed tokens, and each one's activation."""
    text, spans = detokenize(tokens, spelling)
    parsed = parse("en_core_web_sm", [text])
    firings = pl.DataFrame({"feature": 0, "window": 0, "start": spans[:, 0], "end": spans[:, 1], "activation": values})
    found = alignment.token_firings(parsed, alignment.align(parsed, firings.filter(pl.col("activation") > 0)))
    return text, parsed, dict(found.select("i", "activation").rows())


@given(
    st.text(st.sampled_from("ab .,'’\n\t\xa0é東😀Ġ▁") | st.characters(codec="utf-8"), min_size=1, max_size=40),
    st.data(),
)
def test_any_text_in_any_byte_pieces_comes_back_with_each_activation_on_its_word(tail, data):
    text = f"A{tail}".rstrip("\ufffd")
    encoded = text.encode()
    cuts = sorted({0, len(encoded)} | data.draw(st.sets(st.integers(0, len(encoded)))))
    spans = list(zip(cuts, cuts[1:], strict=False))  # noqa: RUF007
    spelled = [
        "".join(chr(256 + OTHER_BYTES.index(b) if b in OTHER_BYTES else b) for b in encoded[s:e]) for s, e in spans
    ]
    values = [float(data.draw(st.integers(0, 9))) if encoded[s:e].strip(b" ") else 0.0 for s, e in spans]

    repaired, parsed, found = activations(spelled, values, "bytes")

    assert repaired.text == text == "".join(parsed.select(WRITTEN).to_series())
    assert parsed.select(FOLLOWS).to_series()[1:].all()
    for i, start, word, spacing in parsed.select("i", "start", "text", pl.col("spacing").shift(1)).rows():
        assert text[start : start + len(word)] == word
        first = len(text[: start - len(spacing or "")].encode())  # odd spacing is part of the word that it leads into
        end = len(text[: start + len(word)].encode())
        overlapping = [
            v for (s, e), v in zip(spans, values, strict=True) if e - len(encoded[s:e].lstrip(b" ")) < end and e > first
        ]
        assert found.get(i, 0) == max(overlapping, default=0)


@pytest.mark.parametrize(
    ("tokens", "word"),
    [
        (["of", "▁", "4", "2"], "42"),
        (["of", "▁"], "of"),
        (["▁", "▁", "x"], " "),
        (["too", "▁", "▁", "▁big"], "big"),
        (["too", "\xa0", "big"], "big"),
    ],
)
def test_a_firing_on_a_lone_space_is_not_lost(tokens, word):
    _, parsed, found = activations(tokens, [float(n == 1) for n in range(len(tokens))], "sentencepiece")
    assert [parsed["text"][i] for i in found] == [word]
