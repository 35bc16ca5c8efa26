"""Tables as CSV files."""

import io
import re
from collections.abc import Callable

import flask
import polars as pl

from syntaxlens.common.errors import DatabaseError, NotFoundError, SyntaxlensError
from syntaxlens.common.export import to_csv
from syntaxlens.dash_app.atlas import CATEGORIES, SCORES, Atlas
from syntaxlens.dash_app.framework import Address, PageRequest
from syntaxlens.dash_app.panels.picks import picked
from syntaxlens.dash_app.subject import Subject
from syntaxlens.queries.browse import listings, views
from syntaxlens.queries.mining import mining
from syntaxlens.store.database import Database


def offer(server: flask.Flask, db: Database, table: Callable[[PageRequest], pl.DataFrame]) -> None:
    """Serve `/NAME.csv`, named after the function. Its address gives a `feature` or a `source`."""
    name = table.__name__

    def download() -> flask.Response:
        address = Address(flask.request.path, flask.request.args.to_dict())
        filename = f"{address['feature'] or address['source']} {name}.csv"
        return as_csv(lambda: table(PageRequest(db, address, listings.source_nodes(db))), filename)

    server.add_url_rule(f"/{name}.csv", f"{name}_csv", download)


def as_csv(table: Callable[[], pl.DataFrame], filename: str) -> flask.Response:
    """The table as a download, or the reason why there is none as plain text."""
    try:
        content = io.BytesIO(to_csv(table()).encode())
    except SyntaxlensError as error:
        status = 404 if isinstance(error, NotFoundError) else 400
        return flask.Response(f"{error}\n", 503 if isinstance(error, DatabaseError) else status, mimetype="text/plain")
    return flask.send_file(content, "text/csv", as_attachment=True, download_name=re.sub(r"[^\w.]+", "-", filename))


def features(request: PageRequest) -> pl.DataFrame:
    listings.whole_source(request.db, request.address["source"])  # a file cannot show the page's warning
    table = listings.features(request.db, request.address["source"])
    scores = [name for name in CATEGORIES | SCORES if name not in table]
    listed = Atlas(request).listed.select(*scores, feature="id").join(table, on="feature", maintain_order="left")
    return listed.select(*table.columns, *scores)


def patterns(request: PageRequest) -> pl.DataFrame:
    feature = request.address["feature"]
    return pl.concat(
        listings.patterns(request.db, feature, kind).with_columns(kind=pl.lit(kind)) for kind in mining.KINDS
    )


def contexts(request: PageRequest) -> pl.DataFrame:
    """Those that `pick` chooses. A word can recur in a sentence, so `before` and `after` say which one fired."""
    feature = request.address["feature"]
    table, subject = listings.contexts(request.db, feature), Subject.read(request, feature)
    marked = views.marked(request.db, [context.token for context in subject.contexts])
    rows = [(context.rank, *marked[context.token][::2]) for context in subject.contexts]
    around = pl.DataFrame(rows, {"rank": pl.Int64, "before": pl.String, "after": pl.String}, orient="row")
    if pick := picked(subject):
        table = table.filter(pl.col("rank").is_in(pick.ranks))
    return table.join(around, on="rank", maintain_order="left")
