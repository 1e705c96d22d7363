"""Refuse a table that pays otherwise than its design, from which the level of chance comes."""

from collections.abc import Iterator

import numpy as np

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import Episode
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import FEW_AMOUNTS
from cogtransfer.core.errors import InputError

ROUNDED = 0.05  # of the range of amounts: what a screen's rounding can change
BEYOND, STRAYS = 0.1, 0.01  # noise may pass the sampled range by this much of it, or this often
SURE = 5  # standard errors
REMEDY = (
    "Chance comes from the design, so give it the table's rewards under [reward], as in "
    'kind = "binary", win = 1, loss = -1, or recode the table.'
)


def _rare_amounts(design: BanditDesign) -> Iterator[float]:
    """Wins and losses that may be too rare to be in a sample of the design's rewards."""
    for task in design.tasks.values():
        if task.reward.kind == "binary":
            yield from np.unique(task.win_factors) * task.reward.win
            yield task.reward.loss


def require_same_pay(design: BanditDesign, data: Dataset[Episode], stage: Integers) -> None:
    """Refuse rewards that no way of choosing could earn. `stage` has each row's design stage."""
    cells, possible = data.frame["reward"].to_numpy(), design.sample_rewards(hidden=True)
    rewards, amounts, span = cells[~np.isnan(cells)], np.unique(possible), np.ptp(possible)
    if len(amounts) <= FEW_AMOUNTS:
        is_known = np.isnan(cells)
        for amount in [*amounts, *_rare_amounts(design)]:
            is_known |= np.isclose(cells, amount, atol=ROUNDED * span)
        listed = " or ".join(f"{amount:g}" for amount in amounts)
        data.table.refuse(~is_known, f"design '{design.name}' pays {listed}. {REMEDY}", "reward")
        return
    is_stray = np.abs(rewards - rewards.clip(possible.min(), possible.max())) > BEYOND * span
    # The luck in listed outcomes or in a drift need not average out.
    averages_out = not (design.lists_outcomes or any(task.drift for task in design.tasks.values()))
    if is_stray.sum() > max(SURE, STRAYS * len(rewards)) or (
        averages_out and _is_out_of_reach(design, rewards, stage[~np.isnan(cells)])
    ):
        raise InputError(
            f"{data.table.source} pays from {rewards.min():.3g} to {rewards.max():.3g}, with a "
            f"mean of {rewards.mean():.3g}, but design '{design.name}' pays from "
            f"{possible.min():.3g} to {possible.max():.3g}, with a mean of {possible.mean():.3g}. "
            f"{REMEDY}"
        )


def _is_out_of_reach(design: BanditDesign, rewards: Floats, stage: Integers) -> bool:
    """Whether a stage pays beyond its worst or best option, or varies less than its noise."""
    episodes = design.sample_episodes()
    noise = [
        task.reward.noise_sd * (task.reward.kind == "normal") for task in design.tasks.values()
    ]
    for index in np.unique(stage):
        paid = rewards[stage == index]
        offered = [episode.available & (episode.stage == index)[:, None] for episode in episodes]
        expected = np.concatenate(
            [*map(np.extract, offered, (episode.expected for episode in episodes))]
        )
        outcomes = np.concatenate(
            [*map(np.extract, offered, (episode.outcomes for episode in episodes))]
        )
        shift = abs(paid.mean() - paid.mean().clip(expected.min(), expected.max()))
        margin = SURE / np.sqrt(len(paid))
        if shift > margin * outcomes.std() + ROUNDED * np.ptp(outcomes):
            return True
        if paid.std() < (1 - BEYOND - margin) * min(noise):
            return True
    return False
