"""The grid worlds, as the rest of the package sees them.

The analysis, the figures and Gymnasium are imported only when they are used.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cogtransfer.core.analysis import Analysis, AnalysisHooks
from cogtransfer.core.errors import require_extra
from cogtransfer.core.family import EpisodeHooks, Family, ModelHooks, TableCheck
from cogtransfer.gridworld import environment, models, task
from cogtransfer.gridworld.analysis import curves, scoring
from cogtransfer.gridworld.design import neighbours
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.gridworld.screens.screens import GridScreens
from cogtransfer.gridworld.table import paths, reading, writing
from cogtransfer.study.analysis.interface import FamilyAnalysis, Study

HERE = Path(__file__).parent
DESIGNS = [
    HERE / "design/built_in" / f"{name}-{kind}.toml"
    for kind in ("structure", "walls")
    for name in ("joint", "independent", "ambiguous")
]
CONVENTIONS = """
There are G goals and K keys. On each trial, the participant presses keys to move through a grid in
one context, until they reach a goal, which pays r = 1 or 0. Every press is scored, by its
probability P(key) before the agent learns from it. softmax(x) is exp(x) / Σ exp(x). An agent
carries all that it has learned through stages, blocks and sessions. A trial that ends at no goal
teaches only what the keys do, and a trial with no presses is skipped. For a term, such as a habit,
each press is a trial, the keys are the options and positions, the context is the cue, and a
participant's whole run is one block.
"""


def show_design(design: GridDesign) -> Any:
    from cogtransfer.gridworld.analysis.design_figures import design_figure

    return design_figure(design)


def analyze(study: Study) -> FamilyAnalysis:
    require_extra("bayes", "numpyro", "arviz_stats")
    from cogtransfer.gridworld.analysis.results import analyze

    return analyze(study)


def compare(analyses: Mapping[str, Analysis], seed: int) -> Analysis:
    from cogtransfer.gridworld.analysis.experiments import compare

    return compare(analyses, seed)


FAMILY = Family(
    "gridworld",
    rule=task.RULE,
    blank_episode=task.blank_episode(),
    models=models.MODELS,
    design=GridDesign,
    designs=DESIGNS,
    columns=reading.COLUMNS,
    read=reading.read,
    tabulate=writing.tabulate,
    table_check=TableCheck(reading.responses),
    other_columns=r"press|goal_.+_[xy]|walls|width|height|keys",
    spell_column=paths.spell_column,
    count_choices=lambda episode: int(episode.presses.sum()),
    measure=scoring.measure,
    vary=neighbours.vary,
    observation_space=environment.observation_space,
    starters={
        "design": HERE / "design/built_in" / "ambiguous-structure.toml",
        "model": HERE / "starter.py",
    },
    screens=GridScreens,
    analysis=AnalysisHooks(
        analyze,
        compare,
        takes_models=True,
        chance=scoring.chance,
        curves=curves.CURVES,
        playable=curves.PLAYABLE,
        show_design=show_design,
    ),
    model_support=ModelHooks(conventions=CONVENTIONS),
    episodes=EpisodeHooks(
        task.finish,
        count_timeouts=lambda episode: int(np.count_nonzero(episode.reached == task.NO_GOAL)),
        observation=environment.observation,
    ),
)
