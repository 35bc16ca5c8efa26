"""The catalogue: questions that researchers ask, each a .cypher file whose header describes it.

// Which features fire hardest on this word?
// More about it, if need be.
// param lemma: string = "paris"

A line such as `// suggest lemma: money` fills the app's form with a value that, unlike the default, the sample has.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from syntaxlens.common.errors import InputError, NotFoundError, suggestion

_PARAMETER = re.compile(r"// param (\w+): (string|integer|float) = (.+)")
_SUGGESTION = re.compile(r"// suggest (\w+): (.+)")
_TYPES = {"string": str, "integer": int, "float": float}


class Parameter(NamedTuple):
    type_name: str  # string, integer or float
    default: Any  # None means that the question does not filter by this parameter
    suggested: str = ""  # what the app's form starts with, if not the default


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    description: str
    parameters: dict[str, Parameter]
    cypher: str

    @property
    def signature(self) -> str:
        return ", ".join(
            name if default is None else f"{name}={default}" for name, (_, default, _) in self.parameters.items()
        )

    def bind(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return a value of the right type for every parameter, from the defaults and `given`, which may be text."""
        values = {name: parameter.default for name, parameter in self.parameters.items()}
        for name, value in given.items():
            if name not in values:
                raise InputError(f"{self.name} has no parameter {name}. It has {', '.join(values)}.")
            try:
                if value is not None and value != "":
                    values[name] = _TYPES[self.parameters[name].type_name](value)
            except (TypeError, ValueError):
                raise InputError(
                    f"The parameter {name} should be of type {self.parameters[name].type_name}, not {value!r}."
                ) from None
        return values


@cache
def catalogue() -> dict[str, Question]:
    files = sorted(Path(__file__).parent.glob("*.cypher"))
    return {file.stem: read(file.stem, file.read_text(encoding="utf-8")) for file in files}


def question(name: str) -> Question:
    if name not in catalogue():
        raise NotFoundError(
            f"There is no question {name}.{suggestion(name, catalogue())} `syntaxlens questions` lists them."
        )
    return catalogue()[name]


def read(name: str, text: str) -> Question:
    header = re.match(r"(?://.*\n)+", text)
    if not header:
        raise ValueError(f"{name}.cypher has no header")
    title, *lines = header[0].splitlines()
    suggested = dict(_SUGGESTION.findall(header[0]))
    parameters = {
        m[1]: Parameter(m[2], json.loads(m[3]), suggested.get(m[1], "")) for m in map(_PARAMETER.fullmatch, lines) if m
    }
    cypher = text[header.end() :]
    if differing := set(re.findall(r"\$(\w+)", cypher)) ^ parameters.keys():
        raise ValueError(f"{name}.cypher does not both declare and use: {', '.join(sorted(differing))}")
    description = " ".join(line[3:] for line in lines if not (_PARAMETER.match(line) or _SUGGESTION.match(line)))
    return Question(name, title[3:], description, parameters, cypher)
