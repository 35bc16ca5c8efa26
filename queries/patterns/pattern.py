"""The one type that parses a pattern, prints it, reads it aloud and compiles it."""

from dataclasses import dataclass

from syntaxlens.queries.patterns import compiler, notation, plain_words
from syntaxlens.queries.patterns.nodes import Field, Node, all_nodes


@dataclass(frozen=True)
class Pattern:
    """A small tree or sequence around a peak, such as `[ADJ] >advmod too` or `depend [on] _ NOUN`."""

    parts: tuple[Node, ...]  # joined by AND; each hangs on the peak

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        return cls(notation.read(text))

    def __str__(self) -> str:
        return notation.write(self.parts)

    def __repr__(self) -> str:
        return f"Pattern.parse({str(self)!r})"

    def words(self) -> list[str]:
        """The first part's nodes in English word order. A mined pattern's own `reading` has the measured order."""
        return notation.words(self.parts[0])

    def lemmas(self) -> list[str]:
        """All the lemmas that the pattern names."""
        return self.values("lemma")

    def values(self, field: Field) -> list[str]:
        """All that the pattern names in one field, such as `tag`."""
        groups = (group for part in self.parts for node in all_nodes(part) for group in node.slot)
        return sorted({label.value for group in groups for label in group if label.field == field})

    def reading(self) -> str:
        return " AND ".join(notation.reading(part) for part in self.parts)

    def in_words(self) -> str:
        """The pattern in plain English, such as `a noun at the end of a subject`."""
        return plain_words.describe(self.parts)

    def cypher(self, source: str | None = None, *, any_firing: bool = False) -> str:
        """A query, without parameters, for the `feature` and `support` of each feature that peaks in the pattern."""
        return (
            f"{compiler.firings(self.parts, [source] if source else None, any_firing=any_firing)}\n"
            "RETURN feature.id AS feature, count(DISTINCT peak) AS support\nORDER BY support DESC, feature"
        )
