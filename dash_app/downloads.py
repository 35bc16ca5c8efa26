"""Tables as CSV files."""

import io
import re
from collections.abc import Callable

import polars as pl
from flask import Flask, request, send_file
from werkzeug.wrappers import Response

from syntaxlens.common.errors import DatabaseError, SyntaxlensError
from syntaxlens.common.export import to_csv
from syntaxlens.dash_app.atlas import Atlas
from syntaxlens.dash_app.framework.address import Address
from syntaxlens.dash_app.framework.page_request import PageRequest
from syntaxlens.queries.browse import listings
from syntaxlens.queries.mining import mining
from syntaxlens.store.database import Database


def offer(server: Flask, db: Database, table: Callable[[PageRequest], pl.DataFrame]) -> None:
    """Serve `/NAME.csv`, named after the function. Its address gives a `feature` or a `source`."""
    name = table.__name__

    def download() -> Response:
        address = Address(request.path, request.args.to_dict())
        try:
            frame = table(PageRequest(db, address, listings.source_nodes(db)))
        except SyntaxlensError as error:
            return Response(f"{error}\n", 503 if isinstance(error, DatabaseError) else 404, mimetype="text/plain")
        filename = re.sub(r"[^\w.]+", "-", f"{address['feature'] or address['source']} {name}.csv")
        return send_file(io.BytesIO(to_csv(frame).encode()), "text/csv", as_attachment=True, download_name=filename)

    server.add_url_rule(f"/{name}.csv", f"{name}_csv", download)


def features(visit: PageRequest) -> pl.DataFrame:
    listings.whole_source(visit.db, visit.address["source"])  # a file cannot show the page's warning
    table = listings.features(visit.db, visit.address["source"])
    return Atlas(visit).listed.select(feature="id").join(table, on="feature", maintain_order="left")


def patterns(visit: PageRequest) -> pl.DataFrame:
    found = (
        listings.patterns(visit.db, visit.address["feature"], kind).with_columns(kind=pl.lit(kind))
        for kind in mining.KINDS
    )
    return pl.concat(found)


def contexts(visit: PageRequest) -> pl.DataFrame:
    return listings.contexts(visit.db, visit.address["feature"])
