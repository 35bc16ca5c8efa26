"""Made-up inputs, and slow, plain counterparts of what the product does fast."""

import json
import random
import re
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl
from hypothesis import strategies as st
from safetensors.numpy import save_file

import syntaxlens
from syntaxlens.loader.options import Options
from syntaxlens.loader.prepare.input_reader import FeatureRanges, InputReader
from syntaxlens.loader.prepare.validation import ValidatedSource
from syntaxlens.loader.readers.records import ReaderOptions
from syntaxlens.parsing import pipelines
from syntaxlens.parsing.columns import TOKENS
from syntaxlens.queries.patterns.nodes import DEPENDENCIES, KEYWORDS, Label, Link, Node, between, chain

ADJECTIVES = """big small late early hot cold heavy dark loud slow fast weak strong thin thick soft bright narrow wide
short long high low expensive cheap risky complex vague rigid sweet""".split()  # noqa: SIM905
NOUNS = """house river plan engine garden letter market window coat road bridge song report kitchen teacher village
box camera winter ticket ladder forest budget mirror harbour lesson carpet signal bottle island""".split()  # noqa: SIM905
# Any text, mixed with what HTML, XML, LaTeX or a spreadsheet would obey.
_MARKUP = r"""<script> </text> <b> <!-- ]]> &amp; " '
\input{x} \end{document} \\ ^^M $ % # _ ~ { } [1] * -- `` << !` =1+1 @ -"""
AWKWARD_TEXT = st.lists(
    st.sampled_from([*_MARKUP.split(), *" \n\r\t\0\x1b\u202e\ufffd\uffffé東😀"]) | st.text(max_size=3), max_size=8
).map("".join)


def row(feature, marked, **more):
    """A row of the plain table from text such as `It is too big{5}.`, cut into words and punctuation."""
    parts = re.findall(r"(<\|?\w+\|?>| ?\w+| ?[^\w\s]|\s)(?:\{([\d.]+)\})?", marked)
    return {"feature": feature, "tokens": [t for t, _ in parts], "values": [float(v or 0) for _, v in parts], **more}


def filler(seed):
    """A sentence that is about nothing."""
    pick = random.Random(seed).choice
    shapes = [
        "The {} near the {} was sold by a {}.",
        "A {} and a {} stood behind that {}.",
        "Why did her {} leave the {} with his {}?",
    ]
    return pick(shapes).format(pick(NOUNS), pick(NOUNS), pick(NOUNS))


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_ids(folder, rows):
    """A tokenizer.json for the rows' tokens in `folder`; returns their padded ids and firings as arrays."""
    folder.mkdir(parents=True, exist_ok=True)
    windows = list(dict.fromkeys(tuple(row["tokens"]) for row in rows))
    words = ["<pad>", *sorted({token for window in windows for token in window} - {"<pad>"})]
    vocabulary = {word.replace(" ", "▁"): n for n, word in enumerate(words)}
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary}}))
    ids = np.zeros((len(windows), max(map(len, windows))), np.int64)
    for n, window in enumerate(windows):
        ids[n, : len(window)] = [words.index(token) for token in window]
    firings = sorted(
        (windows.index(tuple(row["tokens"])), position, row["feature"], value)
        for row in rows
        for position, value in enumerate(row["values"])
        if value
    )
    return ids, np.array([f[:3] for f in firings]), np.array([f[3] for f in firings], np.float16)


def write_delphi(folder, rows, first=0):
    ids, locations, activations = write_ids(folder, rows)
    shard = {"locations": (locations - [0, 0, first]).astype(np.uint16), "activations": activations, "tokens": ids}
    save_file(shard, folder / f"{first}_{locations[:, 2].max()}.safetensors")
    return folder


def read(folder, *inputs, tokenizer=None, tokens=None, **options):
    """All that a load does before it asks the database: its checked sources, and its notes."""
    scratch = Path(tempfile.mkdtemp(dir=folder.parent))
    reader = InputReader(
        scratch, options.get("source"), FeatureRanges(options.get("features")), dry_run=options.get("dry_run", False)
    )
    reader.read(inputs, ReaderOptions(tokenizer=tokenizer, tokens=tokens))
    for staged in reader.sources.values():
        if refusal := staged.refusal(options.get("spelling")):
            raise syntaxlens.InputError(refusal)
    return [
        ValidatedSource(staged, pipelines.find(), Options(**options)) for staged in reader.sources.values()
    ], reader.notes


def firings(folder, *inputs, **options):
    """The sorted (feature, window's text, model token, activation) that the inputs hold."""
    (checked,), _ = read(folder, *inputs, **options)
    rows = pl.read_parquet(checked.selection.files).select("feature", "window", "start", "end", "activation")
    return sorted(
        (f, text := checked.windows.text(w).text, text[start:end], a) for f, w, start, end, a in rows.iter_rows()
    )


