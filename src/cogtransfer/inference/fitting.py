"""Fit one model to many people, each by themselves."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.checks.check_model import BeliefCacheError, check_belief_cache
from cogtransfer.core.engine.agent import compile_model, run, with_belief_cache
from cogtransfer.core.engine.record import Record, scoring, tracing
from cogtransfer.core.errors import InputError, cause_of
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.reward_scale import RewardScale
from cogtransfer.core.rule import Episode
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.timed_models import on_choices
from cogtransfer.core.times import NO_TIMES, Timing
from cogtransfer.inference.fit_warnings import (
    CAPPED,
    FitWarning,
    at_chance,
    bounds_reached,
    no_effect,
    search_doubts,
)
from cogtransfer.inference.laplace import laplace
from cogtransfer.inference.optimise.fast_responses import search_past_fast_responses
from cogtransfer.inference.optimise.inactive_parameters import inactive_axes, search_active
from cogtransfer.inference.optimise.objective import Problem
from cogtransfer.inference.optimise.profile import profile, profiled_axis
from cogtransfer.inference.optimise.search import MOST_STARTS, Optimum, costs_at
from cogtransfer.inference.optimise.space import (
    GENERIC,
    Space,
    make_space,
    screening_points,
    values_at,
)
from cogtransfer.inference.optimise.standard_rewards import (
    SAME_LIKELIHOOD,
    standard_episode,
    standard_space,
)

CHOICES_A_CHUNK = 4000  # enough work to be worth sending to another core
POINTS_COMPARED = 8  # a dependence on a parameter or on the coding shows at almost any


class Case(NamedTuple):
    """One person's choices, and which of them the fit may score."""

    episode: Episode
    scored: Flags
    group: str = ""  # who shares a group distribution
    timing: Timing = NO_TIMES  # for a model with diffusion

    def scoring(self) -> Record:
        return scoring(self.scored, self.timing)

    def problem(self, model: Model, space: Space) -> Problem:
        rows = len(self.scored)
        record = self.scoring()._replace(likelihoods=np.ones(rows))
        record = with_belief_cache(model, self.episode, record, rows)
        return Problem(
            space, compile_model(model).variant, self.episode, record, space.defaults.copy()
        )


class Session(NamedTuple):
    """A person's estimates in one session, where those may differ."""

    choices: Flags
    values: Floats
    draws: Floats


class Fit(NamedTuple):
    values: Floats  # by parameter; NaN if the fit failed
    point: Floats  # the free ones, as coordinates
    log_likelihood: float
    n_choices: int
    starts: int
    warnings: tuple[FitWarning, ...]
    covariance: Floats | None = None  # of the coordinates, by Laplace's approximation
    log_evidence: float = math.nan  # likewise
    prior: Space | None = None  # for the person's intervals
    draws: Floats | None = None  # some of the values from a sampled posterior
    sessions: Sequence[Session] = ()  # in the order played

    @property
    def failed(self) -> bool:
        return math.isnan(self.log_likelihood)

    def at_draw(self, draw: int) -> "Fit":
        if self.draws is None:
            return self
        sessions = [session._replace(values=session.draws[draw]) for session in self.sessions]
        return self._replace(values=self.draws[draw], sessions=sessions)

    def trace(self, model: Model, case: Case) -> Record:
        """The likelihoods of each choice, under its session's estimates. NaN if it failed."""
        episode, rows = case.episode, len(case.scored)
        record = tracing(rows, n_actions=episode.n_actions, timing=case.timing)
        if not self.failed:
            run(model, self.values, episode, record)
            for choices, values, _ in self.sessions:
                run(model, values, episode, record._replace(scored=choices))
        return record


class Interval(NamedTuple):
    """The arrays go by free parameter, on its own scale."""

    sd: Floats
    low: Floats
    high: Floats
    is_imprecise: bool


class Request(NamedTuple):
    case: Case
    space: Space
    points: Floats  # where descents may start
    most_starts: int = MOST_STARTS
    reward_scale: RewardScale = RewardScale()


class Fitter(NamedTuple):
    """How fits are run. A model's priors must be in the units of the rewards already."""

    runner: Runner
    seed: int = 0
    reward_scale: RewardScale = RewardScale()

    def fit_each(self, model: Model, cases: Sequence[Case], use_priors: bool) -> list[Fit]:
        """Maximum likelihood, or with the model's priors the maximum a posteriori."""
        space, points = (
            make_space(model, use_priors),
            screening_points(model, use_priors, self.seed),
        )
        return self.solve(model, [Request(case, space, points) for case in cases])

    def solve(self, model: Model, requests: Sequence[Request]) -> list[Fit]:
        requests = [request._replace(reward_scale=self.reward_scale) for request in requests]
        return map_people(self.runner, _fit_or_fail, model, requests, f"Fitting {model.name}")


