"""Malloy et al.'s simulations, and their comparison of models on held-out stages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from cogtransfer.bandit.analysis.metrics import metrics_table
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.family import FAMILY
from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.core.messages import Detail
from cogtransfer.core.model import Model
from cogtransfer.core.progress import doing
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import measure_many
from cogtransfer.files.tables.reading import read_data
from cogtransfer.inference.compare.anova import accuracy_grid, accuracy_tests
from cogtransfer.inference.compare.holdout import heldout_warnings, make_splits, predict
from cogtransfer.inference.estimates import estimate
from cogtransfer.inference.fitting import Fitter
from cogtransfer.inference.means import t_margin
from cogtransfer.inference.wording import listed
from cogtransfer.papers import Reproduction, warn_of_few_agents
from cogtransfer.papers.transfer.claims import CLAIMS, HOLDS, TESTED_SCALES
from cogtransfer.papers.transfer.methods import transfer_methods
from cogtransfer.papers.transfer.readings import (
    PRIORS,
    TUNED,
    headline,
    learning_warnings,
    readings_table,
    tuned_models,
    usual_reading,
)
from cogtransfer.planning.simulation import Simulation

DESIGN = "feature-transfer"
AGENTS = 2000  # for each reading and condition
PEOPLE_A_CONDITION = 59  # simulated, if there are no real ones to predict
# What ends the names of the columns `holds` and `evidence` in claims.csv.
SUFFIXES = {
    (TUNED, "adjusted"): "",
    (TUNED, "gain"): "_over_chance",
    (PRIORS, "adjusted"): "_from_priors",
    (PRIORS, "gain"): "_over_chance_from_priors",
}
VERDICT_WORDS = {
    (True, True): "holds on the paper's scale and over chance",
    (True, False): "holds on the paper's scale, but not over chance",
    (False, True): "holds over chance, but not on the paper's scale",
    (False, False): "is not supported on either scale",
}
OTHER_READINGS = "The paper's text can be read in other ways, which --all-readings tests."


@dataclass
class TransferReproduction(Reproduction):
    design: BanditDesign
    all_readings: bool
    scores: dict[str, Floats]
    people: Dataset  # whose choices the models predicted
    whose: str  # the same, in words


def reproduce(
    design: Design,
    people: Dataset | None,
    all_readings: bool,
    agents: int | None,
    seed: int,
    runner: Runner,
) -> TransferReproduction:
    """Without `people`, the models predict the choices of simulated ones."""
    assert isinstance(design, BanditDesign)
    agents = agents or AGENTS
    with doing("Malloy et al., step 1 of 3"):
        readings = readings_table(design, all_readings, agents, seed, runner)
    models, claims = tuned_models(readings), claims_table(readings)
    with doing("Malloy et al., step 2 of 3"):
        played = [*models.values(), FAMILY.named_models["random"]]
        scores = simulate_models(design, played, agents, seed, runner)
    details = [*_claim_findings(readings, claims, agents)]
    details += headline(readings) if all_readings else [OTHER_READINGS]
    if people is None:
        count = min(agents, PEOPLE_A_CONDITION)
        simulation = Simulation(design, [models["cc-rl"]], design.condition_names, count, seed)
        people = read_data(pl.concat(simulation.choices(runner)))
        whose = (
            f"{len(people.people)} people simulated by CC-RL, which shows the procedure and is no "
            "evidence about real people"
        )
    else:
        whose = f"the {len(people.people)} participants of {people.table.source}"
    with doing("Malloy et al., step 3 of 3"):
        tables = predict_stages(people, runner, seed)
    verdict, *evidence = _best_predictor(tables["heldout"], people.chance_accuracy, whose)
    findings = [*_held_claims(claims), verdict, *map(Detail, [*details, *evidence])]
    tables |= {"performance": performance_table(design, scores), "readings": readings}
    methods = transfer_methods(design, agents, all_readings, people, _compared(people), tables)
    warnings = warn_of_few_agents(agents, AGENTS) + learning_warnings(readings)
    warnings += heldout_warnings(tables["heldout"])
    return TransferReproduction(
        findings, methods, warnings, tables, claims, design, all_readings, scores, people, whose
    )


def claims_table(readings: pl.DataFrame) -> pl.DataFrame:
    """Each claim under the usual reading, with tuned parameters and then with the priors'."""
    claims = pl.DataFrame({"claim": [claim.text for claim in CLAIMS.values()]})
    for (source, scale), suffix in SUFFIXES.items():
        tested = usual_reading(readings).filter(parameters=source, scale=scale)
        columns = {"holds": tested["verdict"] == HOLDS, "evidence": tested["evidence"]}
        claims = claims.with_columns(cells.alias(name + suffix) for name, cells in columns.items())
    return claims.insert_column(3, pl.lit("transfer").alias("paper"))


def learning_table(readings: pl.DataFrame) -> pl.DataFrame:
    """Each model's gain over chance under the usual reading, by the source of its parameters."""
    return usual_reading(readings).pivot(
        "parameters", index="model", values="gain", aggregate_function="first"
    )


