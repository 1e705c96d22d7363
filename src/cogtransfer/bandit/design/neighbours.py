"""Neighbouring bandit designs, for a design search."""

from typing import Any

import numpy as np

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.core.errors import InputError


def vary(
    design: BanditDesign, original: BanditDesign, random: np.random.Generator
) -> dict[str, Any] | None:
    """The fields of a design near `design`, or None if it would be longer than `original`."""

    def nudge(value: float, start: float, bounds: tuple[float, float] | None) -> float:
        low, high = bounds or sorted((start / 2, start * 2))
        step = random.normal(0, (high - low) / 4) if random.random() < 0.5 else 0
        return float(np.clip(round(value + step, 2), low, high))

    is_listed = any(stage.shows for stage in original.stages)
    differs = any(changes.model_fields_set - {"carry"} for changes in original.conditions.values())
    if is_listed or differs or "criterion" in original.uses or not original.has_only_targets:
        raise InputError(
            f"`search` cannot vary design '{original.name}': it has shows, payoffs, drift, a "
            "criterion, or conditions that differ in more than carry. Compare yours with `power`."
        )
    bounds, fields = original.search, design.model_dump(exclude_unset=True)
    blocks = fields["blocks"] = int(np.ceil(nudge(design.blocks, original.blocks, bounds.blocks)))
    at_start = np.array([np.mean(stage.lengths) for stage in original.stages])
    low, high = bounds.stage_trials or (np.ceil(at_start / 2), at_start * 2)
    lengths = np.array([np.mean(stage.lengths) for stage in design.stages])
    lengths *= np.exp(random.normal(0, 0.25, len(lengths)))
    lengths = np.clip(lengths * original.n_trials / (blocks * lengths.sum()), low, high).astype(int)
    if blocks * lengths.sum() > original.n_trials:
        return None
    for stage, original_stage, length in zip(
        fields["stages"], original.stages, lengths.tolist(), strict=True
    ):
        # A range stays a range, so that people cannot count their way to a block's end.
        reach = min((original_stage.lengths[1] - original_stage.lengths[0]) // 2, length - 1)
        stage["trials"] = (length - reach, length + reach) if reach else length
    reward = fields.setdefault("reward", {})
    reward["bonus"] = nudge(design.reward.bonus, original.reward.bonus, bounds.bonus)
    if design.reward.kind == "normal":
        noise_sd = design.reward.noise_sd
        reward["noise_sd"] = nudge(noise_sd, original.reward.noise_sd, bounds.noise_sd)
    return fields
