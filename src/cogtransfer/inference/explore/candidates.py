"""Which terms are worth trying on a model and a table."""

import math
from contextlib import suppress

import numpy as np

from cogtransfer.core.engine.agent import run
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.terms.diffusion import DIFFUSION
from cogtransfer.core.terms.term import Term
from cogtransfer.inference.estimates import whole_cases
from cogtransfer.inference.explore.scoring import Scorer
from cogtransfer.inference.optimise.space import make_space, values_at

SAME_LIKELIHOOD = 1e-10  # relative to its logarithm


def addable_terms(base: Model) -> list[Term]:
    """The known terms for choices that the model does not have, and does not exclude."""
    terms = []
    for term in base.known_terms.values():
        with suppress(InputError):
            terms.append((base + term).terms[-1])
    return [term for term in terms if term != DIFFUSION]


def suitable_terms(scorer: Scorer, base: Model) -> list[Term]:
    """Those that make a model of their own on these trials.

    A term that leaves the likelihood as it was is left out, as is one that gives the likelihood of
    an earlier term, like `confirmation` after `asymmetry` where only chosen outcomes are seen.
    """
    plain = scorer.prepared(base)
    start_is_estimated = any(parameter.reward_level for parameter in plain.free)
    terms, seen = [], [_likelihood(scorer, plain, plain)]
    for term in addable_terms(base):
        if start_is_estimated and any(map(term.frees, plain.parameters)):
            continue
        likelihood = _likelihood(scorer, scorer.prepared(base + term), plain)
        if not any(math.isclose(likelihood, other, rel_tol=SAME_LIKELIHOOD) for other in seen):
            terms.append(term)
            seen.append(likelihood)
    return terms


def _likelihood(scorer: Scorer, model: Model, base: Model) -> float:
    """With the base's parameters at their priors' medians, and the term's one SD above theirs."""
    space, usual = make_space(model, use_priors=True), [parameter.name for parameter in base.free]
    is_new = np.array([parameter.name not in usual for parameter in model.free], np.bool_)
    values, total = values_at(space, space.mean + is_new * space.precision**-0.5), 0.0
    for case in whole_cases(scorer.data, model, scorer.groups):
        with suppress(InputError):  # the fit itself reports where a model fails
            total += run(model, values, case.episode, case.scoring())
    return total
