"""See the syntax that sparse-autoencoder features fire on. docs/python.md is the guide."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from syntaxlens.library import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # The API is imported on first use, so that `syntaxlens --help` and the parser's workers start quickly.
    if name not in (
        "analysis",
        "cli",
        "common",
        "dash_app",
        "library",
        "loader",
        "model",
        "parsing",
        "queries",
        "store",
    ):
        library = import_module("syntaxlens.library")
        if name == "__all__" or name in library.__all__:
            return getattr(library, name)
    raise AttributeError(f"module 'syntaxlens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
