"""Deal one participant's bandit trials."""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.numbering import number_choice_sets, number_wholes
from cogtransfer.bandit.task import ALL, FREE, NOT_SHOWN, Episode
from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.jit.compiling import kernel
from cogtransfer.core.seeds import Stream, below, normal, shuffle, uniform

ORDERS = ("interleaved", "blocked", "listed")
INTERLEAVED, BLOCKED, LISTED = range(3)
SHIFTS = (None, "same dimension", "other dimension", "any dimension")
KEPT, SAME_DIMENSION, OTHER_DIMENSION, ANY_DIMENSION = range(4)
EVERY_BLOCK = -1


class Displays(NamedTuple):
    """The kinds of trial. A stage that lists none has one, which leaves everything open."""

    stage: Integers
    block: Integers  # or EVERY_BLOCK
    times: Integers
    is_listed: Flags  # it has its own options
    features: Integers  # [display, option, dimension]
    cues: Integers  # [display, cue dimension]
    correct: Integers  # the feature that earns the bonus, or NOT_SHOWN
    expected: Floats  # [display, option], or NaN
    outcomes: Floats  # likewise
    available: Flags  # [display, option]
    forced: Integers
    shown: Integers


class Targets(NamedTuple):
    """How targets are drawn, and what they pay."""

    introduced: Integers  # [dimension]: the stage that adds it
    is_eligible: Flags  # [dimension]: it may have a target from that stage on
    only_one: Flags  # [stage]: only one of the dimensions that it adds has a target
    shift: Integers  # [stage]: an index into SHIFTS
    drawn_once: bool  # every block has the first one's
    bonus: Floats  # [stage, dimension]: what the target adds


class Payoffs(NamedTuple):
    """What features pay of their own, in place of targets."""

    apply: bool
    level: Floats  # [stage, feature]: a mean or a chance, or NaN where the stage sets none
    amount: Floats  # [stage, feature]: what a win pays
    drift_sd: float
    low: float
    high: float


class Plan(NamedTuple):
    """One condition of a design, as arrays."""

    n_blocks: int
    n_cues: int
    first_feature: Integers  # [dimension + 1]: each dimension's features are consecutive
    in_play: Flags  # [stage, feature]
    are_arms: bool
    lengths: Integers  # [stage, (fewest, most)]
    shows_all: Flags  # [stage]: it is as long as its displays
    order: Integers  # [stage]: an index into ORDERS
    criterion: Integers  # [stage]
    told: Integers  # [stage]
    base: float
    bonus: float
    noise_sd: float
    binary: bool
    win: float
    loss: float


@kernel
def deal_episode(
    plan: Plan, displays: Displays, rules: Targets, payoffs: Payoffs, kept: Integers, stream: Stream
) -> Episode:
    """`kept` has the targets of an earlier session, or is empty."""
    block, stage, position, length, display = _sequence(plan, displays, stream)
    targets = kept if len(kept) else _targets(plan, rules, stream)
    n_trials, (_, n_options, n_dimensions) = len(block), displays.features.shape
    features = np.full((n_trials, n_options, n_dimensions), NOT_SHOWN, np.int32)
    cues = np.empty((n_trials, 1, displays.cues.shape[1]), np.int32)
    expected, outcomes = np.empty((n_trials, n_options)), np.empty((n_trials, n_options))
    available = np.empty((n_trials, n_options), np.bool_)
    by_trial = np.full((4, n_trials), FREE, np.int32)
    told, criterion, forced, shown = by_trial[0], by_trial[1], by_trial[2], by_trial[3]
    deck, source = np.arange(plan.first_feature[-1]), np.arange(n_options)
    level = np.zeros(len(deck))
    for trial in range(n_trials):
        own, now = display[trial], stage[trial]
        told[trial], criterion[trial] = plan.told[now], plan.criterion[now]
        shown[trial] = displays.shown[own]
        for dimension in range(cues.shape[2]):
            cues[trial, 0, dimension] = displays.cues[own, dimension]
        _lay_out(plan, displays, own, stream, deck, source, features[trial])
        if payoffs.apply:
            _move(payoffs, now, position[trial], stream, level)
        luck = 0.0
        for option in range(n_options):
            listed, hand = source[option], features[trial, option]
            mean, amount = _by_targets(plan, rules, now, targets[block[trial], now], hand), 1.0
            if not math.isnan(displays.expected[own, listed]):
                mean = displays.expected[own, listed]
            elif displays.correct[own] != NOT_SHOWN:
                mean = _by_feature(plan, displays.correct[own], hand)
            elif payoffs.apply:
                mean, amount = _by_payoffs(level, payoffs.amount[now], hand)
            # Unless all their outcomes are shown, the options can share their luck.
            if option == 0 or shown[trial] == ALL:
                luck = uniform(stream) if plan.binary else plan.noise_sd * normal(stream)
            outcome = displays.outcomes[own, listed]
            if math.isnan(outcome) and plan.binary:
                outcome = amount * plan.win if luck < mean else plan.loss
                mean = plan.loss + mean * (amount * plan.win - plan.loss)
            elif math.isnan(outcome):
                outcome = mean + luck
            expected[trial, option], outcomes[trial, option] = mean, outcome
            available[trial, option] = displays.available[own, listed]
            if displays.forced[own] == listed:
                forced[trial] = option
    wholes, n_wholes = number_wholes(features)
    cue_whole, n_cue_wholes = number_wholes(cues)
    choice_set, n_choice_sets = number_choice_sets(wholes, available, cue_whole.reshape(n_trials))
    return Episode(
        features,
        wholes,
        cues.reshape(n_trials, cues.shape[2]),
        cue_whole.reshape(n_trials),
        choice_set,
        block,
        stage,
        told,
        position,
        length,
        criterion,
        available,
        forced,
        shown,
        choice=np.zeros(n_trials, np.int32),
        reward=np.zeros(n_trials),
        seen=np.zeros((n_trials, n_options)),
        outcomes=outcomes,
        expected=expected,
        inputs=np.empty((n_trials, 0)),
        targets=targets,
        unseen=np.full(n_options, math.nan),
        session_ends=np.array([n_trials]),
        n_actions=n_options,
        n_features=len(deck),
        n_wholes=n_wholes,
        n_stages=len(plan.lengths),
        n_cues=plan.n_cues,
        n_cue_wholes=n_cue_wholes,
        n_choice_sets=n_choice_sets,
    )


