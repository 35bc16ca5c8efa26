"""Texts to predict on or to run: a text file with one to a line, or JSON Lines with `text`."""

from collections.abc import Iterable
from pathlib import Path

from syntaxlens.common.errors import InputError
from syntaxlens.loader.readers import text_files


def given(texts: str | Path | Iterable[str]) -> list[str]:
    """One text, several, or those of a file."""
    return read(texts) if isinstance(texts, Path) else [texts] if isinstance(texts, str) else list(texts)


def read(path: Path) -> list[str]:
    """Read the texts. Entry n is line n of the file, so empty lines are kept."""
    with text_files.naming(path):
        if text_files.suffix(path) not in (".jsonl", ".ndjson", ".json"):
            return [line.rstrip("\r\n") for line in text_files.lines(path)]
        texts: list[str] = []
        for line, row in text_files.json_lines(path):
            cells = {name.strip().lower(): value for name, value in row.items()} if isinstance(row, dict) else {}
            text = cells.get("text")
            if not isinstance(text, str):
                raise InputError(
                    f'{path}:{line}: `text` is missing. Each line should be like {{"text": "A sentence."}}.'
                )
            skipped_lines = line - 1 - len(texts)
            texts += [""] * skipped_lines + [text]
        return texts
