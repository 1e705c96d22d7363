"""A table that cannot come from a learning task is refused, and odd people are named."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cogtransfer
from cogtransfer import InputError
from cogtransfer.files.tables.reading import read_data

ROW = pl.int_range(pl.len())
ARMS = """
family = "bandit"
blocks = {blocks}
schedule = "trials.csv"
"""


def bandit(people=4, trials=50):
    random, size = np.random.default_rng(0), people * trials
    return pl.DataFrame(
        {
            "participant": [f"p{person + 1}" for person in range(people) for _ in range(trials)],
            "block": 1,
            "trial": np.arange(size) % trials + 1,
            "choice": random.integers(1, 3, size),
            "reward": random.integers(0, 2, size),
        }
    )


def where(rows, **cells):
    return [pl.when(rows).then(cell).otherwise(name).alias(name) for name, cell in cells.items()]


def arms(folder, outcomes, blocks=1):
    rows = "".join(f"task,a,b,{first},{second}\n" for first, second in outcomes)
    (folder / "trials.csv").write_text(f"stage,option1_card,option2_card,outcome1,outcome2\n{rows}")
    (design := folder / "arms.toml").write_text(ARMS.format(blocks=blocks))
    return design


DOUBTFUL = {
    r"row 71 \(choice is '3'\): this may not be an option": where(ROW == 70, choice=3),
    r"rows 8, 71 .*it is 2 of 200 choices": where(ROW.is_in([7, 70]), choice=3 + ROW % 2),
    "rows 1, 11, .* always has the same reward": where(ROW % 10 == 0, choice=3, reward=-1),
    "nobody chose option 3": where(ROW % 3 == 0, choice=9),
    "every block has one trial": [pl.col("trial").alias("block")],
    "rows 51, .* every block has": where(pl.col("participant") == "p2", block=pl.col("trial")),
    "every participant has one trial": [ROW.alias("participant")],
    "every session has one trial": [pl.col("trial").alias("session")],
    "nobody's choice ever changes": [(ROW // 100 + 1).alias("choice")],
    "nobody's reward ever changes": [(ROW // 50).alias("reward")],
    "like a running total": [pl.col("reward").cum_sum().over(ROW // 25)],
    "every trial was missed": where(ROW >= 0, choice=None, reward=None),
    "the same features": [(ROW % 3).alias(f"option{k}_color") for k in (1, 2)],
}


@pytest.mark.parametrize("message", DOUBTFUL)
def test_a_doubtful_table_is_refused_until_it_is_marked_as_intended(message):
    table = bandit().with_columns(DOUBTFUL[message])
    with pytest.raises(InputError, match=f"{message}.*add a column 'intended'"):
        read_data(table)
    assert len(read_data(table.with_columns(intended=1)).frame) == len(table)


@pytest.mark.parametrize(
    "columns",
    [
        where(ROW % 10 == 0, choice=3),  # a poor third arm
        where(ROW % 10 == 0, choice=3, reward=0.5),  # a safe one
        [*where(ROW == 70, choice=3), pl.lit(3).alias("n_options")],
        [(pl.col("trial") > 3).cast(int).alias("reward")],  # everyone learns, for good
        [(pl.col("trial") // 2).alias("block")],
    ],
)
def test_an_unusual_learning_task_is_read(columns):
    assert len(read_data(bandit().with_columns(columns)).people) == 4


def test_a_dropout_does_not_save_a_doubtful_table():
    dropout = bandit(1, 1).with_columns(participant=pl.lit("a"), reward=pl.lit(7, pl.Int64))
    with pytest.raises(InputError, match="nobody's reward ever changes"):
        read_data(pl.concat([dropout, bandit().with_columns(pl.col("reward") * 0)]))


def test_import_makes_the_same_check(tmp_path):
    bandit().with_columns(block="trial").write_csv(raw := tmp_path / "raw.csv")
    columns = "[columns]\n" + "".join(f'{name} = "{name}"\n' for name in bandit().columns)
    (mapping := tmp_path / "mapping.toml").write_text(columns)
    with pytest.raises(InputError, match="every block has one trial"):
        cogtransfer.import_(raw, mapping)
    mapping.write_text(columns + "intended = { value = 1 }")
    assert len(cogtransfer.import_(raw, mapping).table) == 200


def test_fit_and_analyze_name_those_who_press_one_key_or_are_always_paid_the_same():
    table = cogtransfer.simulate("reversal", "delta", participants=4).table
    first, second, *_ = table["participant"].unique(maintain_order=True)
    table = table.with_columns(
        *where(pl.col("participant") == first, choice=1),
        *where(pl.col("participant") == second, reward=0),
    )
    results = [cogtransfer.fit(table, "random", method=name, jobs=1) for name in ("ml", "map")]
    for result in [*results, cogtransfer.analyze(table, "reversal", jobs=1)]:
        said = "\n".join(result.warnings)
        assert f"Participant {first} always made the same choice" in said
        assert f"Participant {second} always got the same reward" in said


def test_forced_choices_and_unshown_rewards_hide_nobody():
    is_odd, is_first = ROW % 2 == 1, pl.col("participant") == "p1"
    table = bandit().with_columns(
        *where(is_first & ~is_odd, choice=2, reward=1),
        forced=is_odd,
        outcomes_shown=pl.when(is_odd).then(pl.lit("none")),
    )
    assert sum(note.startswith("Participant p1 always") for note in read_data(table).notes) == 2


def test_what_we_simulate_is_read_unless_it_was_changed(tmp_path):
    settings = {"inverse_temperature": 50, "learning_rate": 0.5, "initial_value": 0}
    design = arms(tmp_path, [(1, 1), *[(1, 0.9)] * 29])
    greedy = cogtransfer.simulate(design, "delta", participants=1, set=settings, seed=1).table
    assert greedy["choice"].n_unique() == 1
    assert "always made the same choice" in " ".join(read_data(greedy).notes)
    with pytest.raises(InputError, match="ever changes"):
        read_data(greedy.with_columns(reward=5))
    one_shot = cogtransfer.simulate(arms(tmp_path, [(1, 0)], 20), "random", participants=1).table
    assert len(read_data(one_shot).frame) == 20


def test_a_grid_world_is_checked_too():
    table = cogtransfer.simulate("joint-structure", "flat", participants=2).table.drop("model")
    with pytest.raises(InputError, match="nobody's reward ever changes"):
        read_data(table.with_columns(pl.col("reward") * 0))
    with pytest.raises(InputError, match="nobody's choice ever changes"):
        read_data(table.with_columns(key=pl.lit("a")))
    only_test = table.filter(stage="test").head(1).with_columns(participant=pl.lit("a"))
    assert read_data(pl.concat([only_test, table])).stages == read_data(table).stages


def test_a_plug_in_is_checked_too(gonogo):
    table = bandit().select("participant", "trial", "reward", cue=ROW % 4, go=1)
    with pytest.raises(InputError, match="nobody's choice ever changes"):
        read_data(table)
    assert "p1, p2, p3, p4 always" in read_data(table.with_columns(model=pl.lit("greedy"))).notes[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["bavard2021", "eisenberg2019-rules", "eisenberg2019-shift", "fontanesi2019", "hddm-pst"],
)
def test_real_people_are_read(shared_data, name):
    assert len(read_data(shared_data / "human" / f"{name}.csv").people) > 20


@pytest.mark.slow
@pytest.mark.parametrize("holdout", [None, "stage"])
def test_a_one_trial_dropout_changes_no_verdict_whatever_its_id(holdout):
    table = cogtransfer.simulate("range-adaptation", "range", participants=2, seed=3).table
    table = table.filter(pl.col("participant").rank("dense") <= 3)
    before = cogtransfer.fit(table, holdout=holdout, jobs=1)
    assert "range" in before["comparison"]["model"]
    random = np.random.default_rng(0)
    for name in ("0", table["participant"][0] + "b", "zz"):
        dropout = table.filter(trial=1).sample(1, seed=random.integers(1000))
        joined = pl.concat([dropout.with_columns(participant=pl.lit(name)), table])
        after = cogtransfer.fit(joined, holdout=holdout, jobs=1)
        assert after.findings == before.findings
        for kept in before.tables.keys() & {"comparison", "pairs", "anova"}:
            assert_frame_equal(after[kept], before[kept], rel_tol=1e-4)
    assert ("pairs" in after.tables) == bool(holdout)


def test_a_dropout_does_not_stop_conditions_from_varying_within_people():
    table = bandit(1).with_columns(block=ROW // 25, condition=ROW // 25)
    dropout = table.head(1).with_columns(participant=pl.lit("a"))
    assert read_data(pl.concat([dropout, table])).people[1].condition == "0 > 1"
