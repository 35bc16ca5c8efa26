"""Streaming lines and JSON values out of files, gzipped or not, each with its line number."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import orjson
import polars as pl

from syntaxlens.common.errors import InputError

MAX_RECORD = 256 << 20  # characters in a line, or in one element of a JSON array
_BETWEEN_VALUES = re.compile(r"[\s,\[\]\x1a]*")


def suffix(path: Path) -> str:
    """Return the file's suffix in lower case, ignoring a final .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn a failure to read the file into a message that names it."""
    try:
        yield
    except UnicodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8 (in a spreadsheet: “CSV UTF-8”).") from None
    except (
        OSError,
        EOFError,
        zlib.error,
        csv.Error,
        json.JSONDecodeError,
        RecursionError,
        pl.exceptions.PolarsError,
    ) as error:
        raise InputError(
            f"{path}: it cannot be read ({error}). If it is damaged or cut short, fetch it again."
        ) from None


def open_text(path: Path) -> TextIO:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", newline="")


def lines(path: Path) -> Iterator[str]:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD + 1), ""), 1):
            if len(line) > MAX_RECORD:
                raise _too_long(path, number)
            yield line


def json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines(path), 1):
        try:
            yield number, orjson.loads(line)
        except orjson.JSONDecodeError:
            if number == 1 and line.startswith("["):  # one array over many lines, whatever the file is called
                yield from json_values(path)
                return
            if not line.isspace():
                try:
                    yield number, json.loads(line)  # it accepts NaN, so that the error can name the field
                except json.JSONDecodeError as error:
                    raise _not_json(path, number, error) from None


def json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield a file's objects, whether it holds one, an array of them, or one after another."""
    decoder, buffer, position, line, depth = json.JSONDecoder(), "", 0, 1, 0
    with open_text(path) as file:
        while True:
            gap = _BETWEEN_VALUES.match(buffer, position)[0]  # type: ignore[index]
            position, line = position + len(gap), line + gap.count("\n")
            depth += gap.count("[") - gap.count("]")
            try:
                value, end = decoder.raw_decode(buffer, position)
            except json.JSONDecodeError as error:
                waiting = len(buffer) - position
                if waiting > MAX_RECORD:
                    raise _too_long(path, line) from None
                # Only an error at the buffer's end can be mended by reading on.
                cut_short = error.pos > len(buffer) - 16 or error.msg.startswith("Unterminated")
                if cut_short and (more := file.read(min(max(1 << 20, 3 * waiting), MAX_RECORD + 1 - waiting))):
                    buffer, position = buffer[position:] + more, 0
                    continue
                if waiting or depth:
                    raise _not_json(path, line + buffer.count("\n", position, error.pos), error) from None
                return
            yield line, value
            position, line = end, line + buffer.count("\n", position, end)


def json_file(path: Path) -> dict[str, Any]:
    """Read a small file of settings. If it is missing, there are no settings."""
    values = [value for _, value in json_values(path)] if path.is_file() else []
    return values[0] if values and isinstance(values[0], dict) else {}


def _too_long(path: Path, line: int) -> InputError:
    return InputError(f"{path}:{line}: one record is over {MAX_RECORD >> 20} MB. Write one context to a line.")


def _not_json(path: Path, line: int, error: json.JSONDecodeError) -> InputError:
    return InputError(
        f"{path}:{line}: this is not valid JSON ({error.msg}). If the file was cut short, fetch it again."
    )
