"""Both families in Chromium, from the consent form to the completion code."""

import json
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from playwright.sync_api import expect
from released import using
from server.browsing import Tab, stored
from server.served import (
    NO_READING,
    Visitor,
    changed,
    destination,
    every_kind_of_trial,
    route,
    small_bandit,
    small_grid,
)

import cogtransfer
from cogtransfer.server.screens import shapes
from cogtransfer.server.screens.shapes import COLORS

pytestmark = pytest.mark.slow

QUICK = {"feedback_ms": 0, "gap_ms": 0, "practice_trials": 1}
MARKUP = '=1+1 <img src=x onerror="throw 1">'


def test_a_bandit_survives_a_reload_and_an_offline_spell_and_is_fitted(
    host, context, sqlite, tmp_path
):
    design = small_bandit(**QUICK, completion_code="C0DE", bonus={"per_point": 0.01})
    client = host(design)
    tab = Tab(context, client, "?PROLIFIC_PID=5f3a&STUDY_ID=77").go_to("choice")
    tab.respond()
    tab.go_to("choice").respond()
    assert tab.kind == "choice"
    before = tab.page.inner_html("#stage"), tab.page.inner_text("#points")
    tab.page.reload()
    assert tab.kind == "choice"
    assert (tab.page.inner_html("#stage"), tab.page.inner_text("#points")) == before

    count = len(stored(client))
    context.set_offline(True)
    tab.press("KeyD", "KeyA")
    expect(tab.page.locator("#banner")).to_contain_text("Reconnecting")
    expect(tab.page.locator(".option").nth(2)).to_contain_class("chosen")
    assert len(stored(client)) == count
    context.set_offline(False)

    while "About this study" not in (tab.kind and tab.page.inner_text("#stage")):
        tab.respond(MARKUP)
    context.set_offline(True)
    tab.click()
    expect(tab.page.locator("#banner")).to_contain_text("Reconnecting")
    assert "C0DE" not in tab.page.content()
    context.set_offline(False)
    expect(tab.page.locator("#code")).to_have_text("C0DE")
    assert tab.problems == []

    result = cogtransfer.export(database=sqlite, out=tmp_path / "data.csv")
    table = pl.read_csv(tmp_path / "data.csv")
    assert table["choice"].to_list() == [2, 3, *[2] * 16]
    assert table["reward"].equals(
        table.select(pl.when(choice=2).then("outcome2").otherwise("outcome3")).to_series()
    )
    assert (table["rt_ms"] > 0).to_list() == [True, None, *[True] * 16]  # one was reloaded
    assert f"${table['reward'].sum() / 100:.2f}" in tab.page.inner_text("#stage")
    assert result["participants"]["comments"].to_list() == [MARKUP]
    assert result["payments"].select("id", "code", "STUDY_ID").row(0) == ("5f3a", "C0DE", "77")

    fits = cogtransfer.fit(tmp_path / "data.csv", "random", jobs=1)["fits"]
    assert fits["log_likelihood"].to_list() == pytest.approx([18 * -1.0986123])
    for number in range(8):
        finish(client, f"other-{number}")
    effects = cogtransfer.analyze(cogtransfer.export(database=sqlite), design, jobs=1)["effects"]
    assert set(design.contrast_names) <= set(effects["effect"])


def finish(client, participant):
    visitor = Visitor(client, participant).go_to("quiz")
    quiz = client.study.screens.experiment.quiz
    visitor.answer({f"quiz_{number}": item.answer for number, item in enumerate(quiz, 1)})
    visitor.go_to("end")


