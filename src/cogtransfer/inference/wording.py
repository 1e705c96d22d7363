"""Results as sentences."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from cogtransfer.core.dataset import Dataset

MOST_NAMES = 10  # a longer list of models would bury the sentence


def number(value: float) -> str:
    return (f"{value:.3f}" if 0.01 <= abs(value) < 1e6 else f"{value:.2g}").replace("-", "−")


def exact(value: float) -> str:
    """With the digits that it takes to repeat a calculation."""
    return f"{value:.8g}".replace("-", "−", int(value < 0))


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def interval(row: Mapping[str, Any]) -> str:
    """A row's mean and interval, as far as it has them."""
    if row["mean"] is None:
        return "not estimated"
    if row["low"] is None:
        return number(row["mean"])
    return f"{number(row['mean'])} [{number(row['low'])}, {number(row['high'])}]"


def verdict(row: Mapping[str, Any]) -> str:
    """A row's interval, and whether it lies above or below the tested value."""
    if row["low"] is None:
        return interval(row)
    level = row.get("against") or 0
    side = "above" if row["low"] > level else "below" if row["high"] < level else "which includes"
    return f"{interval(row)}, {side} {level:g}"


def beside_chance(row: Mapping[str, Any]) -> str:
    """A sentence on what random choosers show in a contrast, if that is not the tested value."""
    chance, against = row["chance"], row.get("against")
    if chance is None or row["mean"] is None or math.isclose(chance, against or 0, rel_tol=5e-3):
        return ""
    if against is None:
        return f" That is after subtracting {number(chance)}, which random choosers show."
    return f" Random choosers show {number(chance)}: remove against to test against that."


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def origin(data: Dataset) -> str:
    """Whose choices these are, as far as the table tells."""
    # `replay` adds a model column of its own, and renames the one that was there.
    column = "input_model" if "p_choice" in data.table else "model"
    models = data.table.text(column).drop_nulls().unique(maintain_order=True).to_list()
    count = "1 participant" if len(data.people) == 1 else f"{len(data.people):,} participants"
    if not models:
        return f"{count} in {data.table.source}. It names no model, so they are taken to be people."
    if models == ["preview"]:
        return f"{count} in {data.table.source}. They are previews of a study, and not its data."
    names = ", ".join([*models[:MOST_NAMES], "…"] if len(models) > MOST_NAMES else models)
    pooled = ", here pooled" if len(models) > 1 else ""
    return f"{count} in {data.table.source}. They look simulated, by {names}{pooled}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