def _sequence(plan: Plan, displays: Displays, stream: Stream) -> tuple[Integers, ...]:
    """Each trial's block, stage, position in the stage, the length of that stage, and display."""
    most = 0
    for stage in range(len(plan.lengths)):
        most += plan.n_blocks * plan.lengths[stage, 1]
    columns, end = np.empty((5, most), np.int32), 0
    for block in range(plan.n_blocks):
        for stage in range(len(plan.lengths)):
            kinds, total = _displays_of(displays, block, stage)
            fewest = plan.lengths[stage, 0]
            length = fewest + below(stream, plan.lengths[stage, 1] - fewest + 1)
            length = total if plan.shows_all[stage] else length
            ordered = _arrange(displays, kinds, total, length, plan.order[stage], stream)
            for position in range(length):
                columns[0, end], columns[1, end], columns[2, end] = block, stage, position
                columns[3, end], columns[4, end] = length, ordered[position]
                end += 1
    return columns[0][:end], columns[1][:end], columns[2][:end], columns[3][:end], columns[4][:end]


def _displays_of(displays: Displays, block: int, stage: int) -> tuple[Integers, int]:
    """The displays of one stage of one block, and the sum of their times."""
    kinds, count, total = np.empty(len(displays.stage), np.int64), 0, 0
    for kind in range(len(kinds)):
        is_due = displays.block[kind] == block or displays.block[kind] == EVERY_BLOCK
        if is_due and displays.stage[kind] == stage:
            kinds[count] = kind
            count, total = count + 1, total + displays.times[kind]
    return kinds[:count], total


