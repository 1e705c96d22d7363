"""The screens of a run, and what is stored of each response.

Each screen is stored as it is issued, so the record of what a person saw never depends on later
code. Their fields are a stored format: add to them, but do not rename.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from cogtransfer.core.experiment import Exit, Experiment
from cogtransfer.core.rule import Episode, count_trials

Fields = dict[str, Any]

PLAYING, DECLINED, FAILED, FINISHED = "playing", "declined", "failed quiz", "finished"
CLOSING = "closing"  # the last trial is played, and only questions and the debrief remain


class Step(NamedTuple):
    """One screen. Only `shown` ever leaves the server."""

    kind: str  # consent, form, pages, quiz, end, or a family's kind of trial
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
    cell: int | None = None  # after an action, the position of its place
    presses: int = 0  # actions so far in an unfinished trial
    points: float = 0.0
    failures: int = 0  # of the quiz
    status: str = PLAYING
    issued: str | None = None  # the screens that this response led to, as lines of a script
    circumstances: str | None = None  # the device and window, as JSON
    stored_at: float = 0.0  # seconds since 1970

    @property
    def is_missed(self) -> bool:
        """Whether the trial's deadline passed with no answer."""
        return self.number > 0 and self.answer == "null"


class Script(NamedTuple):
    """A run's screens so far, one a line. They stay text until needed, which keeps a run small."""

    lines: tuple[str, ...] = ()

    @staticmethod
    def write(steps: Iterable[Step]) -> str:
        return "\n".join(json.dumps(step, separators=(",", ":")) for step in steps)

    def extended(self, *texts: str | None) -> "Script":
        return Script((*self.lines, *(line for text in texts if text for line in text.split("\n"))))

    def step(self, index: int) -> Step:
        return Step(*json.loads(self.lines[index]))

    def find(self, kind: str) -> list[int]:
        """The places of the screens of one kind."""
        start = f"[{json.dumps(kind)},"
        return [index for index, line in enumerate(self.lines) if line.startswith(start)]

    def has_trial_from(self, start: int) -> bool:
        return any(is_scored(self.step(index)) for index in range(start, len(self.lines)))


class Deal(NamedTuple):
    """One participant's task."""

    episode: Episode  # it pays what the screens show
    trial: Callable[[int], Step]
    # The screens between two trials. After the last, the second is the number of trials.
    between: Callable[[int, int], list[Step]] = lambda ended, coming: []
    lasting: Fields = {}  # what the person keeps for their next session

    def steps(self) -> list[Step]:
        """Every trial that may be played, and the screens between them."""
        return [
            step
            for index in range(count_trials(self.episode))
            for step in (self.trial(index), *self.between(index, index + 1))
        ]


class Screens(ABC):
    """What a family adds to the path that every participant takes."""

    kind: str  # of its trials' screens
    experiment: Experiment  # with every text filled in
    facts: Fields  # for the {names} in texts
    notes: list[str]  # for the researcher, when serving starts
    for_the_page: Fields = {}  # the family's own settings
    unlabelled: Sequence[str] = ()  # the design's names that participants read as they stand
    seconds_a_trial: float
    practice_word: str
    shows_points = True  # as they add up. A running total would give hidden outcomes away
    chosen_columns: Sequence[str] = ()  # those of its table that a missed trial leaves empty

    @abstractmethod
    def practice(self, count: int, seed: int) -> list[Step]:
        """Trials that teach the keys, and nothing about the task."""

    @abstractmethod
    def deal(
        self, condition: str, seed: int, session: int = 1, lasting: Fields | None = None
    ) -> Deal:
        """`lasting` is that of the person's deal in the session before."""

    @abstractmethod
    def restore(self, trials: Sequence[Step]) -> Episode:
        """An unplayed episode of just these stored trials, for the rule and the table."""

    def resume(self, trial: Step) -> Episode:
        """An episode of one trial that is being played. The rule may skip trials after it."""
        return self.restore([trial])

    def news(self, session: int) -> list[str]:
        """What a person is told has changed since the session before."""
        return []

    def check_new_study(self) -> None:  # noqa: B027
        """Refuse what is a mistake in a design, but no reason to stop a study that has begun."""

    def underway(self, trial: Step, last: Entry) -> Fields:
        """What the page needs to go on with a trial, after the response `last`."""
        return {}

    def feedback(self, trial: Step, entry: Entry) -> Fields:
        """What the page is told of the trial that `entry` ended. A hidden reward is None."""
        screen = {"kind": trial.kind, **trial.shown, "cell": entry.cell}
        return {"screen": screen, "reward": entry.reward}

    def seen(self, trial: Step, entry: Entry) -> dict[str, str | None]:
        """Further columns for a response's row in the table."""
        return {}


class Refused(Exception):
    """A request that cannot be granted, with the HTTP status that says why, and any exit."""

    def __init__(
        self,
        status: int,
        message: str,
        exit: Exit | Literal["too_early"] | None = None,
        **more: Any,
    ) -> None:
        super().__init__(message)
        self.status, self.for_the_page = status, {"error": message, "exit": exit, **more}


def notice(title: str, text: str) -> Step:
    return Step("pages", {"title": title, "pages": [text]}, {})


def is_scored(step: Step) -> bool:
    return "panel" in step.hidden


def pick(answer: object, count: int) -> int:
    """An answer that must be the place of one of `count` keys."""
    if type(answer) is not int or not 0 <= answer < count:
        raise Refused(422, f"The answer must be a whole number from 0 to {count - 1}.")
    return answer
