"""What a bandit model is told, and the rule of a trial."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.bandit.numbering import number_choice_sets, number_wholes
from cogtransfer.core.arrays import Flags, Floats, Integers, read_only
from cogtransfer.core.jit.compiling import kernel
from cogtransfer.core.record import Record
from cogtransfer.core.rule import START, Place, Rule

NOT_SHOWN = -1
FREE = -1  # no option is imposed
CHOSEN, ALL, NONE = range(3)  # whose outcomes are shown, as in OUTCOMES_SHOWN
# The traits of a table or design are the kinds of OUTCOMES_SHOWN that it has, and these.
CUES, PAIRS, ONE_DIMENSION = "cues", "pairs", "one dimension"
THEN = " > "  # between conditions, in the name of their order
MOST_OPTIONS, MOST_DIMENSIONS, MOST_FEATURES, MOST_STAGES = 64, 32, 4096, 64
LARGEST_REWARD = 1e100
SAME_PAYOFF = 1e-9  # relative to their size, expected rewards this close differ only by rounding


class Task(NamedTuple):
    """The sizes that a model's `start` needs."""

    n_trials: int
    n_options: int
    n_dimensions: int
    n_features: int  # over all dimensions
    n_wholes: int  # distinct combinations of features
    n_stages: int
    n_cue_dimensions: int = 0
    n_cues: int = 0  # over all their dimensions
    n_cue_wholes: int = 1  # distinct combinations of cues; 1 if there are none
    n_choice_sets: int = 1


class Trial(NamedTuple):
    """What the participant sees. The defaults are for trials that a model's own tests make."""

    features: Integers  # [option, dimension]: an index among all features, or NOT_SHOWN
    wholes: Integers  # [option]: an index among the distinct combinations
    stage: int  # the last that the participant was told of
    ends_stage: bool  # False before the choice, like ends_block
    ends_block: bool  # after learning from this trial, a model starts its values again
    cues: Integers = np.empty(0, np.int32)  # [cue dimension]: an index among all cues, or NOT_SHOWN
    cue_whole: int = 0  # an index among their distinct combinations
    available: Flags = np.empty(0, np.bool_)  # [option]
    outcomes: Floats = np.empty(0)  # [option]: NaN unless shown, so all NaN before the choice
    inputs: Floats = np.empty(0)  # the columns that the model names
    choice_set: int = 0  # an index among the distinct sets of available options and cues


class Episode(NamedTuple):
    """One participant's trials, without the missed ones. Make one with `new_episode`."""

    features: Integers  # [trial, option, dimension]
    wholes: Integers  # [trial, option]
    cues: Integers  # [trial, cue dimension]
    cue_whole: Integers
    choice_set: Integers
    block: Integers
    stage: Integers
    told: Integers  # the last stage that began with notice
    position: Integers  # within the stage, from 0, counting missed trials
    length: Integers  # of the stage
    criterion: Integers  # the correct choices in a row that end the stage, or 0
    available: Flags  # [trial, option]
    forced: Integers  # the option that is imposed, or FREE
    shown: Integers  # CHOSEN, ALL or NONE
    choice: Integers  # from 0
    reward: Floats  # what was paid. No model is given it
    seen: Floats  # [trial, option]: the outcomes that were shown, and NaN for the rest
    outcomes: Floats  # [trial, option]: what each would pay; it has no options for people
    expected: Floats  # [trial, option]: likewise
    inputs: Floats  # [trial, input]
    # The rest have no entry for each trial.
    targets: Integers  # [block, stage, dimension]: the rewarded feature or NOT_SHOWN
    unseen: Floats  # [option]: all NaN
    session_ends: Integers
    n_actions: int
    n_features: int
    n_wholes: int
    n_stages: int
    n_cues: int
    n_cue_wholes: int
    n_choice_sets: int


BY_TRIAL = Episode._fields[: Episode._fields.index("targets")]


