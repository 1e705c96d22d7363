"""The multi-step family, served."""

import json

import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import expect
from polars.testing import assert_frame_equal
from server.browsing import Tab, phone
from server.served import NO_READING, Visitor, changed

import cogtransfer
from cogtransfer import InputError
from cogtransfer.files.designs import parse_design
from cogtransfer.server.screens.base import screens_of

STATES, ACTIONS = ["home", "left", "right"], ["home:1", "home:2", "left:1", "left:2", "left:3"]
ENDS = ["mine", "wood", "lake"]
LABELS = {name: name.upper() for name in [*STATES, *ENDS, *ACTIONS, "right:1"]}


def valley(stages=({"trials": 2},), experiment=None, **fields):
    """Left holds goods on the way, which are worth nothing in sum. Every amount is its own."""
    design = {
        "family": "multistep",
        "features": ["ore", "log"],
        "actions": {"home": ["left", "right"], "left": ENDS, "right": ["lake"]},
        "pays": {"left": [101, 202], "mine": [303, 0], "wood": [0, 404], "lake": [505.5, 606]},
        "stages": [{"prices": [[2, -1]], **stage} for stage in stages],
        "experiment": NO_READING | {"labels": LABELS} | (experiment or {}),
    }
    return parse_design(design | fields, "valley")


def label(look):
    return look["words"][0][1]


def choose(visitor, *actions):
    for action in actions:
        view = visitor.answer([*map(label, visitor.screen["options"])].index(action.upper()))
    return view


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "model"),
    [("two-step", "hybrid"), ("revaluation", "successor"), ("multi-task", "successor-features")],
)
def test_a_pilot_gives_the_table_of_simulate(name, model, sqlite):
    count = len(cogtransfer.load_design(name).condition_names)
    cogtransfer.pilot(name, model=model, participants=count, database=sqlite, seed=4)
    served = cogtransfer.export(database=sqlite, kind="pilot").table
    simulated = cogtransfer.simulate(name, model=model, participants=1, seed=4, jobs=1).table
    columns = simulated.columns[1:]
    served = served.sort("condition", maintain_order=True) if count > 1 else served
    assert_frame_equal(served[columns], simulated[columns], check_exact=True)
    assert (served["choice"] != served["position"]).any()


@pytest.mark.slow
def test_a_pilot_is_paid_on_the_way_and_for_hidden_outcomes(sqlite):
    stages = [{"trials": 6, "prices": [[0.1, 0.2]]}, {"trials": 3, "outcomes_shown": "none"}]
    design = valley(stages, {"practice_trials": 2})
    runs = cogtransfer.pilot(design, "hybrid", participants=1, database=sqlite)["runs"]
    table = cogtransfer.export(database=sqlite, kind="pilot").table
    assert runs["points"].item() == pytest.approx(table["reward"].sum()) and len(table) == 18


def test_the_page_is_told_each_step_only_once_it_is_taken(host, sqlite):
    visitor = Visitor(host(valley(positions="each trial")), "a").go_to("trial")
    first = visitor.screen
    assert set(first) == {"kind", "keys", "decimals", "features", "prices", "state", "options"}
    assert ([*map(label, first["features"])], first["prices"]) == (["ore", "log"], [2, -1])
    assert "LEFT" not in str(visitor.seen)

    view = choose(visitor, "home:1")
    second = view["screen"]
    assert (label(second["state"]), second["found"], second["reward"]) == ("LEFT", [101, 202], 0)
    assert view["feedback"] is None and "MINE" not in str(visitor.seen)
    assert Visitor(visitor.client, "a").screen == second  # a reload

    told = choose(visitor, "left:1")["feedback"]
    assert (label(told["screen"]["state"]), told["found"], told["reward"]) == (
        "MINE",
        [303, 0],
        606,
    )
    choose(visitor, "home:2")
    assert visitor.post(visitor.view["stored"] + 1, 1).status_code == 422  # it has one action
    assert choose(visitor, "right:1")["points"] == 606 + 405
    assert "404" not in str(visitor.seen)

    visitor.go_to("end")
    table = cogtransfer.export(database=sqlite).table
    assert table["state", "choice", "next_state", "reward", "shown_action"].rows() == [
        ("home", 1, "left", 0, "HOME:1"),
        ("left", 1, "mine", 606, "LEFT:1"),
        ("home", 2, "right", 0, "HOME:2"),
        ("right", 1, "lake", 405, "RIGHT:1"),
    ]
    pressed = [view["stored"] for view in visitor.seen if view["screen"]["kind"] == "trial"]
    assert table["rt_ms"].to_list() == [501 + stored for stored in pressed]
    on_screen = [*map(label, first["options"])].index("HOME:1") + 1
    assert table["position"][0] == on_screen


