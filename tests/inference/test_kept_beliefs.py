"""Models that say which parameters their learning ignores. The twin is a model that does not."""

from dataclasses import replace

import numpy as np
import pytest

import cogtransfer
from cogtransfer import InputError, Model, Normal, Parameter, softmax
from cogtransfer.core.engine.agent import run, with_belief_cache
from cogtransfer.core.engine.record import scoring
from cogtransfer.core.family import find_family
from cogtransfer.core.seeds import draw_parameters
from cogtransfer.files.tables.reading import read_data

pytestmark = pytest.mark.slow

SHORT = {"based_on": "feature-transfer", "blocks": 2}
DESIGNS = {"bandit": SHORT, "gridworld": "joint-structure"}
TAPED = [m for family in DESIGNS for m in find_family(family).models if m.learning_ignores]


def start(parameters, task):
    return np.zeros(task.n_features)


def policy(value, parameters, trial, probabilities):
    for option in range(len(probabilities)):
        probabilities[option] = value[trial.features[option, 0]]
    softmax(probabilities, parameters.inverse_temperature)


def learn(value, parameters, trial, choice, reward):
    feature = trial.features[choice, 0]
    value[feature] += parameters.learning_rate * (reward - value[feature])


PARAMETERS = [Parameter("learning_rate", 0.3, (0, 1)), Parameter("inverse_temperature", 2, (0, 20))]
PLAIN = Model("own", "bandit", PARAMETERS, start, policy, learn)
KEPT = replace(PLAIN, learning_ignores=["inverse_temperature"], beliefs=lambda value: (value,))


@pytest.mark.parametrize("model", TAPED, ids=lambda model: model.name)
def test_any_sequence_of_runs_gives_the_likelihoods_of_learning_afresh(model):
    table = cogtransfer.simulate(DESIGNS[model.family], model.name, participants=1).table
    person, random = read_data(table).people[0], np.random.default_rng(0)
    scored = random.random(len(person.answered)) < 0.7
    record = with_belief_cache(model, person.episode, scoring(scored), len(scored))
    values, *others = draw_parameters(model, list(range(30)))
    for other in others:
        values = np.where(random.random(len(values)) < 0.3, other, values)
        values[model.names.index("lapse")] = random.choice([0, 0.1])
        afresh = run(model, values, person.episode, scoring(scored))
        assert run(model, values, person.episode, record) == afresh
    record.belief_cache.rows[:] = record.belief_cache.rows[
        ::-1
    ]  # so the cache is really what is read
    assert run(model, values, person.episode, record) != afresh


def test_a_users_model_fits_the_same_with_kept_beliefs_through_sessions():
    table = cogtransfer.simulate(SHORT, "frl", participants=1).table
    table = table.with_columns(session=table["block"])
    plain, kept = (cogtransfer.fit(table, each, method="ml")["fits"] for each in (PLAIN, KEPT))
    assert kept["log_likelihood"].to_numpy() == pytest.approx(plain["log_likelihood"], abs=1e-3)
    cogtransfer.check(KEPT)


def biased(value, parameters, trial, probabilities):
    policy(value, parameters, trial, probabilities)
    probabilities[0] *= np.exp(parameters.bias)
    probabilities /= probabilities.sum()


BIAS = Parameter("bias", 0.0, (-5, 5), Normal(0, 1))  # at its median, it changes nothing


@pytest.mark.parametrize(
    "changes",
    [
        {"learning_ignores": ["learning_rate"]},
        {"beliefs": lambda value: (value.copy(),)},
        {"policy": biased, "choose": policy, "parameters": [*PARAMETERS, BIAS]},
    ],
)
def test_a_false_promise_stops_check_and_fit(changes):
    false = replace(KEPT, **changes)
    with pytest.raises(InputError, match=r"^Model 'own' gives other probabilities"):
        cogtransfer.check(false)
    table = cogtransfer.simulate(SHORT, "frl", participants=1).table
    with pytest.raises(InputError, match=r"^Model 'own' gives other probabilities"):
        cogtransfer.fit(table, false)


def test_beliefs_of_the_wrong_shape_are_named():
    with pytest.raises(InputError, match="`beliefs` must return a tuple"):
        cogtransfer.check(replace(KEPT, beliefs=lambda value: value))


def above_threshold(value, parameters, trial, probabilities):
    for option in range(len(probabilities)):
        probabilities[option] = value[trial.features[option, 0]] > parameters.threshold
    softmax(probabilities, parameters.inverse_temperature)


def test_a_jumping_parameter_that_only_the_choice_reads_is_still_searched():
    parameters = [*PARAMETERS, Parameter("threshold", 0.5, (0, 2), smooth=False)]
    model = replace(KEPT, policy=above_threshold, parameters=parameters).fix(learning_rate=0.3)
    table = cogtransfer.simulate(SHORT, model.fix(threshold=0.3), participants=1).table
    fits = cogtransfer.fit(table, model, method="ml")["fits"]
    at_truth = cogtransfer.fit(table, model.fix(threshold=0.3), method="ml")["fits"]
    assert (fits["log_likelihood"] > at_truth["log_likelihood"] - 0.01).all()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"learning_ignores": ["temperature"]}, "inverse_temperature"),
        ({"learning_ignores": "inverse_temperature"}, "as a list"),
        ({"learning_ignores": ["inverse_temperature"]}, "needs beliefs too"),
    ],
)
def test_a_half_made_promise_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        replace(PLAIN, **fields)


@pytest.mark.parametrize("player", ["joint", "q-learning"])
def test_no_concentration_on_a_fine_grid_fits_better(player):
    table = cogtransfer.simulate("joint-structure", player, participants=1, seed=3).table
    joint, people = find_family("gridworld").named_models["joint"], read_data(table).people
    for person, fit in zip(
        people, cogtransfer.fit(table, "joint", method="ml")["fits"].to_dicts(), strict=True
    ):
        for concentration in np.geomspace(0.005, 1000, 300):
            tried = fit | {"concentration": concentration}
            values = np.array([tried[name] for name in joint.names], float)
            assert run(joint, values, person.episode, scoring()) < fit["log_likelihood"] + 0.05
