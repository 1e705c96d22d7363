"""Causal links Φ, which weigh features (Malloy et al., Eqs. 6 and 7).

Eq. 6 as printed contradicts the paper's ablation. Each way to read it is one of the functions
`update_by_…`, and cc_rl.py makes a model of each.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.models.outcome_history import (
    History,
    advantage,
    forget,
    remember,
    start_history,
)
from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial
from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.model import Values

RELEVANCE_THRESHOLD = 1e-6  # τ
COUNT, MEAN = range(2)  # the entries of a running mean
LOWEST, HIGHEST = range(2)


class Links(NamedTuple):
    weight: Floats  # Φ[link]; it lasts across blocks
    pruned: Flags  # [link]; a pruned link stays at 0
    threshold: Floats  # one entry: τ, in the unit of Φ
    chosen: Integers  # [dimension]: this trial's links that are free to change, or NOT_SHOWN
    historic: Floats  # [feature, COUNT or MEAN]: of all outcomes from choosing it. The mean is Φ̄
    extremes: Floats  # [LOWEST or HIGHEST]: of the outcomes so far
    stage_outcomes: Floats  # [COUNT or MEAN]
    history: History  # used only by the two regressions
    advantages: Floats  # [dimension]: their m, on this trial


def start_links(parameters: Values, task: Task) -> Links:
    count = task.n_stages * task.n_dimensions if parameters.link_dimensions else task.n_features
    return Links(
        weight=np.ones(count),
        pruned=np.zeros(count, np.bool_),
        threshold=np.full(1, RELEVANCE_THRESHOLD),
        chosen=np.zeros(task.n_dimensions, np.int64),
        historic=np.zeros((task.n_features, 2)),
        extremes=np.array([np.inf, -np.inf]),
        stage_outcomes=np.zeros(2),
        history=start_history(task.n_dimensions, task.n_features),
        advantages=np.zeros(task.n_dimensions),
    )


def link_of(parameters: Values, trial: Trial, option: int, dimension: int) -> int:
    """Φ belongs to a feature, or with `link_dimensions` to a dimension in a stage."""
    if parameters.link_dimensions:
        return int(trial.stage * trial.features.shape[1] + dimension)
    return int(trial.features[option, dimension])


def add_to_mean(running: Floats, value: float) -> None:
    running[COUNT] += 1
    running[MEAN] += (value - running[MEAN]) / running[COUNT]


def observe(links: Links, parameters: Values, trial: Trial, choice: int, reward: float) -> None:
    """Add this outcome to the running means and extremes, and note which links it may change."""
    links.extremes[LOWEST] = min(links.extremes[LOWEST], reward)
    links.extremes[HIGHEST] = max(links.extremes[HIGHEST], reward)
    add_to_mean(links.stage_outcomes, reward)
    for dimension in range(len(links.chosen)):
        feature = trial.features[choice, dimension]
        links.chosen[dimension] = NOT_SHOWN
        if feature != NOT_SHOWN:
            add_to_mean(links.historic[feature], reward)
            link = link_of(parameters, trial, choice, dimension)
            links.chosen[dimension] = NOT_SHOWN if links.pruned[link] else link


def update_by_signs(links: Links, rate: float, trial: Trial, choice: int, reward: float) -> None:
    """Φ ← Φ̄ + ω (o − Φ̄): Eq. 6 with only its sign mended. Φ and τ are in rewards."""
    links.threshold[0] = RELEVANCE_THRESHOLD * (links.extremes[HIGHEST] - links.extremes[LOWEST])
    for dimension in range(len(links.chosen)):
        if links.chosen[dimension] != NOT_SHOWN:
            mean = links.historic[trial.features[choice, dimension], MEAN]
            links.weight[links.chosen[dimension]] = mean + rate * (reward - mean)


def update_by_step(links: Links, rate: float, trial: Trial, choice: int, reward: float) -> None:
    """Φ ← Φ + ω (o − Φ̄)."""
    for dimension in range(len(links.chosen)):
        if links.chosen[dimension] != NOT_SHOWN:
            mean = links.historic[trial.features[choice, dimension], MEAN]
            links.weight[links.chosen[dimension]] += rate * (reward - mean)


def update_by_regression(
    links: Links, rate: float, trial: Trial, choice: int, reward: float
) -> None:
    """Regress outcomes on features, with the range of the outcomes so far as their unit."""
    unit = links.extremes[HIGHEST] - links.extremes[LOWEST]
    _regress(links, rate, unit, trial, choice, reward)


def update_by_centred_regression(
    links: Links, rate: float, trial: Trial, choice: int, reward: float
) -> None:
    """The same regression with a unit of 1, whatever the rewards are."""
    _regress(links, rate, 1.0, trial, choice, reward)


def _regress(
    links: Links, rate: float, unit: float, trial: Trial, choice: int, reward: float
) -> None:
    """Φ += ω m (c − Σ Φ m) / (unit² + Σ m²), kept within [−1, 1].

    c is the outcome less the stage's mean, and m is how much more a feature paid than the others.
    """
    features, predicted, norm = trial.features[choice], 0.0, unit * unit
    for dimension in range(len(features)):
        if links.chosen[dimension] != NOT_SHOWN:
            m = advantage(links.history, dimension, features[dimension])
            links.advantages[dimension] = m
            predicted += links.weight[links.chosen[dimension]] * m
            norm += m * m
    change = rate * (reward - links.stage_outcomes[MEAN] - predicted) / norm if unit > 0 else 0.0
    for dimension in range(len(features)):
        link = links.chosen[dimension]
        if link != NOT_SHOWN:
            moved = links.weight[link] + change * links.advantages[dimension]
            links.weight[link] = min(max(moved, -1.0), 1.0)
    remember(links.history, features, trial.stage, reward)


def end_trial(links: Links, parameters: Values, trial: Trial) -> None:
    """At the end of a block, prune the links with Φ < τ (Eq. 7)."""
    if trial.ends_stage:
        links.stage_outcomes.fill(0.0)
    if trial.ends_block:
        forget(links.history)
        for link in range(len(links.weight)):
            weight = links.weight[link]
            if (abs(weight) if parameters.keep_reversed_links else weight) < links.threshold[0]:
                links.weight[link], links.pruned[link] = 0.0, True


def reveal_links(links: Links, parameters: Values, trial: Trial, out: Floats) -> None:
    """Each dimension's Φ: the mean over the options that show it, or 1 if none does."""
    for dimension in range(len(out)):
        total, count = 0.0, 0
        for option in range(len(trial.features)):
            if trial.features[option, dimension] != NOT_SHOWN or parameters.link_dimensions:
                total += links.weight[link_of(parameters, trial, option, dimension)]
                count += 1
        out[dimension] = total / count if count else 1.0


