"""Tables as CSV files."""

import io
import re
from collections.abc import Callable

import flask
import polars as pl

from syntaxlens.common.errors import DatabaseError, SyntaxlensError
from syntaxlens.common.export import to_csv
from syntaxlens.dash_app.atlas import Atlas
from syntaxlens.dash_app.framework import Address, PageRequest
from syntaxlens.queries.browse import listings
from syntaxlens.queries.mining import mining
from syntaxlens.store.database import Database


def offer(server: flask.Flask, db: Database, table: Callable[[PageRequest], pl.DataFrame]) -> None:
    """Serve `/NAME.csv`, named after the function. Its address gives a `feature` or a `source`."""
    name = table.__name__

    def download() -> flask.Response:
        address = Address(flask.request.path, flask.request.args.to_dict())
        try:
            frame = table(PageRequest(db, address, listings.source_nodes(db)))
        except SyntaxlensError as error:
            return flask.Response(f"{error}\n", 503 if isinstance(error, DatabaseError) else 404, mimetype="text/plain")
        filename = re.sub(r"[^\w.]+", "-", f"{address['feature'] or address['source']} {name}.csv")
        content = io.BytesIO(to_csv(frame).encode())
        return flask.send_file(content, "text/csv", as_attachment=True, download_name=filename)

    server.add_url_rule(f"/{name}.csv", f"{name}_csv", download)


def features(request: PageRequest) -> pl.DataFrame:
    listings.whole_source(request.db, request.address["source"])  # a file cannot show the page's warning
    table = listings.features(request.db, request.address["source"])
    return Atlas(request).listed.select(feature="id").join(table, on="feature", maintain_order="left")


def patterns(request: PageRequest) -> pl.DataFrame:
    feature = request.address["feature"]
    return pl.concat(
        listings.patterns(request.db, feature, kind).with_columns(kind=pl.lit(kind)) for kind in mining.KINDS
    )


def contexts(request: PageRequest) -> pl.DataFrame:
    return listings.contexts(request.db, request.address["feature"])
