"""Fits do not depend on how rewards are coded."""

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer.bandit.models import MODELS

HAVE_A_UNIT = ("range", "cc-rl-centred")
FOLLOWERS = [model for model in MODELS if model.free and model.name not in HAVE_A_UNIT]
AMOUNTS = pl.col("^(reward|.*_reward|outcome.)$")
SHORT = {"based_on": "feature-transfer", "blocks": 2}


def recoded(table, factor, shift):
    return table.with_columns(AMOUNTS * factor + shift)


def in_first_units(fits, model, factor, shift):
    """The estimates of a recoded table, as they should be for the original."""
    return np.column_stack(
        [
            (fits[each.name] - shift) / factor
            if each.reward_level
            else fits[each.name] / factor**each.reward_power
            for each in model.free
        ]
    )


@pytest.fixture(scope="module")
def tables():
    points = cogtransfer.simulate(SHORT, "frl", participants=1, seed=4).table
    paid = pl.col("reward")
    plain = points.select(pl.exclude("^(.*_reward|outcome.)$"))
    return {
        "many amounts": points,
        "three amounts": plain.with_columns(reward=(paid > 4).cast(int) + 9 * (paid > 6)),
        "two amounts": plain.with_columns(reward=(paid > 5).cast(int)),
    }


@pytest.mark.slow
@pytest.mark.parametrize("amounts", ["many amounts", "three amounts", "two amounts"])
@pytest.mark.parametrize("seed", range(len(FOLLOWERS)), ids=[each.name for each in FOLLOWERS])
def test_recoding_rewards_changes_no_fit(tables, amounts, seed):
    model, table, random = FOLLOWERS[seed], tables[amounts], np.random.default_rng(seed)
    factor = 10 ** random.uniform(-3, 3)
    shift = factor * random.uniform(-100, 100)
    method = ["ml", "map", "hierarchical"][(seed + list(tables).index(amounts)) % 3]
    first, second = (
        cogtransfer.fit(each, [model.name, "random"], method=method)
        for each in (table, recoded(table, factor, shift))
    )
    before, after = (each["fits"].filter(model=model.name) for each in (first, second))
    assert in_first_units(after, model, factor, shift) == pytest.approx(
        in_first_units(before, model, 1, 0), rel=1e-6, abs=1e-6
    )
    assert after["log_evidence"].to_numpy() == pytest.approx(before["log_evidence"], abs=1e-4)
    assert first.findings[:2] == second.findings[:2]
    assert "how rewards are coded" not in str(second)


def test_fits_are_in_the_tables_units_so_that_they_replay(tables):
    table = recoded(tables["many amounts"], 7, 50)
    fitted = cogtransfer.fit(table, ["frl", "delta"])
    replayed = cogtransfer.replay(table, parameters=fitted).table
    assert replayed["p_choice"].log().sum() == pytest.approx(fitted["fits"]["log_likelihood"].sum())


def test_the_true_model_wins_on_points_far_from_zero():
    design = {"based_on": "reversal", "contrasts": []}
    agents = cogtransfer.simulate(design, "delta", participants=20)
    noise = np.random.default_rng(0).normal(0, 1e-3, len(agents.table))
    table = agents.table.select(pl.exclude("^(.*_reward|outcome.)$"))
    fitted = cogtransfer.fit(table.with_columns(pl.col("reward") + 50 + noise), "delta")["fits"]
    both = fitted.join(agents["parameters"], "participant")
    assert both["initial_value"].median() == pytest.approx(50, abs=0.2)
    assert both.select(pl.corr("learning_rate", "learning_rate_right")).item() > 0.7


def test_the_higher_of_two_amounts_is_the_win():
    table = cogtransfer.simulate("task-sets", "task-sets", participants=3).table
    fits = [
        cogtransfer.fit(each, "task-sets", method="map")["fits"]
        for each in (table, recoded(table, 9, 1))
    ]
    assert fits[1]["neutral_reward"].to_list() == [1] * 3
    assert fits[1]["log_likelihood"].to_numpy() == pytest.approx(fits[0]["log_likelihood"])


@pytest.mark.parametrize("model", ["delta", "task-sets"])
def test_two_amounts_taken_from_a_running_total_are_still_two(model):
    table = recoded(cogtransfer.simulate("task-sets", model, participants=2).table, 0.3, -0.1)
    table = table.select(pl.exclude("^(.*_reward|outcome.)$"))
    derived = table.with_columns(pl.col("reward").cum_sum().diff().fill_null(pl.first("reward")))
    assert derived["reward"].n_unique() > 2
    exact, rounded = (cogtransfer.fit(each, model)["fits"] for each in (table, derived))
    assert rounded["log_evidence"].to_numpy() == pytest.approx(exact["log_evidence"])


def test_dropouts_whose_ids_sort_first_hide_no_warning(tables):
    table = tables["many amounts"]
    left = [table.head(1).with_columns(participant=pl.lit(f"a{n}")) for n in range(6)]
    table = pl.concat([*left, table], how="vertical_relaxed")
    fitted = cogtransfer.fit(table, "range", method="map")
    assert "The rule of range depends on how rewards are coded" in str(fitted)
    replayed = cogtransfer.replay(recoded(table, 10, 0), parameters=fitted)
    assert "fitted to other choices or rewards" in str(replayed)


def test_priors_do_not_jump_with_the_size_of_rewards(tables):
    table = tables["many amounts"]
    sizes = [size / table["reward"].std() for size in (3.1, 3.2)]  # either side of √10
    low, high = (
        cogtransfer.fit(recoded(table, size, 0), "frl", method="map")["fits"] for size in sizes
    )
    ratio = low["inverse_temperature"] / high["inverse_temperature"]
    assert ratio.to_numpy() == pytest.approx(3.2 / 3.1)


def test_a_rule_with_a_unit_is_named_and_replay_keeps_its_defaults(tables):
    table = recoded(tables["many amounts"], 100, 0)
    fitted = cogtransfer.fit(table, ["cc-rl-centred", "range", "frl"], method="map")
    assert "The rule of cc-rl-centred, range depends on how rewards are coded" in str(fitted)
    assert "the default parameters suit rewards that" in str(cogtransfer.replay(table, "frl"))


def test_simulated_people_choose_alike_whatever_the_unit_of_the_design():
    def choices(unit):
        reward = {"base": 4 * unit, "bonus": 2 * unit, "noise_sd": unit}
        return cogtransfer.simulate(SHORT | {"reward": reward}, "frl", participants=3).table[
            "choice"
        ]

    assert choices(64).equals(choices(1))
