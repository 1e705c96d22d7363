"""What a model sees in a multi-step task, one participant's trials, and the rule of a trial."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cogtransfer.plugin import (
    Flags,
    Floats,
    Integers,
    Options,
    Place,
    Rule,
    next_trial,
    read_only,
    same_trial,
)

MOST_STATES, MOST_ACTIONS, MOST_STEPS, MOST_FEATURES = 64, 8, 16, 16
MOST_PRICE_SETS = 1000  # of one participant
MOST_ENTRIES = 10_000_000  # trials × states × actions or features, for one participant
UNKNOWN = -1
HIDDEN_OUTCOMES, UNKNOWN_POSITIONS = "none", "unknown positions"  # traits of a table or design
DRAWN = "start", "stage", "prices", "is_shown", "positions", "leads_to", "holds"  # by trial
BY_ROW = "trial", "state", "choice", "next_state", "found", "is_last"


class Task(NamedTuple):
    """The sizes that a model's `start` needs. It tells nothing of transitions or rewards.

    Attributes:
        n_states: With the end states. They are numbered so that a step leads to a higher number.
        n_actions: The most that any state has.
        n_features: It is 1 in a task without features, where that one is the reward itself.
        n_price_sets: How many different sets of prices this participant meets.
    """

    n_states: int
    n_actions: int
    n_features: int
    n_price_sets: int
    has_features: bool


class Step(NamedTuple):
    """What the participant sees before a choice.

    Attributes:
        number: The steps already taken in this trial. If it is 0, any earlier trial is over.
        n_actions: How many this state has. Any further ones cannot be chosen.
        positions: Where each action stands on the screen, from 0. They are all -1 if the table
            does not tell.
        prices: Of each feature, on this trial. Without features, there is one price of 1.
        price_set: The same number whenever the prices are the same.
        inputs: The columns that the model names, from the trial's first row.
    """

    state: int
    number: int
    n_actions: int
    positions: Integers
    prices: Floats
    price_set: int
    inputs: Floats


class Outcome(NamedTuple):
    """What the participant sees after it.

    Attributes:
        is_end: The next state has no actions. A trial that is cut short by a miss never gets here.
        reward: What this step paid, or NaN if that was not shown.
        features: What was found on arrival, or NaN likewise.
    """

    next_state: int
    is_end: bool
    reward: float
    features: Floats


class Episode(NamedTuple):
    """One participant. All luck is drawn in advance, since no trial visits a state twice."""

    # By trial
    start: Integers
    stage: Integers
    prices: Floats  # [trial, feature]
    price_set: Integers
    is_shown: Flags  # its rewards and features
    follows_miss: Flags  # the trial before it has no choice, and so is not here
    positions: Integers  # [trial, state, action]
    leads_to: Integers  # [trial, state, action]: the next state; empty for people
    holds: Floats  # [trial, state, feature]: what arriving would find; empty for people
    inputs: Floats  # [trial, input]
    # By row, with room for the longest trials
    trial: Integers
    state: Integers
    choice: Integers
    next_state: Integers
    found: Floats  # [row, feature]
    is_last: Flags  # of its trial's rows
    # The rest
    n_rows: Integers  # one entry: how many are filled in
    n_options: Integers  # [state]: its number of actions
    unseen: Floats  # [feature]: NaN
    session_ends: Integers
    has_features: bool
    n_price_sets: int
    n_actions: int


def new_episode(
    *,
    n_options: ArrayLike,
    has_features: bool,
    start: ArrayLike,
    stage: ArrayLike,
    prices: Floats,
    is_shown: ArrayLike,
    positions: Integers,
    leads_to: ArrayLike = (),
    holds: ArrayLike = (),
) -> Episode:
    """An episode that is not yet played. Compiled code needs the same types in every one."""
    n_trials, n_states, n_actions = positions.shape
    n_features, n_options = prices.shape[1], np.array(n_options, np.int64)
    sets: dict[tuple[float, ...], int] = {}
    price_set = np.zeros(n_trials)
    if has_features:
        price_set[:] = [sets.setdefault(tuple(row), len(sets)) for row in prices.tolist()]
    room = n_trials * min(np.count_nonzero(n_options), MOST_STEPS)
    return Episode(
        start=np.array(start, np.int64),
        stage=np.array(stage, np.int64),
        prices=np.array(prices, np.float64, order="C"),
        price_set=np.array(price_set, np.int64),
        is_shown=np.array(is_shown, np.bool_),
        follows_miss=np.zeros(n_trials, np.bool_),
        positions=np.array(positions, np.int8, order="C"),
        leads_to=np.array(leads_to, np.int8, order="C").reshape(-1, n_states, n_actions),
        holds=np.array(holds, np.float64, order="C").reshape(-1, n_states, n_features),
        inputs=np.empty((n_trials, 0)),
        trial=np.zeros(room, np.int64),
        state=np.zeros(room, np.int64),
        choice=np.zeros(room, np.int64),
        next_state=np.zeros(room, np.int64),
        found=np.zeros((room, n_features)),
        is_last=np.zeros(room, np.bool_),
        n_rows=np.zeros(1, np.int64),
        n_options=n_options,
        unseen=np.full(n_features, np.nan),
        session_ends=np.array([n_trials], np.int64),
        has_features=bool(has_features),
        n_price_sets=max(len(sets), 1),
        n_actions=n_actions,
    )


def unplayed(episode: Episode, **changes: Any) -> Episode:
    """A copy with no choices, and with any other arguments of `new_episode`."""
    names = "n_options", "has_features", *DRAWN
    fresh = new_episode(**{name: getattr(episode, name) for name in names} | changes)
    return fresh._replace(
        follows_miss=episode.follows_miss, inputs=episode.inputs, session_ends=episode.session_ends
    )


def finish(played: Episode) -> Episode:
    """A copy of what was played, without the room that was not used."""
    rows: dict[str, Any] = {
        name: getattr(played, name)[: played.n_rows[0]].copy() for name in BY_ROW
    }
    return played._replace(**rows, n_rows=played.n_rows.copy())


def describe(episode: Episode, record: object) -> Task:
    n_states, n_features = len(episode.n_options), len(episode.unseen)
    return Task(n_states, episode.n_actions, n_features, episode.n_price_sets, episode.has_features)


def state_at(episode: Episode, place: Place) -> int:
    return int(episode.start[place.trial]) if place.step == 0 else place.position


def observe(episode: Episode, place: Place) -> Step:
    trial, state = place.trial, state_at(episode, place)
    return Step(
        state,
        place.step,
        episode.n_options[state],
        read_only(episode.positions[trial, state]),
        read_only(episode.prices[trial]),
        episode.price_set[trial],
        read_only(episode.inputs[trial]),
    )


def act(episode: Episode, place: Place, action: int) -> None:
    row, state = place.row, state_at(episode, place)
    reached = episode.leads_to[place.trial, state, action]
    episode.trial[row], episode.state[row] = place.trial, state
    episode.choice[row], episode.next_state[row] = action, reached
    for feature in range(len(episode.unseen)):
        episode.found[row, feature] = episode.holds[place.trial, reached, feature]
    episode.is_last[row] = episode.n_options[reached] == 0
    episode.n_rows[0] = row + 1


def priced(features: Floats, prices: Floats) -> float:
    """The reward that these features bring at these prices."""
    reward = 0.0
    for feature in range(len(prices)):
        reward += features[feature] * prices[feature]
    return reward


def advance(episode: Episode, place: Place) -> tuple[int, Outcome, Place]:
    reached, found = episode.next_state[place.row], read_only(episode.found[place.row])
    reward = priced(found, episode.prices[place.trial])
    outcome = Outcome(reached, episode.n_options[reached] == 0, reward, found)
    if episode.is_last[place.row]:
        return episode.choice[place.row], outcome, next_trial(place, reached)
    return episode.choice[place.row], outcome, same_trial(place, reached)


def restrict(episode: Episode, place: Place, probabilities: Floats) -> bool:
    """Only the state's own actions can be chosen."""
    count, total = episode.n_options[state_at(episode, place)], 0.0
    if count == len(probabilities):
        return True
    for action in range(count):
        total += probabilities[action]
    for action in range(len(probabilities)):
        probabilities[action] = probabilities[action] / total if action < count else 0.0
    return total > 0


