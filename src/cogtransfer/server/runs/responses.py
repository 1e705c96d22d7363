"""What is stored of each response, and the refusal of one that cannot be stored."""

from typing import Any, Literal, NamedTuple

from cogtransfer.core.designs.experiment import Exit

PLAYING, DECLINED, FAILED, FINISHED = "playing", "declined", "failed quiz", "finished"
CLOSING = "closing"  # the last trial is played, and only questions and the debrief remain


class StoredResponse(NamedTuple):
    """One response, and how far the run has come after it. The default is a run not yet begun.

    The fields are the database's columns.
    """

    number: int = 0
    step: int = 0  # the index of the screen that it answered
    answer: str = "null"  # as JSON
    rt_ms: float | None = None
    reward: float | None = None  # if it ended a trial, or paid anything
    panel: str | None = None  # with `visit`, where that reward goes on the admin page's curves
    visit: int | None = None
    next_step: int = 0  # the index of the screen to show now
    cell: int | None = None  # after an action, the position of the rule's place
    presses: int = 0  # actions so far in an unfinished trial
    points: float = 0.0
    failures: int = 0  # of the quiz
    status: str = PLAYING
    issued: str | None = None  # the screens that it led to, as a `ScreenList` writes them
    circumstances: str | None = None  # its `Device`, as JSON
    stored_at: float = 0.0  # seconds since 1970

    @property
    def is_missed(self) -> bool:
        """Whether the trial's deadline passed with no answer."""
        return self.number > 0 and self.answer == "null"

    @property
    def action(self) -> int | None:
        """The position of the action that a response to a trial took, unless it was missed."""
        return None if self.is_missed else int(self.answer)


class Refused(Exception):
    """A request that cannot be granted, with the HTTP status that says why, and any exit."""

    def __init__(
        self,
        status: int,
        message: str,
        exit: Exit | Literal["too_early"] | None = None,
        **details: Any,
    ) -> None:
        super().__init__(message)
        self.status, self.body = status, {"error": message, "exit": exit, **details}
