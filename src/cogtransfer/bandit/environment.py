"""A bandit trial as Gymnasium shows it. A key is there only if the design has a use for it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import FREE, LARGEST_REWARD, Episode, finish
from cogtransfer.core.arrays import Integers
from cogtransfer.core.rule import Place


def observation_space(design: BanditDesign) -> Any:
    from gymnasium import spaces

    parts: dict[str, Any] = {
        "features": spaces.MultiDiscrete(np.tile(_sizes(design.features) + 1, (design.options, 1))),
        "block": spaces.Discrete(design.all_blocks),
        "stage": spaces.Discrete(len(design.stages)),
    }
    if design.cues:
        parts["cues"] = spaces.MultiDiscrete(_sizes(design.cues) + 1)
    if design.uses & {"available", "forced"}:
        parts["action_mask"] = spaces.MultiBinary(design.options)
    if "outcomes_shown" in design.uses:
        parts["last_shown"] = spaces.MultiBinary(design.options)
        parts["last_outcomes"] = spaces.Box(
            -LARGEST_REWARD, LARGEST_REWARD, (design.options,), np.float64
        )
    return spaces.Dict(**parts)


def observation(
    design: BanditDesign, episode: Episode, place: Place, outcome: float | None
) -> dict[str, Any]:
    """Features and cues count from 1 within their dimension, and are 0 if not shown."""
    trial, forced = place.trial, episode.forced[place.trial]
    parts = {
        "features": _numbers_within_dimension(design.features, episode.features[trial]),
        "block": int(episode.block[trial]),
        "stage": int(episode.announced_stage[trial]),
    }
    if design.cues:
        parts["cues"] = _numbers_within_dimension(design.cues, episode.cues[trial])
    if design.uses & {"available", "forced"}:
        allowed = (
            episode.available[trial] if forced == FREE else np.arange(design.options) == forced
        )
        parts["action_mask"] = allowed.astype(np.int8)
    if "outcomes_shown" in design.uses:
        seen = finish(episode).seen[place.row - 1] if place.row else episode.unseen
        parts["last_shown"] = (~np.isnan(seen)).astype(np.int8)
        parts["last_outcomes"] = np.nan_to_num(seen)
    return parts


def _sizes(dimensions: Mapping[str, Sequence[str]]) -> Integers:
    return np.array([len(labels) for labels in dimensions.values()], np.int64)


def _numbers_within_dimension(
    dimensions: Mapping[str, Sequence[str]], numbers: Integers
) -> Integers:
    sizes = _sizes(dimensions)
    return np.asarray(np.maximum(numbers - (np.cumsum(sizes) - sizes) + 1, 0))
