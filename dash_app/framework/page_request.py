"""What a page is, and what it is given. The server keeps nothing about a browser tab between requests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar, cast

from syntaxlens.dash_app.framework.address import Address
from syntaxlens.queries.notes import reading
from syntaxlens.store.database import Database, Row

Props = dict[str, dict[str, Any]]  # new properties, by component id
T = TypeVar("T")


class Size(NamedTuple):
    width: float
    height: float


USUAL_SCREEN = Size(1440, 860)


@dataclass(frozen=True)
class PageRequest:
    db: Database
    address: Address
    sources: dict[str, Row]
    screen: Size = USUAL_SCREEN

    @property
    def source(self) -> str:
        """The source that the address names, else the first that is complete."""
        if self.address.source in self.sources or not self.sources:
            return self.address.source
        return max(self.sources, key=self.is_complete)

    @cached_property
    def state(self) -> str:
        """Changes when a source is added, changed or removed, and when the database comes back from a failure."""
        return str(hash((self.db.connections, repr(self.sources))))

    @cached_property
    def tags(self) -> dict[str, list[str]]:
        """The source's features that have each tag. A revision does not cover them, so they are read each time."""
        return reading.tags(self.db, self.source)

    def is_complete(self, source: str) -> bool:
        return bool(self.sources.get(source, {}).get("complete"))

    def read(self, reader: Callable[..., T], source: str, *arguments: Any) -> T:
        """Call `reader(db, source, revision, ...)`, which has a cache of its own. A new revision misses that cache."""
        return reader(self.db, source, self._revision(source), *arguments)

    def _revision(self, source: str) -> object:
        """A source that is being loaded changes all the time, so its revision equals no other."""
        return self.sources[source].get("revision") if self.is_complete(source) else object()

    def ask(self, query: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """Call `query(db, ...)`, and remember its result until any source changes.

        Nothing is remembered while the page's own source is being loaded. A query about another source must raise
        IncompleteError while that is being loaded, and an error is not remembered either.
        """
        if not self.is_complete(self.source):
            return query(self.db, *arguments, **options)
        return cast(T, _remembered(query, self.db, self.state, *arguments, **options))


@lru_cache(64)
def _remembered(query: Callable[..., Any], db: Database, state: str, /, *arguments: Any, **options: Any) -> Any:
    return query(db, *arguments, **options)


class Part(NamedTuple):
    """A piece of a page. It is drawn again only when something that it `reads` has changed."""

    reads: Sequence[str]  # names of settings, or `path`, or `screen`, or `notes`, which can change at any time
    draw: Callable[[PageRequest], Props]


class Page(NamedTuple):
    title: str
    paths: Sequence[str]  # the menu leads to the first; a path such as `/feature/` also serves all paths below it
    layout: Callable[[], Any]  # the frame that the parts fill
    parts: Sequence[Part]
    settle: Callable[[PageRequest], Address] = lambda request: (
        request.address
    )  # completes an address before it is drawn
    wire: Callable[[Any, Database], None] = lambda app, db: None  # adds the page's own callbacks and routes

    def serves(self, path: str) -> bool:
        return any(path == own or (own != "/" and own.endswith("/") and path.startswith(own)) for own in self.paths)
