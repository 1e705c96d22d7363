"""A contrast: the mean of some cells of a design, minus the mean of others."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np
from pydantic import Field

from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.sections import Label, Section


class Cell(Section):
    """Some trials of one condition, or of every condition alike."""

    condition: Label | None = None


AnyCell = TypeVar("AnyCell", bound=Cell)


class Contrast(Section, Generic[AnyCell]):
    """The mean of the `plus` cells less that of the `minus` cells, each with the same weight."""

    name: Label
    plus: list[AnyCell] = Field(min_length=1)
    minus: list[AnyCell] = []
    against: float | None = None  # the value that it is tested against, if not 0

    def check(self, conditions: Sequence[str]) -> None:
        named = [cell.condition for cell in self.plus + self.minus if cell.condition]
        require_known(f"Contrast '{self.name}'", "condition", named, conditions)
        if not self.minus and self.against is None:
            raise InputError(
                f"Contrast '{self.name}' needs minus cells, or a value to test against, such as "
                "against = 0.5."
            )
        if self.plus == self.minus:
            raise InputError(f"Contrast '{self.name}' compares a thing with itself.")

    def weights(
        self, condition: str | None, n_conditions: int, within: Callable[[AnyCell], Floats]
    ) -> Floats:
        """This condition's part of the contrast, given the weights `within` each cell.

        The condition is None for a group of people who meet every condition.
        """
        parts = []
        for sign, cells in ((1, self.plus), (-1, self.minus)):
            for cell in cells:
                if cell.condition is None or condition is None:
                    share = 1 / n_conditions
                else:
                    share = 1.0 if cell.condition == condition else 0.0
                parts.append(sign / len(cells) * share * within(cell))
        return np.asarray(np.sum(parts, axis=0)).ravel()
