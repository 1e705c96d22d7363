"""Fit by sampling, behind the interface of the other methods."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from cogtransfer.core.agent import run
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.record import scoring
from cogtransfer.inference.bayes.covariates import Terms, Visits, find_visits, name_them
from cogtransfer.inference.bayes.evidence import evidence
from cogtransfer.inference.bayes.group import Group
from cogtransfer.inference.bayes.hyperpriors import USUAL_SD, Hyperpriors
from cogtransfer.inference.bayes.likelihoods import Choices
from cogtransfer.inference.bayes.posterior import Posterior, is_indicator
from cogtransfer.inference.bayes.run import Sampling, sample, shortfall
from cogtransfer.inference.estimates import Estimator
from cogtransfer.inference.fitting import (
    CAPPED,
    INVALID,
    Case,
    Fit,
    FitWarning,
    Interval,
    Session,
    tailor_to,
)
from cogtransfer.inference.optimise.space import Space, make_space, values_at

FEWEST_PEOPLE = 3  # with fewer, the prior alone would set how much people differ
MOST_ENTRIES = 200_000_000  # in one of the sampler's arrays, which is 1.6 GB
DRAWS_HELD = 4000  # of each person, at most, for 4 chains
PERSONS_R_HAT = 1.1  # theirs come from few draws, and would pass 1.01 by chance
PREDICTIVE_DRAWS = 40
USUAL_SWEEPS = 5000  # of everyone's likelihood, over all the chains
OFTEN = 0.01  # of proposals. Rarer failures are far out in their tails


def _estimate(space: Space, chains: Floats) -> tuple[Floats, Floats]:
    """The values at the mean of [chain, draw, parameter], and at some evenly spaced draws."""
    points = np.concatenate(chains)
    some = points[np.linspace(0, len(points) - 1, PREDICTIVE_DRAWS).astype(int)]
    draws = np.array([values_at(space, point) for point in some])
    return values_at(space, points.mean(axis=0)), draws


@dataclass(kw_only=True)
class BayesEstimator(Estimator):
    """It keeps each model's first posterior, which must be that of all the choices."""

    data: Dataset
    terms: Mapping[str, Terms]
    hyperpriors: Hyperpriors
    sampling: Sampling
    posteriors: dict[str, Posterior] = field(default_factory=dict)
    effects: dict[str, pl.DataFrame] = field(default_factory=dict)
    evidence_errors: dict[str, float] = field(default_factory=dict)
    alone: dict[str, Floats] = field(default_factory=dict)  # [visit, parameter]: the MAPs
    distrust: list[str] = field(default_factory=list)
    sessions: list[pl.DataFrame] = field(default_factory=list)  # each model's rows of that table

    def __call__(self, model: Model, cases: Sequence[Case]) -> list[Fit]:
        if not model.free:
            return self.fitter.fit_each(model, cases, use_priors=True)
        posterior, runner = self._sample(model, cases), self.fitter.runner
        effects, is_first = posterior.effects(), model.name not in self.posteriors
        if is_first and (count := (posterior.draws.invalid > OFTEN).sum()):
            self.distrust.append(
                f"Do not trust the results for {model.name}. For {count:,} of {len(cases):,} "
                "people it often gave invalid probabilities at values that the chains tried, so "
                "the posterior leaves those values out. Mend the model, or narrow its bounds."
            )
        self._check(effects, "" if is_first else " on part of the choices")
        fits = [self._fit(posterior, case, person) for person, case in enumerate(cases)]
        if posterior.group.n_sessions > 1:
            fits = self._by_session(posterior, cases, fits)
        if not is_first:
            return fits
        found = evidence(
            posterior.choices, posterior.group, posterior.draws, self.sampling.seed, runner
        )
        self.posteriors[model.name], self.effects[model.name] = posterior, effects
        self.evidence_errors[model.name] = found.error
        unmixed = FitWarning("unmixed", "the chains disagree about this person")
        return [
            fit._replace(
                log_evidence=float(own),
                warnings=fit.warnings + (unmixed,) * bool(r_hat > PERSONS_R_HAT),
            )
            for fit, own, r_hat in zip(
                fits, found.by_person, posterior.r_hat_of_people(), strict=True
            )
        ]

    def _visits_of_choices(self, visits: Visits) -> list[Integers]:
        """For each person."""
        answered = [person.answered for person in self.data.people]
        ends = np.cumsum([each.sum() for each in answered])[:-1]
        return np.split(visits.of_row[np.concatenate(answered)], ends)

    def _by_session(
        self, posterior: Posterior, cases: Sequence[Case], fits: Sequence[Fit]
    ) -> list[Fit]:
        """So that each choice is scored, or predicted, at its own session's estimate."""
        space, of_visits = posterior.choices.space, posterior.of_visits
        model, scored = posterior.choices.model, []
        of_choices = self._visits_of_choices(posterior.visits)
        for case, fit, visits in zip(cases, fits, of_choices, strict=True):
            sessions = [
                Session(visits == visit, *_estimate(space, of_visits[:, :, visit]))
                for visit in dict.fromkeys(visits)
            ]
            total = fit.log_likelihood
            if not fit.failed:
                total = sum(
                    run(model, estimate, case.episode, scoring(case.scored & choices))
                    for choices, estimate, _ in sessions
                )
            scored.append(fit._replace(sessions=sessions, log_likelihood=total))
        return scored

    def _sample(self, model: Model, cases: Sequence[Case]) -> Posterior:
        visits, prior = find_visits(self.data), make_space(model, True)
        terms = [
            self.terms.get(each.name, Terms([], np.empty((len(visits.frame), 0))))
            for each in model.free
        ]
        group = self._group(model, prior, visits, terms)
        of_choice = self._visits_of_choices(visits)
        split = [
            cases[person]._replace(scored=cases[person].scored & (of_choice[person] == visit))
            for visit, person in enumerate(visits.frame["person"])
        ]
        used = np.flatnonzero([case.scored.any() for case in split])
        names, person, order = (
            visits.frame[name].gather(used) for name in ("participant", "person", "order")
        )
        if names.n_unique() < FEWEST_PEOPLE:
            raise InputError(
                f"A group needs {FEWEST_PEOPLE} people with choices. Use --method map."
            )
        bounds = np.array([each.bounds for each in model.free], np.float64)
        space = prior._replace(precision=np.zeros(len(bounds)), limits=bounds)
        slots = (person * group.n_sessions + order).cast(pl.Int64).to_numpy(writable=True)
        kept = [split[visit] for visit in used]
        model = tailor_to(model, kept, USUAL_SWEEPS)
        choices = Choices(model, space, kept, slots)
        modes = self.fitter.fit_each(model, kept, use_priors=True)
        if failed := [index for index, fit in enumerate(modes) if fit.failed]:
            raise InputError(
                f"Model '{model.name}' {modes[failed[0]].warnings[0].text}, for "
                f"{name_them(names.gather(failed).to_list())}. Mend it, or remove those people."
            )
        alone = np.full((len(split), len(bounds)), np.nan)
        alone[used] = [fit.point for fit in modes]
        self.alone.setdefault(model.name, alone)
        draws = sample(choices, group, modes, self.sampling, self.fitter.runner)
        return Posterior(choices, group, visits, terms, draws)

    def _group(self, model: Model, prior: Space, visits: Visits, terms: list[Terms]) -> Group:
        """Terms are centred, so that the intercept is the mean over the sample."""
        person, order = visits.frame["person"].to_numpy(), visits.frame["order"].to_numpy()
        means, sds, columns = [], [], []
        for axis, (parameter, own) in enumerate(zip(model.free, terms, strict=True)):
            sd = float(prior.precision[axis] ** -0.5)
            means.append(prior.mean[axis])
            sds.append(sd)
            columns.append((axis, np.ones(len(person))))
            for column in own.values.T:
                unit = 1 if is_indicator(column) else column.std()
                means.append(0.0)
                sds.append(self.hyperpriors.effects.get(parameter.name, sd) / unit)
                columns.append((axis, column - column.mean()))
        count, size = len(self.data.people), (order.max() + 1) * len(terms)
        if (
            count * size * max(size, len(columns), DRAWS_HELD * self.sampling.chains // 4)
            > MOST_ENTRIES
        ):
            raise InputError(
                f"{count:,} people with {size:,} parameters each, over their sessions, are too "
                "many to sample. Use fewer --chains, or --method hierarchical."
            )
        matrix = np.zeros((count, size, len(columns)))
        for index, (axis, column) in enumerate(columns):
            matrix[person, order * len(terms) + axis, index] = column
        scale_prior = [self.hyperpriors.sd.get(each.name, USUAL_SD) for each in model.free]
        owners = np.array([axis for axis, _ in columns])
        return Group(matrix, owners, np.array(means), np.array(sds), np.array(scale_prior))

    def _fit(self, posterior: Posterior, case: Case, person: int) -> Fit:
        """At the person's posterior mean on the normal scale."""
        model, space = posterior.choices[:2]
        chains = posterior.of_people[:, :, person]
        values, draws = _estimate(space, chains)
        record, n_choices = scoring(case.scored), int(case.scored.sum())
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

    def _check(self, effects: pl.DataFrame, which: str) -> None:
        rows = effects.fill_null(math.nan).sort("r_hat", descending=True).to_dicts()
        if short := [row for row in rows if shortfall(row)]:
            self.distrust.append(
                f"Do not trust the results for {short[0]['model']}{which}. Sampling stopped at its "
                f"cap of {self.sampling.most_draws:,} draws a chain, when {short[0]['term']} of "
                f"{short[0]['parameter']} had {shortfall(short[0])}. Raise --draws, or fix with "
                "--set a parameter that the choices do not measure."
            )

    def fits_table(
        self, model: Model, people: Sequence[Person], fits: Sequence[Fit]
    ) -> pl.DataFrame:
        """`n_sessions` tells `--parameters` that each session's estimates are in sessions.csv."""
        table, visits = super().fits_table(model, people, fits), find_visits(self.data).frame
        if len(visits) == len(people):
            return table
        person = visits["person"]
        rows = visits.select("participant", "session").hstack(table["model", *model.names][person])
        if posterior := self.posteriors.get(model.name):
            rows = rows.with_columns(posterior.summarise(posterior.of_visits))
        self.sessions.append(rows.with_columns(table["warnings"].gather(person)))
        return table.with_columns(n_sessions=np.bincount(person))

    def _intervals(
        self, model: Model, people: Sequence[Person], fits: Sequence[Fit]
    ) -> Sequence[Interval | None]:
        if not model.free:
            return [None] * len(fits)
        posterior = self.posteriors[model.name]
        table = posterior.summarise(posterior.of_people)
        parts = [
            table[[f"{each.name}_{part}" for each in model.free]].to_numpy()
            for part in ("sd", "low", "high")
        ]
        return [Interval(sd, low, high, False) for sd, low, high in zip(*parts, strict=True)]

    def files(self) -> dict[str, Callable[[Path], None]]:
        """Each model's draws. Its name may hold characters that a file's cannot."""
        names = [re.sub(r"[^\w-]+", "-", name)[:100] for name in self.posteriors]
        if len({name.lower() for name in names}) < len(names):
            names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
        return {
            f"posterior-{name}.nc": own.save
            for name, own in zip(names, self.posteriors.values(), strict=True)
        }

    def tables(self) -> dict[str, pl.DataFrame]:
        """The effects and, if people came more than once, the estimates of each session."""
        tables = {"effects": pl.concat(self.effects.values())} if self.effects else {}
        if self.sessions:
            sessions = pl.concat(self.sessions, how="diagonal")
            tables["sessions"] = sessions.select(pl.exclude("warnings"), "warnings")
        return tables
