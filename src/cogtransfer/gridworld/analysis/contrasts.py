"""The hierarchical logistic regression on a design's contrasts (Franklin & Frank, Eqs. 13, 14).

Each condition and context has its own log odds, and a contrast is worked out from those. With a
full orthogonal set of contrasts this is the paper's model, and it also serves any other set.
"""

import numpy as np
import polars as pl
from scipy.linalg import helmert
from scipy.special import logit

from cogtransfer.core.arrays import Floats
from cogtransfer.core.running.runner import Runner
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.inference.means import usable_weights
from cogtransfer.inference.regression.mixed_effects import (
    FEWEST_PARTICIPANTS,
    Regression,
    Sampling,
    check_size,
    collapse,
    find_patterns,
)
from cogtransfer.inference.regression.summary import Posterior, named, sample

NAME = "contrasts"


def regress_contrasts(
    design: GridDesign, trials: pl.DataFrame, sampling: Sampling, runner: Runner
) -> tuple[Posterior | None, dict[str, str]]:
    """The posterior of each effect that the trials can estimate, and notes by effect."""
    if not design.contrasts:
        return None, {}
    present = [name for name in design.condition_names if name in trials["condition"]]
    weights, notes = usable_weights(design, present)
    used = np.asarray(weights.any(axis=(0, 1)))
    contexts = [name for name, needed in zip(design.contexts, used, strict=True) if needed]
    scored = trials.filter(pl.col("context").is_in(contexts)).with_columns(
        group=pl.col("condition").cast(pl.Enum(present)).to_physical(),
        place=pl.col("context").cast(pl.Enum(contexts), strict=False).to_physical(),
        outcome="correct",
    )
    if design.scored_visits:
        scored = scored.filter(pl.col("visit") <= design.scored_visits)
    # Half a difference of log odds is the coefficient of a predictor coded ±1.
    effects = dict(zip(design.contrast_names, weights[:, :, used].swapaxes(0, 1) / 2, strict=True))
    offsets = {name: logit(level) / 2 for name, level in levels(design).items()}
    for contrast in design.contrasts:
        if (contrast.minus and contrast.against) or not np.isfinite(offsets.get(contrast.name, 0)):
            notes[contrast.name] = "Its against has no value in log odds: see accuracy_difference."
            del effects[contrast.name]
    effects = _estimable(effects, scored, notes)
    for name, terms in design.derived.items():
        if lacking := [term for term in terms if term not in effects]:
            notes[name] = f"It needs {lacking[0]}."
        elif terms:
            summed = np.sum([weight * effects[term] for term, weight in terms.items()], axis=0)
            effects |= _estimable({name: summed}, scored, notes)
            offsets[name] = sum(weight * offsets.get(term, 0) for term, weight in terms.items())
    if not effects:
        return None, notes
    data, nuisance = _regression(scored, len(present), len(contexts), sampling.slopes)
    drawn = sample(NAME, "logistic", data, sampling, runner)
    cells, rest = np.split(drawn["coefficients"], [len(present) * len(contexts)], axis=-1)
    drawn_terms = {
        name: cells @ effect.ravel() - offsets.get(name, 0) for name, effect in effects.items()
    }
    drawn_terms |= named([f"nuisance: {name}" for name in nuisance], rest)
    n_spreads = data.individual.shape[1]
    spreads = ["sd of participants", "sd of contexts within a participant"][:n_spreads]
    return Posterior(NAME, drawn_terms, named(spreads, drawn["scales"]), drawn["diverging"]), notes


def levels(design: GridDesign) -> dict[str, float]:
    """The accuracy that each contrast with no minus cells is measured from."""
    return {
        contrast.name: 1 / len(design.goals) if contrast.against is None else contrast.against
        for contrast in design.contrasts
        if not contrast.minus
    }


def _estimable(
    effects: dict[str, Floats], scored: pl.DataFrame, notes: dict[str, str]
) -> dict[str, Floats]:
    """Those of the [condition, context] weights that the trials bear on. Adds to `notes`."""
    cells = scored.group_by("group", "place").agg(pl.n_unique("participant"), pl.mean("correct"))
    found = {(group, place): rest for group, place, *rest in cells.iter_rows()}
    kept = {}
    for name, weights in effects.items():
        if not weights.any():
            notes.setdefault(name, "Its weights cancel.")
            continue
        people, accuracy = np.array(
            [found.get(tuple(cell), (0, np.nan)) for cell in np.argwhere(weights)]
        ).T
        if people.min() < FEWEST_PARTICIPANTS:
            notes[name] = (
                f"The regression needs {FEWEST_PARTICIPANTS} participants in each of its cells, "
                f"and one has {people.min():.0f}."
            )
        elif (accuracy == 1).all() or (accuracy == 0).all():
            notes[name] = f"Every trial in it is {'correct' if accuracy[0] else 'wrong'}."
        else:
            kept[name] = weights
            if np.isin(accuracy, (0, 1)).any():
                extreme = "One of its cells is all correct or all wrong: the prior sets its size."
                notes[name] = f"{notes.get(name, '')} {extreme}".strip()
    return kept


def _regression(
    scored: pl.DataFrame, n_groups: int, n_contexts: int, slopes: bool
) -> tuple[Regression, list[str]]:
    nuisance = [name for name in ("visit", "repeat") if scored[name].n_unique() > 1]
    scored = scored.with_columns(pl.col("visit") - 1)
    patterns = find_patterns(scored, ["place", *nuisance])
    check_size(n_groups, len(patterns), n_groups * n_contexts)
    values = patterns.cast(pl.Float64).to_numpy()
    context = np.eye(n_contexts)[patterns["place"].to_numpy()]
    shared = np.array([np.c_[np.kron(group, context), values[:, 1:]] for group in np.eye(n_groups)])
    # Finding a context's goal early is luck that lasts for all its visits. Without an effect for
    # each participant in each context, those visits would count as independent evidence.
    random_effects = np.c_[np.ones(len(patterns)), context @ helmert(n_contexts).T]
    return collapse(
        scored, patterns, shared, random_effects if slopes else random_effects[:, :1]
    ), nuisance
