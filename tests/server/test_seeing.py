"""The export says only what the person saw and could do."""

import io
import time
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from server.browsing import Tab, phone, stored
from server.served import (
    NO_READING,
    Visitor,
    custom_bandit,
    every_kind_of_trial,
    small_bandit,
    small_grid,
)

import cogtransfer
from cogtransfer.bandit.screens.cards import feature_looks
from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.server.screens import shapes
from cogtransfer.server.screens.shapes import COLORS

pytestmark = pytest.mark.slow

INSTANT = NO_READING | {"feedback_ms": 0, "gap_ms": 0}
LASTING = NO_READING | {"feedback_ms": 60_000}


def six_words(**experiment):
    dimensions = {f"trait_{number}": ["first", "second", "third"] for number in range(6)}
    return custom_bandit(
        experiment, dimensions=dimensions, stages=[{"adds": [*dimensions], "trials": 2}]
    )


def at_trial(client, context, kind="choice"):
    visitor = Visitor(client, "a").go_to(kind)
    tab = Tab(context, client, "?participant=a")
    tab.headers = visitor.headers
    return tab.go_to(kind)


def answers(client):
    return [entry.answer for entry in stored(client)[2:]]


@pytest.mark.parametrize(("design", "kind"), [(six_words, "choice"), (small_grid, "walk")])
def test_a_trial_and_its_reward_fit_the_window(host, context, design, kind):
    tab = at_trial(host(design(**LASTING)), context, kind)
    tab.respond()
    expect(tab.page.locator(".revealed")).to_be_visible()
    for width, height in ((683, 330), (1366, 625), (320, 500)):
        tab.resize(width, height)
        assert tab.off_screen() == []
        assert tab.page.locator(".revealed").is_visible()


def test_the_task_waits_for_a_larger_window(host, context):
    client = host(small_bandit(**INSTANT))
    tab = at_trial(client, context)
    tab.page.set_viewport_size({"width": 600, "height": 150})
    expect(tab.page.get_by_role("alert")).to_contain_text("does not fit")
    expect(tab.page.locator(".options")).to_be_hidden()
    tab.press("KeyA")
    tab.page.set_viewport_size({"width": 600, "height": 600})
    expect(tab.page.locator(".options")).to_be_visible()
    tab.press("KeyD")
    assert (tab.kind, answers(client)) == ("choice", ["2"])


def test_a_reward_is_shown_until_it_has_been_seen_in_full(host, context):
    context.clock.install()
    tab = at_trial(host(small_bandit(**LASTING)), context)
    page, reward = tab.page, tab.page.locator(".revealed")
    tab.press("KeyA")
    before = reward.inner_text()
    page.reload()
    expect(reward).to_have_text(before)
    tab.hide(True)
    page.clock.fast_forward(61_000)
    tab.hide(False)
    page.clock.fast_forward(1000)
    expect(reward).to_have_text(before)
    page.clock.fast_forward(61_000)
    assert tab.kind == "choice"
    page.reload()
    assert tab.kind == "choice"


@pytest.mark.parametrize(
    ("keys", "presses"),
    [
        # AZERTY: the key printed A, and then the one in its US place, which is printed Q.
        (["a", "s", "d"], [("KeyQ", "a", 0), ("KeyA", "q", 0), ("KeyS", "s", 1)]),
        # Dvorak: the key printed S is in the place of another option's.
        (["a", "s", ";"], [("Semicolon", "s", 1), ("KeyZ", ";", 2)]),
        (["1", "2", "3"], [("Numpad2", "2", 1), ("Numpad3", "PageDown", 2), ("Digit1", "&", 0)]),
    ],
)
def test_every_option_can_be_chosen_as_it_is_labelled(host, context, keys, presses):
    context.add_init_script("delete Navigator.prototype.keyboard")
    client = host(small_bandit(**INSTANT, keys=keys))
    tab = at_trial(client, context)
    for code, key, _ in presses:
        tab.press()
        tab.page.dispatch_event("body", "keydown", {"code": code, "key": key})
        assert tab.kind in ("choice", "form")
    assert answers(client) == [str(option) for *_, option in presses]


def test_a_held_enter_or_a_double_click_turns_one_page(host, context):
    client = host(small_bandit(**NO_READING | {"instructions": list("abcd")}))
    page = Tab(context, client, "?participant=a").go_to("pages").page
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    assert "Page 2 of 4" in page.inner_text("#stage")
    page.get_by_role("button", name="Continue").dblclick()
    assert "Page 3 of 4" in page.inner_text("#stage")


