"""Fitted people play their own trials: `simulate TABLE --parameters FILE`."""

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer import InputError, Model

# This learner tries each arm once, and then keeps to the one that paid most when last seen.
GREEDY = {"learning_rate": 1, "unchosen_rate": 1, "inverse_temperature": 1e6, "initial_value": 9}


def fits(*names):
    return pl.DataFrame({"participant": names, "model": "delta", **GREEDY})


def trials(name="ann"):
    """Someone who takes arm 1 whenever they can, although it pays least."""
    columns = [
        "forced",
        "available",
        "outcomes_shown",
        "choice",
        "outcome1",
        "outcome2",
        "outcome3",
    ]
    rows = [
        (1, None, "chosen", 1, 1, None, None),
        (0, "1 2", "chosen", 1, 1, 2, None),
        (0, None, "all", 1, 1, 2, 3),
        (0, None, "chosen", None, 1, 2, 3),
        (0, "1 2", "chosen", 1, 1, 5, None),
        (0, None, "none", 1, 1, None, None),
        (0, None, "none", 1, 1, 7, 3),
    ]
    return pl.DataFrame(rows, columns, orient="row").with_columns(
        participant=pl.lit(name),
        block=1,
        n_options=3,
        trial=pl.int_range(1, 8),
        reward="choice",
        correct=0,
        expected_reward=1,
        rt_ms=500,
        intended=1,
    )


def test_a_greedy_learner_plays_a_table_as_worked_by_hand():
    result = cogtransfer.simulate(trials(), parameters=fits("ann"))
    table = result.table
    assert table["choice"].to_list() == [1, 2, 3, None, 2, 2, 2]
    assert table["reward"].to_list() == [1, 2, 3, None, 5, None, 7]
    who = table.select("participant", "model", "fitted_participant").unique().rows()
    assert who == [("delta-ann", "delta", "ann")]
    assert not {"correct", "expected_reward", "rt_ms"} & {*table.columns}
    assert "correct, expected_reward, rt_ms" in result.warnings[0]
    # Read back, each of its five free choices is the certain one.
    replayed = cogtransfer.replay(result, parameters=result).table
    assert replayed["p_choice"].drop_nulls().to_list() == [1] * 5


def test_people_who_cannot_play_are_named():
    lacking, differing = trials("bob"), trials("cy")
    lacking[1, "outcome2"], differing[1, "reward"] = None, 4
    table = pl.concat([trials(), lacking, differing, trials("di")])
    result = cogtransfer.simulate(table, parameters=fits("ann", "bob", "cy"))
    assert result.table["fitted_participant"].unique().to_list() == ["ann"]
    assert "2 of 4 participants did not play (bob, cy)" in str(result)
    assert "no fit for di" in str(result)


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        (trials(), {}, "Give --parameters"),
        (trials(), {"parameters": fits("ann"), "participants": 5}, "no --participants"),
        (trials(), {"parameters": fits("bob")}, "the same IDs"),
        (trials(), {"parameters": fits("ann"), "condition": "easy"}, "condition"),
        (trials()[:2].drop("outcome2"), {"parameters": fits("ann")}, "columns outcome1, outcome2"),
    ],
)
def test_what_cannot_be_played_is_refused(table, arguments, message):
    with pytest.raises(InputError, match=message):
        cogtransfer.simulate(table, **arguments)


def test_choices_depend_on_neither_cores_nor_other_people_nor_other_models():
    people = cogtransfer.simulate("reversal", "random", participants=2)
    names = people["parameters"].select("participant")
    both = names.join(pl.DataFrame({"model": ["frl", "delta"]}), how="cross")
    whole = cogtransfer.simulate(people, parameters=both, jobs=2).table
    part = cogtransfer.simulate(people, "delta", parameters=both, condition="silent", jobs=1).table
    assert part.equals(whole.filter(model="delta", condition="silent"))
    task = ["condition", "block", "stage", "trial", "option1_shape", "outcome1", "outcome3"]
    assert part[task].equals(people.table.filter(condition="silent")[task])


def _start(parameters, task):
    return 0


def _follow(state, parameters, trial, probabilities):
    probabilities[int(trial.inputs[0])] = 1


def _learn(state, parameters, trial, choice, reward):
    pass


@pytest.mark.slow
def test_a_model_plays_with_its_inputs_and_not_without():
    model = Model("follower", "bandit", [], _start, _follow, _learn, inputs=["hint"])
    people = cogtransfer.simulate("reversal", "random", participants=1)
    names, table = people["parameters"].drop("model"), people.table
    result = cogtransfer.simulate(
        table.with_columns(hint=pl.col("trial") % 3), model, parameters=names
    )
    assert (result.table["choice"] == result.table["hint"] + 1).all()
    assert "still the real people's: hint" in result.warnings[-1]
    with pytest.raises(InputError, match="missing column 'hint'"):
        cogtransfer.simulate(table, model, parameters=names)
    with pytest.raises(InputError, match="column hint, which design 'reversal' does not have"):
        cogtransfer.simulate("reversal", model, parameters=names)


def test_grid_agents_walk_their_own_trials_in_a_table_that_reads_back(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people = cogtransfer.simulate("joint-walls", "flat", participants=1, parameters_out="fits.csv")
    people.table.with_columns(rt_ms=300).write_csv("people.csv")
    assert cli("simulate", "people.csv", "--parameters", "fits.csv", "--out", "new.csv")[0] == 0
    theirs, ours = pl.read_csv("people.csv"), pl.read_csv("new.csv")
    task = ["trial", "context", "x", "y", "goal_A_x", "goal_B_y", "walls"]
    assert ours.filter(press=1)[task].equals(theirs.filter(press=1)[task])
    assert "rt_ms" not in ours.columns
    assert ours["key"].to_list() != theirs["key"].to_list()
    paying = [
        table.filter(reward=1).select("condition", "context", "goal") for table in (ours, theirs)
    ]
    assert {*paying[0].rows()} == {*paying[1].rows()}
    # Reading checks that every path could be walked.
    assert cogtransfer.replay("new.csv", "flat").table["p_choice"].count() == len(ours)


def test_bavards_people_play_where_every_outcome_that_could_be_shown_is_known(shared_data):
    real = pl.read_csv(shared_data / "human/bavard2021.csv", infer_schema_length=None)
    real = real.filter(pl.col("participant").str.ends_with("0"))
    result = cogtransfer.simulate(
        real, "range", parameters=shared_data / "human/bavard2021-fits.csv"
    )
    known = [f"experiment-{number}" for number in (3, 4, 7, 8)]
    assert result.table["trial"].equals(real.filter(pl.col("condition").is_in(known))["trial"])
    assert "40 of 80 participants did not play" in str(result)
    assert "all of experiment-1, experiment-2, experiment-5, experiment-6" in str(result)
    shown = result.table.filter(outcomes_shown="all")
    paid = np.where(shown["choice"] == 1, shown["outcome1"], shown["outcome2"])
    assert (shown["reward"] == paid).all()
    analysis = cogtransfer.analyze(result, "range-adaptation")
    assert "They look simulated, by range" in analysis.findings[0]
    assert analysis["effects"]["low"][0] > 0.5
