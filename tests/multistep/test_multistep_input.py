"""Multi-step tables and design files: what they mean, and what is refused."""

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer import InputError
from cogtransfer.files.tables.reading import read_data

TABLE = """participant,block,trial,step,state,choice,position,next_state,reward
p,1,1,1,first,1,2,a,0
p,1,1,2,a,2,2,end,1
p,1,2,1,first,2,2,b,
p,1,2,2,b,,,,
p,1,3,1,first,1,1,a,0
p,1,3,2,a,1,1,end,0
"""
PRICED = """participant,block,trial,step,state,choice,next_state,reward,weight_f,feature_f
p,1,1,1,s,1,t,0,2,
p,1,1,2,t,1,x,6,,3
"""


def read(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    return read_data(tmp_path / "t.csv")


def test_a_table_as_labs_write_it(tmp_path):
    data = read(tmp_path, TABLE)
    episode = data.people[0].episode
    assert data.labels["state"] == ["first", "a", "b", "a-1", "a-2"]
    assert episode.next_state.tolist() == [1, 4, 2, 1, 3]
    assert episode.is_last.tolist() == [False, True, True, False, True]
    assert episode.found[:, 0].tolist() == [0, 1, 0, 0, 0]
    assert episode.positions[:, 0].tolist() == [[1, 0], [0, 1], [0, 1]]
    assert read(tmp_path, PRICED).frame["reward"].to_list() == [0, 6]


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (TABLE, "1,2,a,2", "1,2,b,2", r"row 3 \(state is 'b'\): this step does not start where"),
        (TABLE, "1,1,end,0", "1,1,first,0", "first → a → first make a loop|a → first → a make"),
        (
            TABLE,
            "2,2,b,\n",
            ",,,\np,1,2,3,b,1,1,end,1\n",
            "row 5 .*step before this was missed",
        ),
        (TABLE, "3,1,first,1", "3,1,first,0", "row 6 .*choices count from 1"),
        (TABLE, "3,1,first,1", "3,1,First,1", "row 6.*also spelled"),
        (TABLE, "2,2,end,1", "2,2,,1", "row 3: next_state is empty"),
        (TABLE, "2,2,end,1", "2,2,end,", "row 3: reward is empty at the end of a trial"),
        (TABLE, "2,2,end,1", "2,3,end,1", "row 3 .*position counts from 1"),
        (TABLE, "b,,,,", "b,,,,0", "row 5 .*a reward with no choice"),
        (TABLE, "next_state", "next", "also needs the column 'next_state'"),
        (PRICED, "x,6,,3", "x,7,,3", "row 3 .*the sum of each feature times its weight"),
        (PRICED, "x,6,,3", "x,3,1,3", "row 3 .*weight_f must have one value through a trial"),
        (PRICED, "weight_f", "price_f", "missing column 'weight_f'"),
        (PRICED, "p,1,1,2", "p,1,2,2", "row 3 .*every row has a trial of its own"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_table_is_refused_with_its_row(tmp_path, text, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text.replace(old, new))


def chain(length):
    steps = pl.int_range(1, length + 1, eager=True)
    table = pl.DataFrame({"step": steps, "state": steps, "next_state": steps + 1})
    return table.with_columns(participant=1, block=1, trial=1, choice=1, reward=0, intended=1)


def test_the_limits_are_stated():
    assert len(read_data(chain(16)).labels["state"]) == 17
    with pytest.raises(InputError, match="17 steps on its longest path, and the limit is 16"):
        read_data(chain(17))
    with pytest.raises(InputError, match="65 states, and the limit is 64"):
        read_data(chain(64))
    with pytest.raises(InputError, match="stage changes within this trial"):
        read_data(chain(2).with_columns(stage="step"))


def test_a_stray_action_is_not_taken_for_one_that_everyone_had():
    table = cogtransfer.simulate("two-step", "random", participants=3).table
    stray = pl.when(pl.int_range(pl.len()) == 4).then(3).otherwise("choice")
    with pytest.raises(InputError, match=r"row 5 .*hardly anyone chose action 3"):
        read_data(table.drop("n_options", "position").with_columns(choice=stray))


def test_one_mistyped_end_does_not_merge_the_others():
    table = cogtransfer.simulate("two-step", "random", participants=1).table
    end = pl.when(trial=1).then(pl.lit("ned")).otherwise(pl.lit("end"))
    table = table.with_columns(next_state=pl.when(step=2).then(end).otherwise("next_state"))
    assert read_data(table).labels["state"][3:] == ["a-1", "a-2", "b-1", "b-2", "ned"]


@pytest.fixture(scope="module")
def lab():
    table = cogtransfer.simulate("two-step", "random", participants=3).table
    end = pl.when(step=2).then(pl.lit("end")).otherwise("next_state")
    return table.drop("n_options", "position").with_columns(next_state=end)


def test_states_with_one_action_do_not_share_what_an_only_end_pays(lab):
    table = lab.with_columns(choice=pl.when(step=2).then(1).otherwise("choice"))
    assert read_data(table).labels["state"] == ["first", "a", "b", "a-1", "b-1"]
    goal = table.with_columns(reward=pl.col("step") - 1)  # it always pays 1
    assert read_data(goal).labels["state"] == ["first", "a", "b", "end"]


def test_two_starts_keep_the_ends_that_they_share(lab):
    start = pl.when(pl.col("trial") % 2 == 0).then(pl.lit("even")).otherwise(pl.lit("odd"))
    table = lab.filter(step=2).with_columns(state=start, next_state="choice")
    assert read_data(table).labels["state"] == ["even", "odd", "1", "2"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.sum("reward").over("participant", "trial"), "steps have the same reward"),
        (pl.col("choice") + 1, "hardly anyone chose action 1"),
        (pl.col("state", "next_state").replace({"b": "a"}), "stands for several states"),
        (pl.col("state", "next_state").replace({"a": "first"}), "even at different steps"),
        (pl.col("next_state").replace({"end": "first"}), "make a loop"),
    ],
    ids=["reward twice", "actions 2 and 3", "one second state", "shared name", "next trial"],
)
def test_a_slip_in_stacking_the_steps_is_refused(lab, change, message):
    with pytest.raises(InputError, match=message):
        read_data(lab.with_columns(change))


