"""What the design of a study can do, whatever its family."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from pydantic import Field

from cogtransfer.core.arrays import Floats
from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.core.designs.sections import Label, Section
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.core.reward_scale import RewardScale
from cogtransfer.core.rule import Episode
from cogtransfer.core.table import Table

MOST_TRIALS = 100_000
FEW_AMOUNTS = 10  # a task with no more rewards than this pays set amounts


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
    def traits(self) -> frozenset[str]:
        """What its trials have that not every model suits, in its family's own words."""
        return frozenset()

    @property
    def warnings(self) -> list[str]:
        """What its author should be told, such as that a field has no effect."""
        return []

    @property
    def is_within(self) -> bool:
        """Whether everyone meets every condition. Its `condition_names` are then their orders."""
        return False

    @property
    def skips_trials(self) -> bool:
        """Whether someone's choices can make them skip some of the trials that were drawn."""
        return False

    @classmethod
    def with_tables(cls, fields: dict[str, Any], read: Callable[[str], Table]) -> dict[str, Any]:
        """A design file's fields, with any table that they name, such as a schedule, filled in.

        `read(name)` reads a table from beside the file. The design then needs no other file.
        """
        return fields

    @property
    @abstractmethod
    def n_trials(self) -> int:
        """The trials of one participant, on average."""

    @property
    def fewest_trials(self) -> int:
        """The fewest trials of someone who finishes. It is `n_trials`, unless runs vary."""
        return self.n_trials

    def is_whole_run(self, trials: int, blocks: int, stages: int) -> bool:
        """Whether a session of this size has the whole design, and not only a part of it."""
        return trials >= self.fewest_trials

    @abstractmethod
    def draw(self, condition: str, seed: int) -> Episode:
        """One participant's trials, not yet played."""

    def cell_weights(self, contrast: Any, cell: Any) -> Floats:
        """How one cell of one of its `contrasts` averages the scores that its family measures."""
        raise InputError(f"The task family '{self.family}' has contrasts, but no cell_weights.")

    def contrast_weights(self, condition: str) -> Floats:
        """The weight of each score in each contrast, as [contrast, score], for one condition.

        A contrast is the sum over conditions of people's mean weighted score.
        """
        only, count = None if self.is_within else condition, len(self.condition_names)
        weights = [
            contrast.weights(only, count, partial(self.cell_weights, contrast))
            for contrast in getattr(self, "contrasts", ())
        ]
        return np.array(weights)

    def contrast_scores(self, condition: str, scores: Floats) -> Floats:
        """Simulated participants' contrasts, as […, contrast], from their […, score]."""
        weights, is_lacking = self.contrast_weights(condition), np.isnan(scores)
        lacked = is_lacking.reshape(-1, scores.shape[-1]).any(axis=0)
        if len(empty := np.flatnonzero(weights[:, lacked].any(axis=1))):
            raise InputError(
                f"Contrast '{self.contrast_names[empty[0]]}' has a cell in which some participants "
                "have no trial that can be scored. Widen the cell, or lengthen its stage."
            )
        return np.asarray(np.einsum("...c,kc->...k", np.where(is_lacking, 0, scores), weights))

    @property
    def baselines(self) -> list[float | None]:
        """The value that each contrast is tested against, or None if that is chance."""
        return [contrast.against for contrast in getattr(self, "contrasts", ())]

    def reward_scale(self) -> RewardScale:
        """The scale that the priors of simulated people follow."""
        return RewardScale()

    def sample_rewards(self) -> Floats:
        """A sample of the rewards that it shows, to compare with fits. Empty allows any."""
        return np.empty(0)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy that is validated again. Pydantic's would keep the old cached properties."""
        return self.model_validate(self.model_dump(exclude_unset=True) | dict(update or {}))

    def shares(self) -> Floats:
        """The share of a sample that goes to each condition."""
        return np.full(len(self.condition_names), 1 / len(self.condition_names))

    def pick_conditions(self, wanted: Sequence[str]) -> list[str]:
        """The `wanted` conditions, or all of them if none is named."""
        for name in wanted:
            if name not in self.condition_names:
                raise unknown("condition", name, filter(None, self.condition_names))
        return list(dict.fromkeys(wanted)) or self.condition_names