def test_a_grid_world_survives_a_reload_and_an_offline_spell_and_is_fitted(
    host, context, sqlite, tmp_path
):
    design = small_grid(**QUICK)
    client = host(design)
    tab = Tab(context, client, "?participant=A1B2").go_to("walk")
    tab.respond()
    screen = tab.go_to("walk").view["screen"]
    keys, marker = route(screen), tab.page.locator(".marker")

    def place(cell):
        return f"transform: translate({cell % 6 * 100 + 50}px, {550 - cell // 6 * 100}px);"

    # Moves show with no network, and outlive a reload that comes before they are stored.
    count = len(stored(client))
    tab.page.route("**/api/responses", lambda request: request.abort())
    tab.press(screen["keys"][screen["moves"].index(4)], screen["keys"][keys[0]])
    cell = destination(screen, screen["cell"], keys[0])
    assert marker.get_attribute("style") == place(cell) != place(screen["cell"])
    tab.page.goto("about:blank")
    assert len(stored(client)) == count
    tab.page.unroute("**/api/responses")
    tab.page.goto(f"{client.base_url}/?participant=A1B2")
    assert tab.kind == "walk"
    assert marker.get_attribute("style") == place(cell)
    assert len(stored(client)) == count + 2

    context.set_offline(True)
    tab.press(*(screen["keys"][key] for key in keys[1:]))
    expect(tab.page.locator("#banner")).to_contain_text("Reconnecting")
    expect(tab.page.locator(".outcome")).to_be_empty()
    context.set_offline(False)
    tab.go_to("end")
    assert tab.problems == []

    result = cogtransfer.export(database=sqlite, out=tmp_path / "data.csv")
    assert result["payments"]["code"].to_list() == [tab.page.inner_text("#code")]
    table = pl.read_csv(tmp_path / "data.csv")
    first = table.filter(trial=1)
    assert first["key"].to_list()[1:] == [design.keys[key] for key in keys]
    assert first["move"][0] == "none"
    assert table["goal"].count() == 9
    assert table["walls"].null_count() == 0
    fits = cogtransfer.fit(tmp_path / "data.csv", "flat", jobs=1)["fits"]
    assert fits["n_choices"].to_list() == [len(table)]
    for number in range(5):
        finish(client, f"other-{number}")
    quick = {"draws": 50, "warmup": 50, "chains": 2, "learning": False, "similarity": False}
    analysis = cogtransfer.analyze(
        cogtransfer.export(database=sqlite), design, slopes=False, jobs=1, **quick
    )
    assert set(design.contrast_names) <= set(analysis["effects"]["effect"])


def test_cues_limits_and_each_kind_of_feedback_are_exported_as_they_were_shown(
    host, context, sqlite
):
    client = host(every_kind_of_trial(**NO_READING, feedback_ms=0, gap_ms=0))
    tab = Tab(context, client, "?participant=a").go_to("choice")
    page, shown = tab.page, []
    page.evaluate(
        """() => {
            const stage = document.getElementById("stage");
            const told = () => [...stage.querySelectorAll(".amount, .outcome")];
            const read = () => told().map((own) => own.innerText);
            const note = () => stage.dataset.screen === "feedback" && feedbacks.push(read());
            window.feedbacks = [];
            new MutationObserver(note).observe(stage, { attributes: true });
        }"""
    )
    # Keys before the last are not allowed, and must be ignored.
    for keys in (["KeyA", "KeyD", "KeyS"], ["KeyA", "KeyD"], ["KeyS", "KeyA"], ["KeyD"]):
        tab.go_to("choice")
        cue = page.locator(".cue path").first.get_attribute("fill")
        offered = page.locator(".option:not(.unavailable) kbd").all_inner_texts()
        forced = page.locator(".forced").count()
        tab.press(*keys)
        assert tab.kind in ("choice", "pages", "form")
        feedback = page.evaluate("feedbacks.pop()")
        shown.append((cue, offered, forced, feedback))
        assert page.text_content("#points") == ""
    expect(tab.go_to("end").page.locator("#stage")).to_contain_text("You earned 110 points")
    assert tab.problems == []

    red, blue = COLORS["red"], COLORS["blue"]
    assert shown == [
        (red, ["A", "S", "D"], 1, ["+12.25 points"]),
        (blue, ["S", "D"], 0, ["+23.25 points"]),
        (red, ["A", "D"], 0, ["+31.25", "−33.25", "+31.25 points"]),
        (blue, ["A", "S", "D"], 0, ["Points not shown"]),
    ]
    table = cogtransfer.export(database=sqlite).table
    assert table[
        "cue_color", "available", "forced", "outcomes_shown", "choice", "reward"
    ].rows() == [
        ("red", "1 2 3", 1, "chosen", 2, 12.25),
        ("blue", "2 3", 0, "chosen", 3, 23.25),
        ("red", "1 3", 0, "all", 1, 31.25),
        ("blue", "1 2 3", 0, "none", 3, 43.25),
    ]
    assert table["outcome1", "outcome2", "outcome3"].row(2) == (31.25, None, -33.25)


def test_keys_are_read_by_place_and_a_held_key_counts_once(host, context):
    client = host(small_grid(**NO_READING))
    tab = Tab(context, client, "?participant=azerty").go_to("walk")
    count, moves = len(stored(client)), tab.view["screen"]["moves"]
    idle = moves.index(4)
    code = tab.view["screen"]["keys"][idle]
    tab.press()
    for event in ({"key": "Ф"}, {"key": "Ф", "repeat": True}, {"key": "a", "ctrlKey": True}):
        tab.page.dispatch_event("body", "keydown", {"code": code, **event})
    tab.page.dispatch_event("body", "keydown", {"code": "KeyQ", "key": "q"})
    expect(tab.page.locator(f"kbd[data-code={code}]")).to_have_text("Ф")
    tab.page.reload()
    assert tab.kind == "walk"
    assert [entry.answer for entry in stored(client)[count:]] == [str(idle)]


