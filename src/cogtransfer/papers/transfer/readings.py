"""Malloy et al.'s claims under the readings of the points that their text leaves open."""

from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.design.sections import SCALES
from cogtransfer.bandit.family import FAMILY
from cogtransfer.core.model import Model
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import Cohort, measure
from cogtransfer.papers.transfer.claims import CLAIMS, EPISODIC, FAILS, HOLDS, TESTED_SCALES, judge
from cogtransfer.papers.transfer.tuning import tune

# The readings of each model. Those of CC-RL differ in Eq. 6.
MODELS = {
    "frl": ("frl",),
    "cucb": ("cucb",),
    "ibl": ("ibl",),
    "cc-rl": ("cc-rl", "cc-rl-step", "cc-rl-signs", "cc-rl-centred"),
}
SWITCHES = (
    "keep_reversed_links",
    "link_dimensions",
    "centre_outcome",
    "keep_memory",
    "start_at_first_outcome",
)
FIELDS = {"draw_targets": ("each block", "once"), "bonuses": ("sum", "mean")}
QUESTIONS = {
    "model": "Which update of Φ ran? As printed, Eq. 6 changes Φ even when ω is 0.",
    "keep_reversed_links": "Is a negative Φ pruned, as in Eq. 7, or only a 0, as in Algorithm 1?",
    "link_dimensions": "Does Φ belong to a feature, or to a dimension in a stage?",
    "centre_outcome": "Does Eq. 5 take the outcome as paid, or less its mean?",
    "keep_memory": "Does IBL's memory last across blocks?",
    "start_at_first_outcome": "Do values start at 0, or near the rewards?",
    "draw_targets": "Were targets drawn for each block, or once for each person?",
    "bonuses": "What were the utilities? The table is in a supplement that we do not have.",
}
BARELY = 0.2  # of the gain over chance that a perfect chooser has
TUNED, PRIORS = "tuned", "priors"
SOURCES = {TUNED: "parameters chosen by mean reward", PRIORS: "parameters drawn from the priors"}


def readings_table(
    design: BanditDesign, all_readings: bool, agents: int, seed: int, runner: Runner
) -> pl.DataFrame:
    """A row for each claim, source of parameters, reading and scale. The usual reading is first."""
    if all_readings:
        tasks = [dict(zip(FIELDS, answers, strict=True)) for answers in product(*FIELDS.values())]
        chunks = [
            Variants(design.model_copy(update=task), model, variants(FAMILY.named_models[name]))
            for model, names in MODELS.items()
            for name in names
            for task in tasks
        ]
    else:
        chunks = [Variants(design, name, [FAMILY.named_models[name]]) for name in MODELS]
    parts = runner.map(partial(_judge_variants, agents=agents, seed=seed), chunks, "Readings")
    rows = [row for part in parts for row in part]
    return pl.DataFrame(rows, infer_schema_length=None).sort("claim", maintain_order=True)


def usual_reading(readings: pl.DataFrame) -> pl.DataFrame:
    """The rows of the usual reading, which come first."""
    return readings.unique(["claim", "parameters", "scale"], keep="first", maintain_order=True)


def tuned_models(readings: pl.DataFrame) -> dict[str, Model]:
    """Each of the paper's models under its usual reading, at the parameters that were chosen."""
    models = {}
    for row in usual_reading(readings).filter(parameters=TUNED).iter_rows(named=True):
        model = FAMILY.named_models[row["model"]]
        models[model.name] = model.fix(
            **{parameter.name: row[parameter.name] for parameter in model.free}
        )
    return models


class Variants(NamedTuple):
    """The unit of work: models that play the same trials."""

    design: BanditDesign
    of: str  # the paper's model, of which these are readings
    models: list[Model]


def variants(model: Model) -> list[Model]:
    """The model under each setting of the switches that it has."""
    names = [name for name in SWITCHES if name in model.names]
    settings = [
        dict(zip(names, switches, strict=True)) for switches in product((0, 1), repeat=len(names))
    ]
    # A block's first centred outcome is 0, so starting from it would repeat a reading.
    return [
        model.fix(**setting)
        for setting in settings
        if not (setting.get("centre_outcome") and setting["start_at_first_outcome"])
    ]


