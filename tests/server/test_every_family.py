"""What any study needs works for the bandit, the grid world and a plug-in alike."""

import json
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import expect
from polars.testing import assert_frame_equal
from server.browsing import Tab, phone
from server.served import (
    NO_READING,
    Visitor,
    changed,
    custom_bandit,
    route,
    small_gonogo,
    small_grid,
)

import cogtransfer
from cogtransfer import InputError
from cogtransfer.core.family import find_family
from cogtransfer.files.tables.reading import read_data
from cogtransfer.server.screens import base
from cogtransfer.study.missed_trials import attendance

pytestmark = pytest.mark.usefixtures("gonogo")

LASTING = NO_READING | {"feedback_ms": 60_000}
CUES = ["go-to-win", "go-to-avoid", "no-go-to-win", "no-go-to-avoid"]
ROOMS = [f"{stage}-{number}" for stage in ("train", "test") for number in (1, 2, 3)]


def small_pets(**experiment):
    dimensions, stages = {"pet": ["cat", "dog", "eel"]}, [{"trials": 4}]
    return custom_bandit(experiment, dimensions=dimensions, stages=stages)


# A small design of each, its kind of trial, and the names of its stimuli.
FAMILIES = {
    "bandit": (small_pets, "choice", ["cat", "dog", "eel"]),
    "gridworld": (small_grid, "walk", ["A", "B", *ROOMS]),
    "gonogo": (small_gonogo, "trial", CUES),
}
every_family = pytest.mark.parametrize(("make", "kind", "names"), FAMILIES.values(), ids=FAMILIES)


def at_first_trial(client, context, kind):
    Visitor(client, "a").go_to(kind)
    return Tab(context, client, "?participant=a").go_to(kind)


