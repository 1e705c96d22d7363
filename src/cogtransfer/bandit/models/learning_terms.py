"""Terms that change how the value learners learn: `delta`, `frl` and `range`.

A model that lists one among its `learning_terms` reads its parameter, which is NaN unless the term
has been added.
"""

import math
from dataclasses import replace

from cogtransfer.bandit.models.parameters import DECAY, LEARNING_RATE
from cogtransfer.core.model import Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import Prior
from cogtransfer.core.terms.term import Term

ASYMMETRY = Term(
    "asymmetry",
    [replace(LEARNING_RATE, name="loss_rate")],
    description="Another learning rate for negative prediction errors",
    equations="""
    Asymmetry: wherever δ < 0, the rate of that update is loss_rate instead.
    """,
)
CONFIRMATION = Term(
    "confirmation",
    [replace(LEARNING_RATE, name="disconfirming_rate")],
    description="Another rate for bad news of the chosen option, and good news of the others",
    equations="""
    Confirmation: where δ < 0 for the chosen option, or δ > 0 for an unchosen one, the rate of that
    update is disconfirming_rate instead.
    """,
    excludes=["asymmetry"],
)
FORGETTING = Term(
    "forgetting",
    [DECAY],
    description="Values that are not updated move toward their start",
    equations="""
    Forgetting: on every trial, each value that the trial does not update moves toward its start.
    That includes the values of options that are not on offer, and those under other cues:
      Q ← Q + decay × (initial_value − Q)
    """,
)


def rate_for(parameters: Values, usual_rate: float, error: float, is_chosen: bool) -> float:
    """The learning rate for one prediction error."""
    if not math.isnan(parameters.loss_rate) and error < 0:
        return float(parameters.loss_rate)
    if not math.isnan(parameters.disconfirming_rate) and (error < 0) == is_chosen:
        return float(parameters.disconfirming_rate)
    return usual_rate


def start_term(initial_value: Parameter, prior: Prior) -> Term:
    """The term that frees a model's own `initial_value`."""
    freed = replace(initial_value, prior=prior, fixed=False, drawn=True, always_free=True)
    equations = "Start: initial_value is a parameter of each participant."
    return Term(
        "start", [freed], description="Where values start is estimated", equations=equations
    )
