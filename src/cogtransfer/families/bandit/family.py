"""The feature bandit, as the rest of the package sees it.

The analysis, the screens and Gymnasium are imported only when they are used.
"""

from pathlib import Path
from typing import Any

import polars as pl

from cogtransfer.core.family import Analysis, Family
from cogtransfer.families.bandit import (
    curves,
    guessing,
    metrics,
    models,
    observing,
    suiting,
    table,
    task,
    variation,
)
from cogtransfer.families.bandit.design import BanditDesign
from cogtransfer.families.bandit.own_trials import PLAYABLE
from cogtransfer.families.bandit.pairs import pairs
from cogtransfer.families.bandit.plausibility import TABLE_CHECK
from cogtransfer.families.bandit.tabulating import tabulate

HERE = Path(__file__).parent
DESIGNS = [
    HERE / "designs" / f"{name}.toml"
    for name in (
        "feature-transfer",
        "dimensions",
        "range-adaptation",
        "task-sets",
        "dimension-shift",
        "reversal",
    )
]


def show_design(design: BanditDesign) -> pl.DataFrame:
    lengths = ", ".join(str(stage.trials) for stage in design.stages)
    fields = {"blocks": design.blocks, "trials_by_stage": lengths, **design.reward.model_dump()}
    return pl.DataFrame([fields])


def analyze(*arguments: Any) -> Analysis:
    from cogtransfer.families.bandit.analysis.results import analyze

    return analyze(*arguments)


def screens(design: BanditDesign) -> Any:
    from cogtransfer.families.bandit.screens import BanditScreens

    return BanditScreens(design)


FAMILY = Family(
    "bandit",
    rule=task.RULE,
    blank_episode=task.blank_episode(),
    models=models.MODELS,
    design=BanditDesign,
    designs=DESIGNS,
    columns=table.COLUMNS,
    read=table.read,
    tabulate=tabulate,
    table_check=TABLE_CHECK,
    other_columns=table.OTHER_COLUMNS,
    measure=metrics.measure,
    chance=guessing.guess,
    observation_space=observing.observation_space,
    observation=observing.observation,
    vary=variation.vary,
    show_design=show_design,
    analyze=analyze,
    screens=screens,
    pages=HERE,
    starters={"design": DESIGNS[0], "model": HERE / "starter.py"},
    curves=curves.CURVES,
    playable=PLAYABLE,
    model_sets=models.MODEL_SETS,
    scale_rewards=task.scale_rewards,
    shift_rewards=task.shift_rewards,
    finish=task.finish,
    count_open=task.count_open,
    usual_models=suiting.usual_models,
    adapt=suiting.adapt,
    pairs=pairs,
    add_inputs=suiting.add_inputs,
)