@pytest.mark.slow
@every_family
def test_own_pictures_are_shown(make, kind, names, host, context, tmp_path):
    for shade, name in enumerate(names):
        Image.new("L", (9, 9), 20 * shade).save(tmp_path / f"{name}.png")
    pictures = {name: f"{name}.png" for name in names}
    client = host(make(**NO_READING, pictures=pictures, deadline_ms=60_000), folder=tmp_path)
    tab = at_first_trial(client, context, kind)
    shades = tab.page.locator(".trial canvas").evaluate_all(
        "(all) => all.map((canvas) => canvas.getContext('2d').getImageData(256, 256, 1, 1).data[0])"
    )
    seen = {names[shade // 20] for shade in shades}
    assert len(seen) == {"choice": 3, "walk": 2 + 1, "trial": 1}[kind]
    assert (tab.off_screen(), tab.problems) == ([], [])


@pytest.mark.slow
@every_family
def test_labels_are_shown_and_the_table_keeps_the_names(make, kind, names, host, context, sqlite):
    labels = {name: f"Ж{number}" for number, name in enumerate(names)}
    client = host(make(**NO_READING, labels=labels, deadline_ms=60_000))
    text = at_first_trial(client, context, kind).page.text_content(".trial")
    assert text.count("Ж") == {"choice": 3, "walk": 2 + 1, "trial": 1}[kind]
    Visitor(client, "a").go_to("end")
    table = cogtransfer.export(database=sqlite).table
    assert "Ж" not in table.drop("^shown_.*$").write_csv()


@every_family
def test_a_picture_or_label_of_nothing_is_refused(make, kind, names):
    for field in ("pictures", "labels"):
        with pytest.raises(InputError, match=rf"experiment\.{field}: Unknown .* 'nothing'"):
            base.screens_of(make(**{field: {"nothing": "x.png"}}))


@every_family
def test_demographics_are_asked_once_and_each_session_is_exported(make, kind, names, host, sqlite):
    client = host(make(**NO_READING | {"demographics": None}, later_sessions=[{}]))
    for session in (1, 2):
        Visitor(client, "a", session=session).go_to("end", age=31)
    result = cogtransfer.export(database=sqlite)
    assert result["participants"]["session", "age"].rows() == [(1, 31), (2, None)]
    trials = result.table.group_by("session").agg(pl.n_unique("trial")).sort("session")
    assert trials.rows() == [(session, client.study.design.n_trials) for session in (1, 2)]


@every_family
def test_a_missed_trial_is_never_exported_as_a_choice(make, kind, names, host, sqlite):
    visitor = Visitor(host(make(**NO_READING, deadline_ms=1000)), "a").go_to(kind)
    assert visitor.answer(None)["feedback"]["reward"] is None
    visitor.go_to("end")
    result = cogtransfer.export(database=sqlite)
    chosen = result.table.drop_nulls("choice") if kind == "choice" else result.table
    assert (chosen["trial"].min(), result["participants"]["task_misses"].item()) == (2, 1)
    assert chosen["reward"].sum() == pytest.approx(visitor.view["points"])
    attended = attendance(visitor.client.study.design, read_data(result.table))
    assert attended["missed", "reason"].rows() == [(1, None)]


def test_a_grid_has_its_deadline_for_each_press(host, context, sqlite):
    client = host(small_grid(**LASTING, deadline_ms=300_000))
    screen = Visitor(client, "a").go_to("walk").screen
    context.clock.install()
    tab = Tab(context, client, "?participant=a").go_to("walk")
    for key in route(screen)[:2]:
        tab.press(screen["keys"][key])
        tab.page.clock.run_for(1)
        tab.page.clock.fast_forward(200_000)
    assert tab.page.locator(".revealed").count() == 0
    tab.page.clock.fast_forward(100_001)
    expect(tab.page.locator(".revealed")).to_have_text("Too slow")
    place = tab.page.locator(".marker").get_attribute("style")
    tab.page.reload()
    expect(tab.page.locator(".marker")).to_have_attribute("style", place)

    Visitor(client, "a").go_to("end")
    result = cogtransfer.export(database=sqlite)
    assert result.table.filter(trial=1)["press", "goal"].rows() == [(1, None), (2, None)]
    assert len(cogtransfer.replay(result, "flat").table) == len(result.table)


def test_a_grids_rooms_stay_the_same_in_later_sessions():
    design = changed("independent-walls", experiment={"later_sessions": [{}]})
    screens = base.screens_of(design)
    first = screens.draw("", 1)
    second = screens.draw("", 2, 2, json.loads(json.dumps(first.kept)))

    def rooms(task):
        found = set()
        for _, shown, hidden in task.screens():
            letters = {cell: letter for letter, cell in shown["goals"]}
            pays = letters[hidden["goal_cells"][hidden["rewarded"]]]
            looks = [shown[name] for name in ("color", "marker", "room", "moves", "blocked")]
            found.add((hidden["context"], pays, str(looks)))
            assert route(shown | {"cell": shown["start"]}, pays)
        return found

    assert rooms(first) == rooms(second) != rooms(screens.draw("", 2))
    assert len(rooms(first)) == len(design.contexts)
    assert first.episode.start.tolist() != second.episode.start.tolist()


def test_a_plug_ins_symbols_differ_between_people_and_last_until_they_are_renewed(host, sqlite):
    client = host(small_gonogo(**NO_READING, later_sessions=[{}, {"new_stimuli": True}]))
    for name in "abcd":
        told = [str(Visitor(client, name, session=n).go_to("end").seen) for n in (1, 2, 3)]
        assert ["are new" in text for text in told] == [False, False, True]
        assert "go-to" not in "".join(told) and "outcomes" not in "".join(told)
    table = cogtransfer.export(database=sqlite).table
    shapes = [
        set(run["cue", "shown_cue"].rows()) for run in table.partition_by("participant", "session")
    ]
    first, second, third = shapes[:3]
    assert first == second and len(first) == 4
    assert not {shape for _, shape in first} & {shape for _, shape in third}
    assert any(other != first for other in shapes[3::3])


def test_a_plug_ins_pilot_gives_the_table_of_simulate(sqlite):
    design = small_gonogo()
    cogtransfer.pilot(design, participants=1, database=sqlite, seed=4)
    served = cogtransfer.export(database=sqlite, kind="pilot").table
    simulated = cogtransfer.simulate(design, participants=1, seed=4, jobs=1).table
    columns = simulated.columns[1:]
    assert_frame_equal(served[columns], simulated[columns], check_exact=True)
    assert set(served["go"]) == {0, 1}


def test_go_no_go_is_played_in_a_browser_and_holding_back_is_a_choice(host, browser, sqlite):
    settings = {"feedback_ms": 60_000, "gap_ms": 0, "deadline_ms": 60_000, "practice_trials": 1}
    client, told = host(changed("go-to-win", repeats=1, experiment=settings)), []
    with phone(browser) as context:
        context.clock.install()
        tab = Tab(context, client, "?participant=a")
        for way in ("practice", "key", "wait", "touch", "wait"):
            tab.go_to("trial").press()
            assert tab.off_screen() == []
            if way == "wait":
                tab.page.clock.fast_forward(60_001)
            elif way == "touch":
                tab.point(".stimulus", 0, "touch")
            else:
                tab.press("Space")
            told.append(tab.page.locator(".revealed").inner_text())
            tab.page.clock.fast_forward(60_001)
        assert tab.go_to("end").problems == []
    result = cogtransfer.export(database=sqlite)
    table = result.table
    assert table["go", "input"].rows() == [(1, "key"), (0, None), (1, "touch"), (0, None)]
    assert table["rt_ms"].is_null().to_list() == [False, True, False, True]
    in_words = {1: "+1 point", 0: "0 points", -1: "−1 point"}
    assert told[1:] == [in_words[reward] for reward in table["reward"]]
    assert result["participants"]["task_misses"].item() == 0
    assert len(cogtransfer.replay(result).table.drop_nulls("p_choice")) == 4


def test_a_rule_with_steps_is_paid_for_each_and_a_miss_ends_its_trial(host, monkeypatch):
    family = find_family("gonogo")

    def advance(episode, place):
        """Two choices a trial, which pay 0.25 and 0.5."""
        if place.step == 0:
            return 0, 0.25, place._replace(row=place.row + 1, step=1, position=7)
        return 0, 0.5, place._replace(row=place.row + 1, trial=place.trial + 1, step=0)

    monkeypatch.setitem(vars(family), "rule", family.rule._replace(advance=advance))
    monkeypatch.setattr(family.screens, "underway", lambda _, trial, *place: {"place": place})
    visitor = Visitor(host(small_gonogo(**NO_READING)), "a").go_to("trial")
    views = [visitor.answer(answer) for answer in (0, 0, 0, None)]
    assert [view["screen"]["place"][0] for view in views] == [1, 0, 1, 0]
    assert views[0]["screen"]["place"] == [1, 7]
    assert [view["feedback"]["reward"] for view in views] == [0.25, 0.5, 0.25, None]
    assert [view["points"] for view in views] == [0.25, 0.75, 1, 1]


def test_a_family_with_no_screens_says_so(cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(base, "find_family", lambda name: replace(find_family(name), screens=None))
    status, printed = cli("pilot", "go-to-win")
    assert (status, "does not support running in a browser" in printed) == (2, True)
    assert not (tmp_path / "pilot.sqlite").exists()


@pytest.mark.slow
def test_a_plug_in_is_imported_without_the_server_extra():
    absent = ["fastapi", "uvicorn", "sqlalchemy", "alembic", "httpx", "linkify_it"]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); import cogtransfer.plugin"
    subprocess.run([sys.executable, "-c", code], check=True)
