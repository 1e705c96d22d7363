"""The `[experiment]` section of a design: what participants are told, asked and paid."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from cogtransfer.core.designs.sections import Count, Label, Section
from cogtransfer.core.errors import InputError, require_distinct, require_known

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50_000)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
AnyCase = Annotated[Line, StringConstraints(to_lower=True)]
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Link = Annotated[str, StringConstraints(pattern=r"^https?://\S+$", max_length=2000)]
# As in de, pt-BR, zh-Hant or ar-EG: a language, and perhaps its script and region.
Language = Annotated[
    str, StringConstraints(pattern=r"^[a-z]{2,3}(-[A-Z][a-z]{3})?(-([A-Z]{2}|[0-9]{3}))?$")
]
Exit = Literal["declined", "failed_quiz", "full", "no_keyboard", "not_due"]


class Question(Section):
    """With `options` it is a choice, with `range` a whole number, and otherwise free text."""

    name: Name  # its column in the table of participants
    text: Line
    options: list[Line] = Field(default=[], max_length=300)
    range: tuple[int, int] | None = None
    required: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct("option", self.options)
        if self.range and self.options:
            raise InputError(f"Question '{self.name}' has options and a range. Keep one.")
        if self.range and self.range[0] > self.range[1]:
            raise InputError(f"Question '{self.name}': a range must run from lowest to highest.")
        return self


class QuizItem(Section):
    text: Line
    options: list[Line] = Field(min_length=2, max_length=20)
    answer: Line

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct("option", self.options)
        require_known("The quiz", "answer", [self.answer], self.options)
        return self


class Bonus(Section):
    """Pays `per_point` for each point beyond `above`, up to `most`."""

    per_point: float = Field(gt=0, le=1e6)
    above: float = 0
    most: float | None = Field(default=None, gt=0)
    currency: Label = "$"

    def amount(self, points: float) -> float:
        """In decimal arithmetic, so that half a cent always goes to the participant."""
        beyond = max(Decimal(0), Decimal(str(points)) - Decimal(str(self.above)))
        earned = beyond * Decimal(str(self.per_point))
        cents = 100 * min(earned, Decimal(str(self.most or earned)))
        return float(cents.to_integral_value(ROUND_HALF_UP) / 100)


class Session(Section):
    """A visit after the first."""

    after_hours: float = Field(default=0, ge=0, le=100_000)  # from the end of the one before
    completion_code: Label | None = None  # left out, each person gets their own
    new_stimuli: bool = False  # otherwise a person keeps their stimuli

    def opens_at(self, before_ended_at: float) -> float:
        """When it opens. Both times are in seconds since 1970."""
        return before_ended_at + 3600 * self.after_hours


class Experiment(Section):
    """Texts and settings of the browser experiment. A text left out is written for the design.

    A family with settings of its own, or other defaults, gives its design a subclass of this.
    """

    title: Line | None = None
    consent: Text | None = None
    demographics: list[Question] | None = Field(default=None, max_length=50)
    instructions: list[Text] | None = Field(default=None, max_length=50)  # one for each page
    quiz: list[QuizItem] | None = Field(default=None, max_length=50)
    questions: list[Question] | None = Field(default=None, max_length=50)
    debrief: Text | None = None
    words: dict[Name, Line] = {}  # buttons, notices and other short texts
    language: Language = "en"
    labels: dict[AnyCase, Label] = Field(default={}, max_length=5000)  # by stimulus
    pictures: dict[AnyCase, Line] = Field(default={}, max_length=200)  # each stimulus's file

    quiz_attempts: int = Field(default=10, ge=1, le=100)
    practice_trials: int = Field(default=4, ge=0, le=100)
    feedback_ms: int = Field(default=1000, ge=0, le=60_000)
    gap_ms: int = Field(default=250, ge=0, le=60_000)  # the blank between trials
    deadline_ms: int | None = Field(default=None, ge=100, le=600_000)  # for each action
    needs_keyboard: bool = False  # otherwise touch and the mouse work too

    bonus: Bonus | None = None
    completion_code: Label | None = None  # left out, each person gets their own
    exit_codes: dict[Exit, Label] = {}  # for those who do not finish
    redirect: Link | None = None
    later_sessions: list[Session] = Field(default=[], max_length=20)

    allocation: Literal["equal", "shares"] = "equal"
    dropout_minutes: float = Field(default=20, gt=0, le=100_000)
    most_participants: Count | None = None

    @property
    def sessions(self) -> list[Session]:
        return [Session(completion_code=self.completion_code), *self.later_sessions]

    @property
    def all_questions(self) -> list[Question]:
        return [*(self.demographics or ()), *(self.questions or ())]

    @property
    def is_english(self) -> bool:
        return self.language.partition("-")[0] == "en"

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct("question", [question.name for question in self.all_questions])
        for session in self.sessions:
            if session.completion_code in self.exit_codes.values():
                raise InputError(
                    f"exit_codes has the completion code {session.completion_code}, but anyone "
                    "can read an exit's code. Give it another."
                )
        has_several_codes = self.exit_codes or self.later_sessions
        if has_several_codes and self.redirect and "{code}" not in self.redirect:
            raise InputError(
                "With exit_codes or later_sessions, redirect must have {code} in place of a code."
            )
        return self