def dump(source):
    """All that the graph holds of a source, less its name, in a form that can be compared."""
    window = "-[:IN_SENTENCE]->(s)-[:IN_WINDOW]->(w)"
    feature = "MATCH (:Source {name: $source})-[:HAS_FEATURE]->(f)"
    queries = {
        "tokens": f"""MATCH (:Source {{name: $source}})-[:HAS_WINDOW]->(w) MATCH (t){window}
            RETURN w, s, t, labels(t), [(t)<-[:DEP]-(h) | h.i], [(t)-[:NEXT]->(n) | n.i]""",
        "edges": f"{feature}-[e]->(t){window} RETURN f.index, type(e), e, t.i, w.id",
        "patterns": f"{feature}-[e:HAS_PATTERN]->(p) RETURN f.index, e, p",
        "features": f"{feature} RETURN f {{.*, id: null, source: null, neuronpedia: null}}",
    }
    return {
        name: sorted(map(repr, syntaxlens.query(cypher, {"source": source}).rows())) for name, cypher in queries.items()
    }


def census():
    """How many nodes and edges the whole graph has, by kind."""
    nodes = syntaxlens.query("MATCH (n) RETURN labels(n)[0], count(*)").rows()
    return dict(nodes + syntaxlens.query("MATCH ()-[e]->() RETURN type(e), count(*)").rows())


# Random trees and patterns. The alphabets are small, so that patterns match and relations repeat under one head.
LEMMAS, TAGS, RELATIONS = ["ab", "b", '"', "\\u0041", "é\n"], ["NOUN", "VERB", "PUNCT"], ["amod", "aux:pass", "obj"]
FINE_TAGS = ["NNS", "VBD", "PRP$"]
TEXTS = ["Ab", "ab", "b", "Babbabb", "12", "É."]


def random_tokens(rng, windows, lemmas=LEMMAS):
    """`columns.TOKENS`, with some gaps between sentences where a special token would be."""
    rows = []
    for window in range(windows):
        i = start = 0
        for _ in range(rng.randint(1, 2)):
            order = rng.sample(range(i, i + (size := rng.randint(1, 8))), size)
            heads = {token: rng.choice(order[: max(n, 1)][-3:]) for n, token in enumerate(order)}
            for token in sorted(order):
                text, dep = rng.choice(TEXTS), "ROOT" if heads[token] == token else rng.choice(RELATIONS)
                rows.append(
                    (
                        window,
                        token,
                        start,
                        i,
                        heads[token],
                        text,
                        rng.choice(lemmas),
                        rng.choice(TAGS),
                        rng.choice(FINE_TAGS),
                        dep,
                        True,
                        None,
                    )
                )
                start += len(text) + 1
            i, start = i + size, start + rng.choice([0, 0, 5])
    return pl.DataFrame(rows, TOKENS, orient="row")


def random_part(rng):
    values = {
        "lemma": LEMMAS,
        "pos": TAGS,
        "tag": FINE_TAGS,
        "text": TEXTS,
        "lower": ["ab", "é."],
        "shape": ["Xx", "Xxxxx", "dd", "X."],
        "has": ["b", "ab", "É"],
    }

    def slot():
        groups = [
            [rng.choice(list(values)) for _ in range(rng.choice([1, 2, 3]))]
            for _ in range(rng.choice([0, 0, 1, 1, 1, 2]))
        ]
        return tuple(tuple(Label(field, rng.choice(values[field])) for field in group) for group in groups)

    def link(depth):
        step = rng.choice([">", ">", "<", *DEPENDENCIES, *KEYWORDS])
        if step == "BETWEEN":
            return between(*(((Label("lemma", rng.choice(LEMMAS[:3])),),) for _ in range(2)))
        relations = () if step in KEYWORDS else tuple(rng.sample(RELATIONS, rng.choice([0, 1, 1, 2])))
        return Link(step, relations, tree(depth - 1))

    def tree(depth):
        count = rng.choice([0, 1, 1, 2]) if depth else 0
        return Node(slot(), tuple(link(depth)._replace(negated=rng.random() < 0.25) for _ in range(count)))

    if rng.random() < 0.7:
        return tree(2)
    slots = [slot() for _ in range(rng.randint(2, 4))]
    return chain(slots, rng.randrange(len(slots)), {n for n in range(1, len(slots)) if rng.random() < 0.3})


