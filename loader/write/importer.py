"""Write a large first load with Neo4j's offline importer, which is several times as fast as Bolt.

The importer replaces a database. So it builds one aside, which takes the place of the managed one only if that is
still empty and nothing else is attached to it. Notes do not count: they are copied into the new one first.
"""

import shutil
from pathlib import Path

import numpy as np
import polars as pl

from syntaxlens.common.errors import DatabaseError
from syntaxlens.common.terminal import counted, notice, progress
from syntaxlens.loader.write.writer import TOKEN_PROPERTIES, Payload
from syntaxlens.parsing.columns import FOLLOWS, sentences
from syntaxlens.queries.notes import reading, writing
from syntaxlens.store import backup, schema
from syntaxlens.store.database import Database, Row
from syntaxlens.store.migrations import FORMAT_VERSION
from syntaxlens.store.server import Server

MIN_CHARACTERS = 3_000_000  # below this, Bolt is done before the server would have restarted
_TYPES: dict[object, str] = {pl.String: "string", pl.Boolean: "boolean", pl.Float64: "double"}
_BETWEEN_ITEMS = "\x1f"  # between the items of a list; the default, a semicolon, can occur in a path
_OPTIONS = [
    f"--array-delimiter=U+{ord(_BETWEEN_ITEMS):04X}",
    "--id-type=actual",
    "--strict=true",
    "--bad-tolerance=0",
    "--multiline-fields=true",
    "--max-off-heap-memory=512m",
]


def suits(db: Database, payload: Payload) -> bool:
    """Tell whether the payload is large enough for the importer to pay, and the database is free to be replaced."""
    is_large = payload.windows.characters[payload.used.to_numpy()].sum() >= MIN_CHARACTERS
    return bool(is_large) and _is_free(db)


def write(db: Database, payload: Payload, source: Row, folder: Path) -> bool:
    """Import the payload. Return False, with the database untouched, if that fails or others begin to use it.

    `source` holds the properties of the source's node. They let the next load go on if this one is killed.
    """
    assert db.server
    files = _Files(folder / "import")
    with progress(f"Importing {counted(len(payload.used), 'window')}"):
        _write_tables(files, payload, source)
        aside = Server(files.folder)
        (files.folder / "arguments").write_text("\n".join([*_OPTIONS, *files.arguments]))
        try:
            aside.admin("database", "import", "full", "neo4j", "@arguments")
        except DatabaseError as error:  # it has limits of its own, such as on a field's length
            notice(f"{error}\nWriting over Bolt instead.")
            shutil.rmtree(files.folder)
            return False
        for file in files.folder.glob("*.csv"):
            file.unlink()
        with schema.notes_lock():
            if reading.count(db):
                with backup.opened(aside) as imported:
                    writing.carry(db, imported)
            if not _is_free(db):
                return False
            db.disconnect()
            with db.server.paused():
                db.server.adopt(aside)
        schema.prepare(db)
    return True


def _is_free(db: Database) -> bool:
    """Tell whether no other process uses the server, and the graph holds only its version, the new source and notes."""
    if db.server is None or db.server.is_shared():
        return False
    return db.rows("MATCH (n) RETURN count(n) AS n")[0]["n"] - reading.count(db) == 2


class _Files:
    """CSV files for the importer. Nodes get their ids here, in rising order, which spares it an index of them."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder, self.arguments, self._nodes = folder, list[str](), 0

    def nodes(self, label: str, properties: pl.DataFrame) -> np.ndarray:
        ids = np.arange(self._nodes, self._nodes + len(properties))
        self._nodes += len(ids)
        self._add(f"--nodes={label}", {":ID": ids}, properties)
        return ids

    def edges(self, edge_type: str, start: np.ndarray, end: np.ndarray, properties: pl.DataFrame | None = None) -> None:
        ends = {":START_ID": np.broadcast_to(start, end.shape), ":END_ID": end}
        self._add(f"--relationships={edge_type}", ends, properties)

    def _add(self, option: str, ids: dict[str, np.ndarray], properties: pl.DataFrame | None) -> None:
        columns = [] if properties is None else properties.get_columns()
        typed = list(map(_typed, columns))
        name = f"{len(self.arguments)}.csv"
        pl.DataFrame(ids).hstack(typed).write_csv(self.folder / name, quote_style="non_numeric")
        self.arguments.append(f"{option}={name}")


def _typed(column: pl.Series) -> pl.Series:
    """Convert a column to the form that the importer reads, with its type in its name."""
    if isinstance(column.dtype, pl.List):
        items = column.cast(pl.List(pl.String)).list.join(_BETWEEN_ITEMS)
        return items.alias(f"{column.name}:{_TYPES.get(column.dtype.inner.base_type(), 'long')}[]")
    return column.alias(f"{column.name}:{_TYPES.get(column.dtype.base_type(), 'long')}")


def _write_tables(files: _Files, payload: Payload, properties: Row) -> None:
    files.nodes("Syntaxlens", pl.DataFrame({"format": [FORMAT_VERSION]}))
    source = files.nodes("Source", pl.DataFrame([properties | {"name": payload.source}]))
    first_token = np.zeros(len(payload.windows.ids), np.int64)
    for tokens in payload.parses.parts(payload.used):
        sentence_rows = sentences(tokens)
        numbers, first_rows = np.unique(tokens["window"].to_numpy(), return_index=True)
        texts = [(payload.windows.id(window), payload.windows.text(window).text) for window in numbers]
        window = files.nodes("Window", pl.DataFrame(texts, ["id", "text"], orient="row"))
        sentence = files.nodes("Sentence", sentence_rows.select("text", "cut", "start", i="sentence"))
        token = files.nodes("Token", tokens.select("i", *TOKEN_PROPERTIES))
        first_token[numbers] = token[first_rows]
        head = token + (tokens["head"] - tokens["i"]).to_numpy()
        following = token[tokens.select(FOLLOWS).to_series().to_numpy()]
        files.edges("HAS_WINDOW", source, window)
        files.edges("IN_WINDOW", sentence, window[np.searchsorted(numbers, sentence_rows["window"].to_numpy())])
        files.edges(
            "IN_SENTENCE",
            token,
            np.repeat(sentence, (sentence_rows["last"] - sentence_rows["sentence"] + 1).to_numpy()),
        )
        files.edges("NEXT", following - 1, following)
        files.edges("DEP", head[head != token], token[head != token])
    for features, peaks, firings in payload.feature_batches():
        feature = files.nodes("Feature", features)
        files.edges("HAS_FEATURE", source, feature)
        for edge_type, rows in ("PEAKS_AT", peaks), ("FIRES_ON", firings):
            start = feature[np.searchsorted(features["index"].to_numpy(), rows["feature"].to_numpy())]
            end = first_token[rows["window"].to_numpy()] + rows["i"].to_numpy()
            files.edges(edge_type, start, end, rows.drop("feature", "window", "sentence", "i"))
