"""The runner's activations equal those of plain hooks, of sparsify, and of a cache that was made elsewhere."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
import sparsify
import torch
from huggingface_hub.errors import GatedRepoError
from sae_lens.load_model import load_model
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM

from syntaxlens import InputError
from syntaxlens.model.backend import measures, saes
from syntaxlens.model.weights import Request, open_request

TEXT = "The keys to the old cabinet were not on the table, as everyone had said."


def dense(runner, ids):
    firings, _ = runner.fire([ids])
    found = np.zeros((len(ids), runner.features), np.float32)
    found[firings["position"], firings["feature"]] = firings["activation"]
    return found


def seen(model, module, ids):
    """A module's input and output in a whole forward pass."""
    found = []
    with torch.no_grad(), module.register_forward_hook(lambda _, given, output: found.extend([given[0], output])):
        model(torch.tensor([ids]))
    return [(each[0] if isinstance(each, tuple) else each)[0] for each in found]


def test_the_narrow_sae_reproduces_a_full_cache(runner, shared_data, request):
    count = 1000 if request.config.getoption("--long") else 8
    tokens = np.load(shared_data / "gpt2" / "full.tokens.npz")["tokens"][:count].tolist()
    cache = np.load(shared_data / "gpt2" / "full.narrow.npz")
    stored = pl.DataFrame({name: cache[name].astype(np.int32) for name in ("window", "position", "feature")})
    stored = stored.with_columns(stored=cache["activation"].astype(np.float32)).filter(pl.col("window") < count)
    ours = pl.concat(
        runner.fire(tokens[first : first + 8])[0].with_columns(window=pl.col("row") + first)
        for first in range(0, count, 8)
    )
    both = stored.join(ours, on=["window", "position", "feature"])
    assert len(both) >= 0.999 * len(stored) > 40_000
    assert (both["stored"] - both["activation"]).abs().median() < 0.005


def test_a_sparsify_sae_equals_sparsifys_own_encode(pythia_sae, pythia):
    runner = open_request(Request(pythia_sae, "EleutherAI/pythia-70m-deduped"))
    ids = runner.tokenize([TEXT])[0].ids
    values, indices, _ = (
        sparsify.Sae.load_from_disk(pythia_sae).float().encode(seen(pythia, pythia.gpt_neox.layers[3], ids)[1])
    )
    expected = torch.zeros(len(ids), 2048).scatter(1, indices, values).detach()
    assert runner.prefix == []
    assert np.allclose(dense(runner, ids), expected, atol=1e-3)
    assert runner.fire([ids])[1][0].nonzero()[0].tolist() == [
        0,
        len(ids) - 1,
    ]  # the attention sinks
    assert open_request(Request(pythia_sae, pythia, bos=True)).prefix == [0]


@pytest.mark.parametrize("skip", [False, True])
def test_a_sparsify_transcoder_reads_its_modules_input(gpt2, tmp_path, skip):
    coder = sparsify.SparseCoder(768, sparsify.SaeConfig(num_latents=64, k=4, transcode=True, skip_connection=skip))
    for parameter in coder.parameters():
        torch.nn.init.normal_(parameter, std=0.05)
    coder.save_to_disk(tmp_path / "h.2.mlp" / "seed1")
    (tmp_path / "config.json").write_text(json.dumps({"model": "gpt2", "hookpoints": ["h.2.mlp"], "ctx_len": 64}))
    runner = open_request(Request(tmp_path / "h.2.mlp" / "seed1"))
    ids = runner.tokenize([TEXT])[0].ids
    given, output = seen(gpt2, gpt2.transformer.h[2].mlp, ids)
    values, indices, _ = coder.encode(given)
    expected = torch.zeros(len(ids), 64).scatter(1, indices, values).detach()
    assert np.allclose(dense(runner, ids), expected, atol=1e-3)
    with torch.no_grad():  # sparsify's own `decode` needs a GPU
        error = expected @ coder.W_dec + coder.b_dec + (given @ coder.W_skip.T if skip else 0) - output
    unexplained = error[1:].square().sum() / (output[1:] - output[1:].mean(0)).square().sum()
    assert measures.unexplained_variance(runner, [ids]) == pytest.approx(unexplained.item(), 1e-3)