def _arrange(
    displays: Displays, kinds: Integers, total: int, length: int, order: int, stream: Stream
) -> Integers:
    """Rounds in which each display comes its number of times, until the stage is full."""
    if order == BLOCKED:  # a single round, in which each display has its share of the stage
        shuffle(stream, kinds)
    rounds, filled = np.empty(length + total, np.int64), 0
    while filled < length:
        first, passed = filled, 0
        for kind in kinds:
            passed += displays.times[kind]
            while filled < (passed * length // total if order == BLOCKED else first + passed):
                rounds[filled] = kind
                filled += 1
        if order == INTERLEAVED:
            shuffle(stream, rounds[first:filled])
    return rounds


def _lay_out(
    plan: Plan,
    displays: Displays,
    own: int,
    stream: Stream,
    deck: Integers,
    source: Integers,
    out: Integers,
) -> None:
    """Write one trial's features, and in `source` the display's option behind each place."""
    stage, (n_options, n_dimensions) = displays.stage[own], out.shape
    for option in range(n_options):
        source[option] = option
    if displays.is_listed[own]:
        if plan.order[stage] != LISTED and not plan.are_arms:
            shuffle(stream, source)
        for option, dimension in np.ndindex(out.shape):
            out[option, dimension] = displays.features[own, source[option], dimension]
        return
    for dimension in range(n_dimensions):
        first, end = plan.first_feature[dimension], plan.first_feature[dimension + 1]
        if _count_in_play(plan, stage, dimension, NOT_SHOWN):
            shuffle(stream, deck[first:end])
            option = 0
            for place in range(first, end):
                if option < n_options and plan.in_play[stage, deck[place]]:
                    out[option, dimension] = deck[place]
                    option += 1


def _by_targets(plan: Plan, rules: Targets, stage: int, targets: Integers, hand: Integers) -> float:
    mean = plan.base
    for dimension in range(len(hand)):
        if hand[dimension] != NOT_SHOWN and hand[dimension] == targets[dimension]:
            mean += rules.bonus[stage, dimension]
    return mean


def _by_feature(plan: Plan, correct: int, hand: Integers) -> float:
    for feature in hand:
        if feature == correct:
            return plan.base + plan.bonus
    return plan.base


def _by_payoffs(level: Floats, amounts: Floats, hand: Integers) -> tuple[float, float]:
    mean, amount = 0.0, 1.0
    for feature in hand:
        if feature != NOT_SHOWN:
            mean, amount = mean + level[feature], amount * amounts[feature]
    return mean, amount


def _move(payoffs: Payoffs, stage: int, position: int, stream: Stream, level: Floats) -> None:
    """Bring each feature's payoff up to this trial."""
    span = payoffs.high - payoffs.low
    for feature in range(len(level)):
        if position == 0 and not math.isnan(payoffs.level[stage, feature]):
            level[feature] = payoffs.level[stage, feature]
        elif position == 0 and stage == 0:
            level[feature] = payoffs.low + span * uniform(stream)
        elif payoffs.drift_sd > 0:
            above = level[feature] + payoffs.drift_sd * normal(stream) - payoffs.low
            level[feature] = payoffs.low + abs((above + span) % (2 * span) - span)


def _targets(plan: Plan, rules: Targets, stream: Stream) -> Integers:
    n_stages, n_dimensions = rules.bonus.shape
    targets = np.full((plan.n_blocks, n_stages, n_dimensions), NOT_SHOWN, np.int32)
    order = np.arange(n_dimensions)
    for block in range(plan.n_blocks):
        if rules.drawn_once and block > 0:
            for stage, dimension in np.ndindex(rules.bonus.shape):
                targets[block, stage, dimension] = targets[0, stage, dimension]
            continue
        shuffle(stream, order)
        has_target = np.zeros(n_stages, np.bool_)
        for dimension in order:
            stage = rules.introduced[dimension]
            if rules.is_eligible[dimension] and not (rules.only_one[stage] and has_target[stage]):
                target = _pick(plan, stage, int(dimension), NOT_SHOWN, stream)
                targets[block, stage:, dimension] = target
                has_target[stage] = True
        for stage in range(1, n_stages):
            if rules.shift[stage] != KEPT:
                _shift(plan, rules, stage, stream, targets[block])
    return targets


def _shift(plan: Plan, rules: Targets, stage: int, stream: Stream, targets: Integers) -> None:
    """Move the one target to another feature."""
    candidates, count, old = np.empty(targets.shape[1], np.int64), 0, 0
    for dimension in range(len(candidates)):
        is_old = targets[stage - 1, dimension] != NOT_SHOWN
        old = dimension if is_old else old
        barred = OTHER_DIMENSION if is_old else SAME_DIMENSION
        if rules.introduced[dimension] <= stage and rules.shift[stage] != barred:
            candidates[count] = dimension
            count += 1
    new = candidates[below(stream, count)]
    targets[stage:, old] = NOT_SHOWN
    targets[stage:, new] = _pick(plan, stage, new, targets[stage - 1, old], stream)


def _count_in_play(plan: Plan, stage: int, dimension: int, barred: int) -> int:
    count = 0
    for feature in range(plan.first_feature[dimension], plan.first_feature[dimension + 1]):
        count += plan.in_play[stage, feature] and feature != barred
    return count


def _pick(plan: Plan, stage: int, dimension: int, barred: int, stream: Stream) -> int:
    """Any of a dimension's features that are in play, but for the one that is barred."""
    remaining = below(stream, _count_in_play(plan, stage, dimension, barred))
    for feature in range(plan.first_feature[dimension], plan.first_feature[dimension + 1]):
        if plan.in_play[stage, feature] and feature != barred:
            if remaining == 0:
                return feature
            remaining -= 1
    return NOT_SHOWN
