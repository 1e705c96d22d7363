"""What the design of a study can do, whatever its family."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic import Field

from cogtransfer.engine.arrays import Floats
from cogtransfer.engine.errors import require_known, unknown
from cogtransfer.engine.experiment import Experiment
from cogtransfer.engine.family import Dataset, Person, Session
from cogtransfer.engine.sections import Label, Section

MOST_TRIALS = 100_000


class Design(Section):
    """One study: its task, its conditions, its contrasts, and what participants are told."""

    format: int = Field(default=1, ge=1, le=1)
    family: str
    name: Label = "study"
    description: str = ""
    experiment: Experiment = Experiment()

    @property
    @abstractmethod
    def condition_names(self) -> list[str]:
        """The between-participant conditions. A design with none has one, named ""."""

    @property
    @abstractmethod
    def contrast_names(self) -> list[str]: ...

    @property
    @abstractmethod
    def n_trials(self) -> int:
        """The trials of one participant, on average."""

    @abstractmethod
    def draw(self, condition: str, seed: int) -> Session:
        """One participant's trials, not yet played."""

    @abstractmethod
    def tabulate(
        self, names: Sequence[str], condition: str, played: Sequence[Session]
    ) -> pl.DataFrame:
        """Finished sessions in the family's table format."""

    @abstractmethod
    def measure(self, condition: str, played: Session) -> Floats:
        """One participant's score in each cell that contrasts are made from."""

    @abstractmethod
    def contrast_weights(self, condition: str) -> Floats:
        """[contrast, cell]. A contrast is the sum over conditions of the mean weighted score."""

    @abstractmethod
    def vary(self, original: Self, random: np.random.Generator) -> dict[str, Any] | None:
        """The fields of a neighbouring design, within the bounds and trials of `original`."""

    def reward_spread(self) -> float:
        """About how much rewards differ. The priors of simulated people assume about 1."""
        return 1.0

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Checked afresh. Pydantic's own would keep what was worked out from the old fields."""
        return self.model_validate(self.model_dump(exclude_unset=True) | dict(update or {}))

    def shares(self) -> Floats:
        """The share of a sample that goes to each condition."""
        return np.full(len(self.condition_names), 1 / len(self.condition_names))

    def pick_conditions(self, wanted: Sequence[str]) -> list[str]:
        for name in wanted:
            if name not in self.condition_names:
                raise unknown("condition", name, filter(None, self.condition_names))
        return list(dict.fromkeys(wanted)) or self.condition_names

    def condition_of(self, data: Dataset, person: Person) -> str:
        """A person's condition, which must be one of this design's if it has several."""
        if len(self.condition_names) == 1:
            return self.condition_names[0]
        owner = f"{data.table.source}, participant {person.name}"
        require_known(owner, "condition", [person.condition], self.condition_names)
        return person.condition
