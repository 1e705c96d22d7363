"""Malloy et al.'s simulations, and a test of each of their five claims.

Unless a claim names a metric, it is tested on episodic performance in stages 2 and 3, where
there is something to transfer. Intervals are 95%, from resampling the agents.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.design import Design
from cogtransfer.core.family import Dataset
from cogtransfer.core.running import Runner
from cogtransfer.core.simulation import measure_many
from cogtransfer.families.bandit.design import METRICS, SCALES, BanditDesign
from cogtransfer.families.bandit.family import FAMILY
from cogtransfer.families.bandit.metrics import metrics_table
from cogtransfer.files.reading import read_data
from cogtransfer.inference.anova import accuracy_grid, accuracy_tests
from cogtransfer.inference.estimates import Estimator, stack
from cogtransfer.inference.fitting import Fitter
from cogtransfer.inference.holdout import heldout_warnings, make_splits, predict
from cogtransfer.inference.means import t_margin
from cogtransfer.papers import Study, warn_of_few_agents
from cogtransfer.planning.effects import resampled_interval
from cogtransfer.planning.simulating import Simulation

DESIGN = "feature-transfer"
AGENTS = 5000  # for each model and condition
PEOPLE_A_CONDITION = 59  # simulated, if there are no real ones to predict
RESAMPLES = 1000
MODELS = ("frl", "cucb", "ibl", "cc-rl", "random")
CONDITIONS = ("positive", "null", "negative")
LEVEL = 0.1  # a change within this, a twentieth of a target's bonus, counts as none
EPISODIC = METRICS.index("episodic")

Criterion = Callable[[float, float], bool]  # on the two ends of an interval


class Test(NamedTuple):
    holds: bool
    evidence: str


@dataclass
class TransferStudy(Study):
    design: BanditDesign
    scores: dict[str, Floats]
    people: Dataset  # whose choices the models predicted
    whose: str  # the same, in words


def reproduce(
    design: Design, people: Dataset | None, agents: int | None, seed: int, runner: Runner
) -> TransferStudy:
    """Without `people`, the models predict the choices of simulated ones."""
    assert isinstance(design, BanditDesign)
    agents = agents or AGENTS
    scores = simulate_models(design, agents, seed, runner)
    verdicts = judge(scores, seed)
    claims = pl.DataFrame(
        [(claim, *adjusted, "transfer", *gain) for claim, adjusted, gain in verdicts],
        schema=["claim", "holds", "evidence", "paper", "holds_over_chance", "evidence_over_chance"],
        orient="row",
    )
    findings = [
        f"Malloy et al.'s claims were tested on our reading of their models, with {agents:,} "
        "agents for each model and condition. A claim holds if all its 95% intervals bear it out. "
        "One that is not supported may be false or only unsettled: see its intervals in claims.csv."
    ]
    words = {True: "holds", False: "is not supported"}
    for number, (claim, adjusted, gain) in enumerate(verdicts, 1):
        findings.append(
            f"Claim {number} {words[adjusted.holds]} on the paper's scale and "
            f"{words[gain.holds]} over chance: {claim}."
        )
    if people is None:
        models, count = [FAMILY.named_models["cc-rl"]], min(agents, PEOPLE_A_CONDITION)
        simulation = Simulation(design, models, design.condition_names, count, seed)
        people = read_data(pl.concat(simulation.choices(runner)))
        whose = (
            f"{len(people.people)} people simulated by CC-RL, which shows the procedure and is no "
            "evidence about real people"
        )
    else:
        whose = f"the {len(people.people)} participants of {people.table.source}"
    tables = predict_stages(people, runner, seed)
    findings.append(_best_predictor(tables["heldout"], 1 / people.n_actions, whose))
    tables["performance"] = performance_table(design, scores)
    warnings = warn_of_few_agents(agents, AGENTS) + heldout_warnings(tables["heldout"])
    return TransferStudy(findings, warnings, tables, claims, design, scores, people, whose)


def simulate_models(
    design: BanditDesign, agents: int, seed: int, runner: Runner
) -> dict[str, Floats]:
    """For each model, [condition, agent, scale, block, stage, metric]."""
    models = [FAMILY.named_models[name] for name in MODELS]
    scores = np.stack(
        [each.scores for each in measure_many(runner, [design], models, agents, seed)[0]]
    )
    shape = len(CONDITIONS), agents, *design.score_shape
    return {name: scores[:, index].reshape(shape) for index, name in enumerate(MODELS)}


def performance_table(design: BanditDesign, scores: Mapping[str, Floats]) -> pl.DataFrame:
    """The mean of each model's agents, by condition, block, stage and metric."""
    conditions = design.condition_names
    return pl.concat(
        metrics_table(design, [model] * len(conditions), conditions, own.mean(axis=1))
        for model, own in scores.items()
    ).rename({"participant": "model"})


def _test(label: str, resampled: Floats, passes: Criterion) -> Test:
    estimate, low, high = resampled_interval(resampled)
    return Test(passes(low, high), f"{label} {estimate:+.2f} [{low:+.2f}, {high:+.2f}]")


def _rises(low: float, high: float) -> bool:
    return low > 0


def _differs(low: float, high: float) -> bool:
    return low > 0 or high < 0


def _does_not_rise(low: float, high: float) -> bool:
    return high < LEVEL


def _level(low: float, high: float) -> bool:
    return low > -LEVEL and high < LEVEL


def _changes(means: Floats, first: int, last: int, passes: Criterion) -> list[Test]:
    """`means` is [resample, condition, block, metric], with the sample itself as resample 0."""
    change = means[:, :, last - 1, EPISODIC] - means[:, :, first - 1, EPISODIC]
    return [
        _test(f"block {last} − {first}, {name}", change[:, index], passes)
        for index, name in enumerate(CONDITIONS)
    ]


