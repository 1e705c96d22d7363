"""The feature bandit, as the rest of the package sees it.

The analysis, the screens and Gymnasium are imported only when they are used.
"""

from pathlib import Path
from typing import Any

import polars as pl

from cogtransfer.bandit import environment, model_support, models, task
from cogtransfer.bandit.analysis import chance, curves, metrics
from cogtransfer.bandit.analysis.own_trials import PLAYABLE
from cogtransfer.bandit.analysis.pairs import pairs
from cogtransfer.bandit.design import neighbours
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.simulated_table import tabulate
from cogtransfer.bandit.table import reading
from cogtransfer.bandit.table.plausibility import TABLE_CHECK
from cogtransfer.core.family import Analysis, Family

HERE = Path(__file__).parent
DESIGNS = [
    HERE / "design/built_in" / f"{name}.toml"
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
    from cogtransfer.bandit.analysis.results import analyze

    return analyze(*arguments)


def screens(design: BanditDesign) -> Any:
    from cogtransfer.bandit.screens.screens import BanditScreens

    return BanditScreens(design)


FAMILY = Family(
    "bandit",
    rule=task.RULE,
    blank_episode=task.blank_episode(),
    models=models.MODELS,
    design=BanditDesign,
    designs=DESIGNS,
    columns=reading.COLUMNS,
    read=reading.read,
    tabulate=tabulate,
    table_check=TABLE_CHECK,
    other_columns=reading.OTHER_COLUMNS,
    measure=metrics.measure,
    chance=chance.guess,
    observation_space=environment.observation_space,
    observation=environment.observation,
    vary=neighbours.vary,
    show_design=show_design,
    analyze=analyze,
    screens=screens,
    pages=HERE / "screens",
    starters={"design": DESIGNS[0], "model": HERE / "starter.py"},
    curves=curves.CURVES,
    playable=PLAYABLE,
    model_sets=models.MODEL_SETS,
    scale_rewards=task.scale_rewards,
    shift_rewards=task.shift_rewards,
    finish=task.finish,
    count_open=task.count_open,
    usual_models=model_support.usual_models,
    adapt=model_support.adapt,
    pairs=pairs,
    add_inputs=model_support.add_inputs,
)
