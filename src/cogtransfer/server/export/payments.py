"""What people are owed. Only these tables have the IDs that recruiters know them by."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import accumulate

import polars as pl

from cogtransfer.core.errors import InputError, require_known
from cogtransfer.server.runs.responses import CLOSING, FINISHED
from cogtransfer.server.screens.screen import Fields
from cogtransfer.server.store.schema import runs
from cogtransfer.server.store.study import PERSON, SET_ASIDE, RunStatus, StoredStudy

PROLIFIC_ID = re.compile(r"[0-9a-fA-F]{24}")
# It comes from the participant's link, and names a file.
STUDY_ID = re.compile(r"[0-9A-Za-z]{1,64}")


def payment(study: StoredStudy, state: RunStatus) -> Fields:
    """A run's row of the payments. The bonus is owed once the last trial is played."""
    run, bonus = state.run, study.design.experiment.bonus
    is_owed = run.status in (CLOSING, FINISHED)  # even if the run is set aside
    return {
        "id": run.participant,
        "bonus": bonus.amount(state.points) if bonus and is_owed else 0.0,
        "status": state.status,
        "code": run.code if run.status == FINISHED else None,
        **study.naming_columns(run),
        "started": _timestamp(run.started_at),
        "paid": run.paid_at and _timestamp(run.paid_at),
        **json.loads(run.recruitment),
    }


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def payments(study: StoredStudy, statuses: Sequence[RunStatus]) -> pl.DataFrame:
    rows = [payment(study, state) for state in statuses]
    return pl.DataFrame(rows or {"id": [], "bonus": []}, infer_schema_length=None)


class Bonuses:
    """What is still to be paid through Prolific, which takes one file for each of its studies."""

    def __init__(self, study: StoredStudy, statuses: Sequence[RunStatus]) -> None:
        # By Prolific study and ID: each unpaid run and its cents, in the order of the sessions.
        self.owed: dict[str, dict[str, dict[int, int]]] = {}
        # Likewise, with the runs that are set aside, which an earlier file may have had.
        self.unpaid: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
        came_from: dict[str, str] = defaultdict(str)  # the last study in each person's links
        left_out = set()
        for state in statuses:
            row = payment(study, state)
            person, is_owed = row["id"], row["bonus"] and not row["paid"]
            if STUDY_ID.fullmatch(row.get("STUDY_ID", "")):
                came_from[person] = row["STUDY_ID"]
            if row["bonus"] and PROLIFIC_ID.fullmatch(person):
                people = self.owed.setdefault(came_from[person], {})
                cents = round(100 * row["bonus"])
                if is_owed:
                    self.unpaid[came_from[person], person][state.run.id] = cents
                if is_owed and row["status"] != SET_ASIDE:
                    people.setdefault(person, {})[state.run.id] = cents
                    continue
            if is_owed:
                left_out.add(person)
        warning = (
            f"The bonus file leaves out bonuses of {len(left_out):,} of the participants, since "
            "a run was set aside or the ID is not Prolific's. The payments table has them."
        )
        self.warnings = [warning] if left_out else []

    def choose_study(self, prolific_study: str | None) -> str:
        """The Prolific study that is meant. It need not be named if there is only one."""
        if prolific_study is None and len(self.owed) > 1:
            raise InputError(f"Name the Prolific study: {', '.join(map(repr, self.owed))}.")
        if prolific_study is not None:
            require_known("The database", "Prolific study", [prolific_study], self.owed)
        return next(iter(self.owed), "") if prolific_study is None else prolific_study

    def lines(self, prolific_study: str) -> str:
        people = self.owed.get(prolific_study, {})
        return "\n".join(f"{name},{sum(people[name].values()) / 100:.2f}" for name in people)

    def total(self, prolific_study: str) -> float:
        return sum(sum(cents.values()) for cents in self.owed[prolific_study].values()) / 100

    def file_name(self, prolific_study: str, stem: str = "bonuses") -> str:
        """The name of a Prolific study's bonus file, without its suffix."""
        return f"{stem}-{prolific_study}" if prolific_study and len(self.owed) > 1 else stem


def mark_paid(study: StoredStudy, lines: str, file_stem: str, prolific_study: str | None) -> int:
    """Keep a bonus file's lines out of later files: all or none. Returns how many it has."""
    with study.database.exclusive() as connection:
        bonuses = Bonuses(study, study.statuses(PERSON, connection))
        if prolific_study is None:
            prolific_study = next(
                (name for name in bonuses.owed if name and name in file_stem), None
            )
        name = bonuses.choose_study(prolific_study)
        people, paid, count = bonuses.owed.get(name, {}), [], 0
        for number, line in enumerate(lines.splitlines(), 1):
            if not line.strip():
                continue
            person, _, amount = (part.strip() for part in line.partition(","))
            owed, unpaid = people.pop(person, {}), bonuses.unpaid.pop((name, person), {})
            if not (covered := _runs_paid_by(owed, amount) or _runs_paid_by(unpaid, amount)):
                raise InputError(
                    f"Line {number}, '{line[:60]}', is not a bonus that is still owed, so nothing "
                    "was marked. Give the bonus file as it was written, and only once."
                )
            paid += covered
            count += 1
        if not count:
            raise InputError("The file has no lines. Give the bonus file that you paid.")
        connection.execute(runs.update().where(runs.c.id.in_(paid)).values(paid_at=time.time()))
    return count


def _runs_paid_by(cents: Mapping[int, int], amount: str) -> list[int]:
    """The first runs, whose bonuses add up to this amount. Others may have been played since."""
    sums = [total / 100 for total in accumulate(cents.values())]
    if not re.fullmatch(r"\d+(\.\d+)?", amount) or float(amount) not in sums:
        return []
    return list(cents)[: sums.index(float(amount)) + 1]
