"""The results section of a grid-world study."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.analysis import first_goals, generalization, learning, similarity
from cogtransfer.analysis.estimates import by_condition, observed_contrasts
from cogtransfer.analysis.exclusion import Keep, Screen, Screening, screen_people
from cogtransfer.analysis.posterior import TABLE_SCHEMA, Posterior
from cogtransfer.analysis.regression import Sampling
from cogtransfer.analysis.sample import Sample, choose_sample
from cogtransfer.analysis.trials import contradictions, trial_table
from cogtransfer.analysis.wording import interval, p_value, verdict
from cogtransfer.engine.family import Dataset
from cogtransfer.engine.model import Model
from cogtransfer.engine.running import Runner
from cogtransfer.gridworld.design import GridDesign


class GridOptions(NamedTuple):
    exclude: bool
    screen: Screen
    keep: Keep
    learning: bool
    sampling: Sampling
    models: Sequence[Model]
    directions: Sequence[str]  # the contrasts on which people are compared with the models


class GridResults(NamedTuple):
    tables: dict[str, pl.DataFrame]
    findings: list[str]
    warnings: list[str]
    posteriors: list[Posterior]
    trials: pl.DataFrame  # of those who were kept
    screening: Screening
    skipped: dict[str, str]  # why an analysis was not run, by its name


def analyze_grid(
    design: GridDesign, data: Dataset, options: GridOptions, runner: Runner
) -> GridResults:
    seed, chance = options.sampling.seed, 1 / len(design.goals)
    trials, warnings = trial_table(design, data)
    screening = screen_people(trials, design.n_trials, chance, options.screen, options.keep, seed)
    sample = choose_sample(design, screening.people, options.exclude)
    trials = trials.join(sample.kept, "participant", "semi", maintain_order="left")
    main, notes = generalization.regress_contrasts(design, trials, options.sampling, runner)
    posteriors, skipped = [main] if main else [], {}
    for name in learning.MEASURES if options.learning else ():
        found = learning.regress_learning(name, trials, options.sampling, runner)
        if isinstance(found, str):
            skipped[f"Learning in {name}"] = found
        else:
            posteriors.append(found)
    regressions = pl.concat(
        [pl.DataFrame(schema=TABLE_SCHEMA), *(each.table() for each in posteriors)]
    )
    tables = {
        "effects": _effects(design, trials, sample, regressions, notes),
        "accuracy": learning.against_chance(trials, chance),
        "regressions": regressions,
    }
    if wrong := contradictions(design, trials):
        skipped["First-goal choice"] = "the goals that paid are not the design's"
        warnings.append(
            f"In {wrong:,} trials, the reward disagrees with the goal that design '{design.name}' "
            "gives the context. Unless you shuffled the goals' labels, this is the wrong design."
        )
    else:
        tables["first_goals"] = first_goals.first_goals(design, trials, seed)
    effects = {name: main.terms[name] for name in options.directions if main and name in main.terms}
    if options.models and len(effects) < max(2, len(options.directions)):
        skipped["Similarity to the models"] = "it needs estimates of two contrasts or more"
    elif options.models:
        tables["similarity"], troubles = similarity.compare_with_models(
            design, effects, sample.sizes, options.models, seed, runner
        )
        warnings += troubles
    warnings += [
        f"{name}: {note}" for name, note in tables["effects"]["effect", "note"].rows() if note
    ]
    warnings += [warning for each in posteriors for warning in each.warnings()]
    if posteriors and not options.sampling.slopes:
        warnings.append(
            "With --no-slopes, repeated visits count as independent evidence, so the intervals "
            "can be much too narrow. Use it only to compare sizes with the published ones."
        )
    findings = [*_findings(tables), f"{screening.finding} {sample.finding}"]
    warnings = sample.warnings + screening.warnings + warnings
    tables |= sample.tables()
    return GridResults(tables, findings, warnings, posteriors, trials, screening, skipped)


def _effects(
    design: GridDesign,
    trials: pl.DataFrame,
    sample: Sample,
    regressions: pl.DataFrame,
    notes: Mapping[str, str],
) -> pl.DataFrame:
    """Each contrast from the regression, beside the plain difference in accuracy."""
    scored = trials.filter(pl.col("visit") <= (design.scored_visits or len(trials)))
    cells = scored.group_by(
        pl.col("participant").cast(pl.Enum(sample.kept["participant"])).to_physical(),
        pl.col("context").cast(pl.Enum(list(design.contexts))).to_physical(),
    ).agg(pl.mean("correct"))
    scores = np.full((len(sample.kept), len(design.contexts)), np.nan)
    scores[cells["participant"].to_numpy(), cells["context"].to_numpy()] = cells["correct"]
    conditions = sample.kept["condition"].to_list()
    observed = observed_contrasts(design, by_condition(design, conditions, scores)).select(
        "effect", accuracy_difference="mean", accuracy_low="low", accuracy_high="high"
    )
    names = [*design.contrast_names, *design.derived]
    estimated = regressions.filter(regression=generalization.NAME).rename({"term": "effect"})
    return (
        pl.DataFrame({"effect": names}, {"effect": pl.String})
        .join(estimated.drop("regression"), "effect", "left", maintain_order="left")
        .join(observed, "effect", "left", maintain_order="left")
        .with_columns(note=pl.Series([notes.get(name) for name in names], dtype=pl.String))
    )


def _findings(tables: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    for row in tables["effects"].iter_rows(named=True):
        found = f"{row['effect']}, coded ±1 in log odds: {verdict(row)}"
        if (difference := row["accuracy_difference"]) is not None:
            found += f" (accuracy differs by {100 * difference:+.1f} points)".replace("-", "−")
        yield f"{found}."
    for row in tables["accuracy"].iter_rows(named=True):
        test = (
            ""
            if row["p"] is None
            else f" (t({row['df']:.0f}) = {row['t']:.1f}, one-sided {p_value(row['p'])})"
        )
        stage = "training" if row["stage"] == "train" else "the test"
        yield f"Accuracy in {stage} is {row['mean']:.1%}; chance is {row['chance']:.1%}{test}."
    for row in tables["regressions"].filter(term="visit").iter_rows(named=True):
        if measure := learning.MEASURES.get(row["regression"]):
            yield f"Change in {row['regression']} with each visit ({measure.unit}): {verdict(row)}."
    if "similarity" in tables and len(ranked := tables["similarity"].drop_nulls("mean")):
        rows = ranked.sort("mean", descending=True).rows(named=True)
        cosines = "; ".join(f"{row['model']} {interval(row)}" for row in rows)
        yield f"Cosine with each model's predicted contrasts: {cosines}."
