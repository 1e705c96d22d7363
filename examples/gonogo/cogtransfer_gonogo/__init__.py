"""A go/no-go task, as a task family that lives outside cogtransfer.

Each trial shows a cue, and the participant goes or holds back. The right action usually wins a
point, or avoids the loss of one.
"""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from pydantic import BaseModel, Field, model_validator

from cogtransfer import LogitNormal, LogNormal, Model, Normal, Parameter, plugin, softmax

NO_GO, GO = 0, 1


# The task


class Episode(NamedTuple):
    """One participant's trials."""

    cue: np.ndarray
    condition: np.ndarray  # its index, if conditions are within people, and otherwise 0
    outcomes: np.ndarray  # [trial, action]: what each would pay; empty for people
    action: np.ndarray
    reward: np.ndarray
    inputs: np.ndarray  # [trial, input]: any columns of the table that a model asks for
    session_ends: np.ndarray
    n_cues: int
    n_actions: int = 2


class Trial(NamedTuple):
    """What the participant sees."""

    cue: int
    inputs: np.ndarray


def new_episode(cue, outcomes, n_cues):
    """Compiled code needs the same types in every episode, so they are all made here."""
    cue, outcomes = np.array(cue, np.int64), np.array(outcomes, np.float64).reshape(-1, 2)
    action, reward = np.zeros(len(cue), np.int64), np.zeros(len(cue))
    inputs, session_ends = np.empty((len(cue), 0)), np.array([len(cue)])
    return Episode(cue, np.zeros_like(cue), outcomes, action, reward, inputs, session_ends, n_cues)


def describe(episode, record):
    return episode.n_cues


def observe(episode, place):
    return Trial(episode.cue[place.trial], episode.inputs[place.trial])


def act(episode, place, action):
    episode.action[place.trial] = action
    episode.reward[place.trial] = episode.outcomes[place.trial, action]


def advance(episode, place):
    return episode.action[place.trial], episode.reward[place.trial], plugin.next_trial(place)


# The design file


class Cue(BaseModel, extra="forbid"):
    go: bool  # the right action
    wins: bool  # it pays 1 or 0, and otherwise 0 or −1


class Cell(plugin.Cell):
    cue: str


class Experiment(plugin.Experiment):
    deadline_ms: int = Field(default=1500, ge=100, le=60_000)  # holding back needs one
    key: str = "space"


class Design(plugin.CounterbalancedDesign):
    family: Literal["gonogo"]
    experiment: Experiment = Experiment()
    cues: dict[str, Cue] = Field(min_length=1, max_length=100)
    conditions: dict[str, list[str]] = {}  # the cues that each has
    repeats: int = Field(ge=1, le=1000)
    validity: float = Field(ge=0.5, le=1)  # the chance that the right action has the better outcome
    contrasts: list[plugin.Contrast[Cell]] = []

    @model_validator(mode="after")
    def _check(self):
        for name, cues in self.conditions.items():
            if not cues or not set(cues) <= set(self.cues) or len(cues) != self.cues_a_block:
                raise ValueError(f"Condition '{name}' must list known cues, as many as the others.")
        shown = set().union(*self.conditions.values()) or self.cues
        for contrast in self.contrasts:
            contrast.check(list(self.conditions))
            for cell in contrast.plus + contrast.minus:
                if cell.cue not in self.conditions.get(cell.condition, shown):
                    raise ValueError(f"Contrast '{contrast.name}' has no such cue: '{cell.title}'.")
        return self

    @property
    def cues_a_block(self):
        return max(map(len, self.conditions.values()), default=len(self.cues))

    @property
    def scored_apart(self):
        """The conditions that one person has separate scores for."""
        return list(self.conditions) if self.within else [None]

    @property
    def n_trials(self):
        return self.repeats * self.cues_a_block * (len(self.conditions) if self.within else 1)

    def draw(self, condition, seed):
        """A block for each condition that this person meets."""
        random, names, cue = np.random.default_rng(seed), list(self.cues), []
        for met in self.met_in(condition):
            block = [names.index(name) for name in self.conditions.get(met, names)]
            cue += random.permutation(block * self.repeats).tolist()
        go, wins = np.array([(kind.go, kind.wins) for kind in self.cues.values()])[cue].T
        is_valid = random.random(len(cue)) < self.validity
        is_better = (go[:, None] == [NO_GO, GO]) == is_valid[:, None]
        worse = np.where(wins, 0, -1)
        episode = new_episode(cue, worse[:, None] + is_better, len(self.cues))
        if self.within:
            order = [self.scored_apart.index(met) for met in self.met_in(condition)]
            episode.condition[:] = np.repeat(order, self.repeats * self.cues_a_block)
        return episode

    def cell_weights(self, contrast, cell):
        """[condition, cue]. A cell that names no condition averages all that have its cue."""
        weights = np.zeros((len(self.scored_apart), len(self.cues)))
        for row, name in enumerate(self.scored_apart):
            is_named = name is None or cell.condition in (None, name)
            if is_named and cell.cue in self.conditions.get(name, self.cues):
                weights[row, list(self.cues).index(cell.cue)] = 1
        return weights / (weights.sum() or 1)


