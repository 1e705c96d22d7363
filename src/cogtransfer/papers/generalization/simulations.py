"""Franklin & Frank's simulation study: six agents on three designs, in batches of human size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.designs.contrasts import ROUNDING
from cogtransfer.core.designs.design import Design
from cogtransfer.core.messages import Detail
from cogtransfer.core.progress import doing
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import Cohort, cohorts, play, trouble
from cogtransfer.gridworld.analysis.scoring import correct, cosine, goal_popularity, measure, visits
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.gridworld.models import MODELS, meta
from cogtransfer.gridworld.task import NO_GOAL
from cogtransfer.inference.means import highest_density
from cogtransfer.papers import Reproduction, warn_of_few_agents
from cogtransfer.papers.generalization.published import (
    AGENT_CONTRASTS,
    FIRST_TRIAL_TRANSFER,
    PEOPLE_CONTRASTS,
)
from cogtransfer.report.methods.models import model_methods
from cogtransfer.report.methods.planning import design_method, people_method

DESIGNS = list(AGENT_CONTRASTS)
AGENTS, BATCHES = 2500, 200  # as in the paper
AGENTS_A_CHUNK = 25
DRAWS_A_BATCH = 100  # of people's coefficients, for about two decimals in a cosine
NAMES = [model.name for model in MODELS]
GENERALIZING = ("joint", "independent", "meta")  # the other three agents are controls
STAGES = ("train", "test")


class AgentScores(NamedTuple):
    """What is kept of some agents of one condition. Their presses are not."""

    contrasts: Floats  # [agent, model, contrast]: this condition's part of each
    accuracy: Floats  # [agent, model, stage]
    first_goals: Flags  # [agent, model, context, goal]: reached on the context's first trial
    p_joint: Floats  # [trial]: summed over the meta agents
    trouble: Floats  # runs that reached the cap, and trials that timed out


class Experiment(NamedTuple):
    """One design's results, in batches of the human sample size."""

    design: GridDesign
    contrasts: Floats  # [batch, model, contrast]
    accuracy: Floats  # [batch, model, stage]
    first_goals: dict[str, Floats]  # by condition: [batch, model, context, goal], as shares
    p_joint: dict[str, Floats]  # by condition: the mean after each trial
    trouble: Floats


@dataclass
class GeneralizationReproduction(Reproduction):
    experiments: list[Experiment]
    agents: int
    seed: int


def reproduce(
    designs: Sequence[Design], agents: int | None, seed: int, runner: Runner
) -> GeneralizationReproduction:
    agents = agents or AGENTS
    experiments = []
    for number, design in enumerate(designs, 1):
        with doing(f"Franklin & Frank, experiment {number} of {len(designs)}"):
            experiments.append(run_experiment(design, agents, seed, runner))
    contrasts = contrasts_table(experiments)
    tables = {
        "contrasts": contrasts,
        "first_goals": first_goals_table(experiments),
        "popularity": pl.concat(
            goal_popularity(experiment.design).select(
                pl.lit(experiment.design.name).alias("design"), pl.all()
            )
            for experiment in experiments
        ),
        "similarity": similarity_table(experiments, seed),
    }
    verdicts = [*judge(experiments, contrasts), *judge_first_trials(tables["first_goals"])]
    claims = pl.DataFrame(verdicts, schema=["claim", "holds", "evidence"], orient="row")
    others = claims["holds"][1:]
    findings = [
        f"Franklin & Frank's contrasts: {claims['evidence'][0]}.",
        f"Franklin & Frank's other claims about agents: {others.sum()} of {len(others)} hold.",
    ]
    for claim, holds, evidence in verdicts[1:]:
        findings.append(Detail(f"{'Holds' if holds else 'Not supported'}: {claim} ({evidence})."))
    warnings = trouble(*np.sum([experiment.trouble for experiment in experiments], axis=0))
    warnings += warn_of_few_agents(agents, AGENTS)
    claims = claims.with_columns(paper=pl.lit("generalization"))
    return GeneralizationReproduction(
        findings, _methods(designs, agents), warnings, tables, claims, experiments, agents, seed
    )


def _methods(designs: Sequence[Design], agents: int) -> dict[str, str]:
    simulation = (
        f"{agents:,} agents were simulated for each model, design and condition, and drawn "
        f"{'with' if agents < AGENTS else 'without'} replacement into each of {BATCHES} batches of "
        "the human sample size. Intervals are the 95% of highest density over batches. "
        f"{people_method(MODELS)}"
    )
    methods = {"simulations": simulation} | {
        design.name: design_method(design) for design in designs
    }
    methods |= model_methods(MODELS, "simulation")
    return {f"Franklin & Frank: {heading}": text for heading, text in methods.items()}


