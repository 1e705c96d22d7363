"""A task steps: observe, act, get the outcome.

A family writes its rule once, as plain functions. Compiled into a model's loop, they drive
simulation, replay and fitting. Through `Stepper`, they drive Gymnasium and the server.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from typing_extensions import TypeVar

from cogtransfer.core.arrays import Flags, Floats, Integers


class Episode(Protocol):
    """One participant's trials, and room for their actions: a family's own named tuple of arrays.

    Shared code may read only what is declared here. Where it hands an episode back to its family,
    the argument's type is `Any`, so that the family can declare its own.
    """

    @property
    def n_actions(self) -> int: ...

    @property
    def session_ends(self) -> Integers:
        """For each session, the number of trials when it has ended."""

    def _asdict(self) -> dict[str, Any]: ...

    def _replace(self, *args: Any, **fields: Any) -> Self: ...


FamilyEpisode = TypeVar("FamilyEpisode", bound=Episode, default=Episode, covariant=True)


class Place(NamedTuple):
    """How far a participant has come. It is all that a rule may remember of their actions."""

    row: int  # actions so far
    trial: int
    step: int  # actions so far in this trial
    position: int  # the family's own state, such as a place in a maze


START = Place(0, 0, 0, 0)


def next_trial(place: Place, position: int = 0) -> Place:
    """The place after an action that ends its trial."""
    return Place(place.row + 1, place.trial + 1, 0, np.int64(position))  # type: ignore[arg-type]


def same_trial(place: Place, position: int) -> Place:
    """The place after an action that does not."""
    return Place(place.row + 1, place.trial, place.step + 1, np.int64(position))  # type: ignore[arg-type]


def allow_all(episode: Episode, place: Place, probabilities: Floats) -> bool:
    return True


def show_all(
    episode: Episode, place: Place, after: Place, situation: Any, outcome: Any
) -> tuple[Any, Any]:
    return situation, outcome


def one_context(episode: Episode) -> tuple[int, int]:
    return 1, episode.n_actions


def actions_are_options(episode: Episode, place: Place, options: Integers) -> int:
    for action in range(len(options)):
        options[action] = action
    return 0


def only_one(episode: Episode, place: Place) -> int:
    return 0


def in_order_of_actions(episode: Episode, place: Place, positions: Integers) -> None:
    pass


def never(episode: Episode, place: Place) -> bool:
    return False


class Options(NamedTuple):
    """What terms such as `habit` need to know of a family's choices. Numba compiles these too.

    By default each action is an option, and there is one context and one block.

    Attributes:
        sizes: `sizes(episode)` gives the numbers of contexts and of options.
        identify: `identify(episode, place, options)` writes the index of each action's option, or
            -1 if it is not on offer, and returns the index of the context.
        block: `block(episode, place)` gives a number. Terms forget all when it changes.
        state: `state(episode, place)` gives the context in which `stickiness` looks for the last
            choice. By default, one last choice serves for them all.
        positions: `positions(episode, place, positions)` writes where each action stands on the
            screen, from 0, for `side`. By default that is the action's own index.
    """

    sizes: Callable[..., tuple[int, int]] = one_context
    identify: Callable[..., int] = actions_are_options
    block: Callable[..., int] = only_one
    state: Callable[..., int] = only_one
    positions: Callable[..., None] = in_order_of_actions


class Rule(NamedTuple):
    """A family's trial rule. Numba compiles these functions, as it does a model's.

    Attributes:
        describe: `describe(episode, record)` returns the task that a model's `start` is given.
        observe: `observe(episode, place)` returns the situation that the participant sees.
        act: `act(episode, place, action)` writes an action and its effects into the episode.
        advance: `advance(episode, place)` reads them, and returns the action, its outcome and the
            next place. An outcome is a reward, or a named tuple with a `reward`. Replaying recorded
            choices is `advance` without `act`.
        has_steps: A trial can take several actions. Models then always work out their policy, and
            reveal their hidden variables after each outcome, not before it.
        restrict: `restrict(episode, place, probabilities)` moves all the probability to the actions
            that are allowed. It returns False if they had none.
        show: `show(episode, place, after, situation, outcome)` returns the situation and the
            outcome as the participant sees them after acting. Models learn from those.
        options: Which option each action takes, and in which context, for a model's terms.
        may_miss: `may_miss(episode, place)` tells whether a model with `diffusion` may miss the
            deadline here, and so never learn of this trial. Otherwise it answers in time. A rule
            that allows it needs the family's `episodes.keep`.
    """

    describe: Callable[..., Any]
    observe: Callable[[Any, Place], Any]
    act: Callable[[Any, Place, int], None]
    advance: Callable[[Any, Place], tuple[int, Any, Place]]
    has_steps: bool = False
    restrict: Callable[[Any, Place, Floats], bool] = allow_all
    show: Callable[..., tuple[Any, Any]] = show_all
    options: Options = Options()
    may_miss: Callable[[Any, Place], bool] = never


def inputs_of(episode: Episode) -> Floats:
    """[trial, input]: the columns that a model reads. A family need not have room for any."""
    return getattr(episode, "inputs", np.empty((0, 0)))


def count_trials(episode: Episode) -> int:
    return int(episode.session_ends.max(initial=0))


class Stepper:
    """An episode that is played from Python, one action at a time."""

    def __init__(self, rule: Rule, episode: Episode, place: Place = START) -> None:
        self.rule, self.episode, self.place = rule, episode, place
        self.outcome: Any = None  # of the last action

    @property
    def is_over(self) -> bool:
        return self.place.trial >= count_trials(self.episode)

    @property
    def allowed(self) -> Flags:
        """Which actions may be taken now."""
        probabilities = np.full(self.episode.n_actions, 1 / self.episode.n_actions)
        self.rule.restrict(self.episode, self.place, probabilities)
        return probabilities > 0

    @property
    def by_position(self) -> list[int]:
        """The actions, in the order in which they stand on the screen now."""
        positions = np.arange(self.episode.n_actions)
        self.rule.options.positions(self.episode, self.place, positions)
        return [*map(int, positions.argsort())]

    def act(self, action: int) -> float:
        """Take an allowed action, and return what it pays, even if that is not shown."""
        self.rule.act(self.episode, self.place, action)
        return self.follow()[1]

    def follow(self) -> tuple[int, float]:
        """Go on by the action that the episode holds already. Return it, and its reward."""
        action, self.outcome, place = self.rule.advance(self.episode, self.place)
        self.place = Place(*map(int, place))
        return int(action), reward_of(self.outcome)


def reward_of(outcome: Any) -> float:
    return float(getattr(outcome, "reward", outcome))
