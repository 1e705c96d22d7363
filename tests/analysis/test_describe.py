"""`describe`, against cases worked by hand, SciPy and published figures."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import cogtransfer
from cogtransfer import InputError

ARMS = {"family": "bandit", "options": 2, "blocks": 2, "stages": [{"trials": 12}]}
ARMS["reward"] = {"kind": "binary", "base": 0.2, "bonus": 0.6}
PEOPLE = pl.DataFrame({"Group": ["control"] * 6 + ["patient"] * 8, "age": range(20, 34)})


@pytest.fixture(scope="module")
def study():
    table = cogtransfer.simulate(ARMS, "delta", participants=14).table
    return table, PEOPLE.with_columns(table["participant"].unique(maintain_order=True))


def overall(result):
    table = result["measures"]
    labels = table.columns[1 : table.columns.index("mean")]
    return dict(table.filter(True, **dict.fromkeys(labels, "(all)"))["measure", "mean"].rows())


def test_each_measure_as_worked_by_hand():
    """Staying follows the symbol within its pair, across sides, a miss and the other pair."""
    rows = [
        ("a", "b", 1, 1, 500, 0),
        ("c", "d", 1, 0, 700, 0),
        ("b", "a", 2, 0, 600, 0),  # stays after a win
        ("a", "b", None, None, 3000, 0),
        ("d", "c", 2, 1, 400, 0),  # stays after a loss
        ("a", "b", 2, 1, 300, 0),  # shifts after a loss
        ("c", "d", 2, 0, 900, 1),  # forced
        ("a", "b", 1, 1, 500, 0),  # shifts after a win
        ("a", "b", 1, 1, 500, 0),  # stays after a win
    ]
    names = ["option1_symbol", "option2_symbol", "choice", "reward", "rt_ms", "forced"]
    table = pl.DataFrame(rows, names, orient="row").with_row_index("trial", 1)
    is_good = pl.col("option1_symbol").is_in(["a", "c"])
    table = table.with_columns(participant=pl.lit("ann"), block=1, correct_choice=2 - is_good)
    result = cogtransfer.describe(table)
    expected = {"accuracy": 6 / 7, "reward": 5 / 7, "stay_after_win": 2 / 3}
    expected |= {"stay_after_loss": 1 / 2, "missed": 1 / 9, "rt_ms": 500}
    assert overall(result) == pytest.approx(expected)
    by_pair = result["measures"].remove(pair="(all)")
    assert by_pair.filter(measure="accuracy")["pair", "mean"].rows() == [
        ("a vs b", 0.8),
        ("c vs d", 1),
    ]
    assert "missed" not in by_pair["measure"]  # a missed trial has no pair
    bare = cogtransfer.describe(table.drop("correct_choice", "rt_ms"))
    assert bare["measures"].filter(measure="first_option")["mean"].to_list() == [0.8, 1]
    assert "Left out: accuracy. Add a column correct_choice" in str(bare)
    target = table.drop("correct_choice").with_columns(target_feature=pl.lit("b"))
    assert overall(cogtransfer.describe(target))["accuracy"] == pytest.approx(0.2)


def test_differences_are_paired_or_welchs_and_the_interaction_is_their_difference(study):
    table, people = study
    result = cogtransfer.describe(table, by=["block", "Group"], people=people)
    found = result["differences"].filter(measure="accuracy")
    means = table.group_by("participant", "block", maintain_order=True).agg(pl.mean("correct"))
    first, second = means["correct"].to_numpy().reshape(-1, 2).T
    both, change = (first + second) / 2, second - first
    for block, group, test in [
        ("2 − 1", "(all)", stats.ttest_rel(second, first)),
        ("(all)", "patient − control", stats.ttest_ind(both[6:], both[:6], equal_var=False)),
        ("2 − 1", "patient − control", stats.ttest_ind(change[6:], change[:6], equal_var=False)),
    ]:
        row = found.filter(block=block, group=group)["low", "high", "p"].row(0)
        assert row == pytest.approx((*test.confidence_interval(), test.pvalue))
    ordered = found.sort("p")
    holm = np.maximum.accumulate(ordered["p"].to_numpy() * np.arange(len(found), 0, -1))
    assert ordered["p_holm"].to_list() == pytest.approx(holm.clip(max=1).tolist())
    assert result.findings[2].startswith("The interaction in accuracy (block 2 − 1, group patient")


def test_pairs_with_no_accuracy_have_curves_for_every_split():
    table = cogtransfer.simulate("range-adaptation", "delta", participants=1).table
    result = cogtransfer.describe(table.drop("correct", "correct_choice"))
    curves = {"curves-reward", "curves-reward by condition", "curves-first_option by pair"}
    assert curves <= result.figures.keys()
    assert "first_option" in result.methods and "seed" not in result.methods


def test_a_difference_says_when_only_some_people_have_both_levels(study):
    table = study[0].remove(pl.col("participant").rank("dense") > 9, block=2)
    assert "in the 9 participants with both" in cogtransfer.describe(table, by="block").findings[0]


def test_many_numbers_are_cut_into_thirds_and_those_who_lack_one_are_named(study):
    table, people = study
    result = cogtransfer.describe(table, by=["age", "model"], people=people[:13])
    rows = result["measures"].filter(measure="reward", by_model="(all)")
    assert rows["age", "participants"].rows()[1:] == [
        ("20 to 24", 5),
        ("25 to 28", 4),
        ("29 to 32", 4),
    ]
    assert "cut into thirds" in result.methods
    assert f"has no age for {people['participant'][13]}" in result.warnings[0]
    with pytest.raises(InputError, match="group"):
        cogtransfer.describe(table, by="gruop", people=people)


def test_the_command_takes_several_columns_and_writes_a_report(cli, study, tmp_path):
    study[0].write_csv(table := tmp_path / "choices.csv")
    study[1].write_csv(people := tmp_path / "people.csv")
    status, printed = cli(
        "describe", table, "--by", "block", "group", "--people", people, "--out", tmp_path
    )
    assert (status, printed[:20]) == (0, "Accuracy by block: 1")
    assert (tmp_path / "figures/by-block-and-group.svg").exists()
    assert len(pl.read_csv(tmp_path / "participant_means.csv")) == 28


@pytest.mark.slow
def test_a_grid_world_is_measured_by_trial():
    table = cogtransfer.simulate("joint-structure", "flat", participants=2).table
    assert overall(cogtransfer.describe(table))["accuracy"] == pytest.approx(
        table["reward"].mean(), abs=0.01
    )


def test_a_family_with_no_hooks_is_described_from_its_table(gonogo):
    columns = {"cue": list("xyxyx"), "go": [1, 0, 1, 1, None], "reward": [1, -1, 1, 1, None]}
    table = pl.DataFrame({"participant": "a", "block": 1, "trial": range(1, 6)} | columns)
    assert overall(cogtransfer.describe(table, by="cue")) == pytest.approx(
        {"reward": 0.5, "stay_after_win": 1, "stay_after_loss": 0, "missed": 0.2}
    )


@pytest.mark.slow
def test_bavards_published_accuracies_need_only_a_column_of_correct_choices(shared_data):
    pays = {f"s{k}": (10 if k < 5 else 1) * (0.75 if k % 2 else 0.25) for k in range(1, 9)}
    one, two = (pl.col(f"option{k}_symbol").replace_strict(pays) for k in (1, 2))
    table = pl.read_csv(shared_data / "human/bavard2021.csv")
    table = table.with_columns(correct=pl.col("choice") == 1 + (two > one))
    rows = cogtransfer.describe(table)["measures"].filter(measure="accuracy", condition="(all)")
    found = [*rows.remove(stage="(all)")["mean"], *rows.filter(pair="s4 vs s7")["mean"]]
    assert found == pytest.approx([0.688, 0.620, 0.422], abs=5e-4)
