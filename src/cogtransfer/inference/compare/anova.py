"""Tests of held-out accuracy, by model, by the stage that was fitted, and by people's condition."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl
from scipy import linalg, stats

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.dataset import Person

ROUNDING = 1e-12  # accuracies that spread less than this do not differ


def comparisons(
    heldout: pl.DataFrame, sets: Mapping[str, Sequence[str]]
) -> dict[str, Sequence[str]]:
    """The `sets` that these models make up, and a set of all if some model is in none."""
    models = heldout["model"].unique(maintain_order=True).to_list()
    complete: dict[str, Sequence[str]] = {
        name: members for name, members in sets.items() if set(members) <= set(models)
    }
    left_over = (
        set(models) - {"random"} - {model for members in complete.values() for model in members}
    )
    return complete | {"all models": models} if left_over or not complete else complete


def accuracy_tests(
    heldout: pl.DataFrame, sets: Mapping[str, Sequence[str]], people: Sequence[Person]
) -> dict[str, pl.DataFrame]:
    """The tables "anova" and "tukey", if there are two models and three people to compare.

    The ANOVA is mixed if the `people` have conditions.
    """
    condition_of = {person.name: person.condition for person in people}
    anovas, tukeys = [], []
    for name, models in comparisons(heldout, sets).items():
        names, grid = _complete_cases(heldout, models)
        if len(models) > 1 and len(grid) > 2:
            label = pl.lit(name).alias("comparison")
            groups, note = _groups([condition_of.get(person, "") for person in names])
            anova = mixed_anova(grid, groups).with_columns(
                participants=len(grid), note=pl.lit(note, pl.String)
            )
            anovas.append(anova.select(label, pl.all()))
            tukeys.append(tukey_tests(grid, models).select(label, pl.all()))
    tables = {"anova": anovas, "tukey": tukeys}
    return {
        name: pl.concat(parts, how="vertical_relaxed") for name, parts in tables.items() if parts
    }


def accuracy_grid(heldout: pl.DataFrame, models: Sequence[str]) -> Floats:
    """[person, model, fold], for the people who have every cell."""
    return _complete_cases(heldout, models)[1]


def _complete_cases(heldout: pl.DataFrame, models: Sequence[str]) -> tuple[pl.Series, Floats]:
    # One pivot, so that each model has its people and folds in the same order.
    wide = heldout.pivot("fold", index=["model", "participant"], values="heldout_accuracy")
    tables = [wide.filter(model=name).drop("model").sort("participant") for name in models]
    grid = np.stack([table.drop("participant").to_numpy() for table in tables], axis=1)
    complete = np.isfinite(grid).all(axis=(1, 2))
    return tables[0]["participant"].filter(complete), grid[complete]


def _groups(conditions: Sequence[str]) -> tuple[list[Flags], str | None]:
    """Who is in each level of the factor between people, and a note on those levels."""
    sizes, everyone = Counter(sorted(conditions)), [np.full(len(conditions), True)]
    if len(sizes) == 1:
        return everyone, None
    if "" in sizes:
        return everyone, f"Condition is not a factor: it is empty for {sizes['']} of these people."
    if alone := [name for name, size in sizes.items() if size == 1]:
        # Conditions count equally, so this one person would weigh as much as a whole group.
        return everyone, f"Condition is not a factor: '{alone[0]}' has only one of these people."
    counts = ", ".join(f"{name} ({size})" for name, size in sizes.items())
    return [np.array(conditions) == name for name in sizes], f"People by condition: {counts}."


def mixed_anova(grid: Floats, groups: Sequence[Flags]) -> pl.DataFrame:
    """Model and fitted stage within people, and condition between them if there are `groups`.

    Sums of squares are of Type III, so each condition counts equally whatever its size.
    `p_corrected` allows for non-sphericity (Greenhouse–Geisser).
    """
    n_people, *levels = grid.shape
    contrasts = [linalg.helmert(size) for size in levels]
    averages = [np.full((1, size), size**-0.5) for size in levels]
    strata = {
        "": np.kron(averages[0], averages[1]),
        "model": np.kron(contrasts[0], averages[1]),
        "fitted stage": np.kron(averages[0], contrasts[1]),
        "model × fitted stage": np.kron(contrasts[0], contrasts[1]),
    }
    sizes = np.array([group.sum() for group in groups])
    within, between = [], []
    for effect, weights in strata.items():
        scores = grid.reshape(n_people, -1) @ weights.T
        means = np.array([scores[group].mean(axis=0) for group in groups])
        residuals = scores - np.transpose(groups) @ means
        if effect:
            squares = len(sizes) * stats.hmean(sizes) * (means.mean(axis=0) ** 2).sum()
            within.append((effect, *_f_test(squares, 1, residuals, n_people - len(sizes))))
        if len(sizes) > 1:
            squares = (sizes @ (means - scores.mean(axis=0)) ** 2).sum()
            name = f"condition × {effect}" if effect else "condition"
            test = _f_test(squares, len(sizes) - 1, residuals, n_people - len(sizes))
            between.append((name, *test))
    names = ["effect", "F", "df", "df_error", "p", "p_corrected", "epsilon"]
    return pl.DataFrame(within + between, schema=names, orient="row").fill_nan(None)


def _f_test(squares: float, df: int, residuals: Floats, df_error: int) -> tuple[float, ...]:
    """F, df, df_error, p, corrected p and epsilon, from [person, contrast] `residuals`.

    The degrees of freedom that are given are those of one contrast.
    """
    covariance, n_contrasts = residuals.T @ residuals / df_error, residuals.shape[1]
    error, ratio, epsilon = covariance.trace(), np.nan, np.nan
    if error > ROUNDING**2:
        ratio, epsilon = squares / df / error, error**2 / (n_contrasts * (covariance**2).sum())
    df, df_error = df * n_contrasts, df_error * n_contrasts
    p, corrected = (stats.f.sf(ratio, df * factor, df_error * factor) for factor in (1, epsilon))
    return ratio, df, df_error, p, corrected, epsilon


def tukey_tests(grid: Floats, models: Sequence[str]) -> pl.DataFrame:
    """Tukey's range test of each pair of models, on each person's mean over the fitted stages.

    The paired test takes its error from that pair's differences within people. The pooled one is
    the usual HSD, which takes the models for independent groups with one variance.
    """
    accuracy, rows = grid.mean(axis=2), []
    n_people, n_models = accuracy.shape
    pooled_error = np.sqrt(2 * accuracy.var(axis=0, ddof=1).mean() / n_people)
    hsd = stats.tukey_hsd(*accuracy.T) if pooled_error > ROUNDING else None
    for first, second in combinations(range(n_models), 2):
        differences = accuracy[:, first] - accuracy[:, second]
        mean, error = differences.mean(), differences.std(ddof=1) / np.sqrt(n_people)
        q = np.sqrt(2) * abs(mean) / error if error > ROUNDING else np.nan
        rows.append(
            {
                "model": models[first],
                "other": models[second],
                "difference": mean,
                "standard_error": error,
                "p": stats.studentized_range.sf(q, n_models, n_people - 1),
                "df": n_people - 1,
                "standard_error_pooled": pooled_error,
                "p_pooled": hsd.pvalue[first, second] if hsd else np.nan,
                "df_pooled": n_models * (n_people - 1),
            }
        )
    return pl.DataFrame(rows).fill_nan(None)
