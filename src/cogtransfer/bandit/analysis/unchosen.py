"""Draw what the options that a person did not choose would have paid.

Each unknown outcome is drawn from a pool of known ones: those of the same option in the design's
own trials or, where the design does not fix them, in the table.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.bandit.analysis.own_trials import disagrees, with_outcomes
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import FREE, SAME_PAYOFF, Episode
from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import require_known

DESIGN_TRIALS = 20_000  # drawn in each condition, to make its pools
FEWEST_RUNS = 20  # of the design, to tell a payoff that it fixes from one that it draws
NEARBY = 20  # trials
OPTION = ["cue", "option", "right"]  # so a reversal that the table marks makes a new pool
EVERYONE = ["condition", "stage", *OPTION]
POOLS = {
    f"in the same {NEARBY} trials": ["person", "block", "stage", "stretch", *OPTION],
    "for that person, block and stage": ["person", "block", "stage", *OPTION],
    "for everyone in that condition and stage": EVERYONE,
}
LAST_RESORTS = [OPTION, ["stage", "right"], ["is_offered"]]
AS_GOOD = 0.001  # of the outcomes' variance: pools whose errors are this close tie
MOST_BORROWED = 0.15  # of all outcomes, from pools that may pay otherwise
STREAKY, SURE = 0.03, 4  # a correlation, and its standard errors
UNKNOWN = (
    "payoffs differ between people or over time, and too few options were tried to tell how. Say "
    "what they would have paid, in columns outcome1, outcome2…"
)


class Pools(NamedTuple):
    """For each [trial × option], a run of `outcomes` to draw from. Its size is 0 if it has none."""

    outcomes: Floats
    start: Integers
    size: Integers


class Planned(NamedTuple):
    pools: Pools
    right: Flags  # [trial, option]: the one that pays most, where the design fixes that


class Outcomes:
    """What every option pays in each trial of a table, known or drawn."""

    def __init__(self, data: Dataset[Episode], right: Flags, planned: Planned | None) -> None:
        self.known, self.doubt = _known_outcomes(data), ""
        forced, available = data.joined("forced")[:, None], data.joined("available")
        is_paid = ~np.isnan(data.joined("reward")) | ~np.isnan(data.joined("seen")).all(axis=1)
        is_needed = available & (forced == FREE) & is_paid[:, None]
        lacking = (is_needed & np.isnan(self.known)).ravel()
        self.fills: list[tuple[Integers, Pools]] = []
        sources, total = [], is_needed.sum()
        if planned and (count := self._fill(lacking, planned.pools)):
            sources.append(f"{count / total:.0%} were drawn from the design")
        if count := lacking.sum():
            options = _table_options(data, right).with_columns(outcome=self.known.ravel())
            known = options.filter("is_offered").drop_nans("outcome")
            errors, slack = _prediction_errors(known), AS_GOOD * known["outcome"].to_numpy().var()
            best = max(np.flatnonzero(errors <= errors.min() + slack), default=0)  # the widest
            scope, wider = list(POOLS)[best], [*POOLS.values(), *LAST_RESORTS][best:]
            filled = [
                self._fill(lacking, _pools(options, known, keys)) for keys in wider if lacking.any()
            ]
            scope += ", under the same cues" * bool(data.labels["cue"])
            scope += ", on trials where it was likewise correct or incorrect" * bool(right.any())
            sources.append(
                f"{count / total:.0%} were drawn from that option's own outcomes {scope}, or from "
                "a wider pool if it had none"
            )
            is_sparse = count - filled[0] > MOST_BORROWED * total
            if _has_streaks(known) if wider[0] == EVERYONE else is_sparse:
                self.doubt = UNKNOWN + ("" if right.any() else ", or add a column correct_choice.")
        self.method = "Models played each person's own trials, for the table's outcomes."
        if sources:
            self.method = (
                "Models played each person's own trials. Outcomes were the table's where it had "
                f"them, and {', and '.join(sources)}."
            )

    def _fill(self, lacking: Flags, pools: Pools) -> int:
        """Give these pools to the `lacking` outcomes that have one, which then lack no more."""
        places = np.flatnonzero(lacking & (pools.size > 0))
        self.fills.append((places, Pools(pools.outcomes, pools.start[places], pools.size[places])))
        lacking[places] = False
        return len(places)

    def draw(self, seed: int) -> Floats:
        """[trial, option]"""
        outcomes, random = self.known.copy(), np.random.default_rng(seed)
        for places, pools in self.fills:
            outcomes.flat[places] = pools.outcomes[pools.start + random.integers(pools.size)]
        return outcomes


def from_design(data: Dataset[Episode], design: BanditDesign, right: Flags) -> Planned:
    """Refuse a design that could not have given the table, and otherwise make its pools."""
    from cogtransfer.bandit.analysis.matching import match_stages  # only a design needs these
    from cogtransfer.bandit.analysis.payoff_check import require_same_pay

    stages, names = match_stages(design, data), list(design.tasks)
    require_same_pay(design, data, stages[data.frame["stage_index"].to_numpy()])
    options = _table_options(data, right)
    options = options.with_columns(stage=stages[options["stage"].to_numpy()])
    if len(names) == 1:
        options = options.with_columns(condition=pl.lit(names[0]))
    require_known(data.table.source, "condition", options["condition"].unique().sort(), names)
    keys = EVERYONE if right.any() else EVERYONE[:-1]
    expected = pl.col("expected")
    spread = (expected.max() - expected.min()).over(keys)
    drawn = pl.concat(_design_options(design, name) for name in design.condition_names)
    fixed = drawn.filter("is_offered").filter(spread <= SAME_PAYOFF * expected.abs())
    means = options.join(fixed.unique(keys), keys, "left", maintain_order="left")["expected"]
    best = _best(means.to_numpy().reshape(right.shape), data.joined("available"))
    return Planned(_pools(options, fixed, keys), best)


def trial_keys(data: Dataset[Episode]) -> pl.DataFrame:
    """The person, block, stage and position of each trial."""
    counts = [len(person.episode.choice) for person in data.people]
    fields = {field: data.joined(field) for field in ("block", "stage", "position")}
    return pl.DataFrame({"person": np.repeat(np.arange(len(counts)), counts), **fields})


def _known_outcomes(data: Dataset[Episode]) -> Floats:
    """[trial, option]. Outcome columns that disagree with a person's rewards are not believed."""
    known = []
    for episode in with_outcomes(data):
        outcomes = np.where(disagrees(data, episode).any(), np.nan, episode.outcomes)
        is_chosen = episode.choice[:, None] == np.arange(data.n_actions)
        seen = np.where(is_chosen, episode.reward[:, None], episode.seen)
        known.append(np.where(np.isnan(seen), outcomes, seen))
    return np.concatenate(known)


