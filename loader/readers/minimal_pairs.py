"""Minimal pairs: BLiMP's files, or a table with two columns of sentences."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from syntaxlens.common.errors import InputError
from syntaxlens.loader.readers import recognise, row_files
from syntaxlens.model.pairs import Pair
from syntaxlens.parsing.lines import storable

# The first sentence's column and the second's, in whichever order the table has them.
_ROLES = [
    *(("good", "bad"), ("grammatical", "ungrammatical"), ("acceptable", "unacceptable"), ("correct", "incorrect")),
    *(("positive", "negative"), ("first", "second"), ("1", "2"), ("a", "b")),
]
_AROUND_A_ROLE = re.compile(r"^(sentence|sent|sen|text|s(?=\d))_?|_?(sentence|sent|text)$")
_PARADIGMS = ("uid", "paradigm", "phenomenon")
_NUMBERING = re.compile(r"|id|pair_?id|pair|item|index|no|number|unnamed:_\d+")
_NEEDS = "a line that names its two columns of sentences, such as `sentence_good` and `sentence_bad`"


def read(path: Path) -> list[Pair]:
    """The pairs of a file, or of a folder's files. Each of several files is a paradigm, unless its rows name one."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    files = recognise.in_order(filter(row_files.holds_rows, row_files.in_folder(path))) if path.is_dir() else [path]
    pairs: list[Pair] = []
    for file in files:
        paradigm = file.name.partition(".")[0] if path.is_dir() else None
        if not (own := list(of_rows(row_files.read(file, _is_header, _NEEDS), paradigm))):
            raise InputError(f"{file}: there are no pairs in it.")
        pairs += own
    return pairs


def of_rows(rows: Iterable[tuple[str, Any]], paradigm: str | None = None) -> Iterator[Pair]:
    """`rows` come with their places. Each is a mapping, or just the two sentences."""
    for place, row in rows:
        cells = row_files.by_plain_name(dict(zip("ab", row, strict=True)) if _is_two(row) else row)
        if not (names := _sentence_columns(cells)):
            raise InputError(
                f"{place}: which two of its columns ({', '.join(cells)}) hold the sentences? "
                "Call them `sentence_good` and `sentence_bad`, or `first` and `second`."
            )
        for name in names:
            if not isinstance(cells[name], str) or not cells[name].strip():
                raise InputError(f"{place}: `{name}` holds no sentence. Fill it in, or remove the row.")
        first, second = (storable(cells[name].strip()) for name in names)
        own = next((str(cells[name]).strip() for name in _PARADIGMS if cells.get(name) is not None), paradigm)
        yield Pair(first, second, own)


def _is_two(row: Any) -> bool:
    return isinstance(row, tuple | list) and len(row) == 2


def _sentence_columns(names: Collection[str]) -> list[str] | None:
    """Two columns with known names, or else the only two that are neither a paradigm nor a numbering."""
    by_role = {_AROUND_A_ROLE.sub("", name): name for name in names}
    for roles in _ROLES:
        if by_role.keys() >= set(roles):
            return [by_role[role] for role in roles]
    others = [name for name in names if name not in _PARADIGMS and not _NUMBERING.fullmatch(name)]
    return others if len(others) == 2 else None


def _is_header(names: list[str]) -> bool:
    """A heading is one word, besides `sentence`, so that a table without a header does not lose its first pair."""
    columns = _sentence_columns(names)
    return columns is not None and all(_AROUND_A_ROLE.sub("", name).isalnum() for name in columns)
