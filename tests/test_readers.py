"""Every format, in the forms that people save it, gives the same firings; bad input names its place."""

import gzip
import json
import zlib

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import firings, read, row, write_delphi, write_ids, write_lines
from safetensors.numpy import save_file

from syntaxlens import InputError
from syntaxlens.loader.readers import text_files, vocabulary
from syntaxlens.loader.readers.decoder import Decoder

ROWS = [row(3, 'It is too big{5.5}; "no", he\'s\n late{0.25}.'), row(3, "Café \\ too hot{2}"), row(40, "=1{7}+1")]
EXPECTED = [
    (3, "Café \\ too hot", "hot", 2.0),
    (3, 'It is too big; "no", he\'s\n late.', "big", 5.5),
    (3, 'It is too big; "no", he\'s\n late.', "late", 0.25),
    (40, "=1+1", "1", 7.0),
]
FRAME = pd.DataFrame(ROWS)
AS_JSON = FRAME.assign(tokens=FRAME.tokens.map(json.dumps), values=FRAME["values"].map(json.dumps))
TABLES = {
    "a.jsonl": lambda path: write_lines(path, ROWS),
    "A.JSONL.GZ": lambda path: path.write_bytes(
        gzip.compress("\r\n\r\n".join(map(json.dumps, ROWS)).encode("utf-8-sig"))
    ),
    "array.json": lambda path: path.write_text(json.dumps(ROWS, indent=1)),
    "array.jsonl": lambda path: path.write_text(json.dumps(ROWS, indent=1)),
    "lines.json": lambda path: write_lines(path, ROWS),
    **{
        f"{orient}.json": lambda path, o=orient: FRAME.to_json(path, orient=o)
        for orient in ("columns", "index", "split", "table")
    },
    "a.parquet": lambda path: pl.DataFrame(ROWS).write_parquet(path),
    "a[1].parquet": lambda path: pl.DataFrame(AS_JSON.to_dict("list")).write_parquet(path),
    "pandas.csv": FRAME.to_csv,
    "pandas.csv.gz": FRAME.to_csv,
    "reset.csv": lambda path: FRAME.reset_index().to_csv(path, index=False),
    "numpy.csv": FRAME.assign(tokens=FRAME.tokens.map(np.array), values=FRAME["values"].map(np.array)).to_csv,
    "scalars.csv": FRAME.assign(values=FRAME["values"].map(lambda values: list(np.float32(values)))).to_csv,
    "a.tsv": lambda path: AS_JSON.to_csv(path, sep="\t"),
    "excel.csv": lambda path: path.write_text(
        "sep=;\r\nMy run;;\r\n;;\r\n" + AS_JSON.rename(columns=str.title).to_csv(sep=";", index=False) + ";;\r\n",
        "utf-8-sig",
    ),
    "neuronpedia.csv": lambda path: (
        FRAME.rename(columns={"feature": "index"}).assign(modelId="m", layer=6).to_csv(path)
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_plain_table(tmp_path, name):
    TABLES[name](tmp_path / name)
    assert firings(tmp_path, tmp_path / name) == EXPECTED


@pytest.mark.parametrize(
    "table", [ROWS, FRAME, pl.DataFrame(ROWS), FRAME.to_dict("list")], ids=lambda t: type(t).__module__
)
def test_the_plain_table_in_memory(tmp_path, table):
    assert firings(tmp_path, table) == EXPECTED


def test_a_json_array_longer_than_the_buffer(tmp_path):
    rows = [row(n, f"Row {n} is “here”{{1}} {'and on ' * 50}") for n in range(3000)]
    (path := tmp_path / "long.json").write_text(json.dumps([*rows, {"feature": 1}], indent=0))
    with pytest.raises(InputError, match=f"long.json:{path.read_text().count(chr(10)) - 2}: `tokens` is missing"):
        read(tmp_path, path)


def by_feature():
    return [(feature, [row for row in ROWS if row["feature"] == feature]) for feature in (3, 40)]


def test_saedashboard(tmp_path):
    features = [
        {"feature_index": n, "activations": rows, "frac_nonzero": 0.5, "pos_str": ["Ġa"]} for n, rows in by_feature()
    ]
    batch = {"model_id": "m", "layer": 6, "sae_set": "res", "sae_id_suffix": "x", "features": features}
    (tmp_path / "batch-0.json").write_text(json.dumps(batch))
    (tmp_path / "skipped_indexes.json").write_text('{"model_id": "m"}')
    assert firings(tmp_path, tmp_path, spelling="plain") == EXPECTED
    (checked,), notes = read(tmp_path, tmp_path)
    assert (checked.name, notes) == ("m/6-res__x", [])
    assert checked.staged.facts(3, "bytes")["properties"] == {"density": 0.5, "top_logits": [" a"]}


def traced(feature, rows):
    examples = [{"tokens": [t.replace("\n", "⏎") for t in r["tokens"]], "tokens_acts_list": r["values"]} for r in rows]
    return {
        "transcoder_id": "t",
        "index": feature,
        "examples_quantiles": [{"quantile_name": "Top", "examples": examples}],
    }


@pytest.mark.parametrize("pack", [lambda f: (23 + f) * (24 + f) // 2 + f, lambda f: 2_300_000 + f])
def test_circuit_tracer_loose(tmp_path, pack):
    for feature, rows in by_feature():
        (tmp_path / f"{pack(feature)}.json").write_text(json.dumps(traced(feature, rows)))
    assert firings(tmp_path, tmp_path) == EXPECTED
    assert read(tmp_path, tmp_path)[0][0].name == "t/23"


def test_circuit_tracer_packed(tmp_path):
    packed, offsets = b"", [0]
    for feature in range(42):
        if rows := dict(by_feature()).get(feature):
            data = (gzip if feature == 3 else zlib).compress(json.dumps(traced(999, rows)).encode())
            packed += len(data).to_bytes(4, "little") + data
        offsets.append(len(packed))
    (tmp_path / "layer_2.bin").write_bytes(packed)
    index = {"version": "1", "2": {"filename": "layer_2.bin", "offsets": offsets}}
    (tmp_path / "index.json.gz").write_bytes(gzip.compress(json.dumps(index).encode()))
    assert firings(tmp_path, tmp_path) == EXPECTED


def test_delphi_adds_the_shards_first_latent_without_wrapping(tmp_path):
    write_delphi(tmp_path, [r | {"feature": r["feature"] + 65_530} for r in ROWS], first=65_530)
    assert firings(tmp_path, tmp_path) == [(feature + 65_530, *rest) for feature, *rest in EXPECTED]
    next(tmp_path.glob("*.safetensors")).rename(tmp_path / "mine.safetensors")
    with pytest.raises(InputError, match="name back"):
        read(tmp_path, tmp_path)


def test_an_old_delphi_cache_has_absolute_latents_and_its_tokens_apart(tmp_path):
    ids, locations, activations = write_ids(cache := tmp_path / "cache", ROWS)
    save_file({"locations": locations, "activations": activations.astype(np.float32)}, cache / "2_40.safetensors")
    with pytest.raises(InputError, match="--tokens"):
        read(tmp_path, cache)
    np.save(tmp_path / "short.npy", ids[:1])
    with pytest.raises(InputError, match="outside the token matrix of 1 ×"):
        read(tmp_path, cache, tokens=tmp_path / "short.npy")
    np.save(tmp_path / "ids.npy", ids)
    assert firings(tmp_path, cache, tokens=tmp_path / "ids.npy") == EXPECTED
    save_file({"tokens": ids}, cache / "tokens.safetensors")
    cache.rename(tmp_path / ".model.layers.11")
    assert firings(tmp_path, tmp_path) == EXPECTED


def test_a_delphi_run_finds_its_tokenizer_by_name_and_keeps_explanations(tmp_path):
    (latents := tmp_path / "latents" / "h.6").mkdir(parents=True)
    (latents / "config.json").write_text('{"model_name": "gpt2"}')
    shard = {
        "locations": np.uint16([[0, 2, 1]]),
        "activations": np.float16([3]),
        "tokens": np.array([[50256, 270, 447, 247, 82]]),
    }
    save_file(shard, latents / "10_19.safetensors")
    (tmp_path / "explanations").mkdir()
    (tmp_path / "explanations" / "h.6_latent11.txt").write_text('"apostrophes"')
    assert firings(tmp_path, tmp_path) == [(11, "it’s", "’", 3.0)]
    (checked,), _ = read(tmp_path, tmp_path)
    assert (checked.name, checked.staged.facts(11, "bytes")["explanations"]) == ("gpt2/h.6", ["apostrophes"])


@pytest.mark.parametrize("thinned", [False, True])
def test_density_is_read_only_from_a_cache_of_every_firing(tmp_path, thinned):
    rows = [
        row(f, f"Window {w} fires{{{w + 1}}}")
        for f in range(20)
        for w in (range(f, f + 5) if thinned else range(f + 1))
    ]
    (checked,), _ = read(tmp_path, write_delphi(tmp_path, rows))
    assert checked.selection.coverage == ("windows" if thinned else "corpus")
    assert checked.staged.facts(5, "plain")["properties"].get("density") == (None if thinned else 6 / 60)


def test_gemma_scope(tmp_path):
    ids, locations, activations = write_ids(tmp_path, ROWS)
    tensors = {
        "seq_ids": np.full((41, 4), -1),
        "positions": np.zeros((41, 4), np.int32),
        "activations": np.ones((41, 4), np.float32),
    }
    for slot, ((window, position, feature), value) in enumerate(zip(locations, activations, strict=True)):
        for name, cell in zip(tensors, (window, position, value), strict=True):
            tensors[name][feature, slot] = cell
    tensors |= {"tokens": ids.astype(np.int32), "feature_frequencies": np.full(41, 0.25)}
    tensors |= {"top_tokens": np.tile(np.int32([ids[0, 1], -1]), (41, 1)), "top_logits": np.ones((41, 2), np.float32)}
    save_file(tensors, tmp_path / "examples.safetensors")
    assert firings(tmp_path, tmp_path) == EXPECTED
    (checked,), _ = read(tmp_path, tmp_path)
    assert (checked.selection.coverage, len(checked.selection.fingerprints)) == ("firings", 41)
    assert checked.staged.facts(3, "plain")["properties"] == {
        "density": 0.25,
        "top_logits": [" is"],
        "top_logit_values": [1.0],
    }


@pytest.mark.parametrize(
    ("release", "model", "repository", "source"),
    [
        ("x", "gemma-v3-1b-pt", "google--gemma-3-1b-pt", "gemma-v3-1b-pt/resid_post/layer_7"),
        ("x", "gemma-v3-270m-pt", "google--gemma-3-270m", "gemma-v3-270m-pt/resid_post/layer_7"),
        ("x", "google/gemma-3-270m-it", "google--gemma-3-270m-it", "gemma-3-270m-it/resid_post/layer_7"),
        ("gemma-scope-2-4b-it", None, "google--gemma-3-4b-it", "layer_7"),
    ],
)
@pytest.mark.parametrize("revision", ["main", "step3000"])
def test_gemma_scope_finds_its_tokenizer_in_the_users_cache(
    tmp_path, monkeypatch, release, model, repository, source, revision
):
    monkeypatch.setenv("SYNTAXLENS_CACHE", str(tmp_path / "ours"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("it was downloaded"))
    vocabulary._load.cache_clear()
    cached = tmp_path / "hub" / f"models--{repository}"
    ids, _, _ = write_ids(cached / "snapshots" / "0a1b", ROWS)
    (cached / "refs").mkdir()
    (cached / "refs" / revision).write_text("0a1b")
    (folder := tmp_path / release / "resid_post" / "layer_7").mkdir(parents=True)
    slots = {"seq_ids": np.array([[0]]), "positions": np.int32([[3]]), "activations": np.float32([[2]])}
    save_file(slots | {"tokens": ids}, folder / "examples.safetensors")
    if model:
        (folder / "config.json").write_text(json.dumps({"model_name": model}))
    assert firings(tmp_path, folder) == [(0, EXPECTED[1][1], "big", 2.0)]
    assert read(tmp_path, folder)[0][0].name == source


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"feature": 1, "tokens": ["a", "b"], "values": [1]}', "`tokens` has 2 entries and `values` has 1"),
        ('{"feature": 1, "tokens": ["a"]}', "`values` is missing"),
        ('{"feature": 1, "tokens": ["a"], "values": [NaN]}', "`values` holds NaN"),
        ('{"feature": 1, "tokens": ["a"], "values": [null]}', "`values` holds NaN or null"),
        ('{"feature": 1, "tokens": ["a"], "values": [1e999]}', "`values` holds infinity"),
        ('{"feature": 1, "tokens": ["a"], "values": ["x"]}', "`values` should be a flat list of numbers"),
        ('{"feature": 1, "tokens": [464], "values": [1]}', "not ids"),
        ('{"feature": -1, "tokens": ["a"], "values": [1]}', "`feature` is -1"),
        ('{"feature": 1.5, "tokens": ["a"], "values": [1]}', "`feature` is 1.5"),
        ('{"tokens": ["a"], "values": [1]}', "`feature` is missing"),
        ('{"feature": 1, "tokens": ["a"', "not valid JSON"),
        ('{"error": "Not found"}', "an error reply, not a feature"),
        ('{"newUrl": "x", "message": "Moved"}', "an error reply, not a feature"),
        ("7", "no `tokens`"),
        (json.dumps({"feature": 1, "tokens": ["a"] * 32_769, "values": [1] * 32_769}), "the limit is 32,768"),
    ],
    ids=lambda value: value[:40],
)
@pytest.mark.parametrize("suffix", ["jsonl", "json"])
def test_a_bad_record_is_named_by_file_line_and_field(tmp_path, line, message, suffix):
    (path := tmp_path / f"bad.{suffix}").write_text(f"{json.dumps(ROWS[0])}\n\n{line}")
    with pytest.raises(InputError, match=f"bad.{suffix}:3: .*{message}"):
        read(tmp_path, path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"feature,tokens,values\n1,\"['a' ... 'b']\",\"[1, 2]\"", "a.csv:2: `tokens` is not a whole list"),
        ("a.csv", b"feature,tokens,values\n1,['a', 'b'],[1, 2]", "a.csv:2: 5 cells"),
        ("a.csv", b'feature;tokens;values\n2.000;["a"];[1]', "`feature` is '2.000'"),
        ("a.csv", b"x,y\n1,2", "no header"),
        ("a.csv", "feature,tokens,values\n".encode("utf-16"), "not UTF-8"),
        ("a.jsonl", b"", "no contexts"),
        ("a.json", f"[{json.dumps(ROWS[0])},".encode(), "cut short"),
        ("a.jsonl.gz", gzip.compress(json.dumps(ROWS).encode())[:-20], "cut short"),
        ("a.parquet", b"PAR1", "cannot be read"),
        ("a.safetensors", b"nonsense", "no arrays"),
        ("a.json", b'{"name": "x"}', "has the fields name"),
        ("a.pt", b"", "not known"),
    ],
)
def test_a_bad_file(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path, tmp_path / name)


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.json.gz", "a.csv.gz"])
def test_an_endless_line_is_refused_at_the_limit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(text_files, "MAX_RECORD", 1 << 21)
    # Were the reader to go on to the end, it would find the file cut short and say that instead.
    (tmp_path / name).write_bytes(gzip.compress(b'{"tokens": ["' + b"a" * (1 << 24))[:-100])
    with pytest.raises(InputError, match=":1: one record is over 2 MB"):
        read(tmp_path, tmp_path / name)


