"""A mixture of t distributions for each person, which can follow a bent posterior or two modes."""

from typing import NamedTuple

import numpy as np
from scipy import special

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.inference.bayes.sampler.approximation import T_DF, log_t

COMPONENTS, ROUNDS = 5, 8
BROAD, WIDER = 0.15, 1.2  # the share and width of one more component, which covers them all
BORROWED = 2.0  # draws' worth of the whole covariance in each component's, so that none collapses


class Mixture(NamedTuple):
    """Each array is [person, component, …]. Make one with `mixture_of`."""

    weights: Floats
    centres: Floats
    roots: Floats  # of the scale matrices
    inverse_roots: Floats
    log_volumes: Floats

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """[person, draw, point]"""
        return np.asarray(np.add(*self.draw_parts(count, random)))

    def draw_parts(self, count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
        """The centre of each draw's component, and the draw's offset from it."""
        people, _, size = self.centres.shape
        component = np.arange(people)[:, None], choose(self.weights, count, random)
        width = np.sqrt(T_DF / random.chisquare(T_DF, (people, count, 1)))
        noise = width * random.standard_normal((people, count, size))
        return self.centres[component], np.matvec(self.roots[component], noise)

    def by_component(self, points: Floats) -> Floats:
        """[person, component, draw]: the log density at [person, draw, point], with the weight."""
        scores = (points[:, None] - self.centres[:, :, None]) @ self.inverse_roots.mT
        return np.asarray(log_t(scores) + (np.log(self.weights) - self.log_volumes)[:, :, None])

    def log_density(self, points: Floats) -> Floats:
        parts = self.by_component(points)
        largest = parts.max(axis=1)
        return np.asarray(largest + np.log(np.exp(parts - largest[:, None]).sum(axis=1)))

    def plus(self, other: "Mixture", share: float) -> "Mixture":
        """This mixture with another's components added, which get this share of the weight."""
        parts = (
            self._replace(weights=self.weights * (1 - share)),
            other._replace(weights=other.weights * share),
        )
        return Mixture(*(np.concatenate(pair, axis=1) for pair in zip(*parts, strict=True)))

    def of(self, people: slice) -> "Mixture":
        return Mixture(*(array[people] for array in self))


def mixture_of(weights: Floats, centres: Floats, roots: Floats) -> Mixture:
    inverse = np.asarray(np.linalg.inv(roots))
    return Mixture(weights, centres, roots, inverse, np.linalg.slogdet(roots)[1])


def single(centres: Floats, roots: Floats) -> Mixture:
    """One component for each person. They may share their root."""
    roots = np.broadcast_to(roots, (*centres.shape, centres.shape[1]))
    return mixture_of(np.ones((len(centres), 1)), centres[:, None], roots[:, None])


def choose(shares: Floats, count: int, random: np.random.Generator) -> Integers:
    """[row, draw]: indices of columns, drawn with each row's `shares` as their chances."""
    edges = shares.cumsum(axis=1)[:, None, :-1]
    return np.asarray((random.random((len(shares), count, 1)) > edges).sum(axis=2))


def fit_mixture(points: Floats) -> Mixture:
    """Fit [person, draw, point] by EM, starting from slices along the widest axis."""
    _, count, size = points.shape
    centred = points - points.mean(axis=1, keepdims=True)
    whole = centred.mT @ centred / count + 1e-12 * np.eye(size)
    along = np.matvec(centred, np.linalg.eigh(whole)[1][:, :, -1])
    slices = along.argsort(axis=1).argsort(axis=1) * COMPONENTS // count
    membership = 1.0 * (slices[:, None] == np.arange(COMPONENTS)[:, None])
    for _ in range(ROUNDS):
        members = membership.sum(axis=2)
        centres = membership @ points / members[:, :, None].clip(1e-9)
        offsets, members = points[:, None] - centres[:, :, None], members + BORROWED
        squares = (offsets * membership[..., None]).mT @ offsets + BORROWED * whole[:, None]
        roots = np.linalg.cholesky(squares / members[:, :, None, None] * (T_DF - 1) / T_DF)
        mixture = mixture_of(members / members.sum(axis=1, keepdims=True), centres, roots)
        membership = special.softmax(mixture.by_component(points), axis=1)
    return mixture.plus(single(points.mean(axis=1), np.linalg.cholesky(whole) * WIDER), BROAD)
