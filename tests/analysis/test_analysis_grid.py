import sys

import numpy as np
import polars as pl
import pytest
from analysis.planting import QUICK, by_name, plant
from scipy import stats

import cogtransfer
from cogtransfer.files.tables.reading import read_data
from cogtransfer.gridworld.analysis.first_goals import design_effect, first_goals
from cogtransfer.gridworld.analysis.learning import against_chance
from cogtransfer.gridworld.analysis.trials import trial_table
from cogtransfer.inference.means import usable_weights

JOINT = cogtransfer.load_design("joint-structure")
INDEPENDENT = cogtransfer.load_design("independent-structure")


def trials_of(design, table):
    return trial_table(design, read_data(table))[0]


def test_trials_worked_by_hand():
    rows = [
        # trial, context, x, y, move, goal, reward, rt_ms
        (1, "train-1", 2, 2, "none", None, None, 500),
        (1, "train-1", 2, 2, "north", "A", 1, 100),
        (2, "train-1", 2, 2, "south", None, None, 50),
        (2, "train-1", 2, 1, "south", "B", 0, 900),
        (3, "train-1", 2, 2, "none", None, None, 250),  # timed out
        (4, "train-3", 2, 2, "north", "A", 0, 250),
        (5, "train-3", 2, 2, "none", None, None, 250),  # abandoned
    ]
    columns = ["trial", "context", "x", "y", "move", "goal", "reward", "rt_ms"]
    table = pl.DataFrame(rows, columns, orient="row").with_columns(
        participant=1, key=pl.lit("a"), goal_A_x=2, goal_A_y=3, goal_B_x=2, goal_B_y=0
    )
    trials, notes = trial_table(JOINT, read_data(table.with_columns(condition=pl.lit("switch"))))
    expected = {
        "visit": [1, 2, 3, 1],
        "correct": [True, False, False, False],
        "repeat": [False, True, True, False],
        "after_correct": [False, True, False, False],
        "extra_steps": [1, 0, None, 0],
        "closest": [True, False, None, True],
        "speed": [2.0, None, None, 4.0],
    }
    assert trials.select(*expected).to_dict(as_series=False) == expected
    assert [note[:10] for note in notes] == ["1 trials r", "1 reaction"]


def test_accuracy_against_chance_is_scipys_one_sided_test():
    table = plant(JOINT, 5, lambda row: 0.3 if row["stage"] == "train" else -0.3)
    found = by_name(against_chance(trials_of(JOINT, table), 0.5), "stage")
    for stage, row in found.items():
        people = table.filter(stage=stage).group_by("participant").agg(pl.mean("reward"))
        expected = stats.ttest_1samp(people["reward"], 0.5, alternative="greater")
        assert (row["t"], row["p"]) == pytest.approx((expected.statistic, expected.pvalue))


def test_first_goals_follow_the_exact_posterior():
    table = plant(INDEPENDENT, 12, lambda row: 1)
    found = first_goals(INDEPENDENT, trials_of(INDEPENDENT, table), seed=0)
    firsts = table.filter(context="test-1").unique("participant", keep="first")["goal"].to_list()
    share = {goal: (1 + firsts.count(goal)) / (4 + 12) for goal in "ABCD"}
    share["A>B+C"] = share["A"] - (share["B"] + share["C"]) / 2
    means = dict(found.filter(contexts="test-1")["goal", "mean"].rows())
    assert means == pytest.approx(share, abs=0.005)
    assert set(found.filter(contexts="mapping low")["choices"]) == {24}


def test_people_who_always_try_one_goal_count_once():
    assert design_effect(4.0 * np.eye(3)[[0, 0, 1, 2, 1, 0]]) == pytest.approx(4)
    assert design_effect(np.ones((6, 4))) == 1


def test_the_derived_contrasts_compare_what_their_names_say():
    weights = dict(zip(INDEPENDENT.contrast_names, INDEPENDENT.contrast_weights(""), strict=True))
    expected = {
        "1>mean": np.array([1, 0, 0, 0]) * 2 - 0.5,
        "2>mean": np.array([0, 1, 0, 0]) * 2 - 0.5,
        "1>3+4": [1, 0, -0.5, -0.5],
        "2>3+4": [0, 1, -0.5, -0.5],
    }
    for name, terms in INDEPENDENT.derived.items():
        summed = sum(size * weights[term] for term, size in terms.items())
        assert summed[-4:] == pytest.approx(expected[name])


