"""A design as a Gymnasium environment.

One episode is one participant's whole run, since transfer happens across its blocks.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.core.rule import Stepper, reward_of
from cogtransfer.files.designs import load_design

Observation = dict[str, Any]


class TaskEnvironment(gymnasium.Env[Observation, Any]):
    """Without a `condition`, each reset draws one, unless its options name one."""

    stepper: Stepper  # from the first reset on

    def __init__(
        self,
        design: str | Path | Design | Mapping[str, Any],
        condition: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode is not None:
            raise InputError(
                f"These environments draw nothing, so render_mode cannot be {render_mode!r}."
            )
        self.design = load_design(design)
        self.family = find_family(self.design.family)
        self._conditions = self.design.pick_conditions([condition] if condition else [])
        self.condition = ""
        space = self.family.require(self.family.observation_space, "Gymnasium")
        self.observation_space = space(self.design)
        n_actions = self.design.draw(self._conditions[0], 0).n_actions
        self.action_space = gymnasium.spaces.Discrete(n_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        named = (options or {}).get("condition")
        conditions = self.design.pick_conditions([named]) if named else self._conditions
        self.condition = conditions[self.np_random.integers(len(conditions))]
        episode = self.design.draw(self.condition, int(self.np_random.integers(2**63)))
        self.stepper = Stepper(self.family.rule, episode)
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not hasattr(self, "stepper") or self.stepper.is_over:
            raise gymnasium.error.ResetNeeded("The run is over, or has not begun. Call reset().")
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not an action of {self.action_space}.")
        stepper, rule, place = self.stepper, self.family.rule, self.stepper.place
        allowed = np.flatnonzero(stepper.allowed)
        if len(allowed) > 1 and action not in allowed:
            raise ValueError(f"Action {action} is not available now. Choose from {allowed}.")
        stepper.act(int(action if len(allowed) > 1 else allowed[0]))  # or else it is forced
        situation = rule.observe(stepper.episode, place)
        _, shown = rule.show(stepper.episode, place, stepper.place, situation, stepper.outcome)
        reward = reward_of(shown)
        return self._observe(), 0.0 if math.isnan(reward) else reward, stepper.is_over, False, {}

    def _observe(self) -> Observation:
        episode, place = self.stepper.episode, self.stepper.place
        if self.stepper.is_over:  # there is no next trial, so the last is shown as it ended
            place = place._replace(trial=place.trial - 1, step=1)
        if self.family.episodes.observation:
            return self.family.episodes.observation(
                self.design, episode, place, self.stepper.outcome
            )
        situation = self.family.rule.observe(episode, place)._asdict()
        return {name: value for name, value in situation.items() if name != "inputs"}
