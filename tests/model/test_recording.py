"""`load SAE --text`, from the weights to the graph."""

import json
import re
import shutil

import polars as pl
import pytest
from helpers import dump
from sae_lens import SAE

import syntaxlens
from syntaxlens.model.backend.runner import Runner
from syntaxlens.model.recording import recorder

PYTHIA = "EleutherAI/pythia-70m-deduped"
TEXTS = [
    f"The {who} near the {where} {did}."
    for who in ("farmers", "old sailors", "café’s owners")
    for where in ("river", "long road to the hills")
    for did in ("sold their boats", "will not sell anything at all this year, they said")
]
pytestmark = pytest.mark.usefixtures("no_analyses")


@pytest.fixture
def text(tmp_path):
    (file := tmp_path / "text.jsonl").write_text("".join(json.dumps({"text": each}) + "\n" for each in TEXTS))
    return file


def test_a_load_keeps_what_the_model_computes(narrow, text, name):
    (summary,) = syntaxlens.load(narrow, text=text, source=name, features="0-399", top=3, weaker=2, dtype="float32")
    assert summary.features == 400 and summary.without_contexts > 0
    assert "every firing of 400 features in 12 windows" in str(summary)
    assert "% of the variance" in str(summary) and "Poor" not in str(summary)

    ran = syntaxlens.run(f"{name}/314", TEXTS)  # the source has its weights at once
    contexts = syntaxlens.contexts(f"{name}/314")
    best = ran.group_by("line").agg(pl.col("activation").max()).sort("activation", descending=True).head(3)
    assert contexts["text"].head(3).to_list() == [TEXTS[line] for line in best["line"]]
    assert contexts["activation"].head(3).to_list() == pytest.approx(best["activation"].to_list(), rel=1e-3)

    facts = syntaxlens.query(
        "MATCH (f:Feature {id: $id})-[:HAS_DECODER]->() RETURN f {.*}", {"id": f"{name}/314"}
    ).item()
    facts = json.loads(facts) if isinstance(facts, str) else facts
    tokens = int(next(note for note in summary.notes if "tokens of text" in note).split()[0])
    assert sum(facts["histogram_counts"]) == round(facts["density"] * tokens) >= len(ran)
    assert facts["histogram_centres"][-1] == pytest.approx(contexts["activation"][0], rel=0.03)
    assert len(facts["top_logits"]) == 10 and not any("Ġ" in token for token in facts["top_logits"])

    (again,) = syntaxlens.load(narrow, text=text, source=name, features="0-399", top=3, weaker=2)
    assert again.new == again.replaced == 0


def test_an_interrupted_load_goes_on_and_gives_the_same_graph(pythia_sae, text, name, home, monkeypatch):
    options = {"text": text, "model": PYTHIA, "features": "0-199", "dtype": "float32"}
    fire, batches = Runner.fire, []

    def counting(runner, rows, dtype):
        batches.append(rows)
        if len(batches) == stop_at:
            raise KeyboardInterrupt
        return fire(runner, rows, dtype)

    monkeypatch.setattr(Runner, "fire", counting)
    monkeypatch.setattr(recorder, "SAVE_EVERY", 0)
    stop_at = None
    (summary,) = syntaxlens.load(pythia_sae, source=f"{name}/whole", **options)
    assert int(re.search(r"left out: (\d+) positions of outlying norm", str(summary))[1]) >= len(TEXTS)
    whole, stop_at = batches[:], 2
    batches.clear()
    with pytest.raises(KeyboardInterrupt):
        syntaxlens.load(pythia_sae, source=f"{name}/resumed", **options)
    syntaxlens.load(pythia_sae, source=f"{name}/resumed", **options)
    assert batches == [*whole[:2], *whole[1:]]
    assert dump(f"{name}/resumed") == dump(f"{name}/whole")
    assert not any((home / "recordings").iterdir())


def test_objects_in_memory_load_and_run(narrow, gpt2, tokenizer, name):
    sae, rows = SAE.load_from_disk(narrow), [{"text": each} for each in TEXTS]
    (summary,) = syntaxlens.load(
        sae, text=rows, model=gpt2, tokenizer=tokenizer, source=name, features="314", max_tokens=20
    )
    assert "20 tokens of text" in summary.notes
    assert syntaxlens.run(f"{name}/314", "The farmers near the river sold")["activation"][-1] == pytest.approx(
        10.4, abs=0.1
    )
    assert sae.cfg.dtype == "float16"


def test_a_wrong_layer_is_reported_and_a_data_set_streams(narrow, gpt2, text, name, capsys):
    (folder := text.parent / "set").mkdir()
    shutil.copy(text, folder / "train.jsonl")
    options = {"model": gpt2, "source": name, "features": "0-9", "dtype": "float32"}
    (summary,) = syntaxlens.load(narrow, text=f"hf:{folder}", hook="blocks.0.hook_resid_pre", **options)
    assert summary.new == 10 and "Poor reconstruction" in str(summary)
    assert (said := capsys.readouterr().err).index("Poor reconstruction") < said.index("Recording")


def test_the_command_checks_and_estimates_in_a_dry_run(cli, pythia_sae, text):
    said = cli("load", pythia_sae, "--model", PYTHIA, "--text", text, text, "--dry-run").stdout
    assert said.startswith("pythia-70m-deduped/layers.3: 2,048 features") and "The rest takes about" in said
    assert "pythia-70m-deduped/layers.3" not in syntaxlens.sources()["source"]
