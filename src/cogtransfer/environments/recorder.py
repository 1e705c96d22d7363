"""Turn an outside agent's play into the tables that people's choices come in."""

import warnings
from typing import Any, NamedTuple, SupportsFloat

import gymnasium
import numpy as np
import polars as pl

from cogtransfer.core.designs.contrasts import Chance
from cogtransfer.core.errors import InputError
from cogtransfer.core.rule import Episode, Stepper
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import guess_many
from cogtransfer.environments.tasks import TaskEnvironment

GUESSERS = 1000  # in each condition


class _Run(NamedTuple):
    condition: str
    episode: Episode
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
        self._last_kept: Stepper | None = None

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        _, _, terminated, truncated, _ = result = super().step(action)
        if terminated or truncated:
            task, stepper = self._task, self._task.stepper
            if stepper is self._last_kept:  # the agent played on after a truncation
                self._runs.pop()
            played = task.family.episodes.finish(stepper.episode)
            self._runs.append(_Run(task.condition, played, stepper.place.row, terminated))
            self._last_kept = stepper
        return result

    def table(self) -> pl.DataFrame:
        """The table that `fit` and `analyze` read. A truncated episode is an unfinished run."""
        if not self._runs:
            raise InputError("No episode has finished yet.")
        parts, task = [], self._task
        for number, run in enumerate(self._runs, 1):
            name = f"{self._name}-{number}"
            rows = task.family.tabulate(task.design, [name], run.condition, [run.episode])
            parts.append(rows.head(run.steps))
        table = pl.concat(parts)
        return table.insert_column(1, pl.lit(self._name).alias("model"))

    def contrasts(self) -> pl.DataFrame:
        """The design's contrasts over the finished episodes, with standard errors.

        As in `analyze`, each is measured from chance unless it states a value to test against.
        """
        design, runs = self._task.design, [run for run in self._runs if run.finished]
        if cut := len(self._runs) - len(runs):
            message = f"The contrasts leave out {cut} of {len(self._runs)} episodes as truncated."
            warnings.warn(message, stacklevel=2)
        measure = self._task.family.require(self._task.family.measure, "contrasts")
        means, variances = [], []
        for condition in design.condition_names:
            measured = [
                measure(design, condition, run.episode)
                for run in runs
                if run.condition == condition
            ]
            if len(measured) < 2:
                raise InputError("Contrasts need two finished episodes in every condition.")
            scores = design.contrast_scores(condition, np.array(measured))
            means.append(scores.mean(axis=0))
            variances.append(scores.var(axis=0, ddof=1) / len(measured))
        mean, error = np.sum(means, axis=0), np.sqrt(np.sum(variances, axis=0))
        guessed = guess_many(Runner(), design, GUESSERS)
        weights = np.array([design.contrast_weights(name) for name in design.condition_names])
        for index, against in enumerate(design.baselines):
            if against is None:
                mean[index] -= Chance.of(guessed, weights[:, index]).value
        return pl.DataFrame({"contrast": design.contrast_names, "mean": mean, "se": error})
