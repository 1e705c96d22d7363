"""The multi-step tasks, as the rest of the package sees them."""

from pathlib import Path

from cogtransfer.multistep import environment, model_support, task
from cogtransfer.multistep.analysis import contrasts, summaries
from cogtransfer.multistep.analysis.curves import CURVES
from cogtransfer.multistep.analysis.own_trials import PLAYABLE
from cogtransfer.multistep.design.design_file import MultistepDesign
from cogtransfer.multistep.design.neighbours import vary
from cogtransfer.multistep.models import MODELS
from cogtransfer.multistep.screens.screens import MultistepScreens
from cogtransfer.multistep.table import reading
from cogtransfer.multistep.table.writing import tabulate
from cogtransfer.plugin import AnalysisHooks, EpisodeHooks, Family, ModelHooks, TableCheck

HERE = Path(__file__).parent
DESIGNS = [
    HERE / "design/built_in" / f"{name}.toml" for name in ("two-step", "revaluation", "multi-task")
]

FAMILY = Family(
    "multistep",
    rule=task.RULE,
    blank_episode=task.BLANK,
    models=MODELS,
    design=MultistepDesign,
    designs=DESIGNS,
    columns=reading.COLUMNS,
    read=reading.read,
    tabulate=tabulate,
    other_columns=reading.OTHER_COLUMNS,
    table_check=TableCheck(doubts=reading.doubts, chosen_columns=reading.CHOSEN_COLUMNS),
    count_choices=lambda episode: int(episode.n_rows[0]),
    measure=contrasts.measure,
    vary=vary,
    screens=MultistepScreens,
    observation_space=environment.observation_space,
    starters={"design": DESIGNS[0], "model": HERE / "starter.py"},
    analysis=AnalysisHooks(
        summaries.analyze,
        renumber=contrasts.renumber,
        curves=CURVES,
        playable=PLAYABLE,
        describe=summaries.describe,
    ),
    episodes=EpisodeHooks(
        task.finish,
        count_open=lambda episode: episode.n_options[episode.state[: episode.n_rows[0]]],
        observation=environment.observation,
        reward_fields=["found"],
    ),
    model_support=ModelHooks(adapt=model_support.adapt, conventions=model_support.CONVENTIONS),
)
