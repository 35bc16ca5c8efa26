"""Figures and reports: what they show, and that users' text stays text in them."""

import re
import shlex
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from helpers import AWKWARD_TEXT, filler, row
from hypothesis import given, settings

import syntaxlens
from syntaxlens import InputError, NotFoundError, SyntaxlensError
from syntaxlens.cli import publishing
from syntaxlens.dash_app import text
from syntaxlens.dash_app.pictures import feature_views, files
from syntaxlens.dash_app.pictures.shapes import Drawing, Text
from syntaxlens.dash_app.report import blocks, html, latex

FEATURE = "sample/wide/5958"  # an adjective after `very`
SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = [
    "<script>alert(1)</script>",
    r"\input{/no/such/file}",
    "$_%#&^~",
    "東京😀",
    "]]>",
    "\x00\x1b\uffff",
    "x" * 3000,
]


class Page(HTMLParser):
    def __init__(self, written):
        super().__init__()
        self.tags, self.attributes, self.pieces = [], set(), []
        self.feed(written)
        self.text = "".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.pieces.append(data)


def labels(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def peaks(figure):
    bold = ElementTree.fromstring(figure.svg()).findall(f"{SVG}text[@font-weight='bold']")
    return [element.text for element in bold]


def everywhere(written):
    """Blocks that have the text in each place where a document can have text."""
    line = [written, blocks.Span(written, "bold", "#ffaa00"), blocks.Span(written, "code")]
    return [
        blocks.Heading(written),
        blocks.Paragraph(line),
        blocks.Quote([line, line]),
        blocks.Command(written),
        blocks.Table([blocks.Column(written, 1)], [[line], [line]]),
        Drawing([Text(50, 10, written)], 0, 0, 100, 20, written),
    ]


@pytest.fixture
def noted(db, sample):
    syntaxlens.note(FEATURE, "Holds for <b>pretty</b> too.\nSecond line.", tag="paper")
    yield
    db.write("MATCH (note:SyntaxlensNote) DELETE note")


@pytest.fixture
def hostile(db, name):
    """A source whose name, text, explanation and note are all markup. Its second feature is dead."""
    source = f"{name}/<i>a_b&c$"
    rows = [
        {"feature": 0, "tokens": [filler(n), f" {word}", " big", "."], "values": [0, 1, 2, 0], "explanation": word}
        for n, word in enumerate(HOSTILE * 2)
    ]
    syntaxlens.load([*rows, row(1, "Dead.")], source=source)
    syntaxlens.note([f"{source}/0", f"{source}/1"], "\n".join(HOSTILE), tag=HOSTILE[:3])
    yield source
    db.write("MATCH (note:SyntaxlensNote) DELETE note")


def test_every_view_is_written_in_every_format(sample, tmp_path):
    assert tuple(feature_views.VIEWS) == publishing._VIEWS
    for view in feature_views.VIEWS:
        figure = syntaxlens.draw(FEATURE, view, tmp_path / "a.svg")
        assert ("sample/wide/" if view == "similar" else "very") in " ".join(labels((tmp_path / "a.svg").read_text()))
        figure.save(tmp_path / "a.PNG")
        figure.save(tmp_path / "a.pdf")
        png, width = (tmp_path / "a.PNG").read_bytes(), float(ElementTree.fromstring(figure.svg()).get("width"))
        assert png.startswith(b"\x89PNG") and int.from_bytes(png[16:20]) == pytest.approx(4 * width, abs=1)
        assert b"/FontFile" in (tmp_path / "a.pdf").read_bytes()


def test_a_figure_has_the_chosen_contexts_and_says_so(sample):
    listed = syntaxlens.contexts(FEATURE)["peak"].to_list()
    for view in "joint", "contexts":
        assert peaks(syntaxlens.draw(FEATURE, view)) == listed[:10]
        assert peaks(syntaxlens.draw(FEATURE, view, contexts="all")) == listed
        assert peaks(figure := syntaxlens.draw(FEATURE, view, contexts="0-1,7")) == [*listed[:2], listed[7]]
        assert f"of 3 of the {len(listed)} contexts" in figure.caption
    with_very = syntaxlens.sequences(FEATURE).filter(pattern="very [ADJ]")["contexts"][0].to_list()
    shown = labels(syntaxlens.draw(FEATURE, contexts=with_very[:7]).svg())
    assert "7" in shown and "pretty" not in shown and "pretty" in labels(syntaxlens.draw(FEATURE).svg())


def test_curves_end_at_their_boxes_and_all_lies_within_the_frame(sample):
    for feature in syntaxlens.features("sample/wide").filter(strong=20)["feature"][:5]:
        for view in "merged", "joint":
            drawing = syntaxlens.draw(feature, view)._drawing
            boxes = [shape for shape in drawing.shapes if getattr(shape, "outline", None)]
            curves = [shape.points for shape in drawing.shapes if len(getattr(shape, "points", ())) > 3]
            assert curves
            for x, y in (point for points in curves for point in (points[0], points[-1])):
                assert any(-0.1 < x - b.left < b.width + 0.1 and -0.1 < y - b.top < b.height + 0.1 for b in boxes)
            for x, y in (point for points in curves for point in points):
                assert 0 < x - drawing.left < drawing.width and 0 < y - drawing.top < drawing.height


def test_drawing_and_reporting_do_not_import_dash(sample, tmp_path):
    code = f"""import sys, syntaxlens
syntaxlens.draw({FEATURE!r}, "tree", "a.png"), syntaxlens.report({FEATURE!r}, output="a.html")
assert not {{"dash", "numba"}} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_a_notebook_shows_a_features_pictures(sample):
    assert Page(syntaxlens.feature(FEATURE)._repr_html_()).tags.count("svg") == 2
    assert "very" in labels(syntaxlens.draw(FEATURE)._repr_svg_())


def test_mistakes_are_named_and_write_nothing(sample, tmp_path):
    for call, message in [
        (lambda: syntaxlens.draw(FEATURE, "trees", tmp_path / "a.svg"), "Did you mean tree"),
        (lambda: syntaxlens.draw(FEATURE, "tree", tmp_path / "a.jpg"), "end the name in .svg"),
        (lambda: syntaxlens.draw(FEATURE, "tree", tmp_path / "no" / "a.svg"), "a folder that exists"),
        (lambda: syntaxlens.draw(FEATURE, contexts="900"), "ranks go from 0"),
        (lambda: syntaxlens.draw(FEATURE, contexts="first"), "give ranks and ranges"),
        (lambda: syntaxlens.report(output=tmp_path / "a.html"), "Say what to report"),
        (lambda: syntaxlens.report(tag="none", output=tmp_path / "a.html"), "No feature has the tag none"),
        (lambda: syntaxlens.report([FEATURE, "sample/wide/99999"], output=tmp_path / "a.html"), "no feature 99999"),
        (lambda: syntaxlens.report(FEATURE, output=tmp_path / "a.docx"), "end the name in .html"),
    ]:
        with pytest.raises(SyntaxlensError, match=message):
            call()
    assert list(tmp_path.iterdir()) == []


def test_a_report_has_the_finding_and_the_command_that_makes_it_again(noted, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    syntaxlens.report(tag="paper", output=tmp_path / "it's.html", views=["tree"], contexts=2, title="A $title")
    page, facts = Page(written := (tmp_path / "it's.html").read_text()), syntaxlens.feature(FEATURE).properties
    for expected in [
        f"{facts['pattern']} holds at {facts['support']} of its {facts['strong']} strong peaks",
        f"{FEATURE}: Fires on {syntaxlens.Pattern.parse(facts.get('construction', facts['pattern'])).in_words()}",
        "Holds for <b>pretty</b> too.",
        "moving at very small speed",
        "windows of text from wide.parquet",
        syntaxlens.sources().filter(source="sample/wide")["parser"][0],
    ]:
        assert expected in page.text
    assert page.tags.count("svg") == 1 and not page.attributes & {"src", "href"}
    (tmp_path / "it's.html").unlink()
    cli(*shlex.split(page.text.strip().splitlines()[-1])[1:])
    assert (tmp_path / "it's.html").read_text() == written


def test_a_report_has_the_rates_that_grammar_and_features_give(sample, tmp_path):
    best = syntaxlens.features("sample/narrow", sort="syntax_score").drop_nulls("inside").row(0, named=True)
    syntaxlens.report(best["feature"], grammar="sample/narrow", output=(file := tmp_path / "a.html"))
    page, rows = Page(file.read_text()), syntaxlens.grammar("sample/narrow", top=1)
    assert f"Fires on {syntaxlens.Pattern.parse(best['construction']).in_words()}" in page.text
    assert f"on {best['inside']:.0%} of tokens, and on {best['outside']:.0%} of the same words outside" in page.text
    assert all(name in page.text for name in rows["construction"]) and rows["feature"].count()
    for each in rows.drop_nulls("feature").iter_rows(named=True):
        (line,) = [line for line in page.text.splitlines() if line.startswith(each["construction"] + each["pattern"])]
        assert f"{each['feature'].rpartition('/')[2]}{each['inside']:.0%}{each['outside']:.0%}" in line
    assert "run high" in page.text and "--grammar sample/narrow" in page.text


def test_a_report_overwrites_only_a_report(sample, tmp_path):
    (paper := tmp_path / "paper.tex").write_text("my paper")
    with pytest.raises(InputError, match="--replace"):
        syntaxlens.report(FEATURE, output=paper)
    assert paper.read_text() == "my paper"
    syntaxlens.report(FEATURE, output=paper, replace=True)
    syntaxlens.report(FEATURE, output=paper, title="Again")
    assert "Again" in paper.read_text()


def test_a_report_of_fifty_features_is_small(sample, tmp_path):
    chosen = syntaxlens.features("sample/wide", sort="contexts")["feature"][:50]
    syntaxlens.report(chosen, output=(file := tmp_path / "a.html"))
    assert Page(file.read_text()).tags.count("svg") == 100 and file.stat().st_size < 5_000_000


def test_markup_in_the_data_stays_text_and_a_stale_note_says_so(db, hostile, tmp_path):
    db.write("MATCH (f:Feature {id: $id}) SET f.fingerprint = 'another'", id=f"{hostile}/0")
    for view in feature_views.VIEWS:
        assert labels(syntaxlens.draw(f"{hostile}/0", view, tmp_path / "a.pdf", inactive=True).svg())
    with pytest.raises(NotFoundError, match="no contexts"):
        syntaxlens.draw(f"{hostile}/1")
    syntaxlens.report(tag=HOSTILE[0], output=(file := tmp_path / "a.html"))
    for page in Page(syntaxlens.feature(f"{hostile}/0")._repr_html_()), Page(file.read_text()):
        assert not {"script", "i"} & set(page.tags) and hostile in page.text
    assert all(text.visible(each) in page.text for each in HOSTILE)
    assert page.text.count("contexts have changed") == 1
    syntaxlens.remove(hostile)
    syntaxlens.report(tag=HOSTILE[0], output=file)
    assert file.read_text().count("Not loaded") == 2


@given(AWKWARD_TEXT)
def test_text_stays_text_in_svg(written):
    root = ElementTree.fromstring(files.as_file(everywhere(written)[-1], "svg"))
    assert [element.tag.removeprefix(SVG) for element in root.iter()] == ["svg", "title", "rect", "text"]
    assert (root[0].text or "") == (root[2].text or "") == re.sub("[\ufffe\uffff]", "\ufffd", text.visible(written))


@given(AWKWARD_TEXT)
def test_text_stays_text_in_html(written):
    page, plain = (Page(html.write(blocks.Document(each, everywhere(each)))) for each in (written, "PLAIN"))
    assert (page.tags, page.attributes) == (plain.tags, plain.attributes)
    shown, expected = page.text, plain.text.replace("PLAIN", text.visible(written))
    assert re.sub("[\ufffe\uffff]", "\ufffd", shown) == re.sub("[\ufffe\uffff]", "\ufffd", expected)


# Each piece of escaped LaTeX, and the text that TeX prints for it. Anything else would be markup that got through.
PRINTS = {
    r"\\([#$%&_{}])|\{([][*])\}|([^\\{}#$%&_^~`'\"\][*\x00-\x1f\x7f-\U0010ffff])": lambda *found: "".join(
        filter(None, found)
    ),
    r"\\text(backslash|asciitilde|asciicircum|asciigrave|quotesingle|quotedbl|visiblespace)\{\}": {
        **{"backslash": "\\", "asciitilde": "~", "asciicircum": "^", "asciigrave": "`"},
        **{"quotesingle": "'", "quotedbl": '"', "visiblespace": "␣"},
    }.get,
    r"\\ensuremath\{\\(hookleftarrow|mapsto)\}": {"hookleftarrow": "↵", "mapsto": "⇥"}.get,
    r"\\slchar\{[0-9A-F]+\}\{([^\x00-\x7f])\}": str,
    r"\\slcode\{([0-9A-F]+)\}": lambda code: chr(int(code, 16)),
    r"~": lambda: " ",
    r"\\kern0pt\{\}|\\allowbreak\{\}|%\n\{\}": str,
}


@given(AWKWARD_TEXT | AWKWARD_TEXT.map(lambda written: written * 40))
def test_text_stays_text_in_latex(written):
    source, printed, at = latex.escape(written), "", 0
    while at < len(source):
        ((match, prints),) = [
            (m, prints) for piece, prints in PRINTS.items() if (m := re.compile(piece).match(source, at))
        ]
        printed, at = printed + prints(*match.groups()), match.end()
    assert printed == re.sub(r"\s", " ", text.visible(written))
    assert not re.search("--|<<|>>|,,", source)


@pytest.mark.long
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex", "lualatex"])
def test_the_latex_compiles(noted, hostile, tmp_path, engine):
    assert shutil.which(engine) and shutil.which("pdftotext"), "install TeX Live and Poppler: see docs/development.md"

    def compiled(file):
        command = [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", file]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert result.returncode == 0, result.stdout[-2000:]
        return subprocess.check_output(["pdftotext", file.with_suffix(".pdf"), "-"], text=True)

    syntaxlens.report(FEATURE, output=(file := tmp_path / "one.tex"))
    assert "<b>pretty</b>" in (printed := compiled(file)) and printed.count("\f") == 1
    chosen = syntaxlens.features("sample/narrow", sort="contexts")["feature"][:8]
    file = tmp_path / "many.tex"
    syntaxlens.report(chosen, tag=HOSTILE[1], grammar="sample/narrow", views=feature_views.VIEWS, output=file)
    assert HOSTILE[1] in compiled(file)

    # Every character that LaTeX declares lies below U+3000, and a font may lack any.
    characters = "".join(map(chr, [*range(0x3100), *range(0xFB00, 0x10000), 0x1F600, 0x10FFFF]))
    found = [blocks.Paragraph([characters]), blocks.Quote([["word " * 60_000]])]
    settings(max_examples=40)(given(AWKWARD_TEXT)(lambda written: found.extend(everywhere(written))))()
    (file := tmp_path / "any.tex").write_text(latex.write(blocks.Document("Any text", found)))
    assert "U+1F600" in compiled(file)
