"""Neighbouring designs, for a design search: the same trials, shared out anew among the stages."""

from typing import Any

import numpy as np

from cogtransfer.multistep.design.design_file import MultistepDesign
from cogtransfer.plugin import InputError


def vary(
    design: MultistepDesign, original: MultistepDesign, random: np.random.Generator
) -> dict[str, Any] | None:
    """Each stage keeps from half to double its length. None if that is longer than `original`."""
    if len(original.stages) == 1:
        raise InputError(
            f"`search` moves trials between stages, and design '{original.name}' has one. Compare "
            "variants of your own with `power`."
        )
    at_start, now = (np.array([stage.trials for stage in of.stages]) for of in (original, design))
    shares = now * np.exp(random.normal(0, 0.4, len(now)))
    wanted = (shares * original.n_trials / shares.sum()).round()
    lengths = np.clip(wanted, np.ceil(at_start / 2), 2 * at_start).astype(int)
    fields = design.model_dump(exclude_unset=True)
    for stage, length in zip(fields["stages"], lengths.tolist(), strict=True):
        stage["trials"] = length
    return fields if lengths.sum() <= original.n_trials else None
