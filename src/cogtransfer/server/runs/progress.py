"""Check a response, move the run on by it, and say what the page should show next."""

import json
import time

from cogtransfer.core.rule import next_trial
from cogtransfer.server.runs.markup import with_html
from cogtransfer.server.runs.responses import (
    CLOSING,
    DECLINED,
    FAILED,
    FINISHED,
    PLAYING,
    Refused,
    StoredResponse,
)
from cogtransfer.server.runs.timeline import Timeline, position_in
from cogtransfer.server.screens.screen import Fields, Screen, ScreenList

LONGEST_ANSWER = 2000  # characters
POINTS_DECIMALS = 10  # unless a trial gives its own. Rounding keeps a sum of tenths exact


def advance(
    timeline: Timeline,
    issued: ScreenList,
    last: StoredResponse,
    answer: object,
    rt_ms: float | None,
) -> StoredResponse:
    """The response that follows `last`, if the answer is one that its screen allows."""
    if last.status in (FAILED, FINISHED):
        raise Refused(409, "This run has ended.")
    screen = issued.at(last.next_step)
    response = StoredResponse(
        number=last.number + 1,
        step=last.next_step,
        answer=json.dumps(answer),
        rt_ms=rt_ms,
        next_step=last.next_step + 1,
        points=last.points,
        failures=last.failures,
        status=CLOSING if last.status == CLOSING else PLAYING,
    )
    if screen.kind == timeline.screens.kind:
        response = _act(timeline, screen, last, response, answer)
        goes_on = issued.extended(response.issued).has_trial_from(response.next_step)
        return response if goes_on else response._replace(status=CLOSING)
    if screen.kind == "quiz" and answer is False:  # back to the instructions, at no cost
        return response._replace(next_step=screen.hidden["back_to"])
    if screen.kind in ("form", "quiz"):
        _check_form(screen.shown["questions"], answer)
        if screen.kind == "quiz" and answer != screen.hidden["targets"]:
            status = FAILED if last.failures + 1 >= screen.hidden["attempts"] else PLAYING
            return response._replace(
                next_step=screen.hidden["back_to"], failures=last.failures + 1, status=status
            )
    elif screen.kind == "consent" and answer is False:
        return response._replace(next_step=response.step, status=DECLINED)
    elif answer is not True:
        raise Refused(422, "The answer to this page must be true.")
    is_last = issued.at(response.next_step).kind == "end"
    return response._replace(status=FINISHED) if is_last else response


def _act(
    timeline: Timeline,
    trial: Screen,
    last: StoredResponse,
    response: StoredResponse,
    answer: object,
) -> StoredResponse:
    """Take an action, and pay it. If that ends the trial, issue the screens that follow.

    The `answer` is the action's position on the screen, since its number could give it away.
    """
    stepper, reward = timeline.stepper(trial, last), None
    n_actions = stepper.episode.n_actions
    if answer is None and timeline.screens.experiment.deadline_ms:
        # A miss ends the trial where it stands, pays nothing, and breaks a run of correct choices.
        position = last.cell if last.presses else None
        stepper.place = next_trial(stepper.place)
    elif type(answer) is not int or not 0 <= answer < n_actions:
        raise Refused(422, f"The answer must be a whole number from 0 to {n_actions - 1}.")
    elif stepper.allowed[action := stepper.by_position[answer]]:
        reward = stepper.act(action)
        position = stepper.place.position
    else:
        raise Refused(422, "That choice is not allowed on this trial.")
    response = response._replace(cell=position)
    if stepper.place.trial == 0:  # the trial goes on, with no feedback unless the action paid
        response = response._replace(next_step=response.step, presses=stepper.place.step)
        reward = reward or None
    elif "place" in trial.hidden:
        coming = stepper.place._replace(trial=trial.hidden["place"][0] + stepper.place.trial)
        response = response._replace(issued=ScreenList.write(timeline.leading_to(coming)))
    if reward is None or not trial.is_scored:
        return response._replace(reward=reward)
    return response._replace(
        reward=reward,
        points=round(response.points + reward, trial.shown.get("decimals", POINTS_DECIMALS)),
        panel=trial.hidden["panel"],
        visit=trial.hidden["visit"],
    )


def _check_form(questions: list[Fields], answers: object) -> None:
    names = {question["name"] for question in questions}
    if not isinstance(answers, dict) or set(answers) - names:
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


def view(timeline: Timeline, issued: ScreenList, last: StoredResponse, n_screens: int) -> Fields:
    """All that the page is told. The run has `n_screens` if no trial is skipped."""
    screens, screen = timeline.screens, issued.at(last.next_step)
    shown = {"kind": screen.kind, **with_html(screen)}
    if screen.kind == screens.kind:
        shown |= screens.underway(screen, last.presses, position_in(screen, last))
    elif screen.kind == "quiz":
        shown["can_reread"] = screen.hidden["back_to"] < last.next_step
    elif screen.kind == "end":
        shown |= _bonus_and_next_session(timeline, last)
    feedback = None
    if last.reward is not None or last.is_missed:
        trial = issued.at(last.step)
        if (told := screens.feedback(trial, last.action, last.reward, last.cell)) is not None:
            feedback = {"screen": {"kind": trial.kind, **trial.shown}, "answer": last.action} | told
    # Skipped trials count only once the task is over, or the bar would betray a silent change.
    skipped = n_screens - len(issued.lines) if issued.at(-1).kind == "end" else 0
    failed_quiz = last.next_step <= last.step and isinstance(json.loads(last.answer), dict)
    return {
        "stored": last.number,
        "status": PLAYING if last.status == CLOSING else last.status,
        "screen": shown,
        "feedback": feedback,
        "retry": failed_quiz,
        "points": last.points if screens.shows_points or screen.kind == "end" else None,
        "progress": (last.next_step + skipped) / (n_screens - 1),
    }


def _bonus_and_next_session(timeline: Timeline, last: StoredResponse) -> Fields:
    experiment, fields = timeline.screens.experiment, Fields()
    if experiment.bonus:
        fields["bonus"] = experiment.bonus.amount(last.points)
    if timeline.session < len(experiment.sessions):
        opens_at = experiment.sessions[timeline.session].opens_at(last.stored_at)
        fields["next_session"] = {
            "number": timeline.session + 1,
            "count": len(experiment.sessions),
            "opens_at": opens_at if opens_at > time.time() else None,
        }
    return fields
