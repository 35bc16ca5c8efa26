"""Run the commands in docs/walkthrough.md on the sample, and put their output below them."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "walkthrough.md"
# A block opens with commands. Each starts with `$ `, and ends at a line break outside double quotes.
_BLOCK = re.compile(r"""(?<=```console\n)((?:\$ (?:[^"\n]|"[^"]*")*\n)+).*?(?=^```$)""", re.DOTALL | re.MULTILINE)


def with_output(page: str) -> str:
    def run(block: re.Match[str]) -> str:
        script = f'syntaxlens() {{ {shlex.quote(sys.executable)} -m syntaxlens "$@"; }}\n'
        script += re.sub(r"^\$ ", "", block[1], flags=re.MULTILINE)
        with tempfile.TemporaryDirectory() as folder:
            return block[1] + subprocess.check_output(["sh", "-ec", script], cwd=folder, text=True)

    return _BLOCK.sub(run, page)


if __name__ == "__main__":
    import syntaxlens

    syntaxlens.load_sample()
    PAGE.write_text(with_output(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
