"""The app."""

from collections.abc import Iterator
from contextlib import contextmanager

from syntaxlens.common.terminal import notice
from syntaxlens.library.loading import load_sample
from syntaxlens.store.database import Database, connect


def serve(*, port: int = 8050, host: str = "127.0.0.1", browser: bool = True, token: bool = True) -> None:
    """Run the app until interrupted. The link that it prints carries the token that it asks for."""
    _serve(port, host, browser, token, with_sample=False)


def demo(*, port: int = 8050, host: str = "127.0.0.1", browser: bool = True, token: bool = True) -> None:
    """Load the shipped sample, then serve."""
    _serve(port, host, browser, token, with_sample=True)


def _serve(port: int, host: str, browser: bool, token: bool, with_sample: bool) -> None:
    from syntaxlens.dash_app.framework import server
    from syntaxlens.dash_app.framework.access import Access

    # The port is claimed first, so that a taken one is told before a minute of loading and not after.
    with server.listen(host, port) as listener:
        access = Access.of(*listener.getsockname()[:2], with_token=token)
        with _borrowed() as db:
            if with_sample:
                for summary in load_sample():
                    notice(str(summary))
            server.run(db, listener, access, browser=browser)


@contextmanager
def _borrowed() -> Iterator[Database]:
    """Connect to the database. If that starts its server, stop it afterwards, unless other commands use it by then."""
    db = connect()
    was_running = db.server is None or db.server.process() is not None
    try:
        db.rows("RETURN 1")
        yield db
    finally:
        if db.server and not was_running and db.server.process():
            db.disconnect()
            stopped = db.server.stop(unless_shared=True)
            notice("Stopped Neo4j." if stopped else "Neo4j is left to the other commands that use it.")
