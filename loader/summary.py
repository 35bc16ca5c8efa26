"""What a load did, or would do."""

from dataclasses import dataclass, field

from syntaxlens.common.terminal import abridged, counted

_LISTED = 20  # special tokens


@dataclass
class Summary:
    source: str
    features: int = 0  # how many the input holds
    new: int = 0
    replaced: int = 0
    without_contexts: int = 0  # features that are dead, or fire only on special tokens
    described: int = 0  # features that got explanations or other facts
    contexts: int = 0  # those of the new and the replaced features
    windows: int = 0
    parsed: int = 0
    left_out: dict[str, int] = field(default_factory=dict)  # by reason
    outliers: int = 0  # a count of contexts
    special_tokens: dict[str, int] = field(default_factory=dict)  # how many windows have each, commonest first
    notes: list[str] = field(default_factory=list)
    dry_run: bool = False  # in a dry run, the counts are upper bounds, and time and disk are estimates
    seconds: float = 0
    disk_bytes: int = 0  # an estimate of the most that the load needs at once

    def __str__(self) -> str:
        unchanged = self.features - self.new - self.replaced
        states = {"new": self.new, "replaced": self.replaced, "unchanged": unchanged}
        shown = ", ".join(f"{count:,} {state}" for state, count in states.items() if count)
        lines = [f"{self.source}: {counted(self.features, 'feature')} ({shown})" if shown else f"{self.source}:"]
        if self.contexts:
            bound, parsed = ("up to ", "to parse") if self.dry_run else ("", "parsed")
            contexts, windows = counted(self.contexts, "context"), counted(self.windows, "window")
            lines.append(f"{bound}{contexts} in {windows} ({self.parsed:,} {parsed})")
        if self.without_contexts:
            said = "with no usable contexts (no positive activation, or only on special tokens)"
            lines.append(f"{counted(self.without_contexts, 'feature')} {said}")
        if self.described:
            lines.append(f"explanations or statistics for {counted(self.described, 'feature')}")
        lines += [f"left out: {count:,} {reason}" for reason, count in self.left_out.items() if count]
        if self.outliers:
            said = "far stronger than their feature's other contexts: shown, and left out of its analyses"
            lines.append(f"{counted(self.outliers, 'outlier')}, {said}")
        if self.special_tokens:
            special = abridged(list(self.special_tokens), _LISTED, " ")
            lines.append(f"special tokens, not read as text: {special} (--special adds others)")
        lines += self.notes
        time = f"{self.seconds:.0f} s" if self.seconds < 120 else f"{self.seconds / 60:.1f} min"
        if self.dry_run:
            lines.append(f"Nothing was written. Expect about {time} and {self.disk_bytes / 1e6:,.0f} MB of disk.")
        else:
            lines.append(f"done in {time}")
        return "\n  ".join(lines)
