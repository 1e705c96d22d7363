"""One participant's path, from the consent form to the completion code."""

import math
from collections.abc import Sequence
from urllib.parse import quote

from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.experiment import Question
from cogtransfer.core.family import find_family
from cogtransfer.core.rule import START, Place, Stepper
from cogtransfer.server.screens.screen import (
    Entry,
    Fields,
    Refused,
    Screens,
    Script,
    Step,
    notice,
)
from cogtransfer.server.screens.wording import bonus_rule, fill

MOST_TRIALS_SERVED = 5000
READING_MINUTES = 4  # for the forms and instructions, in the time that consent states
PRACTICE, EXAMPLE = 1, 2  # each changes the seed, so that its trials are not the task's
PREVIEW_CODE = "PREVIEW"
CANNOT_GO_ON = "The study's software has changed, so this run cannot go on."
NEUTRAL_QUESTIONS = ("difficulty", "took_notes", "comments")  # they tell nothing of the task


def screens_of(design: Design) -> Screens:
    """Refuses, by name, a design that a page cannot show."""
    family = find_family(design.family)
    make = family.require(family.screens, "running in a browser")
    try:
        if design.n_trials > MOST_TRIALS_SERVED:
            raise InputError(
                f"It has {design.n_trials:,} trials, and the limit is {MOST_TRIALS_SERVED:,}."
            )
        screens: Screens = make(design)
    except InputError as error:
        raise InputError(f"Design '{design.name}' cannot be served. {error}") from None
    return screens


class Course:
    """Issues one participant's screens from those that were `dealt` to them at enrolment.

    Each trial's is issued once the task has stepped to it.
    """

    def __init__(
        self, design: Design, screens: Screens, dealt: str | None, ending: Step, session: int = 1
    ) -> None:
        self.screens, self.session, self._design, self._ending = screens, session, design, ending
        self._dealt = Script().extended(dealt)
        self._trial_lines = [*self._dealt.find(screens.kind), len(self._dealt.lines)]

    def opening(self, seed: int) -> list[Step]:
        """The screens that depend on no choice, up to the first trial."""
        return [*_introduction(self._design, self.screens, seed, self.session), self._trial(START)]

    def leading_to(self, place: Place) -> list[Step]:
        """The screens that follow a trial, when the task has come to `place`."""
        before, coming = self._trial_lines[place.trial - 1 : place.trial + 1]
        between = map(self._dealt.step, range(before + 1, coming))
        is_over = coming == len(self._dealt.lines)
        return [*between, *(self._closing() if is_over else [self._trial(place)])]

    def count_later(self) -> int:
        """How many screens follow the opening, if every trial is played."""
        return len(self._dealt.lines) - 1 + len(self._closing())

    def stepper(self, trial: Step, last: Entry) -> Stepper:
        """This trial alone, as number 0, after the response `last`."""
        position = 0
        if "place" in trial.hidden:  # practice has none, nor have the first release's trials
            if not self._dealt.lines:
                raise Refused(410, CANNOT_GO_ON)
            index, position = trial.hidden["place"]
            trial = self._dealt.step(self._trial_lines[index])
        if last.presses and last.cell is not None:
            position = last.cell
        rule = find_family(self._design.family).rule
        return Stepper(rule, self.screens.resume(trial), Place(0, 0, last.presses, position))

    def _trial(self, place: Place) -> Step:
        step = self._dealt.step(self._trial_lines[place.trial])
        return step._replace(hidden=step.hidden | {"place": [place.trial, int(place.position)]})

    def _closing(self) -> list[Step]:
        experiment, facts = self.screens.experiment, _facts(self._design, self.screens)
        words, questions = experiment.words, experiment.questions
        last = notice(words["debrief_title"], fill(experiment.debrief or "", facts))
        if self.session < len(experiment.sessions):  # nothing may give the study away yet
            last = notice(words["debrief_title"], words["more_sessions"])
            if self._design.experiment.questions is None:
                questions = [each for each in questions or () if each.name in NEUTRAL_QUESTIONS]
        return [*_form(words["questions_title"], questions), last, self._ending]


def _facts(design: Design, screens: Screens) -> Fields:
    experiment, words = screens.experiment, screens.experiment.words
    seconds = screens.seconds_a_trial + (experiment.feedback_ms + experiment.gap_ms) / 1000
    sessions = fill(words["sessions"], {"count": len(experiment.sessions)})
    return screens.facts | {
        "sessions": f"{sessions} " if experiment.later_sessions else "",
        "trials": design.n_trials,
        "minutes": 5 * math.ceil((READING_MINUTES + design.n_trials * seconds / 60) / 5),
        "bonus": bonus_rule(experiment),
        "equipment": words["keyboard_needed"] if experiment.needs_keyboard else "",
        "pointing": "" if experiment.needs_keyboard else words["pointing"],
    }


def _introduction(design: Design, screens: Screens, seed: int, session: int) -> list[Step]:
    """Consent, demographics, instructions, the quiz and practice."""
    experiment, words, facts = screens.experiment, screens.experiment.words, _facts(design, screens)
    consent = {"title": words["consent_title"], "text": fill(experiment.consent or "", facts)}
    steps = [Step("consent", consent, {})]
    steps += _form(words["demographics_title"], experiment.demographics if session == 1 else ())
    reading = len(steps)
    if experiment.instructions:
        pages = [fill(page, facts) for page in experiment.instructions]
        (picture,) = screens.practice(1, seed ^ EXAMPLE)
        example = {"kind": picture.kind, **picture.shown}
        shown = {"title": words["instructions_title"], "pages": pages, "example": example}
        steps.append(Step("pages", shown, {}))
    if experiment.quiz:
        items = {f"quiz_{number}": item for number, item in enumerate(experiment.quiz, 1)}
        asked = [Question(name=name, text=i.text, options=i.options) for name, i in items.items()]
        hidden = {
            "targets": {name: item.answer for name, item in items.items()},
            "back_to": reading,
            "attempts": experiment.quiz_attempts,
        }
        steps.append(Step("quiz", _form(words["quiz_title"], asked)[0].shown, hidden))
    if experiment.practice_trials:
        steps.append(notice(words["practice_title"], fill(words[screens.practice_word], facts)))
        for step in screens.practice(experiment.practice_trials, seed ^ PRACTICE):
            steps.append(step._replace(shown=step.shown | {"practice": True}))
    start = "\n\n".join([*screens.news(session), fill(words["start"], facts)])
    return [*steps, notice(words["start_title"], start)]


def _form(title: str, questions: Sequence[Question] | None) -> list[Step]:
    asked = [question.model_dump() for question in questions or ()]
    return [Step("form", {"title": title, "questions": asked}, {})] if asked else []


def ending_for(design: Design, participant: str, code: str | None) -> Step:
    """The last screen. Anyone may open a preview, so that has no code and no link."""
    if code is None:
        return Step("end", {"code": PREVIEW_CODE, "redirect": None}, {})
    link, values = design.experiment.redirect, {"code": code, "participant": participant}
    redirect = link and fill(link, {name: quote(value, "") for name, value in values.items()})
    return Step("end", {"code": code, "redirect": redirect}, {})
