"""Whom the app answers: its own host names, its own pages, and only those who have the token."""

import hashlib
import hmac
import ipaddress
import os
import secrets
import socket
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from flask import redirect, request
from werkzeug.wrappers import Response

from syntaxlens.common import folders
from syntaxlens.common.errors import InputError

_COOKIE_SECONDS = 365 * 24 * 3600  # a bookmark holds no token, and should outlive the browser's restart


@dataclass(frozen=True)
class Access:
    host: str  # the IP address that is listened on
    port: int
    token: str | None  # None lets in whoever can reach the port
    names: frozenset[str]

    @classmethod
    def of(cls, host: str, port: int, *, with_token: bool = True) -> "Access":
        names = {"localhost", *os.environ.get("SYNTAXLENS_HOSTS", "").lower().replace(",", " ").split()}
        if not ipaddress.ip_address(host).is_loopback:
            if not with_token:
                raise InputError(
                    f"--no-token would open the app to the whole network at {host}. Leave one of them out."
                )
            names.add(socket.gethostname().lower())
        return cls(host, port, home_token() if with_token else None, frozenset(names))

    @property
    def url(self) -> str:
        address = ipaddress.ip_address(self.host)
        host = f"[{address}]" if address.version == 6 else self.host
        if address.is_unspecified:
            host = "localhost"
        return f"http://{host}:{self.port}/" + (f"?{urlencode({'token': self.token})}" if self.token else "")

    def check(self) -> Response | None:
        """A refusal or a redirect for the present request, or None if the app may answer it."""
        if not self._is_own(request.host):
            return _refusal(403, "This is not one of the app's host names. SYNTAXLENS_HOSTS adds to them.")
        if _is_from_another_site():
            return _refusal(403, "The app does not answer other sites.")
        if self.token is None or _same(request.headers.get("Authorization", ""), f"token {self.token}"):
            return None
        proof = hmac.new(self.token.encode(), b"cookie", "sha256").hexdigest()
        # Cookies ignore ports, and a tunnel changes them. So each token has a cookie of its own.
        cookie = f"syntaxlens-{hashlib.sha256(proof.encode()).hexdigest()[:12]}"
        if _same(request.args.get("token", ""), self.token):
            if request.method != "GET" or request.path.endswith(".csv"):  # a script keeps no cookies
                return None
            rest = urlencode([(key, value) for key, value in request.args.items(multi=True) if key != "token"])
            response = redirect(request.base_url + (f"?{rest}" if rest else ""))
            response.set_cookie(cookie, proof, max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax")
            return response
        if _same(request.cookies.get(cookie, ""), proof):
            return None
        return _refusal(401, "A token is needed. Open the address that `syntaxlens serve` printed, with its ?token=.")

    def _is_own(self, host: str) -> bool:
        """A name must be a known one, since another site can point its own name at this machine."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            is_public = not ipaddress.ip_address(self.host).is_loopback
            return name in self.names or ipaddress.ip_address(name).is_loopback or is_public
        except ValueError:
            return False


def home_token() -> str:
    """SYNTAXLENS_TOKEN, or else the one that is kept with the home."""
    if given := os.environ.get("SYNTAXLENS_TOKEN"):
        return given
    file = folders.home() / "syntaxlens-token"
    with folders.locked(file.with_suffix(".lock"), "another app that is starting"):
        if not (file.exists() and file.read_text().strip()):
            with folders.replacing(file) as partial:
                partial.touch(mode=0o600)
                partial.write_text(secrets.token_urlsafe(24))
        file.chmod(0o600)  # copying the home may have made the file readable by others
        return file.read_text().strip()


def protect(response: Response) -> Response:
    # Dash and Mantine write inline scripts and styles, and the grid compiles its handlers.
    response.headers["Content-Security-Policy"] = (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'; base-uri 'none'"
    )
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    return response


def _is_from_another_site() -> bool:
    """Following a link is let through: it changes nothing, and the other site cannot read the page."""
    headers = request.headers
    if request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document":
        return False
    origin = headers.get("Origin")
    is_foreign = origin is not None and origin.partition("://")[2] != request.host
    return is_foreign or headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _refusal(status: int, message: str) -> Response:
    return Response(message + "\n", status, mimetype="text/plain")
