"""What every command that lists shares: --format, --output and --limit."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from syntaxlens.common.terminal import notice, printable

if TYPE_CHECKING:
    import polars as pl

Frame: TypeAlias = "pl.DataFrame"  # for annotations, since importing Polars would slow `--help` down
FORMATS = ("table", "json", "jsonl", "csv", "tsv", "parquet")
_FORMAT_OF_SUFFIX = {
    **{f".{name}": name for name in FORMATS},
    **dict.fromkeys(["", ".txt", ".log", ".out"], "table"),
    ".ndjson": "jsonl",
    ".pq": "parquet",
}
TABLE_ROWS = 100
_CELL_WIDTH = 60


def listing(
    *in_table: str, rows: int | None = None, uncut: str = ""
) -> Callable[[Callable[..., Frame]], Callable[..., None]]:
    """Make a command print the frame that it returns. The table format shows only the columns `in_table`, if given.

    `rows` is the default limit in every format. A command that has a `limit` argument is passed the limit, so that it
    can stop early. A table cuts long cells short, except in its last column and the column `uncut`.
    """

    def decorate(command: Callable[..., Frame]) -> Callable[..., None]:
        default = f"{rows}" if rows else f"{TABLE_ROWS} in a table, otherwise all"

        @click.option("--format", "form", type=click.Choice(FORMATS), help="[default: by --output's suffix, or table]")
        @click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
        @click.option("--limit", type=click.IntRange(0), metavar="N", help=f"0 for all rows.  [default: {default}]")
        @functools.wraps(command)
        def run(form: str | None, output: Path | None, limit: int | None, **arguments: Any) -> None:
            form = form or _format_of(output)
            if output and not output.parent.is_dir():
                raise click.UsageError(f"The folder {output.parent} does not exist.")
            if form == "parquet" and not output and sys.stdout.isatty():
                raise click.UsageError("Parquet is binary. Give --output FILE.")
            if limit is None:
                limit = rows or (TABLE_ROWS if form == "table" and not output else 0)
            if "limit" in inspect.signature(command).parameters:
                arguments["limit"] = limit
            _import_driver()
            frame = command(**arguments)
            if 0 < limit < len(frame):
                notice(f"Showing {limit:,} of {len(frame):,} rows. --limit 0 gives all.")
                frame = frame.head(limit)
            _write(_render(frame, form, in_table, uncut), output)

        return run

    return decorate


def _format_of(output: Path | None) -> str:
    suffix = output.suffix.lower() if output else ""
    if suffix not in _FORMAT_OF_SUFFIX:
        raise click.UsageError(
            f"--output cannot write {suffix} files. End the name in .json, .jsonl, .csv, .tsv, .parquet or .txt, "
            "or give --format."
        )
    return _FORMAT_OF_SUFFIX[suffix]


def _import_driver() -> None:
    """Import the Neo4j driver without pandas and pyarrow. We never use them, and they would double a command's time."""
    hidden = {"pandas", "pyarrow"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module("neo4j")
    finally:
        for name in hidden:
            del sys.modules[name]


def _render(frame: Frame, form: str, in_table: Sequence[str], uncut: str) -> str | bytes:
    from syntaxlens.common import export

    if form != "table":
        writers: dict[str, Callable[[Frame], str | bytes]] = {
            "json": export.to_json,
            "jsonl": export.to_json_lines,
            "csv": export.to_csv,
            "tsv": export.to_tsv,
            "parquet": export.to_parquet,
        }
        return writers[form](frame)
    if frame.is_empty():
        notice("No rows.")
    frame = _with_peaks_marked(frame)
    shown = [name for name in in_table if name in frame.columns] or frame.columns
    return "".join(_table(frame[shown], uncut))


def _with_peaks_marked(frame: Frame) -> Frame:
    """Where the rows are sentences with their peaks, put each peak in square brackets."""
    import polars as pl

    if [frame.schema.get(name) for name in ("text", "peak", "peak_start")] != [pl.String, pl.String, pl.Int64]:
        return frame
    text, start, size = pl.col("text"), pl.col("peak_start"), pl.col("peak").str.len_chars()
    marked = pl.format("{}[{}]{}", text.str.head(start), text.str.slice(start, size), text.str.slice(start + size))
    return frame.with_columns(text=marked.fill_null(text)).drop("peak_start")


def _write(content: str | bytes, output: Path | None) -> None:
    from syntaxlens.common.folders import replacing

    if isinstance(content, str) and not output and sys.stdout.isatty():
        content = "\n".join(map(printable, content.split("\n")))
    data = content.encode() if isinstance(content, str) else content
    if output is None:
        click.echo(data, nl=False)
    elif output.exists() and (output.is_symlink() or not output.is_file()):  # such as /dev/stdout
        output.write_bytes(data)
    else:
        with replacing(output) as partial:
            partial.write_bytes(data)


def _table(frame: Frame, uncut: str) -> Iterator[str]:
    from rich.cells import cell_len, set_cell_size

    columns = []
    for column in frame:
        cells = [printable(column.name), *map(_cell, column.to_list())]
        width = max(map(cell_len, cells))
        if column.dtype.is_numeric():
            cells = [cell.rjust(width) for cell in cells]
        elif column.name != frame.columns[-1]:  # the last column is neither padded nor cut
            width = width if column.name == uncut else min(width, _CELL_WIDTH)
            cells = [
                set_cell_size(cell, width) if cell_len(cell) <= width else set_cell_size(cell, width - 1) + "…"
                for cell in cells
            ]
        columns.append(cells)
    return ("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 0.01 else f"{value:.2f}"
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return "  ·  ".join(map(_cell, value))  # brackets would look like a pattern's peak
    if isinstance(value, list):
        return f"[{', '.join(map(_cell, value))}]"
    return "" if value is None else printable(str(value))
