"""What the server answers for an address, without a browser."""

import io
import subprocess
import sys

import polars as pl
import pytest
from helpers import filler, row

import syntaxlens
from syntaxlens.dash_app.app import create_app
from syntaxlens.dash_app.atlas import Atlas
from syntaxlens.dash_app.framework.access import Access
from syntaxlens.dash_app.framework.address import Address, feature_path
from syntaxlens.dash_app.framework.page_request import PageRequest
from syntaxlens.dash_app.panels import feature_map
from syntaxlens.dash_app.panels.reading import in_words, reading, spoken
from syntaxlens.queries.browse import listings

FEATURE = "/feature/sample/wide/100"


@pytest.fixture(scope="module")
def app(db, sample):
    return create_app(db, Access("127.0.0.1", 80, None, frozenset({"localhost"}))).server.test_client()


def answer(app, url, shown=()):
    return app.post("/_show", json={"url": url, "screen": [1280, 720], "shown": shown}).json


def words(node):
    if isinstance(node, dict):
        inside = node.get("in") or node.get("tags") or node.get("children") or node.get("props")
        return words(inside)
    return "".join(map(words, node)) if isinstance(node, list | tuple) else node if isinstance(node, str) else ""


def said(app, url):
    return words(list(answer(app, url)["props"].values()))


def atlas(db, **settings):
    return Atlas(PageRequest(db, Address("/", settings), listings.source_nodes(db)))


def test_outliers_are_shown_as_such_and_counted_as_neither_strong_nor_weak(app, name):
    rows = [row(0, f"{filler(n)} It is too big{{{9 - n / 10}}}.") for n in range(12)]
    rows = [each | {"tokens": [*each["tokens"][:-1], f" {n}."]} for n, each in enumerate(rows)]
    syntaxlens.load([*rows, row(0, "A sink{900}.")], source=name)
    page = said(app, f"{feature_path(f'{name}/0')}?view=contexts")
    assert "1 outlier, far above the rest" in page and "in 12 of 12 strong contexts" in page
    assert "weak context" not in page and "no pattern" not in page
    assert "12/12" in (rules := said(app, f"{feature_path(f'{name}/0')}?view=rules")) and "/13" not in rules
    assert "No context is weaker than 7.9" in rules


def test_logits_without_weights_are_shown(app, name):
    examples = [{"tokens": ["A", " word"], "tokens_acts_list": [0, 1]}]
    feature = {"index": 0, "examples_quantiles": [{"examples": examples}], "top_logits": ["zebra"]}
    syntaxlens.load([feature], source=name)
    assert "Logits raisedzebra" in said(app, feature_path(f"{name}/0"))


def test_the_app_starts_without_the_slow_libraries():
    code = "import sys, syntaxlens.dash_app.framework.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"spacy", "umap", "numba", "scipy"} & set(loaded)


def test_the_answer_comes_first(app):
    best = syntaxlens.features("sample/wide").filter(feature="sample/wide/100").row(0, named=True)
    assert f"in {best['support']} of {best['strong']} strong contexts" in said(app, FEATURE)


def test_contexts_without_a_pattern_are_one_click_away(app):
    feature = "sample/wide/250"
    matched = pl.concat([syntaxlens.subtrees(feature), syntaxlens.sequences(feature)])["contexts"].explode()
    missed = len(syntaxlens.contexts(feature)) - matched.n_unique()
    assert missed > 1
    assert f"{missed} fit no pattern" in said(app, feature_path(feature))
    assert f"{missed} contexts without a pattern" in said(app, feature_path(feature) + "?pick=unexplained")


def test_a_real_feature_shows_what_its_input_had(app, real):
    text = said(app, feature_path(f"{real}/1103"))
    for part in "accomplishments, careers", "fires on 0.759% of tokens", "respectively+1.07", "21 weak contexts":
        assert part in text
    assert "are sentences cut by the window's edge" in text
    assert f"https://www.neuronpedia.org/{real}/1103" in str(answer(app, feature_path(f"{real}/1103")))


