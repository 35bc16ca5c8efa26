"""The feature that is on show, with all that its panels need."""

from dataclasses import dataclass, field
from functools import lru_cache

from syntaxlens.common.feature_ids import source_of
from syntaxlens.dash_app.framework import Address, PageRequest
from syntaxlens.queries.browse import listings, views
from syntaxlens.queries.browse.views import Context, Mined
from syntaxlens.store.database import Database, Row

PINNED = "2"


@dataclass(frozen=True)
class Subject:
    request: PageRequest
    facts: Row  # the properties of its node
    contexts: list[Context]
    patterns: list[Mined]
    suffix: str = ""  # PINNED for the second of two features, which has settings of its own
    phrases: dict[int, range] = field(default_factory=dict)  # the `i` of the words to bracket, by a context's rank

    @classmethod
    def read(cls, request: PageRequest, feature: str, suffix: str = "") -> "Subject":
        return cls(request, *request.read(_read, source_of(feature), feature), suffix)

    @classmethod
    def whole(cls, db: Database, feature: str) -> "Subject":
        """The feature for a figure or a report. These cannot show a warning, so its source must be complete."""
        listings.whole_feature(db, feature)
        return cls.read(PageRequest(db, Address(), listings.source_nodes(db)), feature)

    @property
    def address(self) -> Address:
        return self.request.address

    @property
    def id(self) -> str:
        return str(self.facts["id"])

    @property
    def maximum(self) -> float:
        return self.contexts[0].activation if self.contexts else 0.0

    @property
    def strong(self) -> list[Context]:
        return [context for context in self.contexts if context.strong]

    @property
    def weak(self) -> list[Context]:
        return [context for context in self.contexts if context.weak]

    @property
    def analysed(self) -> list[Context]:
        """The contexts that the analyses use: all but the outliers."""
        return [context for context in self.contexts if not context.outlier]

    @property
    def headline(self) -> Mined | None:
        return next((mined for mined in self.patterns if mined.text == self.facts.get("pattern")), None)

    @property
    def unexplained(self) -> set[int]:
        """The ranks of the contexts that fit no pattern."""
        return {context.rank for context in self.analysed}.difference(*(mined.contexts for mined in self.patterns))

    def own(self, setting: str) -> str:
        """This feature's name for a setting, such as `pick`, that each of two features side by side has for itself."""
        return setting + self.suffix


@lru_cache(64)
def _read(db: Database, source: str, revision: object, feature: str) -> tuple[Row, list[Context], list[Mined]]:
    return listings.feature(db, feature), views.contexts(db, feature), views.patterns(db, feature)
