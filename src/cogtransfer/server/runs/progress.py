"""Check a response, move a participant's place, and say what their page should show."""

import json
import time

from cogtransfer.core.rule import next_trial
from cogtransfer.server.runs.markup import with_html
from cogtransfer.server.runs.timeline import Course
from cogtransfer.server.screens.screen import (
    CLOSING,
    DECLINED,
    FAILED,
    FINISHED,
    PLAYING,
    Entry,
    Fields,
    Refused,
    Script,
    Step,
    is_scored,
    pick,
)
from cogtransfer.server.screens.wording import money, plain

LONGEST_ANSWER = 2000  # characters


def advance(
    course: Course, script: Script, last: Entry, answer: object, rt_ms: float | None
) -> Entry:
    """The entry that follows `last`, if the answer is one that its step allows."""
    if last.status in (FAILED, FINISHED):
        raise Refused(409, "This run has ended.")
    step = script.step(last.next_step)
    entry = Entry(
        number=last.number + 1,
        step=last.next_step,
        answer=json.dumps(answer),
        rt_ms=rt_ms,
        next_step=last.next_step + 1,
        points=last.points,
        failures=last.failures,
        status=CLOSING if last.status == CLOSING else PLAYING,
    )
    if step.kind == course.screens.kind:
        is_missed = answer is None and course.screens.experiment.deadline_ms
        action = None if is_missed else pick(answer, len(step.shown["keys"]))
        entry = _act(course, step, last, entry, action)
        goes_on = script.extended(entry.issued).has_trial_from(entry.next_step)
        return entry if goes_on else entry._replace(status=CLOSING)
    if step.kind == "quiz" and answer is False:  # back to the instructions, at no cost
        return entry._replace(next_step=step.hidden["back_to"])
    if step.kind in ("form", "quiz"):
        _check_form(step.shown["questions"], answer)
        if step.kind == "quiz" and answer != step.hidden["targets"]:
            status = FAILED if last.failures + 1 >= step.hidden["attempts"] else PLAYING
            return entry._replace(
                next_step=step.hidden["back_to"], failures=last.failures + 1, status=status
            )
    elif step.kind == "consent" and answer is False:
        return entry._replace(next_step=entry.step, status=DECLINED)
    elif answer is not True:
        raise Refused(422, "The answer to this page must be true.")
    return entry._replace(status=FINISHED) if script.step(entry.next_step).kind == "end" else entry


def _act(course: Course, step: Step, last: Entry, entry: Entry, action: int | None) -> Entry:
    """Step the task. If that ends the trial, pay it and issue what follows."""
    stepper, reward = course.stepper(step, last), None
    if action is None:  # a missed trial pays nothing, and breaks a run of correct choices
        stepper.place = next_trial(stepper.place)
    elif stepper.allowed[action]:
        reward = stepper.act(action)
    else:
        raise Refused(422, "That choice is not allowed on this trial.")
    entry = entry._replace(cell=int(stepper.place.position))
    if stepper.place.trial == 0:
        return entry._replace(next_step=entry.step, presses=stepper.place.step)
    if "place" in step.hidden:
        coming = stepper.place._replace(trial=step.hidden["place"][0] + stepper.place.trial)
        entry = entry._replace(issued=Script.write(course.leading_to(coming)))
    if reward is None or not is_scored(step):
        return entry._replace(reward=reward)
    return entry._replace(
        reward=reward,
        points=round(entry.points + reward, step.shown.get("decimals", 0)),
        panel=step.hidden["panel"],
        visit=step.hidden["visit"],
    )


def _check_form(questions: list[Fields], answers: object) -> None:
    if not isinstance(answers, dict) or set(answers) - {each["name"] for each in questions}:
        raise Refused(422, "The answer must give a value for each question, by its name.")
    for question in questions:
        given = answers.get(question["name"])
        if given is None:
            fits = not question["required"]
        elif question["options"]:
            fits = given in question["options"]
        elif question["range"]:
            fits = type(given) is int and question["range"][0] <= given <= question["range"][1]
        else:
            fits = isinstance(given, str) and bool(given.strip()) and len(given) <= LONGEST_ANSWER
        if not fits:
            raise Refused(422, f"That is not an answer to the question '{question['name']}'.")


def view(course: Course, script: Script, last: Entry, n_steps: int) -> Fields:
    """All that the page is told. The run has `n_steps` screens if no trial is skipped."""
    screens, step = course.screens, script.step(last.next_step)
    screen = {"kind": step.kind, **with_html(step.shown)}
    if step.kind == screens.kind:
        screen |= screens.underway(step, last)
    elif step.kind == "quiz":
        screen["can_reread"] = step.hidden["back_to"] < last.next_step
    elif step.kind == "end":
        screen |= _farewell(course, last)
    feedback, answer = None, json.loads(last.answer)
    if last.reward is not None or last.is_missed:
        feedback = screens.feedback(script.step(last.step), last)
        feedback["answer"] = answer
    # Skipped trials count only once the task is over, or the bar would betray a silent change.
    skipped = n_steps - len(script.lines) if script.step(-1).kind == "end" else 0
    return {
        "stored": last.number,
        "status": PLAYING if last.status == CLOSING else last.status,
        "screen": screen,
        "feedback": feedback,
        "retry": last.next_step <= last.step and isinstance(answer, dict),  # a quiz sent it back
        "points": last.points if screens.shows_points or step.kind == "end" else None,
        "progress": (last.next_step + skipped) / (n_steps - 1),
    }


def _farewell(course: Course, last: Entry) -> Fields:
    """The bonus, and when the next session opens."""
    experiment, told = course.screens.experiment, Fields()
    if bonus := experiment.bonus:
        told["amount"] = bonus.amount(last.points)
        told["bonus"] = plain(money(told["amount"]), bonus.currency)
    if course.session < len(experiment.sessions):
        opens_at = experiment.sessions[course.session].opens_at(last.stored_at)
        told["next_session"] = {
            "number": course.session + 1,
            "count": len(experiment.sessions),
            "opens_at": opens_at if opens_at > time.time() else None,
        }
    return told
