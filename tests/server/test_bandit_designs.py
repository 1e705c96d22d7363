"""Cues, payoffs, limits on choice, hidden outcomes, criteria and orders, as they are served."""

import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from server.served import (
    NO_READING,
    Visitor,
    changed,
    custom_bandit,
    every_kind_of_trial,
    in_english,
)

import cogtransfer
from cogtransfer import InputError, load_design
from cogtransfer.server.runs.timeline import placeholders
from cogtransfer.server.screens.base import screens_of
from cogtransfer.server.screens.shapes import SHAPES as ALL_SHAPES
from cogtransfer.server.screens.wording import fill
from cogtransfer.server.store.study import StoredStudy
from cogtransfer.server.web import recording

SHAPES = {"shape": ["square", "circle", "triangle"]}
SCHEDULE = """\
stage,trial,cue_color,option1_symbol,option2_symbol,outcome1,outcome2,forced_choice,available,outcomes_shown
learn,1,red,a,b,0.125,2,2,,
learn,2,blue,b,c,,-1.5,,2,
learn,3,,c,a,3,4,,,all
test,1,red,a,c,5,0.375,,,none
"""


def shortened(name, **fields):
    """A built-in design with stages of 6 trials, and a criterion that chance often meets."""
    stages = [
        stage | {"trials": 6} | ({"criterion": 2} if "criterion" in stage else {})
        for stage in load_design(name).model_dump(exclude_unset=True)["stages"]
    ]
    return changed(name, **{"blocks": 1, "stages": stages, "experiment": NO_READING} | fields)


def drifting(_):
    drift = {"sd": 0.05, "low": 0, "high": 1}
    stages = [{"trials": 5, "outcomes_shown": "all"}]
    return custom_bandit({}, blocks=2, drift=drift, reward={"noise_sd": 0}, stages=stages)


def within(_):
    conditions = {
        "sure": {"reward": {"noise_sd": 0, "bonus": 0.125}},
        "blind": {"stages": {"2": {"outcomes_shown": "none"}}},
    }
    stages = [{"trials": 4, "criterion": 2}, {"trials": 2}]
    return custom_bandit(
        blocks=2, dimensions=SHAPES, stages=stages, conditions=conditions, within=True
    )


def scheduled(folder):
    (folder / "trials.csv").write_text(SCHEDULE)
    (folder / "own.toml").write_text('family = "bandit"\nschedule = "trials.csv"\n')
    return load_design(folder / "own.toml")


def piloted_and_simulated(design, sqlite):
    count = len(design.condition_names)
    cogtransfer.pilot(design, "random", participants=count, database=sqlite, seed=4)
    served = cogtransfer.export(database=sqlite, kind="pilot").table
    simulated = cogtransfer.simulate(design, "random", participants=1, seed=4, jobs=1).table
    return [
        table.sort(pl.col("condition").first().over("participant"), maintain_order=True).select(
            simulated.columns[1:]
        )
        for table in (served, simulated)
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["dimensions", "range-adaptation", "task-sets", "dimension-shift", "reversal"]
)
def test_a_pilot_of_a_built_in_design_gives_the_table_of_simulate(name, sqlite):
    design = shortened(name, contrasts=[])
    served, simulated = piloted_and_simulated(design, sqlite)
    assert_frame_equal(served, simulated, check_exact=True)
    is_cut_short = len(served) < design.n_trials * len(design.condition_names)
    assert is_cut_short == (name == "dimension-shift")


@pytest.mark.parametrize(("make", "rounding"), [(drifting, 5e-4), (within, 5e-4), (scheduled, 0)])
def test_a_pilot_of_an_own_design_gives_it_too(make, rounding, sqlite, tmp_path):
    served, simulated = piloted_and_simulated(make(tmp_path), sqlite)
    assert_frame_equal(served, simulated, rel_tol=0, abs_tol=rounding)
    assert served["reward"].to_list() == pytest.approx(served["reward"].round(3), abs=1e-12)


def test_a_condition_that_comes_to_set_a_default_is_a_changed_design(sqlite):
    def design(**changes):
        conditions = {"only": {"stages": {"1": changes}}}
        return custom_bandit(
            stages=[{"trials": 2, "outcomes_shown": "none"}], conditions=conditions
        )

    with StoredStudy.start(design(), sqlite) as study:
        assert study.design.traits & {"chosen", "none"} == {"none"}
    with pytest.raises(InputError, match=r"conditions\.only\.stages"):
        StoredStudy.start(design(outcomes_shown="chosen"), sqlite)


