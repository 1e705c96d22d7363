"""Match a bandit table's trials to the cells of its design, and score each person in them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.bandit.analysis import metrics
from cogtransfer.bandit.analysis.attendance import attendance, length_notes, stages_played
from cogtransfer.bandit.analysis.chance import Scoring
from cogtransfer.bandit.analysis.payoff_check import require_same_pay
from cogtransfer.bandit.analysis.trial_scores import UNKNOWN, appraised, in_design
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import Episode
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.messages import Detail
from cogtransfer.core.people import codes
from cogtransfer.study.missed_trials import place_trials
from cogtransfer.study.orders import match_groups, order_warnings

MOST_SCORES = 100_000_000  # 800 MB


class Matched(NamedTuple):
    as_played: BanditDesign  # with as many blocks as anyone played, in the orders that they had
    scores: Floats  # [person, selection, scale, block, stage, metric]
    people: pl.DataFrame  # as `Study.choose_sample` takes them
    blocks: pl.DataFrame  # participant, condition and block, and the table's `number` and session
    notes: list[str]
    scoring: Scoring


def match(design: BanditDesign, data: Dataset[Episode]) -> Matched:
    """Refuse a table that the design could not have given, and otherwise score its people."""
    first_block, notes = _first_block(design, data)
    frame = data.frame.with_columns(
        pl.col("block_index") + first_block,
        stage_index=match_stages(design, data)[data.frame["stage_index"].to_numpy()],
    )
    require_same_pay(design, data, frame["stage_index"].to_numpy())
    frame, as_played, groups = (_within if design.within else _between)(design, data, frame)
    if len(data.people) * len(as_played.selections) * np.prod(as_played.score_shape) > MOST_SCORES:
        raise InputError(
            f"{data.table.source}: {len(data.people):,} participants with up to "
            f"{as_played.blocks:,} blocks are too many to analyze. Check the block column."
        )
    names = list(design.tasks)
    frame = frame.with_columns(condition_index=codes(frame["condition"], names))
    frame = _place(design, appraised(design, data, frame))
    scores, runs = _scores(as_played, data, frame, groups), stages_played(data, frame)
    for person, slot, stage in runs.filter("abandoned")["person", "slot", "stage_index"].rows():
        scores[person, :, :, slot, stage] = np.nan  # its last third never came
    people = attendance(design, runs).insert_column(1, pl.Series("condition", groups))
    design_block = pl.col("slot") % as_played.blocks + 1
    blocks = frame.select("participant", "condition", "session", number="block", block=design_block)
    is_unscored = np.isnan(scores.reshape(len(scores), -1)).all(axis=1)
    people = people.with_columns(left_at_once=pl.Series(np.asarray(is_unscored)))
    notes += order_warnings(design, people.filter(~pl.col("left_at_once"))["condition"].to_list())
    notes += length_notes(design, frame, runs) + _reward_notes(frame)
    notes += _label_notes(design, data, frame)
    answered = frame.drop_nulls("choice")
    stages = answered.group_by("condition_index", "stage_index").agg(pl.mean("is_estimated"))
    estimated = stages.filter(pl.col("is_estimated") > 0.5).drop("is_estimated")
    scoring = Scoring(
        skips_ties=2 * answered["is_by_name"].sum() > answered["correct"].count(),
        estimated=tuple((names[condition], stage) for condition, stage in estimated.rows()),
        stops=not runs["is_replayed"].any(),
    )
    return Matched(as_played, scores, people, blocks.unique(), notes, scoring)


Arranged = tuple[pl.DataFrame, BanditDesign, list[str]]


def _between(design: BanditDesign, data: Dataset[Episode], frame: pl.DataFrame) -> Arranged:
    """The frame with each row's `slot` among the scores' blocks, and each person's condition."""
    conditions = data.conditions_in(design)
    n_blocks = max(design.blocks, frame.select(pl.max("block_index")).item() + 1)
    by_row = pl.Series(conditions).gather(frame["participant"].rle_id())
    frame = frame.with_columns(condition=by_row, slot="block_index")
    return frame, design.model_copy(update={"blocks": n_blocks}), conditions


def _within(design: BanditDesign, data: Dataset[Episode], frame: pl.DataFrame) -> Arranged:
    """The same for conditions within people, where a person's group is their order."""
    as_played, groups = match_groups(design, data)
    names, met = list(design.conditions), data.table.labels("condition")
    rank = (pl.col("block_index").rank("dense") - 1).over("participant", "condition")
    block = frame.select(rank.cast(pl.Int32)).to_series()
    problem = f"the design has {design.blocks} blocks of each condition, and this is one more."
    data.table.refuse(block >= design.blocks, f"{problem} Raise blocks in the design.", "block")
    frame = frame.with_columns(slot=block + pl.Series(codes(met, names) * design.blocks))
    return frame, as_played, groups


