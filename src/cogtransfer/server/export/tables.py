"""A study's data as tables. Only `payments` has the IDs that recruiters know people by."""

import json
from collections.abc import Iterator, Sequence

import polars as pl
import sqlalchemy as sa

from cogtransfer.core.family import find_family
from cogtransfer.core.rule import Stepper
from cogtransfer.core.table import without_missed_choices
from cogtransfer.server.export.payments import payments
from cogtransfer.server.runs import device
from cogtransfer.server.runs.responses import FINISHED, StoredResponse
from cogtransfer.server.screens.screen import Fields, Screen
from cogtransfer.server.store import schema
from cogtransfer.server.store.study import PERSON, PILOT, SET_ASIDE, RunStatus, StoredStudy

SCREENING_QUESTIONS = ("took_notes", "difficulty")  # `analyze` reads these beside the choices

Answered = Sequence[tuple[Screen, Sequence[StoredResponse]]]


def runs_to_export(statuses: Sequence[RunStatus], unfinished: bool) -> list[RunStatus]:
    """The runs that go in the table of choices."""
    return [
        state
        for state in statuses
        if state.status == FINISHED or (unfinished and state.status != SET_ASIDE)
    ]


def choices(study: StoredStudy, statuses: Sequence[RunStatus]) -> Iterator[pl.DataFrame]:
    """The family's table, without practice, for each run that has reached the task."""
    asked = [name for name in SCREENING_QUESTIONS if name in _question_names(study)]
    for state in statuses:
        run, answered = state.run, study.answered(state.run.id)
        trials = [(screen, responses) for screen, responses in answered if screen.is_scored]
        if not trials:
            continue
        responses = [response for _, trial_responses in trials for response in trial_responses]
        devices = device.by_response(responses)
        # A time is too short after a reload, and too long after a hidden tab.
        times = [
            None if shown_again else response.rt_ms
            for response, shown_again in zip(responses, devices["shown_again"], strict=True)
        ]
        names, form_answers = study.naming_columns(run), _form_answers(answered)
        table = _tabulate(study, names["participant"], run.condition, trials).with_columns(
            pl.Series("rt_ms", times, pl.Float64),
            pl.lit(state.status == FINISHED).alias("finished"),
            *(pl.lit(form_answers.get(name)).cast(pl.String).alias(name) for name in asked),
            instructions_ms=pl.lit(_instructions_ms(answered), pl.Float64),
            **devices.to_dict(),
        )
        if deadline := study.design.experiment.deadline_ms:
            table = table.with_columns(deadline_ms=pl.lit(deadline, pl.Int64))
        if "session" in names:
            session = pl.lit(run.session, pl.Int64).alias("session")
            table = table.drop("session", strict=False).insert_column(1, session)
        if run.kind != PERSON:  # a table that names no model is taken for people's
            table = table.insert_column(1, pl.lit(run.model or run.kind).alias("model"))
        is_answered = pl.Series([not response.is_missed for response in responses])
        table = without_missed_choices(table, is_answered, study.screens.choice_columns)
        if len(table):
            yield table


def _tabulate(study: StoredStudy, name: str, condition: str, trials: Answered) -> pl.DataFrame:
    """Take the stored actions again, in the stored trials. The table has a row a response."""
    family, extras = find_family(study.design.family), []
    stepper = Stepper(family.rule, study.screens.restore([screen for screen, _ in trials]))
    for index, (screen, responses) in enumerate(trials):
        for response in responses:
            underway = study.screens.underway(screen, stepper.place.step, stepper.place.position)
            seen = screen._replace(shown=screen.shown | underway)
            if response.action is not None:
                stepper.act(stepper.by_position[response.action])
            else:  # any action gives a miss its row, and is taken out of the table later
                stepper.act(int(stepper.allowed.argmax()))
                stepper.place = stepper.place._replace(trial=index + 1, step=0, position=0)
            extras.append(study.screens.extra_columns(seen, response.action, response.cell))
    played = family.episodes.finish(stepper.episode)
    table = family.tabulate(study.design, [name], condition, [played])
    return table.with_columns(
        pl.Series(column, [row[column] for row in extras], pl.String) for column in extras[0]
    )


