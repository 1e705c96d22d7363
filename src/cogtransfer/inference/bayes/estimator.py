"""Fit a model by sampling, and give the estimates in the same form as the other methods."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import scoring
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.inference.bayes.arguments import BayesAnalysis
from cogtransfer.inference.bayes.evidence import evidence
from cogtransfer.inference.bayes.formulas import Terms
from cogtransfer.inference.bayes.hyperpriors import USUAL_SD
from cogtransfer.inference.bayes.posterior import GroupPosterior, is_indicator
from cogtransfer.inference.bayes.run import sample, shortfall
from cogtransfer.inference.bayes.sampler.group import Group
from cogtransfer.inference.bayes.sampler.likelihoods import Choices
from cogtransfer.inference.bayes.visits import name_people, visits_of_choices
from cogtransfer.inference.estimates import Estimates, whole_cases, with_fits_table
from cogtransfer.inference.fit_warnings import CAPPED, INVALID, FitWarning
from cogtransfer.inference.fitting import Case, Fit, Interval, Session
from cogtransfer.inference.optimise.space import Space, make_space, values_at

FEWEST_PEOPLE = 3  # with fewer, the prior alone would set how much people differ
MOST_ENTRIES = 200_000_000  # in one of the sampler's arrays, which is 1.6 GB
DRAWS_HELD = 1000  # of each person in each chain, at most
PERSONS_R_HAT = 1.1  # a person's R-hat comes from few draws, and would pass 1.01 by chance
PREDICTIVE_DRAWS = 40  # kept with each fit, to simulate from
OFTEN_INVALID = 0.01  # of proposals. Rarer failures are far out in their tails
UNMIXED = FitWarning("unmixed", "the chains disagree about this person")


@dataclass(frozen=True, kw_only=True)
class SampledEstimates(Estimates):
    """Estimates with the posterior behind them. A model with no free parameter has none."""

    posterior: GroupPosterior
    evidence_error: float  # the Monte Carlo standard error of the total log evidence


def estimate(analysis: BayesAnalysis, model: Model, cases: Sequence[Case]) -> Estimates:
    """Each person's posterior mean given part of their choices, to predict the rest from."""
    if not model.free:
        return Estimates(model, analysis.fitter.fit_each(model, cases, use_priors=True))
    posterior = sample_posterior(analysis, model, cases)
    warnings = _convergence_warnings(analysis, posterior, " on part of the choices")
    return Estimates(model, _people_fits(analysis, posterior, cases), warnings)


def fit_dataset(analysis: BayesAnalysis, model: Model) -> Estimates:
    """Estimates from all the choices, with the evidence and the tables "fits" and "effects".

    If people came more than once, there is also the table "sessions".
    """
    people, fitter = analysis.data.people, analysis.fitter
    cases = whole_cases(analysis.data, model, [""] * len(people))
    if not model.free:
        estimates = with_fits_table(estimate(analysis, model, cases), people, [None] * len(people))
        return _with_sessions_table(analysis, estimates)
    posterior = sample_posterior(analysis, model, cases)
    fits = _people_fits(analysis, posterior, cases)
    found = evidence(
        posterior.choices, posterior.group, posterior.draws, fitter.seed, fitter.runner
    )
    for person, r_hat in enumerate(posterior.r_hat_of_people()):
        fits[person] = fits[person]._replace(
            log_evidence=float(found.by_person[person]),
            warnings=fits[person].warnings + ((UNMIXED,) if r_hat > PERSONS_R_HAT else ()),
        )
    estimates = SampledEstimates(
        model,
        fits,
        _invalid_warnings(posterior) + _convergence_warnings(analysis, posterior),
        {"effects": posterior.effects},
        posterior=posterior,
        evidence_error=found.error,
    )
    return _with_sessions_table(analysis, with_fits_table(estimates, people, _intervals(posterior)))