def test_hidden_outcomes_never_reach_the_page_and_only_a_stage_with_notice_is_announced(host):
    stages = [
        {"trials": 1, "starts": ["right"]},
        {"trials": 1, "starts": ["right"], "prices": [[1, 0]]},
        {"trials": 1, "outcomes_shown": "none", "notice": True, "pays": {"left": [707, 0]}},
    ]
    visitor = Visitor(host(valley(stages)), "a").go_to("trial")
    assert choose(visitor, "right:1")["screen"]["prices"] == [1, 0]
    (notice,) = choose(visitor, "right:1")["screen"]["pages"]
    assert "give may have changed" in notice and "not see your points" in notice
    assert "lead" not in notice
    visitor.answer(True)
    view = choose(visitor, "home:1", "left:2")
    assert (view["feedback"]["reward"], view["points"]) == (None, None)
    assert not any(amount in str(visitor.seen) for amount in ("707", "404", "1414"))
    assert visitor.go_to("end").view["points"] == 405 + 505.5 + 1414 - 404


@pytest.mark.slow
def test_a_missed_step_is_a_row_with_no_choice_that_models_read(host, sqlite):
    visitor = Visitor(host(valley([{"trials": 3}], {"deadline_ms": 900})), "a").go_to("trial")
    assert label(visitor.answer(None)["feedback"]["screen"]["state"]) == "HOME"
    choose(visitor, "home:1")
    assert label(visitor.answer(None)["feedback"]["screen"]["state"]) == "LEFT"
    choose(visitor, "home:1", "left:3")
    visitor.go_to("end")
    result = cogtransfer.export(database=sqlite)
    assert result.table["trial", "step", "state", "choice", "next_state", "feature_ore"].rows() == [
        (1, 1, "home", None, None, None),
        (2, 1, "home", 1, "left", 101),
        (2, 2, "left", None, None, None),
        (3, 1, "home", 1, "left", 101),
        (3, 2, "left", 3, "lake", 505.5),
    ]
    assert result["participants"]["task_misses"].item() == 2
    assert cogtransfer.replay(result, "hybrid").table["p_choice"].count() == 3


def looks_by_state(task):
    return task.trial(0).hidden["states"]


def test_looks_and_their_order_differ_between_people_and_last_until_they_are_renewed():
    sessions = {"later_sessions": [{}, {"new_stimuli": True}]}
    screens = screens_of(changed("multi-task", experiment=sessions))
    first = screens.draw("", 1)
    second, third = (screens.draw("", n, n, json.loads(json.dumps(first.kept))) for n in (2, 3))
    assert looks_by_state(first) == looks_by_state(second) != looks_by_state(screens.draw("", 2))
    assert (first.episode.positions == second.episode.positions).all()

    def every_look(states):
        return [str(look) for state in states for look in (state["state"], *state["options"])]

    practice = screens.practice(1, 0)[0].hidden["states"]
    looks = every_look([*looks_by_state(first), *looks_by_state(third), *practice])
    assert len(set(looks)) == len(looks) == 25 + 25 + 9


@pytest.mark.parametrize(
    ("name", "changes"),
    [("two-step", ["give"]), ("revaluation", ["lead", "give"]), ("multi-task", [])],
)
def test_a_later_session_says_what_starts_again(name, changes):
    screens = screens_of(changed(name, experiment={"later_sessions": [{}]}))
    assert [text.split()[-4] for text in screens.session_news(2)] == changes