@pytest.mark.parametrize(
    ("hook", "module", "side", "width"),
    [
        ("blocks.0.hook_resid_pre", "h.0", 0, 768),
        ("blocks.3.hook_resid_pre", "h.3", 0, 768),
        ("blocks.3.hook_resid_mid", "h.3.ln_2", 0, 768),
        ("blocks.11.hook_resid_post", "h.11", 1, 768),
        ("blocks.2.hook_mlp_out", "h.2.mlp", 1, 768),
        ("blocks.2.mlp.hook_post", "h.2.mlp.act", 1, 3072),
        ("blocks.2.attn.hook_z", "h.2.attn.c_proj", 0, 768),
        ("transformer.h.1", "h.1", 1, 768),
    ],
)
def test_a_random_sae_equals_a_plain_hook(gpt2, tokenizer, random_sae, hook, module, side, width):
    sae, ids = random_sae(hook, width), [50256, *tokenizer.encode(TEXT)]
    expected = sae.encode(seen(gpt2, gpt2.transformer.get_submodule(module), ids)[side]).detach()
    assert expected.any()
    assert np.allclose(dense(open_request(Request(sae, gpt2, tokenizer)), ids), expected, rtol=1e-3, atol=1e-3)


@pytest.mark.filterwarnings("ignore:\\s*This SAE has non-empty")
def test_centred_weights_and_other_hooks_equal_transformer_lens(gpt2, tokenizer, random_sae):
    settings, ids = {"center_writing_weights": True}, [50256, *tokenizer.encode(TEXT)]
    bridge = load_model("TransformerBridge", "gpt2", "cpu", settings)
    with torch.no_grad():
        _, cache = bridge.run_with_cache(torch.tensor([ids]))
    for site in "hook_resid_pre", "hook_mlp_out", "hook_attn_out", "mlp.hook_in", "ln2.hook_normalized":
        sae = random_sae(hook := f"blocks.4.{site}", model_from_pretrained_kwargs=settings)
        found = dense(open_request(Request(sae, gpt2, tokenizer)), ids)
        assert np.allclose(found, sae.encode(cache[hook][0]).detach(), rtol=1e-3, atol=2e-3), site
    plain, centred = (
        dense(open_request(Request(random_sae("blocks.4.hook_resid_pre", **more), gpt2, tokenizer)), ids)
        for more in ({}, {"model_from_pretrained_kwargs": settings})
    )
    assert not np.allclose(plain, centred, atol=1e-2)


def test_padding_changes_nothing(runner):
    short, long = (runner.prefix + each.ids for each in runner.tokenize(["The dogs bark", TEXT]))
    alone, together = runner.fire([short])[0], runner.fire([long, short])[0].filter(row=1)
    assert alone.select("position", "feature").equals(together.select("position", "feature"))
    assert np.allclose(alone["activation"], together["activation"], rtol=1e-4, atol=1e-3)


def test_the_model_stops_at_the_hook_and_is_left_as_it_was(gpt2, tokenizer, narrow):
    later = []
    with gpt2.transformer.h[7].register_forward_pre_hook(lambda *_: later.append(1)):
        runner = open_request(Request(narrow, gpt2.train(), tokenizer))
        assert runner.fire([[50256, 464, 3290]])[0].equals(runner.fire([[50256, 464, 3290]])[0])  # no dropout
    assert not later and gpt2.transformer.drop.training
    assert not gpt2.eval().transformer.h[6]._forward_hooks


def test_half_precision_is_refused_where_it_loses_firings(pythia_sae, pythia):
    runner = open_request(Request(pythia_sae, pythia))
    assert measures.choose_dtype(runner, [runner.tokenize([TEXT * 4])[0].ids])[0] == "float32"


