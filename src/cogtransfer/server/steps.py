"""The steps of a run, and what is stored of each response.

A run's steps are written out in full when it starts, so what a person saw never depends on later
code. Their fields are a stored format: add to them, but do not rename.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import polars as pl

from cogtransfer.engine.experiment import Experiment
from cogtransfer.engine.family import Session

Fields = dict[str, Any]

PLAYING, DECLINED, FAILED, FINISHED = "playing", "declined", "failed quiz", "finished"


class Step(NamedTuple):
    """One screen. Only `shown` ever leaves the server."""

    kind: str  # consent, form, pages, quiz, choice, walk or end
    shown: Fields
    hidden: Fields


class Entry(NamedTuple):
    """One response, and the participant's place after it. The default is a run not yet begun."""

    number: int = 0
    step: int = 0  # the one answered
    answer: str = "null"  # as JSON
    rt_ms: float | None = None
    reward: float | None = None  # if it ended a trial
    panel: str | None = None  # with `visit`, where that trial goes on the learning curves
    visit: int | None = None
    next_step: int = 0
    cell: int | None = None
    presses: int = 0  # so far in an unfinished walk
    points: float = 0.0
    failures: int = 0  # of the quiz
    status: str = PLAYING


class Script:
    """A run's steps, one a line. They stay text until needed, which keeps a loaded run small."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")

    @staticmethod
    def write(steps: Iterable[Step]) -> str:
        return "\n".join(json.dumps(step, separators=(",", ":")) for step in steps)

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, index: int) -> Step:
        return Step(*json.loads(self._lines[index]))


Played = Sequence[tuple[Step, Sequence[Entry]]]  # the scored trials, each with its responses


class Task(Protocol):
    """What a family adds to the path that every participant takes."""

    experiment: Experiment  # with every text filled in
    facts: Fields  # for the {names} in texts
    notes: list[str]  # for the researcher, when serving starts
    seconds_a_trial: float
    practice_word: str

    def example(self, seed: int) -> Step:
        """A trial to picture in the instructions."""

    def practice(self, seed: int) -> list[Step]: ...

    def trials(self, condition: str, seed: int) -> list[Step]: ...

    def table(self, name: str, condition: str, played: Played) -> pl.DataFrame:
        """One participant's rows in the family's table format."""

    def session(self, condition: str, seed: int, trials: Sequence[Step]) -> Session:
        """The same trials, for a model to play."""

    def answers(self, played: Session) -> list[tuple[list[int], float]]:
        """What a model answered in each trial, and the reward that it got."""


class Refused(Exception):
    """A request that cannot be granted, with the HTTP status that says why."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def notice(title: str, text: str) -> Step:
    return Step("pages", {"title": title, "pages": [text]}, {})


def is_scored(step: Step) -> bool:
    return "panel" in step.hidden


def pick(answer: object, count: int) -> int:
    """An answer that must be the place of one of `count` keys."""
    if type(answer) is not int or not 0 <= answer < count:
        raise Refused(422, f"The answer must be a whole number from 0 to {count - 1}.")
    return answer
