"""What a term is, and what its functions are given."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.parameters import Parameter

NOT_OFFERED = -1


class Offer(NamedTuple):
    """One choice as a term sees it, in any task family.

    Attributes:
        options: For each action, the index of the option that it takes, wherever that stands
            on this trial. It is -1 for an action that is not on offer.
        context: The index of the trial's combination of cues, or of its context.
        chance: For each action, its probability under a uniform choice among those allowed.
        situation: What the model's own `policy` is given.
        state: Where a trial is a walk through states, the index of this one, which is also its
            context. It is 0 in other tasks.
        positions: For each action, where it stands on the screen, from 0.
    """

    options: Integers
    context: int
    chance: Floats
    situation: Any
    state: int
    positions: Integers


@dataclass(frozen=True)
class Term:
    """A mechanism that can be added to any model, as in `model + term`.

    Its functions get a `memory` of their own: an array [context, option], which is 0 at the start
    of each block.

    Attributes:
        add: `add(memory, parameters, offer, log_probabilities)` adds to each action's entry.
        learn: `learn(memory, parameters, offer, action, outcome)` changes the memory in place.
        mix: `mix(parameters, offer, probabilities)` changes the probabilities in place, after
            all that the terms add.
        equations: Its rule and its source, for the Methods of a report, written as a model's are.
        fast: The same promise as a model's: its functions make no arrays, and stay in bounds.
        excludes: The names of terms that it cannot be combined with.
    """

    name: str
    parameters: Sequence[Parameter]
    add: Callable[..., None] | None = None
    learn: Callable[..., None] | None = None
    _: KW_ONLY
    mix: Callable[..., None] | None = None
    description: str = ""
    equations: str = ""
    fast: bool = False
    excludes: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    def frees(self, parameter: Parameter) -> bool:
        """Whether it takes over a parameter that the model has, in order to estimate it."""
        freed = [new.name for new in self.parameters if new.always_free]
        return parameter.name in freed and not parameter.locked

    @property
    def acts_on_choices(self) -> bool:
        """Otherwise it is one of a model's `learning_terms`, which the model's own code reads."""
        return bool(self.add or self.mix)


class Effect(NamedTuple):
    """A parameter's change from trial to trial: slope × (input − centre), on its prior's scale."""

    parameter: str
    slope: str  # the name of another parameter
    input: str  # one of the model's `inputs`, or step=2
    centre: float = 0.0
    step: int = 0  # if it is at this step of each trial, from 1, which then needs no input
