"""Round outcomes, so that what is stored, learned from and paid is the number that was shown."""

import math

import numpy as np

from cogtransfer.bandit.design.condition_task import NO_TARGETS, ConditionTask
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import Episode
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.designs.rewards import MOST_DECIMALS, exact_decimals


def draw_rounded(
    design: BanditDesign, condition: str, seed: int, kept: Integers = NO_TARGETS
) -> tuple[Episode, int]:
    """One person's trials, and the decimals that all their outcomes are shown with."""
    episode = design.draw(condition, seed, kept)
    decimals = max(
        _decimals(design.tasks[name], episode.outcomes[episode.block // design.blocks == index])
        for index, name in enumerate(design.met_in(condition))
    )
    return episode._replace(outcomes=episode.outcomes.round(decimals) + 0.0), decimals  # never −0


def _decimals(task: ConditionTask, outcomes: Floats) -> int:
    """Enough for a tenth of the noise or drift, or of the bonus. Other outcomes stay exact."""
    reward, listed = task.reward, task.displays.outcomes
    finest = reward.noise_sd or (task.drift.sd if task.drift else 0)
    if reward.kind == "binary" or not finest or not np.isnan(listed).any():
        return exact_decimals(outcomes)
    if reward.bonus and task.uses_bonus:
        finest = min(finest, abs(reward.bonus))
    tenth = min(MOST_DECIMALS, 1 - math.floor(math.log10(finest)))
    return max(tenth, exact_decimals(np.nan_to_num(listed)))