def _table_options(data: Dataset[Episode], right: Flags) -> pl.DataFrame:
    trials = trial_keys(data).with_columns(
        condition=data.frame["condition"].filter(data.answered).fill_null(""),
        stretch=pl.col("position") // NEARBY,
        cue=_identities(data.labels["cue"], data.joined("cues")),
    )
    options = _identities(data.labels["feature"], data.joined("features"))
    return _by_option(trials, option=options, right=right, is_offered=data.joined("available"))


def _design_options(design: BanditDesign, condition: str) -> pl.DataFrame:
    runs = max(FEWEST_RUNS, math.ceil(DESIGN_TRIALS / design.n_trials))
    episodes = [design.draw(condition, seed) for seed in range(runs)]
    block, stage, cues, features, available, expected, outcomes = (
        np.concatenate([getattr(episode, field) for episode in episodes])
        for field in ("block", "stage", "cues", "features", "available", "expected", "outcomes")
    )

    def labels(dimensions: Mapping[str, Sequence[str]]) -> list[str]:
        return [f"{name}_{label}" for name in dimensions for label in dimensions[name]]

    met = pl.Series(design.met_in(condition)).gather(block // design.blocks)
    cue = _identities(labels(design.cues), cues)
    return _by_option(
        pl.DataFrame({"condition": met, "stage": stage, "cue": cue}),
        option=_identities(labels(design.features), features),
        right=_best(expected, available),
        is_offered=available,
        expected=expected,
        outcome=outcomes,
    )


def _identities(labels: Sequence[str], numbers: Integers) -> Integers:
    """One number for each combination along the last axis, the same in a table and its design."""
    hashes = pl.Series(labels, dtype=pl.String).str.to_lowercase().hash().to_numpy()
    return np.asarray(np.append(hashes, np.uint64(0))[numbers].sum(axis=-1))  # NOT_SHOWN adds 0


def _by_option(trials: pl.DataFrame, **columns: Floats | Integers | Flags) -> pl.DataFrame:
    """A row for each option of each trial, with `columns` that go by [trial, option]."""
    rows = np.repeat(np.arange(len(trials)), columns["option"].shape[1])
    return trials[rows].with_columns(**{name: cells.ravel() for name, cells in columns.items()})


def _best(expected: Floats, available: Flags) -> Flags:
    """The one option that pays most. None does in a tie, or if a payoff is unknown."""
    offered = np.where(available, expected, -np.inf)
    most = offered.max(axis=1, keepdims=True)
    is_best = offered >= most - SAME_PAYOFF * np.abs(most)
    return np.asarray(is_best & (is_best.sum(axis=1, keepdims=True) == 1))


def _pools(options: pl.DataFrame, known: pl.DataFrame, keys: Sequence[str]) -> Pools:
    pools = known.group_by(keys, maintain_order=True).agg("outcome", size=pl.len().cast(pl.Int64))
    runs = pools.select(*keys, "size", start=pl.col("size").cum_sum() - pl.col("size"))
    found = options.join(runs, keys, "left", maintain_order="left")["start", "size"].fill_null(0)
    outcomes = pools["outcome"].explode(empty_as_null=False).to_numpy()
    return Pools(outcomes, found["start"].to_numpy(), found["size"].to_numpy())


def _has_streaks(known: pl.DataFrame) -> bool:
    """Whether luck seems to last from trial to trial, as if the shared pools hid payoffs."""
    luck = pl.col("outcome") - pl.mean("outcome").over(EVERYONE)
    trial = ["person", "block", "stage", "position"]
    trials = known.with_columns(luck=luck).unique(trial, keep="first", maintain_order=True)
    last = pl.col("luck").shift().over("person", "block")
    correlation = trials.select(pl.corr("luck", last).fill_nan(0).fill_null(0)).item()
    return bool(correlation > max(STREAKY, SURE / math.sqrt(len(trials))))


def _prediction_errors(known: pl.DataFrame) -> Floats:
    """For each of POOLS, how far a known outcome lies from the mean of the others in its pool."""
    outcome = pl.col("outcome")
    others = [
        pl.when(pl.len() > 1).then((outcome.sum() - outcome) / (pl.len() - 1)).over(keys)
        for keys in [*POOLS.values(), LAST_RESORTS[-1]]
    ]
    means = known.select(outcome, *(mean.alias(str(index)) for index, mean in enumerate(others)))
    errors = [
        ((pl.coalesce(means.columns[1 + first :]) - outcome) ** 2).mean().alias(scope)
        for first, scope in enumerate(POOLS)
    ]
    return np.array(means.select(errors).fill_null(0).row(0))
