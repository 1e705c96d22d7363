"""A table of choices after its family has read it: the people, and their episodes."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.deadlines import shorter_deadlines
from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.inputs import check_inputs, read_inputs
from cogtransfer.core.model import Model
from cogtransfer.core.people import trial_starts
from cogtransfer.core.reward_scale import RewardScale
from cogtransfer.core.rule import FamilyEpisode, count_trials
from cogtransfer.core.table import Table
from cogtransfer.core.times import NO_TIMES, Timing, read_seconds

if TYPE_CHECKING:
    from cogtransfer.core.family import Family


class Person(NamedTuple, Generic[FamilyEpisode]):
    """One participant. The arrays have an entry for each of their rows, in the order played.

    Attributes:
        episode: Their trials, without the missed ones.
        answered: False in the row of a missed trial.
        block: From 0, and never falling.
        stage: An index into the `stages` of the `Dataset`.
        labels: Like the `labels` of the `Dataset`, for kinds that differ between people.
        timing: Their response times and deadlines. It is filled in for a model with diffusion.
    """

    name: str
    condition: str
    episode: FamilyEpisode
    answered: Flags
    block: Integers
    stage: Integers
    labels: Mapping[str, Sequence[str]] = {}
    timing: Timing = NO_TIMES


@dataclass(frozen=True)
class Dataset(Generic[FamilyEpisode]):
    """A table that has been checked, and put in order of participant and trial.

    Attributes:
        table: Every column, as the user had it.
        frame: The same rows, with the family's columns parsed.
        labels: The labels behind an episode's indices, by kind, such as "cue". A model's hidden
            variables name one of these kinds as their axis.
        reward_unit: By how much rewards differ.
        notes: What had to be assumed in reading it.
        traits: What its trials have that not every model suits.
        reward_zero: The reward that is 0 on the standard scale.
        reward_range: The lowest and highest rewards that were shown.
    """

    family_name: str
    table: Table
    frame: pl.DataFrame
    people: Sequence[Person[FamilyEpisode]]
    stages: Sequence[str] = ("1",)
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    reward_unit: float = 1.0
    notes: Sequence[str] = ()
    traits: frozenset[str] = frozenset()
    reward_zero: float = 0.0
    has_two_rewards: bool = False
    reward_range: tuple[float, float] | None = None

    @property
    def family(self) -> "Family":
        from cogtransfer.core.family import find_family

        return find_family(self.family_name)

    @property
    def reward_scale(self) -> RewardScale:
        return RewardScale(self.reward_zero, self.reward_unit, self.has_two_rewards)

    @property
    def n_actions(self) -> int:
        return int(self.people[0].episode.n_actions)

    @functools.cached_property
    def chance(self) -> pl.DataFrame:
        """Each participant's free choices, and the scores that a random chooser has on them."""
        rows = []
        for person in self.people:
            counts = self.family.open_actions(person.episode)
            counts = counts[counts > 1]
            rows.append((person.name, len(counts), -np.log(counts).sum(), (1 / counts).sum()))
        return pl.DataFrame(
            rows, ["participant", "choices", "log_likelihood", "hits"], orient="row"
        )

    @property
    def chance_accuracy(self) -> float:
        return float(self.chance["hits"].sum()) / max(int(self.chance["choices"].sum()), 1)

    @functools.cached_property
    def answered(self) -> Flags:
        """For each row of the table, whether it has a choice."""
        return np.concatenate([person.answered for person in self.people])

    @functools.cached_property
    def starts_trial(self) -> Flags:
        """For each row of the table, whether it is the first of its trial."""
        if not self.family.rule.has_steps:
            return np.ones(len(self.frame), np.bool_)
        return trial_starts(self.table)

    @functools.cached_property
    def seconds(self) -> Floats:
        """For each row of the table, its response time or NaN. Unusable times are refused."""
        return read_seconds(self.table, self.answered)

    @functools.cached_property
    def deadlines(self) -> Floats:
        """For each row, its trial's deadline in seconds. With inf, only a model's own holds."""
        if "rt_ms" not in self.table:
            return np.full(len(self.frame), np.inf)
        by_trial = shorter_deadlines(self.with_stages, self.seconds)[self.starts_trial]
        return np.asarray(by_trial[np.cumsum(self.starts_trial) - 1])

    @functools.cached_property
    def trial_deadlines(self) -> list[Floats]:
        """The same for each person, by the trials of their episode."""
        return self.split(self.deadlines[self.answered & self.starts_trial])

    @functools.cached_property
    def with_stages(self) -> Table:
        """The table, with a column stage even if the stages had to be told from the trials."""
        if self.table.labels("stage").count():
            return self.table
        stage = pl.Series(self.stages).gather(
            np.concatenate([person.stage for person in self.people])
        )
        return replace(self.table, frame=self.table.frame.with_columns(stage=stage))

    def joined(self, field: str) -> Any:
        """A field of everyone's episodes, end to end."""
        return np.concatenate([getattr(person.episode, field) for person in self.people])

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """Values for each trial of everyone's episodes, as an array for each person."""
        ends = np.cumsum([count_trials(person.episode) for person in self.people])
        return [values[start:end].copy() for start, end in zip([0, *ends], ends, strict=False)]

    def renumber(self, kind: str, indices: Integers, known: Sequence[str]) -> Integers:
        """Indices into its `labels` of this kind, as indices into a design's `known` ones."""
        places = {name.casefold(): place for place, name in enumerate(known)}
        for name in self.labels[kind]:
            if name.casefold() not in places:
                raise InputError(
                    f"{self.table.source} has the {kind} '{name}', but the design has only "
                    f"{', '.join(known)}. Rename it, or give the design that was run."
                )
        renumbered = [places[name.casefold()] for name in self.labels[kind]]
        return np.array(renumbered, indices.dtype)[indices]

    def seen_by(self, model: Model) -> Self:
        """A copy with what else the model needs: response times, and its `inputs`.

        Those have a row for each trial, which is the first if the trial has several.
        """
        seen = self._with_inputs(model) if model.inputs else self
        if not model.has_times:
            return seen
        ends = np.cumsum([person.answered.sum() for person in self.people])[:-1]
        timings = map(Timing, np.split(self.seconds[self.answered], ends), self.trial_deadlines)
        people = [person._replace(timing=next(timings)) for person in seen.people]
        return replace(seen, people=people)

    def _with_inputs(self, model: Model) -> Self:
        family = self.family
        family.require(getattr(family.blank_episode, "inputs", None), "a model's inputs")
        check_inputs(self.with_stages, model, family.own_columns(self.table))
        inputs = read_inputs(self.with_stages, model)
        by_person = self.split(inputs[self.answered & self.starts_trial])
        people = [
            person._replace(episode=person.episode._replace(inputs=rows))
            for person, rows in zip(self.people, by_person, strict=True)
        ]
        return replace(self, people=people)

    def conditions_in(self, design: Design) -> list[str]:
        """Each person's condition, which must be one of the design's if it has several."""
        if len(design.condition_names) == 1:
            return design.condition_names * len(self.people)
        for person in self.people:
            owner = f"{self.table.source}, participant {person.name}"
            require_known(owner, "condition", [person.condition], design.condition_names)
        return [person.condition for person in self.people]
