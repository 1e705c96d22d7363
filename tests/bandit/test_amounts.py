"""A design pays any two amounts, and is never matched with a table that pays others."""

import polars as pl
import pytest

import cogtransfer
from cogtransfer import InputError

CHANCES = {"kind": "binary", "base": 0.2, "bonus": 0.6}
PLAIN = {"based_on": "reversal", "blocks": 1}
SIGNED = PLAIN | {"reward": CHANCES | {"win": 1, "loss": -1}}
PAID = pl.col("reward", "^.*_reward$", "^outcome.$")


def guesses(design, count=6):
    return cogtransfer.simulate(design, "random", participants=count, jobs=1).table


@pytest.mark.slow
@pytest.mark.parametrize(("win", "loss"), [(1, -1), (0, -10), (10, 1)])
@pytest.mark.parametrize("pays", [{}, {"payoffs": {"square": 0.9, "circle": 0.5, "triangle": 0.1}}])
def test_other_amounts_recode_rewards_and_scale_gain(win, loss, pays):
    plain = PLAIN | pays
    if pays:
        plain |= {"stages": [{"trials": 30}], "conditions": {}, "contrasts": []}
    plain["reward"] = {"kind": "binary"} if pays else CHANCES
    design = plain | {"reward": plain["reward"] | {"win": win, "loss": loss}}
    table, recoded = guesses(design), guesses(plain).with_columns(PAID * (win - loss) + loss)
    assert table.select(PAID).to_numpy() == pytest.approx(recoded.select(PAID).to_numpy())
    gains = [
        cogtransfer.analyze(choices.drop("^.*_reward$"), fields)["metrics"]["gain"].to_numpy()
        for choices, fields in ((table, design), (guesses(plain), plain))
    ]
    assert gains[0] == pytest.approx((win - loss) * gains[1])


@pytest.mark.parametrize(
    ("reward", "message"), [({"loss": -1}, "need kind"), (CHANCES | {"loss": 1}, "above loss")]
)
def test_amounts_that_cannot_be_paid_are_refused(reward, message):
    with pytest.raises(InputError, match=message):
        cogtransfer.load_design(PLAIN | {"reward": reward})


def test_analyze_refuses_other_amounts():
    with pytest.raises(InputError, match=r"reward is '-1.0'\): design 'reversal' pays 0 or 1"):
        cogtransfer.analyze(guesses(SIGNED), "reversal")
    with pytest.raises(InputError, match="pays -1 or 1"):
        cogtransfer.analyze(guesses(PLAIN), SIGNED)


@pytest.mark.parametrize("recoded", [PAID * 2, PAID / 2, PAID + 50, PAID - 5, PAID > 5])
def test_analyze_refuses_noisy_rewards_in_another_unit(recoded):
    table = guesses("feature-transfer", 2).with_columns(recoded.cast(pl.Float64))
    with pytest.raises(InputError, match="Chance comes from the design"):
        cogtransfer.analyze(table, "feature-transfer")


def test_fitted_people_play_only_for_the_rewards_that_they_were_fitted_to():
    table = cogtransfer.simulate(SIGNED, "delta", participants=2).table
    fits = cogtransfer.fit(table, "delta", method="ml", jobs=1)["fits"]
    halved = table.with_columns((PAID + 1) / 2)
    for command, task in [
        (cogtransfer.recover, PLAIN),
        (cogtransfer.power, PLAIN),
        (cogtransfer.simulate, PLAIN),
        (cogtransfer.simulate, halved),
        (cogtransfer.simulate, "feature-transfer"),
    ]:
        with pytest.raises(InputError, match="was fitted to rewards from -1 to 1"):
            command(task, parameters=fits)
    for task, given in ((SIGNED, fits), (table, fits), (PLAIN, fits.drop("lowest_reward"))):
        assert "come from 4 fitted people" in str(cogtransfer.simulate(task, parameters=given))


def test_a_pilot_with_noisy_rewards_can_plan_a_design_with_another_bonus():
    fits = cogtransfer.fit(guesses("feature-transfer", 1), "random", jobs=1)
    design = {"based_on": "feature-transfer", "reward": {"bonus": 2.5}}
    assert len(cogtransfer.simulate(design, parameters=fits)["parameters"]) == 9
    with pytest.raises(InputError, match="was fitted to rewards from"):
        cogtransfer.simulate(design | {"reward": {"base": 50}}, parameters=fits)