def _judge_variants(chunk: Variants, agents: int, seed: int) -> list[dict[str, Any]]:
    design, rows = chunk.design, []
    cohorts = [Cohort(design, name, seed, range(agents)) for name in design.condition_names]
    possible = np.mean([_perfect_gain(cohort) for cohort in cohorts])
    chosen = {TUNED: tune(design, chunk.models, seed)}
    chosen[PRIORS] = [{} for _ in chunk.models]
    for source, settings in chosen.items():
        models = [model.fix(**values) for model, values in zip(chunk.models, settings, strict=True)]
        scores = np.stack([measure(cohort, models).scores for cohort in cohorts], axis=1)
        for model, values, played in zip(models, settings, scores, strict=True):
            played = played.reshape(len(cohorts), agents, *design.score_shape)
            switches = {parameter.name: int(parameter.default) for parameter in model.parameters}
            reading = {"model": model.name} | {name: switches.get(name) for name in SWITCHES}
            reading |= {name: getattr(design, name) for name in FIELDS}
            gain = played[:, :, SCALES.index("gain"), :, 1:, EPISODIC].mean()
            reading |= {"parameters": source, "gain": gain, "share_learned": gain / possible}
            rows += [
                {"claim": claim, **reading, "scale": scale, **test._asdict(), **values}
                for claim, scale, test in judge(chunk.of, played, seed)
            ]
    return rows


def _perfect_gain(cohort: Cohort) -> float:
    """The gain in stages 2 and 3 from always choosing best. Twenty episodes give it to 1%."""
    episodes: list[Any] = [cohort.design.draw(cohort.condition, seed) for seed in range(20)]
    expected = np.concatenate([episode.expected[episode.stage > 0] for episode in episodes])
    return float(np.mean(expected.max(axis=1) - expected.mean(axis=1)))


def headline(readings: pl.DataFrame) -> list[str]:
    """Which claims are robust, which depend on the reading, and which never hold."""
    lines = []
    for (source, origin), (scale, words) in product(SOURCES.items(), TESTED_SCALES.items()):
        tested = readings.filter(parameters=source, scale=scale)
        kinds: dict[str, list[str]] = {"Robust": [], "Depend on the reading": [], "Never hold": []}
        for number in CLAIMS:
            holds = tested.filter(claim=number)["verdict"] == HOLDS
            kind = list(kinds)[0 if holds.all() else 1 if holds.any() else 2]
            kinds[kind].append(f"claim {number} ({holds.sum()} of {len(holds)} readings)")
        parts = [f"{kind}: {', '.join(claims) or 'none'}." for kind, claims in kinds.items()]
        lines.append(f"Malloy et al.'s claims, in {words}, with {origin}. {' '.join(parts)}")
    return lines


def questions(readings: pl.DataFrame) -> pl.DataFrame:
    """Each open point, with the claims that it alone can turn from holding to failing."""
    rows, verdict = [], pl.col("verdict")
    for point, question in QUESTIONS.items():
        others = [name for name in QUESTIONS if name != point]
        turns = readings.group_by("claim", "parameters", "scale", *others).agg(
            turns=(verdict == HOLDS).any() & (verdict == FAILS).any()
        )
        claims = turns.filter("turns")["claim"].unique().sort()
        rows.append((question, point, ", ".join(map(str, claims)) or "none"))
    return pl.DataFrame(rows, ["question", "column", "claims_it_can_decide"], orient="row")


def learning_warnings(readings: pl.DataFrame) -> list[str]:
    """A claim that agents do not improve is empty where they hardly learn at all."""
    warnings = []
    for source, origin in SOURCES.items():
        parts, tested = [], readings.filter(parameters=source, scale="gain")
        for model in MODELS:
            number = next(number for number, claim in CLAIMS.items() if claim.model == model)
            barely = tested.filter(claim=number)["share_learned"] < BARELY
            usual = ", the usual one among them" if barely[0] else ""
            share = f" under {barely.sum()} of {len(barely)} readings{usual}"
            if barely.any():
                parts.append(model.upper() + (share if len(barely) > 1 else ""))
        if parts:
            warnings.append(
                f"With {origin}, some agents barely learn, gaining under {BARELY:.0%} of what a "
                f"perfect chooser gains over chance: {'; '.join(parts)}. There, 'does not "
                "improve' and 'is stable' say little."
            )
    return warnings
