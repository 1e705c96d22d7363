"""Malloy et al.'s tests of held-out accuracy (Figures 10 to 12)."""

from collections.abc import Sequence

import polars as pl

from cogtransfer.inference.anova import accuracy_grid, repeated_measures_anova, tukey_tests

COMPARISONS = {
    "baselines (Figure 10)": ("cc-rl", "frl", "cucb", "ibl"),
    "ablations (Figure 11)": (
        "cc-rl",
        "cc-rl-no-composition",
        "cc-rl-no-causality",
        "cc-rl-no-forgetting",
    ),
    "IBL variants (Figure 12)": ("ibl", "c-ibl", "cc-ibl"),
}


def comparisons(models: Sequence[str]) -> dict[str, Sequence[str]]:
    """The paper's sets that can be made from these models, and all together if any is left over."""
    whole: dict[str, Sequence[str]] = {
        name: members for name, members in COMPARISONS.items() if set(members) <= set(models)
    }
    left = set(models) - {"random"} - {model for members in whole.values() for model in members}
    return whole | {"all models": models} if left or not whole else whole


def accuracy_tests(heldout: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The tables "anova" and "tukey", if there are two models and three people to compare."""
    anovas, tukeys = [], []
    for name, models in comparisons(heldout["model"].unique(maintain_order=True).to_list()).items():
        grid, label = accuracy_grid(heldout, models), pl.lit(name).alias("comparison")
        if len(models) > 1 and len(grid) > 2:
            anovas.append(repeated_measures_anova(grid).select(label, pl.all()))
            tukeys.append(tukey_tests(grid, models).select(label, pl.all()))
    tables = {"anova": anovas, "tukey": tukeys}
    return {
        name: pl.concat(parts, how="vertical_relaxed") for name, parts in tables.items() if parts
    }