def test_a_pattern_is_said_in_plain_words():
    said = "An adjective modified by “too”, which is the predicate adjective of “be”"
    assert words(in_words("[ADJ] >advmod too <acomp be")) == said


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("reason ... [be]", "reason ⋯ [be]"),
        ("be [VERB&tag:VBN]", "be [past participle]"),
        ("[NOUN] ENDS (_ <nsubj _)", "[NOUN] at the end of a subject"),
        ('of ... [_] AND [_] !BETWEEN "(" ")"', "of ⋯ [ANY] not in round brackets"),
    ],
)
def test_a_reading_shows_no_notation(written, shown):
    assert spoken(written) == shown
    assert words(reading(written)) == shown.replace("[", "").replace("]", "")


def test_an_example_offers_its_tags_and_relations(app):
    url = "/find?source=sample/wide&like=The+dogs+[barked].&q=[VERB]"
    assert "“barked” as a past-tense verbthe subject of “barked”" in said(app, url)
    narrowed = url.replace("[VERB]", "[tag:VBD] >nsubj _") + "&marks=1-any_2-tag"
    assert "A past-tense verb with a subject" in said(app, narrowed) and "Also ask" not in said(app, narrowed)


def test_thin_evidence_and_silence_are_said_plainly(app, awkward):
    assert "only 1 strong context" in said(app, feature_path(f"{awkward}/1"))
    assert "No contexts" in said(app, feature_path(f"{awkward}/2"))
    assert "12 of 12 strong contexts are variants of one line" in said(app, feature_path(f"{awkward}/3"))
    assert "12 of 12 strong contexts peak in the first two words" in said(app, feature_path(f"{awkward}/5"))
    assert "Thin evidence" not in said(app, FEATURE)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("/feature/sample/wide/99999999", "sample/wide has no feature 99999999"),
        ("/feature/sample/wid/1", "Did you mean sample/wide"),
        ("/feature/", "is not a feature"),
        ("/?source=sample/wid", "Did you mean sample/wide"),
        (f"{FEATURE}?beside=sample/wide/0x", "is not a feature"),
        (f"{FEATURE}?q=(zzz[&first=1", "Nothing in view matches"),
        ("/find?q=more [ADJJ]", "Did you mean ADJ?"),
        ("/find?q=more [adj]", "For the part of speech, write ADJ"),
        ("/find?q=it was very [heavy] to lift", "Read it as an example"),
        ("/nowhere", "no page at this address"),
    ],
)
def test_a_wrong_address_gets_a_plain_message(app, url, message):
    assert message in said(app, url)


@pytest.mark.parametrize("value", ["x", "-1", "0", "nan_1_2_3", "1_1_1_1_1_1", "9" * 5000, "L.99.rest", "²"])
def test_settings_that_make_no_sense_are_ignored(app, value):
    names = "view by align min pick open context word map colour zoom lasso sort"
    assert "strong contexts" in said(app, FEATURE + "?" + "&".join(f"{name}={value}" for name in names.split()))


def test_an_empty_database_tells_how_to_load(app, monkeypatch):
    monkeypatch.setattr(listings, "source_nodes", lambda db: {})
    assert "syntaxlens load PATH" in said(app, "/")


def test_a_load_in_progress_is_announced_until_it_ends(app, db, awkward):
    url, mark = feature_path(f"{awkward}/3"), "MATCH (s:Source {name: $name}) SET s.complete = $complete"
    db.write(mark, name=awkward, complete=False)
    try:
        during = answer(app, url)
    finally:
        db.write(mark, name=awkward, complete=True)
    after = answer(app, url, during["shown"])
    assert "is being loaded" in words(during["props"]["banner"])
    assert during["state"] != after["state"] == app.post("/_state").json["state"]
    assert words(after["props"]["banner"]) == ""
    assert "map" in after["props"]


