"""Sums of terms, beside slow twins that work from the table's own labels."""

import math
from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from scipy import special

import cogtransfer
from cogtransfer import InputError, Parameter, Term
from cogtransfer.bandit.models import delta, frl, range_
from cogtransfer.core.engine.agent import compile_model

BASE = {"learning_rate": 0.3, "unchosen_rate": 0.15, "inverse_temperature": 3.0}
VALUES = {
    "stickiness": {"stickiness": 0.8},
    "habit": {"habit": -1.3, "habit_rate": 0.25},
    "side": {"side_bias": 0.4, "side_stickiness": -0.6},
    "lapse": {"lapse": 0.1},
    "asymmetry": {"loss_rate": 0.6},
    "confirmation": {"disconfirming_rate": 0.05},
    "forgetting": {"decay": 0.2},
    "start": {"initial_value": 0.7},
}
NEUTRAL = {"habit_rate": 0.25, "loss_rate": 0.3, "disconfirming_rate": 0.3}
WIN_STAY = """
from cogtransfer import Normal, Parameter, Term

def add(won, parameters, offer, log_p):
    for action, option in enumerate(offer.options):
        if option >= 0:
            log_p[action] += parameters.win_stay * won[0, option]

def learn(won, parameters, offer, action, reward):
    won[:] = 0
    won[0, offer.options[action]] = reward > 0

term = Term("win-stay", [Parameter("win_stay", 0, (-9, 9), Normal(0, 1))], add, learn)
"""


