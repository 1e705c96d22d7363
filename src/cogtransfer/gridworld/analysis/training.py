"""The curves of training (Franklin & Frank, Figures S2 to S4)."""

from collections import Counter

import numpy as np
import polars as pl
from scipy import stats

from cogtransfer.core.arrays import Floats
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.inference.means import sum_of_means

MEASURES = {
    "accuracy": pl.col("correct").cast(pl.Float64),
    "median rt_ms": pl.when(pl.col("speed").is_not_null()).then("rt_ms"),
    "extra steps": pl.col("extra_steps"),
    "speed": pl.col("speed"),
}
SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["measure", "by"], pl.String),
    "visits": pl.Int64,
    **dict.fromkeys(["estimate", "low", "high"], pl.Float64),
    "participants": pl.Int64,
}


def training_trials(design: GridDesign, trials: pl.DataFrame) -> pl.DataFrame:
    """With the visits to the context that are `remaining` in training, which ends at 0."""
    planned = Counter[str]()
    for part in design.parts:
        planned.update(part.trials if part.stage == "train" else {})
    # The design's count, so that the last trial of an unfinished run is not taken for the end.
    total = pl.max_horizontal(pl.col("context").replace_strict(planned, default=0), pl.len())
    remaining = (total - pl.col("visit").cum_count()).over("participant", "context")
    return trials.filter(stage="train").with_columns(remaining=remaining)


def training_curves(training: pl.DataFrame) -> pl.DataFrame:
    """Each measure by visit, and accuracy by visits remaining. A participant counts once."""
    rows = []
    for name, by in [*((name, "visit") for name in MEASURES), ("accuracy", "remaining")]:
        is_median = name.startswith("median")
        summary = MEASURES[name].median() if is_median else MEASURES[name].mean()
        people = training.group_by(by, "participant").agg(value=summary).drop_nulls()
        for (place,), group in people.sort(by, "participant").group_by(by, maintain_order=True):
            values = group["value"].to_numpy()
            found = _median(values) if is_median else sum_of_means([values])[:3]
            rows.append((name, by, place, *found, len(values)))
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _median(values: Floats) -> tuple[float, float | None, float | None]:
    """With the sign test's interval of at least 95%, which needs six values."""
    ordered, rank = np.sort(values), int(stats.binom.ppf(0.025, len(values), 0.5))
    low, high = (ordered[rank - 1], ordered[-rank]) if rank else (None, None)
    return float(np.median(ordered)), low, high