def run_experiment(design: Design, agents: int, seed: int, runner: Runner) -> Experiment:
    assert isinstance(design, GridDesign)
    random, sizes = np.random.default_rng(seed), design.sample_sizes()
    samples, contrasts, accuracy, first_goals = {}, [], [], {}
    for condition, size in zip(design.condition_names, sizes, strict=True):
        chunks = cohorts(design, condition, seed, agents, AGENTS_A_CHUNK)
        sample = samples[condition] = _pool(list(runner.map(_sample, chunks, "Simulating")))
        # From a small pool, batches drawn without replacement would hardly differ.
        batches = np.array(
            [random.choice(agents, size, replace=agents < AGENTS) for _ in range(BATCHES)]
        )
        contrasts.append(sample.contrasts[batches].mean(axis=1))
        accuracy.append(sample.accuracy[batches].sum(axis=1) / sum(sizes))
        first_goals[condition] = sample.first_goals[batches].mean(axis=1)
    return Experiment(
        design,
        np.sum(contrasts, axis=0),
        np.sum(accuracy, axis=0),
        first_goals,
        {name: sample.p_joint / agents for name, sample in samples.items()},
        np.sum([sample.trouble for sample in samples.values()], axis=0),
    )


def _sample(cohort: Cohort) -> AgentScores:
    design = cohort.design
    assert isinstance(design, GridDesign)
    shape, n_contexts = (len(cohort.indices), len(MODELS)), len(design.contexts)
    weights, stages = design.contrast_weights(cohort.condition), np.array(design.trial_stages)
    contrasts, accuracy = np.empty((*shape, len(weights))), np.empty((*shape, len(STAGES)))
    first_goals = np.zeros((*shape, n_contexts, len(design.goals)), np.bool_)
    p_joint, troubles = np.zeros(design.n_trials), np.zeros(2)
    # The meta agent reveals its hidden variables here, and the first is its weight on joint.
    beliefs = np.full((design.n_trials, 1 + len(design.goals) + 3 * n_contexts), 0.5)
    hidden = [beliefs if model is meta.model else np.empty((0, 0)) for model in MODELS]
    for model, agent, _, episode, capped, *_ in play(cohort, MODELS, hidden):
        contrasts[agent, model] = weights @ measure(design, cohort.condition, episode)
        accuracy[agent, model] = [correct(episode)[stages == stage].mean() for stage in STAGES]
        ended = episode.reached != NO_GOAL
        first = ended & (visits(episode.context) == 1)
        first_goals[agent, model, episode.label[episode.context[first]], episode.reached[first]] = 1
        troubles += capped, (~ended).sum()
        if MODELS[model] is meta.model:
            p_joint += beliefs[:, 0]
    return AgentScores(contrasts, accuracy, first_goals, p_joint, troubles)


def _pool(samples: Sequence[AgentScores]) -> AgentScores:
    *by_agent, p_joint, troubles = zip(*samples, strict=True)
    contrasts, accuracy, first_goals = map(np.concatenate, by_agent)
    return AgentScores(contrasts, accuracy, first_goals, np.sum(p_joint, 0), np.sum(troubles, 0))


def contrasts_table(experiments: Sequence[Experiment]) -> pl.DataFrame:
    rows = []
    for design, batches, *_ in experiments:
        for model, contrast in np.ndindex(batches.shape[1:]):
            values, name = batches[:, model, contrast], design.contrast_names[contrast]
            published = AGENT_CONTRASTS[design.name][name].get(NAMES[model], (None,) * 3)
            p = float((values * np.sign(values.mean()) <= ROUNDING).mean())
            ours = float(values.mean()), *highest_density(values)
            rows.append((design.name, NAMES[model], name, *ours, *published, p))
    intervals = ["mean", "low", "high", "published", "published_low", "published_high"]
    names = ["design", "model", "contrast", *intervals, "p_one_tailed"]
    return pl.DataFrame(rows, schema=names, orient="row")


def first_goals_table(experiments: Sequence[Experiment]) -> pl.DataFrame:
    """The share of agents that reach each goal on a test context's first trial."""
    rows = []
    for experiment in experiments:
        design = experiment.design
        for condition, batches in experiment.first_goals.items():
            contexts = list(design.contexts_in(condition).items())
            for model, place, index in np.ndindex(batches.shape[1:]):
                (name, context), goal = contexts[place], design.goals[index]
                if design.context_stages[name] == "test":
                    shares = batches[:, model, place, index]
                    cell = design.name, condition, NAMES[model], name, goal, goal == context.goal
                    found = shares.mean(), *highest_density(shares)
                    rows.append((*cell, *found, 1 / len(design.goals)))
    cell_names = ["design", "condition", "model", "context", "goal", "pays"]
    return pl.DataFrame(rows, [*cell_names, "mean", "low", "high", "chance"], orient="row")


