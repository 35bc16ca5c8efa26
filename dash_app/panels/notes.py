"""A feature's note and tags, and the tags of a source. assets/notes.js is the editor."""

from syntaxlens.dash_app import widgets
from syntaxlens.dash_app.framework import PageRequest, Props, Tag, link, markup, tag
from syntaxlens.queries.notes import reading
from syntaxlens.queries.notes.records import STAR
from syntaxlens.store.database import Database, Row


def editors(request: PageRequest) -> Props:
    """One for the chosen feature, which has the star's key, and one for the pinned feature."""
    names = [name for name in (request.address.feature, request.address["beside"]) if name]
    unknown = reading.unknown(request.db, names)
    found = (
        None if name in unknown else editor(stored(request.db, name), list(request.tags), has_key=n == 0)
        for n, name in enumerate(names)
    )
    return {"notes": {"children": markup(*(tag("div", each) for each in found))}}


def editor(note: Row, known_tags: list[str], *, has_key: bool = False) -> Tag:
    return tag("Note", note=for_editor(note), star=STAR, knownTags=known_tags, hasKey=has_key, key=note["feature"])


def for_editor(note: Row) -> Row:
    return {name: note[name] for name in ("feature", "text", "tags")} | {"isStale": note["status"] == reading.CHANGED}


def stored(db: Database, feature: str) -> Row:
    """The feature's note, or an empty one."""
    found = reading.notes_on(db, [feature]).to_dicts()
    return found[0] if found else {"feature": feature, "text": "", "tags": [], "status": None}


def tag_filter(request: PageRequest) -> Props:
    """A click lists only the features with that tag, and a second click all again."""
    return {"tags": {"children": markup(*tag_links(request, request.tags))}}


def tag_links(request: PageRequest, tags: dict[str, list[str]]) -> list[Tag]:
    chosen, counts = request.address["tag"], {name: len(features) for name, features in tags.items()}
    if chosen:  # its last feature may have lost it
        counts.setdefault(chosen, 0)
    return [
        link(
            request.address,
            {"tag": None if name == chosen else name},
            tag("bdi", name),
            " ",
            tag("small", f"{count:,}"),
            cls="chip",
            **widgets.current(name == chosen),
        )
        for name, count in counts.items()
    ]
