"""Fingers, small screens and old browsers."""

import pytest
from playwright.sync_api import expect
from server.browsing import Tab, eventually, phone, stored
from server.served import NO_READING, Visitor, custom_bandit, small_bandit, small_grid

from cogtransfer.server.screens.shapes import SHAPES

pytestmark = pytest.mark.slow

INSTANT = NO_READING | {"feedback_ms": 0, "gap_ms": 0}
LASTING = NO_READING | {"feedback_ms": 60_000}
UPRIGHT, SIDEWAYS = (360, 640), (667, 320)
BOXES = """(selector) => [...document.querySelectorAll(selector)].map((part) => {
    const { left, right, top, bottom, width } = part.getBoundingClientRect();
    return { left, right, top, bottom, width };
})"""


@pytest.fixture
def glass(browser):
    with phone(browser) as context:
        yield context


class Fingers:
    def __init__(self, tab):
        self._tab, self._down = tab, {}
        self._send = tab.page.context.new_cdp_session(tab.page).send

    def put(self, finger, selector, index=0):
        box = self._tab.evaluate(BOXES, selector)[index]
        x, y = (box["left"] + box["right"]) / 2, (box["top"] + box["bottom"]) / 2
        self._down[finger] = {"id": finger, "x": x, "y": y}
        self._touch("touchStart", *self._down.values())

    def lift(self, finger):
        self._touch("touchEnd", self._down.pop(finger))

    def _touch(self, kind, *points):
        self._send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_every_tap_counts_whatever_other_fingers_do(host, glass):
    client = host(small_grid(**INSTANT))
    moves = Visitor(client, "a").go_to("walk").screen["moves"]
    left, right, *_ = (key for key, move in enumerate(moves) if move == 4)  # they end no trial
    tab = Tab(glass, client, "?participant=a").go_to("walk")
    tab.press()
    fingers = Fingers(tab)
    fingers.put(0, ".board")
    for _ in range(5):
        fingers.put(1, ".caps kbd", left)
        fingers.lift(1)
    fingers.lift(0)
    for _ in range(5):  # two thumbs that overlap
        fingers.put(0, ".caps kbd", left)
        fingers.put(1, ".caps kbd", right)
        fingers.lift(0)
        fingers.lift(1)
    tab.point(".caps kbd", right, "touch")
    eventually(lambda: len(stored(client)) >= 2 + 16)
    assert [int(entry.answer) for entry in stored(client)[2:]] == [
        *[left] * 5,
        *[left, right] * 5,
        right,
    ]


def test_buttons_forms_and_cards_take_a_tap_beside_a_resting_finger(host, glass):
    asked = [{"name": "hand", "text": "Hand?", "options": ["Left", "Right"]}]
    client = host(small_bandit(**INSTANT | {"consent": "Well?", "demographics": asked}))
    tab = Tab(glass, client, "?participant=a").go_to("consent")
    fingers = Fingers(tab)
    fingers.put(0, "header")
    taps = [("consent", ".primary", 0), ("form", "label", 1), ("form", ".primary", 0)]
    for kind, selector, index in [*taps, ("pages", ".primary", 0), ("choice", ".option", 2)]:
        tab.page.wait_for_selector(f"[data-screen={kind}]")
        tab.press()
        fingers.put(1, selector, index)
        fingers.lift(1)
    eventually(lambda: len(stored(client)) >= 4)
    assert [entry.answer for entry in stored(client)] == ["true", '{"hand": "Right"}', "true", "2"]
    highlight = "(card) => getComputedStyle(card).webkitTapHighlightColor"
    assert (
        tab.go_to("choice").page.locator(".option").first.evaluate(highlight) == "rgba(0, 0, 0, 0)"
    )


def cards(options, dimensions, **more):
    cue = {"cues": ["star"]} if "cues" in more else {}
    stages = [{"shows": [cue], "trials": 2, "outcomes_shown": "all"}]
    reward = {"base": 88_888 if options == 4 else 888, "bonus": 1, "noise_sd": 0}
    experiment = LASTING | {"language": "de", "words": {"points": "Gesamtpunktzahl"}}
    return custom_bandit(
        experiment, options=options, dimensions=dimensions, stages=stages, reward=reward, **more
    )