def test_a_pilot_notices_a_wrong_payment_that_is_hidden(sqlite, monkeypatch):
    advance = recording.advance
    monkeypatch.setattr(recording, "advance", lambda *given: advance(*given)._replace(points=-1.0))
    with pytest.raises(InputError, match=r"The server paid -1\.0"):
        cogtransfer.pilot(every_kind_of_trial(), "random", participants=1, database=sqlite)


def test_hidden_outcomes_reach_the_browser_only_in_the_final_total(host):
    client = host(every_kind_of_trial(**NO_READING, bonus={"per_point": 1}))
    visitor = Visitor(client, "a").go_to("end")
    amounts = set()
    json.loads(json.dumps(visitor.seen[:-1]), parse_float=lambda text: amounts.add(float(text)))
    assert {each for each in amounts if abs(each) > 1} == {12.25, 22.25, 31.25, -33.25}
    assert (visitor.view["points"], visitor.screen["bonus"]) == (107, 107)


def test_a_choice_that_is_not_allowed_is_refused_and_an_unfinished_run_is_exported(host, sqlite):
    visitor = Visitor(host(every_kind_of_trial(**NO_READING)), "a").go_to("choice")
    for refused, allowed in (([0, 2], 1), ([0], 2)):
        for answer in refused:
            assert visitor.post(visitor.view["stored"] + 1, answer).status_code == 422
        visitor.answer(allowed)
    table = cogtransfer.export(database=sqlite, unfinished=True).table
    assert table["cue_shape", "forced", "available", "choice"].rows() == [
        ("circle", 1, "1 2 3", 2),
        ("star", 0, "2 3", 3),
    ]


def test_a_criterion_is_not_betrayed_and_progress_still_ends_at_one(host):
    stages = [
        {"shows": [{"correct": correct}], "trials": 20, "criterion": 2, "notice": correct == 1}
        for correct in (1, 2)
    ]
    design = custom_bandit(stages=stages)
    visitor = Visitor(host(design), "a").go_to("choice")
    views = [visitor.view, visitor.answer(0), visitor.answer(0)]
    assert [view["screen"] for view in views] == [views[0]["screen"]] * 3
    assert views[1]["feedback"]["screen"] == views[0]["screen"]
    assert views[2]["progress"] == pytest.approx(2 * views[1]["progress"] - views[0]["progress"])
    visitor = Visitor(restarted := host(design), "a")
    visitor.answer(1)
    visitor = Visitor(host(design), "a")  # the streak outlives the server
    assert visitor.answer(1)["screen"]["kind"] == "form"
    assert visitor.go_to("end").view["progress"] == 1
    assert restarted.study.statuses("person")[0].progress == 1


def test_symbols_are_shapes_that_differ_between_people_and_from_practice():
    screens, firsts = screens_of(load_design("range-adaptation")), set()
    practice = {own["shape"] for own in screens.practice(1, 0)[0].shown["options"]}
    for seed in range(40):
        drawn = {
            (feature, *look.items())
            for screen in map(screens.draw("experiment-1", seed).trial, range(120))
            for (feature,), look in zip(
                screen.hidden["features"], screen.shown["options"], strict=True
            )
        }
        shapes = {feature: shape for feature, (_, shape) in drawn}
        assert len(drawn) == len(set(shapes.values()) - practice) == 8
        firsts.add(shapes[0])
    assert len(firsts) == 8
    many = {"symbol": list("abcdefghijklmno")}
    with pytest.raises(InputError, match="needs 15 shapes"):
        screens_of(custom_bandit(dimensions=many, stages=[{"trials": 2}]))


def stage_breaks(design, condition):
    screens = screens_of(design).draw(condition, 0).screens()
    return [
        screen.shown["questions"][0]["options"]
        if screen.kind == "form"
        else f"{in_english(screen.shown['title'])}: {screen.shown['pages'][0]}"
        for screen in screens
        if screen.kind != "choice"
    ]