class BruteForce:
    """Matches a pattern by trying every token for every node."""

    def __init__(self, tokens):
        self.windows = {window: list(rows) for window, rows in groupby(tokens.to_dicts(), lambda t: t["window"])}

    def holds(self, pattern, window, i):
        tokens = self.windows[window]
        return all(any(self._bindings(tokens, part, tokens[i], [])) for part in pattern.parts)

    def peaks(self, pattern):
        return [(w, t["i"]) for w, tokens in self.windows.items() for t in tokens if self.holds(pattern, w, t["i"])]

    def _bindings(self, tokens, node, token, used):
        if token["i"] in used or not self._fills(token, node.slot):
            return []
        found = [[*used, token["i"]]]
        for link in node.links:
            if link.step == "BETWEEN":
                holds = self._is_between(tokens, token, link.node.slot, link.node.links[0].node.slot)
            else:
                targets = [other for other in tokens if self._linked(tokens, token, other, link)]
                if not link.negated and link.step not in KEYWORDS:
                    found = [
                        more
                        for so_far in found
                        for other in targets
                        for more in self._bindings(tokens, link.node, other, so_far)
                    ]
                    continue
                taken = [] if link.step in KEYWORDS else [token["i"]]
                holds = any(self._bindings(tokens, link.node, other, taken) for other in targets)
            if holds == link.negated:
                return []
        return found

    def _fills(self, token, slot):
        return all(any(self._fits(token, *label) for label in group) for group in slot)

    def _is_between(self, tokens, token, opening, closing):
        unclosed = []
        for earlier in tokens[: token["i"]]:
            if unclosed and self._fills(earlier, closing):
                unclosed.pop()
            elif self._fills(earlier, opening):
                unclosed.append(earlier)
        return bool(unclosed) and not self._fills(token, opening) and not self._fills(token, closing)

    def _phrase(self, tokens, head):
        children = (each for each in tokens if each["head"] == head["i"] != each["i"])
        return [head["i"], *(i for child in children for i in self._phrase(tokens, child))]

    @staticmethod
    def _are_adjacent(left, right):
        return right["i"] == left["i"] + 1 and right["start"] == left["start"] + len(left["text"]) + left["space"]

    def _linked(self, tokens, token, other, link):
        step, i = link.step, token["i"]
        if step in KEYWORDS:
            phrase = self._phrase(tokens, other)
            follows = self._are_adjacent(tokens[max(phrase)], token) or (i == max(phrase) and token["pos"] == "PUNCT")
            return {"INSIDE": i in phrase, "STARTS": i == min(phrase), "ENDS": i == max(phrase), "FOLLOWS": follows}[
                step
            ]
        if step in ("+", "-"):
            return self._are_adjacent(token, other) if step == "+" else self._are_adjacent(other, token)
        if (step.endswith("-") and other["i"] >= i) or (step.endswith("+") and other["i"] <= i):
            return False
        if step.startswith(".."):
            return other["sentence"] == token["sentence"]
        head, child = (token, other) if step[0] == ">" else (other, token)
        return child["head"] == head["i"] != child["i"] and (not link.relations or child["dep"] in link.relations)

    @staticmethod
    def _fits(token, field, value):
        text = token["text"]
        if field == "shape":
            classes = ("d" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in text)
            return value == "".join(c * min(len(list(run)), 4) for c, run in groupby(classes))
        return value in text if field == "has" else value == (text.lower() if field == "lower" else token[field])


def plant(db, source, tokens, peaks):
    """Write given trees, and features that peak at {feature: [(window, i)]}, straight into the graph."""
    from syntaxlens.loader.write import writer
    from syntaxlens.store import schema

    schema.prepare(db)
    db.write(writer.CYPHER["set_source"], source=source, properties={"complete": True, "revision": "planted"})
    rows = [
        window | {"id": f"{source}-{window['window']:06}", "written": ""}
        for window in writer.window_rows(tokens).to_dicts()
    ]
    for first in range(0, len(rows), 500):
        db.write(writer.CYPHER["write_windows"], source=source, windows=rows[first : first + 500])
    db.write(
        """MATCH (source:Source {name: $source}) UNWIND $features AS row
        CREATE (source)-[:HAS_FEATURE]->(f:Feature {id: $source + '/' + row[0], source: $source, index: row[0],
            contexts: size(row[1]), strong: row[2], max_activation: 100.0})
        WITH f, row UNWIND range(0, size(row[1]) - 1) AS rank
        MATCH (:Window {id: row[1][rank][0]})<-[:IN_WINDOW]-()<-[:IN_SENTENCE]-(t {i: row[1][rank][1]})
        CREATE (f)-[:FIRES_ON {activation: 100.0 - rank}]->(t),
            (f)-[:PEAKS_AT {activation: 100.0 - rank, rank: rank, strong: rank < row[2],
                piece: left(t.text, 2), offset: 0}]->(t)""",
        source=source,
        features=[[feature, [[f"{source}-{w:06}", i] for w, i in own], strong(own)] for feature, own in peaks.items()],
    )


def strong(peaks):
    """How many of a planted feature's contexts are strong."""
    return len(peaks) - len(peaks) // 4


def run_until_killed(code, step, *arguments, count=1, after=False, may_finish=False):
    """Run Python code that is killed, as by `kill -9`, before (or `after`) it takes a step for the `count`-th time.

    `step` is a function, `MODULE:NAME`; or `MODULE:NAME:TEXT`, for only the calls that have TEXT in an argument; or
    `disk`, for any change to a file's or a folder's name or existence.
    """
    script = f"import killing, sys, syntaxlens\nkilling.arm({step!r}, {count}, {after})\n{code}"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    killed = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parent)
    assert killed.returncode == -9 or (may_finish and not killed.returncode), f"{step} was not reached: {killed.stderr}"
    return killed
