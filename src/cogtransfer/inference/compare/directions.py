"""Each direction of prediction under `--holdout stage`: fitted on one stage, scored on the rest."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.inference.compare.comparison import compared_fits, differences
from cogtransfer.inference.compare.findings import HELD_OUT, against_baseline, best_of
from cogtransfer.inference.compare.holdout import Split


def directions(
    data: Dataset,
    splits: Sequence[Split],
    heldout: pl.DataFrame,
    baseline: str | None,
    has_times: bool,
) -> tuple[pl.DataFrame, list[str]]:
    """The table "directions", and a finding for each stage that was fitted."""
    tables, lines = [], []
    for split in splits:
        scored = " and ".join(stage for stage in data.stages if stage != split.name)
        chance = pl.DataFrame(_chance(data, split), ["participant", "chance"], orient="row")
        rows = compared_fits(heldout.filter(pl.col("heldout_choices") > 0, fold=split.name))
        rows = rows.join(chance, "participant", maintain_order="left")
        leads = {
            name: (of_model["heldout_log_likelihood"] - of_model["chance"]).to_numpy()
            for (name,), of_model in rows.group_by("model", maintain_order=True)
        }
        choices = pl.col("heldout_choices")
        totals = rows.group_by("model", maintain_order=True).agg(
            pl.sum("heldout_log_likelihood"),
            chance_log_likelihood=pl.sum("chance"),
            heldout_accuracy=(pl.col("heldout_accuracy") * choices).sum() / choices.sum(),
            n_participants=pl.len(),
            n_choices=choices.sum(),
        )
        tables.append(
            differences(leads, baseline)
            .join(totals, "model", maintain_order="left")
            .select(pl.lit(split.name).alias("fitted"), pl.lit(scored).alias("scored"), pl.all())
        )
        if baseline:
            verdict = against_baseline(leads, baseline, has_times)
        else:
            verdict = best_of(leads, HELD_OUT, has_times)
        lines.append(f"Fitted on stage {split.name} and scored on {scored}: {verdict}")
    table = pl.concat(tables)
    return table.drop("chance_log_likelihood") if has_times else table, lines  # chance has no times


def _chance(data: Dataset, split: Split) -> Iterator[tuple[str, float]]:
    """A random chooser's log likelihood of each person's held-out choices."""
    for person, fitted in zip(data.people, split.fitted, strict=True):
        counts = data.family.open_actions(person.episode)[~fitted]
        yield person.name, float(-np.log(counts[counts > 1]).sum())
