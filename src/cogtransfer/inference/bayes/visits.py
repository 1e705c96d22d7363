"""Split people's trials into visits. A visit is one session of one person."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Integers
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.messages import first_few

MOST_NAMED = 20  # people, in one message


class Visits(NamedTuple):
    frame: pl.DataFrame  # participant and session; `person` and `order` count from 0
    of_row: Integers  # [row of the table]: its visit


def find_visits(data: Dataset) -> Visits:
    n_rows = [len(person.answered) for person in data.people]
    person_of_row = np.repeat(np.arange(len(data.people)), n_rows)
    names = pl.Series([person.name for person in data.people]).gather(person_of_row)
    rows = pl.DataFrame(
        {"participant": names, "person": person_of_row, "session": data.table.labels("session")}
    )
    visits = rows.unique(maintain_order=True).with_row_index("visit")
    of_row = rows.join(visits, rows.columns, nulls_equal=True, maintain_order="left")["visit"]
    frame = visits.drop("visit").with_columns(order=pl.int_range(pl.len()).over("person"))
    return Visits(frame, of_row.to_numpy().astype(np.int64))


def visits_of_choices(data: Dataset, visits: Visits) -> list[Integers]:
    """For each person, the visit in which each of their choices was made."""
    answered = [person.answered for person in data.people]
    ends = np.cumsum([flags.sum() for flags in answered])[:-1]
    return np.split(visits.of_row[np.concatenate(answered)], ends)


def name_people(names: Sequence[str]) -> str:
    return first_few(names, MOST_NAMED)
