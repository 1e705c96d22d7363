"""Malloy et al.'s simulations, and their comparison of models on held-out stages."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.design import Design
from cogtransfer.core.family import Dataset
from cogtransfer.core.progress import doing
from cogtransfer.core.running import Runner
from cogtransfer.core.simulation import measure_many
from cogtransfer.families.bandit.design import BanditDesign
from cogtransfer.families.bandit.family import FAMILY
from cogtransfer.families.bandit.metrics import metrics_table
from cogtransfer.files.reading import read_data
from cogtransfer.inference.anova import accuracy_grid, accuracy_tests
from cogtransfer.inference.estimates import Estimator, stack
from cogtransfer.inference.fitting import Fitter
from cogtransfer.inference.holdout import heldout_warnings, make_splits, predict
from cogtransfer.inference.means import t_margin
from cogtransfer.papers import Study, warn_of_few_agents
from cogtransfer.papers.transfer_claims import CLAIMS, HOLDS, TESTED_SCALES
from cogtransfer.papers.transfer_readings import headline, learning_warnings, readings_table
from cogtransfer.planning.simulating import Simulation

DESIGN = "feature-transfer"
AGENTS = 2000  # for each reading and condition
PEOPLE_A_CONDITION = 59  # simulated, if there are no real ones to predict
MODELS = ("frl", "cucb", "ibl", "cc-rl", "random")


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
    with doing("Malloy et al., step 1 of 3"):
        scores = simulate_models(design, agents, seed, runner)
    with doing("Malloy et al., step 2 of 3"):
        readings = readings_table(design, agents, seed, runner)
    claims = claims_table(readings)
    findings = [
        *headline(readings),
        f"Each reading was tested with {agents:,} agents in each condition. A claim holds if all "
        "its 95% intervals bear it out. Otherwise it may be false or only unsettled, and "
        "readings.csv says which.",
    ]
    words = {True: "holds", False: "is not supported"}
    for number, row in enumerate(claims.iter_rows(named=True), 1):
        findings.append(
            f"Claim {number}, under the usual reading, {words[row['holds']]} on the paper's scale "
            f"and {words[row['holds_over_chance']]} over chance: {row['claim']}."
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
    with doing("Malloy et al., step 3 of 3"):
        tables = predict_stages(people, runner, seed)
    findings.append(_best_predictor(tables["heldout"], people.chance_accuracy, whose))
    tables |= {"performance": performance_table(design, scores), "readings": readings}
    warnings = warn_of_few_agents(agents, AGENTS) + learning_warnings(readings)
    warnings += heldout_warnings(tables["heldout"])
    return TransferStudy(findings, warnings, tables, claims, design, scores, people, whose)


def claims_table(readings: pl.DataFrame) -> pl.DataFrame:
    """Each claim under the usual reading."""
    adjusted, gain = (
        readings.filter(scale=scale).unique("claim", keep="first", maintain_order=True)
        for scale in TESTED_SCALES
    )
    return pl.DataFrame(
        {
            "claim": [claim.text for claim in CLAIMS.values()],
            "holds": adjusted["verdict"] == HOLDS,
            "evidence": adjusted["evidence"],
            "paper": "transfer",
            "holds_over_chance": gain["verdict"] == HOLDS,
            "evidence_over_chance": gain["evidence"],
        }
    )


def simulate_models(
    design: BanditDesign, agents: int, seed: int, runner: Runner
) -> dict[str, Floats]:
    """For each model, [condition, agent, scale, block, stage, metric]."""
    models = [FAMILY.named_models[name] for name in MODELS]
    scores = np.stack(
        [each.scores for each in measure_many(runner, [design], models, agents, seed)[0]]
    )
    shape = len(design.condition_names), agents, *design.score_shape
    return {name: scores[:, index].reshape(shape) for index, name in enumerate(MODELS)}


def performance_table(design: BanditDesign, scores: Mapping[str, Floats]) -> pl.DataFrame:
    """The mean of each model's agents, by condition, block, stage and metric."""
    conditions = design.condition_names
    return pl.concat(
        metrics_table(design, [model] * len(conditions), conditions, own.mean(axis=1))
        for model, own in scores.items()
    ).rename({"participant": "model"})


def predict_stages(data: Dataset, runner: Runner, seed: int) -> dict[str, pl.DataFrame]:
    """Figures 10 to 12: nine models, each fitted to each stage by maximum likelihood."""
    names = dict.fromkeys(name for members in FAMILY.model_sets.values() for name in members)
    estimate = Estimator(Fitter(runner, seed, data.reward_scale), "ml")
    splits, groups = make_splits(data, "stage", 0), [""] * len(data.people)
    models = [data.reward_scale.rescale(FAMILY.named_models[name]) for name in names]
    heldout = stack([predict(data, model, splits, groups, estimate) for model in models])
    return {"heldout": heldout} | accuracy_tests(heldout, FAMILY.model_sets, data.people)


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