def similarity_table(experiments: Sequence[Experiment], seed: int) -> pl.DataFrame:
    """Figure 10, from our agents and people's published coefficients.

    Their posteriors were not published, so each is taken for a normal with the same interval.
    """
    random, rows = np.random.default_rng(seed), []
    for design, batches, *_ in experiments:
        published = PEOPLE_CONTRASTS[design.name]
        mean, low, high = np.transpose(list(published.values()))
        people = random.normal(mean, (high - low) / (2 * 1.96), (DRAWS_A_BATCH, BATCHES, len(mean)))
        places = [design.contrast_names.index(name) for name in published]
        for model in GENERALIZING:
            cosines = cosine(people, batches[:, NAMES.index(model), places]).ravel()
            rows.append((design.name, model, cosines.mean(), *highest_density(cosines)))
    return pl.DataFrame(rows, ["design", "model", "mean", "low", "high"], orient="row")


def judge(experiments: Sequence[Experiment], table: pl.DataFrame) -> list[tuple[str, bool, str]]:
    """The paper's claims about its agents: each with whether it holds, and the evidence."""
    ours, controls = table.drop_nulls("published"), table.filter(pl.col("published").is_null())
    inside = ours["mean"].is_between(ours["published_low"], ours["published_high"])
    gaps = (ours["mean"] - ours["published"]).abs().to_numpy()
    null = (controls["low"] <= 0) & (controls["high"] >= 0)
    margin = min(
        float(experiment.accuracy.min()) - 1 / len(experiment.design.goals)
        for experiment in experiments
    )
    claims = [
        (
            "The generalizing agents' contrasts are as published",
            inside.all(),
            f"{inside.sum()} of {len(ours)} lie inside the published intervals, and differ from "
            f"the published means by {gaps.mean():.4f} on average (at most {gaps.max():.3f})",
        ),
        (
            "The three control agents show no contrast",
            null.all(),
            f"{null.sum()} of {len(controls)} intervals include 0, and the largest mean is "
            f"{np.abs(controls['mean'].to_numpy()).max():.3f} in size",
        ),
        (
            "Every agent beats chance, in training and in the test",
            margin > 0,
            f"the worst batch is {margin:.3f} above chance",
        ),
    ]
    for experiment in experiments:
        helps = experiment.design.name == "joint-structure"
        claims.append(_against_flat(experiment, ["joint"] if helps else GENERALIZING, helps))
    return claims


def _against_flat(
    experiment: Experiment, agents: Sequence[str], helps: bool
) -> tuple[str, bool, str]:
    """The claim that these agents earn more than the flat one if it `helps`, or else less."""
    holds, evidence = True, []
    for name in agents:
        gains = (
            experiment.accuracy[:, NAMES.index(name)] - experiment.accuracy[:, NAMES.index("flat")]
        )
        for stage, values in zip(STAGES, gains.T, strict=True):
            low, high = highest_density(values)
            holds &= low > 0 if helps else high < 0
            evidence.append(f"{name}, {stage} {values.mean():+.3f} [{low:+.3f}, {high:+.3f}]")
    claim = "the joint agent earns more" if helps else "every generalizing agent earns less"
    return (
        f"In {experiment.design.name}, {claim} than the flat one, in training and in the test",
        holds,
        "accuracy minus flat: " + "; ".join(evidence),
    )


def judge_first_trials(first_goals: pl.DataFrame) -> list[tuple[str, bool, str]]:
    """Experiment 3. By the paper's rule, an effect needs an interval that leaves out chance."""
    claims = []
    for model, published in FIRST_TRIAL_TRANSFER.items():
        holds, stated, evidence = True, [], []
        rows = first_goals.filter("pays", design="ambiguous-structure", model=model)
        rows = rows.select("context", "mean", "low", "high", "chance")
        for name, mean, low, high, chance in rows.iter_rows():
            found = "above" if low > chance else "below" if high < chance else "near"
            holds &= (
                found != "above" if published[name] == "not above" else found == published[name]
            )
            stated.append(f"{published[name]} chance in {name}")
            evidence.append(f"{name} {mean:.3f} [{low:.3f}, {high:.3f}]")
        claim = f"In ambiguous-structure, the {model} agent's first trial is {', '.join(stated)}"
        claims.append((claim, holds, f"chance is 0.333; accuracy: {'; '.join(evidence)}"))
    return claims
