"""Match a bandit table's trials to the cells of its design, and score each person in them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.bandit.analysis import metrics
from cogtransfer.bandit.analysis.chance import Scoring
from cogtransfer.bandit.analysis.payoff_check import require_same_pay
from cogtransfer.bandit.analysis.trial_scores import UNKNOWN, appraised, in_design
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.table.feedback import read_flags
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.model import FITTED
from cogtransfer.core.people import codes
from cogtransfer.study.exclusions import unfinished
from cogtransfer.study.missed_trials import MOST_UNSEEN, counts_trials, place_trials
from cogtransfer.study.orders import match_groups, order_warnings

MOST_SCORES = 100_000_000  # 800 MB


class Matched(NamedTuple):
    as_played: BanditDesign  # with as many blocks as anyone played, in the orders that they had
    scores: Floats  # [person, selection, scale, block, stage, metric]
    people: pl.DataFrame  # as `Study.choose_sample` takes them
    blocks: pl.DataFrame  # participant, condition and block, and the table's `number` and session
    notes: list[str]
    scoring: Scoring


def match(design: BanditDesign, data: Dataset) -> Matched:
    first_block, notes = _first_block(design, data)
    frame = data.frame.with_columns(
        pl.col("block_index") + first_block,
        stage_index=_match_stages(design, data)[data.frame["stage_index"].to_numpy()],
    )
    require_same_pay(design, data, frame["stage_index"].to_numpy())
    frame, whole, groups = (_within if design.within else _between)(design, data, frame)
    if len(data.people) * len(whole.selections) * np.prod(whole.score_shape) > MOST_SCORES:
        raise InputError(
            f"{data.table.source}: {len(data.people):,} participants with up to {whole.blocks:,} "
            "blocks are too many to analyze. Check the block column."
        )
    names = list(design.tasks)
    frame = frame.with_columns(version_index=codes(frame["condition"], names))
    frame = _place(design, appraised(design, data, frame))
    scores, runs = _scores(whole, data, frame, groups), _runs(data, frame)
    for person, slot, stage in runs.filter("abandoned")["person", "slot", "stage_index"].rows():
        scores[person, :, :, slot, stage] = np.nan  # its last third never came
    people = _attendance(design, runs).insert_column(1, pl.Series("condition", groups))
    own = pl.col("slot") % whole.blocks + 1
    blocks = frame.select("participant", "condition", "session", number="block", block=own)
    is_unscored = np.isnan(scores.reshape(len(scores), -1)).all(axis=1)
    people = people.with_columns(left_at_once=pl.Series(np.asarray(is_unscored)))
    notes += order_warnings(design, people.filter(~pl.col("left_at_once"))["condition"].to_list())
    notes += _length_notes(design, frame, runs) + _reward_notes(frame)
    notes += _label_notes(design, data, frame)
    answered = frame.drop_nulls("choice")
    stages = answered.group_by("version_index", "stage_index").agg(pl.mean("is_estimated"))
    estimated = stages.filter(pl.col("is_estimated") > 0.5).drop("is_estimated")
    scoring = Scoring(
        skips_ties=2 * answered["is_by_name"].sum() > answered["correct"].count(),
        estimated=tuple((names[version], stage) for version, stage in estimated.rows()),
        stops=not runs["is_replayed"].any(),
    )
    return Matched(whole, scores, people, blocks.unique(), notes, scoring)


Arranged = tuple[pl.DataFrame, BanditDesign, list[str]]


def _between(design: BanditDesign, data: Dataset, frame: pl.DataFrame) -> Arranged:
    """The frame with each row's `slot` among the scores' blocks, and each person's condition."""
    conditions = data.conditions_in(design)
    n_blocks = max(design.blocks, frame.select(pl.max("block_index")).item() + 1)
    own = pl.Series(conditions).gather(frame["participant"].rle_id())
    frame = frame.with_columns(condition=own, slot="block_index")
    return frame, design.model_copy(update={"blocks": n_blocks}), conditions


