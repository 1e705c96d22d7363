"""What `--people` and `--effect` mean, and how their effects are stated."""

import tracemalloc

import arviz
import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer import InputError
from cogtransfer.inference.bayes.formulas import make_terms

pytestmark = pytest.mark.slow

PEOPLE = pl.DataFrame(
    {
        "participant": [f"00{number}" for number in range(1, 10)],
        "group": ["control", "mild", "severe"] * 3,
        "age": [20, 31, 45, 28, 52, 33, 24, 60, 40],
    }
)
QUICK = {"draws": 100, "chains": 2, "jobs": 1}


def choices(stays):
    """`stays` is [person, session]: how often in ten they take the option that always pays."""
    rows = [
        (name, session + 1, 1, trial + 1, 2 - pays, pays)
        for name, counts in zip(PEOPLE["participant"], stays, strict=True)
        for session, count in enumerate(counts)
        for trial in range(40)
        for pays in [int(trial % 10 < count)]
    ]
    columns = ["participant", "session", "block", "trial", "choice", "reward"]
    return pl.DataFrame(rows, columns, orient="row")


def fit(formula, people=PEOPLE, table=None, model="delta", **given):
    table = choices([[6], [8], [9]] * 3) if table is None else table
    effect, held = f"inverse_temperature ~ {formula}", {"learning_rate": 0.5}
    return cogtransfer.fit(table, model, people=people, effect=effect, set=held, **QUICK | given)


def changed(column, cells):
    """`PEOPLE`, with other cells in its first rows."""
    return PEOPLE.with_columns(pl.Series(column, [*cells, *PEOPLE[column].cast(str)[len(cells) :]]))


@pytest.mark.parametrize("formula", ["center(age)", "scale(Age)", "scale"])
def test_a_column_is_found_inside_a_transform_or_under_its_name(formula):
    people = PEOPLE.with_columns(scale="age")
    assert fit(formula, people)["effects"]["term"].to_list() == ["mean", formula, "sd"]


def test_a_level_is_compared_with_the_reference_on_the_parameters_own_scale(tmp_path):
    table = choices([[6, 7], [8, 9], [9, 9]] * 3)
    effects = fit("group * session", table=table, out=tmp_path, report=False)["effects"]
    saved, name = arviz.from_netcdf(tmp_path / "posterior-delta.nc"), "inverse_temperature"
    mean, *terms = np.moveaxis(saved.unconstrained_posterior[name].to_numpy(), 2, 0)[:6]
    control = mean - np.tensordot([1 / 3, 1 / 3, 1 / 2, 1 / 6, 1 / 6], terms, 1)  # in session 1
    expected = [(np.exp(control + term) - np.exp(control)).mean() for term in terms[:3]]
    assert effects["own_mean"][1:4].to_list() == pytest.approx(expected, rel=1e-3)
    assert effects["own_mean"][4:6].to_list() == [None, None]
    # Under its own name, a parameter is on its own scale.
    stated = effects.drop_nulls("own_mean")
    drawn = saved.posterior[name].mean(["chain", "draw"]).to_series()
    assert list(drawn.index) == [*stated["term"], "reliability"]
    assert drawn.to_list() == pytest.approx([*stated["own_mean"], effects["mean"][-1]])
    np.testing.assert_allclose(saved.people[name], np.exp(saved.unconstrained_people[name]), 1e-3)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("group", "group[T.severe], against control:"),
        ("C(group, contr.treatment('mild'))", "[T.control], against mild:"),
        ("C(site)", "C(site)[T.10], against 2:"),
        ("drug", "drug[T.THC], against Éther:"),
    ],
)
def test_the_reference_level_is_named(formula, words):
    columns = {"site": [2, 3, 10] * 3, "drug": ["THC", "placebo", "Éther"] * 3}
    assert words in str(fit(formula, PEOPLE.hstack(pl.DataFrame(columns))))


@pytest.mark.parametrize(
    ("formula", "count"),
    [
        ("age + I(age**2)", 2),
        ("(group + center(age))^2", 5),
        ("age * age2", 3),
        ("poly(age, 2)", 2),
    ],
)
def test_powers_that_mean_what_they_seem_to_are_fitted(formula, count):
    people = PEOPLE.with_columns(age2=pl.col("age") % 7)
    assert len(fit(formula, people)["effects"]) == count + 2


