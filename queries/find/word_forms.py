"""The words of a pattern as a user types them, against the lemmas and tokens that a source holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from syntaxlens.parsing.columns import Text
from syntaxlens.queries.patterns import Pattern, notation
from syntaxlens.queries.patterns.nodes import Label, Node, Slot, all_nodes, chain, places
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)


def lemmas_by_source(db: Database, pattern: Pattern, sources: list[str]) -> dict[str, dict[str, str]]:
    """The lemma of each inflected word of the pattern. Each source has a lexicon of its own."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for row in db.rows(CYPHER["lemmas_of"], words=pattern.lemmas(), sources=sources, pattern=str(pattern)):
        found[row["source"]][row["form"]] = row["lemma"]
    return found


def with_lemmas(pattern: Pattern, lemmas: Mapping[str, str]) -> Pattern:
    """Let each of these inflected words stand for its lemma too."""

    def either(group: tuple[Label, ...]) -> tuple[Label, ...]:
        added = (Label("lemma", lemmas[value]) for field, value in group if field == "lemma" and value in lemmas)
        return tuple(dict.fromkeys([*group, *added]))

    def widened(node: Node) -> Node:
        links = tuple(link._replace(node=widened(link.node)) for link in node.links)
        return Node(tuple(map(either, node.slot)), links)

    return Pattern(tuple(map(widened, pattern.parts)))


def words(pattern: Pattern) -> list[Label]:
    """The labels that each name a whole token."""
    groups = (group for part in pattern.parts for node in all_nodes(part) for group in node.slot)
    return sorted({label for group in groups for label in group if label.field in ("lemma", "lower", "text")})


def cut_word_notes(pattern: Pattern, suspects: Iterable[Label], pipeline: str) -> Iterator[str]:
    """What to write in place of each word that the parser cuts into several tokens, as it does `didn't`."""
    from syntaxlens.parsing.parser import parse

    for label in suspects:
        pieces = parse(pipeline, [Text.whole(label.value)])["text"].to_list()
        if len(pieces) > 1:
            slots = [_spelled(piece) for piece in pieces]
            ways = [str(each) for each in _rewritten(pattern, label, slots)]
            remedy = f"Write {' or '.join(ways)}" if ways else f"Name one: {', '.join(map(notation.write_slot, slots))}"
            yield f"The parser cuts “{label.value}” into {' and '.join(f'“{piece}”' for piece in pieces)}. {remedy}"


def _spelled(piece: str) -> Slot:
    """The piece with either apostrophe."""
    plain = piece.lower().replace("’", "'")
    return (tuple(Label("lower", each) for each in dict.fromkeys([plain, plain.replace("'", "’")])),)


def _rewritten(pattern: Pattern, word: Label, pieces: list[Slot]) -> list[Pattern]:
    """A sequence with the pieces in place of the word; if that is the peak, once with the peak on each piece."""
    root, *others = pattern.parts
    if others or (root.links and not root.is_sequence):
        return []
    slots, peaks, found = list[Slot](), list[int](), places(root)
    gaps = set[int]()
    for position, place in enumerate(notation.word_order(root)):
        if position in notation.gaps_of(root):
            gaps.add(len(slots))
        own = pieces if found[place].node.slot == ((word,),) else [found[place].node.slot]
        if place == 0:
            peaks = list(range(len(slots), len(slots) + len(own)))
        slots += own
    return [Pattern((chain(slots, peak, gaps),)) for peak in peaks] if len(slots) > len(found) else []
