"""Colours that colour-blind readers can tell apart. assets/style.css has those of the page itself."""

INK, MUTED, LINE, CHOSEN, UNREAD = "#1a1b25", "#565c6e", "#b4bccb", "#2f4bd0", "#f1f3f8"
ARC, CHOSEN_LINE, UNREAD_LINE = "#858da0", "#8496ea", "#959daf"
OTHER, UNLIT = "#a9adb8", "#e3e5ea"
# Paul Tol's "muted" scheme, and five steps of viridis.
CATEGORIES = ("#332288", "#cc6677", "#88ccee", "#117733", "#ddcc77", "#aa4499", "#44aa99", "#882255", "#999933")
STEPS = ("#e5d227", "#5ec962", "#21918c", "#3b528b", "#440154")
# A kind or a part of speech has the same colour in every source.
KINDS = {
    "syntactic": "#cc6677",
    "slot": "#117733",
    "phrase": "#332288",
    "word": "#88ccee",
    "format": "#aa4499",
    "none": "#ddcc77",
}
PARTS_OF_SPEECH = dict(
    zip(("NOUN", "VERB", "ADJ", "PROPN", "ADP", "PRON", "AUX", "PUNCT", "ADV"), CATEGORIES, strict=True)
)
_FULL = (246, 160, 74)


def shade(activation: float, maximum: float) -> str:
    """White for silence, up to orange at the maximum. The faintest firing still shows."""
    share = 0.1 + 0.9 * min(activation / maximum, 1) if activation > 0 and maximum > 0 else 0
    return "#" + "".join(f"{round(255 + (full - 255) * share):02x}" for full in _FULL)
