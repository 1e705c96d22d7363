"""The feature bandit, as the rest of the package sees it.

The analysis, the screens and Gymnasium are imported only when they are used.
"""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.family import Analysis, Family
from cogtransfer.core.stepping import Place
from cogtransfer.families.bandit import curves, metrics, models, table, task, variation
from cogtransfer.families.bandit.design import BanditDesign

HERE = Path(__file__).parent
DESIGNS = [HERE / "designs" / f"{name}.toml" for name in ("feature-transfer", "dimensions")]


def observation_space(design: BanditDesign) -> Any:
    from gymnasium import spaces

    sizes = np.array([len(features) for features in design.dimensions.values()])
    return spaces.Dict(
        features=spaces.MultiDiscrete(np.tile(sizes + 1, (design.options, 1))),
        block=spaces.Discrete(design.blocks),
        stage=spaces.Discrete(len(design.stages)),
    )


def observation(
    design: BanditDesign, episode: task.Episode, place: Place, outcome: float | None
) -> dict[str, Any]:
    """`features[option, dimension]` counts from 1 within the dimension, and is 0 if not shown."""
    first = np.cumsum([0, *map(len, design.dimensions.values())])[:-1]
    return {
        "features": np.maximum(episode.features[place.trial] - first + 1, 0),
        "block": int(episode.block[place.trial]),
        "stage": int(episode.stage[place.trial]),
    }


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
    tabulate=table.tabulate,
    other_columns=r"option\d+_\w+",
    measure=metrics.measure,
    observation_space=observation_space,
    observation=observation,
    vary=variation.vary,
    show_design=show_design,
    analyze=analyze,
    screens=screens,
    pages=HERE,
    starters={"design": DESIGNS[0], "model": HERE / "starter.py"},
    curves=curves.CURVES,
    model_sets=models.MODEL_SETS,
    scale_rewards=task.scale_rewards,
    finish=task.finish,
)