DESIGNS = {
    "four outcomes under a cue": cards(4, {"shape": SHAPES[4:8]}, cues={"shape": ["star"]}),
    "six options": cards(6, {"shape": SHAPES[:6]}),
    "a picture and a word": cards(
        3,
        {"shape": SHAPES[4:7], "pet": ["Meerschweinchen", "dog", "eel"]},
        cues={"shape": ["star"]},
    ),
}


def apart(boxes):
    return not any(
        a["left"] < b["right"]
        and b["left"] < a["right"]
        and a["top"] < b["bottom"]
        and b["top"] < a["bottom"]
        for index, a in enumerate(boxes)
        for b in boxes[:index]
    )


@pytest.mark.parametrize("name", DESIGNS)
def test_cards_are_laid_out_from_the_room_there_is(name, host, glass):
    client = host(DESIGNS[name])
    Visitor(client, "a").go_to("choice")
    tab = Tab(glass, client, "?participant=a").go_to("choice")
    before = tab.evaluate(BOXES, ".face")
    tab.press("KeyA")
    expect(tab.page.locator(".revealed")).to_be_visible()
    assert tab.evaluate(BOXES, ".face") == before
    for size in (UPRIGHT, SIDEWAYS):
        tab.resize(*size)
        assert tab.page.locator(".revealed").is_visible() and tab.off_screen() == []
        assert min(box["width"] for box in tab.evaluate(BOXES, ".picture")) >= 56
        assert apart(tab.evaluate(BOXES, ".face, .amount, .outcome, progress, #score"))
        assert tab.page.locator(".hyphenated").count() == 0


@pytest.mark.parametrize("dimensions", [{"shape": SHAPES[:9]}, {"pet": list("abcdefghi")}])
def test_the_example_in_the_instructions_keeps_to_its_place(dimensions, host, glass):
    design = custom_bandit(
        {"demographics": []}, options=9, dimensions=dimensions, stages=[{"trials": 1}]
    )
    Visitor(client := host(design), "a").answer(True)
    tab = Tab(glass, client, "?participant=a").go_to("pages")
    for size in (UPRIGHT, SIDEWAYS):
        tab.resize(*size)
        assert apart(tab.evaluate(BOXES, "h1, .option, .sheet > p"))
        assert all(
            0 < box["left"] < box["right"] < size[0] for box in tab.evaluate(BOXES, ".option")
        )


def test_a_grid_has_large_keys_in_even_rows(host, glass):
    client = host(small_grid(**LASTING))
    Visitor(client, "a").go_to("walk")
    tab = Tab(glass, client, "?participant=a").go_to("walk")
    for size in (UPRIGHT, SIDEWAYS):
        tab.resize(*size)
        (board,), keys = tab.evaluate(BOXES, ".board"), tab.evaluate(BOXES, ".caps kbd")
        tops = [key["top"] for key in keys]
        assert [tops.count(top) for top in set(tops)] == [4, 4]
        assert board["width"] > 260 and keys[0]["width"] >= 44 and tab.off_screen() == []


def test_only_a_word_that_is_too_long_for_its_line_is_broken_and_it_gets_a_hyphen(host, glass):
    word = "Datenschutzgrundverordnungsdurchführungsbestimmung"
    design = small_bandit(language="de", consent=f"Die Einwilligungserklärung zur {word}")
    page = Tab(glass, host(design), "?participant=a").go_to("consent").page
    (broken,) = page.locator(".hyphenated").all()
    assert broken.text_content().replace("\N{SOFT HYPHEN}", "") == word
    # With no leave to break anywhere, its lines can end only in hyphens.
    lines = "(word) => (word.style.overflowWrap = 'normal', word.getClientRects().length)"
    assert broken.evaluate(lines) > 1 and page.evaluate("document.body.scrollWidth") == 390


def test_a_study_runs_without_what_safari_15_lacks(host, context):
    context.add_init_script(
        """delete AbortSignal.timeout; delete Array.prototype.at; delete Object.hasOwn;
        delete window.structuredClone; delete Array.prototype.findLast;"""
    )
    client = host(custom_bandit(INSTANT, stages=[{"trials": 1}]))
    assert Tab(context, client, "?participant=a").go_to("end").problems == []


def test_an_older_browser_is_told_so_and_takes_no_place(host, context):
    context.add_init_script("CSS.supports = () => false")
    client = host(small_bandit())
    page = Tab(context, client, "?participant=a").page
    expect(page.locator("#stage")).to_contain_text("too old for the study")
    assert client.study.statuses("person") == []