def test_a_table_with_blocks_is_told_that_models_learn_on(lab):
    tables = lab, lab.with_columns(block=pl.col("trial") // 50 + 1)
    assert ["block to block" in str(read_data(table).notes) for table in tables] == [False, True]


def test_positions_are_given_only_where_they_cannot_give_away_the_choice():
    design = cogtransfer.load_design("multi-task")
    table = cogtransfer.simulate(design, "random", participants=1).table
    first = table.filter(step=1).unique("choice").sort("choice")["position"] - 1
    assert (read_data(table).people[0].episode.positions[:, 0] == first.to_numpy()).all()
    shuffled = design.model_copy(update={"positions": "each trial"})
    table = cogtransfer.simulate(shuffled, "random", participants=1).table
    assert (read_data(table).people[0].episode.positions == -1).all()
    with pytest.raises(InputError, match="needs to know where every action stood"):
        cogtransfer.replay(table, "model-free + side")
    with pytest.raises(InputError, match="position gives away"):
        cogtransfer.fit(table, "model-free", effect="learning_rate ~ position")
    with pytest.raises(InputError, match="--by feature_a: that tells of the people's own choices"):
        cogtransfer.fit(table, "model-free", by="feature_a")


def test_an_import_empties_all_that_a_miss_left(tmp_path):
    lab = TABLE.replace("b,,,,", "b,-1,-1,none,0").replace("participant", "subject")
    (tmp_path / "lab.csv").write_text(lab.replace("choice", "response"))
    cogtransfer.import_(tmp_path / "lab.csv", out=tmp_path / "mapping.toml")
    assert "for a multistep table" in (tmp_path / "mapping.toml").read_text()
    table = cogtransfer.import_(tmp_path / "lab.csv", mapping=tmp_path / "mapping.toml").table
    found, clean = (data.people[0].episode for data in (read_data(table), read(tmp_path, TABLE)))
    assert all(np.array_equal(*pair, equal_nan=True) for pair in zip(found, clean, strict=True))


DESIGN = {
    "family": "multistep",
    "actions": {"s": [{"t": 0.7, "x": 0.3}, "y"], "t": ["x", "y"]},
    "pays": {"x": 1, "y": {"chance": 0.5}},
    "stages": [{"trials": 3}],
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"actions": {"s": [{"x": 0.7, "y": 0.2}]}}, r"actions.s\[1\]: its chances sum to 0.9"),
        ({"actions": {"s": ["t", "x"], "t": ["s", "y"]}}, "actions: the steps .* make a loop"),
        ({"actions": {"s": ["x", "y", "tt"]}}, "s leads to 'tt', which has no actions and no pay"),
        ({"actions": {"s": ["t", "y"], "t": ["x", "x"]}}, "every action of t leads to x"),
        (
            {"actions": {"s": ["t", "y"], "t": ["y"]}, "pays": {"y": {"chance": 0.5}}},
            "every trial ends at y, which pays by chance",
        ),
        ({"actions": {"s": ["x", "y"] * 5}}, "at most 8 items"),
        ({"stages": [{"trials": 1, "starts": ["x"]}]}, "starts: Unknown state with actions 'x'"),
        ({"stages": [{"trials": 1, "actions": {"t": ["x"]}}]}, "t has 1 here, and 2"),
        ({"stages": [{"trials": 1, "prices": [[1]]}]}, "prices: name what they are"),
        ({"features": ["f"]}, "give x a list with an amount for each of f"),
        ({"drift": {"sd": 0.1, "low": 0.6, "high": 0.9}}, "with every chance between"),
        ({"conditions": {"c": {"stages": {"late": {}}}}}, "conditions.c: Unknown stage 'late'"),
        ({"contrasts": [{"name": "c", "plus": [{"reaches": "q"}]}]}, "Unknown state 'q'"),
    ],
)
def test_a_bad_design_is_refused_with_its_field(change, message):
    with pytest.raises(InputError, match=message):
        cogtransfer.load_design(DESIGN | change)