def test_a_stale_tab_catches_up_and_stores_nothing(host, context):
    client = host(small_bandit(**NO_READING, feedback_ms=0, gap_ms=0))
    tab = Tab(context, client, "?participant=twice").go_to("choice")
    other = Visitor(client, "twice")
    other.answer(0, 0, 0)
    tab.press("KeyD")
    expect(tab.page.locator("#banner")).to_contain_text("could not be kept")
    assert tab.kind == "form"
    assert [entry.answer for entry in stored(client)[2:]] == ["0", "0", "0"]


def test_a_reward_is_still_shown_if_its_reply_was_lost(host, context):
    client = host(small_bandit(**NO_READING, feedback_ms=60_000))
    tab = Tab(context, client, "?participant=unlucky").go_to("choice")
    tab.page.route("**/api/responses", lambda request: (request.fetch(), request.abort()))
    tab.press("KeyA")
    expect(tab.page.locator("#banner")).to_contain_text("Reconnecting")
    tab.page.goto("about:blank")
    tab.page.unroute_all(behavior="ignoreErrors")
    tab.page.goto(f"{client.base_url}/?participant=unlucky")
    (choice,) = stored(client)[2:]
    expect(tab.page.locator(".outcome")).to_have_text(f"+{choice.reward:.1f} points")


def test_links_without_a_real_id_start_no_run(host, context):
    client = host(small_bandit())
    tab = Tab(context, client, "?PROLIFIC_PID={{%PROLIFIC_PID%}}")
    assert tab.kind == "identify"
    assert client.study.statuses("person") == []
    tab.page.get_by_label("participant ID").fill(" typed ")
    tab.click()
    expect(tab.page.locator("h1")).to_have_text("Before you begin")
    assert tab.page.url.endswith("participant=typed")


def test_a_typed_id_is_shown_before_it_goes_on_with_a_run(host, context):
    client = host(small_bandit(**NO_READING))
    for name in ("p01", "p02"):
        Visitor(client, name).go_to("choice")
    tab = Tab(context, client, "")
    for name, button in (("p01", "Correct my ID"), ("p02", "Continue")):
        tab.page.get_by_label("participant ID").fill(name)
        tab.click()
        expect(tab.page.locator("[data-screen=resume]")).to_contain_text(f"ID is {name}.")
        tab.click(button)
    expect(tab.page.locator("[data-screen=choice]")).to_be_visible()
    assert tab.page.url.endswith("participant=p02")


def test_every_named_shape_and_texture_has_a_drawing_of_its_own(host, context):
    tab = Tab(context, host(small_bandit()), "")
    cards = [{"shape": each} for each in shapes.SHAPES] + [
        {"texture": each} for each in shapes.TEXTURES[:-1]
    ]
    drawn = tab.page.evaluate(
        """async (cards) => {
            const { figure } = await import("./static/shapes.js");
            return cards.map((card) => figure(card).outerHTML.replace(/texture-\\d+/g, ""));
        }""",
        cards,
    )
    assert len(set(drawn)) == len(cards)


def test_features_with_no_drawing_are_written_out_as_text(host, context):
    dimensions = {"animal": ["<b>cat</b>", "dog"], "color": ["#112233", "yellow"]}
    stages = [{"adds": ["animal", "color"], "trials": 2, "targets": "one"}]
    design = changed(
        "dimensions", options=2, dimensions=dimensions, stages=stages, experiment=NO_READING
    )
    tab = Tab(context, host(design), "?participant=reader").go_to("choice")
    faces = tab.page.locator(".face").all_inner_texts()
    assert sorted(face.split() for face in faces) == [["animal", "<b>cat</b>"], ["animal", "dog"]]


@pytest.mark.parametrize("name", using.DESIGNS)
def test_a_run_from_the_first_release_is_finished(host, context, sqlite, name, tmp_path):
    with closing(sqlite3.connect(sqlite)) as database:
        database.executescript((using.STORED / f"{name}.sql").read_text("utf-8"))
    client = host(cogtransfer.load_design(using.STORED / f"{name}.toml"), seed=None)
    tab = Tab(context, client, "?participant=stopper")
    tab.headers = Visitor(client, "stopper").headers
    tab.go_to("end")
    ending = json.loads((using.STORED / "facts.json").read_text("utf-8"))["endings"][name]
    assert (tab.page.inner_text("#code"), tab.problems) == (ending["code"], [])
    cogtransfer.export(database=sqlite, out=tmp_path / "now.csv")
    now, before = using.rows(tmp_path / "now.csv"), using.rows(using.STORED / f"{name}-choices.csv")
    kept = [{**row, "finished": "true"} for row in before]
    now = [{name: row[name] for name in before[0]} for row in now]  # columns may be added
    assert now[: len(before)] == kept != now
