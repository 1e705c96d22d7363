"""What a bandit model sees, one participant's trials, and the rule of a trial."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.bandit.numbering import number_choice_sets, number_wholes
from cogtransfer.core.arrays import Flags, Floats, Integers, read_only
from cogtransfer.core.engine.record import Record
from cogtransfer.core.jit.compiling import kernel
from cogtransfer.core.rule import START, Options, Place, Rule
from cogtransfer.core.terms.term import NOT_OFFERED

NOT_SHOWN = -1
FREE = -1  # no option is imposed
CHOSEN, ALL, NONE = range(3)  # whose outcomes are shown, as in OUTCOMES_SHOWN
# The traits of a table or design are the kinds of OUTCOMES_SHOWN that it has, and these.
CUES, PAIRS, ONE_DIMENSION = "cues", "pairs", "one dimension"
SEVERAL_CUES = "several cue dimensions"
MOST_OPTIONS, MOST_DIMENSIONS, MOST_FEATURES = 64, 32, 4096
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
    stage: int  # the last that was announced to the participant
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
    announced_stage: Integers  # the last stage that began with notice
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
    """The trial before the choice. Under a criterion, it is not yet known to end its stage."""
    return _trial(episode, place.trial, False, False, episode.unseen)


def show(
    episode: Episode, place: Place, after: Place, trial: Trial, reward: float
) -> tuple[Trial, float]:
    """The trial and reward that a model learns from, with only the outcomes that were shown."""
    index, block, stage = place.trial, episode.block, episode.announced_stage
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
        episode.announced_stage[index],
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
        if_offered = probabilities[option] * episode.available[place.trial, option]
        probabilities[option] = if_offered if forced == FREE else option == forced
        total += probabilities[option]
    for option in range(len(probabilities)):
        probabilities[option] /= total
    return total > 0


def act(episode: Episode, place: Place, choice: int) -> None:
    """Record the choice, what it paid, and the outcomes that are shown."""
    index, shown = place.trial, episode.shown[place.trial]
    episode.choice[index], episode.reward[index] = choice, episode.outcomes[index, choice]
    for option in range(episode.n_actions):
        is_seen = episode.available[index, option] if shown == ALL else option == choice
        is_seen &= shown != NONE
        episode.seen[index, option] = episode.outcomes[index, option] if is_seen else math.nan


def advance(episode: Episode, place: Place) -> tuple[int, float, Place]:
    """The choice, its reward, and the next place, which skips what a met criterion cuts off.

    The place's `position` counts correct choices in a row, among those that are scored.
    """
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


def may_miss(episode: Episode, place: Place) -> bool:
    """Not under a criterion, nor on a stage's last trial, which tells a model that it ends."""
    index = place.trial
    is_last = episode.position[index] + 1 == episode.length[index]
    return bool(episode.criterion[index] == 0 and not is_last)


def accuracy(expected: Floats, available: Flags, choice: int) -> float:
    """1 if no available option pays more on average, or NaN if they all pay the same."""
    chosen, any_better, any_worse = expected[choice], False, False
    for option in range(len(expected)):
        if available[option]:
            any_better |= expected[option] > chosen + SAME_PAYOFF * abs(chosen)
            any_worse |= expected[option] < chosen - SAME_PAYOFF * abs(chosen)
    return 0.0 if any_better else 1.0 if any_worse else math.nan


def identify_options(episode: Episode, place: Place, options: Integers) -> int:
    """For a model's terms, an option is a whole, and a context is a combination of cues."""
    for position in range(len(options)):
        is_offered = episode.available[place.trial, position]
        options[position] = episode.wholes[place.trial, position] if is_offered else NOT_OFFERED
    return int(episode.cue_whole[place.trial])


OPTIONS = Options(
    sizes=lambda episode: (episode.n_cue_wholes, episode.n_wholes),
    identify=identify_options,
    block=lambda episode, place: episode.block[place.trial],
)
RULE = Rule(
    describe,
    observe,
    act,
    advance,
    restrict=restrict,
    show=show,
    options=OPTIONS,
    may_miss=may_miss,
)


def count_open(episode: Episode) -> Integers:
    """[trial]: how many options the participant could choose among."""
    return np.where(episode.forced == FREE, np.count_nonzero(episode.available, axis=1), 1)


def has_fixed_pairs(episode: Episode) -> bool:
    """Whether options of one dimension come in several sets, but no more sets than options."""
    wholes = np.sort(np.where(episode.available, episode.wholes, NOT_SHOWN), axis=1)
    return episode.features.shape[2] == 1 and 1 < len(np.unique(wholes, axis=0)) <= episode.n_wholes


def new_episode(features: Integers, **given: Any) -> Episode:
    """Unless `given` otherwise, choices are free, have no cues, and show the chosen outcome."""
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
    defaults: dict[str, Any] = {
        **dict.fromkeys(["block", "stage", "position", "length", "criterion", "shown"], zeros),
        **dict.fromkeys(["outcomes", "expected", "inputs"], nothing),
        **dict.fromkeys(["n_features", "n_stages", "n_cues"], 0),
        "cues": cues,
        "announced_stage": given.get("stage", zeros),
        "available": available,
        "forced": zeros + FREE,
        "choice": zeros.copy(),
        "reward": np.zeros(n_trials),
        "seen": np.zeros((n_trials, n_options)),
        "targets": np.empty((0, 0, 0), np.int32),
        "session_ends": np.array([n_trials]),
    }
    derived: dict[str, Any] = {
        "wholes": wholes,
        "n_wholes": n_wholes,
        "cue_whole": cue_whole,
        "n_cue_wholes": n_cue_wholes,
        "choice_set": choice_set,
        "n_choice_sets": n_choice_sets,
        "unseen": np.full(n_options, np.nan),
        "n_actions": n_options,
    }
    return Episode(features=features, **defaults | given | derived)


def blank_episode() -> Episode:
    """An episode of no trials, with every field of the type that compiled code expects."""
    return new_episode(np.empty((0, 0, 0), np.int32))


def join(episodes: Sequence[Episode]) -> Episode:
    """Drawn episodes of equally many blocks, as one session that goes through them all."""
    joined = {
        name: np.concatenate([getattr(part, name) for part in episodes])
        for name in (*BY_TRIAL, "targets")
    }
    blocks = [part.block + index * len(part.targets) for index, part in enumerate(episodes)]
    ends = np.array([len(joined["block"])])
    joined |= {"block": np.concatenate(blocks), "session_ends": ends}
    return new_episode(**episodes[0]._asdict() | joined)


def finish(episode: Episode) -> Episode:
    """A copy of what was played, without the trials that a criterion cut off."""
    if not episode.criterion.any():
        copied = {name: getattr(episode, name).copy() for name in ("choice", "reward", "seen")}
        return episode._replace(**copied)
    played = keep(episode, _reached(episode))
    lengths = np.diff(np.flatnonzero(played.position == 0), append=len(played.position))
    played.criterion.fill(0)
    return played._replace(length=np.repeat(lengths, lengths).astype(np.int32))


def keep(episode: Episode, is_kept: Flags) -> Episode:
    """Some of the trials of a drawn episode."""
    kept = {name: getattr(episode, name)[is_kept] for name in BY_TRIAL}
    return episode._replace(**kept, session_ends=np.array([is_kept.sum()]))


@kernel
def _reached(episode: Episode) -> Flags:
    reached, place = np.zeros(len(episode.block), np.bool_), START
    while place.trial < len(reached):
        reached[place.trial] = True
        place = advance(episode, place)[2]
    return reached