def test_logits_are_those_that_a_direction_promotes(gpt2, tokenizer, random_sae):
    sae, word = random_sae("blocks.11.hook_resid_post"), tokenizer.encode(" Paris")[0]
    embeddings = gpt2.lm_head.weight.data
    sae.W_dec.data[5] = (embeddings[word] - embeddings.mean(0)) / gpt2.transformer.ln_f.weight.data.clamp(min=0.5)
    assert measures.logits(open_request(Request(sae, gpt2, tokenizer)))["top_logits"][5][0] == word
    assert measures.logits(open_request(Request(random_sae("blocks.2.attn.hook_z"), gpt2, tokenizer))) is None


def test_mistakes_are_named(gpt2, pythia_sae, narrow, tmp_path):
    (tmp_path / "ae.pt").write_bytes(b"never read")
    shutil.copytree(narrow, cut := tmp_path / "run" / "cut", copy_function=shutil.copyfile)
    (cut / "sae_weights.safetensors").write_bytes(b"cut short")
    for request, message in [
        (Request(pythia_sae), "does not name its model"),
        (Request(pythia_sae, gpt2), "no module or hook layers.3"),
        (Request(pythia_sae, gpt2, hook="h.3"), "width 512.* have 768"),
        (Request(narrow, gpt2, hook="blocks.12.hook_resid_post"), "only 12 layers"),
        (Request(tmp_path), "Pickled weights"),
        (Request(cut), "cannot be read"),
        (Request(pythia_sae.parent), "Name one, such as .*layers.3"),
        (Request("saelens:gpt2-small-res-jv/x"), "Did you mean gpt2-small-res-jb"),
        (Request("saelens:gpt2-small-hook-z-kk/blocks.0.hook_z"), "unpickles nothing"),
    ]:
        with pytest.raises(InputError, match=message):
            open_request(request)


def test_a_gated_model_asks_for_a_login(narrow, monkeypatch):
    def refuse(*_, **__):
        raise OSError("You are trying to access a gated repo.") from GatedRepoError.__new__(GatedRepoError)

    monkeypatch.setattr(AutoModelForCausalLM, "from_pretrained", refuse)
    with pytest.raises(InputError, match=r"google/gemma-2-2b is gated.*hf auth login"):
        open_request(Request(narrow, "gemma-2-2b"))


def test_a_model_runs_no_code_of_its_own_and_is_not_unpickled(narrow, gpt2, tmp_path):
    gpt2.config.save_pretrained(tmp_path / "pickled")
    torch.save({}, tmp_path / "pickled" / "pytorch_model.bin")
    (coded := tmp_path / "coded").mkdir()
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (coded / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (coded / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for folder, message in ("pickled", "safetensors"), ("coded", "custom code"):
        with pytest.raises(InputError, match=message):
            open_request(Request(narrow, tmp_path / folder))
    assert not (tmp_path / "ran").exists()


def test_a_release_is_loaded_with_the_settings_that_saelens_lists(random_sae, gpt2, tokenizer, tmp_path, monkeypatch):
    location = saes.on_neuronpedia("gpt2-small/6-res-jb")
    assert location == "saelens:gpt2-small-res-jb/blocks.6.hook_resid_pre"
    # The release's files, in the layout of SAELens before version 6.
    (sae := random_sae("unused")).save_model(tmp_path)
    old = {"model_name": "gpt2-small", "hook_point": "blocks.6.hook_resid_pre", "d_in": 768, "d_sae": 32}
    (tmp_path / "cfg.json").write_text(json.dumps(old | {"dtype": "torch.float32", "context_size": 128}))
    save_file({"sparsity": torch.zeros(32)}, tmp_path / "sparsity.safetensors")

    def download(repo_id, filename, **_):
        return str(tmp_path / filename.rpartition("/")[2])

    monkeypatch.setattr("sae_lens.loading.pretrained_sae_loaders.hf_hub_download", download)
    runner, ids = open_request(Request(location)), [50256, *tokenizer.encode(TEXT)]
    given = seen(gpt2, gpt2.transformer.h[6], ids)[0]
    expected = sae.encode(given - given.mean(-1, keepdim=True)).detach()
    assert np.allclose(dense(runner, ids), expected, rtol=1e-3, atol=2e-3)