@pytest.mark.parametrize(
    "url",
    [
        "/find?source=sample/narrow&q=[ADJ]",
        "/patterns?source=sample/narrow",
        "/patterns?source=sample/narrow&view=common&only=NOUN",
        "/patterns?source=sample/narrow&view=families",
        "/patterns?source=sample/narrow&view=occlusions&run=1",
        "/patterns?source=sample/wide&view=kinds",
        "/compare?source=sample/wide&with=sample/narrow",
        "/predict?source=sample/narrow&text=It is late",
        "/feature/sample/narrow/903?view=rules&only=NOUN",
        "/feature/sample/wide/100?view=similar&among=sample/narrow",
    ],
)
def test_an_incomplete_source_gets_a_message_in_place_of_an_answer(app, db, url):
    mark = "MATCH (s:Source {name: 'sample/narrow'}) SET s.complete = $complete"
    db.write(mark, complete=False)
    try:
        during, download = answer(app, url), app.get("/features.csv?source=sample/narrow")
    finally:
        db.write(mark, complete=True)
    assert "incomplete" in words(list(during["props"].values())) and b"is incomplete" in download.data
    assert "menu" in during["props"] and not during["title"].startswith("This cannot")
    assert "incomplete" not in words(list(answer(app, url, during["shown"])["props"].values()))


def test_a_selections_summary_counts_as_find_does(app):
    found = syntaxlens.find("[PROPN] <compound PROPN", "sample/narrow").filter(pl.col("share") >= 0.333)
    chosen = "_".join(feature.rpartition("/")[2] for feature in found["feature"])
    assert f"PROPN PROPN {len(found)}" in said(app, f"/?source=sample/narrow&features={chosen}")


def test_the_narrow_source_is_not_the_one_with_fewer_features_loaded(app, name):
    for source, features in ("narrow", [0, 1, 2]), ("wide", [40, 900]):
        rows = [row(feature, f"{filler(n)} A zebra{{5}} ate.") for feature in features for n in range(3)]
        syntaxlens.load(rows, source=f"{name}/{source}")
    url = f"/compare?source={name}/wide&with={name}/narrow&view=splits"
    assert f"of {name}/narrow became several of {name}/wide" in said(app, url)
    assert f"of {name}/wide became several of {name}/narrow" in said(app, f"{url}&narrow={name}/wide")


def test_another_feature_leaves_the_map_and_the_table_alone(app):
    changed = answer(app, "/feature/sample/wide/21", answer(app, FEATURE)["shown"])["props"]
    assert "views" in changed
    assert not {"page", "map", "table"} & set(changed)


def test_search_finds_numbers_lemmas_spellings_and_explanations(db, sample, real):
    def found(source, query):
        return atlas(db, source=source, q=query).listed["index"].to_list()

    assert found("sample/wide", "100")[0] == 100
    assert 100 in found("sample/wide", "vital")
    assert 9621 in found("sample/wide", "Happened")
    assert found(real, "future CAREER") == [1103]


def test_a_link_lights_a_list_of_features(app, db):
    assert answer(app, "/?source=sample/wide&features=21")["url"] == "/feature/sample/wide/21?features=21"
    layers = feature_map.dots(atlas(db, source="sample/wide", features="21_100"))
    assert sorted(index for layer in layers if layer["name"] for index in layer["index"]) == [21, 100]


def test_a_score_is_coloured_in_fifths(db, sample):
    scored = atlas(db, source="sample/wide", colour="max_activation")
    sizes = (
        scored.coloured.points.drop_nulls("max_activation")
        .filter(pl.col("contexts") > 0)["group"]
        .value_counts()["count"]
    )
    assert sizes.to_list() == pytest.approx([139] * 5, abs=6)


def test_text_stays_text_in_spreadsheets(app, awkward):
    response = app.get("/contexts.csv", query_string={"feature": f"{awkward}/4"})
    assert pl.read_csv(io.BytesIO(response.data))["text"].str.starts_with("'=SUM").any()
    assert response.headers["Content-Disposition"] == "attachment; filename=made-up-b-awkward-100-4-contexts.csv"
    assert b"[ADJ] <acomp be" in app.get("/patterns.csv?feature=sample/wide/100").data
    assert app.get("/features.csv?source=nothing").status_code == 404
