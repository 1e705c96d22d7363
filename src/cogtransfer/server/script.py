"""Lay out one participant's path, from the consent form to the completion code."""

import math
import secrets
from collections.abc import Sequence
from urllib.parse import quote

from cogtransfer.bandit.design import BanditDesign
from cogtransfer.engine.design import Design
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.experiment import Question
from cogtransfer.gridworld.design import GridDesign
from cogtransfer.server.bandit import BanditTask
from cogtransfer.server.gridworld import GridTask
from cogtransfer.server.steps import Fields, Step, Task, notice
from cogtransfer.server.wording import bonus_rule, fill

MOST_TRIALS_SERVED = 5000
READING_MINUTES = 4


def task_of(design: Design) -> Task:
    """Refuses, by name, a design that a page cannot show."""
    try:
        if design.n_trials > MOST_TRIALS_SERVED:
            raise InputError(
                f"It has {design.n_trials:,} trials, and the limit is {MOST_TRIALS_SERVED:,}."
            )
        if isinstance(design, BanditDesign):
            return BanditTask(design)
        if isinstance(design, GridDesign):
            return GridTask(design)
        raise InputError(f"The family '{design.family}' has no pages.")
    except InputError as error:
        raise InputError(f"Design '{design.name}' cannot be served. {error}") from None


def lay_out(design: Design, task: Task, condition: str, seed: int, ending: Step) -> list[Step]:
    experiment, words = task.experiment, task.experiment.words
    seconds = task.seconds_a_trial + (experiment.feedback_ms + experiment.gap_ms) / 1000
    facts = task.facts | {
        "trials": design.n_trials,
        "minutes": 5 * math.ceil((READING_MINUTES + design.n_trials * seconds / 60) / 5),
        "bonus": bonus_rule(experiment),
    }
    consent = {"title": words["consent_title"], "text": fill(experiment.consent or "", facts)}
    steps = [Step("consent", consent, {})]
    steps += _form(words["demographics_title"], experiment.demographics)
    reading = len(steps)
    if experiment.instructions:
        pages = [fill(page, facts) for page in experiment.instructions]
        picture = task.example(seed ^ 2)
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
        steps.append(notice(words["practice_title"], fill(words[task.practice_word], facts)))
        for step in task.practice(seed ^ 1):
            steps.append(step._replace(shown=step.shown | {"practice": True}))
    steps.append(notice(words["start_title"], fill(words["start"], facts)))
    steps += task.trials(condition, seed)
    steps += _form(words["questions_title"], experiment.questions)
    steps.append(notice(words["debrief_title"], fill(experiment.debrief or "", facts)))
    return [*steps, ending]


def _form(title: str, questions: Sequence[Question] | None) -> list[Step]:
    asked = [question.model_dump() for question in questions or ()]
    return [Step("form", {"title": title, "questions": asked}, {})] if asked else []


def ending_for(design: Design, participant: str, is_paid: bool) -> Step:
    """The last screen. Anyone may open a preview, so it never has the real code."""
    experiment = design.experiment
    shown: Fields = {"code": "PREVIEW", "redirect": None}
    if is_paid:
        shown["code"] = experiment.completion_code or secrets.token_hex(4).upper()
        values = {"code": quote(shown["code"], ""), "participant": quote(participant, "")}
        shown["redirect"] = experiment.redirect and fill(experiment.redirect, values)
    return Step("end", shown, {})
