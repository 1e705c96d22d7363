"""The term that lets any model predict response times. `engine/loop_times.py` runs it."""

import math
from typing import Any

from cogtransfer.core.arrays import Floats
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogitNormal, LogNormal
from cogtransfer.core.terms.term import Offer, Term

THRESHOLD = Parameter("threshold", 1.5, (0.01, 100), LogNormal(0.4, 0.4), search=(0.1, 20))
NON_DECISION_TIME = Parameter(
    "non_decision_time", 0.3, (0, 60), LogNormal(-1.1, 0.5), search=(0, 10)
)
# It takes over a model's own lapse. Compiled code has it as `response_lapse`, and `lapse` is 0.
LAPSE = Parameter("lapse", 0.05, (0, 1), LogitNormal(-3, 1), always_free=True)
LAPSE_FIELD = "response_lapse"
# Unless the user fixes these three, `core/timed_models.py` sets them from the table or design.
LAPSE_WINDOW = Parameter("lapse_window", 5.0, (0.001, 1e9), fixed=True)
DEADLINE = Parameter("deadline", math.inf, (0.001, math.inf), fixed=True)
LATE_LAPSES = Parameter("late_lapses", 1, (0, 1), fixed=True, whole=True)
TIME_PARAMETERS = THRESHOLD.name, NON_DECISION_TIME.name  # choices say nothing of these


def mix_lapse(parameters: Any, offer: Offer, probabilities: Floats) -> None:
    for action in range(len(probabilities)):
        gap = offer.chance[action] - probabilities[action]
        probabilities[action] += parameters.response_lapse * gap


DIFFUSION = Term(
    "diffusion",
    [THRESHOLD, NON_DECISION_TIME, LAPSE, LAPSE_WINDOW, DEADLINE, LATE_LAPSES],
    mix=mix_lapse,
    description="Response times too, from a diffusion whose drift is the model's log odds",
    equations="""
    Diffusion (Pedersen, Frank & Biele, 2017): here p is an option's P by the rules above, with any
    lapse in them at 0. Evidence starts halfway between two bounds that are threshold apart, has
    noise 1, and drifts toward the chosen option's bound at the rate v. f(t) is the density of its
    first reaching that bound at time t (Navarro & Fuss, 2009), which integrates to p. A share lapse
    of responses is uniform over the n available options, and over lapse_window. Times are in
    seconds. A response at time t has the likelihood L, in place of P:
      v = ln(p / (1 − p)) / threshold
      P = (1 − lapse) × p + lapse / n
      L = ((1 − lapse) × f(t − non_decision_time) + lapse / (n × lapse_window)) / D

    Deadline: D is the probability that any response comes by the deadline, or 1 if that is inf. So
    times are conditional on an answer, and missed trials are not scored. A choice with no time, or
    with one that is 0 or less or past the deadline, has the likelihood P.

    With late_lapses = 1, a time past lapse_window has the same L as any other. Otherwise it cannot
    be a lapse.

    More than two options: each is set against all the rest, as above. That extension is
    cogtransfer's own, and not a published model.
    """,
    fast=True,
)
