"""Search among sums of terms, for the best and for the simplest that none clearly beats."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from cogtransfer.core.arrays import Floats
from cogtransfer.core.terms.term import Term
from cogtransfer.inference.compare.comparison import standard_error

Sum = frozenset[str]  # the names of the terms that are added to the base
BASE: Sum = frozenset()
ALPHA = 0.05  # for all the terms together


class Search(NamedTuple):
    scores: dict[Sum, Floats]  # of each sum that was tried, for the people whom all could fit
    best: Sum
    chosen: Sum
    tied: Sequence[Sum]  # as short as the chosen one and as unbeaten, but with lower totals


def search(score: Callable[[Sum], Floats], terms: Sequence[Term], is_evidence: bool) -> Search:
    """Climb from the base, adding or dropping one term at a time, until no step gains."""
    tried: dict[Sum, Floats] = {}
    untried = [BASE]
    while untried:
        tried |= {added: score(added) for added in dict.fromkeys(untried)}
        found = _choose(tried, len(terms), is_evidence)
        steps = [
            *(_with_term(found.best, term, terms) for term in terms),
            *(added - {term.name} for added in (found.best, found.chosen) for term in terms),
        ]
        untried = [added for added in steps if added not in tried]
    return found


def is_clear(gains: Floats, n_terms: int, is_evidence: bool) -> bool:
    """Whether a gain is large in total, and either large in each person or reliable across people.

    A Bayes factor of 20 K arises by luck at most once in 20 K, so that alone allows for trying K
    terms. A held-out gain has no such bound, so there the t test takes Bonferroni's correction.
    """
    corrected = ALPHA / max(n_terms, 1)
    strong, alpha = -math.log(corrected), ALPHA if is_evidence else corrected
    margin = special.stdtrit(len(gains) - 1, 1 - alpha) * standard_error(gains)
    return bool(gains.sum() > strong and (gains.min() > strong or gains.sum() > margin))


def _choose(tried: dict[Sum, Floats], n_terms: int, is_evidence: bool) -> Search:
    # A sum that fits nobody must not take the others' comparison with it.
    tried = {added: of_sum for added, of_sum in tried.items() if _counts(added, of_sum)}
    is_shared = np.isfinite([*tried.values()]).all(axis=0)
    scores = {added: of_sum[is_shared] for added, of_sum in tried.items()}
    totals = {added: of_sum.sum() for added, of_sum in scores.items()}
    ranked = sorted(scores, key=lambda added: -totals[added])
    unbeaten = [
        added
        for added in ranked
        # A sum that fails badly for one person has so large an error that nothing clearly beats it.
        if not any(other < added and totals[other] > totals[added] for other in scores)
        and not any(
            is_clear(other - scores[added], n_terms, is_evidence) for other in scores.values()
        )
    ]
    fewest = min(map(len, unbeaten))
    chosen, *tied = (added for added in unbeaten if len(added) == fewest)
    return Search(scores, ranked[0], chosen, tied)


def _counts(added: Sum, scores: Floats) -> bool:
    return added == BASE or bool(np.isfinite(scores).any())


def _with_term(added: Sum, term: Term, terms: Sequence[Term]) -> Sum:
    """The term takes the place of any that it cannot be combined with."""
    rivals = {*term.excludes, *(other.name for other in terms if term.name in other.excludes)}
    return added - rivals | {term.name}
