"""Random-effects Bayesian model selection (Stephan et al., 2009; Rigoux et al., 2014)."""

from typing import NamedTuple

import numpy as np
from scipy import special

from cogtransfer.core.arrays import Floats


class Selection(NamedTuple):
    frequency: Floats  # the expected share of people who follow each model
    exceedance: Floats  # the chance that each is the commonest
    omnibus_risk: float  # the chance that all are equally common
    protected_exceedance: Floats


def select_models(log_evidence: Floats) -> Selection:
    """From each person's [person, model] log evidence, under a uniform Dirichlet prior."""
    n_models = log_evidence.shape[1]
    log_evidence = log_evidence - log_evidence.max(axis=1, keepdims=True)
    counts = np.ones(n_models)
    for _ in range(10_000):
        membership = special.softmax(log_evidence + special.digamma(counts), axis=1)
        counts, before = 1 + membership.sum(axis=0), counts
        if np.abs(counts - before).max() < 1e-9:
            break
    # The variational free energy. At the fixed point, its digamma terms cancel.
    unequal = (membership * log_evidence).sum() + special.entr(membership).sum()
    unequal += special.gammaln(counts).sum() - special.gammaln(counts.sum())
    unequal += special.gammaln(n_models)
    equal = (special.logsumexp(log_evidence, axis=1) - np.log(n_models)).sum()
    risk = float(special.expit(equal - unequal))
    exceedance = exceedance_probabilities(counts)
    protected = (1 - risk) * exceedance + risk / n_models
    return Selection(counts / counts.sum(), exceedance, risk, protected)


def exceedance_probabilities(counts: Floats) -> Floats:
    """The chance that each component of a Dirichlet is the largest, by integrating over gammas."""
    shares = (np.arange(20_000) + 0.5) / 20_000
    chances = np.empty(len(counts))
    for model, count in enumerate(counts):
        own = special.gammaincinv(count, shares)
        chances[model] = (
            special.gammainc(np.delete(counts, model)[:, None], own).prod(axis=0).mean()
        )
    return np.asarray(chances / chances.sum())