def _held_claims(claims: pl.DataFrame) -> Iterator[str]:
    def held(source: str, scale: str) -> str:
        numbers = claims["holds" + SUFFIXES[source, scale]].arg_true() + 1
        if numbers.is_empty():
            return "none"
        return f"claim{'s' * (len(numbers) > 1)} {listed([*map(str, numbers)])}"

    for source, lead in (
        (TUNED, f"Of Malloy et al.'s {len(claims)} claims, in our reading with tuned parameters"),
        (PRIORS, "With parameters from the priors"),
    ):
        yield (
            f"{lead}, these hold: {held(source, 'adjusted')} on the paper's scale, and "
            f"{held(source, 'gain')} in gain over chance."
        )


def _claim_findings(readings: pl.DataFrame, claims: pl.DataFrame, agents: int) -> Iterator[str]:
    gains = ", ".join(
        f"{model.upper()} {tuned:.2f} ({drawn:.2f})"
        for model, tuned, drawn in learning_table(readings)["model", TUNED, PRIORS].rows()
    )
    yield (
        "Malloy et al. give no parameters, so each model's were chosen by mean reward alone. "
        f"Gain over chance in stages 2 and 3 (and from the priors): {gains}."
    )
    yield (
        f"Each reading was tested with {agents:,} agents in each condition. A claim holds if all "
        "its 95% intervals bear it out. Otherwise it may be false or only unsettled, and "
        "readings.csv says which."
    )
    for number, row in enumerate(claims.iter_rows(named=True), 1):
        tuned, drawn = (
            VERDICT_WORDS[tuple(row["holds" + SUFFIXES[source, scale]] for scale in TESTED_SCALES)]
            for source in (TUNED, PRIORS)
        )
        yield (
            f"Claim {number}: {row['claim']}. Under the usual reading it {tuned}. From the priors, "
            f"{'likewise' if drawn == tuned else f'it {drawn}'}."
        )


def simulate_models(
    design: BanditDesign, models: Sequence[Model], agents: int, seed: int, runner: Runner
) -> dict[str, Floats]:
    """For each model, [condition, agent, scale, block, stage, metric]."""
    scores = np.stack(
        [measured.scores for measured in measure_many(runner, [design], models, agents, seed)[0]]
    )
    shape = len(design.condition_names), agents, *design.score_shape
    return {model.name: scores[:, index].reshape(shape) for index, model in enumerate(models)}


def performance_table(design: BanditDesign, scores: Mapping[str, Floats]) -> pl.DataFrame:
    """The mean of each model's agents, by condition, block, stage and metric."""
    conditions = design.condition_names
    return pl.concat(
        metrics_table(design, [model] * len(conditions), conditions, of_model.mean(axis=1))
        for model, of_model in scores.items()
    ).rename({"participant": "model"})


def _compared(data: Dataset) -> list[Model]:
    names = dict.fromkeys(
        name for members in FAMILY.model_support.sets.values() for name in members
    )
    return [data.reward_scale.rescale(FAMILY.named_models[name]) for name in names]


def predict_stages(data: Dataset, runner: Runner, seed: int) -> dict[str, pl.DataFrame]:
    """Figures 10 to 12: nine models, each fitted to each stage by maximum likelihood."""
    estimator = partial(estimate, Fitter(runner, seed, data.reward_scale), "ml")
    splits, groups = make_splits(data, "stage", 0), [""] * len(data.people)
    heldout, _ = predict(data, _compared(data), splits, groups, estimator)
    return {"heldout": heldout} | accuracy_tests(heldout, FAMILY.model_support.sets, data.people)


def _best_predictor(heldout: pl.DataFrame, chance: float, whose: str) -> list[str]:
    """Name a winner only if, across people, it clearly beats chance and the runner-up."""

    def lead(differences: Floats) -> tuple[bool, str]:
        mean = differences.mean()
        margin = t_margin(differences.std(ddof=1) / np.sqrt(len(differences)), len(differences) - 1)
        return mean > margin, f"{mean:+.3f} [{mean - margin:+.3f}, {mean + margin:+.3f}]"

    models = heldout["model"].unique(maintain_order=True).to_list()
    accuracy = accuracy_grid(heldout, models).mean(axis=2)
    if len(accuracy) < 2:
        return [f"Too few people were fitted by every model to rank the models, for {whose}."]
    first, second = np.argsort(-accuracy.mean(axis=0), kind="stable")[:2]
    beats_chance, over_chance = lead(accuracy[:, first] - chance)
    beats_second, over_second = lead(accuracy[:, first] - accuracy[:, second])
    if not beats_chance:
        verdict = "No model clearly predicts held-out stages better than chance"
    elif not beats_second:
        verdict = "No one model clearly predicts held-out stages best"
    else:
        verdict = f"{models[first]} best predicts held-out stages"
    return [
        f"{verdict} for {whose}.",
        f"The highest held-out accuracy is {models[first]}'s "
        f"{accuracy[:, first].mean():.3f}: {over_second} against {models[second]}, and "
        f"{over_chance} against chance (95% intervals).",
    ]
