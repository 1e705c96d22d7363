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
    outcomes: np.ndarray  # [trial, action]: what each would pay; empty for people
    action: np.ndarray
    reward: np.ndarray
    session_ends: np.ndarray
    n_cues: int
    n_actions: int = 2


class Trial(NamedTuple):
    """What the participant sees."""

    cue: int


def new_episode(cue, outcomes, n_cues):
    """Compiled code needs the same types in every episode, so they are all made here."""
    cue, outcomes = np.array(cue, np.int64), np.array(outcomes, np.float64).reshape(-1, 2)
    action, reward = np.zeros(len(cue), np.int64), np.zeros(len(cue))
    return Episode(cue, outcomes, action, reward, np.array([len(cue)]), n_cues)


def describe(episode, record):
    return episode.n_cues


def observe(episode, place):
    return Trial(episode.cue[place.trial])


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


class Design(plugin.Design):
    family: Literal["gonogo"]
    experiment: Experiment = Experiment()
    cues: dict[str, Cue] = Field(min_length=1, max_length=100)
    repeats: int = Field(ge=1, le=1000)
    validity: float = Field(ge=0.5, le=1)  # the chance that the right action has the better outcome
    contrasts: list[plugin.Contrast[Cell]] = []

    @model_validator(mode="after")
    def _check(self):
        for contrast in self.contrasts:
            contrast.check(self.condition_names)
            for cell in contrast.plus + contrast.minus:
                if cell.cue not in self.cues:
                    raise ValueError(f"Contrast '{contrast.name}' has no such cue: '{cell.cue}'.")
        return self

    @property
    def n_trials(self):
        return self.repeats * len(self.cues)

    def draw(self, condition, seed):
        random = np.random.default_rng(seed)
        cue = random.permutation(self.n_trials) % len(self.cues)
        go, wins = np.array([(each.go, each.wins) for each in self.cues.values()])[cue].T
        is_valid = random.random(len(cue)) < self.validity
        is_better = (go[:, None] == [NO_GO, GO]) == is_valid[:, None]
        worse = np.where(wins, 0, -1)
        return new_episode(cue, worse[:, None] + is_better, len(self.cues))

    def cell_weights(self, contrast, cell):
        return np.array([name == cell.cue for name in self.cues], np.float64)


def accuracy(design, condition, episode):
    """The share of right actions for each cue: the scores that contrasts are made from."""
    right = np.array([each.go for each in design.cues.values()])[episode.cue]
    return np.bincount(episode.cue, episode.action == right) / design.repeats


# The table


def tabulate(design, names, condition, episodes):
    return pl.concat(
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


def read(table):
    table.require(FAMILY.columns)
    order = table.integers("session").fill_null(1), table.integers("trial", required=True)
    table, _ = plugin.sort_rows(table, *map(np.array, order), duplicate="two rows are one trial.")
    session = table.integers("session").fill_null(1)
    cue, go = table.labels("cue", required=True), table.integers("go", required=True)
    table.refuse(~go.is_in([NO_GO, GO]), "go must be 1 or 0.", "go")
    frame = plugin.identify(table).with_columns(cue, go, table.numbers("reward", required=True))
    cues, codes = np.unique(cue, return_inverse=True)
    people = []
    for name, condition, rows in plugin.split_people(table, frame):
        episode = new_episode(codes[rows], [], len(cues))
        episode.action[:], episode.reward[:] = go[rows], frame["reward"][rows]
        ends = session[rows].unique_counts().cum_sum()
        episode = episode._replace(session_ends=np.array(ends, np.int64))
        answered, first = np.ones(len(episode.cue), bool), np.zeros(len(episode.cue), int)
        people.append(plugin.Person(name, condition, episode, answered, block=first, stage=first))
    return plugin.Dataset("gonogo", table, frame, people)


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
    table_check=plugin.TableCheck(lambda data: data.frame.select("reward", choice="go")),
    measure=accuracy,
    observation_space=observation_space,
    screens=Screens,
)
