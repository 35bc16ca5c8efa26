"""Tables as CSV files."""

import io
import re
from collections.abc import Callable

import polars as pl
from flask import Flask, request, send_file
from werkzeug.wrappers import Response

from syntaxlens.common.errors import DatabaseError, SyntaxlensError
from syntaxlens.common.export import to_csv
from syntaxlens.dash_app.address import Address
from syntaxlens.dash_app.visit import Visit
from syntaxlens.queries import browse
from syntaxlens.store.database import Database


def offer(server: Flask, db: Database, name: str, table: Callable[[Visit], pl.DataFrame]) -> None:
    """Serve `/NAME.csv`. Its address names a `feature` or a `source`."""

    def download() -> Response:
        address = Address(request.path, request.args.to_dict())
        try:
            frame = table(Visit(db, address, browse.source_nodes(db)))
        except SyntaxlensError as error:
            return Response(f"{error}\n", 503 if isinstance(error, DatabaseError) else 404, mimetype="text/plain")
        filename = re.sub(r"[^\w.]+", "-", f"{address['feature'] or address['source']} {name}.csv")
        return send_file(io.BytesIO(to_csv(frame).encode()), "text/csv", as_attachment=True, download_name=filename)

    server.add_url_rule(f"/{name}.csv", f"{name}_csv", download)
