"""The docs and the notebook keep up with the code."""

import re
import runpy
from pathlib import Path

import nbclient
import nbformat

import syntaxlens
from syntaxlens.cli import commands

ROOT = Path(__file__).parents[1]


def doc(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "scripts" / "write_docs.py"))["pages"]().items():
        assert doc(name) == text, "run `make docs`"


def test_the_walkthrough_shows_real_output(sample):
    with_output = runpy.run_path(str(ROOT / "scripts" / "write_walkthrough.py"))["with_output"]
    page = doc("walkthrough.md")
    marked = page.replace("\n```\n", "\nnot yet run\n```\n")
    assert with_output(marked) == page, "run scripts/write_walkthrough.py, and check that the prose still holds"


def test_every_label_edge_and_property_is_described(sample):
    described = set(re.findall(r"\w+", doc("graph.md")))
    names = {
        name
        for listing in ("labels", "relationshipTypes", "propertyKeys")
        for name in syntaxlens.query(f"CALL db.{listing}()").to_series()
    }
    assert names - described == set()


def test_every_function_is_described_and_every_command_is_a_function():
    assert {name for name in syntaxlens.__all__ if not re.search(rf"`{name}\b", doc("python.md"))} == set()
    assert set(commands.commands) <= set(syntaxlens.__all__)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_notebook_runs(sample):
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=300).execute()
    shown = [
        output.get("data", {}).get("text/html", "") for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert any("strong contexts" in html and "background:rgba" in html for html in shown)
