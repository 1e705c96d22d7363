"""Turn an outside agent's play into the tables that people's choices come in."""

import warnings
from typing import Any, NamedTuple, SupportsFloat

import gymnasium
import numpy as np
import polars as pl

from cogtransfer.engine.errors import InputError
from cogtransfer.engine.family import Session, find_family
from cogtransfer.environments.tasks import TaskEnvironment


class _Run(NamedTuple):
    condition: str
    session: Session
    steps: int
    finished: bool


class Recorder(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Keeps each episode that ends as one participant, named `<name>-1`, `<name>-2` and so on.

    Put it outside any wrapper that truncates episodes, or it cannot see them end.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], name: str = "agent") -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, name=name)
        super().__init__(env)
        if not isinstance(env.unwrapped, TaskEnvironment):
            raise InputError("Recorder wraps only cogtransfer's environments.")
        self._task, self._name = env.unwrapped, name
        self._runs: list[_Run] = []
        self._last_kept: Session = None

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        _, _, terminated, truncated, _ = result = super().step(action)
        if terminated or truncated:
            task = self._task
            if task.session is self._last_kept:  # the agent played on after a truncation
                self._runs.pop()
            played = find_family(task.design.family).finish(task.session)
            self._runs.append(_Run(task.condition, played, task.steps, terminated))
            self._last_kept = task.session
        return result

    def table(self) -> pl.DataFrame:
        """The table that `fit` and `analyze` read. A truncated episode is an unfinished run."""
        if not self._runs:
            raise InputError("No episode has finished yet.")
        table = pl.concat(
            self._task.design.tabulate(
                [f"{self._name}-{number}"], run.condition, [run.session]
            ).head(run.steps)  # in either family, a step is a row
            for number, run in enumerate(self._runs, 1)
        )
        return table.insert_column(1, pl.lit(self._name).alias("model"))

    def contrasts(self) -> pl.DataFrame:
        """The design's contrasts over the finished episodes, with standard errors."""
        design, runs = self._task.design, [run for run in self._runs if run.finished]
        if cut := len(self._runs) - len(runs):
            message = f"The contrasts leave out {cut} of {len(self._runs)} episodes as truncated."
            warnings.warn(message, stacklevel=2)
        means, variances = [], []
        for condition in design.condition_names:
            own = [design.measure(condition, r.session) for r in runs if r.condition == condition]
            if len(own) < 2:
                raise InputError("Contrasts need two finished episodes in every condition.")
            scores = np.array(own) @ design.contrast_weights(condition).T
            means.append(scores.mean(axis=0))
            variances.append(scores.var(axis=0, ddof=1) / len(own))
        mean, error = np.sum(means, axis=0), np.sqrt(np.sum(variances, axis=0))
        return pl.DataFrame({"contrast": design.contrast_names, "mean": mean, "se": error})
