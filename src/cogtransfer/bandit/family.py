"""The feature bandit, as the rest of the package sees it.

The analysis and Gymnasium are imported only when they are used.
"""

import re
from pathlib import Path

import polars as pl

from cogtransfer.bandit import environment, model_support, models, task
from cogtransfer.bandit.analysis import chance, curves, metrics
from cogtransfer.bandit.analysis.own_trials import PLAYABLE
from cogtransfer.bandit.analysis.pairs import pairs
from cogtransfer.bandit.design import neighbours
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.screens.screens import BanditScreens
from cogtransfer.bandit.simulated_table import tabulate
from cogtransfer.bandit.table import reading
from cogtransfer.bandit.table.plausibility import TABLE_CHECK
from cogtransfer.core.analysis import AnalysisHooks
from cogtransfer.core.family import EpisodeHooks, Family, ModelHooks
from cogtransfer.study.analysis.interface import FamilyAnalysis, Study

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


def spell_column(name: str) -> str | None:
    """Option_01_Color is option1_color."""
    option = re.fullmatch(r"option_?0*(\d.*)", name.lower())
    return f"option{option[1]}" if option else None


def show_design(design: BanditDesign) -> pl.DataFrame:
    lengths = ", ".join(str(stage.trials) for stage in design.stages)
    fields = {"blocks": design.blocks, "trials_by_stage": lengths, **design.reward.model_dump()}
    return pl.DataFrame([fields])


def analyze(study: Study) -> FamilyAnalysis:
    from cogtransfer.bandit.analysis.results import analyze

    return analyze(study)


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
    spell_column=spell_column,
    table_check=TABLE_CHECK,
    other_columns=reading.OTHER_COLUMNS,
    measure=metrics.measure,
    vary=neighbours.vary,
    observation_space=environment.observation_space,
    starters={"design": DESIGNS[0], "model": HERE / "starter.py"},
    screens=BanditScreens,
    analysis=AnalysisHooks(
        analyze,
        chance=chance.guess,
        curves=curves.CURVES,
        playable=PLAYABLE,
        pairs=pairs,
        show_design=show_design,
    ),
    episodes=EpisodeHooks(
        task.finish,
        count_open=task.count_open,
        observation=environment.observation,
        reward_fields=["seen"],
        keep=task.keep,
    ),
    model_support=ModelHooks(
        model_support.usual_models,
        model_support.adapt,
        models.MODEL_SETS,
        model_support.CONVENTIONS,
    ),
)
