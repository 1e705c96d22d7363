"""Jumpstart, episodic and asymptotic performance (Taylor & Stone, 2009), on three scales."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cogtransfer.bandit.task import Session
from cogtransfer.engine.arrays import Floats
from cogtransfer.engine.compiling import kernel
from cogtransfer.engine.errors import InputError, require_known
from cogtransfer.engine.family import Dataset

if TYPE_CHECKING:
    from cogtransfer.bandit.design import BanditDesign

SCALES = ("reward", "adjusted", "gain")
METRICS = ("jumpstart", "episodic", "asymptotic")


@kernel
def _score(session: Session, gain: Floats, stages: Floats, adjustment: Floats, out: Floats) -> None:
    counts = np.zeros(out.shape[1:])
    for trial in range(len(session.block)):
        block, stage = session.block[trial], int(stages[session.stage[trial]])
        position, length = session.position[trial], session.length[trial]
        third = max(1, length // 3)
        for metric, inside in enumerate((position < third, True, position >= length - third)):
            counts[block, stage, metric] += inside
            out[0, block, stage, metric] += inside * session.reward[trial]
            out[1, block, stage, metric] += inside * session.reward[trial] * adjustment[stage]
            out[2, block, stage, metric] += inside * gain[trial]
    for scale, block, stage, metric in np.ndindex(out.shape):
        out[scale, block, stage, metric] /= counts[block, stage, metric]


def measure(design: "BanditDesign", played: Session, condition: str) -> Floats:
    """[scale, block, stage, metric] of a session that the design drew."""
    chosen = played.expected[np.arange(len(played.choice)), played.choice]
    out = np.zeros(design.score_shape)
    stages = np.arange(len(design.stages), dtype=np.float64)
    gain = chosen - played.expected.sum(axis=1) / design.options
    _score(played, gain, stages, design.adjustments[condition], out)
    return out


def measure_table(design: "BanditDesign", data: Dataset) -> Floats:
    """[person, scale, block, stage, metric], with NaN where a person has no trials."""
    stages = match_stages(design, data)
    known = data.frame["gain"].to_numpy()
    out = np.zeros((len(data.people), *design.score_shape))
    start = 0
    for person, scores in zip(data.people, out, strict=True):
        session, condition = person.session, design.condition_of(data, person)
        if person.block[-1] >= design.blocks:
            raise InputError(
                f"{data.table.source}: participant {person.name} has {person.block[-1] + 1} "
                f"blocks, but design '{design.name}' has {design.blocks}."
            )
        gain = known[start : start + len(person.answered)][person.answered]
        start += len(person.answered)
        # Without the options' expected values, reward over chance has the same mean.
        over_chance = session.reward - design.chance(condition)[stages[session.stage].astype(int)]
        gain = np.where(np.isnan(gain), over_chance, gain)
        session = _with_last_stage_whole(design, session, stages)
        _score(session, gain, stages, design.adjustments[condition], scores)
    return out


def _with_last_stage_whole(design: "BanditDesign", session: Session, stages: Floats) -> Session:
    """Someone who left early never reached the last third of the stage that they were in."""
    if not len(session.block):
        return session
    last = (session.block == session.block[-1]) & (session.stage == session.stage[-1])
    fewest = design.stages[int(stages[session.stage[-1]])].lengths[0]
    return session._replace(length=np.where(last, session.length.clip(fewest), session.length))


def match_stages(design: "BanditDesign", data: Dataset) -> Floats:
    """The design's stage for each of the table's: by name, or else by number."""
    numbers = [str(number + 1) for number in range(len(design.stages))]
    known = numbers if set(data.stages) <= set(numbers) else design.stage_names
    require_known(data.table.source, "stage", data.stages, known)
    return np.array([known.index(stage) for stage in data.stages], dtype=np.float64)


def metrics_table(
    design: "BanditDesign", names: Sequence[str], conditions: Sequence[str], scores: Floats
) -> pl.DataFrame:
    """One row for each participant, block, stage and metric, with a column for each scale."""
    scores = scores.reshape(len(names), *design.score_shape)
    person, block, stage, metric = np.indices(scores[:, 0].shape).reshape(4, -1)
    return pl.DataFrame(
        {
            "participant": pl.Series(names, dtype=pl.String).gather(person),
            "condition": pl.Series(conditions, dtype=pl.String).gather(person),
            "block": block + 1,
            "stage": pl.Series(design.stage_names).gather(stage),
            "metric": pl.Series(METRICS).gather(metric),
            **{scale: scores[:, index].ravel() for index, scale in enumerate(SCALES)},
        }
    ).drop_nans("reward")


def curves(data: Dataset, sessions: Sequence[Session]) -> pl.DataFrame:
    """Reward by trial within each stage."""
    lengths = [len(session.block) for session in sessions]
    stage = np.concatenate([session.stage for session in sessions])
    return pl.DataFrame(
        {
            "person": np.repeat(np.arange(len(sessions)), lengths),
            "panel": pl.Series([f"Stage {name}" for name in data.stages]).gather(stage),
            "step": np.concatenate([session.position for session in sessions]) + 1,
            "value": np.concatenate([session.reward for session in sessions]),
        }
    )
