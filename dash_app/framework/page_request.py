"""What a page is, and what it is given. The server keeps nothing about a browser tab between requests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast

from syntaxlens.dash_app.framework.address import Address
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
        if self.address.source in self.sources:
            return self.address.source
        return max(self.sources, key=self.is_complete)

    def is_complete(self, source: str) -> bool:
        return bool(self.sources.get(source, {}).get("complete"))

    def read(self, reader: Callable[..., T], source: str, *arguments: Any) -> T:
        """Call `reader(db, source, revision, ...)`, which has a cache of its own. A new revision misses that cache."""
        return reader(self.db, source, self._revision(source), *arguments)

    def _revision(self, source: str) -> object:
        """A source that is being loaded changes all the time, so its revision equals no other."""
        return self.sources[source].get("revision") if self.is_complete(source) else object()

    def ask(self, query: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """Call `query(db, ...)`, and remember its result until any source changes."""
        revisions = tuple(map(self._revision, self.sources))
        return cast(T, _remembered(query, self.db, revisions, *arguments, **options))


@lru_cache(64)
def _remembered(query: Callable[..., Any], db: Database, revisions: object, /, *arguments: Any, **options: Any) -> Any:
    return query(db, *arguments, **options)


class Part(NamedTuple):
    """A piece of a page. It is drawn again only when something that it `reads` has changed."""

    reads: Sequence[str]  # names of settings, or `path`, or `screen`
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
