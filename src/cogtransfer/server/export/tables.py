"""A study's data as tables. Only `payments` has the IDs that recruiters know people by."""

import json
from collections.abc import Iterator, Sequence

import polars as pl
import sqlalchemy as sa

from cogtransfer.core.family import find_family
from cogtransfer.core.rule import Stepper
from cogtransfer.server.export.payments import payments
from cogtransfer.server.runs import device
from cogtransfer.server.screens.screen import FINISHED, Entry, Fields, Step, is_scored
from cogtransfer.server.store.schema import responses, runs
from cogtransfer.server.store.study import PERSON, PILOT, SET_ASIDE, RunStatus, Study

SCREENING_QUESTIONS = ("took_notes", "difficulty")  # `analyze` reads these beside the choices


def chosen(statuses: Sequence[RunStatus], unfinished: bool) -> list[RunStatus]:
    """The runs that go in the table of choices."""
    return [
        each
        for each in statuses
        if each.status == FINISHED or (unfinished and each.status != SET_ASIDE)
    ]


def choices(study: Study, statuses: Sequence[RunStatus]) -> Iterator[pl.DataFrame]:
    """The family's table, without practice, for each run that has reached the task."""
    asked = [name for name in SCREENING_QUESTIONS if name in _question_names(study)]
    for each in statuses:
        run, answered = each.run, study.answered(each.run.id)
        played = [(step, entries) for step, entries in answered if is_scored(step)]
        if not played:
            continue
        given = [entry for _, entries in played for entry in entries]
        how = device.by_response(given)
        # A time is too short after a reload, and too long after a hidden tab.
        times = [
            None if shown_again else entry.rt_ms
            for entry, shown_again in zip(given, how["shown_again"], strict=True)
        ]
        who = study.who(run)
        table = _tabulate(study, who["participant"], run.condition, played).with_columns(
            rt_ms=pl.Series(times, dtype=pl.Float64), finished=each.status == FINISHED
        )
        said, reading = _said_and_reading(answered)
        table = table.with_columns(
            *(pl.lit(said.get(name)).cast(pl.String).alias(name) for name in asked),
            instructions_ms=pl.lit(reading, pl.Float64),
            **how.to_dict(),
        )
        if "session" in who:
            table = table.insert_column(1, pl.lit(run.session, pl.Int64).alias("session"))
        if run.kind != PERSON:  # a table that names no model is taken for people's
            table = table.insert_column(1, pl.lit(run.model or run.kind).alias("model"))
        yield table


def _question_names(study: Study) -> list[str]:
    experiment = study.screens.experiment
    return [each.name for each in [*(experiment.demographics or ()), *(experiment.questions or ())]]


def _said_and_reading(
    answered: Sequence[tuple[Step, Sequence[Entry]]],
) -> tuple[Fields, float | None]:
    """A run's answers on the two forms, and its time on the instructions if that was measured."""
    said: Fields = {}
    times = []
    for step, entries in answered:
        if "example" in step.shown:
            times += [entry.rt_ms for entry in entries if entry.rt_ms is not None]
        elif step.kind == "form" and not step.hidden:
            said |= json.loads(entries[-1].answer)
    return said, sum(times) if times else None


def _tabulate(
    study: Study, name: str, condition: str, played: Sequence[tuple[Step, Sequence[Entry]]]
) -> pl.DataFrame:
    """Take the stored actions again, in the stored trials."""
    family, seen = find_family(study.design.family), []
    stepper = Stepper(family.rule, study.screens.restore([step for step, _ in played]))
    for step, entries in played:
        for entry in entries:
            # A missed trial is stepped over with any action, whose columns are emptied below.
            stepper.act(int(stepper.allowed.argmax() if entry.is_missed else entry.answer))
            seen.append(study.screens.seen(step, entry))
    table = family.tabulate(
        study.design, [name], condition, [family.episodes.finish(stepper.episode)]
    )
    is_answered = pl.Series([not entry.is_missed for _, entries in played for entry in entries])
    return table.with_columns(
        *(pl.when(is_answered).then(name) for name in study.screens.chosen_columns),
        *(pl.Series(column, [row[column] for row in seen], pl.String) for column in seen[0]),
    )


def _pages(study: Study, run: int) -> list[tuple[Step, Entry]]:
    """A run's responses to everything but trials."""
    pages = [each for each in study.answered(run) if each[0].kind != study.screens.kind]
    return [(step, entry) for step, entries in pages for entry in entries]


def answers(study: Study, statuses: Sequence[RunStatus]) -> pl.DataFrame:
    """One row for each answer to a question, with the target where there is one."""
    rows = []
    for each in statuses:
        for step, entry in _pages(study, each.run.id):
            given = json.loads(entry.answer)  # False, if the person went back from the quiz
            for question in step.shown.get("questions", ()) if given is not False else ():
                name = question["name"]
                rows.append(
                    {
                        **study.who(each.run),
                        "block": step.hidden.get("block"),
                        "stage": step.hidden.get("stage"),
                        "question": name,
                        "answer": None if given.get(name) is None else str(given[name]),
                        "target": step.hidden.get("targets", {}).get(name),
                        "rt_ms": entry.rt_ms,
                        "status": each.status,
                    }
                )
    texts = dict.fromkeys(["stage", "question", "answer", "target"], pl.String)
    numbers = ["session", "block"] if study.design.experiment.later_sessions else ["block"]
    kinds = {
        "participant": pl.String,
        **dict.fromkeys(numbers, pl.Int64),
        **texts,
        "rt_ms": pl.Float64,
        "status": pl.String,
    }
    return pl.DataFrame(rows, kinds)


def participants(study: Study, statuses: Sequence[RunStatus]) -> pl.DataFrame:
    """One row for each run, with its demographics and closing answers."""
    rows, names, misses = [], _question_names(study), study.misses()
    for each in statuses:
        answered = study.answered(each.run.id)
        said, reading = _said_and_reading(answered)
        row = summary(study, each) | {"instructions_ms": reading or 0.0}
        # A question that is named like one of these columns must not replace it.
        row |= {f"{name}_answer" if name in row else name: said.get(name) for name in names}
        played = [entry for step, entries in answered if is_scored(step) for entry in entries]
        task = device.overall(played)
        task["misses"] = misses[each.run.id]
        rows.append(row | {f"task_{name}": value for name, value in task.items()} | row)
    return pl.DataFrame(rows or {"participant": []}, infer_schema_length=None)


def summary(study: Study, state: RunStatus) -> Fields:
    run = state.run
    return {
        **study.who(run),
        **({"model": run.model} if run.kind == PILOT else {}),
        "condition": run.condition or None,
        "status": state.status,
        "progress": round(state.progress, 3),
        "points": state.points,
        "quiz_failures": state.failures,
        "page_loads": run.loads,
        "minutes": round(((run.stored_at or run.started_at) - run.started_at) / 60, 1),
    }


def curves(study: Study, kind: str) -> list[Fields]:
    """Mean reward by condition, stage and step along the learning curve."""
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