def _within(design: BanditDesign, data: Dataset, frame: pl.DataFrame) -> Arranged:
    """Likewise, with each person's order. One that was cut short ends as the design's would."""
    whole, groups = match_groups(design, data)
    names, met = list(design.conditions), data.table.labels("condition")
    rank = (pl.col("block_index").rank("dense") - 1).over("participant", "condition")
    block = frame.select(rank.cast(pl.Int32)).to_series()
    problem = f"the design has {design.blocks} blocks of each condition, and this is one more."
    data.table.refuse(block >= design.blocks, f"{problem} Raise blocks in the design.", "block")
    frame = frame.with_columns(slot=block + pl.Series(codes(met, names) * design.blocks))
    return frame, whole, groups


def _place(design: BanditDesign, frame: pl.DataFrame) -> pl.DataFrame:
    """With each row's position and length, and its stage's bounds, criterion and lowest cap."""
    planned = np.concatenate([own.bounds for own in design.tasks.values()])
    slot = frame["slot"].to_numpy()
    block = slot % design.blocks if design.within else slot.clip(max=design.blocks - 1)
    # Conditions and blocks with the same stages tell together how those are numbered.
    kinds, kind = np.unique(planned, axis=0, return_inverse=True)
    kind = kind.reshape(-1, design.blocks)[frame["version_index"].to_numpy(), block]
    stage = kind * len(design.stages) + frame["stage_index"].to_numpy()
    bounds = kinds.reshape(-1, 4)
    placed = place_trials(frame.with_columns(stage_index=stage), bounds)
    limits = pl.DataFrame(bounds[stage], ["fewest", "most", "criterion", "cap"], orient="row")
    # Misses at the end of a stage with a criterion are trials in which it was not met.
    rows = (pl.max("position") + 1).over("participant", "block_index", "stage_index")
    length = pl.max_horizontal("length", pl.when(pl.col("criterion") > 0).then(rows))
    return frame.hstack(placed).hstack(limits).with_columns(length=length)


def _match_stages(design: BanditDesign, data: Dataset) -> Integers:
    """The design's stage for each of the table's: by name, or else by number."""
    numbers = [str(number + 1) for number in range(len(design.stages))]
    known = numbers if set(data.stages) <= set(numbers) else design.stage_names
    require_known(data.table.source, "stage", data.stages, known)
    return np.array([known.index(stage) for stage in data.stages], dtype=np.int32)