def test_the_screens_between_stages_are_those_of_the_persons_condition():
    reversal, pairs = shortened("reversal"), shortened("range-adaptation")
    assert stage_breaks(reversal, "silent") == []
    asked, told = SHAPES["shape"], "Something new: **The best option has changed.**"
    assert stage_breaks(reversal, "announced") == [asked, told, asked, told, asked]
    (blind,), (same,), (full,) = (stage_breaks(pairs, f"experiment-{n}") for n in (1, 2, 4))
    assert same == full == "Something new: The options now come in new combinations."
    assert blind.startswith(same) and "not see your points" in blind
    shift = shortened("dimension-shift")
    assert stage_breaks(shift, "intradimensional") == stage_breaks(shift, "extradimensional")
    assert stage_breaks(shift, "intradimensional")[0] == ["square", "circle", "red", "blue"]
    rounds = [own for own in stage_breaks(within(None), "blind > sure") if "Round" in own]
    assert [own[:12] for own in rounds] == [f"Round {number} of 4" for number in (2, 3, 4)]
    assert ["now see the points" in own for own in rounds] == [True, True, False]


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("feature-transfer", ["does not matter**", "You then see", "aware_carry"], ["up to"]),
        ("range-adaptation", ["**not shown**", "other options"], ["You then see", "aware_carry"]),
        ("task-sets", ["card above"], ["does not matter**", "Its features", "new kind"]),
        ("dimension-shift", ["up to 100 choices"], ["new kind"]),
        ("reversal", ["**may change**"], ["several parts", "new kind"]),
    ],
)
def test_the_default_texts_are_true_of_the_design(name, said, unsaid):
    screens = screens_of(load_design(name))
    asked = screens.experiment.model_dump_json(include={"quiz", "questions"})
    text = asked + "".join(
        fill(page, placeholders(screens)) for page in screens.experiment.instructions
    )
    assert [each for each in said + unsaid if each in in_english(text)] == said


@pytest.mark.parametrize(("bonus", "count"), [(1, 1), (-1, 2)])
def test_the_key_to_the_best_feature_is_what_paid_most(bonus, count, host, sqlite):
    stages, reward = [{"adds": ["shape"], "trials": 1}], {"bonus": bonus, "noise_sd": 0}
    Visitor(host(custom_bandit(dimensions=SHAPES, stages=stages, reward=reward)), "a").go_to("end")
    result = cogtransfer.export(database=sqlite)
    row = result.table.row(0, named=True)
    paid = {row[f"option{k}_shape"]: row[f"outcome{k}"] for k in (1, 2, 3)}
    best = {shape for shape in paid if paid[shape] == max(paid.values())}
    key = result["answers"].filter(question="best_shape")["target"].item()
    assert (set(key.split(" | ")), len(best)) == (best, count)


@pytest.mark.parametrize(
    "dimensions", [{"pet": ["cat", "dog", "eel"]}, {"shape": list(ALL_SHAPES)}]
)
def test_practice_is_in_words_if_the_task_is_or_if_no_shape_is_spare(dimensions):
    design = custom_bandit(dimensions=dimensions, stages=[{"adds": [*dimensions], "trials": 1}])
    options = screens_of(design).practice(1, 0)[0].shown["options"]
    assert sorted(own["words"] for own in options) == [[["", f"Sample {n}"]] for n in (1, 2, 3)]


def test_a_missed_trial_needs_a_deadline_and_breaks_a_streak(host, sqlite, tmp_path):
    stages = [{"shows": [{"correct": 1}], "trials": 9, "criterion": 2}]
    untimed = Visitor(host(custom_bandit(stages=stages), tmp_path / "untimed.sqlite"), "a")
    assert untimed.go_to("choice").post(3, None).status_code == 422
    design = custom_bandit(NO_READING | {"deadline_ms": 1500}, stages=stages)
    assert "**1.5 seconds**" in in_english(placeholders(screens_of(design))["time"])
    visitor = Visitor(host(design), "a").go_to("choice")
    assert visitor.answer(0, None, 0)["screen"]["kind"] == "choice"
    assert visitor.answer(0)["screen"]["kind"] == "form"
    table = cogtransfer.export(database=sqlite, unfinished=True).table
    assert table["choice"].to_list() == [1, None, 1, 1]
