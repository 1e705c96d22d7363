"""A model that is compiled for one data set, against the general one."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer.bandit.models import delta, frl
from cogtransfer.core.agent import compile_model, run
from cogtransfer.core.jit.tailoring import tailor
from cogtransfer.core.record import scoring, tracing
from cogtransfer.core.seeds import draw_parameters
from cogtransfer.files.tables.reading import read_data
from cogtransfer.inference import fitting

# Every choice of the second stage is forced, and the third option is not always there.
LIMITED = {
    "family": "bandit",
    "options": 3,
    "blocks": 2,
    "payoffs": {"1": 0, "2": 1, "3": 2},
    "stages": [
        {"shows": [{"available": [1, 2], "times": 8}, {"outcomes_shown": "all", "times": 8}]},
        {"shows": [{"forced": 1, "times": 3}]},
    ],
}


def simulated(design):
    return cogtransfer.simulate(design, "random", participants=3).table


def episodes_of(table):
    return [person.episode for person in read_data(table).people]


def likelihoods(model, episodes):
    """Each run's log likelihood, and the probabilities of its scored choices."""
    found = []
    for episode, values in zip(episodes, draw_parameters(model, range(len(episodes))), strict=True):
        rows = len(episode.choice)
        record = scoring(np.arange(rows) % 5 > 0, np.ones(rows))
        found += [compile_model(model)(values, episode, record), *record.p_choice]
    return found


@pytest.mark.parametrize(
    ("design", "name"),
    [("feature-transfer", "frl"), ("range-adaptation", "range"), (LIMITED, "delta")],
)
def test_its_likelihoods_are_the_same_to_the_last_bit(design, name):
    data = read_data(simulated(design))
    model, episodes = data.family.named_models[name], [each.episode for each in data.people]
    tailored = tailor(model, episodes)
    assert compile_model(tailored) is not compile_model(model)
    assert likelihoods(tailored, episodes) == likelihoods(model, episodes)


def test_one_trial_of_one_person_is_enough_to_keep_a_field_general():
    table = simulated("feature-transfer")
    episodes = episodes_of(table.with_columns(forced=pl.int_range(pl.len()) == pl.len() - 2))
    tailored = tailor(frl.model, episodes)
    assert likelihoods(tailored, episodes) == likelihoods(frl.model, episodes)
    assert likelihoods(tailored, episodes) != likelihoods(frl.model, episodes_of(table))


def test_it_still_runs_other_trials_and_keeps_a_whole_record():
    tailored = tailor(delta.model, episodes_of(simulated("range-adaptation")))
    episode, values = episodes_of(simulated(LIMITED))[0], delta.model.defaults()
    own, usual = (tracing(len(episode.choice), n_actions=3) for _ in range(2))
    assert run(tailored, values, episode, own) == run(delta.model, values, episode, usual)
    assert np.array_equal(own.p_action, usual.p_action)


def test_a_model_that_cannot_be_tailored_is_compiled_as_usual():
    def policy(value, parameters, trial, probabilities):
        delta.policy(value, parameters, trial, probabilities)
        probabilities[0] *= trial.available.view(np.uint8).reshape(1, -1)[0, 0]

    model, episodes = (
        replace(delta.model, policy=policy),
        episodes_of(simulated("range-adaptation")),
    )
    assert compile_model(tailor(model, episodes)) is compile_model(model)


def test_a_large_fit_is_tailored_and_gives_the_same_table(monkeypatch):
    table, tailored = simulated("feature-transfer"), []
    usual = cogtransfer.fit(table, "frl")["fits"]
    monkeypatch.setattr(fitting, "WORTH_TAILORING", 0)
    monkeypatch.setattr(fitting, "tailor", lambda *given: tailored.append(1) or tailor(*given))
    assert cogtransfer.fit(table, "frl")["fits"].equals(usual)
    assert tailored


def test_a_table_with_fewer_trials_uses_the_same_code():
    table = simulated("feature-transfer")
    tables = table, table.filter(pl.col("block") < pl.max("block"))
    whole, shorter = (compile_model(tailor(frl.model, episodes_of(each))) for each in tables)
    assert whole is shorter
