"""Repeated-measures tests of held-out accuracy, by model and by the stage that was fitted."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl
from scipy import linalg, stats

from cogtransfer.core.arrays import Floats

ROUNDING = 1e-12  # accuracies that spread less than this do not differ


def comparisons(
    heldout: pl.DataFrame, sets: Mapping[str, Sequence[str]]
) -> dict[str, Sequence[str]]:
    """The `sets` that can be made from these models, and all together if any is left over."""
    models = heldout["model"].unique(maintain_order=True).to_list()
    complete: dict[str, Sequence[str]] = {
        name: members for name, members in sets.items() if set(members) <= set(models)
    }
    left_over = (
        set(models) - {"random"} - {model for members in complete.values() for model in members}
    )
    return complete | {"all models": models} if left_over or not complete else complete


def accuracy_tests(
    heldout: pl.DataFrame, sets: Mapping[str, Sequence[str]]
) -> dict[str, pl.DataFrame]:
    """The tables "anova" and "tukey", if there are two models and three people to compare."""
    anovas, tukeys = [], []
    for name, models in comparisons(heldout, sets).items():
        grid, label = accuracy_grid(heldout, models), pl.lit(name).alias("comparison")
        if len(models) > 1 and len(grid) > 2:
            anovas.append(repeated_measures_anova(grid).select(label, pl.all()))
            tukeys.append(tukey_tests(grid, models).select(label, pl.all()))
    tables = {"anova": anovas, "tukey": tukeys}
    return {
        name: pl.concat(parts, how="vertical_relaxed") for name, parts in tables.items() if parts
    }


def accuracy_grid(heldout: pl.DataFrame, models: Sequence[str]) -> Floats:
    """[person, model, fold], for the people who have every cell."""
    tables = [
        heldout.filter(model=name).pivot("fold", index="participant", values="heldout_accuracy")
        for name in models
    ]
    grid = np.stack([table.drop("participant").to_numpy() for table in tables], axis=1)
    return np.asarray(grid[np.isfinite(grid).all(axis=(1, 2))])


def repeated_measures_anova(grid: Floats) -> pl.DataFrame:
    """Two factors within people. `p_corrected` allows for non-sphericity (Greenhouse–Geisser)."""
    n_people, *levels = grid.shape
    contrasts = [linalg.helmert(size) for size in levels]
    means = [np.full((1, size), size**-0.5) for size in levels]
    effects = {
        "model": np.kron(contrasts[0], means[1]),
        "fitted stage": np.kron(means[0], contrasts[1]),
        "model × fitted stage": np.kron(contrasts[0], contrasts[1]),
    }
    rows = []
    for effect, weights in effects.items():
        scores = grid.reshape(n_people, -1) @ weights.T
        covariance, df = np.atleast_2d(np.cov(scores.T)), len(weights)
        error, df_error = covariance.trace(), df * (n_people - 1)
        ratio = (
            n_people * (scores.mean(axis=0) ** 2).sum() / error if error > ROUNDING**2 else np.nan
        )
        epsilon = error**2 / (df * (covariance**2).sum()) if error > ROUNDING**2 else 1.0
        p, corrected = (stats.f.sf(ratio, df * each, df_error * each) for each in (1, epsilon))
        rows.append((effect, ratio, df, df_error, p, corrected))
    names = ["effect", "F", "df", "df_error", "p", "p_corrected"]
    return pl.DataFrame(rows, schema=names, orient="row").fill_nan(None)


def tukey_tests(grid: Floats, models: Sequence[str]) -> pl.DataFrame:
    """Tukey's range test on each pair's differences within people."""
    accuracy, rows = grid.mean(axis=2), []
    for first, second in combinations(range(len(models)), 2):
        differences = accuracy[:, first] - accuracy[:, second]
        mean, error = differences.mean(), differences.std(ddof=1) / np.sqrt(len(differences))
        q = np.sqrt(2) * abs(mean) / error if error > ROUNDING else np.nan
        p = stats.studentized_range.sf(q, len(models), len(differences) - 1)
        rows.append((models[first], models[second], mean, error, float(p)))
    names = ["model", "other", "difference", "standard_error", "p"]
    return pl.DataFrame(rows, schema=names, orient="row").fill_nan(None)