def _place(design: BanditDesign, frame: pl.DataFrame) -> pl.DataFrame:
    """With each row's position and length, and its stage's bounds, criterion and lowest cap."""
    planned = np.concatenate([task.bounds for task in design.tasks.values()])
    slot = frame["slot"].to_numpy()
    block = slot % design.blocks if design.within else slot.clip(max=design.blocks - 1)
    # Conditions and blocks with the same stages tell together how those are numbered.
    kinds, kind = np.unique(planned, axis=0, return_inverse=True)
    kind = kind.reshape(-1, design.blocks)[frame["condition_index"].to_numpy(), block]
    stage = kind * len(design.stages) + frame["stage_index"].to_numpy()
    bounds = kinds.reshape(-1, 4)
    placed = place_trials(frame.with_columns(stage_index=stage), bounds)
    limits = pl.DataFrame(bounds[stage], ["fewest", "most", "criterion", "cap"], orient="row")
    # Misses at the end of a stage with a criterion are trials in which it was not met.
    rows = (pl.max("position") + 1).over("participant", "block_index", "stage_index")
    length = pl.max_horizontal("length", pl.when(pl.col("criterion") > 0).then(rows))
    return frame.hstack(placed).hstack(limits).with_columns(length=length)


def match_stages(design: BanditDesign, data: Dataset[Episode]) -> Integers:
    """The design's stage for each of the table's: by name, or else by number."""
    numbers = [str(number + 1) for number in range(len(design.stages))]
    known = numbers if set(data.stages) <= set(numbers) else design.stage_names
    require_known(data.table.source, "stage", data.stages, known)
    return np.array([known.index(stage) for stage in data.stages], dtype=np.int32)


def _first_block(design: BanditDesign, data: Dataset[Episode]) -> tuple[int, list[str]]:
    """The design's block, from 0, at which the table begins."""
    number = pl.col("block")
    lowest, highest, shifts = data.frame.select(
        low=number.min(), high=number.max(), shifts=(number - pl.col("block_index")).n_unique()
    ).row(0)
    if lowest <= 1 or shifts > 1:
        return 0, []
    first = lowest if highest <= design.all_blocks else 1
    return first - 1, [
        f"The table's blocks run from {lowest} to {highest}, and were taken for the design's "
        f"{first} to {first + highest - lowest}."
    ]


def _scores(
    design: BanditDesign, data: Dataset[Episode], frame: pl.DataFrame, conditions: list[str]
) -> Floats:
    answered = frame.drop_nulls("choice")
    columns = [
        data.split(answered[name].to_numpy())
        for name in ("slot", "stage_index", "position", "length", "gain", "correct")
    ]
    scores = np.empty((len(data.people), len(design.selections), *design.score_shape))
    for index, (block, stage, position, length, *known) in enumerate(zip(*columns, strict=True)):
        episode = data.people[index].episode
        episode = episode._replace(block=block, stage=stage, position=position, length=length)
        if len(design.selections) > 1:
            episode = episode._replace(
                features=in_design(data.labels["feature"], design.features, episode.features),
                cues=in_design(data.labels["cue"], design.cues, episode.cues),
            )
        scores[index] = metrics.score(design, conditions[index], episode, *known)
    return scores


def _label_notes(design: BanditDesign, data: Dataset[Episode], frame: pl.DataFrame) -> list[str]:
    """What a contrast needs, and the table does not have."""
    notes = []
    if (
        "accuracy" in [contrast.scale for contrast in design.contrasts]
        and not frame["correct"].count()
    ):
        notes.append(
            "The table does not say which choices were correct. Add a column correct, with 1 or 0, "
            "or correct_choice, with the option's number."
        )
    uses_labels = len(design.selections) > 1 or not design.has_only_targets
    for kind, dimensions in (("feature", design.features), ("cue", design.cues)):
        labels = np.array(data.labels[kind])
        unknown = labels[
            in_design(data.labels[kind], dimensions, np.arange(len(labels))) == UNKNOWN
        ]
        if uses_labels and len(unknown):
            notes.append(
                f"The design has no {kind} {', '.join(unknown[:5])}. Give dimensions and their "
                "labels the same names in both, or contrasts and payoffs cannot match those trials."
            )
    return notes


def _reward_notes(frame: pl.DataFrame) -> list[str]:
    note = (
        "Without the columns expected_reward and chance_reward, gain is the reward minus what the "
        "design pays a random choice."
    )
    return [Detail(note)] if frame["is_estimated"].any() else []
