"""The one interface through which everything else reaches a task family."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from cogtransfer.engine.arrays import Flags, Integers
from cogtransfer.engine.errors import unknown
from cogtransfer.engine.model import Model
from cogtransfer.engine.table import Table

if TYPE_CHECKING:
    from cogtransfer.engine.design import Design

FAMILIES = ("bandit", "gridworld")

Session = Any  # a family's named tuple of arrays: one participant's trials and choices


class Person(NamedTuple):
    """One participant. The arrays have an entry for each of their rows, in trial order."""

    name: str
    condition: str
    session: Session
    answered: Flags
    block: Integers  # from 0, rising
    stage: Integers  # an index into `Dataset.stages`


@dataclass(frozen=True)
class Dataset:
    """A table that has been checked, and put in order of participant and trial."""

    family: "Family"
    table: Table  # every column, as the user had it
    frame: pl.DataFrame  # the same rows, with the family's columns parsed
    people: Sequence[Person]
    stages: Sequence[str]
    labels: Mapping[str, Sequence[str]]  # the names behind a session's indices, by kind
    n_actions: int
    reward_unit: float = 1.0  # the power of ten by which rewards differ
    notes: Sequence[str] = ()  # what had to be assumed


@dataclass(frozen=True)
class Family:
    """A kind of task."""

    name: str
    models: Mapping[str, Model]
    guesser: Model  # chooses at random, as an inattentive person does
    design: Callable[[], "type[Design]"]  # a function, since fitting needs no design machinery
    columns: Sequence[str]  # those that each of its tables has
    read: Callable[[Table], Dataset]
    blank_session: Session  # gives the compiled types
    describe: Callable[..., Any]  # (session, record) -> the task that `start` is given
    count_sittings: Callable[[Session], int]  # the values of a person's `session` column
    loop: Callable[[Model], Callable[..., float]]  # runs a model over one sitting
    finish: Callable[[Session], Session]  # a copy of a played session, ready to be replayed
    count_choices: Callable[[Session], int]
    count_timeouts: Callable[[Session], int]
    # The names of a person's entries along an axis of a hidden variable.
    axis: Callable[[Dataset, Person, str], Sequence[str]]
    # For learning curves: the person, stage and step of each choice; names for step and reward.
    choice_steps: Callable[[Dataset], pl.DataFrame]
    curve_axes: tuple[str, str]
    # The people's own tasks for a model to play, and a sentence on them; None if they are unknown.
    rebuild: Callable[[Dataset, int], tuple[list[Session], str] | None]
    # The person, stage, step and value of each trial in those tasks. Chance has a value of 0.
    performance: Callable[[Dataset, Sequence[Session]], pl.DataFrame]
    performance_name: str
    # [choice, action]: the right actions and the one taken, if the table tells.
    targets: Callable[[Dataset], tuple[Flags, Flags] | None] = lambda data: None
    scale_rewards: Callable[[Session, float], Session] = lambda session, factor: session

    def __reduce__(self) -> tuple[Any, ...]:
        return find_family, (self.name,)


def find_family(name: str) -> Family:
    if name not in FAMILIES:
        raise unknown("task family", name, FAMILIES)
    family: Family = import_module(f"cogtransfer.{name}.family").FAMILY
    return family