def show(
    episode: Episode, place: Place, after: Place, step: Step, outcome: Outcome
) -> tuple[Step, Outcome]:
    if episode.is_shown[place.trial]:
        return step, outcome
    return step, Outcome(outcome.next_state, outcome.is_end, np.nan, read_only(episode.unseen))


def identify(episode: Episode, place: Place, options: Integers) -> int:
    """For terms, the context is the state alone, so that a habit carries over to new prices."""
    state = state_at(episode, place)
    for action in range(len(options)):
        options[action] = action if action < episode.n_options[state] else UNKNOWN
    return state


def locate(episode: Episode, place: Place, positions: Integers) -> None:
    for action in range(len(positions)):
        positions[action] = episode.positions[place.trial, state_at(episode, place), action]


OPTIONS = Options(
    sizes=lambda episode: (len(episode.n_options), episode.n_actions),
    identify=identify,
    state=state_at,
    positions=locate,
)
RULE = Rule(
    describe, observe, act, advance, has_steps=True, restrict=restrict, show=show, options=OPTIONS
)
BLANK = new_episode(
    n_options=[0],
    has_features=False,
    start=[],
    stage=[],
    prices=np.ones((0, 1)),
    is_shown=[],
    positions=np.zeros((0, 1, 1), np.int8),
)
