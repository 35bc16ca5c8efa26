"""The corpus that `--text` names: files, folders, a data set on Hugging Face, or rows in memory."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import counted, notice
from syntaxlens.loader.readers import recognise, row_files, text_files
from syntaxlens.model.recording.windows import Document
from syntaxlens.parsing.lines import storable

HUB = "hf:"
_PLAIN = (".txt", ".text", ".md")
_TEXT_COLUMNS, _ID_COLUMNS = ("text", "content"), ("input_ids", "tokens")
_PART = 1 << 16  # characters of a plain file that are one document
_MOST_CHARACTERS_IN_A_TOKEN = 16  # on average, in any real text


class Corpus:
    def __init__(self, given: Iterable[Any]) -> None:
        self._parts: list[Any] = []  # each is a file, the address of a data set, or rows
        for each in given:
            is_path = isinstance(each, Path) or (isinstance(each, str) and not each.startswith(HUB))
            self._parts += _files(Path(each).expanduser()) if is_path else [each]
        self.is_streamed = any(isinstance(part, str) for part in self._parts)

    @property
    def identity(self) -> str | None:
        """A string that changes whenever the text does, or None for rows in memory."""
        if not all(isinstance(part, str | Path) for part in self._parts):
            return None
        files = {part: part.stat() for part in self._parts if isinstance(part, Path)}
        return ascii([self._parts, [(state.st_size, state.st_mtime_ns) for state in files.values()]])

    def documents(self, max_tokens: int | None) -> Iterator[Document]:
        """Files are read once beforehand, so that a fault is found early and the time left can be told."""
        total = 0
        if all(isinstance(part, Path) for part in self._parts):
            for content in self._contents():
                total += len(content)
                if max_tokens and total > _MOST_CHARACTERS_IN_A_TOKEN * max_tokens:
                    break
        return (Document(content, len(content) / total if total else 0) for content in self._contents())

    def _contents(self) -> Iterator[str | list[int]]:
        for part in self._parts:
            for content in _read(part):
                if not isinstance(content, str):
                    yield content
                elif content.strip():
                    yield storable(content).replace("\r\n", "\n").replace("\r", "\n")


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        if not path.is_file():
            raise InputError(f"{path}: no such file or folder. For a data set on Hugging Face, write {HUB}NAME.")
        return [path.resolve()]
    found = row_files.in_folder(path)
    readable = [file for file in found if text_files.suffix(file) in _PLAIN or row_files.holds_rows(file)]
    if not readable:
        raise InputError(f"{path}: this folder holds no text (.txt, .md, .jsonl, .json, .csv, .tsv or .parquet).")
    if others := sorted(set(found) - set(readable)):
        notice(f"Passed over {counted(len(others), 'file')} of other kinds in {path}, such as {others[0].name}.")
    return recognise.in_order(file.resolve() for file in readable)


def _read(part: Any) -> Iterator[str | list[int]]:
    if isinstance(part, Path) and not row_files.holds_rows(part):
        return _plain(part)
    if isinstance(part, Path):
        rows = row_files.read(
            part, lambda names: not {*_TEXT_COLUMNS, *_ID_COLUMNS}.isdisjoint(names), "a column `text`"
        )
    elif isinstance(part, str):
        from syntaxlens.model.backend import data_sets

        rows = ((f"{part}, row {n}", row) for n, row in enumerate(data_sets.rows(part.removeprefix(HUB))))
    else:
        table = [part] if isinstance(part, Mapping) else part.to_dicts() if isinstance(part, pl.DataFrame) else part
        rows = ((f"Row {n}", row) for n, row in enumerate(table))
    return (_content(place, row) for place, row in rows)


def _plain(path: Path) -> Iterator[str]:
    """A long file comes in parts, each of which ends with a line."""
    with text_files.naming(path), text_files.open_text(path) as file:
        file.reconfigure(newline=None)  # type: ignore[attr-defined]
        while part := file.read(_PART) + file.readline(_PART):
            if "\0" in part:
                raise UnicodeError
            yield part


def _content(place: str, row: Any) -> str | list[int]:
    cells = row_files.by_plain_name(row)
    name = next((name for name in (*_TEXT_COLUMNS, *_ID_COLUMNS) if name in cells), None)
    cell = cells[name] if name else None
    if name in _TEXT_COLUMNS and isinstance(cell, str | None):
        return cell or ""
    ids = cell.tolist() if cell is not None and hasattr(cell, "tolist") else cell
    if name in _ID_COLUMNS and isinstance(ids, list) and all(isinstance(each, int) for each in ids):
        return ids
    found = f" It has {', '.join(map(str, cells))}." if cells and not name else ""
    raise InputError(f"{place}: each row needs a string `text`, or a list of token ids `input_ids`.{found}")