def _question_names(study: StoredStudy) -> list[str]:
    return [question.name for question in study.screens.experiment.all_questions]


def _form_answers(answered: Answered) -> Fields:
    """A run's demographics and closing answers. Forms between trials have hidden fields."""
    form_answers: Fields = {}
    for screen, responses in answered:
        if screen.kind == "form" and not screen.hidden:
            form_answers |= json.loads(responses[-1].answer)
    return form_answers


def _instructions_ms(answered: Answered) -> float | None:
    """The time on the instructions, which are the pages with an example, if it was measured."""
    times = [
        response.rt_ms
        for screen, responses in answered
        if screen.kind == "pages" and "example" in screen.shown
        for response in responses
        if response.rt_ms is not None
    ]
    return sum(times) if times else None


def answers(study: StoredStudy, statuses: Sequence[RunStatus]) -> pl.DataFrame:
    """One row for each answer to a question, with the target where there is one."""
    rows = [
        {**study.naming_columns(state.run), **row, "status": state.status}
        for state in statuses
        for screen, responses in study.answered(state.run.id)
        if screen.kind in ("form", "quiz")
        for response in responses
        for row in _answer_rows(screen, response)
    ]
    numbers = ["session", "block"] if study.design.experiment.later_sessions else ["block"]
    types = {
        "participant": pl.String,
        **dict.fromkeys(numbers, pl.Int64),
        **dict.fromkeys(["stage", "question", "answer", "target"], pl.String),
        "rt_ms": pl.Float64,
        "status": pl.String,
    }
    return pl.DataFrame(rows, types)


def _answer_rows(form: Screen, response: StoredResponse) -> Iterator[Fields]:
    given = json.loads(response.answer)
    if given is False:  # the person went back from the quiz
        return
    for name in (question["name"] for question in form.shown["questions"]):
        yield {
            "block": form.hidden.get("block"),
            "stage": form.hidden.get("stage"),
            "question": name,
            "answer": None if given.get(name) is None else str(given[name]),
            "target": form.hidden.get("targets", {}).get(name),
            "rt_ms": response.rt_ms,
        }


def participants(study: StoredStudy, statuses: Sequence[RunStatus]) -> pl.DataFrame:
    """One row for each run, with its demographics and closing answers."""
    rows, names, misses = [], _question_names(study), study.misses()
    for state in statuses:
        answered = study.answered(state.run.id)
        given = _form_answers(answered)
        row = summary(study, state) | {"instructions_ms": _instructions_ms(answered) or 0.0}
        # A question that is named like one of these columns must not replace it.
        row |= {f"{name}_answer" if name in row else name: given.get(name) for name in names}
        in_task = [response for screen, group in answered if screen.is_scored for response in group]
        task = device.overall(in_task) | {"misses": misses[state.run.id]}
        rows.append(row | {f"task_{name}": value for name, value in task.items()} | row)
    return pl.DataFrame(rows or {"participant": []}, infer_schema_length=None)


def summary(study: StoredStudy, state: RunStatus) -> Fields:
    """How far a run has come, for the admin page and the table of participants."""
    run = state.run
    return {
        **study.naming_columns(run),
        **({"model": run.model} if run.kind == PILOT else {}),
        "condition": run.condition or None,
        "status": state.status,
        "progress": round(state.progress, 3),
        "points": state.points,
        "quiz_failures": state.failures,
        "page_loads": run.loads,
        "minutes": round(((run.stored_at or run.started_at) - run.started_at) / 60, 1),
    }


def curves(study: StoredStudy, kind: str) -> list[Fields]:
    """Mean reward by condition, stage and step along the learning curve."""
    runs, responses = schema.runs, schema.responses
    groups = runs.c.condition, responses.c.panel, responses.c.visit
    query = (
        sa.select(
            *groups, sa.func.avg(responses.c.reward).label("mean"), sa.func.count().label("n")
        )
        .join_from(responses, runs)
        .where(runs.c.kind == kind, ~runs.c.set_aside, responses.c.panel.is_not(None))
        .group_by(*groups)
        .order_by(sa.func.min(responses.c.step))
    )
    return [row._asdict() for row in study.database.read(query)]


OTHER_TABLES = {"participants": participants, "answers": answers, "payments": payments}
