"""`attach`, `run`, `probe` and `pairs`."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
import torch
from sae_lens import SAE
from scipy import stats

import syntaxlens
from syntaxlens import InputError
from syntaxlens.model import weights

# The feature, its activation on the first sentence's last word, and a sentence on whose last word it is silent.
PAIRS = [
    (314, 10.4, "The farmers near the river sold", "The farmer near the rivers sold"),
    (1133, 6.6, "A photograph of the children in", "She took a photograph of the children in"),
    (1123, 12.1, "When the teacher opened the big door", "Then the teacher opened the big door"),
    (865, 16.3, "The company will not sell", "The company, not the bank, will sell"),
    (75, 6.9, "He said that the window", "He opened the window"),
    (532, 21.8, "The thief was quickly arrested", "The police quickly arrested"),
    (1507, 11.1, "The book was written by a young", "The book was written about a young"),
    (1434, 12.8, "She knew the man that lives", "She knew that the man lives"),
]


def test_run_tells_the_minimal_pairs_apart(attached):
    for feature, activation, *texts in PAIRS:
        found = syntaxlens.run(attached, texts).filter(feature=f"{attached}/{feature}")
        last = [found.filter(line=line, end=len(text))["activation"].sum() for line, text in enumerate(texts)]
        assert last == pytest.approx([activation, 0], abs=0.06), feature


def test_run_gives_every_firing_of_any_text(attached, runner):
    texts = ["", "Unbelievably, the café’s  owners don't 👩‍👩‍👧 care", " ", "word " * 1100, "\ud800 <|endoftext|> x"]
    found = syntaxlens.run(attached, texts)
    assert all(
        texts[line][start:end] == word
        for line, start, end, word in found.filter(pl.col("line") < 4).select("line", "start", "end", "word").rows()
    )
    assert found.filter(line=3)["start"].n_unique() == 1100  # more than the model can read at once
    firings = runner.fire([runner.prefix + runner.tokenize(texts[1:2])[0].ids])[0].filter(pl.col("position") > 0)
    expected, ours = (
        dict(frame.group_by("feature").agg(pl.col("activation").max()).rows())
        for frame in (firings, found.filter(line=1))
    )
    assert ours == pytest.approx(
        {f"{attached}/{index}": value for index, value in expected.items()}, rel=1e-3, abs=1e-3
    )


def test_attach_refuses_other_weights_and_survives_their_loss(
    narrow, gpt2, stored_contexts, tmp_path, name, no_analyses
):
    rows = list(stored_contexts(range(0, 2048, 256), windows=2))
    syntaxlens.load(rows, source=name)
    scaled = SAE.load_from_disk(narrow, dtype="float32")
    scaled.W_enc.data *= 1.2
    for wrong, hook in (scaled, None), (narrow, "blocks.6.hook_resid_pre"), (narrow, "blocks.7.hook_resid_post"):
        with pytest.raises(InputError, match="do not reproduce"):
            syntaxlens.attach(name, wrong, model=gpt2, hook=hook)
    with pytest.raises(InputError, match="SAELens knows no SAE"):
        syntaxlens.attach(name)
    with pytest.raises(InputError, match="has no weights yet"):
        syntaxlens.run(name, "Hello")

    shutil.copytree(narrow, folder := tmp_path / "sae", copy_function=shutil.copyfile)
    assert "0.0% off" in syntaxlens.attach(name, folder)
    folder.rename(tmp_path / "moved")
    with pytest.raises(InputError, match=f"which is gone.*syntaxlens attach {name}"):
        syntaxlens.run(name, "Hello")
    assert len(syntaxlens.contexts(f"{name}/0")) == 2
    scaled.save_model(folder)
    with pytest.raises(InputError, match="now holds another SAE"):
        syntaxlens.run(name, "Hello")

    syntaxlens.load(
        [row | {"values": [2 * value for value in row["values"]]} for row in rows], source=name, replace=True
    )
    with pytest.raises(InputError, match="has no weights yet"):
        syntaxlens.run(name, "Hello")


@pytest.mark.parametrize(
    ("feature", "broken"),
    [(314, "a plural subject made singular"), (865, "the negation removed"), (1133, "a subject made an object")],
)
def test_probe_finds_structure(attached, feature, broken):
    found = syntaxlens.probe(f"{attached}/{feature}")
    assert found["follows"][0] == "structure" and broken in found["verdict"][0]
    assert found.filter(test=broken)["kept"].item() < 0.5


def planted(gpt2, tokenizer, random_sae, snippets, hook, columns, offset):
    """An SAE whose feature 0 is fitted to fire `offset` tokens after " new", from some columns at the hook."""
    sae = random_sae(hook)
    runner = weights.open_request(weights.Request(sae, gpt2, tokenizer))
    ids = torch.tensor(snippets)
    inputs = runner.hidden(ids)[:, 1:, columns].flatten(0, 1).double()
    wanted = (ids == tokenizer.encode(" new")[0]).roll(offset, 1)[:, 1:].flatten().double()
    centred = inputs - inputs.mean(0)
    ridge = centred.T @ centred + 0.01 * centred.square().sum(0).mean() * torch.eye(centred.shape[1])
    direction = torch.linalg.solve(ridge, centred.T @ wanted)
    sae.W_enc.data.zero_()
    sae.W_enc.data[columns, 0] = direction.float()
    sae.b_enc.data[0] = -(inputs.mean(0) @ direction) - 0.4 * (centred @ direction)[wanted > 0].mean()
    return sae


@pytest.mark.parametrize(
    ("follows", "hook", "columns", "offset"),
    [
        ("word", "blocks.1.hook_resid_pre", slice(None), 0),
        ("neighbour", "blocks.4.attn.hook_z", slice(704, 768), 1),  # GPT-2's head 4.11 attends to the previous token
    ],
)
def test_probe_finds_a_planted_feature(
    gpt2, tokenizer, random_sae, shared_data, name, no_analyses, follows, hook, columns, offset
):
    text = np.load(shared_data / "gpt2" / "sample.tokens.npz")["tokens"]
    places = np.argwhere(text[:, 12:-12] == tokenizer.encode(" new")[0])[:60]
    snippets = [[50256, *text[row, start : start + 22].tolist()] for row, start in places]
    sae = planted(gpt2, tokenizer, random_sae, snippets, hook, columns, offset)
    rows = [{"input_ids": ids} for ids in snippets]
    syntaxlens.load(sae, text=rows, model=gpt2, tokenizer=tokenizer, source=name, features="0", dtype="float32")
    assert syntaxlens.probe(f"{name}/0")["follows"][0] == follows


def test_pairs_and_ablation_equal_a_plain_hook(attached, narrow, gpt2, tokenizer):
    sae = SAE.load_from_disk(narrow, dtype="float32")
    pairs = [
        (f"{start} {plural} near the river sold boats.", f"{start} {plural[:-1]} near the river sold boats.")
        for start, plural in [("The", "farmers"), ("All day the", "sailors"), ("Yesterday her", "friends")]
    ]

    @torch.no_grad()
    def read(text, without=None):
        ids, firings = torch.tensor([[50256, *tokenizer.encode(text)]]), []

        def hook(module, inputs, output):
            firings.append(sae.encode(output)[0])
            if without is not None:
                output[0, 1:] -= firings[0][1:, without, None] * sae.W_dec[without]

        with gpt2.transformer.h[6].register_forward_hook(hook):
            loss = gpt2(ids, labels=ids).loss
        return firings[0][-7:].amax(0), -loss.item() * (ids.shape[1] - 1)  # from the noun on, there are 7 tokens

    def preference(without):
        return np.mean([read(first, without)[1] - read(second, without)[1] for first, second in pairs])

    gaps = np.array([read(first)[0] - read(second)[0] for first, second in pairs])
    found = syntaxlens.pairs(attached, pairs, ablate=True, top=2)
    indexes = [int(feature.rpartition("/")[2]) for feature in found["feature"]]
    assert indexes[:3] == np.argsort(-gaps.mean(0))[:3].tolist() and found["difference"].is_sorted(descending=True)
    assert np.allclose(found["difference"], gaps.mean(0)[indexes], atol=1e-3)
    for row, index in zip(found.head(2).iter_rows(named=True), indexes, strict=False):
        interval = stats.ttest_1samp(gaps[:, index], 0).confidence_interval()
        assert (row["low"], row["high"]) == pytest.approx(interval, abs=1e-2)
        assert row["agreement"] == np.mean(gaps[:, index] > 0)
        assert row["preference"] == pytest.approx(preference(None), abs=1e-3)
        assert row["change"] == pytest.approx(preference(index) - preference(None), abs=1e-3)
        assert abs(row["change"]) > 0.01
    assert found["change"][2] is None


def test_the_pairs_command_ranks_each_of_blimps_paradigms(attached, shared_data, tmp_path, cli):
    for file in (shared_data / "real" / "blimp").glob("*.jsonl"):
        (tmp_path / file.name).write_text("".join(file.read_text().splitlines(keepends=True)[:15]))
    rows = json.loads(cli("pairs", attached, tmp_path, "--format", "json", "--limit", 4).stdout)
    assert {row["paradigm"] for row in rows} == {file.stem for file in tmp_path.iterdir()}
    for row in rows:
        assert max(row["low"], 0) < row["difference"] < row["high"] and row["pairs"] == 15
