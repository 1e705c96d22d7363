"""The built-in terms that act on a model's log probabilities. They suit any model of any family."""

from typing import Any

from cogtransfer.core.arrays import Floats
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogitNormal, Normal
from cogtransfer.core.terms.term import NOT_OFFERED, Offer, Term


def log_odds(name: str, prior_sd: float) -> Parameter:
    """An amount that is added to a log probability. At 0 it does nothing."""
    return Parameter(name, 0.0, (-50, 50), Normal(0, prior_sd))


# Stickiness: repeat the option that was chosen last, wherever it now stands.


def add_stickiness(last: Floats, parameters: Any, offer: Offer, log_p: Floats) -> None:
    for action in range(len(log_p)):
        if offer.options[action] != NOT_OFFERED:
            log_p[action] += parameters.stickiness * last[offer.state, offer.options[action]]


def note_option(last: Floats, parameters: Any, offer: Offer, choice: int, outcome: Any) -> None:
    last[offer.state].fill(0.0)
    last[offer.state, offer.options[choice]] = 1.0


STICKINESS = Term(
    "stickiness",
    [log_odds("stickiness", 1.0)],
    add_stickiness,
    note_option,
    description="A bias toward the option that was chosen last",
    equations="""
    Stickiness: the option that was chosen on the block's previous trial, under any cues and
    wherever it now stands, has the bonus stickiness. No option has it on a block's first trial.
    In a multi-step task, it is the option that was chosen on the block's last visit to this state.
    """,
    fast=True,
)


# Habit: repeat what was often chosen under these cues (Miller, Shenhav & Ludvig, 2019).


def add_habit(trace: Floats, parameters: Any, offer: Offer, log_p: Floats) -> None:
    for action in range(len(log_p)):
        if offer.options[action] != NOT_OFFERED:
            log_p[action] += parameters.habit * trace[offer.context, offer.options[action]]


def update_habit(trace: Floats, parameters: Any, offer: Offer, choice: int, outcome: Any) -> None:
    """H ← H + habit_rate × (chosen − H) for each option on offer, whatever the outcome."""
    for action in range(len(offer.options)):
        option = offer.options[action]
        if option != NOT_OFFERED:
            error = (option == offer.options[choice]) - trace[offer.context, option]
            trace[offer.context, option] += parameters.habit_rate * error


HABIT = Term(
    "habit",
    [log_odds("habit", 2.0), Parameter("habit_rate", 0.2, (0, 1), LogitNormal(-1.5, 1))],
    add_habit,
    update_habit,
    description="A bias toward what has often been chosen under these cues",
    equations="""
    Habit (Miller, Shenhav & Ludvig, 2019): each option has a trace H under each combination of
    cues, which starts each block at 0, and its bonus is habit × H. On every trial, each available
    option's trace under that trial's cues is then updated, with c = 1 if it was chosen and else 0:
      H ← H + habit_rate × (c − H)
    """,
    fast=True,
)


# Side: prefer the first position, and repeat the position that was chosen last.


def add_side(last: Floats, parameters: Any, offer: Offer, log_p: Floats) -> None:
    for action in range(len(log_p)):
        position = offer.positions[action]
        log_p[action] += parameters.side_bias * (position == 0)
        log_p[action] += parameters.side_stickiness * last[0, position]


def note_side(last: Floats, parameters: Any, offer: Offer, choice: int, outcome: Any) -> None:
    for position in range(len(offer.options)):
        last[0, position] = position == offer.positions[choice]


SIDE = Term(
    "side",
    [log_odds("side_bias", 0.5), log_odds("side_stickiness", 0.5)],
    add_side,
    note_side,
    description="Biases toward the first position, and the position that was chosen last",
    equations="""
    Side: the first position has the bonus side_bias, and the position that was taken by the
    block's previous choice has the bonus side_stickiness. The two add up.
    """,
    fast=True,
)


# Lapse: a share of choices is made at random.


def mix_lapse(parameters: Any, offer: Offer, probabilities: Floats) -> None:
    for action in range(len(probabilities)):
        probabilities[action] += parameters.lapse * (offer.chance[action] - probabilities[action])


LAPSE = Term(
    "lapse",
    [Parameter("lapse", 0.0, (0, 1), LogitNormal(-3, 1))],
    mix=mix_lapse,
    description="A share of uniform choices",
    equations="""
    Lapse: after any bonuses, a share of choices is uniform over the n available options:
      P ← (1 − lapse) × P + lapse / n
    """,
    fast=True,
)

CHOICE_TERMS = STICKINESS, HABIT, SIDE, LAPSE