def test_source_names(tmp_path):
    two = write_lines(tmp_path / "two.jsonl", [ROWS[0] | {"source": "a"}, ROWS[1] | {"source": "b"}, ROWS[2]])
    assert [checked.name for checked in read(tmp_path, two)[0]] == ["a", "b", "two"]
    with pytest.raises(InputError, match="would mix"):
        read(tmp_path, two, source="c")
    with pytest.raises(InputError, match="cannot name a source"):
        read(tmp_path, ROWS, source="a/../b")


def test_weaker_contexts_come_from_all_the_range(tmp_path):
    rows = [row(0, f"Number {n} fires{{{1000 / n:.3f}}}") for n in range(1, 1001)]
    (checked,), _ = read(tmp_path, rows, top=10, weaker=5)
    places = checked.selection.candidates.filter("weaker")["order"]
    assert sorted(int(np.ceil(11 / (place + 1) * 5 - 1e-3)) for place in places) == [1, 2, 3, 4, 5]


WEIGHTS = np.random.default_rng(0).normal(size=(48, 8)).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "arrays"),
    [
        ("sae_weights.safetensors", {"W_dec": WEIGHTS, "W_enc": WEIGHTS.T.copy()}),
        ("sae.safetensors", {"W_dec": WEIGHTS.astype(ml_dtypes.bfloat16), "b_dec": WEIGHTS[0]}),
        ("params.safetensors", {"w_dec": WEIGHTS, "b_enc": WEIGHTS[0]}),
        ("params.npz", {"W_dec": WEIGHTS, "threshold": WEIGHTS[0]}),
        ("params.npz", {"decoder.weight": WEIGHTS.T, "encoder.weight": WEIGHTS}),
        ("sae.safetensors", {"decoder.weight": WEIGHTS}),
        (
            "final.safetensors",
            {"decoder.weight": WEIGHTS.T.copy().astype(ml_dtypes.bfloat16), "decoder.bias": WEIGHTS[0]},
        ),
    ],
)
def test_decoders(tmp_path, name, arrays):
    save_file(arrays, tmp_path / name) if name.endswith("tensors") else np.savez(tmp_path / name, **arrays)
    (found,) = Decoder(tmp_path, np.array([3, 40])).directions()
    assert list(found) == [3, 40]
    assert np.frombuffer(found[40], "<f2") == pytest.approx(WEIGHTS[40] / np.linalg.norm(WEIGHTS[40]), abs=0.01)


@pytest.mark.parametrize(
    ("weights", "features", "message"),
    [
        (WEIGHTS.T, [3], "8 rows of width 48, which looks transposed"),
        (WEIGHTS[:32], [3, 40], "32 rows of width 8, and none for feature 40"),
        (WEIGHTS * np.nan, [3], "NaN"),
        (np.array([print], object), [3], "cannot be read"),
    ],
)
def test_a_wrong_decoder(tmp_path, weights, features, message):
    np.savez(tmp_path / "params.npz", W_dec=weights)
    with pytest.raises(InputError, match=message):
        Decoder(tmp_path / "params.npz", np.array(features))


@pytest.mark.parametrize("prefix", ["##", "@@"])
def test_a_wordpiece_tokenizer_names_its_own_prefix(tmp_path, prefix):
    tokens = ["[CLS]", "the", "port", f"{prefix}er", "left", "."]
    folder = write_delphi(tmp_path / "cache", [{"feature": 0, "tokens": tokens, "values": [0, 0, 0, 1, 0, 0]}])
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["model"] |= {"type": "WordPiece", "continuing_subword_prefix": prefix}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert firings(tmp_path, folder) == [(0, "the porter left.", "er", 1)]
