"""What people are owed. Only these tables have the IDs that recruiters know them by."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

import polars as pl

from cogtransfer.server.steps import CLOSING, FINISHED, Fields
from cogtransfer.server.study import SET_ASIDE, RunStatus, Study

PROLIFIC_ID = re.compile(r"[0-9a-fA-F]{24}")


def payment(study: Study, state: RunStatus) -> Fields:
    """The bonus is owed once the last trial is played, even if the run is set aside."""
    run, bonus = state.run, study.design.experiment.bonus
    is_owed = run.status in (CLOSING, FINISHED)
    return {
        "id": run.participant,
        "bonus": bonus.amount(state.points) if bonus and is_owed else 0.0,
        "status": state.status,
        "code": run.code if run.status == FINISHED else None,
        **study.who(run),
        "started": datetime.fromtimestamp(run.started_at, UTC).isoformat(timespec="seconds"),
        **json.loads(run.recruitment),
    }


def payments(study: Study, statuses: Sequence[RunStatus]) -> pl.DataFrame:
    rows = [payment(study, each) for each in statuses]
    return pl.DataFrame(rows or {"id": [], "bonus": []}, infer_schema_length=None)


def bulk_bonuses(study: Study, statuses: Sequence[RunStatus]) -> tuple[str, list[str]]:
    """The lines that Prolific takes, and a warning if they lack anyone who is owed a bonus."""
    owed: dict[str, float] = defaultdict(float)  # over a person's sessions
    others = set()
    for row in (payment(study, each) for each in statuses):
        if row["bonus"] and row["status"] != SET_ASIDE and PROLIFIC_ID.fullmatch(row["id"]):
            owed[row["id"]] += row["bonus"]
        elif row["bonus"]:
            others.add(row["id"])
    warning = (
        f"The bonus file leaves out bonuses of {len(others):,} people, since a run was set aside "
        "or the ID is not Prolific's. The payments table has them."
    )
    return "\n".join(f"{name},{owed[name]:.2f}" for name in owed), [warning] if others else []