def describe(episode: Episode, record: Record) -> Task:
    n_trials, n_options, n_dimensions = episode.features.shape
    return Task(
        n_trials,
        n_options,
        n_dimensions,
        episode.n_features,
        episode.n_wholes,
        episode.n_stages,
        episode.cues.shape[1],
        episode.n_cues,
        episode.n_cue_wholes,
        episode.n_choice_sets,
    )


def observe(episode: Episode, place: Place) -> Trial:
    """That a stage ends is not told yet, since on a criterion only a correct choice ends it."""
    return _trial(episode, place.trial, False, False, episode.unseen)


def show(
    episode: Episode, place: Place, after: Place, trial: Trial, reward: float
) -> tuple[Trial, float]:
    """A model learns from this alone, so it never sees an outcome that the person did not."""
    index, block, stage = place.trial, episode.block, episode.told
    following = min(after.trial, len(block) - 1)
    ends_block = (after.trial == len(block)) | (block[following] != block[index])
    ends_stage = ends_block | (stage[following] != stage[index])
    seen = episode.seen[index]
    return _trial(episode, index, ends_stage, ends_block, seen), seen[episode.choice[index]]


def _trial(
    episode: Episode, index: int, ends_stage: bool, ends_block: bool, outcomes: Floats
) -> Trial:
    return Trial(
        read_only(episode.features[index]),
        read_only(episode.wholes[index]),
        episode.told[index],
        np.bool_(ends_stage),  # type: ignore[arg-type]
        np.bool_(ends_block),  # type: ignore[arg-type]
        read_only(episode.cues[index]),
        episode.cue_whole[index],
        read_only(episode.available[index]),
        read_only(outcomes),
        read_only(episode.inputs[index]),
        episode.choice_set[index],
    )


def restrict(episode: Episode, place: Place, probabilities: Floats) -> bool:
    """A forced choice is certain. Otherwise the available options keep their proportions."""
    forced, is_limited, total = episode.forced[place.trial], False, 0.0
    for option in range(len(probabilities)):
        is_limited |= not episode.available[place.trial, option]
    if forced == FREE and not is_limited:
        return True
    for option in range(len(probabilities)):
        own = probabilities[option] * episode.available[place.trial, option]
        probabilities[option] = own if forced == FREE else option == forced
        total += probabilities[option]
    for option in range(len(probabilities)):
        probabilities[option] /= total
    return total > 0


def act(episode: Episode, place: Place, choice: int) -> None:
    index, shown = place.trial, episode.shown[place.trial]
    episode.choice[index], episode.reward[index] = choice, episode.outcomes[index, choice]
    for option in range(episode.n_actions):
        is_seen = episode.available[index, option] if shown == ALL else option == choice
        is_seen &= shown != NONE
        episode.seen[index, option] = episode.outcomes[index, option] if is_seen else math.nan


def advance(episode: Episode, place: Place) -> tuple[int, float, Place]:
    """The place's `position` counts correct choices in a row, among those that are scored."""
    index, choice = place.trial, episode.choice[place.trial]
    following, streak = index + 1, 0
    if episode.criterion[index] > 0:
        streak = place.position
        correct = accuracy(episode.expected[index], episode.available[index], choice)
        if episode.forced[index] == FREE and not math.isnan(correct):
            streak = streak + 1 if correct else 0
        remaining = episode.length[index] - episode.position[index] - 1
        if streak == episode.criterion[index] or remaining == 0:
            following, streak = following + remaining, 0
    after = Place(place.row + 1, np.int64(following), 0, np.int64(streak))  # type: ignore[arg-type]
    return choice, episode.reward[index], after


def accuracy(expected: Floats, available: Flags, choice: int) -> float:
    """1 if no available option pays more on average, or NaN if they all pay the same."""
    own, any_better, any_worse = expected[choice], False, False
    for option in range(len(expected)):
        if available[option]:
            any_better |= expected[option] > own + SAME_PAYOFF * abs(own)
            any_worse |= expected[option] < own - SAME_PAYOFF * abs(own)
    return 0.0 if any_better else 1.0 if any_worse else math.nan


RULE = Rule(describe, observe, act, advance, restrict=restrict, show=show)


