"""Fit one model to many people, each by themselves."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from cogtransfer.core.agent import compile_model, run
from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.record import scoring
from cogtransfer.core.running import Runner
from cogtransfer.core.stepping import Episode
from cogtransfer.inference.descent import Problem
from cogtransfer.inference.optimum import MOST_STARTS, compiled_search
from cogtransfer.inference.space import Space, make_space, screening_points, values_at

CHOICES_A_CHUNK = 4000


class Case(NamedTuple):
    """One person's choices, and which of them the fit may score."""

    episode: Episode
    scored: Flags
    group: str = ""  # who shares a group distribution


class FitWarning(NamedTuple):
    kind: Literal["failed", "invalid", "capped", "bound", "chance", "unrepeated", "imprecise"]
    text: str  # as fits.csv has it

    @property
    def is_serious(self) -> bool:
        """Whether the likelihood itself could not be worked out in full."""
        return self.kind in ("failed", "invalid", "capped")

    @property
    def summary(self) -> str:
        """The words under which it is counted over people."""
        return "an estimate at a bound" if self.kind == "bound" else self.text


class Fit(NamedTuple):
    values: Floats  # by parameter; NaN if the fit failed
    point: Floats  # the free ones, as coordinates
    log_likelihood: float
    n_choices: int
    starts: int
    warnings: tuple[FitWarning, ...]
    covariance: Floats | None = None  # of the coordinates, by Laplace's approximation
    log_evidence: float = math.nan  # likewise
    prior: Space | None = None  # which both of those assume

    @property
    def failed(self) -> bool:
        return math.isnan(self.log_likelihood)


class Request(NamedTuple):
    case: Case
    space: Space
    points: Floats  # where descents may start
    most_starts: int = MOST_STARTS


class Fitter(NamedTuple):
    """How fits are run."""

    runner: Runner
    seed: int = 0
    reward_unit: float = 1.0

    def fit_each(self, model: Model, cases: Sequence[Case], use_priors: bool) -> list[Fit]:
        """Maximum likelihood, or with the model's priors the maximum a posteriori."""
        space = make_space(model, use_priors, self.reward_unit)
        points = screening_points(model, use_priors, self.reward_unit, self.seed)
        return self.solve(model, [Request(case, space, points) for case in cases])

    def solve(self, model: Model, requests: Sequence[Request]) -> list[Fit]:
        chunks = [(model, part) for part in in_chunks(requests)]
        return list(chain(*self.runner.map(_fit_chunk, chunks, f"Fitting {model.name}")))


Work = TypeVar("Work", Request, tuple[Case, Fit])


