"""Parameters that vary within a session, and designs with columns of numbers."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import special

import cogtransfer
from cogtransfer import InputError
from cogtransfer.bandit.models import delta
from cogtransfer.core.priors import IDENTITY, LOG, LOGIT, PROBIT, SOFTPLUS, Prior
from cogtransfer.files.tables.reading import read_data
from cogtransfer.inference.slopes.reading import split_effects

SLOPE = "inverse_temperature__stage__late_2"
BY_STAGE = {"effect": "inverse_temperature ~ stage", "jobs": 1}
STAKES = [{"inputs": {"stake": 10}}, {"inputs": {"stake": 30}}, {}]
DESIGN = {
    "family": "bandit",
    "options": 2,
    "blocks": 3,
    "inputs": {"stake": 20},
    "reward": {"kind": "binary", "base": 0.25, "bonus": 0.5},
    "stages": [
        {"name": "start", "trials": 24, "shows": STAKES},
        {"name": "Late-2", "trials": 24, "shift": "same dimension"},
    ],
}
LINKS = {
    IDENTITY: (lambda u: u, lambda value: value),
    LOG: (np.exp, np.log),
    LOGIT: (special.expit, special.logit),
    PROBIT: (special.ndtr, special.ndtri),
    SOFTPLUS: (lambda u: np.logaddexp(0, u), lambda value: np.log(np.expm1(value))),
}


def simulated(count, model="delta", **settings):
    return cogtransfer.simulate(DESIGN, model, participants=count, set=settings, jobs=1).table


@pytest.fixture(scope="module")
def table():
    table = simulated(4, **{SLOPE: 0.8})
    pupil = pl.Series(np.random.default_rng(0).normal(4000, 200, len(table)))
    return table.with_columns(pupil=pupil.scatter([3, 50], None))


@pytest.fixture(scope="module")
def fitted(table):
    effects = ["inverse_temperature ~ stage", "stickiness + learning_rate ~ stake"]
    models = ["delta", "delta + stickiness"]
    return cogtransfer.fit(table, models, method="map", effect=effects, jobs=1)


@pytest.mark.parametrize("link", LINKS)
def test_slopes_match_a_slow_twin(table, link):
    unlink, to_link = LINKS[link]
    prior = Prior(link, 0, 1, offset=0.1, width=0.8)
    rate = replace(delta.model.parameters[0], prior=prior)
    model = replace(delta.model, parameters=[rate, *delta.model.parameters[1:]])
    settings = {"learning_rate": 0.4, "inverse_temperature": 3, SLOPE: -0.5}
    settings |= {"learning_rate__stage__late_2": 0.3, "learning_rate__pupil": 0.002}
    settings["learning_rate__pupil_centre"] = 4100
    expected = []
    for row in table.to_dicts():
        if row["trial"] == 1:
            values = np.zeros(2)
        is_late, choice = row["stage"] == "Late-2", row["choice"] - 1
        shift = 0.3 * is_late + 0.002 * ((row["pupil"] or 4100) - 4100)
        rate = 0.4 + shift if link == IDENTITY else 0.1 + 0.8 * unlink(to_link(0.3 / 0.8) + shift)
        expected.append(special.softmax(3 * math.exp(-0.5 * is_late) * values)[choice])
        values[choice] += np.clip(rate, 0, 1) * (row["reward"] - values[choice])
    found = cogtransfer.replay(table, model, set=settings, jobs=1).table["p_choice"]
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_a_difference_is_recovered_and_none_is_invented():
    for true in (0.7, 0):
        result = cogtransfer.fit(simulated(24, **{SLOPE: true}), "delta", **BY_STAGE)
        (row,) = result["slopes"].to_dicts()
        assert row["low"] < true < row["high"] < row["low"] + 0.6
        assert row["own_to"] / row["own_from"] == pytest.approx(math.exp(row["mean"]))
        assert "groups" in result.tables and "stage Late-2 against start" in result.findings[0]


def test_replay_rebuilds_each_model_from_the_file(table, fitted, tmp_path):
    fitted["fits"].write_csv(tmp_path / "fits.csv")
    replayed = cogtransfer.replay(table, parameters=tmp_path / "fits.csv", jobs=1)
    totals = replayed.table.group_by("model", "participant", maintain_order=True)
    found = totals.agg(pl.col("p_choice").log().sum())["p_choice"]
    np.testing.assert_allclose(found, fitted["fits"]["log_likelihood"], rtol=1e-9)
    assert not replayed.warnings and len(fitted["slopes"]) == 5
    assert "delta has no free stickiness" in str(fitted)


def test_fitted_people_keep_their_slopes(table, fitted):
    fits = fitted["fits"].filter(model="delta")
    people = fits.with_columns(
        pl.lit(-30.0).alias(SLOPE), inverse_temperature=50, learning_rate=0.5
    )
    for task in (DESIGN, table):
        played = cogtransfer.simulate(task, parameters=people, jobs=1).table
        stays = (pl.col("choice").diff() == 0).filter(pl.col("reward").shift() == 1).mean()
        early, late = played.group_by("stage", maintain_order=True).agg(stays)["choice"]
        assert early > 0.9 and 0.35 < late < 0.65
    recovered = cogtransfer.recover(DESIGN, parameters=fitted, participants=4, jobs=1)
    assert {SLOPE, "stickiness__stake"} < set(recovered["parameter_recovery"]["parameter"])
    with pytest.raises(InputError, match="Unknown stage 'late_2'"):
        cogtransfer.simulate("reversal", parameters=fits.drop("^.*stake.*$"))
    with pytest.raises(InputError, match="needs a column learning_rate__stake_centre"):
        cogtransfer.replay(table, parameters=fits.drop("learning_rate__stake_centre"))
    with pytest.raises(InputError, match="Did you mean 'inverse_temperature'"):
        cogtransfer.replay(table, parameters=fits.rename({SLOPE: SLOPE.replace("per", "pr")}))


def test_power_plans_with_slopes():
    result = cogtransfer.power(
        DESIGN, "delta", set={SLOPE: 1}, difference="learning_rate=0.1,0.6", pool=30, jobs=1
    )
    assert result["power"]["power"].max() > 0.9


def test_a_slope_follows_the_units_of_its_column_and_of_reward(table):
    level = replace(delta.model.parameters[2], prior=Prior(IDENTITY, 3, 2))
    parameters = [level if old.name == level.name else old for old in delta.model.parameters]
    model, effect = replace(delta.model, parameters=parameters), "inverse_temperature ~ pupil"
    recoded = table.with_columns(pl.col("^(reward|outcome.)$") * 100, pl.col("pupil") / 1000)
    first, second = (
        cogtransfer.fit(version, model, method="map", effect=effect, jobs=1)
        for version in (table, recoded)
    )
    for name, column in (("fits", "inverse_temperature__pupil"), ("slopes", "high")):
        np.testing.assert_allclose(second[name][column], 10 * first[name][column], rtol=0.01)
    assert "pupil is empty on 2 of" in str(first)


def test_maximum_likelihood_holds_out_blocks_with_a_named_reference(table):
    effect = "inverse_temperature ~ C(stage, contr.treatment('Late-2'))"
    result = cogtransfer.fit(table, "delta", method="ml", effect=effect, holdout="block", jobs=1)
    assert result["heldout"]["inverse_temperature__stage__start"].median() < 0
    assert result["slopes"]["reference"].to_list() == ["Late-2"]


@pytest.mark.slow
def test_sampling_has_slopes_beside_effects_between_people():
    fast, slow = (simulated(5, **{SLOPE: slope}) for slope in (1.5, 0))
    slow = slow.with_columns(pl.col("participant") + "b", group=pl.lit("a"))
    table = pl.concat([fast.with_columns(group=pl.lit("b")), slow])
    effects = ["inverse_temperature ~ stage + group", f"{SLOPE} ~ group"]
    result = cogtransfer.fit(table, "delta", effect=effects, draws=200, chains=2, jobs=1)
    terms = result["effects"].filter(parameter=SLOPE)
    assert terms.filter(term="group[T.b]")["mean"].item() > 0.5
    assert result["slopes"]["low"].item() == pytest.approx(terms["low"][0])
    replayed = cogtransfer.replay(table, parameters=result, jobs=1).table["p_choice"].log().sum()
    assert replayed == pytest.approx(result["fits"]["log_likelihood"].sum())
    with pytest.raises(InputError, match="cannot change the link"):
        cogtransfer.fit(
            table, "delta", method="bayes", prior="inverse_temperature ~ normal(3, 1)", **BY_STAGE
        )


@pytest.mark.parametrize(
    ("right", "column", "message"),
    [
        ("reward", 0, "gives away"),
        ("extra", pl.col("choice").replace_strict({1: "f", 2: "j"}), "gives away"),
        ("extra", pl.col("correct") * 5, "gives away"),
        ("extra", pl.col("stage").replace("start", "a").replace("a", None), "constant within"),
        ("C(extra)", pl.when(pl.col("trial") > 1).then(pl.col("trial") % 2), "empty on a trial"),
        ("extra", pl.col("pupil").fill_null(-999), "code for a missing extra"),
        ("extra", 20 + (pl.int_range(pl.len()) == 7), "for only 1 of 4 people"),
        ("stage + extra", pl.col("stage"), "collinear"),
        ("I(1 + stake + log(2))", 0, "a term by itself"),
        ("stage * stake", 0, "a term by itself"),
        ("pupill", 0, "Did you mean 'pupil'"),
    ],
)
def test_columns_that_would_mislead_are_refused(table, right, column, message):
    with pytest.raises(InputError, match=message):
        cogtransfer.fit(
            table.with_columns(extra=column),
            "delta",
            method="map",
            effect=f"learning_rate ~ {right}",
        )


def read_effect(table, column, name="extra"):
    data = read_data(table.with_columns(column.alias(name)))
    return split_effects(f"learning_rate ~ {name}", data, None)


@pytest.fixture(scope="module")
def pairs():
    """Symbols in either order, with rewards that never repeat, and no column `correct`."""
    random, count = np.random.default_rng(0), 240
    first = random.integers(4, size=count)
    columns = {
        "participant": np.repeat(["p1", "p2", "p3"], 80),
        "block": 1,
        "trial": np.tile(np.arange(80) + 1, 3),
        "option1_symbol": [f"s{symbol}" for symbol in first],
        "option2_symbol": [f"s{symbol ^ 1}" for symbol in first],
        "choice": random.integers(2, size=count) + 1,
        "reward": random.normal(size=count),
        "stake": random.choice([1, 5], count),
    }
    return pl.DataFrame(columns)


def test_a_column_that_follows_from_the_choice_or_the_reward_is_refused(pairs):
    chose_better = pl.col("option1_symbol").is_in(["s0", "s2"]) == (pl.col("choice") == 1)
    counterbalanced = chose_better ^ (pl.col("participant") == "p2")
    for leak in (chose_better, counterbalanced, pl.col("reward") > 0):
        with pytest.raises(InputError, match="gives away"):
            read_effect(pairs, leak.cast(int))
    with pytest.raises(InputError, match="gives away"):
        read_effect(pairs.with_columns(pl.col("reward").round()), pl.col("reward").round() == 0)
    with pytest.raises(InputError, match="gives away"):
        read_effect(pairs, pl.col("stake"), "acc")


def test_a_column_that_is_known_before_the_choice_is_accepted(pairs):
    is_rich = pl.col("option1_symbol").is_in(["s0", "s1"])
    assert read_effect(pairs.with_columns(pl.col("reward") + 20 * is_rich), is_rich).slopes
    staked = pairs.with_columns(pl.col("reward").sign() * pl.col("stake"))
    assert read_effect(staked, pl.col("stake")).slopes
    lagged = read_effect(pairs, (pl.col("reward") > 0).cast(int).shift().over("participant"))
    assert not lagged.slopes[0].level and "empty on 3 of 240" in lagged.warnings[0]


def test_doubtful_numbers_are_warned_of(pairs, table):
    times = pl.when(pl.int_range(pl.len()) == 5).then(357_504).otherwise(500 + pl.col("trial"))
    far, late = read_effect(pairs, times, "rt_ms").warnings
    assert "reaches 357,504" in far and "not known before the choice" in late
    result = cogtransfer.replay(table, "delta", set={"learning_rate__pupil": 0.001}, jobs=1)
    assert "is centred on 0" in result.warnings[0]


def test_a_slope_with_no_effect_is_not_reported_as_a_null_result(table):
    is_last = pl.col("trial") == pl.col("trial").max()  # nothing that is learned there is used
    effect = "learning_rate + inverse_temperature ~ last"
    table = table.with_columns(last=is_last.cast(int))
    result = cogtransfer.fit(table, "delta", method="map", effect=effect, jobs=1)
    assert result["slopes"]["low"].is_null().to_list() == [True, False]
    assert "learning_rate__last__1 cannot be measured on these trials" in str(result)
    assert "needs 3 people" not in str(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"effect": "learning_rate = stage"}, "then ~"),
        ({"model": "habit + delta"}, "goes after a model"),
        ({"effect": "habit ~ stage"}, r'--model "delta \+ habit"'),
        ({"effect": "learning_rate ~ stage", "set": {"learning_rate": 0.3}}, "--set holds"),
        ({"baseline": "chance"}, "called random"),
    ],
)
def test_slips_get_their_remedy(table, arguments, message):
    with pytest.raises(InputError, match=message):
        cogtransfer.fit(table, **{"model": "delta", "method": "map"} | arguments)


def test_a_stage_cannot_be_held_out_from_its_own_effect(table):
    with pytest.raises(InputError, match="Use --holdout block"):
        cogtransfer.fit(table, "delta", holdout="stage", **BY_STAGE)


def test_inputs_stay_with_their_trials_through_shuffles_and_criteria():
    shows = [{"cues": cue, "inputs": {"stake": len(cue)}} for cue in ("a", "bb", "ccc")]
    stages = [{"trials": [20, 40], "criterion": 3, "shows": shows}, {"trials": 3, "shows": shows}]
    design = DESIGN | {"cues": {"word": ["a", "bb", "ccc"]}, "stages": stages}
    table = cogtransfer.simulate(design, "delta", participants=3, jobs=1).table
    assert (table["stake"] == table["cue_word"].str.len_chars()).all()
    with pytest.raises(InputError, match="when a criterion is met"):
        cogtransfer.simulate(design, "delta", set={"learning_rate__trial": 0.1})
    with pytest.raises(InputError, match="Declare it under"):
        cogtransfer.load_design(design | {"inputs": {}})
    with pytest.raises(InputError, match="have a column reward already"):
        cogtransfer.load_design(design | {"inputs": {"stake": 1, "reward": 1}})


def test_a_schedule_has_the_inputs_that_its_design_declares(tmp_path):
    (tmp_path / "trials.csv").write_text("outcome1,outcome2,Stake\n1,0,0\n0,1,\n1,0,2.5\n")
    path = tmp_path / "design.toml"
    path.write_text('family = "bandit"\nschedule = "trials.csv"\n[inputs]\nstake = 7\n')
    table = cogtransfer.simulate(path, "delta", participants=1, jobs=1).table
    assert table["stake"].to_list() == [0, 7, 2.5]


def test_a_served_study_exports_its_inputs():
    from cogtransfer.bandit.family import FAMILY

    design = cogtransfer.load_design(DESIGN)
    screens = FAMILY.screens(design)
    task = screens.draw("", 0)
    restored = screens.restore([task.trial(index) for index in range(24)])
    stakes = FAMILY.tabulate(design, ["p"], "", [restored])["stake"].to_list()
    assert stakes == task.episode.inputs[:24, 0].tolist() and set(stakes) == {10, 20, 30}
