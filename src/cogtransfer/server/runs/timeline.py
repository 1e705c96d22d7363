"""The order of one participant's screens, from the consent form to the completion code."""

import math
from collections.abc import Sequence
from urllib.parse import quote

from cogtransfer.core.designs.experiment import Experiment, Question
from cogtransfer.core.family import find_family
from cogtransfer.core.rule import START, Place, Stepper
from cogtransfer.server.runs.responses import Refused, StoredResponse
from cogtransfer.server.screens.base import BaseScreens
from cogtransfer.server.screens.screen import Fields, Screen, ScreenList, notice
from cogtransfer.server.screens.wording import bonus_rule, fill

READING_MINUTES = 4  # for the forms and instructions, in the time that consent states
PRACTICE, EXAMPLE = 1, 2  # each changes the seed, so that its trials are not the task's
PREVIEW_CODE = "PREVIEW"
CANNOT_GO_ON = "The study's software has changed, so this run cannot go on."
NEUTRAL_QUESTIONS = ("difficulty", "took_notes", "comments")  # they tell nothing of the task


class Timeline:
    """Issues one participant's screens from the task that was `drawn` for them at enrolment.

    A trial's screen is issued only when the rule has come to it, since a rule may skip trials.
    """

    def __init__(
        self, screens: BaseScreens, drawn: str | None, ending: Screen, session: int = 1
    ) -> None:
        self.screens, self.session, self._ending = screens, session, ending
        self._drawn = ScreenList().extended(drawn)
        self._trial_lines = [*self._drawn.indices_of(screens.kind), len(self._drawn.lines)]

    def opening(self, seed: int) -> list[Screen]:
        """The screens that depend on no choice, up to the first trial."""
        return [*_introduction(self.screens, seed, self.session), self._trial(START)]

    def leading_to(self, place: Place) -> list[Screen]:
        """The screens that follow a trial, when the rule has come to `place`."""
        before, coming = self._trial_lines[place.trial - 1 : place.trial + 1]
        between = map(self._drawn.at, range(before + 1, coming))
        is_over = coming == len(self._drawn.lines)
        return [*between, *(self._closing() if is_over else [self._trial(place)])]

    def count_after_opening(self) -> int:
        """How many screens follow the opening, if every trial is played."""
        return len(self._drawn.lines) - 1 + len(self._closing())

    def stepper(self, trial: Screen, last: StoredResponse) -> Stepper:
        """The rule, in an episode of this trial alone, after the response `last`."""
        place = Place(0, 0, last.presses, position_in(trial, last))
        if "place" in trial.hidden:  # practice has none, nor have the first release's trials
            if not self._drawn.lines:
                raise Refused(410, CANNOT_GO_ON)
            trial = self._drawn.at(self._trial_lines[trial.hidden["place"][0]])
        rule = find_family(self.screens.design.family).rule
        return Stepper(rule, self.screens.resume(trial), place)

    def _trial(self, place: Place) -> Screen:
        trial = self._drawn.at(self._trial_lines[place.trial])
        return trial._replace(hidden=trial.hidden | {"place": [place.trial, int(place.position)]})

    def _closing(self) -> list[Screen]:
        experiment = self.screens.experiment
        words, questions = experiment.words, experiment.questions or []
        debrief = fill(experiment.debrief or "", placeholders(self.screens))
        if self.session < len(experiment.sessions):  # nothing may give the study away yet
            debrief = words["more_sessions"]
            if self.screens.design.experiment.questions is None:
                questions = [asked for asked in questions if asked.name in NEUTRAL_QUESTIONS]
        form = _form(words["questions_title"], questions)
        return [*form, notice(words["debrief_title"], debrief), self._ending]


def position_in(trial: Screen, last: StoredResponse) -> int:
    """The position of the rule's place in this trial, after the response `last`."""
    if last.presses and last.cell is not None:
        return last.cell
    return int(trial.hidden["place"][1]) if "place" in trial.hidden else 0


def placeholders(screens: BaseScreens) -> Fields:
    """Values for the {names} in a study's texts."""
    experiment, words = screens.experiment, screens.experiment.words
    n_trials, deadline = screens.design.n_trials, {"seconds": (experiment.deadline_ms or 0) / 1000}
    per_trial = screens.seconds_per_trial + (experiment.feedback_ms + experiment.gap_ms) / 1000
    sessions = fill(words["sessions"], {"count": len(experiment.sessions)})
    shared = {
        "sessions": f"{sessions} " if experiment.later_sessions else "",
        "trials": n_trials,
        "minutes": 5 * math.ceil((READING_MINUTES + n_trials * per_trial / 60) / 5),
        "time": fill(words["time_limit" if experiment.deadline_ms else "no_time_limit"], deadline),
        "bonus": bonus_rule(experiment),
        "equipment": words["keyboard_needed"] if experiment.needs_keyboard else "",
        "pointing": "" if experiment.needs_keyboard else words["pointing"],
    }
    return shared | (deadline if experiment.deadline_ms else {}) | screens.placeholders()


def _introduction(screens: BaseScreens, seed: int, session: int) -> list[Screen]:
    """Consent, demographics, instructions, the quiz and practice."""
    experiment, words, values = screens.experiment, screens.experiment.words, placeholders(screens)
    consent = {"title": words["consent_title"], "text": fill(experiment.consent or "", values)}
    opening = [Screen("consent", consent, {})]
    if session == 1:
        opening += _form(words["demographics_title"], experiment.demographics or [])
    instructions_index = len(opening)
    if experiment.instructions:
        pages = [fill(page, values) for page in experiment.instructions]
        (example,) = screens.practice(1, seed ^ EXAMPLE)
        shown: Fields = {"title": words["instructions_title"], "pages": pages}
        shown["example"] = {"kind": example.kind, **example.shown} | screens.underway(example, 0, 0)
        opening.append(Screen("pages", shown, {}))
    if experiment.quiz:
        opening.append(_quiz(experiment, back_to=instructions_index))
    if experiment.practice_trials:
        opening.append(notice(words["practice_title"], fill(words[screens.practice_word], values)))
        for trial in screens.practice(experiment.practice_trials, seed ^ PRACTICE):
            opening.append(trial._replace(shown=trial.shown | {"practice": True}))
    start = "\n\n".join([*screens.session_news(session), fill(words["start"], values)])
    return [*opening, notice(words["start_title"], start)]


def _quiz(experiment: Experiment, back_to: int) -> Screen:
    """A wrong answer leads to the screen with the index `back_to`."""
    items = {f"quiz_{number}": item for number, item in enumerate(experiment.quiz or (), 1)}
    asked = [Question(name=name, text=i.text, options=i.options) for name, i in items.items()]
    (form,) = _form(experiment.words["quiz_title"], asked)
    targets = {name: item.answer for name, item in items.items()}
    hidden = {"targets": targets, "back_to": back_to, "attempts": experiment.quiz_attempts}
    return Screen("quiz", form.shown, hidden)


def _form(title: str, questions: Sequence[Question]) -> list[Screen]:
    asked = [question.model_dump() for question in questions]
    return [Screen("form", {"title": title, "questions": asked}, {})] if asked else []


def ending_for(experiment: Experiment, participant: str, code: str | None) -> Screen:
    """The last screen. Anyone may open a preview, so that has no code and no link."""
    if code is None:
        return Screen("end", {"code": PREVIEW_CODE, "redirect": None}, {})
    values = {"code": quote(code, ""), "participant": quote(participant, "")}
    redirect = experiment.redirect and fill(experiment.redirect, values)
    return Screen("end", {"code": code, "redirect": redirect}, {})