def in_chunks(work: Sequence[Work]) -> list[Sequence[Work]]:
    """Cut work on many people into the parts that go to one core."""
    choices = sum(len(case.scored) for case, *_ in work)
    size = max(1, CHOICES_A_CHUNK * len(work) // max(choices, 1))
    return [work[at : at + size] for at in range(0, len(work), size)]


def _fit_chunk(chunk: tuple[Model, Sequence[Request]]) -> list[Fit]:
    model, requests = chunk
    compile_model(model)  # a model that does not compile is everyone's failure
    return [_fit_or_fail(model, request) for request in requests]


def _fit_or_fail(model: Model, request: Request) -> Fit:
    try:
        return _fit(model, request)
    except (ValueError, IndexError, ArithmeticError, AssertionError) as error:
        values, point = np.full(len(model.names), np.nan), np.full(len(model.free), np.nan)
        n_choices = int(request.case.scored.sum())
        return Fit(
            values, point, math.nan, n_choices, 0, (FitWarning("failed", f"failed: {error}"),)
        )


def _fit(model: Model, request: Request) -> Fit:
    (episode, scored, _), space, points, most_starts = request
    n_choices = int(scored.sum())
    if not n_choices:
        raise InputError("no choices to fit")
    point, heights = points[0].copy(), np.zeros(len(points))
    problem = Problem(space, episode, scoring(scored, np.ones(len(scored))), space.defaults.copy())
    starts, repeated = 0, True
    if len(point):
        search = compiled_search(model.family)
        _, starts, repeated = search(
            compile_model(model), problem, points, heights, most_starts, point
        )
    values, record = values_at(space, point), scoring(scored)
    log_likelihood = run(model, values, episode, record)
    warnings = _bounds_reached(model, space, point)
    if len(point) and _at_chance(log_likelihood, n_choices, episode.n_actions, len(point)):
        warnings.append(FitWarning("chance", "no better than chance"))
    if not repeated and most_starts > 1:
        warnings.append(FitWarning("unrepeated", "the best fit did not repeat"))
    if not np.isfinite(heights).all():
        warnings.append(FitWarning("invalid", "invalid probabilities at some parameter values"))
    if record.capped[0]:
        warnings.append(FitWarning("capped", "reached the cap on partitions"))
    fit = Fit(values, point, log_likelihood, n_choices, starts, tuple(warnings))
    return _with_laplace(model, problem, fit) if space.precision.all() else fit


def _bounds_reached(model: Model, space: Space, point: Floats) -> list[FitWarning]:
    near = np.abs(point[:, None] - space.box) < 1e-3
    return [
        FitWarning("bound", f"{model.free[axis].name} at its {('lower', 'upper')[side]} bound")
        for axis, side in zip(*np.nonzero(near), strict=True)
    ]


def _at_chance(log_likelihood: float, n_choices: int, n_actions: int, n_free: int) -> bool:
    """Whether a likelihood-ratio test at 5% fails to reject uniform choice."""
    ninth = 2 / (9 * n_free)  # Wilson & Hilferty's chi-squared quantile
    critical = n_free * (1 - ninth + 1.6449 * math.sqrt(ninth)) ** 3
    return 2 * (log_likelihood + n_choices * math.log(n_actions)) < critical


def _with_laplace(model: Model, problem: Problem, fit: Fit) -> Fit:
    """Add the normal approximation to the posterior, and the evidence that it implies."""
    space, size = problem.space, len(fit.point)
    # Wide steps measure the posterior's breadth, and not the edge of one jump.
    steps = np.diag(np.where(space.rough, 0.5, 0.05))
    moves = [
        steps[row] + steps[column] * (row != column)
        for row in range(size)
        for column in range(size)
    ]
    points = fit.point + np.array([np.zeros(size), *moves, *np.negative(moves)])
    heights = np.zeros(len(points))
    legal = np.array([each.bounds for each in model.free], dtype=np.float64).reshape(-1, 2)
    bare = problem._replace(space=space._replace(precision=np.zeros(size), limits=legal))
    if size:
        search = compiled_search(model.family)
        search(compile_model(model), bare, points, heights, 0, fit.point.copy())
    bends = (heights[1:].reshape(2, size, size) - heights[0]).sum(axis=0)
    own = bends.diagonal()
    bends = np.where(np.eye(size, dtype=bool), bends, (bends - own - own[:, None]) / 2)
    hessian = np.nan_to_num(
        bends / np.outer(steps.diagonal(), steps.diagonal()), posinf=0, neginf=0
    )
    # Where the likelihood is flat or convex, the prior alone sets the width.
    curvatures, directions = np.linalg.eigh(hessian)
    precision = directions * curvatures.clip(min=0) @ directions.T + np.diag(space.precision)
    log_prior = (
        np.log(space.precision) - space.precision * (fit.point - space.mean) ** 2
    ).sum() / 2
    log_evidence = fit.log_likelihood + log_prior - np.linalg.slogdet(precision)[1] / 2
    covariance = np.linalg.inv(precision)
    return fit._replace(covariance=covariance, log_evidence=float(log_evidence), prior=space)


def whole_case(family: str, episode: Episode, group: str = "") -> Case:
    return Case(episode, np.ones(find_family(family).count_choices(episode), np.bool_), group)