@pytest.fixture(scope="module")
def rows():
    """Two blocks with cues, moving options, forced choices and every kind of feedback."""
    random, rows = np.random.default_rng(0), []
    for trial in range(120):
        symbols = [*random.permutation(list("abcd"))[:3]]
        symbols[2] = symbols[2] if trial % 4 else None
        offered = [position for position in range(3) if symbols[position]]
        choice, shown = random.choice(offered), random.choice(["chosen", "all", "none"])
        paid = [float(random.integers(2)) if symbol else None for symbol in symbols]
        row = {"participant": "p", "block": trial // 60 + 1, "trial": trial % 60 + 1}
        row |= {"cue_colour": str(random.choice(["red", "blue"])), "forced": int(trial % 11 == 5)}
        row |= {"choice": int(choice) + 1, "reward": paid[choice], "outcomes_shown": str(shown)}
        row["available"] = " ".join(str(position + 1) for position in offered)
        for position in range(3):
            row[f"option{position + 1}_symbol"] = symbols[position] and str(symbols[position])
            row[f"outcome{position + 1}"] = paid[position]
        rows.append(row)
    return rows


def twin(rows, given):
    """The probability of each choice under `delta` with the terms whose parameters are given."""
    found, block, start = [], None, given.get("initial_value", 0)
    for row in rows:
        if row["block"] != block:
            value, trace = defaultdict(lambda: start), defaultdict(float)
            block, last_symbol, last_position, last_won = row["block"], None, None, False
        offered = {k: (row["cue_colour"], s) for k in (1, 2, 3) if (s := row[f"option{k}_symbol"])}
        log_odds = {
            k: given["inverse_temperature"] * value[key]
            + given.get("stickiness", 0) * (key[1] == last_symbol)
            + given.get("win_stay", 0) * (key[1] == last_symbol and last_won)
            + given.get("habit", 0) * trace[key]
            + given.get("side_bias", 0) * (k == 1)
            + given.get("side_stickiness", 0) * (k == last_position)
            for k, key in offered.items()
        }
        choice, lapse = row["choice"], given.get("lapse", 0)
        p = math.exp(log_odds[choice] - special.logsumexp([*log_odds.values()]))
        found.append(math.nan if row["forced"] else (1 - lapse) * p + lapse / len(offered))
        shown = {"chosen": [choice], "all": [*offered], "none": []}[row["outcomes_shown"]]
        for key in value.keys() - {offered[k] for k in shown}:
            value[key] += given.get("decay", 0) * (start - value[key])
        for k in shown:
            error = row[f"outcome{k}"] - value[offered[k]]
            rate = given["learning_rate" if k == choice else "unchosen_rate"]
            if error < 0:
                rate = given.get("loss_rate", rate)
            if (error < 0 and k == choice) or (error > 0 and k != choice):
                rate = given.get("disconfirming_rate", rate)
            value[offered[k]] += rate * error
        for k, key in offered.items():
            trace[key] += given.get("habit_rate", 0) * ((k == choice) - trace[key])
        last_symbol, last_position = offered[choice][1], choice
        last_won = bool(shown) and row["reward"] > 0
    return found


def p_choice(table, model, values):
    return cogtransfer.replay(table, model, set=values).table["p_choice"].to_numpy()


@pytest.mark.parametrize(
    "terms", [*([name] for name in VALUES), [name for name in VALUES if name != "asymmetry"]]
)
def test_a_sum_matches_its_twin(rows, terms):
    values = BASE | {name: value for term in terms for name, value in VALUES[term].items()}
    found = p_choice(pl.DataFrame(rows), " + ".join(["delta", *terms]), values)
    np.testing.assert_allclose(found, twin(rows, values), rtol=1e-12)
    assert not np.allclose(found, twin(rows, BASE), equal_nan=True)


@pytest.mark.slow
@pytest.mark.parametrize("base", [delta.model, range_.model, frl.model], ids=lambda base: base.name)
def test_each_term_at_its_neutral_value_gives_the_base_model(rows, base):
    table = pl.DataFrame(rows)
    usual = {"learning_rate": 0.3, "initial_value": 0} | (
        {} if base is frl.model else {"unchosen_rate": 0.3}
    )
    expected = p_choice(table, base, usual)
    for name, term in base.known_terms.items():
        if not (base is frl.model and name in ("lapse", "forgetting")) and name != "diffusion":
            neutral = {parameter: NEUTRAL.get(parameter, 0) for parameter in term.names}
            found = p_choice(table, base + name, usual | neutral)
            np.testing.assert_allclose(found, expected, rtol=1e-12, err_msg=name)


@pytest.mark.slow
def test_a_users_term_is_added_from_its_file_and_checked(rows, tmp_path):
    (file := tmp_path / "win+stay.py").write_text(WIN_STAY)
    model, values = f"delta+lapse + {file}", BASE | {"win_stay": 1.5, "lapse": 0.2}
    found = p_choice(pl.DataFrame(rows), model, values)
    np.testing.assert_allclose(found, twin(rows, values), rtol=1e-12)
    assert "delta + lapse + win-stay" in str(cogtransfer.check(model))


def test_a_term_neither_switches_on_another_nor_undoes_an_ablation():
    trace = Term("trace", [Parameter("decay", 0.5, (0, 1))], lambda *given: None)
    with pytest.raises(InputError, match="keeps the name decay for its term forgetting"):
        delta.model + trace
    with pytest.raises(InputError, match="already has initial_value"):
        delta.model.ablate("from-zero", initial_value=0) + "start"


def test_variants_share_one_compile():
    def code(terms):
        return compile_model(delta.model + terms).likelihood

    assert code("habit") is code("lapse + asymmetry + side")
    assert code("forgetting + start") is compile_model(delta.model).likelihood


def test_a_sum_is_simulated_fitted_and_replayed_from_its_fits():
    people = cogtransfer.simulate("reversal", "delta + side", participants=4, set={"side_bias": 2})
    fits = cogtransfer.fit(people, "Delta+SIDE", method="map")["fits"]
    assert set(fits["model"]) == {"delta + side"}
    assert (fits["side_bias"] > 1).all()
    replayed = cogtransfer.replay(people, parameters=fits).table
    assert replayed["p_choice"].log().sum() == pytest.approx(fits["log_likelihood"].sum())


@pytest.mark.slow
def test_a_term_acts_on_a_grid_agents_keys():
    table = cogtransfer.simulate("joint-structure", "q-learning", participants=1).table
    values = {"stickiness": 1.0}
    ratio = p_choice(table, "q-learning + stickiness", values) / p_choice(table, "q-learning", {})
    repeats = (table["key"] == table["key"].shift()).fill_null(False).to_numpy()
    assert (ratio[repeats] >= 1 - 1e-12).all() and (ratio[~repeats] <= 1 + 1e-12).all()
    assert ratio.max() > 2 and ratio.min() < 0.7


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("frl + lapse", "frl already has lapse"),
        ("frl + forgetting", "frl already has decay"),
        ("delta + habit + habit", "already has habit"),
        ("delta + habbit", "Did you mean 'habit'"),
        ("delta +", "Unknown term"),
        ("delta + asymmetry + confirmation", "cannot be combined"),
        ("delta + absent.py", "no such term file"),
    ],
)
def test_a_sum_that_makes_no_sense_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        cogtransfer.simulate("reversal", model, participants=1)