def sample_posterior(
    analysis: BayesAnalysis, model: Model, cases: Sequence[Case]
) -> GroupPosterior:
    """Fit each visit by itself, and start the chains from those fits."""
    visits, prior = analysis.visits, make_space(model, True)
    no_terms = Terms([], np.empty((len(visits.frame), 0)))
    terms = [analysis.terms.get(parameter.name, no_terms) for parameter in model.free]
    group = _make_group(analysis, model, prior, terms)
    visit_of_choice = visits_of_choices(analysis.data, visits)
    by_visit = [
        cases[person]._replace(scored=cases[person].scored & (visit_of_choice[person] == visit))
        for visit, person in enumerate(visits.frame["person"])
    ]
    has_choices = np.array([case.scored.any() for case in by_visit])
    used, used_cases = visits.frame.filter(has_choices), list(compress(by_visit, has_choices))
    if used["participant"].n_unique() < FEWEST_PEOPLE:
        raise InputError(f"A group needs {FEWEST_PEOPLE} people with choices. Use --method map.")
    bounds = np.array([parameter.bounds for parameter in model.free], np.float64)
    space = prior._replace(precision=np.zeros(len(bounds)), limits=bounds)
    slots = (used["person"] * group.n_sessions + used["order"]).cast(pl.Int64)
    choices = Choices(model, space, used_cases, slots.to_numpy(writable=True))
    map_fits = analysis.fitter.fit_each(model, used_cases, use_priors=True)
    if failed := [index for index, fit in enumerate(map_fits) if fit.failed]:
        names = name_people(used["participant"].gather(failed).to_list())
        raise InputError(
            f"Model '{model.name}' {map_fits[failed[0]].warnings[0].text}, for {names}. Mend it, "
            "or remove those people."
        )
    map_points = np.full((len(by_visit), len(bounds)), np.nan)
    map_points[has_choices] = [fit.point for fit in map_fits]
    draws = sample(choices, group, map_fits, analysis.settings, analysis.fitter.runner)
    return GroupPosterior(choices, group, visits, terms, draws, map_points)


def _make_group(analysis: BayesAnalysis, model: Model, prior: Space, terms: list[Terms]) -> Group:
    """The design matrix and priors. Terms are centred, so an intercept is the sample's mean."""
    visits, hyperpriors = analysis.visits.frame, analysis.hyperpriors
    person, order = visits["person"].to_numpy(), visits["order"].to_numpy()
    means, sds, columns = [], [], []
    for axis, parameter in enumerate(model.free):
        sd = float(prior.precision[axis] ** -0.5)
        means.append(prior.mean[axis])
        sds.append(sd)
        columns.append((axis, np.ones(len(person))))
        for column in terms[axis].values.T:
            unit = 1 if is_indicator(column) else column.std()
            means.append(0.0)
            sds.append(hyperpriors.effects.get(parameter.name, sd) / unit)
            columns.append((axis, column - column.mean()))
    n_people, size = len(analysis.data.people), (order.max() + 1) * len(terms)
    longest_axis = max(size, len(columns), DRAWS_HELD * analysis.settings.chains)
    if n_people * size * longest_axis > MOST_ENTRIES:
        raise InputError(
            f"{n_people:,} people with {size:,} parameters each, over their sessions, are too "
            "many to sample. Use fewer --chains, or --method hierarchical."
        )
    matrix = np.zeros((n_people, size, len(columns)))
    for index, (axis, column) in enumerate(columns):
        matrix[person, order * len(terms) + axis, index] = column
    scale_prior = [hyperpriors.sd.get(parameter.name, USUAL_SD) for parameter in model.free]
    parameter_of = np.array([axis for axis, _ in columns])
    return Group(matrix, parameter_of, np.array(means), np.array(sds), np.array(scale_prior))


def _people_fits(
    analysis: BayesAnalysis, posterior: GroupPosterior, cases: Sequence[Case]
) -> list[Fit]:
    """With several sessions, each choice is scored at the estimate for its session."""
    fits = [_person_fit(posterior, case, person) for person, case in enumerate(cases)]
    if posterior.group.n_sessions == 1:
        return fits
    model, space = posterior.choices.model, posterior.choices.space
    for person, visits in enumerate(visits_of_choices(analysis.data, posterior.visits)):
        case, fit = cases[person], fits[person]
        sessions = [
            Session(visits == visit, *_mean_and_draws(space, posterior.of_visits[:, :, visit]))
            for visit in dict.fromkeys(visits)
        ]
        log_likelihood = fit.log_likelihood
        if not fit.failed:
            log_likelihood = sum(
                run(model, values, case.episode, scoring(case.scored & choices, case.timing))
                for choices, values, _ in sessions
            )
        fits[person] = fit._replace(sessions=sessions, log_likelihood=log_likelihood)
    return fits


