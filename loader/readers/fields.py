"""Checking the fields that formats share. An error names the field; `at` adds the file and the line."""

import reprlib
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from syntaxlens.common.errors import InputError
from syntaxlens.loader.options import Spelling
from syntaxlens.loader.readers.records import MAX_FEATURE, MAX_WINDOW_TOKENS, WindowActivations
from syntaxlens.parsing.columns import MAX_CHARACTERS

Object = dict[str, Any]
T = TypeVar("T")


class FieldError(Exception):
    """Bad data, found by code that does not know where in the file it is."""


class UnknownFormatError(FieldError):
    """The file is not data. That is an error if the user named it, and only a note if it lies in their folder."""


def at(location: str, records: Iterable[T]) -> Iterator[T]:
    """Pass the records on, and turn a FieldError into an InputError that says where it happened."""
    try:
        yield from records
    except FieldError as error:
        raise InputError(f"{location}: {error}") from None


def feature_index(value: Any, name: str) -> int:
    try:
        number = float(value)  # exports write "123", spreadsheets 123.0
        # 1.000 may be 1000
        is_ambiguous = isinstance(value, bool) or (isinstance(value, str) and value.endswith(".000"))
        if number.is_integer() and 0 <= number <= MAX_FEATURE and not is_ambiguous:
            return int(number)
    except (TypeError, ValueError, OverflowError):
        pass
    found = "missing" if value is None or value == "" else reprlib.repr(value)
    raise FieldError(
        f"`{name}` is {found}. It should be the feature's index, a whole number from 0 to {MAX_FEATURE:,}."
    )


def context(
    source: str, feature: int, row: Object, values_field: str = "values", spelling: Spelling | None = None
) -> WindowActivations:
    tokens = strings(row.get("tokens"), "tokens")
    values = numbers(row.get(values_field), values_field)
    if len(tokens) != len(values):
        raise FieldError(
            f"`tokens` has {len(tokens)} entries and `{values_field}` has {len(values)}. Give one value for each token."
        )
    return WindowActivations(source, feature, tokens, values, spelling)


def check_window_length(tokens: int) -> None:
    if tokens > MAX_WINDOW_TOKENS:
        raise FieldError(f"a window has {tokens:,} `tokens`, and the limit is {MAX_WINDOW_TOKENS:,}. Cut it shorter.")


def strings(value: Any, name: str) -> list[str]:
    check_window_length(len(_list(value, name, "strings")))
    try:
        length = len("".join(value))
    except TypeError:
        wrong = next(item for item in value if not isinstance(item, str))
        raise FieldError(f"`{name}` holds {reprlib.repr(wrong)}. It should hold the tokens' text, not ids.") from None
    if length > MAX_CHARACTERS:
        raise FieldError(f"`{name}` has {length:,} characters, and the limit is {MAX_CHARACTERS:,}. Cut it.")
    return value


def numbers(value: Any, name: str) -> np.ndarray:
    try:
        array = np.fromiter(_list(value, name, "numbers"), np.float64, len(value))
    except (TypeError, ValueError, OverflowError):
        raise FieldError(f"`{name}` should be a flat list of numbers, not {reprlib.repr(value)}.") from None
    check_finite(array, name)
    return array


def check_finite(array: np.ndarray, name: str) -> None:
    if not (finite := np.isfinite(array)).all():
        position = int(finite.argmin())
        wrong = "NaN or null" if np.isnan(array.flat[position]) else "infinity"
        raise FieldError(
            f"`{name}` holds {wrong} at position {position}. Replace it with a number, or drop the record."
        )


def objects(value: Any, name: str) -> list[Object]:
    if not all(isinstance(item, dict) for item in _list(value, name, "objects")):
        raise FieldError(f"`{name}` should be a list of objects, not {reprlib.repr(value)}.")
    return value


def explanations(*texts: Any) -> list[str]:
    given = (text(value).strip() for value in texts if value is not None and value == value)  # not NaN
    return list(filter(None, given))


def text(value: Any) -> str:
    """Make text safe to store. JSON and file names can hold half a surrogate pair, which becomes U+FFFD."""
    return str(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _list(value: Any, name: str, of: str) -> list[Any]:
    if not isinstance(value, list):
        found = "missing" if value is None else reprlib.repr(value)
        raise FieldError(f"`{name}` is {found}. It should be a list of {of}.")
    return value
