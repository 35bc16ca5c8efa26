"""Serving the app."""

import logging
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import waitress

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import notice
from syntaxlens.dash_app.app import create_app
from syntaxlens.dash_app.framework import routing
from syntaxlens.dash_app.framework.access import Access
from syntaxlens.dash_app.framework.jobs import JOBS
from syntaxlens.dash_app.framework.page_request import USUAL_SCREEN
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


def run(db: Database, listener: socket.socket, access: Access, *, browser: bool) -> None:
    """Serve until interrupted."""
    if db.server:
        threading.Thread(target=db.server.read_ahead, daemon=True).start()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page's scripts always queue for a moment
    server = waitress.create_server(create_app(db, access).server, sockets=[listener], threads=8)
    routing.respond(db, "/", USUAL_SCREEN, [])  # fills the cache, so that the first page opens sooner
    notice(f"syntaxlens is at {access.url}\nCtrl+C stops it.")
    if browser:
        threading.Thread(target=open_browser, args=[access.url], daemon=True).start()
    db.respects_stop = True  # an open page keeps asking, and must not undo `syntaxlens db stop`
    try:
        server.run()
    finally:
        db.respects_stop = False
        JOBS.close()


def open_browser(url: str) -> None:
    """Open it from a process with no terminal. Otherwise a text browser such as lynx could take over the user's."""
    subprocess.run(
        [sys.executable, "-I", "-m", "webbrowser", url],
        env={name: value for name, value in os.environ.items() if name != "TERM"},  # Python then tries no text browser
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        check=False,
    )
