"""Explore one base model: choose its terms, score that choice on other people, and report both."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model
from cogtransfer.core.terms.term import Term
from cogtransfer.inference.compare.comparison import standard_error
from cogtransfer.inference.compare.findings import criterion_name, signed_total
from cogtransfer.inference.explore.candidates import suitable_terms
from cogtransfer.inference.explore.scoring import People, Scorer
from cogtransfer.inference.explore.stepwise import ALPHA, BASE, Search, Sum, search
from cogtransfer.inference.wording import counted, listed

TERMS_SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["base", "term"], pl.String),
    **dict.fromkeys(["gain_alone", "gain_alone_se", "loss_dropped", "loss_dropped_se"], pl.Float64),
    **dict.fromkeys(["in_best", "chosen"], pl.Boolean),
}


class Exploration(NamedTuple):
    base: Model
    criterion: str
    terms: Sequence[Term]  # that were tried
    found: Search  # on everyone
    halves: Sequence[Sum] = ()  # what each half of the people chose
    validated: Floats = np.empty(0)  # each person's gain from what the other half chose

    @property
    def chosen(self) -> Model:
        return self.model(self.found.chosen)

    @property
    def tied(self) -> list[str]:
        return [self.model(added).name for added in self.found.tied]

    def model(self, added: Sum) -> Model:
        return _sum_model(self.base, self.terms, added)


def explore(scorer: Scorer, base: Model) -> Exploration:
    terms = suitable_terms(scorer, base)

    def score(added: Sum, people: People) -> Floats:
        return scorer.scores(_sum_model(base, terms, added), people)

    def search_among(people: People) -> Search:
        return search(lambda added: score(added, people), terms, not scorer.splits)

    criterion = criterion_name(scorer.method, bool(scorer.splits))
    found = search_among(scorer.everyone)
    if found.chosen == BASE or len(found.scores[BASE]) < 2:
        return Exploration(base, criterion, terms, found)
    halves = _halves(scorer, np.flatnonzero(np.isfinite(score(BASE, scorer.everyone))).tolist())
    choices = [search_among(half).chosen for half in halves]
    gains = np.concatenate(
        [
            score(added, others) - score(BASE, others)
            for added, others in zip(choices, reversed(halves), strict=True)
        ]
    )
    return Exploration(base, criterion, terms, found, choices, gains[np.isfinite(gains)])


def _sum_model(base: Model, terms: Sequence[Term], added: Sum) -> Model:
    return reduce(Model.__add__, [term for term in terms if term.name in added], base)


def _halves(scorer: Scorer, people: Sequence[int]) -> tuple[People, People]:
    """At random, with each condition split evenly."""
    shuffled = np.random.default_rng(scorer.fitter.seed).permutation(people).tolist()
    dealt = sorted(shuffled, key=lambda person: scorer.data.people[person].condition)
    return tuple(sorted(dealt[::2])), tuple(sorted(dealt[1::2]))


def exploration_tables(explored: Sequence[Exploration]) -> dict[str, pl.DataFrame]:
    """The table "terms" has a row for each base and term, and "explored" one for each base."""
    terms = [_term_row(result, term.name) for result in explored for term in result.terms]
    by_gain = pl.DataFrame(terms, TERMS_SCHEMA).fill_nan(None)
    return {
        "terms": by_gain.sort("base", "gain_alone", descending=[False, True], nulls_last=True),
        "explored": pl.DataFrame([*map(_base_row, explored)]).fill_nan(None),
    }


def _total(name: str, gains: Floats) -> dict[str, float]:
    return {name: float(gains.sum()) if len(gains) else np.nan, f"{name}_se": standard_error(gains)}


def _term_row(result: Exploration, term: str) -> dict[str, Any]:
    scores, best, chosen, _ = result.found

    def lead(first: Sum, second: Sum) -> Floats:
        are_two = first != second and {first, second} <= scores.keys()
        return scores[first] - scores[second] if are_two else np.empty(0)

    return {
        "base": result.base.name,
        "term": term,
        **_total("gain_alone", lead(BASE | {term}, BASE)),
        **_total("loss_dropped", lead(best, best - {term})),
        "in_best": term in best,
        "chosen": term in chosen,
    }


def _base_row(result: Exploration) -> dict[str, Any]:
    scores, best, chosen, _ = result.found
    return {
        "base": result.base.name,
        "best": result.model(best).name,
        "chosen": result.chosen.name,
        "tied_with": "; ".join(result.tied),
        **_total("gain", scores[chosen] - scores[BASE]),
        **_total("validated_gain", result.validated),
        "halves_chose": "; ".join(result.model(added).name for added in result.halves),
        "criterion": result.criterion,
        "n_terms": len(result.terms),
        "n_sums": len(scores),
        "n_participants": len(scores[BASE]),
    }


def finding(result: Exploration) -> str:
    base, tried = result.base.name, counted(len(result.terms), "term")
    scores, _, chosen, _ = result.found
    if not result.terms:
        return f"No term is left to try on {base} with these trials."
    if chosen == BASE:
        people = counted(len(scores[BASE]), "participant")
        return f"Of {tried} tried, none clearly improves {base} by {result.criterion}, in {people}."
    if not len(result.validated):
        check = "and nobody else could test it"
    elif not any(result.halves):
        check = "but that is not confirmed: neither half of the people chose any term"
    else:
        check = f"and {signed_total(result.validated)} when each half chooses for the other"
        check += "" if set(result.halves) == {chosen} else ", not always that sum"
    ties = f" Just as simple, and not clearly beaten either: {listed(result.tied)}."
    return (
        f"Of {tried} tried, the simplest sum that is not clearly beaten is {result.chosen.name}. "
        f"By {result.criterion} it gains {signed_total(scores[chosen] - scores[BASE])} log units "
        f"on the people who chose it, {check}.{ties if result.tied else ''}"
    )


def with_caveat(explored: Sequence[Exploration], line: str) -> str:
    """A finding, which says so if it compares a sum on the people who chose it."""
    sums = [result.chosen.name for result in explored if result.found.chosen != BASE]
    names = [name for name in sums if name in line and not line.startswith(f"{name}, fitted")]
    if not names:
        return line
    caveat = "The sums were" if names[1:] else "The sum was"
    return type(line)(f"{line} {caveat} chosen on these same people, so this is optimistic.")


def methods(explored: Sequence[Exploration], fitted_by: str) -> str:
    tried = "; ".join(
        f"on {result.base.name}, {', '.join(term.name for term in result.terms) or 'none'}"
        for result in explored
    )
    level = f"{ALPHA:g} / K" if "held-out" in explored[0].criterion else f"{ALPHA:g}"
    text = (
        f"These terms were tried: {tried}. Sums were fitted by {fitted_by} and compared by "
        f"{explored[0].criterion}. One term at a time was added or dropped, until no step gained. "
        "The sum with the fewest terms was chosen, of those that no other clearly beat and that "
        "scored no lower than any part of them that was tried. With K terms, a "
        f"clear lead was over ln({1 / ALPHA:g} K) log units in total, and either that large in "
        f"every participant or significant in a one-sided paired t test at {level}."
    )
    if any(result.halves for result in explored):
        text += (
            " To score the choice, the whole search was repeated on each random half of the "
            "participants, and its choice was fitted to the other half and compared with the base."
        )
    return text
