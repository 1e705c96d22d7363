"""The bandit's trials, pay-offs and metrics."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import cogtransfer
from cogtransfer.bandit.family import FAMILY
from cogtransfer.bandit.numbering import number_choice_sets, number_wholes

DESIGN = cogtransfer.load_design("feature-transfer")


@pytest.mark.parametrize(("condition", "carry"), [("positive", 1), ("null", 0), ("negative", -1)])
def test_pay_offs_follow_the_rules(condition, carry):
    episode = DESIGN.draw(f"{condition}-transfer", 5)
    assert episode.stage.tolist() == ([0] * 15 + [1] * 15 + [2] * 15) * 6
    for features, block, stage, expected in zip(
        episode.features, episode.block, episode.stage, episode.expected, strict=True
    ):
        for dimension in range(3):
            dealt = [3 * dimension + k if dimension <= stage else -1 for k in range(3)]
            assert sorted(features[:, dimension]) == dealt
        is_target = features == episode.targets[block, -1]
        wanted = 4 + 2 * is_target[:, stage] + 2 * carry * is_target[:, :stage].sum(axis=1)
        assert expected.tolist() == wanted.tolist()


def test_noise_is_standard_normal():
    episodes = [DESIGN.draw("null-transfer", seed) for seed in range(100)]
    noise = np.concatenate([(each.outcomes - each.expected)[:, 0] for each in episodes])
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.02)
    assert (abs(noise) > 1.96).mean() == pytest.approx(0.05, abs=0.005)


def test_dimensions_has_one_target_and_blocks_of_15_to_25():
    episodes = [cogtransfer.load_design("dimensions").draw("", seed) for seed in range(20)]
    assert {length for each in episodes for length in np.bincount(each.block)} == set(range(15, 26))
    assert all(((each.targets >= 0).sum(axis=2) == 1).all() for each in episodes)
    expected = np.concatenate([each.expected for each in episodes])
    outcomes = np.concatenate([each.outcomes for each in episodes])
    assert (np.sort(expected) == [0.25, 0.25, 0.75]).all()
    for chance in (0.25, 0.75):
        assert outcomes[expected == chance].mean() == pytest.approx(chance, abs=0.015)


@given(arrays(np.int32, (12, 3, 2), elements=st.integers(-1, 3)))
def test_wholes_are_numbered_in_order_of_appearance(features):
    seen = {}
    expected = [[seen.setdefault(tuple(option), len(seen)) for option in row] for row in features]
    wholes, count = number_wholes(features)
    assert (wholes.tolist(), count) == (expected, len(seen))


@given(
    arrays(np.int32, (12, 3), elements=st.integers(0, 2)),
    arrays(np.bool_, (12, 3)),
    arrays(np.int32, 12, elements=st.integers(0, 1)),
)
def test_choice_sets_ignore_places_and_options_not_on_offer(wholes, available, cues):
    seen = {}
    expected = [
        seen.setdefault((cue, *sorted(own[is_open])), len(seen))
        for own, is_open, cue in zip(wholes, available, cues, strict=True)
    ]
    numbers, count = number_choice_sets(wholes, available, cues)
    assert (numbers.tolist(), count) == (expected, len(seen))


def test_metrics_are_means_over_thirds_on_three_scales():
    table = cogtransfer.simulate(DESIGN, "frl", participants=1, condition="negative-transfer").table
    ours = cogtransfer.analyze(table, DESIGN)["metrics"].filter(block=2, stage="3")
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


def test_a_copy_of_a_design_forgets_the_old_fields():
    DESIGN.draw("null-transfer", 0)
    points = DESIGN.model_copy(update={"blocks": 2, "reward": {"bonus": 20, "noise_sd": 0}})
    result = cogtransfer.simulate(points, "frl", participants=1, condition="null-transfer")
    assert (result.table["block"].max(), set(result.table["reward"])) == (2, {4, 24})


def test_targets_can_be_drawn_once():
    once = DESIGN.model_copy(update={"draw_targets": "once"})
    targets = np.array([once.draw("null-transfer", seed).targets[:, -1] for seed in range(30)])
    assert (targets == targets[:, :1]).all()
    assert len(np.unique(targets)) == 9
    told = [str(FAMILY.screens(design).experiment.instructions) for design in (DESIGN, once)]
    assert ["drawn again" in text for text in told] == [True, False]
    assert ["the same in every round" in text for text in told] == [False, True]


@pytest.mark.parametrize(
    ("condition", "best", "chance"),
    [
        ("positive", [6, 6, 6], [14 / 3] * 3),
        ("null", [6, 6, 6], [14 / 3] * 3),
        ("negative", [6, 5, 14 / 3], [14 / 3, 4, 34 / 9]),
    ],
)
def test_bonuses_can_be_averaged(condition, best, chance):
    design, condition = DESIGN.model_copy(update={"bonuses": "mean"}), f"{condition}-transfer"
    episode = design.draw(condition, 0)
    pays = [episode.expected[episode.stage == stage] for stage in range(3)]
    assert [each.max() for each in pays] == pytest.approx(best)
    assert [each.mean() for each in pays] == pytest.approx(chance)
    assert design.chance(condition) == pytest.approx(chance)
    assert design.adjustments[condition] == pytest.approx(6 / np.array(best))


def test_a_lone_target_keeps_its_whole_bonus_when_averaged():
    design = cogtransfer.load_design("dimensions").model_copy(update={"bonuses": "mean"})
    assert np.unique(design.draw("", 0).expected) == pytest.approx([0.25, 0.75])
