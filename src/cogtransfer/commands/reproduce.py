"""`reproduce`: run the simulations of the two papers, and test their claims."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.commands.job import Data, Job, Place, check_participants
from cogtransfer.commands.result import Result
from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.core.family import Dataset
from cogtransfer.core.simulation import trouble

if TYPE_CHECKING:
    from cogtransfer.report.page import Report, Section

PAPERS = {"generalization": "Franklin & Frank", "transfer": "Malloy et al."}
LARGEST_BATCH = 115


class _Study(NamedTuple):
    findings: list[str]
    tables: dict[str, pl.DataFrame]
    claims: pl.DataFrame
    draw: "Callable[[], list[Section]]"


def reproduce(
    paper: Literal["generalization", "transfer"] | None = None,
    *,
    data: Data = None,
    participants: int | None = None,
    out: Place | None = None,
    report: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Reproduce one paper, or both.

    The tables are "claims"; for generalization "contrasts"; and for transfer "performance",
    "heldout", "anova" and "tukey". `data` replaces the simulated people in Figures 10 to 12.
    """
    with Job("reproduce", locals()) as job:
        if paper is not None and paper not in PAPERS:
            raise unknown("paper", paper, PAPERS)
        if participants is not None:
            check_participants(participants, 3 if paper == "transfer" else LARGEST_BATCH)
        people = None if data is None else _people(job, data, paper)
        studies = []
        if paper != "transfer":
            studies.append(_generalization(job, participants, seed))
        if paper != "generalization":
            studies.append(_transfer(job, people, participants, seed))
        tables = {name: table for study in studies for name, table in study.tables.items()}
        tables["claims"] = pl.concat([study.claims for study in studies], how="diagonal")

        def draw() -> "Report":
            from cogtransfer.report.page import Report

            title = "Reproducing " + (PAPERS[paper] if paper else " and ".join(PAPERS.values()))
            source = "Every result here is simulated, unless it is marked as published"
            source += f" or comes from {people.table.source}." if people else "."
            return Report(title, source, [part for study in studies for part in study.draw()])

        return job.finish([line for study in studies for line in study.findings], tables, draw)


def _people(job: Job, data: Data, paper: str | None) -> Dataset:
    if paper == "generalization":
        raise InputError("--data is for `reproduce transfer`. For grid worlds, use `analyze`.")
    people = job.data(data)
    if people.family.name != "bandit" or len(people.stages) < 2:
        raise InputError(
            f"{people.table.source}: --data needs a bandit table with several stages. For others, "
            "use `fit --holdout block`."
        )
    return people


def _generalization(job: Job, agents: int | None, seed: int) -> _Study:
    from cogtransfer.papers import generalization as study
    from cogtransfer.papers.published import AGENT_CONTRASTS

    designs: list[Any] = [job.design(name) for name in AGENT_CONTRASTS]
    experiments = [
        study.run_experiment(design, agents or study.AGENTS, seed, job.runner) for design in designs
    ]
    job.warnings += trouble(*np.sum([each.trouble for each in experiments], axis=0))
    contrasts = study.contrasts_table(experiments)
    verdicts = study.judge(experiments, contrasts)
    claims = pl.DataFrame(verdicts, schema=["claim", "holds", "evidence"], orient="row")
    findings = [f"Franklin & Frank's contrasts: {verdicts[0][2]}."]
    findings += [
        f"{'Holds' if holds else 'Not supported'}: {claim} ({evidence})."
        for claim, holds, evidence in verdicts[1:]
    ]
    job.warnings += _few_agents(agents or study.AGENTS, study.AGENTS)

    def draw() -> "list[Section]":
        from cogtransfer.papers.generalization_report import sections

        return sections(experiments, contrasts, claims, agents or study.AGENTS, seed)

    labelled = claims.with_columns(paper=pl.lit("generalization"))
    return _Study(findings, {"contrasts": contrasts}, labelled, draw)


def _transfer(job: Job, people: Dataset | None, agents: int | None, seed: int) -> _Study:
    from cogtransfer.commands.simulate import simulate
    from cogtransfer.files.reading import read_data
    from cogtransfer.inference.holdout import heldout_warnings
    from cogtransfer.papers import transfer

    design: Any = job.design("feature-transfer")
    agents = agents or transfer.AGENTS
    scores = transfer.simulate_models(design, agents, seed, job.runner)
    verdicts = transfer.judge(scores, seed)
    claims = pl.DataFrame(
        [(claim, *adjusted, "transfer", *gain) for claim, adjusted, gain in verdicts],
        schema=["claim", "holds", "evidence", "paper", "holds_over_chance", "evidence_over_chance"],
        orient="row",
    )
    job.warnings += _few_agents(agents, transfer.AGENTS)
    findings = [
        f"Malloy et al.'s claims were tested on our reading of their models, with {agents:,} "
        "agents for each model and condition. A claim holds if all its 95% intervals bear it out. "
        "One that is not supported may be false or only unsettled: see its intervals in claims.csv."
    ]
    findings += [
        f"Claim {number} {_verdict(adjusted.holds)} on the paper's scale and "
        f"{_verdict(gain.holds)} over chance: {claim}."
        for number, (claim, adjusted, gain) in enumerate(verdicts, 1)
    ]
    if people is None:
        count = min(agents, transfer.PEOPLE_A_CONDITION)
        people = read_data(simulate(design, "cc-rl", participants=count, seed=seed, jobs=1).table)
        whose = (
            f"{len(people.people)} people simulated by CC-RL, which shows the procedure and is no "
            "evidence about real people"
        )
    else:
        whose = f"the {len(people.people)} participants of {people.table.source}"
    tables = transfer.predict_stages(people, job.runner, seed)
    job.warnings += heldout_warnings(tables["heldout"])
    findings.append(_best_predictor(tables["heldout"], 1 / people.n_actions, whose))
    tables["performance"] = transfer.performance_table(design, scores)
    dataset = people

    def draw() -> "list[Section]":
        from cogtransfer.papers.transfer_report import sections
        from cogtransfer.report.heldout import heldout_section

        predicted = heldout_section(tables, dataset, "Malloy et al.: predicting choices", whose)
        return [*sections(design, scores, claims), predicted]

    return _Study(findings, tables, claims, draw)


def _verdict(holds: bool) -> str:
    return "holds" if holds else "is not supported"


def _few_agents(agents: int, usual: int) -> list[str]:
    if agents >= usual:
        return []
    return [
        f"With {agents:,} agents in place of {usual:,}, a verdict can turn on simulation noise. "
        "Leave out --participants before quoting one."
    ]


def _best_predictor(heldout: pl.DataFrame, chance: float, whose: str) -> str:
    """Name a winner only if, across people, it clearly beats chance and the runner-up."""
    from scipy import stats

    from cogtransfer.inference.anova import accuracy_grid

    def lead(differences: Floats) -> tuple[bool, str]:
        mean = differences.mean()
        reach = stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences)
        return mean > reach, f"{mean:+.3f} [{mean - reach:+.3f}, {mean + reach:+.3f}]"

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
