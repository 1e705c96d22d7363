"""Means, intervals and t tests that take one number from each participant."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import special  # scipy.stats takes half a second more to import

from cogtransfer.core.arrays import Floats
from cogtransfer.core.designs.contrasts import ROUNDING, Chance
from cogtransfer.core.designs.design import Design


class Estimate(NamedTuple):
    """A mean with its 95% interval and two-sided test. What cannot be known is None."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    t: float | None = None
    df: float | None = None
    p: float | None = None
    participants: int = 0
    note: str | None = None


ESTIMATE_SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(Estimate._fields, pl.Float64),
    "participants": pl.Int64,
    "note": pl.String,
}


def t_margin(standard_error: ArrayLike, df: ArrayLike) -> Floats:
    """Half the width of a 95% t interval. It is NaN with no degrees of freedom."""
    return np.asarray(special.stdtrit(df, 0.975) * np.asarray(standard_error))


def share_interval(share: float, count: float) -> tuple[float, float]:
    """Clopper & Pearson's 95% interval, in the form that allows for shared ties."""
    right, wrong = share * count, (1 - share) * count
    low = special.betaincinv(right, wrong + 1, 0.025) if right > 0 else 0
    high = special.betaincinv(right + 1, wrong, 0.975) if wrong > 0 else 1
    return float(low), float(high)


def highest_density(values: Floats, mass: float = 0.95) -> tuple[float, float]:
    """The narrowest interval that holds this share of the values."""
    ordered, inside = np.sort(values), math.ceil(mass * len(values))
    first = (ordered[inside - 1 :] - ordered[: len(values) - inside + 1]).argmin()
    return float(ordered[first]), float(ordered[first + inside - 1])


def varies(scores: Floats) -> bool:
    """Whether the scores differ by more than rounding."""
    return len(scores) > 1 and bool(np.ptp(scores) > ROUNDING * np.abs(scores).max())


def sum_of_means(groups: Sequence[Floats], against: float = 0.0) -> Estimate:
    """The sum of independent groups' means, with Welch and Satterthwaite's interval."""
    sizes = np.array([len(group) for group in groups])
    known = Estimate(participants=int(sizes.sum()))
    if not len(groups) or sizes.min() == 0:
        return known._replace(note="Too few participants have the trials that it needs.")
    mean = float(sum(group.mean() for group in groups))
    if sizes.min() < 2:
        return known._replace(mean=mean, note="An interval needs two participants in each group.")
    if not any(map(varies, groups)):
        return known._replace(mean=mean, note="The scores do not vary, so there is no interval.")
    variances = np.array([group.var(ddof=1) for group in groups]) / sizes
    error = float(np.sqrt(variances.sum()))
    df = float(1 / np.sum((variances / variances.sum()) ** 2 / (sizes - 1)))
    margin, t = float(t_margin(error, df)), (mean - against) / error
    p = 2 * special.stdtr(df, -abs(t))
    return Estimate(mean, mean - margin, mean + margin, t, df, p, known.participants)


def usable_weights(design: Design, present: Sequence[str]) -> tuple[Floats, dict[str, str]]:
    """[condition, contrast, cell] for the conditions present, and notes by contrast.

    A contrast that treats all conditions alike is averaged over those present. One that needs an
    absent condition has no weights.
    """
    weights = np.array([design.contrast_weights(name) for name in design.condition_names])
    kept = [design.condition_names.index(name) for name in present]
    usable, notes = weights[kept], {}
    for index, contrast in enumerate(design.contrast_names):
        of_contrast = weights[:, index]
        absent = [
            name
            for name, row in zip(design.condition_names, of_contrast, strict=True)
            if name not in present and row.any()
        ]
        if absent and kept and np.allclose(of_contrast, of_contrast[0]):
            usable[:, index] *= len(weights) / len(kept)
            notes[contrast] = f"Over {', '.join(present)} only."
        elif absent:
            usable[:, index] = 0
            notes[contrast] = f"No participant is in the condition {', '.join(absent)}."
    return usable, notes


def observed_contrasts(
    design: Design, scores: Mapping[str, Floats], guessed: Mapping[str, Floats]
) -> pl.DataFrame:
    """The design's contrasts, from each condition's [person, cell] scores and random choosers'.

    Each is measured from its `chance`, unless the design states a value to test it `against`. A
    participant who lacks a cell of a contrast is left out of that contrast.
    """
    weights, notes = usable_weights(design, list(scores))
    rows = []
    for index, name in enumerate(design.contrast_names):
        parts = [
            cells[:, row != 0] @ row[row != 0]
            for cells, row in zip(scores.values(), weights[:, index], strict=True)
            if row.any()
        ]
        parts_known, against = [part[~np.isnan(part)] for part in parts], design.baselines[index]
        chance = None
        if parts:
            chance = Chance.of([guessed[group] for group in scores], weights[:, index]).value
            parts_known[0] = parts_known[0] - (chance if against is None else 0)
        estimate = sum_of_means(parts_known, against or 0)
        remarks = [notes.get(name), estimate.note if parts or name not in notes else None]
        if lacking := sum(map(len, parts)) - estimate.participants:
            remarks.append(
                f"{lacking} of the participants lack some of its trials, and are left out."
            )
        estimate = estimate._replace(note=" ".join(filter(None, remarks)) or None)
        rows.append((name, *estimate, against, chance))
    levels = dict.fromkeys(["against", "chance"], pl.Float64)
    table = pl.DataFrame(rows, {"effect": pl.String, **ESTIMATE_SCHEMA, **levels}, orient="row")
    return table if table["against"].count() else table.drop("against")


def by_condition(design: Design, conditions: Sequence[str], scores: Floats) -> dict[str, Floats]:
    """The rows of `scores` for each condition that has any, in the design's order."""
    of_person = np.array(conditions)
    return {
        name: scores[of_person == name] for name in design.condition_names if name in conditions
    }