def _person_fit(posterior: GroupPosterior, case: Case, person: int) -> Fit:
    """The fit at the person's posterior mean on the normal scale."""
    model, chains = posterior.choices.model, posterior.of_people[:, :, person]
    values, draws = _mean_and_draws(posterior.choices.space, chains)
    record, n_choices = case.scoring(), int(case.scored.sum())
    try:
        log_likelihood = run(model, values, case.episode, record) if n_choices else math.nan
        warnings = [] if n_choices else [FitWarning("failed", "failed: no choices to fit")]
    except InputError as error:  # the model can fail between draws at which it works
        log_likelihood, warnings = math.nan, [FitWarning("failed", f"failed: {error}")]
    if posterior.draws.invalid[person]:
        warnings.append(INVALID)
    if record.capped[0]:
        warnings.append(CAPPED)
    point = chains.mean(axis=(0, 1))
    return Fit(values, point, log_likelihood, n_choices, 0, tuple(warnings), draws=draws)


def _mean_and_draws(space: Space, chains: Floats) -> tuple[Floats, Floats]:
    """The values at the mean of [chain, draw, parameter], and at some evenly spaced draws."""
    points = np.concatenate(chains)
    thinned = points[np.linspace(0, len(points) - 1, PREDICTIVE_DRAWS).astype(int)]
    draws = np.array([values_at(space, point) for point in thinned])
    return values_at(space, points.mean(axis=0)), draws


def _intervals(posterior: GroupPosterior) -> list[Interval]:
    table, free = posterior.summarise(posterior.of_people), posterior.choices.model.free
    parts = [
        table[[f"{parameter.name}_{part}" for parameter in free]].to_numpy()
        for part in ("sd", "low", "high")
    ]
    return [Interval(sd, low, high, False) for sd, low, high in zip(*parts, strict=True)]


def _with_sessions_table(analysis: BayesAnalysis, estimates: Estimates) -> Estimates:
    """`n_sessions` in fits.csv tells `--parameters` that sessions.csv has the finer estimates."""
    fits, visits = estimates.tables["fits"], analysis.visits.frame
    if len(visits) == len(fits):
        return estimates
    by_visit = fits[visits["person"]]
    sessions = visits["participant", "session"].hstack(by_visit["model", *estimates.model.names])
    if isinstance(estimates, SampledEstimates):
        posterior = estimates.posterior
        sessions = sessions.with_columns(posterior.summarise(posterior.of_visits))
    tables = {
        **estimates.tables,
        "fits": fits.with_columns(n_sessions=np.bincount(visits["person"])),
        "sessions": sessions.with_columns(by_visit["warnings"]),
    }
    return replace(estimates, tables=tables)


def _invalid_warnings(posterior: GroupPosterior) -> list[str]:
    is_often = posterior.draws.invalid > OFTEN_INVALID
    warning = (
        f"Do not trust the results for {posterior.choices.model.name}. For {is_often.sum():,} of "
        f"{len(is_often):,} people it often gave invalid probabilities at values that the chains "
        "tried, so the posterior leaves those values out. Mend the model, or narrow its bounds."
    )
    return [warning] if is_often.any() else []


def _convergence_warnings(
    analysis: BayesAnalysis, posterior: GroupPosterior, fitted_on: str = ""
) -> list[str]:
    """A warning about the worst of the group's quantities, if any has not converged."""
    for row in posterior.effects.fill_null(math.nan).sort("r_hat", descending=True).to_dicts():
        if problem := shortfall(row):
            return [
                f"Do not trust the results for {row['model']}{fitted_on}. Sampling stopped at its "
                f"cap of {analysis.settings.most_draws:,} draws a chain, when {row['term']} of "
                f"{row['parameter']} had {problem}. Raise --draws, or fix with --set a parameter "
                "that the choices do not measure."
            ]
    return []