def _first_block(design: BanditDesign, data: Dataset) -> tuple[int, list[str]]:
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
    design: BanditDesign, data: Dataset, frame: pl.DataFrame, conditions: list[str]
) -> Floats:
    answered = frame.drop_nulls("choice")
    edges = np.cumsum([len(person.episode.choice) for person in data.people])[:-1]
    columns = [
        np.split(answered[name].to_numpy(writable=True), edges)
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


def _runs(data: Dataset, frame: pl.DataFrame) -> pl.DataFrame:
    """A row for each stage of each block of each person. Only their last can be `abandoned`."""
    frame = frame.with_columns(forced=read_flags(data.table, "forced").fill_null(False))
    is_answered = pl.col("choice").is_not_null()
    # A missed trial breaks a run, whether it has a row or not.
    answers_left = is_answered.cum_sum(reverse=True)
    is_unbroken = answers_left == pl.max("position") + 1 - pl.col("position")
    scored = (pl.col("correct") * is_unbroken).filter(~pl.col("forced"), is_answered)
    runs = frame.group_by("participant", "block_index", "stage_index", maintain_order=True).agg(
        pl.max("length", "fewest", "most", "criterion", "cap", "slot"),
        rows=pl.len(),
        answers=pl.count("choice"),
        reached=pl.max("position") + 1,
        streak=pl.when(pl.count("correct") > 0).then(scored.reverse().cum_min().sum()),
    )
    absent, last_third = pl.col("fewest") - pl.col("reached"), (pl.col("fewest") // 3).clip(1)
    is_unmet = (pl.col("streak") < pl.col("criterion")) & (pl.col("reached") < pl.col("cap"))
    # A model that plays a person's own trials stops where they did, whatever it has chosen.
    is_replayed = is_unmet.fill_null(False) & (FITTED in data.table)
    is_unmet &= FITTED not in data.table
    stops_early = (absent > MOST_UNSEEN) | (absent >= last_third) | is_unmet.fill_null(False)
    abandoned = pl.col("participant").is_last_distinct() & stops_early
    trials = pl.when(abandoned).then("reached").otherwise(pl.max_horizontal("reached", "length"))
    return runs.with_columns(
        person=pl.col("participant").rle_id(),
        abandoned=abandoned,
        trials=trials,
        ends_unmet=is_unmet & ~abandoned,
        is_replayed=is_replayed,
    )


def _attendance(design: BanditDesign, runs: pl.DataFrame) -> pl.DataFrame:
    """A trial with no row counts as missed, if the person went on after it."""
    through_stage = np.min([own.lengths[:, 0] for own in design.tasks.values()], axis=0).cumsum()
    planned = design.all_blocks * int(through_stage[-1])
    due = runs["block_index"].cast(pl.Int64) * int(through_stage[-1])
    runs = runs.with_columns(due=due + pl.Series(through_stage).gather(runs["stage_index"]))
    skipped = (pl.max("due") - pl.sum("fewest")).clip(0)  # in stages that have no rows at all
    people = runs.group_by("participant", maintain_order=True).agg(
        trials=pl.sum("trials") + skipped,
        missed=pl.sum("trials") + skipped - pl.sum("answers"),
        left=(pl.max("due") < planned) | ((pl.max("due") == planned) & pl.col("abandoned").any()),
    )
    reason = (
        pl.when(pl.col("left") & (pl.col("trials") >= planned))  # stages can run beyond the fewest
        .then(pl.format("unfinished: stopped after {} trials", "trials"))
        .when("left")
        .then(unfinished(planned))
    )
    return people.with_columns(reason=reason).drop("left")


def _length_notes(design: BanditDesign, frame: pl.DataFrame, runs: pl.DataFrame) -> list[str]:
    notes = []
    if longer := runs.filter(pl.col("block_index") >= design.all_blocks)["participant"].n_unique():
        notes.append(
            f"{longer} participants have more than the design's {design.blocks} blocks (up to "
            f"{runs.select(pl.max('block_index')).item() + 1}). Their later blocks are in "
            "metrics.csv, but in no contrast, test or figure. To use them, raise blocks in the "
            "design."
        )
    if abandoned := runs["abandoned"].sum():
        notes.append(
            f"{abandoned} participants stopped within a stage, and that stage is left out."
        )
    if unmet := runs["ends_unmet"].sum():
        notes.append(
            f"{unmet} stages end before their cap, though the design's criterion was not met. "
            "Check the criterion, and give missed trials their rows, or these count as met."
        )
    if odd := len(
        runs.filter(~pl.col("abandoned"), ~pl.col("length").is_between("fewest", "most"))
    ):
        notes.append(
            f"{odd} stages are longer or shorter than the design's. Each is cut into thirds of "
            "its own length."
        )
    if absent := (runs["trials"] - runs["rows"]).sum():
        note = f"{absent:,} trials have no row, and count as missed."
        if not counts_trials(frame):
            note += " Trial numbers do not tell which, so they are put at the ends of their stages."
        elif (runs["fewest"] < runs["most"]).any():
            note += " One between two stages of varying length is put in the later one."
        notes.append(note)
    return notes


def _label_notes(design: BanditDesign, data: Dataset, frame: pl.DataFrame) -> list[str]:
    """What a contrast needs, and the table does not have."""
    notes = []
    if "accuracy" in [each.scale for each in design.contrasts] and not frame["correct"].count():
        notes.append(
            "The table does not say which choices were correct. Add a column correct, with 1 or 0, "
            "or correct_choice, with the option's number."
        )
    uses_labels = len(design.selections) > 1 or not design.has_only_targets
    for kind, dimensions in (("feature", design.features), ("cue", design.cues)):
        labels = np.array(data.labels[kind])
        strange = labels[
            in_design(data.labels[kind], dimensions, np.arange(len(labels))) == UNKNOWN
        ]
        if uses_labels and len(strange):
            notes.append(
                f"The design has no {kind} {', '.join(strange[:5])}. Give dimensions and their "
                "labels the same names in both, or contrasts and payoffs cannot match those trials."
            )
    return notes


def _reward_notes(frame: pl.DataFrame) -> list[str]:
    note = (
        "Without the columns expected_reward and chance_reward, gain is the reward minus what the "
        "design pays a random choice."
    )
    return [note] if frame["is_estimated"].any() else []
