"""The bandit's trials, pay-offs and metrics."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import cogtransfer
from cogtransfer.bandit.metrics import metrics_table
from cogtransfer.bandit.outcomes import rebuild
from cogtransfer.bandit.task import number_wholes
from cogtransfer.files.reading import read_data

DESIGN = cogtransfer.load_design("feature-transfer")


@pytest.mark.parametrize(("condition", "carry"), [("positive", 1), ("null", 0), ("negative", -1)])
def test_pay_offs_follow_the_rules(condition, carry):
    session = DESIGN.draw(f"{condition}-transfer", 5)
    assert session.stage.tolist() == ([0] * 15 + [1] * 15 + [2] * 15) * 6
    for features, block, stage, expected in zip(
        session.features, session.block, session.stage, session.expected, strict=True
    ):
        for dimension in range(3):
            dealt = [3 * dimension + k if dimension <= stage else -1 for k in range(3)]
            assert sorted(features[:, dimension]) == dealt
        is_target = features == session.targets[block]
        wanted = 4 + 2 * is_target[:, stage] + 2 * carry * is_target[:, :stage].sum(axis=1)
        assert expected.tolist() == wanted.tolist()


def test_noise_is_standard_normal():
    sessions = [DESIGN.draw("null-transfer", seed) for seed in range(100)]
    noise = np.concatenate([(each.outcomes - each.expected)[:, 0] for each in sessions])
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.02)
    assert (abs(noise) > 1.96).mean() == pytest.approx(0.05, abs=0.005)


def test_dimensions_has_one_target_and_blocks_of_15_to_25():
    sessions = [cogtransfer.load_design("dimensions").draw("", seed) for seed in range(20)]
    assert {length for each in sessions for length in np.bincount(each.block)} == set(range(15, 26))
    assert all(((each.targets >= 0).sum(axis=1) == 1).all() for each in sessions)
    expected = np.concatenate([each.expected for each in sessions])
    outcomes = np.concatenate([each.outcomes for each in sessions])
    assert (np.sort(expected) == [0.25, 0.25, 0.75]).all()
    for chance in (0.25, 0.75):
        assert outcomes[expected == chance].mean() == pytest.approx(chance, abs=0.015)


@given(arrays(np.int32, (12, 3, 2), elements=st.integers(-1, 3)))
def test_wholes_are_numbered_in_order_of_appearance(features):
    seen = {}
    expected = [[seen.setdefault(tuple(option), len(seen)) for option in row] for row in features]
    wholes, count = number_wholes(features)
    assert (wholes.tolist(), count) == (expected, len(seen))


def test_metrics_are_means_over_thirds_on_three_scales():
    table = cogtransfer.simulate(DESIGN, "frl", participants=1, condition="negative-transfer").table
    scores = DESIGN.measure_table(read_data(table))
    ours = metrics_table(DESIGN, ["p"], ["negative-transfer"], scores).filter(block=2, stage="3")
    stage = table.filter(block=2, stage="3")
    for metric, rows in (("jumpstart", stage[:5]), ("episodic", stage), ("asymptotic", stage[10:])):
        reward, gain = (
            rows["reward"].mean(),
            (rows["expected_reward"] - rows["chance_reward"]).mean(),
        )
        found = ours.filter(metric=metric).select("reward", "adjusted", "gain").row(0)
        assert found == pytest.approx((reward, reward * 10 / 6, gain))


def test_a_random_chooser_differs_by_condition_in_reward_but_gains_nothing():
    table = cogtransfer.simulate(DESIGN, "random", participants=100).table.filter(stage="3")
    means = table.group_by("condition", maintain_order=True).agg(
        pl.mean("reward"), gain=(pl.col("expected_reward") - pl.col("chance_reward")).mean()
    )
    assert means["reward"].to_list() == pytest.approx([6, 14 / 3, 10 / 3], abs=0.06)
    assert means["gain"].abs().max() < 0.06
    assert [DESIGN.chance(name)[2] for name in DESIGN.condition_names] == pytest.approx(
        [6, 14 / 3, 10 / 3]
    )


def test_unchosen_outcomes_are_read_or_else_estimated():
    table = cogtransfer.simulate(DESIGN, "random", participants=10).table
    true = table.select("^outcome.$").to_numpy()
    order = read_data(table).table.frame.select("^outcome.$").to_numpy()
    assert np.array_equal(
        np.concatenate([each.outcomes for each in rebuild(read_data(table), 0)[0]]), order
    )
    sessions, note = rebuild(read_data(table.drop("^outcome.$")), 0)
    estimated = np.concatenate([each.outcomes for each in sessions])
    assert "approximate" in note
    assert estimated.mean() == pytest.approx(true.mean(), abs=0.1)
    assert np.corrcoef(estimated.ravel(), order.ravel())[0, 1] > 0.45


def test_missing_rows_move_no_other_trial_to_another_block_stage_or_third():
    table = cogtransfer.simulate(DESIGN, "frl", participants=2, condition="null-transfer").table
    whole = DESIGN.measure_table(read_data(table)).reshape(2, *DESIGN.score_shape)
    first, block, trial = pl.col("participant").str.ends_with("1"), pl.col("block"), pl.col("trial")
    lost = (block == 2) | (block == 1) & (trial <= 15) | trial.is_in([22, 23, 24])
    lost |= (block == 6) & (trial > 36)
    data = read_data(table.filter(~(first & lost)).drop("stage"))
    gappy = DESIGN.measure_table(data).reshape(whole.shape)
    assert np.array_equal(gappy[1], whole[1])
    assert np.isnan(gappy[0, :, 1]).all()
    assert np.array_equal(gappy[0, :, 2:5, :, ::2], whole[0, :, 2:5, :, ::2])
    assert gappy[0, 0, 5, 2, 0] == whole[0, 0, 5, 2, 0]
    assert np.isnan(gappy[0, 0, 5, 2, 2])  # they left before the last third


def test_a_copy_of_a_design_forgets_the_old_fields_and_warns_of_its_reward_scale():
    DESIGN.draw("null-transfer", 0)
    points = DESIGN.model_copy(update={"blocks": 2, "reward": {"bonus": 20, "noise_sd": 0}})
    result = cogtransfer.simulate(points, "frl", participants=1, condition="null-transfer")
    assert (result.table["block"].max(), set(result.table["reward"])) == (2, {4, 24})
    assert "choose too greedily" in result.warnings[0]
