"""The results section of a grid-world study."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.core.messages import Detail
from cogtransfer.gridworld.analysis import contrasts, first_goals, learning, similarity
from cogtransfer.gridworld.analysis.answers import absent_columns, read_answers
from cogtransfer.gridworld.analysis.experiments import ComparedExperiment, welch
from cogtransfer.gridworld.analysis.guessers import CHECKS, screen_people
from cogtransfer.gridworld.analysis.methods import grid_methods
from cogtransfer.gridworld.analysis.scoring import chance as guess
from cogtransfer.gridworld.analysis.scoring import goal_popularity
from cogtransfer.gridworld.analysis.training import training_curves, training_trials
from cogtransfer.gridworld.analysis.trials import contradictions, trial_table
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.inference.means import by_condition, observed_contrasts
from cogtransfer.inference.regression.mixed_effects import Sampling
from cogtransfer.inference.regression.summary import TABLE_SCHEMA
from cogtransfer.inference.wording import interval, p_value, verdict
from cogtransfer.study.analysis.contrasts import contrast_warnings
from cogtransfer.study.analysis.interface import FamilyAnalysis, Study
from cogtransfer.study.exclusions import Sample


def analyze(study: Study) -> FamilyAnalysis:
    """Its `options` are declared in gridworld/analyze.toml."""
    design, data, options = study.design, study.data, study.options
    seed, runner = study.seed, study.runner
    sampling = Sampling(*({**options, "seed": seed}[name] for name in Sampling._fields))
    models = study.models if options["similarity"] else []
    directions = _directions(design, options["contrast"]) if models else []
    trials, warnings = trial_table(design, data)
    answers, unclear = read_answers(study)
    screening = screen_people(study, trials, answers)
    sample = study.choose_sample(screening.people)
    trials = trials.join(sample.kept, "participant", "semi", maintain_order="left")
    main, notes = contrasts.regress_contrasts(design, trials, sampling, runner)
    posteriors, skipped = [main] if main else [], {}
    for name in learning.MEASURES if options["learning"] else ():
        if name == "speed" and data.table.text("rt_ms").is_null().all():
            continue  # `absent_columns` says so
        found = learning.regress_learning(name, trials, sampling, runner)
        if isinstance(found, str):
            skipped[f"Learning in {name}"] = found
        else:
            posteriors.append(found)
    regressions = pl.concat(
        [pl.DataFrame(schema=TABLE_SCHEMA), *(posterior.table() for posterior in posteriors)]
    )
    training = training_trials(design, trials)
    tables = {
        "effects": _effects(design, trials, sample, regressions, notes),
        "accuracy": learning.against_chance(trials, 1 / len(design.goals)),
        "regressions": regressions,
        "training": training_curves(training),
        "popularity": goal_popularity(design),
        "exclusion_tests": screening.tests,
    }
    if wrong := contradictions(design, trials):
        skipped["First-goal choice"] = "the goals that paid are not the design's"
        warnings.append(
            f"In {wrong:,} trials, the reward disagrees with the goal that design '{design.name}' "
            "gives the context. Unless you shuffled the goals' labels, this is the wrong design."
        )
    else:
        tables["first_goals"] = first_goals.first_goals(design, trials, seed)
    effects = {name: main.terms[name] for name in directions if main and name in main.terms}
    if models and len(effects) < max(2, len(directions)):
        skipped["Similarity to the models"] = "it needs estimates of two contrasts or more"
    elif models:
        tables["similarity"], troubles = similarity.compare_with_models(
            design, effects, sample.sizes, models, seed, runner
        )
        warnings += troubles
    warnings += contrast_warnings(tables["effects"])
    warnings += [warning for posterior in posteriors for warning in posterior.warnings()]
    if posteriors and not sampling.slopes:
        warnings.append(
            "With --no-slopes, repeated visits count as independent evidence, so the intervals "
            "can be much too narrow. Use it only to compare sizes with the published ones."
        )
    asides = [screening.finding]
    asides += [
        f"Those whom the mixture marks minus the rest, {CHECKS[row['measure']]}: {welch(row)}."
        for row in screening.tests.drop_nulls("p").rows(named=True)
    ]
    warnings = unclear + screening.warnings + warnings
    asides += [f"{name} was not analyzed: {why}." for name, why in skipped.items()]
    findings = [*_findings(tables), *map(Detail, [*asides, *absent_columns(study, answers)])]
    files = {
        f"posterior-{posterior.name.replace(' ', '-')}.nc": posterior.save
        for posterior in posteriors
    }

    def draw() -> list[Any]:
        from cogtransfer.gridworld.analysis.report import Results, grid_sections

        results = Results(tables, trials, screening, options["screen"], sampling, directions)
        return grid_sections(design, results)

    intercept = next(
        (posterior.terms["intercept"] for posterior in posteriors if posterior.name == "accuracy"),
        None,
    )
    details = ComparedExperiment(design, training, trials.filter(stage="test"), intercept)
    sampled = [posterior.name for posterior in posteriors]
    was_screened = len(screening.mixtures) > 0
    methods = grid_methods(study, sampled, tables, was_screened, directions)
    return FamilyAnalysis(sample, findings, tables, warnings, draw, files, details, methods)


def _directions(design: GridDesign, names: Sequence[str]) -> Sequence[str]:
    """The contrasts on which people are compared with the models."""
    if not names:
        return design.contrast_names[:2]  # in the paper's designs, its contrasts of interest
    require_known("--contrast", "contrast", names, design.contrast_names)
    require_distinct("contrast", names)
    if len(names) < 2:
        raise InputError("A direction needs two contrasts or more. Give --contrast again.")
    return names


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
    guessed = {name: guess(design, name, range(2)) for name in design.condition_names}
    observed = observed_contrasts(design, by_condition(design, conditions, scores), guessed).select(
        "effect", accuracy_difference="mean", accuracy_low="low", accuracy_high="high"
    )
    names = [*design.contrast_names, *design.derived]
    stated = [against or 0 for against in design.baselines] + [0] * len(design.derived)
    estimated = regressions.filter(regression=contrasts.NAME).rename({"term": "effect"})
    return (
        pl.DataFrame({"effect": names}, {"effect": pl.String})
        .join(estimated.drop("regression"), "effect", "left", maintain_order="left")
        .join(observed, "effect", "left", maintain_order="left")
        .with_columns(pl.col("^accuracy_.*$") - pl.Series(stated, dtype=pl.Float64))
        .with_columns(note=pl.Series([notes.get(name) for name in names], dtype=pl.String))
    )


def _findings(tables: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    for row in tables["effects"].iter_rows(named=True):
        found = f"{row['effect']}, coded ±1 in log odds: {verdict(row)}"
        if (difference := row["accuracy_difference"]) is not None:
            found += f" (accuracy differs by {100 * difference:+.1f} points)".replace("-", "−")
        yield f"{found}."
    for row in tables["accuracy"].iter_rows(named=True):
        test = ""
        if row["p"] is not None:
            test = f" (t({row['df']:.0f}) = {row['t']:.1f}, one-sided {p_value(row['p'])})"
        stage = "training" if row["stage"] == "train" else "the test"
        yield f"Accuracy in {stage} is {row['mean']:.1%}; chance is {row['chance']:.1%}{test}."
    for row in tables["regressions"].filter(term="visit").iter_rows(named=True):
        if measure := learning.MEASURES.get(row["regression"]):
            yield f"Change in {row['regression']} with each visit ({measure.unit}): {verdict(row)}."
    if "similarity" in tables and len(ranked := tables["similarity"].drop_nulls("mean")):
        rows = ranked.sort("mean", descending=True).rows(named=True)
        cosines = "; ".join(f"{row['model']} {interval(row)}" for row in rows)
        yield f"Cosine with each model's predicted contrasts: {cosines}."
