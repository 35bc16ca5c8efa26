"""Find stored windows among an input's, even where a repair of the text or another parser has changed their ids."""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np
import polars as pl

from syntaxlens.common.chunks import by_count
from syntaxlens.loader.prepare.windows import Windows
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
_ENOUGH_LETTERS = 8
_NOT_PLAIN_LETTERS = re.compile("<0x..>|[^A-Za-z0-9]")


class _Letters:
    """Reduces a text to its letters and digits, without special tokens. No repair of the text changes those."""

    def __init__(self, special: Collection[str]) -> None:
        markers = ["".join(token.split()) for token in sorted(special, key=len, reverse=True)]
        self._other = re.compile("|".join([*map(re.escape, filter(None, markers)), r"<[^<>]{1,40}>", r"[\WĠĊ]"]))

    def __call__(self, text: str) -> str:
        letters = self._other.sub("", "".join(text.split()))
        # Other letters may have been stored in a wrong spelling, so they count only where little else is left.
        plain = letters.encode("ascii", "ignore").decode()
        return plain if len(plain) >= _ENOUGH_LETTERS else letters


def is_same_piece(first: str, second: str) -> bool:
    """Tell whether two model tokens are the same, even if they are spelled differently."""
    return _NOT_PLAIN_LETTERS.sub("", first) == _NOT_PLAIN_LETTERS.sub("", second)


def match(db: Database, windows: Windows, ids: pl.Series) -> pl.DataFrame:
    """Pair each stored `id` with the input's `window` that has the same id or, failing that, the same letters."""
    own = pl.DataFrame({"id": pl.Series(windows.ids).cast(pl.String), "window": np.arange(len(windows.ids))})
    pairs = own.filter(pl.col("id").is_in(ids.implode())).rows()
    if missing := ids.filter(~ids.is_in(own["id"].implode())).to_list():
        letters, by_letters = _Letters(windows.special), defaultdict(list)
        for window in range(len(windows.ids)):
            by_letters[hash(letters(windows.text(window).text))].append(window)
        for batch in by_count(missing, 2000):
            for row in db.rows(CYPHER["window_texts"], ids=batch):
                pairs += [(row["id"], window) for window in by_letters.get(hash(letters(row["text"])), [])]
    return pl.DataFrame(pairs, {"id": pl.String, "window": pl.Int32}, orient="row")
