"""Malloy et al.'s tests of held-out accuracy (Figures 10 to 12)."""

from collections.abc import Sequence

import polars as pl

from cogtransfer.engine.family import Dataset
from cogtransfer.engine.running import Runner
from cogtransfer.inference.anova import accuracy_grid, repeated_measures_anova, tukey_tests
from cogtransfer.inference.estimates import Estimator, stack
from cogtransfer.inference.fitting import Fitter
from cogtransfer.inference.holdout import make_splits, predict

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


def predict_stages(data: Dataset, runner: Runner, seed: int) -> dict[str, pl.DataFrame]:
    """The whole procedure: nine models, each fitted to each stage by maximum likelihood."""
    names = dict.fromkeys(name for members in COMPARISONS.values() for name in members)
    estimate = Estimator(Fitter(runner, seed, data.reward_unit), "ml")
    splits, groups = make_splits(data, "stage", 0), [""] * len(data.people)
    models = [data.family.models[name] for name in names]
    heldout = stack([predict(data, model, splits, groups, estimate) for model in models])
    return {"heldout": heldout} | accuracy_tests(heldout)
