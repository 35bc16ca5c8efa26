"""The command line: thin commands over the Python API."""

import errno
import gc
import os
import signal
import sys

import click

from syntaxlens.cli import (
    asking,
    browsing,
    comparing,
    database,
    explaining,
    grammar,
    loading,
    noting,
    publishing,
    running,
    serving,
)
from syntaxlens.common.errors import SyntaxlensError
from syntaxlens.common.terminal import notice

_PARTS = serving, loading, browsing, asking, grammar, explaining, comparing, running, noting, publishing


class _InGivenOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InGivenOrder,
    commands=[*(command for part in _PARTS for command in part.COMMANDS), database.db],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 100},
)
@click.version_option(package_name="syntaxlens")
def commands() -> None:
    """See the syntax that sparse-autoencoder features fire on.

    Start with `syntaxlens demo`. A SOURCE is one SAE, such as gpt2-small/6-res-jb; a FEATURE is SOURCE/INDEX.
    """


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    gc.set_threshold(100_000)  # by default, garbage collection takes a tenth of a short command's time
    try:
        commands(prog_name="syntaxlens")
    except SyntaxlensError as error:
        notice(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        is_full = error.errno == errno.ENOSPC or os.strerror(errno.ENOSPC) in str(error)
        remedy = ". Free some space, then run the same command again." if is_full else ""
        notice(f"Error: {error}{remedy}")
        sys.exit(1)
    finally:
        gc.freeze()  # skip the collection at exit, which is as slow