def test_no_two_colours_look_alike_under_any_texture(host, context):
    page = Tab(context, host(small_bandit()), "").go_to("identify").page
    textures = shapes.TEXTURES[:-1]
    page.evaluate(
        """async ([colors, textures]) => {
            const { pictures } = await import("./static/shapes.js");
            const cards = colors.flatMap((color) =>
                textures.map((texture) => pictures({ shape: "square", color, texture })[0]));
            document.body.replaceChildren(...cards);
            document.body.style.display = "grid";
            document.body.style.gridTemplateColumns = `repeat(${textures.length}, 60px)`;
        }""",
        [list(COLORS.values()), textures],
    )
    clip = {"x": 0, "y": 0, "width": 60 * len(textures), "height": 60 * len(COLORS)}
    pixels = np.asarray(Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB"))
    # A mean cannot tell a pattern from the same one shifted, and neither can a person.
    means = pixels.reshape(len(COLORS), 60, -1, 60, 3)[:, 12:48, :, 12:48].mean(axis=(1, 3))
    by_name = dict(zip(COLORS, means, strict=True))
    assert (by_name["white"] - by_name["black"]).min() > 80
    assert min(np.linalg.norm(a - b, axis=1).min() for a, b in combinations(means, 2)) > 25


def test_one_colour_under_two_names_is_written_out():
    assert feature_looks({"color": ["red", COLORS["red"]]}, Experiment())[1] == ["color"]


def test_the_export_says_how_each_choice_was_given(host, browser, context, sqlite):
    client = host(every_kind_of_trial(**INSTANT))
    context.clock.install()
    tab = at_trial(client, context)
    tab.press("KeyS")
    assert tab.kind == "choice"
    tab.hide(True)
    tab.page.clock.fast_forward(600_000)
    tab.hide(False)
    tab.press("KeyD")
    assert tab.kind == "pages"
    tab.page.close()
    with phone(browser) as own:
        tab = Tab(own, client, "?participant=a").go_to("choice")
        tab.press()
        for option in (1, 2):  # the first of these is not available
            tab.page.locator(".option").nth(option).tap()
        tab.go_to("choice").press()
        tab.page.locator(".option").first.click()
        tab.go_to("end")
    result = cogtransfer.export(database=sqlite)
    assert result.table["choice", "input", "device", "window_width", "window_height"].rows() == [
        (2, "key", "computer", 1280, 720),
        (3, "key", "computer", 1280, 720),
        (3, "touch", "phone", 390, 720),
        (1, "mouse", "phone", 390, 720),
    ]
    assert (result.table["away_ms"] // 600_000).to_list() == [0, 1, 0, 0]
    # The first came up in another browser before, and the second was hidden.
    assert result.table["shown_again"].to_list() == [1, 1, 0, 0]
    assert result.table["rt_ms"].is_null().to_list() == [True, True, False, False]
    overall = result["participants"].select("^task_.*$").row(0)
    away = result.table["away_ms"].sum()
    assert overall == ("key mouse touch", "computer phone", 390, 720, away, 2, 0)


def test_a_double_click_on_continue_does_not_answer_the_trial(host, context):
    client = host(small_bandit(**INSTANT))
    Visitor(client, "a").answer(True)
    tab = Tab(context, client, "?participant=a").go_to("pages")
    # The button covers the place of an option, and the two clicks are dated 0.2 s apart.
    tab.page.locator("button").evaluate("(own) => own.style.cssText = 'position: fixed; inset: 0'")
    send, at = context.new_cdp_session(tab.page).send, {"x": 400, "y": 330, "button": "left"}
    began = time.time()
    for count in (1, 2):
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "clickCount": count, "timestamp": began + 100 + count / 5}
            send("Input.dispatchMouseEvent", at | event)
        tab.go_to("choice").press()
    assert tab.evaluate("() => !!document.elementFromPoint(400, 330).closest('.option')")
    tab.page.locator(".option").last.click()
    assert (tab.kind, answers(client)) == ("choice", ["2"])


def test_a_design_that_needs_a_keyboard_says_so_before_a_place_is_taken(host, browser):
    client = host(small_bandit(**INSTANT, needs_keyboard=True, exit_codes={"no_keyboard": "NOKEY"}))
    with phone(browser) as own:
        tab = Tab(own, client, "?participant=a")
        tab.click("I have no keyboard")
        assert (tab.page.inner_text("#code"), client.study.statuses("person")) == ("NOKEY", [])
        tab.page.reload()
        assert tab.kind == "keyboard"
        tab.press("KeyX")
        expect(tab.page.locator("h1")).to_have_text("Before you begin")
        tab.go_to("choice").press()
        tab.page.locator(".option").first.tap()
        tab.press("KeyD")
        assert (tab.kind, answers(client)) == ("choice", ["2"])


def test_a_reload_keeps_the_page_the_reading_time_and_what_was_typed(host, context, sqlite):
    asked = [
        {"name": "age", "text": "Age?", "range": [0, 99]},
        {"name": "hand", "text": "Hand?", "options": ["Left", "Right"]},
        {"name": "constructor", "text": "Why?"},
    ]
    client = host(small_bandit(**INSTANT | {"demographics": asked, "instructions": ["One", "Two"]}))
    context.clock.install()
    tab = Tab(context, client, "?participant=a").go_to("form")
    page = tab.page
    page.get_by_label("Age?").fill("33")
    page.get_by_label("Right").check()
    page.get_by_label("Why?").fill("  ")
    tab.click()
    assert (tab.kind, page.locator("textarea:invalid").count()) == ("form", 1)
    page.get_by_label("Why?").fill("Because")
    page.reload()
    tab.click()
    tab.go_to("pages").click()
    page.clock.fast_forward(600_000)
    page.reload()
    expect(page.locator("#stage")).to_contain_text("Page 2 of 2")
    tab.click()
    assert tab.kind == "pages"
    said = cogtransfer.export(database=sqlite, participants_out=sqlite + ".csv")["participants"]
    assert said["age", "hand", "constructor"].row(0) == (33, "Right", "Because")
    assert said["instructions_ms"].item() >= 600_000


def test_a_deadline_records_a_missed_trial(host, context, sqlite):
    client = host(every_kind_of_trial(**LASTING, deadline_ms=300_000))
    context.clock.install()
    tab, told = at_trial(client, context), []
    for key in (None, "KeyD", None, "KeyA"):
        tab.go_to("choice").press(*filter(None, [key]))
        if not key:
            tab.page.clock.fast_forward(300_001)
        tab.page.wait_for_selector("[data-screen=feedback]")
        told.append(tab.page.locator(".amount, .outcome").all_inner_texts())
        tab.page.clock.fast_forward(60_001)
    assert told == [["Too slow"], ["+23.25 points"], ["Too slow"], ["Points not shown"]]
    assert tab.go_to("end").view["points"] == 23.25 + 41.25
    result = cogtransfer.export(database=sqlite)
    assert result.table["trial", "choice", "reward", "correct", "input"].rows() == [
        (1, None, None, None, None),
        (2, 3, 23.25, 1, "key"),
        (3, None, None, None, None),
        (4, 1, 41.25, 0, "key"),
    ]
    assert result["participants"]["task_misses"].to_list() == [2]
    assert result.table["rt_ms"].is_null().to_list() == [True, False, True, False]
    assert cogtransfer.fit(result, "random", jobs=1)["fits"]["n_choices"].to_list() == [2]


def test_a_trial_that_is_shown_again_says_so(host, context, sqlite):
    context.clock.install()
    tab = Tab(context, host(small_bandit(**LASTING)), "?participant=a").go_to("choice")
    for reloads in (4, 0):
        for _ in range(reloads):
            tab.page.reload()
            tab.go_to("choice")
        tab.press("KeyA")
        tab.page.wait_for_selector("[data-screen=feedback]")
        tab.page.reload()  # which shows the reward again, but not the trial to come
        tab.page.wait_for_selector("[data-screen=feedback]")
        tab.page.clock.fast_forward(60_001)
        tab.go_to("choice")
    table = cogtransfer.export(database=sqlite, unfinished=True).table
    assert table["shown_again"].to_list() == [4, 0]
    assert table["rt_ms"].is_null().to_list() == [True, False]


def test_a_deadline_waits_while_the_trial_is_out_of_view(host, context, sqlite):
    client = host(every_kind_of_trial(**LASTING, deadline_ms=300_000))
    context.clock.install()
    tab = at_trial(client, context).go_to("choice")
    tab.page.set_viewport_size({"width": 390, "height": 100})
    expect(tab.page.locator("#cramped")).to_be_visible()
    tab.page.clock.fast_forward(300_001)
    tab.page.set_viewport_size({"width": 1280, "height": 600})
    expect(tab.page.locator("#cramped")).to_be_hidden()
    tab.press("KeyS")
    tab.page.wait_for_selector("[data-screen=feedback]")
    assert cogtransfer.export(database=sqlite, unfinished=True).table["choice"].to_list() == [2]
