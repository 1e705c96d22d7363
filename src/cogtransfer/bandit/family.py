"""The feature bandit, as the rest of the package sees it."""

from typing import TYPE_CHECKING

from cogtransfer.bandit import curves, reading, task
from cogtransfer.bandit.models import MODELS
from cogtransfer.engine.errors import unknown
from cogtransfer.engine.family import Dataset, Family, Person

if TYPE_CHECKING:
    from cogtransfer.engine.design import Design


def _design() -> "type[Design]":
    from cogtransfer.bandit.design import BanditDesign

    return BanditDesign


def _axis(data: Dataset, person: Person, axis: str) -> list[str]:
    if axis not in data.labels:
        raise unknown("axis of a hidden variable", axis, ["one", *data.labels])
    return list(data.labels[axis])


FAMILY = Family(
    name="bandit",
    models={model.name: model for model in MODELS},
    guesser=MODELS[0],
    design=_design,
    columns=reading.COLUMNS,
    read=reading.read,
    blank_session=task.blank_session(),
    describe=task.describe,
    count_sittings=task.count_sittings,
    loop=task.loop,
    finish=task.finish,
    count_choices=lambda session: len(session.choice),
    count_timeouts=lambda session: 0,
    axis=_axis,
    choice_steps=curves.choice_steps,
    curve_axes=("Trial in the stage", "Mean reward"),
    rebuild=curves.rebuild,
    performance=curves.gains,
    performance_name="Gain over chance",
    targets=curves.targets,
    scale_rewards=lambda session, factor: session._replace(reward=session.reward * factor),
)