@pytest.mark.parametrize("shuffles", [True, False])
def test_pictures_are_shuffled_only_among_the_actions_of_a_state(shuffles):
    pictures = {name: name for name in [*STATES, *ACTIONS]}
    settings = {"pictures": pictures, "shuffle_pictures": shuffles}
    screens = screens_of(valley(experiment=settings, positions="fixed"))
    homes = [looks_by_state(screens.draw("", seed))[0] for seed in range(8)]
    assert {home["state"]["images"][0] for home in homes} == {"home"}
    firsts = {home["options"][0]["images"][0] for home in homes}
    assert firsts == ({"home:1", "home:2"} if shuffles else {"home:1"})


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"keys": ["f", "j"]}, "2 keys for 3 options"),
        ({"labels": {"home:3": "Door"}}, "Unknown name 'home:3'"),
        ({"pictures": {"home:1": "a.png"}}, "'home:2' needs a picture"),
    ],
)
def test_settings_that_do_not_fit_the_design_are_refused(settings, problem):
    with pytest.raises(InputError, match=problem):
        screens_of(valley(experiment=settings))


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("two-step", {"to one place on one turn", "most often", "changes slowly", "swap sides"}),
        ("revaluation", {"leads **may change", "gives **may change", "all start", "not shown"}),
        ("multi-task", {"always leads to the same", "Prices **can change"}),
    ],
)
def test_the_instructions_say_what_is_true_of_the_design(name, said):
    phrases = {"to one place on one turn", "changes slowly", "swap sides", "leads **may change"}
    phrases |= {"gives **may change", "all start", "not shown", "always leads to the same"}
    phrases |= {"Prices **can change", "several parts", "most often"}
    screens = screens_of(cogtransfer.load_design(name))
    text = str(screens.placeholders())
    assert {phrase for phrase in phrases if phrase in text} == said
    answers = [item.answer for item in screens.experiment.quiz]
    assert ("Yes, always" in answers) == (name == "multi-task")
    task = screens.draw(screens.design.condition_names[0], 0)
    assert {screen.kind for screen in task.screens()} == {"trial"}


@pytest.mark.slow
def test_it_is_played_by_key_and_touch_through_a_reload_and_a_miss(host, browser, sqlite, tmp_path):
    for shade, name in enumerate(["ore", "log"]):
        Image.new("L", (9, 9), 90 * shade).save(tmp_path / f"{name}.png")
    settings = {"feedback_ms": 60_000, "deadline_ms": 120_000, "step_ms": 30_000, "gap_ms": 0}
    settings |= {"pictures": {"ore": "ore.png", "log": "log.png"}}
    client = host(valley(experiment=settings, positions="fixed"), folder=tmp_path)
    with phone(browser) as context:
        context.clock.install()
        tab = Tab(context, client, "?participant=a").go_to("trial")
        page, place = tab.page, tab.page.locator(".place")

        def wait(ms, screen):
            page.wait_for_selector(f"[data-screen={screen}]", state="attached")
            page.clock.fast_forward(ms + 1)

        assert page.locator(".price").all_inner_texts() == ["+2", "−1"]
        assert (page.locator(".market canvas").count(), tab.off_screen()) == (2, [])
        box = page.locator(".choice-row").bounding_box()
        tab.press("KeyA", "KeyS")  # the second comes before the next state is shown
        wait(30_000, "waiting")
        expect(place).to_have_text("LEFT")
        assert page.locator(".amount").all_inner_texts() == ["101", "202"]
        assert (page.locator(".choice-row").bounding_box(), tab.off_screen()) == (box, [])
        tab.press()
        tab.point(".choice", 2, "touch")
        wait(30_000, "waiting")
        expect(page.locator(".revealed")).to_have_text("+405.0 points")
        page.reload()
        expect(place).to_have_text("LAKE")
        wait(60_000, "feedback")

        tab.go_to("trial").press("KeyS")
        page.reload()
        expect(place).to_have_text("RIGHT")
        tab.press()
        wait(120_000, "trial")
        wait(30_000, "waiting")
        expect(page.locator(".revealed")).to_have_text("Too slow")
        wait(60_000, "feedback")
        assert tab.go_to("end").problems == []
    table = cogtransfer.export(database=sqlite).table
    assert table["state", "choice", "input"].rows() == [
        ("home", 1, "key"),
        ("left", 3, "touch"),
        ("home", 2, "key"),
        ("right", None, None),
    ]
    assert table.select(pl.col("rt_ms") < 30_000).to_series().to_list() == [True] * 3 + [None]