def count_open(episode: Episode) -> Integers:
    return np.where(episode.forced == FREE, np.count_nonzero(episode.available, axis=1), 1)


def has_fixed_pairs(episode: Episode) -> bool:
    """Whether options of one dimension come in several sets, but no more sets than options."""
    wholes = np.sort(np.where(episode.available, episode.wholes, NOT_SHOWN), axis=1)
    return episode.features.shape[2] == 1 and 1 < len(np.unique(wholes, axis=0)) <= episode.n_wholes


def new_episode(features: Integers, **given: Any) -> Episode:
    """Unless `given` otherwise, choices are free, have no cues, and show their own outcome."""
    n_trials, n_options, _ = features.shape
    zeros, nothing = np.zeros(n_trials, np.int32), np.empty((n_trials, 0))
    wholes, n_wholes = number_wholes(features) if n_trials else (features.reshape(0, n_options), 0)
    cues, cue_whole, n_cue_wholes = given.get("cues", nothing.astype(np.int32)), zeros, 1
    if cues.size:
        numbers, n_cue_wholes = number_wholes(cues.reshape(n_trials, 1, -1))
        cue_whole = numbers.ravel()
    available = given.get("available", np.ones((n_trials, n_options), np.bool_))
    choice_set, n_choice_sets = (
        number_choice_sets(wholes, available, cue_whole) if n_trials else (zeros, 0)
    )
    usual: dict[str, Any] = {
        **dict.fromkeys(["block", "stage", "position", "length", "criterion", "shown"], zeros),
        **dict.fromkeys(["outcomes", "expected", "inputs"], nothing),
        **dict.fromkeys(["n_features", "n_stages", "n_cues"], 0),
        "cues": cues,
        "told": given.get("stage", zeros),
        "available": available,
        "forced": zeros + FREE,
        "choice": zeros.copy(),
        "reward": np.zeros(n_trials),
        "seen": np.zeros((n_trials, n_options)),
        "targets": np.empty((0, 0, 0), np.int32),
        "session_ends": np.array([n_trials]),
    }
    worked_out: dict[str, Any] = {
        "wholes": wholes,
        "n_wholes": n_wholes,
        "cue_whole": cue_whole,
        "n_cue_wholes": n_cue_wholes,
        "choice_set": choice_set,
        "n_choice_sets": n_choice_sets,
        "unseen": np.full(n_options, np.nan),
        "n_actions": n_options,
    }
    return Episode(features=features, **usual | given | worked_out)


def blank_episode() -> Episode:
    """An episode of no trials, with every field of the type that compiled code expects."""
    return new_episode(np.empty((0, 0, 0), np.int32))


def join(episodes: Sequence[Episode]) -> Episode:
    """Dealt episodes of equally many blocks, as one session that goes through them all."""
    joined = {
        name: np.concatenate([getattr(each, name) for each in episodes])
        for name in (*BY_TRIAL, "targets")
    }
    blocks = [each.block + index * len(each.targets) for index, each in enumerate(episodes)]
    ends = np.array([len(joined["block"])])
    joined |= {"block": np.concatenate(blocks), "session_ends": ends}
    return new_episode(**episodes[0]._asdict() | joined)


def finish(episode: Episode) -> Episode:
    """A copy of what was played, without the trials that a criterion cut off."""
    if not episode.criterion.any():
        own = {name: getattr(episode, name).copy() for name in ("choice", "reward", "seen")}
        return episode._replace(**own)
    reached = _reached(episode)
    own = {name: getattr(episode, name)[reached] for name in BY_TRIAL}
    lengths = np.diff(np.flatnonzero(own["position"] == 0), append=reached.sum())
    own["length"] = np.repeat(lengths, lengths).astype(np.int32)
    own["criterion"].fill(0)
    return episode._replace(**own, session_ends=np.array([reached.sum()]))


@kernel
def _reached(episode: Episode) -> Flags:
    reached, place = np.zeros(len(episode.block), np.bool_), START
    while place.trial < len(reached):
        reached[place.trial] = True
        place = advance(episode, place)[2]
    return reached