def accuracy(design, condition, episode):
    """The share of right actions for each condition and cue, or NaN if it has no trials."""
    right = np.array([kind.go for kind in design.cues.values()])[episode.cue]
    score = episode.condition * len(design.cues) + episode.cue
    n_scores = len(design.scored_apart) * len(design.cues)
    trials = np.bincount(score, minlength=n_scores)
    hits = np.bincount(score, episode.action == right, minlength=n_scores)
    return hits / np.where(trials, trials, np.nan)


def renumber(design, data, episode):
    """A table numbers its labels alphabetically, but `accuracy` needs the design's numbers."""
    cue, condition = data.renumber("cue", episode.cue, list(design.cues)), episode.condition
    if design.within:
        return episode._replace(
            cue=cue, condition=data.renumber("condition", condition, design.scored_apart)
        )
    return episode._replace(cue=cue, condition=np.zeros_like(condition))


# The table


def tabulate(design, names, condition, episodes):
    table = pl.concat(
        pl.DataFrame(
            {
                "participant": name,
                "trial": np.arange(len(episode.cue)) + 1,
                "cue": pl.Series(list(design.cues)).gather(episode.cue),
                "go": episode.action,
                "reward": episode.reward,
            }
        )
        for name, episode in zip(names, episodes, strict=True)
    )
    if not design.conditions:
        return table
    block = (table["trial"] - 1) // (design.repeats * design.cues_a_block)
    met = pl.Series(design.met_in(condition)).gather(block)
    return table.with_columns(condition=met, block=block + 1)


def read(table):
    table.require(FAMILY.columns)
    table, block = plugin.in_order(table)
    go, reward = table.integers("go"), table.numbers("reward")
    table.refuse(~go.is_in([NO_GO, GO]), "go must be 1 or 0, or empty if it was missed.", "go")
    table.refuse(go.is_null() != reward.is_null(), "fill in both go and reward, or neither.")
    cues, codes = np.unique(table.labels("cue", required=True), return_inverse=True)
    conditions, met = np.unique(table.labels("condition").fill_null(""), return_inverse=True)
    labels = {"cue": list(cues), "condition": list(conditions)}

    def episode_of(rows):
        episode = new_episode(codes[rows], [], len(cues))
        episode.action[:], episode.reward[:] = go[rows], reward[rows]
        episode.condition[:] = met[rows]
        return episode

    return plugin.make_dataset("gonogo", table, block, go, reward, episode_of, labels)


# The model: Q-learning, with a Pavlovian pull toward going when the cue promises reward


class State(NamedTuple):
    q: np.ndarray  # [cue, action]
    value: np.ndarray  # [cue]


def start(parameters, n_cues):
    return State(np.zeros((n_cues, 2)), np.zeros(n_cues))


def policy(state, parameters, trial, probabilities):
    pull = parameters.go_bias + parameters.pavlovian_bias * state.value[trial.cue]
    probabilities[NO_GO] = state.q[trial.cue, NO_GO]
    probabilities[GO] = state.q[trial.cue, GO] + pull
    softmax(probabilities, parameters.inverse_temperature)


def learn(state, parameters, trial, action, reward):
    state.q[trial.cue, action] += parameters.learning_rate * (reward - state.q[trial.cue, action])
    state.value[trial.cue] += parameters.learning_rate * (reward - state.value[trial.cue])


PARAMETERS = [
    Parameter("learning_rate", 0.2, (0, 1), LogitNormal(-1.4, 0.8)),
    Parameter("inverse_temperature", 4, (0, 100), LogNormal(1.4, 0.5)),
    Parameter("go_bias", 0.1, (-3, 3), Normal(0.1, 0.2)),
    Parameter("pavlovian_bias", 0.3, (-5, 5), Normal(0.3, 0.3)),
]
PAVLOVIAN = Model(
    "pavlovian", "gonogo", PARAMETERS, start, policy, learn, description="Q-learning with biases"
)


# The screen in a browser, with page.js and wording.toml


class Screens(plugin.Screens):
    def keys(self):
        return [self.design.experiment.key]

    def stimuli(self):
        return {"cue": list(self.design.cues)}

    def trial(self, episode, index, looks):
        shown = {"look": looks["cue"][episode.cue[index]]}
        hidden = {"cue": episode.cue[index], "outcomes": episode.outcomes[index]}
        return shown, hidden

    def restore(self, trials):
        cue, outcomes = ([trial.hidden[name] for trial in trials] for name in ("cue", "outcomes"))
        return new_episode(cue, outcomes, len(self.design.cues))

    def extra_columns(self, trial, action, position):
        return {"shown_cue": self.symbols.name_of(trial.shown["look"])}


# The family


def observation_space(design):
    from gymnasium import spaces

    return spaces.Dict(cue=spaces.Discrete(len(design.cues)))


FAMILY = plugin.Family(
    "gonogo",
    rule=plugin.Rule(describe, observe, act, advance),
    blank_episode=new_episode([], [], 0),
    models=[PAVLOVIAN],
    design=Design,
    designs=[Path(__file__).with_name("go-to-win.toml")],
    columns=["participant", "trial", "cue", "go", "reward"],
    read=read,
    tabulate=tabulate,
    measure=accuracy,
    observation_space=observation_space,
    screens=Screens,
    analysis=plugin.AnalysisHooks(renumber=renumber),
)
