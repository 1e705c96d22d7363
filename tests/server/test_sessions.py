"""What a person keeps from one session to the next, and how they come back."""

import json
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from PIL import Image
from playwright.sync_api import expect
from server.browsing import Tab
from server.served import NO_READING, Visitor, custom_bandit

import cogtransfer
from cogtransfer import InputError
from cogtransfer.bandit.screens.screens import BanditScreens
from cogtransfer.server.screens.base import screens_of
from cogtransfer.server.store import schema

SYMBOLS = {"symbol": ["a", "b", "c"]}
PAYOFFS = {
    "dimensions": SYMBOLS,
    "cues": {"symbol": ["x", "y"]},
    "payoffs": {"a": 3, "b": 2, "c": 1},
}
TARGETS = {"dimensions": {"shape": ["star", "moon", "ring"]}, "draw_targets": "once"}
WITHIN = TARGETS | {"within": True, "conditions": {"one": {}, "two": {"reward": {"bonus": 7}}}}


def study(fields, *later, **experiment):
    stage = {"shows": [{"cues": "x"}]} if "cues" in fields else {}
    settings = NO_READING | {"later_sessions": list(later), "ask_best_feature": False} | experiment
    return custom_bandit(settings, **fields, stages=[stage | {"trials": 1}])


def played(client, name, session):
    """What each look pays in each block, beside each cue, and what the person was told."""
    visitor = Visitor(client, name, session=session).go_to("end")
    answered = client.study.answered(client.study.statuses("person")[-1].run.id)
    pays = {
        (step.hidden["block"], str(step.shown.get("cue")), str(look)): mean
        for step, _ in answered
        if step.kind == "choice"
        for look, mean in zip(step.shown["options"], step.hidden["expected"], strict=True)
    }
    return pays, str(visitor.seen)


@pytest.mark.slow
@pytest.mark.parametrize("fields", [PAYOFFS, TARGETS, WITHIN])
def test_what_is_dealt_to_a_person_lasts_through_their_sessions(fields, host):
    client, firsts = host(study(fields, {}, {})), []
    for name in "abcdef":
        first, second, third = (played(client, name, session)[0] for session in (1, 2, 3))
        assert first == second == third
        firsts.append(first)
    assert any(first != firsts[0] for first in firsts)


def test_new_stimuli_are_new_are_announced_and_then_last(host):
    client = host(study(PAYOFFS, {"new_stimuli": True}, {}))
    pays, told = zip(*(played(client, "a", session) for session in (1, 2, 3)), strict=True)
    looks = [{look for key in session for look in key[1:]} for session in pays]
    assert (looks[0] & looks[1], pays[1]) == (set(), pays[2])
    assert ["symbols in this session are new" in text for text in told] == [False, True, False]


def test_new_targets_are_announced(host):
    client = host(study(TARGETS, {"new_stimuli": True}))
    sessions = [[played(client, name, session) for session in (1, 2)] for name in "abcdef"]
    assert any(first[0] != second[0] for first, second in sessions)
    assert ["drawn again" in told for _, told in sessions[0]] == [False, True]


def test_new_stimuli_can_be_pictures(host, tmp_path, sqlite):
    names = [f"{session}{label}" for session in ("", "session 2:") for label in "abc"]
    files = {name: f"{number}.png" for number, name in enumerate(names)}
    for number, file in enumerate(files.values()):
        Image.new("L", (9, 9), number).save(tmp_path / file)
    design = study({"dimensions": SYMBOLS}, {"new_stimuli": True}, pictures=files)
    client = host(design, folder=tmp_path)
    assert len({key for session in (1, 2) for key in played(client, "a", session)[0]}) == 6
    assert set(cogtransfer.export(database=sqlite).table["shown_symbol"]) <= set("abc")


@pytest.mark.parametrize(
    ("fields", "pictures", "cause"),
    [
        ({"dimensions": {"symbol": list("abcdefgh")}}, {}, "8 shapes of its own in session 2"),
        ({"dimensions": SYMBOLS}, {name: name for name in "abc"}, '"session 2:a" ='),
        ({"payoffs": {"1": 1, "2": 2, "3": 3}}, {}, "no symbols and no targets"),
    ],
)
def test_new_stimuli_that_cannot_be_had_are_refused(fields, pictures, cause):
    with pytest.raises(InputError, match=cause):
        screens_of(study(fields, {"new_stimuli": True}, pictures=pictures))


def only_adding(dimensions):
    return custom_bandit(dimensions=dimensions, stages=[{"adds": [*dimensions], "trials": 2}])


def test_symbols_are_shapes_in_the_simplest_design_too(host):
    options = Visitor(host(only_adding(SYMBOLS)), "a").go_to("choice").screen["options"]
    assert [[*look] for look in options] == [["shape"]] * 3


def test_a_study_that_began_with_symbols_in_words_goes_on_so(host, monkeypatch):
    design = only_adding(SYMBOLS | TARGETS["dimensions"])  # a new study of it is refused
    begin = BanditScreens.__init__
    with monkeypatch.context() as earlier:
        written = NO_READING | {"began_with_written_symbols": True}
        as_then = design.model_copy(update={"experiment": written})
        earlier.setattr(BanditScreens, "__init__", lambda screens, _: begin(screens, as_then))
        Visitor(client := host(design), "a").go_to("choice")
    stored = client.study.design.model_dump(mode="json")
    del stored["experiment"]["began_with_written_symbols"]
    client.study.database.write(schema.study.update().values(design=json.dumps(stored)))
    client.study.database.write(schema.scripts.update().values(dealt=None, lasting=None))
    assert "words" in Visitor(host(design), "a").answer(0)["screen"]["options"][0]


@pytest.mark.slow
def test_a_person_is_told_when_and_how_to_come_back_and_can_correct_their_id(host, browser):
    client = host(study(TARGETS, {"after_hours": 0.025}, language="en-GB"))
    Visitor(client, "abc").go_to("end")
    ended = time.time() + 3600  # so that the 90 seconds cannot pass while the test runs
    client.study.database.write(schema.responses.update().values(stored_at=ended))
    opens = datetime.fromtimestamp(ended, ZoneInfo("Asia/Tokyo")) + timedelta(seconds=90 + 59.999)
    with browser.new_context(timezone_id="Asia/Tokyo") as context:
        page = Tab(context, host(client.study.written), "?PROLIFIC_PID=abc").page
        expect(page.locator(".alert")).to_contain_text(
            f"{opens:%H:%M}. You will find it on the site"
        )
        page = Tab(context, host(client.study.written), "?participant=abc").page
        expect(page.locator(".alert")).to_contain_text("Session 2 of 2 opens for you on")
        page.locator(".alert a").click()
        expect(page.locator("[data-screen=too_early]")).to_contain_text(f"{opens:%H:%M}")

        tab = Tab(context, client, "?session=2")
        field = tab.page.get_by_label("participant ID")
        expect(field).to_have_attribute("autocapitalize", "none")
        field.fill("<b>Abc")
        tab.click()
        expect(tab.page.locator("[data-screen=not_due]")).to_contain_text("ID is <b>Abc.")
        tab.click("Correct my ID")
        expect(field).to_have_value("<b>Abc")
        field.fill("abc")
        tab.click()
        expect(tab.page.locator("[data-screen=too_early]")).to_be_visible()
        assert tab.page.url.endswith("?session=2&participant=abc")
