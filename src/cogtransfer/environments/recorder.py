"""Turn an outside agent's play into the tables that people's choices come in."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
import polars as pl

from cogtransfer.engine.errors import InputError
from cogtransfer.engine.family import Session, find_family
from cogtransfer.environments.tasks import TaskEnvironment


class Recorder(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Keeps each finished episode as one participant, named `<name>-1`, `<name>-2` and so on."""

    def __init__(self, env: gymnasium.Env[Any, Any], name: str = "agent") -> None:
        super().__init__(env)
        if not isinstance(env.unwrapped, TaskEnvironment):
            raise InputError("Recorder wraps only cogtransfer's environments.")
        self._task, self._name = env.unwrapped, name
        self._runs: list[tuple[str, Session]] = []

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        result = super().step(action)
        if result[2]:
            finish = find_family(self._task.design.family).finish
            self._runs.append((self._task.condition, finish(self._task.session)))
        return result

    def table(self) -> pl.DataFrame:
        """The table that `fit` and `analyze` read."""
        if not self._runs:
            raise InputError("No episode has finished yet.")
        table = pl.concat(
            self._task.design.tabulate([f"{self._name}-{number}"], condition, [session])
            for number, (condition, session) in enumerate(self._runs, 1)
        )
        return table.insert_column(1, pl.lit(self._name).alias("model"))

    def contrasts(self) -> pl.DataFrame:
        """The design's contrasts over the finished episodes, with standard errors."""
        design = self._task.design
        means, variances = [], []
        for condition in design.condition_names:
            own = [design.measure(condition, run) for name, run in self._runs if name == condition]
            if len(own) < 2:
                raise InputError("Contrasts need two finished episodes in every condition.")
            scores = np.array(own) @ design.contrast_weights(condition).T
            means.append(scores.mean(axis=0))
            variances.append(scores.var(axis=0, ddof=1) / len(own))
        mean, error = np.sum(means, axis=0), np.sqrt(np.sum(variances, axis=0))
        return pl.DataFrame({"contrast": design.contrast_names, "mean": mean, "se": error})
