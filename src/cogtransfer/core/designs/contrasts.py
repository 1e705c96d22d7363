"""A contrast: the mean of some cells of a design, minus the mean of others."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from cogtransfer.core.arrays import Floats
from cogtransfer.core.designs.sections import Label, Section
from cogtransfer.core.errors import InputError, require_known

RESOLVED = 3  # standard errors from 0, beyond which a simulated mean counts as real
ROUNDING = 1e-9  # relative to the scores, a smaller difference is none


class Cell(Section):
    """Some trials of one condition, or of every condition alike."""

    condition: Label | None = None

    @property
    def title(self) -> str:
        """What the design file says of it, as in "gain, go-to-win"."""
        fields = self.model_dump(exclude_defaults=True).values()
        listed = [field if isinstance(field, list) else [field] for field in fields]
        return ", ".join(" + ".join(map(str, field)) for field in listed) or "all trials"


AnyCell = TypeVar("AnyCell", bound=Cell)


class Contrast(Section, Generic[AnyCell]):
    """The mean of the `plus` cells less that of the `minus` cells, each with the same weight."""

    name: Label
    plus: list[AnyCell] = Field(min_length=1)
    minus: list[AnyCell] = []
    against: float | None = None  # the value that it is tested against, if not chance

    def check(self, conditions: Sequence[str]) -> None:
        named = [cell.condition for cell in self.plus + self.minus if cell.condition]
        require_known(f"Contrast '{self.name}'", "condition", named, conditions)
        if self.plus == self.minus:
            raise InputError(f"Contrast '{self.name}' compares a thing with itself.")

    def weights(
        self, condition: str | None, n_conditions: int, cell_weights: Callable[[AnyCell], Floats]
    ) -> Floats:
        """This condition's part of the contrast, given the weights of the scores in each cell.

        The condition is None for a group of people who meet every condition.
        """
        parts = []
        for sign, cells in ((1, self.plus), (-1, self.minus)):
            for cell in cells:
                if cell.condition is None or condition is None:
                    share = 1 / n_conditions
                else:
                    share = 1.0 if cell.condition == condition else 0.0
                parts.append(sign / len(cells) * share * cell_weights(cell))
        return np.asarray(np.sum(parts, axis=0)).ravel()


class Chance(NamedTuple):
    """A contrast's value for random choosers, and its Monte Carlo standard error."""

    value: float = 0.0
    error: float = 0.0

    @classmethod
    def of(cls, guessed: Sequence[Floats], weights: Floats) -> "Chance":
        """From each condition's [guesser, cell] scores and [cell] weights.

        Most contrasts are 0 by symmetry, so a value that cannot be told from 0 is taken for it.
        """
        used = weights != 0
        terms = (
            np.hstack([scores[:, cells] for scores, cells in zip(guessed, used, strict=True)])
            * weights[used]
        )
        totals = terms[~np.isnan(terms).any(axis=1)].sum(axis=1)
        if len(totals) < 2:
            return cls()
        value, error = totals.mean(), totals.std(ddof=1) / np.sqrt(len(totals))
        rounding = ROUNDING * np.nanmax(np.abs(terms), initial=0)
        if abs(value) <= max(RESOLVED * error, rounding):
            return cls()
        return cls(float(value), float(error) if error > rounding else 0.0)
