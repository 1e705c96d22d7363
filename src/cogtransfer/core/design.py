"""What the design of a study can do, whatever its family."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from pydantic import Field

from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.core.experiment import Experiment
from cogtransfer.core.sections import Label, Section
from cogtransfer.core.stepping import Episode

MOST_TRIALS = 100_000


class Design(Section):
    """One study: its task, its conditions, its contrasts, and what participants are told."""

    format: int = Field(default=1, ge=1, le=1)
    family: str
    name: Label = "study"
    description: str = ""
    experiment: Experiment = Experiment()

    @property
    def condition_names(self) -> list[str]:
        """The keys of its field `conditions`. A design with none has one condition, named ""."""
        return list(getattr(self, "conditions", ())) or [""]

    @property
    def contrast_names(self) -> list[str]:
        return [contrast.name for contrast in getattr(self, "contrasts", ())]

    @property
    @abstractmethod
    def n_trials(self) -> int:
        """The trials of one participant, on average."""

    @abstractmethod
    def draw(self, condition: str, seed: int) -> Episode:
        """One participant's trials, not yet played."""

    def cell_weights(self, contrast: Any, cell: Any) -> Floats:
        """How one cell of one of its `contrasts` averages the scores that its family measures."""
        raise InputError(f"The task family '{self.family}' has contrasts, but no cell_weights.")

    def contrast_weights(self, condition: str) -> Floats:
        """[contrast, score]. A contrast is the sum over conditions of the mean weighted score."""
        weights = [
            each.weights(condition, len(self.condition_names), partial(self.cell_weights, each))
            for each in getattr(self, "contrasts", ())
        ]
        return np.array(weights)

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