def _gap(means: Floats, pair: tuple[int, int], passes: Criterion) -> Test:
    overall, (first, second) = means[..., EPISODIC].mean(axis=2), pair
    label = f"{CONDITIONS[first]} − {CONDITIONS[second]}"
    return _test(label, overall[:, first] - overall[:, second], passes)


def _frl(means: Floats) -> list[Test]:
    gaps = [_gap(means, pair, _differs) for pair in combinations(range(3), 2)]
    depends = Test(any(gap.holds for gap in gaps), ", ".join(gap.evidence for gap in gaps))
    return [depends, *_changes(means, 1, 6, _does_not_rise)]


def _cucb(means: Floats) -> list[Test]:
    early = (means[:, :, 2, EPISODIC] - means[:, :, 0, EPISODIC]).mean(axis=1)
    return [_test("block 3 − 1, all conditions", early, _rises), *_changes(means, 3, 6, _level)]


def _ibl(means: Floats) -> list[Test]:
    return _changes(means, 1, 6, _level)


def _cc_rl(means: Floats) -> list[Test]:
    order = [_gap(means, pair, _rises) for pair in pairwise(range(3))]
    return [*order, *_changes(means, 1, 6, _rises)]


def _shrinking(means: Floats) -> list[Test]:
    spread = np.ptp(means.mean(axis=2), axis=1)
    tests = []
    for first, second in pairwise(range(len(METRICS))):
        label = f"range of conditions, {METRICS[first]} − {METRICS[second]}"
        tests.append(_test(label, spread[:, first] - spread[:, second], _rises))
    return tests


CLAIMS = (
    ("FRL depends on the condition, and does not improve across blocks", "frl", _frl),
    ("CUCB learns the condition in the first blocks, and then stays level", "cucb", _cucb),
    ("IBL is stable across blocks", "ibl", _ibl),
    (
        "CC-RL orders positive > null > negative, and improves across blocks in each",
        "cc-rl",
        _cc_rl,
    ),
    (
        "CC-RL's differences between conditions shrink from jumpstart to episodic to asymptotic",
        "cc-rl",
        _shrinking,
    ),
)


def judge(scores: Mapping[str, Floats], seed: int) -> list[tuple[str, Test, Test]]:
    """Each claim, tested on the paper's adjusted reward and on gain over chance."""
    random, verdicts = np.random.default_rng(seed), []
    for claim, model, tests in CLAIMS:
        later = scores[model][:, :, :, :, 1:].mean(axis=4)
        means = np.stack([_resampled_means(condition, random) for condition in later], axis=1)
        adjusted, gain = (tests(means[:, :, SCALES.index(name)]) for name in ("adjusted", "gain"))
        verdicts.append((claim, _together(adjusted), _together(gain)))
    return verdicts


def _resampled_means(agents: Floats, random: np.random.Generator) -> Floats:
    count = len(agents)
    resamples = (random.integers(count, size=count) for _ in range(RESAMPLES))
    weights = [np.ones(count), *(np.bincount(each, minlength=count) for each in resamples)]
    return np.asarray(np.einsum("ra,a...->r...", np.array(weights) / count, agents))


def _together(tests: list[Test]) -> Test:
    evidence = "; ".join(text if holds else f"{text} (fails)" for holds, text in tests)
    return Test(all(test.holds for test in tests), evidence)


def predict_stages(data: Dataset, runner: Runner, seed: int) -> dict[str, pl.DataFrame]:
    """Figures 10 to 12: nine models, each fitted to each stage by maximum likelihood."""
    names = dict.fromkeys(name for members in FAMILY.model_sets.values() for name in members)
    estimate = Estimator(Fitter(runner, seed, data.reward_unit), "ml")
    splits, groups = make_splits(data, "stage", 0), [""] * len(data.people)
    models = [FAMILY.named_models[name] for name in names]
    heldout = stack([predict(data, model, splits, groups, estimate) for model in models])
    return {"heldout": heldout} | accuracy_tests(heldout, FAMILY.model_sets)


def _best_predictor(heldout: pl.DataFrame, chance: float, whose: str) -> str:
    """Name a winner only if, across people, it clearly beats chance and the runner-up."""

    def lead(differences: Floats) -> tuple[bool, str]:
        mean = differences.mean()
        margin = t_margin(differences.std(ddof=1) / np.sqrt(len(differences)), len(differences) - 1)
        return mean > margin, f"{mean:+.3f} [{mean - margin:+.3f}, {mean + margin:+.3f}]"

    models = heldout["model"].unique(maintain_order=True).to_list()
    accuracy = accuracy_grid(heldout, models).mean(axis=2)
    if len(accuracy) < 2:
        return f"Too few people were fitted by every model to rank the models, for {whose}."
    first, second = np.argsort(-accuracy.mean(axis=0), kind="stable")[:2]
    beats_chance, over_chance = lead(accuracy[:, first] - chance)
    beats_second, over_second = lead(accuracy[:, first] - accuracy[:, second])
    if not beats_chance:
        verdict = "No model clearly predicts held-out stages better than chance"
    elif not beats_second:
        verdict = "No one model clearly predicts held-out stages best"
    else:
        verdict = f"{models[first]} best predicts held-out stages"
    return (
        f"{verdict} for {whose}. The highest accuracy is {models[first]}'s "
        f"{accuracy[:, first].mean():.3f}: {over_second} against {models[second]}, and "
        f"{over_chance} against chance (95% intervals)."
    )
