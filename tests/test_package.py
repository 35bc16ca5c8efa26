"""The wheel holds every file and works alone, and pyproject.toml declares just what is imported. No server is used."""

import ast
import inspect
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import syntaxlens

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = SETTINGS["tool"]["setuptools"]["package-dir"]
NEVER_IMPORTED = {
    "neo4j-rust-ext",  # the Neo4j driver finds it by itself
    "django-static-ace-builds",  # only its JavaScript is used
}
IMPORTED_BY_NAME = {"umap"}
IMPORT_ALL = """
import importlib, pkgutil, sys, syntaxlens
for module in pkgutil.walk_packages(syntaxlens.__path__, "syntaxlens."):
    if not module.name.startswith(("syntaxlens.__main__", "syntaxlens.model.backend.")):  # the second needs torch
        assert importlib.import_module(module.name).__file__.startswith(sys.argv[1]), module.name
assert len(syntaxlens.questions())
"""


def source_files():
    """Map each file's path in the installed package to its path here."""
    return {
        Path(*package.split("."), file.relative_to(ROOT / folder)).as_posix(): file
        for package, folder in FOLDERS.items()
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }


def test_a_wheel_holds_every_file_and_imports_without_the_clone(tmp_path):
    clone = tmp_path / "clone"  # a build leaves files behind, and would ship those that an earlier build left
    for folder in FOLDERS.values():
        shutil.copytree(ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, clone)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, clone], check=True)
    (file,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(file) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == source_files().keys()
        wheel.extractall(installed := tmp_path / "installed")
    assert file.stat().st_size < 5_000_000
    environment = os.environ | {"PYTHONPATH": str(installed)}
    subprocess.run([sys.executable, "-c", IMPORT_ALL, installed], env=environment, cwd=installed, check=True)


def test_what_is_imported_is_declared_and_nothing_else():
    imported = set(IMPORTED_BY_NAME)
    for file in (file for file in source_files().values() if file.suffix == ".py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    project = SETTINGS["project"]
    of_model = [Requirement(line).name for line in project["optional-dependencies"]["model"]]
    providers = packages_distributions() | {name.replace("-", "_"): [name] for name in of_model}  # it may be absent
    used = {canonicalize_name(name) for module in imported - {"syntaxlens"} for name in providers.get(module, [])}
    assert imported - providers.keys() - sys.stdlib_module_names <= {"syntaxlens"}
    requirements = [*project["dependencies"], *project["optional-dependencies"]["cluster"], *of_model]
    assert used | NEVER_IMPORTED == {canonicalize_name(Requirement(line).name) for line in requirements}


def test_help_imports_no_slow_library():
    listing = "import sys, syntaxlens.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True, check=True).stdout.split()
    assert {"asyncio", "neo4j", "numpy", "polars", "rich", "spacy"}.isdisjoint(loaded)


def test_load_shows_and_checks_its_keywords():
    parameters = inspect.signature(syntaxlens.load).parameters
    assert (parameters["top"].default, parameters["dry_run"].kind) == (50, inspect.Parameter.KEYWORD_ONLY)
    with pytest.raises(TypeError, match="tpo"):
        syntaxlens.load("never-read", tpo=5)
    with pytest.raises(syntaxlens.InputError, match="1 or more"):
        syntaxlens.load("never-read", top=0)
