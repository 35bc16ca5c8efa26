"""The rows of a JSON Lines, JSON, Parquet or CSV file, for the inputs that are not activations."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from syntaxlens.common.errors import InputError
from syntaxlens.loader.readers import recognise, table, text_files
from syntaxlens.loader.readers.columns import column

IsHeader = Callable[[list[str]], bool]  # is given a line's cells, as `plain_name` spells them
_SEPARATORS = ",\t;|"
_ABOUT_A_DATA_SET = re.compile(r"(readme|licen[cs]e)(\.\w+)?|dataset_(infos?|dict)\.json|state\.json", re.IGNORECASE)


def holds_rows(path: Path) -> bool:
    return text_files.suffix(path) in recognise.ROW_READERS


def in_folder(folder: Path) -> list[Path]:
    """The files at any depth, except hidden ones and those that only describe a data set."""
    return [
        file
        for file in folder.rglob("*")
        if file.is_file()
        and not _ABOUT_A_DATA_SET.fullmatch(file.name)
        and not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(folder).parts)
    ]


def read(path: Path, is_header: IsHeader, needs: str) -> Iterator[tuple[str, Any]]:
    """Each row that is not empty, with its place in the file. A file of an unknown kind is read as CSV.

    `needs` says in words what `is_header` looks for.
    """
    reader = recognise.ROW_READERS.get(text_files.suffix(path), table.csv_rows)
    if reader is table.csv_rows:
        reader = partial(table.csv_rows, find_header=partial(_find_header, is_header=is_header, needs=needs))
    with text_files.naming(path):
        yield from recognise.flattened(reader(path), f"{path}: row " if reader is table.parquet_rows else f"{path}:")


def plain_name(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def by_plain_name(row: Any) -> dict[str, Any]:
    return {plain_name(name): cell for name, cell in row.items()} if isinstance(row, Mapping) else {}


def _find_header(path: Path, is_header: IsHeader, needs: str) -> table.Header:
    for number, line in enumerate(islice(text_files.lines(path), 50)):
        headers: dict[str, list[str]] = {
            separator: next(table.cells([line[:10_000]], separator), []) for separator in _SEPARATORS
        }
        # A line with one cell reads the same with any separator. It then takes the one that its suffix implies.
        implied = "\t" if text_files.suffix(path) == ".tsv" else ","
        separator = max(headers, key=lambda each: (len(headers[each]), each == implied))
        if is_header(names := list(map(plain_name, headers[separator]))):
            if twice := [name for name in names if name and names.count(name) > 1]:
                raise InputError(f"{path}:{number + 1}: two columns are called `{twice[0]}`. Rename one.")
            return number, separator, list(map(column, headers[separator]))
    raise InputError(f"{path}: no header was found. The table needs {needs}.")