def test_trials_are_drawn_as_the_design_says():
    stages = [{"trials": 4000}, {"trials": 100, "starts": ["s", "t"], "pays": {"x": 5}}]
    design = cogtransfer.load_design(DESIGN | {"stages": stages})
    table = cogtransfer.simulate(design, "random", participants=1).table
    reached = table.filter(state="s", choice=1)["next_state"]
    assert (reached == "t").mean() == pytest.approx(0.7, abs=0.03)
    assert table.filter(next_state="y")["reward"].mean() == pytest.approx(0.5, abs=0.03)
    assert set(table.filter(next_state="x")["stage", "reward"].rows()) == {("1", 1), ("2", 5)}
    assert len(table.filter(stage="2", step=1, state="t")) == 50


def test_chances_drift_within_their_bounds_through_the_stages():
    drift = {"sd": 0.05, "low": 0.2, "high": 0.6}
    fields = {"pays": {"x": 0, "y": {"chance": 0.6}}, "stages": [{"trials": 1}] * 60}
    design = cogtransfer.load_design(DESIGN | fields | {"drift": drift})
    wins = np.array([design.draw("", seed).holds[:, -1, 0] for seed in range(60)])
    assert wins[:, :3].mean() == pytest.approx(0.58, abs=0.08)
    assert wins[:, 40:].mean() == pytest.approx(0.4, abs=0.05)
