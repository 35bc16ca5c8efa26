"""Texts to predict on: a text file with one to a line, or JSON Lines with `text`."""

from pathlib import Path

from syntaxlens.common.errors import InputError
from syntaxlens.loader.readers import text_files


def read(path: Path) -> list[str]:
    """Entry n is line n of the file, so empty lines are kept."""
    with text_files.naming(path):
        if text_files.suffix(path) not in (".jsonl", ".ndjson", ".json"):
            return [line.rstrip("\r\n") for line in text_files.lines(path)]
        texts: list[str] = []
        for line, row in text_files.json_lines(path):
            text = (
                {name.strip().lower(): value for name, value in row.items()}.get("text")
                if isinstance(row, dict)
                else None
            )
            if not isinstance(text, str):
                raise InputError(
                    f'{path}:{line}: `text` is missing. Each line should be like {{"text": "A sentence."}}.'
                )
            texts += [*[""] * (line - 1 - len(texts)), text]
        return texts
