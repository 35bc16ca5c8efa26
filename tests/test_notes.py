"""Notes, tags and saved searches: writing them, merging them, and taking them out and in as files."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import polars as pl
import pytest
from helpers import AWKWARD_TEXT, row, write_lines
from hypothesis import given
from hypothesis import strategies as st

import syntaxlens
from syntaxlens import InputError, NotFoundError, SyntaxlensError
from syntaxlens.common.export import to_csv
from syntaxlens.queries.notes import records
from syntaxlens.queries.notes.records import Note

TEXTS = st.lists(st.sampled_from(["a", "b", "a b", "not a", ""]), max_size=5).map("\n".join).map(records.checked_text)
NOTES = st.builds(lambda text, tags: Note("s/0", text).retagged(tags), TEXTS, st.lists(st.sampled_from("xyz")))


@pytest.fixture
def features(db, name, no_analyses):
    syntaxlens.load([row(n, f"Feature {n} is too big{{2}}.") for n in (0, 2, 10)], source=name)
    yield [f"{name}/{n}" for n in (0, 2, 10)]
    db.write("MATCH (kept:SyntaxlensNote|SyntaxlensSaved) DELETE kept")


def written(**options):
    return syntaxlens.notes(**options).select("feature", "text", "tags").rows()


def test_text_is_added_and_replaced_only_when_asked(features, cli):
    first = features[0]
    cli("note", first, "one", "--tag", "b", "--tag", " a ")
    shown = json.loads(cli("note", first, "two", "--format", "json").stdout)
    assert [(each["feature"], each["text"], each["tags"]) for each in shown] == [(first, "one\ntwo", ["a", "b"])]
    syntaxlens.note(first, "three", replace=True, untag="a")
    assert written() == [(first, "three", ["b"])]
    syntaxlens.note(first, "", replace=True, untag="b")
    syntaxlens.note(features[1], "gone")
    syntaxlens.note(features[1], delete=True)
    assert syntaxlens.query("MATCH (n:SyntaxlensNote) RETURN n").is_empty()


def test_a_tag_is_a_list_that_can_be_searched_and_used_in_cypher(features):
    syntaxlens.note(features, tag="all")
    syntaxlens.note(features[2], "Fires on the STRASSE", tag="one")
    assert syntaxlens.notes("all")["feature"].to_list() == features
    assert (
        written(tag="one") == written(search="straße fires") == [(features[2], "Fires on the STRASSE", ["all", "one"])]
    )
    assert written(search="fires never") == []
    cypher = "MATCH (n:SyntaxlensNote), (f:Feature {id: n.feature}) WHERE 'one' IN n.tags RETURN f.index"
    assert syntaxlens.query(cypher).rows() == [(10,)]


def test_a_mistake_changes_no_note(features, name):
    syntaxlens.note(features[0], "kept")
    for feature, options, message in [
        ([features[0], f"{name}/7"], {"text": "x"}, "has no feature 7"),
        (features[0], {"text": "x", "tag": " "}, "cannot be a tag"),
        (features[:2], {"tag": "two\nlines"}, "cannot be a tag"),
        (features[0], {"text": "\ud800"}, "not valid Unicode"),
        (features[0], {"replace": True}, "Give the text"),
        (features[0], {"text": "x", "delete": True}, "both deleted and written"),
    ]:
        with pytest.raises(SyntaxlensError, match=message):
            syntaxlens.note(feature, **options)
    assert written() == [(features[0], "kept", [])]


def test_writers_that_share_no_lock_file_lose_nothing(features, monkeypatch):
    """As from several machines, on one server."""
    syntaxlens.note(features[1], "makes the constraints")
    monkeypatch.setattr("syntaxlens.store.schema.notes_lock", nullcontext)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: syntaxlens.note(features[0], f"line {n}", tag=f"tag {n}"), range(24)))
    ((text, tags),) = syntaxlens.note(features[0]).select("text", "tags").rows()
    assert (set(text.split("\n")), len(tags)) == ({f"line {n}" for n in range(24)}, 24)


@given(NOTES, NOTES)
def test_a_merge_keeps_every_line_and_tag_and_can_be_repeated(ours, theirs):
    both = ours.merged(theirs)
    assert set(filter(None, both.text.split("\n"))) == set(filter(None, f"{ours.text}\n{theirs.text}".split("\n")))
    assert set(both.tags) == {*ours.tags, *theirs.tags}
    assert both.merged(theirs) == both.merged(ours) == both


def test_saved_patterns_and_queries_run_by_name(features, name, cli):
    syntaxlens.save("too", pattern="too [ADJ]")
    cli("save", "sum", "--query", "RETURN $a + $b AS sum", "--param", "a=1", "--param", "b=2")
    assert json.loads(cli("query", "--saved", "sum", "--param", "b=5", "--format", "json").stdout) == [{"sum": 6}]
    found = json.loads(cli("find", "--saved", "too", "--source", name, "--format", "json").stdout)
    assert {each["feature"] for each in found} == set(features)
    with pytest.raises(InputError, match="Another pattern or query is saved as too"):
        syntaxlens.save("too", pattern="[NOUN]")
    with pytest.raises(SyntaxlensError):
        syntaxlens.save("too", pattern="[[", replace=True)
    assert syntaxlens.recall("too").text == "too [ADJ]"
    syntaxlens.save("too", pattern="[NOUN]", replace=True)
    syntaxlens.save("sum", delete=True)
    assert syntaxlens.saved().select("name", "text").rows() == [("too", "[NOUN]")]
    with pytest.raises(NotFoundError, match="No query is saved as too"):
        syntaxlens.recall("too", "query")


def test_an_export_comes_back_whole_and_merges_with_later_work(db, features, cli, tmp_path):
    syntaxlens.note(features[0], ' <b>"\\ \0 東😀 \u2028\n\n=1+1 ', tag=["a,b", "=x"])
    syntaxlens.note(features[1], "exported")
    syntaxlens.save("q", query="RETURN $a", parameters={"a": "é"})
    before = syntaxlens.notes().rows(), syntaxlens.saved().rows()
    cli("notes", "--export", file := tmp_path / "notes.jsonl")
    with pytest.raises(InputError, match="exists"):
        syntaxlens.export_notes(file)
    listed = write_lines(tmp_path / "listed.jsonl", syntaxlens.notes().to_dicts() + syntaxlens.saved().to_dicts())
    for each in file, listed:
        db.write("MATCH (kept:SyntaxlensNote|SyntaxlensSaved) DELETE kept")
        syntaxlens.import_notes(each)
        assert (syntaxlens.notes().rows(), syntaxlens.saved().rows()) == before

    syntaxlens.note(features[1], "rewritten", replace=True, tag="later")
    syntaxlens.save("q", query="RETURN 2", replace=True)
    cli("notes", "--import", file)
    syntaxlens.import_notes(file)
    assert written(tag="later") == [(features[1], "rewritten\nexported", ["later"])]
    assert syntaxlens.saved().select("name", "text").rows() == [("q", "RETURN 2"), ("q (2)", "RETURN $a")]
    assert syntaxlens.export_notes(file, tag="later", replace=True) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"feature": "s/1", "text": "cut sho', "not valid JSON"),
        ('{"feature": "s/1", "note": "x", "tags": ["a"]}', 'no field "note"'),
        ('{"feature": "s/1", "tags": "a, b"}', "must be a list"),
        ('{"feature": 1, "text": "x"}', "not a feature"),
        ('{"feature": "s/1", "text": 5}', "not text"),
        ('{"feature": "s/1"}', "neither"),
        ('{"name": "q", "kind": "query", "text": "RETURN 1", "parameters": "[1]"}', "JSON object"),
        ('"text"', "must be an object"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(db, tmp_path, line, message):
    (file := tmp_path / "notes.jsonl").write_text('{"feature": "s/0", "text": "good"}\n' + line)
    with pytest.raises(InputError, match=f"notes.jsonl:2: .*{message}"):
        syntaxlens.import_notes(file)
    assert written(search="s/0") == []


@given(AWKWARD_TEXT, st.lists(AWKWARD_TEXT, max_size=2))
def test_a_note_stays_text_in_a_spreadsheet(text, tags):
    frame = pl.DataFrame({"text": [text], "tags": [tags]}, {"text": pl.String, "tags": pl.List(pl.String)})
    _, (cell, listed) = csv.reader(io.StringIO(to_csv(frame), newline=""))
    assert cell in (text, f"'{text}") and json.loads(listed) == tags
    assert not cell.lstrip().startswith(("=", "+", "-", "@")) and not cell.startswith(("\t", "\r"))
