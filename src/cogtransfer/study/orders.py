"""Conditions within people: their counterbalanced orders, in a design and in a table."""

from collections.abc import Sequence
from typing import Self, TypeVar

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.contrasts import Cell, Contrast
from cogtransfer.core.designs.design import Design
from cogtransfer.core.designs.sections import Label
from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.core.messages import first_few

THEN = " > "  # between conditions, in the name of their order
SEVERAL = 9  # with over half this many people in several conditions, that is no slip

AnyDesign = TypeVar("AnyDesign", bound=Design)


class CounterbalancedDesign(Design):
    """A design whose `conditions` can be within people, in counterbalanced orders.

    With `within = true`, people are grouped by their order of conditions. The "condition" that
    `draw`, `measure` and `tabulate` are given is then an order, and `met_in` lists its conditions.
    """

    within: bool = False
    orders: list[list[Label]] = Field(default=[], max_length=1000)  # left out: a Williams square

    @model_validator(mode="after")
    def _check_orders(self) -> Self:
        names = super().condition_names
        if self.orders and not self.within:
            raise InputError("orders are for people who meet every condition. Add within = true.")
        if self.within and (len(names) < 2 or THEN in "".join(names)):
            raise InputError(f"within needs two or more [conditions], with no '{THEN}' in a name.")
        if any(sorted(order) != sorted(names) for order in self.orders):
            raise InputError(f"orders: each must list {', '.join(names)}, once each.")
        require_distinct("order", self.condition_names)
        return self

    @property
    def is_within(self) -> bool:
        return self.within

    @property
    def condition_names(self) -> list[str]:
        names = super().condition_names
        if not self.within:
            return names
        return [THEN.join(order) for order in self.orders or counterbalanced(names)]

    def contrast_weights(self, condition: str) -> Floats:
        for contrast in getattr(self, "contrasts", ()) if self.within else ():
            for cell in contrast.plus + contrast.minus:
                self._require_own_scores(contrast, cell)
        return super().contrast_weights(condition)

    def _require_own_scores(self, contrast: Contrast[Cell], cell: Cell) -> None:
        """Everyone has every condition, so only a cell's weights can pick out the one it names."""
        others = [name for name in super().condition_names if name != cell.condition]
        weights = self.cell_weights(contrast, cell)
        for other in others if cell.condition else ():
            moved = cell.model_copy(update={"condition": other})
            if np.array_equal(weights, self.cell_weights(contrast, moved)):
                raise InputError(
                    f"Contrast '{contrast.name}': the task family '{self.family}' scores the cell "
                    f"'{cell.title}' together with the condition '{other}'. Within people, its "
                    "measure and cell_weights must tell conditions apart."
                )

    def met_in(self, group: str) -> list[str]:
        """The conditions that one group of people goes through, in order."""
        return group.split(THEN) if self.within else [group]


def counterbalanced(names: list[str]) -> list[list[str]]:
    """A Williams square: a condition is equally often in each place, and after each other one."""
    count = len(names)
    first = [(step + 1) // 2 * (1 if step % 2 else -1) for step in range(count)]  # 0, 1, −1, 2…
    orders = [[names[(start + step) % count] for step in first] for start in range(count)]
    return orders + [order[::-1] for order in orders] * (count % 2)


def group_by_order(frame: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """If many people meet several conditions, block by block, their order becomes their condition.

    `frame` has participant, block_index and condition. A note comes with it if it was changed.
    """
    if frame["condition"].n_unique() == 1:
        return frame, []
    blocks = frame.select("participant", "block_index", "condition").unique(maintain_order=True)
    met = blocks.group_by("participant").agg(pl.col("condition").unique(maintain_order=True))
    is_by_block = not blocks.drop("condition").is_duplicated().any()
    stayed = frame["participant"].unique_counts().gt(1).sum()  # for more than one trial
    is_usual = 2 * (met["condition"].list.len() > 1).sum() > min(stayed, SEVERAL)
    if not (is_by_block and is_usual) or frame["condition"].has_nulls():
        return frame, []
    order = frame["participant"].replace_strict(
        met["participant"], met["condition"].list.join(THEN)
    )
    note = "Condition varies within people, so they are grouped by their order of conditions."
    return frame.with_columns(condition=order), [note]


def match_groups(design: AnyDesign, data: Dataset) -> tuple[AnyDesign, list[str]]:
    """The design with every order that anybody had, and each person's condition or order.

    An order that was cut short is completed as the design would have gone on.
    """
    if not design.is_within:
        return design, data.conditions_in(design)
    planned = [order.split(THEN) for order in design.condition_names]
    names = list(getattr(design, "conditions", ()))
    data.table.require(["condition"])
    met = data.table.labels("condition", required=True).unique(maintain_order=True)
    require_known(data.table.source, "condition", met, names)
    groups = []
    for person in data.people:
        begun = person.condition.split(THEN)
        fitting = (order for order in planned if order[: len(begun)] == begun)
        groups.append(THEN.join(next(fitting, list(dict.fromkeys([*begun, *names])))))
    return with_orders(design, [*design.condition_names, *groups]), groups


def with_orders(design: AnyDesign, orders: Sequence[str]) -> AnyDesign:
    """A copy of a design within people that has these orders and no others."""
    listed = [order.split(THEN) for order in dict.fromkeys(orders)]
    return design.model_copy(update={"orders": listed})


def order_warnings(design: Design, groups: Sequence[str]) -> list[str]:
    """Where people's orders of conditions were not those that the design counterbalances."""
    if not design.is_within:
        return []
    planned, warnings = design.condition_names, []
    doubt = "So contrasts between conditions may include an effect of order."
    if absent := [order for order in planned if order not in groups]:
        warnings.append(f"Nobody had the order {first_few(absent)}. {doubt}")
    if unplanned := sorted(set(groups) - set(planned)):
        warnings.append(
            f"Some people had the order {first_few(unplanned)}, which the design lacks. {doubt}"
        )
    return warnings
