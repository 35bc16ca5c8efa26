"""Token spellings come back as text, and activations land on the right words."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntaxlens.loader import alignment
from syntaxlens.loader.spelling import Evidence, repair
from syntaxlens.parsing.parser import parse

TEXT = "it’s a café — 東京"
RAW = ["it", "âĢ", "Ļ", "s", "Ġa", "ĠcafÃ©", "ĠâĢĶ", "Ġæ", "Ŀ", "±", "äº", "¬"]
HALF = ["it", "âĢ", "Ļ", "s", " a", " cafÃ©", " —", " æ", "Ŀ", "±", "äº", "¬"]
PIECES = ["▁it", "’", "s", "▁a", "▁café", "▁—", "▁", "<0xE6>", "<0x9D>", "<0xB1>", "京"]
PLAIN = ["it", "’s", " a", " café", " —", " 東京"]
OTHER_BYTES = [*range(33), *range(127, 161), 173]


def verdict(*windows):
    evidence = Evidence()
    for tokens in windows:
        evidence.add(tokens)
    return evidence.verdict()


@pytest.mark.parametrize("tokens", [RAW, HALF, PIECES, PLAIN])
def test_each_spelling_is_detected_and_repaired(tokens):
    assert repair(tokens, verdict(tokens))[0].text == TEXT


@pytest.mark.parametrize(
    "tokens",
    [["a", " café"], ["é", "tat"], ["±", " 5"], ["Ġunju", " sħun"], ["a", " bar", " ▁▂▃", " chart"], ["x", " é", " y"]],
)
def test_real_text_is_not_taken_for_an_encoding(tokens):
    assert repair(tokens, verdict(tokens))[0].text == "".join(tokens)


def test_the_source_decides_for_a_window_that_cannot():
    cut = ["Ļ", "s", " there", "âĢ"]
    assert repair(cut, verdict(cut, HALF))[0].text == "\ufffds there\ufffd"


def test_circuit_tracers_escapes():
    assert repair(["it", "\\xe2\\x80", "\\x99", "s⏎", " a → \\x41"], "escaped")[0].text == "it’s\n a → \\x41"


def test_special_tokens_cut_the_text_and_vanish_at_its_ends():
    text, spans = repair(["<bos>", " One", "<eos>", "<bos>", " Two", " <", "s", ">", "<pad>"], "plain")
    assert text.text == "One<eos><bos> Two <s>"
    assert [text.text[start:end] for start, end in text.segments] == ["One", "Two <s>"]
    assert (spans[:, 0] < 0).tolist() == [True, False, True, True, False, False, False, False, True]


def activations(tokens, values, spelling):
    """The parsed tokens, and each one's activation."""
    text, spans = repair(tokens, spelling)
    parsed = parse("en_core_web_sm", [text])
    firings = pl.DataFrame({"feature": 0, "window": 0, "start": spans[:, 0], "end": spans[:, 1], "activation": values})
    found = alignment.token_firings(parsed, alignment.align(parsed, firings.filter(pl.col("activation") > 0)))
    return text, parsed, dict(found.select("i", "activation").rows())


@given(
    st.text(st.sampled_from("ab .,'’\n\té東😀Ġ▁") | st.characters(codec="utf-8"), min_size=1, max_size=40), st.data()
)
def test_any_text_in_any_byte_pieces_comes_back_with_each_activation_on_its_word(tail, data):
    text = f"A{tail}"
    encoded = text.encode()
    cuts = sorted({0, len(encoded)} | data.draw(st.sets(st.integers(0, len(encoded)))))
    spans = list(zip(cuts, cuts[1:], strict=False))  # noqa: RUF007
    spelled = [
        "".join(chr(256 + OTHER_BYTES.index(b) if b in OTHER_BYTES else b) for b in encoded[s:e]) for s, e in spans
    ]
    values = [float(data.draw(st.integers(0, 9))) if encoded[s:e].strip(b" ") else 0.0 for s, e in spans]

    repaired, parsed, found = activations(spelled, values, "bytes")

    assert repaired.text == text == "".join(t + " " * space for t, space in parsed.select("text", "space").rows())
    for i, start, word in parsed.select("i", "start", "text").rows():
        first = len(text[:start].encode())
        end = first + len(word.encode())
        overlapping = [
            v for (s, e), v in zip(spans, values, strict=True) if e - len(encoded[s:e].lstrip(b" ")) < end and e > first
        ]
        assert found.get(i, 0) == max(overlapping, default=0)


@pytest.mark.parametrize(
    ("tokens", "word"), [(["of", "▁", "4", "2"], "42"), (["of", "▁"], "of"), (["▁", "▁", "x"], " ")]
)
def test_a_firing_on_a_lone_space_is_not_lost(tokens, word):
    _, parsed, found = activations(tokens, [float(n == 1) for n in range(len(tokens))], "sentencepiece")
    assert [parsed["text"][i] for i in found] == [word]
