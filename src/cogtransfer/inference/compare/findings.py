"""A comparison of models in words. No sentence claims more than its interval allows."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.timed_models import Basis
from cogtransfer.inference.compare.comparison import (
    compared_fits,
    criterion_column,
    ranked,
    standard_error,
)
from cogtransfer.inference.estimates import METHODS
from cogtransfer.inference.means import t_margin
from cogtransfer.inference.wording import counted

CLEAR = 0.95  # the protected exceedance probability from which one model is called the commonest
STRONG = 3.0  # log units: odds of 20 to 1, which are strong evidence in one person
MOST_LISTED = 4  # of the models in one sentence
HELD_OUT = "held-out likelihood"


def findings(
    data: Dataset,
    fits: pl.DataFrame,
    comparison: pl.DataFrame,
    method: str,
    baseline: str | None = None,
    basis: Basis = "choices",
) -> list[str]:
    best = comparison.row(0, named=True)
    criterion = criterion_name(method, "heldout_log_likelihood" in best)
    chance = pl.col("participant").replace_strict(*data.chance["participant", "log_likelihood"])
    over_chance = pl.col(criterion_column(fits)) - chance
    leads = {
        name: rows.select(over_chance).to_series().to_numpy()
        for (name,), rows in compared_fits(fits).group_by("model", maintain_order=True)
    }
    has_times = basis == "times"
    lines, is_chance = [], not has_times and _is_no_better_than_chance(leads)
    if len(leads) > 1 or is_chance:
        lines.append(best_of(leads, criterion, has_times))
    if len(leads) > 1 and baseline:
        lines.append(f"By {criterion}, {against_baseline(leads, baseline, has_times)}")
    if len(leads) > 1 and not is_chance:
        lines.append(_commonest(comparison))
    return lines + _goodness_of_fit(best, method, basis)


def criterion_name(method: str, is_held_out: bool) -> str:
    return HELD_OUT if is_held_out else "BIC" if method == "ml" else "evidence"


def best_of(leads: Mapping[str, Floats], criterion: str, has_times: bool = False) -> str:
    """Which model is best, given each person's lead over chance under each.

    Chance is that of the choices, so with times only differences between the leads mean anything.
    """
    if has_times:
        first, *others = ranked(leads)
        criterion = f"{criterion} for choices and times"
        return _ranking(first, others[0], leads, criterion) if others else f"{first} has no rival."
    if _is_no_better_than_chance(leads):
        nearest = _learners(leads)[0]
        return (
            f"No model clearly beats chance by {criterion}. {nearest} comes nearest: its lead "
            f"over chance is {_describe_total(leads[nearest])}."
        )
    first, *others = ranked(leads)
    if not others:
        return f"{first} leads chance by {_describe_total(leads[first])}."
    return _ranking(first, others[0], leads, criterion)


def against_baseline(leads: Mapping[str, Floats], baseline: str, has_times: bool = False) -> str:
    """The best few models' differences from the baseline, and that of chance."""
    others = [name for name in _learners(leads) if name != baseline]
    gaps = [
        f"{name} {signed_total(leads[name] - leads[baseline])}" for name in others[:MOST_LISTED]
    ]
    if len(others) > MOST_LISTED:
        gaps.append(f"{len(others) - MOST_LISTED} more in the table")
    if baseline in _learners(leads) and not has_times:
        gaps.append(f"chance {signed_total(-leads[baseline])}")
    return f"in log units against {baseline}, {'; '.join(gaps) or 'no model differs'}."


def signed_total(gaps: Floats) -> str:
    """The sum over people, as in "+1,204.5 (SE 80.1)"."""
    error = f" (SE {standard_error(gaps):,.1f})" if len(gaps) > 1 else ""
    return f"{gaps.sum():+,.1f}{error}".replace("-", "−")


def _learners(leads: Mapping[str, Floats]) -> list[str]:
    """Best first, without `random`, which is chance itself."""
    return [name for name in ranked(leads) if not np.allclose(leads[name], 0)]


def _is_no_better_than_chance(leads: Mapping[str, Floats]) -> bool:
    learners = _learners(leads)
    return bool(learners) and not any(_is_clear(leads[name]) for name in learners)


def _ranking(first: str, second: str, leads: Mapping[str, Floats], criterion: str) -> str:
    gaps = leads[first] - leads[second]
    if _is_clear(gaps):
        return f"{first} is best by {criterion}, ahead of {second} by {_describe_total(gaps)}."
    return (
        f"These data do not settle whether {first} or {second} is better by {criterion}: {first} "
        f"leads by {_describe_total(gaps)}."
    )


def _commonest(comparison: pl.DataFrame) -> str:
    """Which model most people follow, by its protected exceedance probability."""
    model, chance = comparison.sort("protected_exceedance")["model", "protected_exceedance"].row(-1)
    stated = "above 0.99" if chance > 0.99 else f"{chance:.2f}"
    if chance >= CLEAR:
        verdict = f"Of the models compared, {model} is the commonest among these people"
    else:
        verdict = f"No model is clearly the commonest among these people; {model} is the likeliest"
    return f"{verdict} (protected exceedance probability {stated})."


def _goodness_of_fit(best: Mapping[str, Any], method: str, basis: Basis) -> list[str]:
    has_times, count = basis == "times", best["n_choices"]
    of_choices = best["log_likelihood" if basis == "choices" else "choice_log_likelihood"]
    total = best["log_likelihood"] if has_times else of_choices
    choices = "choices and times" if has_times else "choices"
    lines = [
        f"{best['model']}, fitted by {METHODS[method]}, has a total log likelihood of "
        f"{total:.2f} over {count:,} {choices} of "
        f"{counted(best['n_participants'], 'participant')}: a geometric mean probability of "
        f"{math.exp(of_choices / count):.3f} a choice, where chance is "
        f"{math.exp(best['chance_log_likelihood'] / count):.3f}."
    ]
    if "heldout_log_likelihood" in best:
        chance = "" if has_times else f" (chance {best['chance_log_likelihood']:.2f})"
        lines.append(
            f"On held-out {choices} it has a log likelihood of "
            f"{best['heldout_log_likelihood']:.2f}{chance} and an accuracy of "
            f"{best['heldout_accuracy']:.3f} (chance {best['chance_accuracy']:.3f})."
        )
    return lines


def _margin(gaps: Floats) -> float:
    """Half the 95% t interval of the sum over people."""
    return float(t_margin(standard_error(gaps), len(gaps) - 1))


def _is_clear(gaps: Floats) -> bool:
    """Whether a lead is strong in everyone, or its 95% interval over people is above 0."""
    return bool(gaps.min() > STRONG or (len(gaps) > 1 and gaps.sum() > _margin(gaps)))


def _describe_total(gaps: Floats) -> str:
    total = gaps.sum()
    if len(gaps) < 2:
        text = f"{total:,.1f} log units (one participant gives no interval)"
    else:
        low, high = total - _margin(gaps), total + _margin(gaps)
        text = f"{total:,.1f} log units (95% interval over people {low:,.1f} to {high:,.1f})"
        if low <= 0 and gaps.min() > STRONG:
            text += ", which holds for each of these few people but may not for others"
    return text.replace("-", "−")
