"""The grid worlds, as the rest of the package sees them."""

from typing import TYPE_CHECKING

import numpy as np

from cogtransfer.engine.errors import unknown
from cogtransfer.engine.family import Dataset, Family, Person
from cogtransfer.gridworld import reading, rebuilding, scoring, task
from cogtransfer.gridworld.models import MODELS, flat

if TYPE_CHECKING:
    from cogtransfer.engine.design import Design


def _design() -> "type[Design]":
    from cogtransfer.gridworld.design import GridDesign

    return GridDesign


def _axis(data: Dataset, person: Person, axis: str) -> list[str]:
    if axis in ("context", "partition"):
        return [data.labels["context"][label] for label in person.session.label]
    if axis not in data.labels:
        raise unknown("axis of a hidden variable", axis, ["one", "partition", *data.labels])
    return list(data.labels[axis])


FAMILY = Family(
    name="gridworld",
    models={model.name: model for model in MODELS},
    guesser=flat.model.fix(lapse=1, inverse_temperature=0),
    design=_design,
    columns=reading.COLUMNS,
    read=reading.read,
    blank_session=task.blank_session(),
    describe=task.describe,
    count_sittings=task.count_sittings,
    loop=task.loop,
    finish=task.finish,
    count_choices=lambda session: int(session.presses.sum()),
    count_timeouts=lambda session: int(np.count_nonzero(session.reached == task.NO_GOAL)),
    axis=_axis,
    choice_steps=scoring.press_steps,
    curve_axes=("Visit to the context", "Accuracy"),
    rebuild=rebuilding.rebuild,
    performance=scoring.accuracy_over_chance,
    performance_name="Accuracy over chance",
)