def test_a_missing_condition_keeps_only_the_contrasts_within_people():
    weights, notes = usable_weights(JOINT, ["switch"])
    assert weights[0, :, -3:].tolist() == [[0, 0, 0], [0.5, 0.5, -1]]
    assert notes == {
        "repeat>switch": "No participant is in the condition repeat.",
        "A>B": "Over switch only.",
    }


@pytest.mark.parametrize(("people", "last_trial"), [(1, 48), (2, 48), (2, 1), (4, 1)])
def test_tiny_and_unfinished_samples_get_notes_and_no_estimates(people, last_trial, cli, tmp_path):
    table = plant(JOINT, people, lambda row: 1).filter(
        pl.col("trial") <= last_trial, condition="repeat"
    )
    table.write_csv(data := tmp_path / "pilot.csv")
    report = "--report" if people == 1 else "--no-report"
    status, said = cli("analyze", data, "--design", JOINT.name, "--out", tmp_path / "out", report)
    assert status == 0
    assert "too few participants" in said
    effects = pl.read_csv(tmp_path / "out" / "effects.csv")
    assert effects.columns[:4] == ["effect", "mean", "low", "high"]
    assert effects["mean"].null_count() == effects["note"].count() == 2
    assert len(pl.read_csv(tmp_path / "out" / "exclusions.csv")) == people * (last_trial < 48)


def test_perfect_scores_give_no_made_up_coefficient():
    result = cogtransfer.analyze(plant(JOINT, 4, lambda row: 50), JOINT, **QUICK)
    assert result["effects"]["mean"].to_list() == [None, None]
    assert result["effects"]["accuracy_difference"].to_list() == [0, 0]
    assert result["accuracy"]["mean", "p"].rows() == [(1, None), (1, None)]
    assert "Learning in accuracy was not analyzed: it never varies" in str(result)
    assert "They need rt_ms" in str(result)


def test_people_are_dropped_only_when_asked():
    table = plant(JOINT, 1, lambda row: 1).remove(pl.col("trial") > 40, participant="switch0")
    for exclude, left in (False, 2), (True, 1):
        result = cogtransfer.analyze(table, JOINT, exclude=exclude, **QUICK)
        listed = result["exclusions"]["participant", "reason", "dropped"].rows()
        assert listed == [("switch0", "unfinished: 40 of 48 trials", exclude)]
        assert result["accuracy"]["participants"].to_list() == [left, left]


def test_rewards_that_contradict_the_design_are_warned_of():
    table = plant(JOINT, 1, lambda row: 1).with_columns(reward=1 - pl.col("reward"))
    result = cogtransfer.analyze(table, JOINT, **QUICK)
    assert "In 96 trials, the reward disagrees" in str(result)
    assert "first_goals" not in result.tables


@pytest.mark.parametrize(
    ("design", "options", "message"),
    [
        ("dimensions", {}, "is a bandit design"),
        ("independent-structure", {}, "has the goals A, B, but"),
        (JOINT, {"draws": 0}, "--draws must be from"),
        (JOINT, {"chains": 1000}, "--chains must be from"),
        (JOINT, {"keep": "all"}, "Unknown choice 'all'"),
        (JOINT, {"contrast": ["A>B", "B>C"]}, "Unknown contrast 'B>C'"),
        (JOINT, {"contrast": ["A>B"]}, "two contrasts or more"),
        (JOINT, {"exclude": True}, "would drop all 2 participants"),
    ],
)
def test_bad_input_is_refused(design, options, message):
    table = plant(JOINT, 1, lambda row: 1).filter(pl.col("trial") < 5)
    with pytest.raises(cogtransfer.InputError, match=message):
        cogtransfer.analyze(table, design, **options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "numpyro", None)
    with pytest.raises(cogtransfer.InputError, match="'bayes' extra"):
        cogtransfer.analyze(plant(JOINT, 1, lambda row: 1), JOINT)
