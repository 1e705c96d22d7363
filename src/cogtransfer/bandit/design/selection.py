"""The trials to which a contrast's cell is narrowed by its `options` and `cues`."""

from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.design.generate.arrays import Displays
from cogtransfer.bandit.task import Episode
from cogtransfer.core.arrays import Flags


class Selection(NamedTuple):
    """The trials that offer all these features, and show a cue from each of these groups."""

    features: tuple[int, ...] = ()
    cues: tuple[tuple[int, ...], ...] = ()

    def of(self, trials: Episode | Displays) -> Flags:
        """Whether each of these trials, or kinds of trial, is selected."""
        is_selected = np.ones(len(trials.stage), np.bool_)
        for feature in self.features:
            is_selected &= ((trials.features == feature).any(axis=2) & trials.available).any(axis=1)
        for group in self.cues:
            is_selected &= (trials.cues[:, :, None] == np.array(group)).any(axis=(1, 2))
        return is_selected