EQUATIONS = f"""
Causal links (a reading of Malloy et al., Eqs. 6 and 7): each feature has a link Φ, which starts at
1 and lasts across blocks. An outcome counts as o = r − neutral_reward. Counting this one, c is o
less the mean o in this stage of this block, R is the range of all o in the session, and Φ̄ is the
mean o of all the session's choices of a feature. At the end of a block, each link below
{RELEVANCE_THRESHOLD:g} is pruned: it is 0 from then on, and takes no part in any update of links.

With keep_reversed_links = 1, a link is pruned only if its absolute value is below that threshold.

With link_dimensions = 1, all the features of a dimension share one link, with another for each
stage.
"""
_REGRESSION = """
{title}: a chosen feature's advantage m is its mean outcome less the mean outcome of choices of its
dimension's other features, times n / (n + 1), where n is the smaller of those two counts. It is 0
if n is 0. It uses the earlier trials of the stage in which this block first gave that dimension an
outcome. After each outcome, the chosen features' links change together, with sums over them, and
are then kept within −1 and 1:
  Φ ← Φ + causal_rate × m × (c − Σ Φ m) / ({unit} + Σ m²){unless}
"""
UPDATES: dict[Callable[..., None], str] = {
    update_by_regression: _REGRESSION.format(
        title="Links by regression", unit="R²", unless=", unless R = 0"
    ),
    update_by_centred_regression: _REGRESSION.format(
        title="Links by regression with a unit of 1", unit="1", unless=""
    ),
    update_by_step: """
Links by steps: after each outcome, for each chosen feature,
  Φ ← Φ + causal_rate × (o − Φ̄)
""",
    update_by_signs: """
Links by signs: the threshold for pruning is multiplied by R. After each outcome, for each chosen
feature,
  Φ ← Φ̄ + causal_rate × (o − Φ̄)
""",
}
