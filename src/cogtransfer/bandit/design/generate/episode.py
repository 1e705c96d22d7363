"""One participant's trials: their sequence, the targets, and each trial's options and outcomes."""

import math

import numpy as np

from cogtransfer.bandit.design.generate.arrays import (
    FEATURE_PAYOFF,
    LISTED,
    TARGET_PAYOFF,
    TaskArrays,
)
from cogtransfer.bandit.design.generate.options import draw_options, place_listed_options
from cogtransfer.bandit.design.generate.rewards import (
    draw_luck,
    feature_utility,
    listed_utility,
    pay,
    target_utility,
    update_payoffs,
)
from cogtransfer.bandit.design.generate.sequence import draw_sequence
from cogtransfer.bandit.design.generate.targets import draw_targets
from cogtransfer.bandit.numbering import number_choice_sets, number_wholes
from cogtransfer.bandit.task import ALL, FREE, NOT_SHOWN, Episode
from cogtransfer.core.arrays import Integers
from cogtransfer.core.jit.compiling import kernel
from cogtransfer.core.seeds import Stream, shuffle


@kernel
def generate_episode(task: TaskArrays, kept_targets: Integers, stream: Stream) -> Episode:
    """`kept_targets` are those of the person's earlier session, or empty."""
    stages, displays, rewards = task.stages, task.displays, task.rewards
    blocks, stage_of, positions, lengths, display_of = draw_sequence(
        task.n_blocks, stages, displays, stream
    )
    targets = kept_targets
    if len(targets) == 0:
        targets = draw_targets(
            task.n_blocks, task.targets, stages.in_play, task.first_feature, stream
        )

    n_trials, n_features = len(blocks), task.first_feature[-1]
    _, n_options, n_dimensions = displays.features.shape
    features = np.full((n_trials, n_options, n_dimensions), NOT_SHOWN, np.int32)
    cues = np.empty((n_trials, displays.cues.shape[1]), np.int32)
    expected, outcomes = np.empty((n_trials, n_options)), np.empty((n_trials, n_options))
    available, forced = np.empty((n_trials, n_options), np.bool_), np.full(n_trials, FREE, np.int32)
    announced, criterion = np.empty(n_trials, np.int32), np.empty(n_trials, np.int32)
    shown = np.empty(n_trials, np.int32)
    deck, payoffs = np.arange(n_features), np.zeros(n_features)  # these last from trial to trial
    listed_at = np.arange(n_options)  # the display's option at each place on the screen

    for trial in range(n_trials):
        block, stage, display = blocks[trial], stage_of[trial], display_of[trial]
        announced[trial], criterion[trial] = stages.announced[stage], stages.criterion[stage]
        shown[trial] = displays.shown[display]
        for dimension in range(cues.shape[1]):
            cues[trial, dimension] = displays.cues[display, dimension]

        # Which options are on offer, and where.
        for option in range(n_options):
            listed_at[option] = option
        if displays.is_listed[display]:
            if stages.order[stage] != LISTED and not task.are_arms:
                shuffle(stream, listed_at)
            place_listed_options(displays.features[display], listed_at, features[trial])
        else:
            draw_options(stages.in_play[stage], task.first_feature, deck, stream, features[trial])
        for option in range(n_options):
            available[trial, option] = displays.available[display, listed_at[option]]
            if displays.forced[display] == listed_at[option]:
                forced[trial] = option

        # What they pay.
        if rewards.has_feature_payoffs:
            update_payoffs(rewards, stage, positions[trial], stream, payoffs)
        luck = 0.0
        for option in range(n_options):
            listed, its_features, win_factor = listed_at[option], features[trial, option], 1.0
            if rewards.kind[stage] == TARGET_PAYOFF:
                utility = target_utility(
                    rewards.base, rewards.target_bonus[stage], targets[block, stage], its_features
                )
            elif rewards.kind[stage] == FEATURE_PAYOFF:
                utility, win_factor = feature_utility(
                    payoffs, rewards.win_factors[stage], its_features
                )
            else:
                correct, mean = displays.correct[display], displays.expected[display, listed]
                utility = listed_utility(rewards.base, rewards.bonus, correct, mean, its_features)
            # Unless all their outcomes are shown, the options can share one draw of luck.
            if option == 0 or shown[trial] == ALL:
                luck = draw_luck(rewards, stream)
            mean, outcome = utility, displays.outcomes[display, listed]
            if math.isnan(outcome):  # the display leaves it to luck
                mean, outcome = pay(rewards, utility, win_factor, luck)
            expected[trial, option], outcomes[trial, option] = mean, outcome

    wholes, n_wholes = number_wholes(features)
    cue_wholes, n_cue_wholes = number_wholes(cues.reshape(n_trials, 1, cues.shape[1]))
    choice_set, n_choice_sets = number_choice_sets(wholes, available, cue_wholes.reshape(n_trials))
    return Episode(
        features=features,
        wholes=wholes,
        cues=cues,
        cue_whole=cue_wholes.reshape(n_trials),
        choice_set=choice_set,
        block=blocks,
        stage=stage_of,
        announced_stage=announced,
        position=positions,
        length=lengths,
        criterion=criterion,
        available=available,
        forced=forced,
        shown=shown,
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
        n_features=n_features,
        n_wholes=n_wholes,
        n_stages=len(stages.lengths),
        n_cues=task.n_cues,
        n_cue_wholes=n_cue_wholes,
        n_choice_sets=n_choice_sets,
    )


@kernel
def draw_displays(task: TaskArrays, stream: Stream) -> Integers:
    """Each trial's display in the episode of the same stream, which draws its sequence first."""
    return draw_sequence(task.n_blocks, task.stages, task.displays, stream)[4]
