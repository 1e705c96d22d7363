"""Franklin & Frank's simulation study: six agents on three designs, in batches of human size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.design import Design
from cogtransfer.core.running import Runner
from cogtransfer.core.simulation import Cohort, cohorts, play, trouble
from cogtransfer.families.gridworld.design import GridDesign
from cogtransfer.families.gridworld.models import MODELS, meta
from cogtransfer.families.gridworld.scoring import correct, measure, visits
from cogtransfer.families.gridworld.task import NO_GOAL
from cogtransfer.inference.means import ROUNDING, highest_density
from cogtransfer.papers import Study, warn_of_few_agents
from cogtransfer.papers.published import AGENT_CONTRASTS

DESIGNS = list(AGENT_CONTRASTS)
AGENTS, BATCHES = 2500, 200  # as in the paper
AGENTS_A_CHUNK = 25
NAMES = [model.name for model in MODELS]
GENERALIZING = ("joint", "independent", "meta")  # the other three agents are controls
STAGES = ("train", "test")


class Sample(NamedTuple):
    """What is kept of some agents of one condition. Their presses are not."""

    contrasts: Floats  # [agent, model, contrast]: this condition's part of each
    accuracy: Floats  # [agent, model, stage]
    first_goals: Floats  # [model, context, goal]: counts, on a context's first trial
    p_joint: Floats  # [trial]: summed over the meta agents
    trouble: Floats  # runs that reached the cap, and trials that timed out


class Experiment(NamedTuple):
    design: GridDesign
    contrasts: Floats  # [batch, model, contrast]
    accuracy: Floats  # [batch, model, stage]
    first_goals: dict[str, Floats]  # by condition: [model, context, goal], as shares
    p_joint: dict[str, Floats]  # by condition: the mean after each trial
    trouble: Floats


@dataclass
class GeneralizationStudy(Study):
    experiments: list[Experiment]
    agents: int
    seed: int


def reproduce(
    designs: Sequence[Design], agents: int | None, seed: int, runner: Runner
) -> GeneralizationStudy:
    agents = agents or AGENTS
    experiments = [run_experiment(design, agents, seed, runner) for design in designs]
    contrasts = contrasts_table(experiments)
    verdicts = judge(experiments, contrasts)
    claims = pl.DataFrame(verdicts, schema=["claim", "holds", "evidence"], orient="row")
    findings = [f"Franklin & Frank's contrasts: {claims['evidence'][0]}."]
    for claim, holds, evidence in verdicts[1:]:
        findings.append(f"{'Holds' if holds else 'Not supported'}: {claim} ({evidence}).")
    warnings = trouble(*np.sum([each.trouble for each in experiments], axis=0))
    warnings += warn_of_few_agents(agents, AGENTS)
    claims = claims.with_columns(paper=pl.lit("generalization"))
    return GeneralizationStudy(
        findings, warnings, {"contrasts": contrasts}, claims, experiments, agents, seed
    )


def run_experiment(design: Design, agents: int, seed: int, runner: Runner) -> Experiment:
    assert isinstance(design, GridDesign)
    random, sizes = np.random.default_rng(seed), design.sample_sizes()
    samples, contrasts, accuracy = {}, [], []
    for condition, size in zip(design.condition_names, sizes, strict=True):
        chunks = cohorts(design, condition, seed, agents, AGENTS_A_CHUNK)
        sample = samples[condition] = _pool(list(runner.map(_sample, chunks, design.name)))
        # From a small pool, batches drawn without replacement would hardly differ.
        batches = np.array(
            [random.choice(agents, size, replace=agents < AGENTS) for _ in range(BATCHES)]
        )
        contrasts.append(sample.contrasts[batches].mean(axis=1))
        accuracy.append(sample.accuracy[batches].sum(axis=1) / sum(sizes))
    return Experiment(
        design,
        np.sum(contrasts, axis=0),
        np.sum(accuracy, axis=0),
        {name: sample.first_goals / agents for name, sample in samples.items()},
        {name: sample.p_joint / agents for name, sample in samples.items()},
        np.sum([sample.trouble for sample in samples.values()], axis=0),
    )


def _sample(cohort: Cohort) -> Sample:
    design = cohort.design
    assert isinstance(design, GridDesign)
    shape, n_contexts = (len(cohort.indices), len(MODELS)), len(design.contexts)
    weights, stages = design.contrast_weights(cohort.condition), np.array(design.trial_stages)
    contrasts, accuracy = np.empty((*shape, len(weights))), np.empty((*shape, len(STAGES)))
    first_goals = np.zeros((len(MODELS), n_contexts, len(design.goals)))
    p_joint, troubles = np.zeros(design.n_trials), np.zeros(2)
    # The meta agent reveals its hidden variables here, and the first is its weight on joint.
    beliefs = np.full((design.n_trials, 1 + len(design.goals) + 3 * n_contexts), 0.5)
    hidden = [beliefs if model is meta.model else np.empty((0, 0)) for model in MODELS]
    for model, agent, _, episode, capped in play(cohort, MODELS, hidden):
        contrasts[agent, model] = weights @ measure(design, cohort.condition, episode)
        accuracy[agent, model] = [correct(episode)[stages == stage].mean() for stage in STAGES]
        ended = episode.reached != NO_GOAL
        first = ended & (visits(episode.context) == 1)
        first_goals[model, episode.label[episode.context[first]], episode.reached[first]] += 1
        troubles += capped, (~ended).sum()
        if MODELS[model] is meta.model:
            p_joint += beliefs[:, 0]
    return Sample(contrasts, accuracy, first_goals, p_joint, troubles)


def _pool(samples: Sequence[Sample]) -> Sample:
    contrasts, accuracy, *totals = zip(*samples, strict=True)
    summed = (np.sum(each, axis=0) for each in totals)
    return Sample(np.concatenate(contrasts), np.concatenate(accuracy), *summed)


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


def judge(experiments: Sequence[Experiment], table: pl.DataFrame) -> list[tuple[str, bool, str]]:
    """The paper's claims about its agents: each with whether it holds, and the evidence."""
    ours, controls = table.drop_nulls("published"), table.filter(pl.col("published").is_null())
    inside = ours["mean"].is_between(ours["published_low"], ours["published_high"])
    gaps = (ours["mean"] - ours["published"]).abs().to_numpy()
    null = (controls["low"] <= 0) & (controls["high"] >= 0)
    margin = min(float(each.accuracy.min()) - 1 / len(each.design.goals) for each in experiments)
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
    for each in experiments:
        helps = each.design.name == "joint-structure"
        claims.append(_against_flat(each, ["joint"] if helps else GENERALIZING, helps))
    return claims


def _against_flat(each: Experiment, agents: Sequence[str], helps: bool) -> tuple[str, bool, str]:
    holds, evidence = True, []
    for name in agents:
        gains = each.accuracy[:, NAMES.index(name)] - each.accuracy[:, NAMES.index("flat")]
        for stage, values in zip(STAGES, gains.T, strict=True):
            low, high = highest_density(values)
            holds &= low > 0 if helps else high < 0
            evidence.append(f"{name}, {stage} {values.mean():+.3f} [{low:+.3f}, {high:+.3f}]")
    claim = "the joint agent earns more" if helps else "every generalizing agent earns less"
    return (
        f"In {each.design.name}, {claim} than the flat one, in training and in the test",
        holds,
        "accuracy minus flat: " + "; ".join(evidence),
    )
