"""What a page is, and what it is given. The server keeps nothing about a browser tab between requests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast

from syntaxlens.common.feature_ids import source_of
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
        named = self.address["source"] or source_of(self.address.feature or "")
        return (
            named
            if named in self.sources
            else max(self.sources, key=lambda name: bool(self.sources[name].get("complete")))
        )

    def read(self, reader: Callable[..., T], source: str, *arguments: Any) -> T:
        """Call an `lru_cache`d `reader(db, source, revision, ...)`, which misses while the source is being loaded."""
        return reader(self.db, source, self.revision(source), *arguments)

    def revision(self, source: str) -> object:
        state = self.sources.get(source, {})
        return state.get("revision") if state.get("complete") else object()

    def ask(self, query: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """`query(db, ...)`, remembered until any source changes."""
        revisions = tuple(map(self.revision, self.sources))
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
    paths: Sequence[str]  # the first is in the menu; one like `/feature/` stands for all below it
    layout: Callable[[], Any]  # the frame that the parts fill
    parts: Sequence[Part]
    settle: Callable[[PageRequest], Address] = lambda visit: visit.address  # fills in what an address leaves open
    wire: Callable[[Any, Database], None] = lambda app, db: None  # adds the page's own callbacks and routes
