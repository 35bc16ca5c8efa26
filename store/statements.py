"""Cypher lives in .cypher files, beside the code that runs it."""

import re
from functools import cache
from pathlib import Path


class Statements:
    """The files in the `cypher` folder next to a module, by name. A line `// include NAME` stands for that file."""

    def __init__(self, module_file: str) -> None:
        self._folder = Path(module_file).with_name("cypher")

    def __getitem__(self, name: str) -> str:
        return _read(self._folder, name)


@cache
def _read(folder: Path, name: str) -> str:
    text = (folder / f"{name}.cypher").read_text(encoding="utf-8")
    return re.sub(r"^// include (\w+)\n", lambda match: _read(folder, match[1]), text, flags=re.MULTILINE)