Work = TypeVar("Work", Request, tuple[Case, Fit], tuple[Case, Fit, list[int]])
Done = TypeVar("Done")


def map_people(
    runner: Runner,
    task: Callable[[Model, Work], Done],
    model: Model,
    work: Sequence[Work],
    label: str,
) -> list[Done]:
    """Do a task for each person, with several people in each core's chunk."""
    choices = sum(len(case.scored) for case, *_ in work)
    size = max(1, CHOICES_A_CHUNK * len(work) // max(choices, 1))
    chunks = [(task, model, work[at : at + size]) for at in range(0, len(work), size)]
    return list(chain(*runner.map(_do_chunk, chunks, label)))


def _do_chunk(chunk: tuple[Callable[[Model, Any], Any], Model, Sequence[Any]]) -> list[Any]:
    task, model, work = chunk
    compile_model(model)  # a model that does not compile is everyone's failure
    return [task(model, person) for person in work]


def _fit_or_fail(model: Model, request: Request) -> Fit:
    try:
        return _fit(model, request)
    except (BeliefCacheError, OSError, MemoryError):  # these are not about this person
        raise
    except Exception as error:  # a model may raise any kind
        values, point = np.full(len(model.names), np.nan), np.full(len(model.free), np.nan)
        n_choices = int(request.case.scored.sum())
        failure = FitWarning("failed", f"failed: {cause_of(error)}")
        return Fit(values, point, math.nan, n_choices, 0, (failure,))


def _fit(model: Model, request: Request) -> Fit:
    case, space, points, most_starts, *_ = request
    n_choices = int(case.scored.sum())
    if not n_choices:
        raise InputError("no choices to fit")
    problem = _standard_problem(model, request)
    found = _search(model, problem, points, most_starts)
    if most_starts > 1:
        found = search_past_fast_responses(model, problem, found)
    point, gaps, costs, inactive = found
    if space.precision.all() and most_starts > 1:  # with priors, the search kept inactive ones in
        tried = np.vstack([point, points[:POINTS_COMPARED]])
        inactive = [
            *inactive,
            *np.flatnonzero(inactive_axes(model, problem, ~space.discontinuous, tried)),
        ]
    values, record = values_at(space, point), case.scoring()
    log_likelihood = run(model, values, case.episode, record)
    warnings = bounds_reached(model, space, point)
    warnings += [no_effect(model.free[axis]) for axis in inactive]
    if n_parameters := len(on_choices(model).free):
        n_open = find_family(model.family).open_actions(case.episode)[case.scored]
        of_choices = log_likelihood
        if model.has_times:
            of_choices = run(model, values, case.episode, scoring(case.scored))
        warnings += at_chance(n_open, of_choices, n_parameters - len(inactive))
    warnings += search_doubts(gaps, costs, was_repeated=most_starts > 1)
    if record.capped[0]:
        warnings.append(CAPPED)
    fit = Fit(values, point, log_likelihood, n_choices, len(gaps), tuple(warnings))
    if not space.precision.all():
        return fit
    covariance, log_occam_factor = laplace(model, problem, point)
    log_evidence = log_likelihood + log_occam_factor
    return fit._replace(covariance=covariance, log_evidence=log_evidence, prior=space)


def _search(model: Model, problem: Problem, points: Floats, most_starts: int) -> Optimum:
    if not model.learning_ignores or most_starts == 1:
        return search_active(model, problem, points, most_starts)
    one, other = (values_at(problem.space, point) for point in points[GENERIC : GENERIC + 2])
    check_belief_cache(model, problem.episode, problem.record, one, other)
    if (axis := profiled_axis(model)) is None:
        found = search_active(model, problem, points, most_starts)
    else:
        found = profile(model, problem, axis, points, most_starts)
    check_belief_cache(
        model, problem.episode, problem.record, values_at(problem.space, found.point), other
    )
    return found


def _standard_problem(model: Model, request: Request) -> Problem:
    """The problem on standard rewards if the model makes it the same one, or else as it stands."""
    case, space, points, _, scale = request
    standard_case = case._replace(episode=standard_episode(model, case.episode, scale))
    standard = standard_case.problem(model, standard_space(model, space, scale))
    if scale.is_standard:
        return standard
    problem = case.problem(model, space)
    costs, same = (
        costs_at(model, version, points[:POINTS_COMPARED]) for version in (problem, standard)
    )
    return standard if np.allclose(costs, same, rtol=SAME_LIKELIHOOD) else problem


def whole_case(family: str, episode: Episode, group: str = "", timing: Timing = NO_TIMES) -> Case:
    """A case in which every choice is scored, unless it was forced."""
    return Case(episode, find_family(family).open_actions(episode) > 1, group, timing)