def test_too_many_terms_are_refused_before_their_matrix_is_built():
    levels = [f"s{number}" for number in range(500)]
    covariates = pl.DataFrame({"participant": levels, "site": levels, "lab": levels[::-1]})
    make_terms("rate", "site", covariates.head(3))  # so that imports are not counted
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="250,000 terms or more"):
            make_terms("rate", "site * lab", covariates)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("people", "formula", "message"),
    [
        (changed("group", [".", "n.a.", "?"]), "group", r"3 have no group \(001, 002, 003\)"),
        (changed("age", ["."] * 5), "age", "5 have no age"),
        (changed("age", ["None"] * 5), "age", "5 have no age"),
        (changed("age", ["?", "missing"]), "age", "2 have no age"),
        (changed("age", ["1,250.5"] * 6), "age", "rows 1.*must be a finite number"),
        (changed("age", ["1 250", "$40"] * 3), "age", "rows 1.*must be a finite number"),
        (PEOPLE, "age + age^2", r"age\^2 is just age.*I\(age\*\*2\)"),
        (PEOPLE, "group + center(age) ** 3", r"I\(center\(age\)\*\*3\)"),
        (PEOPLE, "age * age", r"I\(age\*\*2\)"),
        (PEOPLE, "age + I(age^2)", r"I\(age\*\*2\)"),
        (PEOPLE, "C(group, levels=['control', 'mild'])", "outside of the nominated.*severe"),
        (PEOPLE.rename({"age": "mean"}), "mean", "has a term mean already"),
        (PEOPLE.rename({"age": "sd"}), "sd", "has a term sd already"),
    ],
)
def test_a_covariate_that_would_be_misread_is_refused(people, formula, message):
    with pytest.raises(InputError, match=message):
        fit(formula, people)


def test_ids_and_sessions_that_match_nothing_are_shown_beside_those_that_lack_a_covariate():
    with pytest.raises(InputError, match=r"no age \(001\).*no choices: 1\."):
        fit("age", changed("participant", ["1"]))
    with pytest.raises(InputError, match="no choices: 001 / first"):
        fit("age", PEOPLE.with_columns(session=pl.Series(["first"] + ["1"] * 8)))


def test_doubtful_covariates_get_a_warning():
    people = changed("age", ["999"]).with_columns(site=pl.Series(["-", *"aaaabbbb"]))
    table = choices([[6], [8], [9]] * 3).with_columns(group=pl.lit("control"))
    said = str(fit("group * age + site", people, table))
    assert "age is 999 for 001" in said and "these have one person: -." in said
    assert "Write center(age)" in said and "group differs between" in said
    usual = fit("group * center(age)").warnings
    assert not any("age" in warning.split() or "group" in warning.split() for warning in usual)


def test_a_model_without_the_parameter_is_said_to_lack_the_effect():
    table, effect = choices([[6], [8], [9]] * 3), "range_rate ~ age"
    result = cogtransfer.fit(table, ["delta", "range"], people=PEOPLE, effect=effect, **QUICK)
    assert "delta has no free range_rate" in str(result)
    assert result["effects"].filter(term="age")["model"].to_list() == ["range"]


def test_held_out_choices_are_predicted_from_their_own_sessions_estimate():
    table = choices([[5, 10]] * 9).with_columns(block=(pl.col("trial") - 1) // 20 + 1)
    result = fit("session", None, table, holdout="block", folds=2)
    # No one set of values for both sessions does better than the one fitted to all the choices.
    shared = cogtransfer.fit(table, "delta", set={"learning_rate": 0.5})["fits"]["log_likelihood"]
    assert result["heldout"]["heldout_log_likelihood"].sum() > shared.sum() + 30


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"method": None, "draws": 500}, "need --method bayes"),
        ({"prior": "effects(learning_rate) ~ normal(1)"}, "no --effect gives it any"),
        ({"prior": ["learning_rate ~ logit(0, 1)", "learning_rate~probit(0, 1)"]}, "twice"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        cogtransfer.fit(choices([[8]] * 9), "delta", **{"method": "bayes"} | given)


def test_a_pilots_spread_does_not_depend_on_its_unit_of_reward():
    def effect(unit):
        spread = pl.Series(np.geomspace(1, 16, 9) / unit)
        pilot = PEOPLE.select("participant", learning_rate=0.3, inverse_temperature=spread)
        given = {"difference": "inverse_temperature=3,5", "pool": 30, "jobs": 1}
        found = cogtransfer.power("reversal", "delta", parameters=pilot, **given)
        return found["sample_sizes"]["effect", "effect_se"].row(0)

    assert effect(10_000) == pytest.approx(effect(1), rel=1e-3)
