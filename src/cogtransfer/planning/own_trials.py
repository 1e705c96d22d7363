"""Fitted people play their own trials again, and make a table like the one that they came from."""

import copy
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.engine.record import Record
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.family import find_family
from cogtransfer.core.inputs import input_columns
from cogtransfer.core.messages import first_few
from cogtransfer.core.model import FITTED, Model
from cogtransfer.core.rule import Episode
from cogtransfer.core.running.playing import play_episode
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import TRIALS_A_CHUNK
from cogtransfer.core.seeds import participant_seeds
from cogtransfer.core.table import Table
from cogtransfer.core.timed_models import deadline_of
from cogtransfer.core.times import NO_TIMES
from cogtransfer.files.parameters.assignments import assign
from cogtransfer.planning.simulation import Part, Totals, time_columns, with_times

TASK_COLUMNS = "session|condition|block|stage|trial|intended"  # columns of the task, in any family
NUMERIC_COLUMNS = ("n_options", "forced", "notice", "correct_choice", "chance_reward")


class Player(NamedTuple):
    person: int
    model: Model
    values: Floats
    episode: Episode
    seed: int
    rows: Flags | None  # those of the person's that are kept, if the values are one session's
    deadlines: Floats


class OwnTrials(Totals):
    """Each model plays the trials of each person in its population."""

    def __init__(
        self, data: Dataset, models: Sequence[Model], conditions: Sequence[str], seed: int
    ) -> None:
        has_times = any(model.has_times for model in models)
        has_deadlines = has_times and bool(np.isfinite(data.deadlines).any())
        super().__init__(time_columns=time_columns(models, has_deadlines))
        self.data = data
        self.hooks = data.family.require(
            data.family.analysis.playable, "playing a table's own trials"
        )
        self.inputs = list(dict.fromkeys(name for agent in models for name in input_columns(agent)))
        self.numbers = {name.lower() for agent in models for name in agent.inputs}
        known = dict.fromkeys(person.condition for person in data.people if person.condition)
        require_known(data.table.source, "condition", conditions, list(known))
        wanted = {
            person.name: index
            for index, person in enumerate(data.people)
            if not conditions or person.condition in conditions
        }
        episodes, self.method = self.hooks.own_trials(data, seed)
        able = {name: index for name, index in wanted.items() if episodes[index] is not None}
        self.warnings = self._check_unable(
            [name for name in wanted if name not in able], len(wanted)
        )
        self.players: list[Player] = []
        for model in models:
            as_seen = (
                self.hooks.own_trials(data.seen_by(model), seed)[0] if model.inputs else episodes
            )
            self._enrol(model, able, as_seen, seed)

    def _check_unable(self, names: Sequence[str], everyone: int) -> list[str]:
        """A warning about people whose trials cannot be played. If nobody's can, an error."""
        source = self.data.table.source
        remedy = f"{self.hooks.remedy} A design can be played without that."
        if len(names) == everyone:
            raise InputError(f"{source} does not tell enough to play anyone's trials. {remedy}")
        lacking, people = set(names), self.data.people
        others = {person.condition for person in people if person.name not in lacking}
        whole = {person.condition for person in people if person.condition} - others
        groups = f", including all of {', '.join(sorted(whole))}" if whole else ""
        problem = (
            f"{len(names):,} of {everyone:,} participants did not play "
            f"({first_few(names)}{groups}), since {source} does not tell enough of their trials. "
            f"{remedy}"
        )
        return [problem] if names else []

    def _enrol(
        self, model: Model, able: dict[str, int], episodes: Sequence[Any], seed: int
    ) -> None:
        assert model.population
        source, people = model.population.source, self.data.people
        fitted, lacking = assign(self.data, model)
        unable = {person.name for person in people} - able.keys()
        fitted = [assignment for assignment in fitted if people[assignment.person].name in able]
        if not fitted:
            raise InputError(
                f"{source} has no fit of {model.name} for anyone who can play, such as "
                f"'{next(iter(able))}'. Give it the same IDs as {self.data.table.source}."
            )
        if absent := [name for name in lacking if name not in unable]:
            self.warnings.append(
                f"{model.name}: {source} has no fit for {first_few(absent)}, who did not play."
            )
        for index, _, values, rows in fitted:
            # By name, so that a person's choices do not depend on who else is in the table.
            choices = participant_seeds(seed, people[index].name, 0).choices
            deadlines = self.data.trial_deadlines[index] if model.has_times else NO_TIMES.deadlines
            self.players.append(
                Player(index, model, values, episodes[index], choices, rows, deadlines)
            )

    def choices(self, runner: Runner) -> Iterator[pl.DataFrame]:
        """The table in parts, so that it need not fit in memory."""
        return self.tally(self._parts(runner))

    def _parts(self, runner: Runner) -> Iterator[Part]:
        data, players, task = self.data, self.players, self._task_columns()
        starts = np.cumsum([0, *(len(person.answered) for person in data.people)])
        size = max(1, TRIALS_A_CHUNK * len(data.people) // len(task))
        chunks = [players[first : first + size] for first in range(0, len(players), size)]
        played = chain.from_iterable(runner.map(_play, chunks, "Simulating", keep=False))
        for player, (episode, record) in zip(players, played, strict=True):
            index, model, values, _, _, session, _ = player
            person = data.people[index]
            who = {"participant": f"{model.name}-{person.name}", "model": model.name}
            who[FITTED] = person.name
            rows, columns = self.hooks.rewrite(data, person, episode)
            table = task[starts[index] + rows].with_columns(**columns)
            table = table.select(
                *(pl.lit(cell).alias(name) for name, cell in who.items()), pl.all()
            )
            if model.has_times:
                seconds = record.timing.seconds
                if len(seconds) < len(rows):  # the person's missed trials have rows too
                    seconds = np.full(len(rows), np.nan)
                    seconds[person.answered[rows]] = record.timing.seconds
                deadlines = data.deadlines[starts[index] + rows].clip(max=deadline_of(model))
                table = with_times(table, seconds, deadlines)
            if session is not None:
                table = table.filter(session[rows])
                who["session"] = table["session"][0]
            drawn = pl.DataFrame([who | dict(zip(model.names, values.tolist(), strict=True))])
            timeouts = data.family.episodes.count_timeouts(episode)
            yield Part(table, drawn, bool(record.capped[0]), timeouts)
        self.warnings += self._column_notes([*table.columns, *self.time_columns])

    def _task_columns(self) -> pl.DataFrame:
        """The table's columns that the simulated people share with the real ones."""
        table, kept = self.data.table, re.compile(f"{TASK_COLUMNS}|{self.hooks.task_columns}")
        columns = {
            name: _typed(table, name) for name in filter(kept.fullmatch, table.frame.columns)
        }
        columns |= {name: table.integers(name) for name in ("block", "trial") if name in table}
        inputs = [name for name in self.inputs if name in table and name not in columns]
        columns |= {
            name: table.numbers(name) if name in self.numbers else table.labels(name)
            for name in inputs
        }
        return pl.DataFrame(columns)

    def _column_notes(self, written: Sequence[str]) -> Iterator[str]:
        if left := [name for name in self.data.table.frame.columns if name not in written]:
            yield f"Columns left out, as they may tell of the real choices: {', '.join(left)}."
        if real := [name for name in self.inputs if not re.fullmatch(TASK_COLUMNS, name)]:
            yield f"The models' inputs are still the real people's: {', '.join(real)}."


def _typed(table: Table, column: str) -> pl.Series:
    """A column as the table has it, except that a text file's numbers become numbers."""
    cells, labels = table.frame[column], table.labels(column)
    if not isinstance(cells.dtype, pl.String | pl.Categorical):
        return cells
    if column in NUMERIC_COLUMNS:
        for kind in (pl.Int64, pl.Float64):
            if (numbers := labels.cast(kind, strict=False)).count() == labels.count():
                return numbers
    return labels


def _play(players: Sequence[Player]) -> list[tuple[Episode, Record]]:
    """Each player's finished episode, and the record of its run."""
    played = []
    for _, model, values, unplayed, seed, _, deadlines in players:
        episode = copy.deepcopy(unplayed)  # other models play it too
        record = play_episode(model, values, episode, seed, deadlines=deadlines)
        played.append((find_family(model.family).episodes.finish(episode), record))
    return played
