"""Serving the app."""

import logging
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import waitress

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import notice
from syntaxlens.dash_app import routing
from syntaxlens.dash_app.access import Access
from syntaxlens.dash_app.app import create_app
from syntaxlens.dash_app.visit import USUAL_SCREEN
from syntaxlens.store.database import Database


@contextmanager
def listen(host: str, port: int) -> Iterator[socket.socket]:
    """A bound socket. Port 0 takes any that is free."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot serve on {host}, port {port}: {error}. Choose another --port or --host.") from error
    with listener:
        yield listener


def create_server(db: Database, listener: socket.socket) -> tuple[Any, str]:
    """A waitress server, not yet running, and the URL that opens it."""
    access = Access.of(*listener.getsockname()[:2])
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page's scripts always queue for a moment
    return waitress.create_server(create_app(db, access).server, sockets=[listener], threads=8), access.url


def run(db: Database, listener: socket.socket, *, browser: bool) -> None:
    """Serve until interrupted."""
    if db.server:
        threading.Thread(target=db.server.read_ahead, daemon=True).start()
    server, url = create_server(db, listener)
    routing.respond(db, "/", USUAL_SCREEN, [])  # reads the table of features, for which the first visitor would wait
    notice(f"syntaxlens is at {url}\nCtrl+C stops it.")
    if browser:
        webbrowser.open(url)
    server.run()
