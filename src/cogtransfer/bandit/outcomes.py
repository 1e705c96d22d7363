"""What the unchosen options would have paid, so that models can play people's trials."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from cogtransfer.bandit.task import Session, finish
from cogtransfer.engine.arrays import Floats, Integers
from cogtransfer.engine.family import Dataset


def rebuild(data: Dataset, seed: int) -> tuple[list[Session], str]:
    random = np.random.default_rng(seed)
    answered = data.frame["choice"].is_not_null()
    sessions = [finish(person.session) for person in data.people]
    listed = [data.table.text(f"outcome{option + 1}") for option in range(data.n_actions)]
    known = pl.DataFrame(listed).filter(answered).cast(pl.Float64, strict=False).to_numpy()
    targets = data.table.labels("target_feature").filter(answered)
    if np.isfinite(known).all():
        outcomes, source = known, "the table's outcome columns"
    elif not targets.has_nulls():
        outcomes = _resampled(data, sessions, targets, random)
        source = "people's rewards for options with and without the table's target_feature"
    else:
        outcomes = _estimated(sessions, random)
        source = (
            "feature values estimated from each block's own rewards, which is only approximate "
            "(columns outcome1, outcome2… would make it exact)"
        )
    parts = np.split(outcomes, np.cumsum([len(session.block) for session in sessions])[:-1])
    rebuilt = [
        session._replace(outcomes=np.array(part, order="C"))
        for session, part in zip(sessions, parts, strict=True)
    ]
    return rebuilt, f"Models played each person's own trials, with pay-offs from {source}."


def _resampled(
    data: Dataset, sessions: list[Session], targets: pl.Series, random: np.random.Generator
) -> Floats:
    features = np.concatenate([session.features for session in sessions])
    choice = np.concatenate([session.choice for session in sessions])
    reward = np.concatenate([session.reward for session in sessions])
    dimensions = data.table.text("target_dimension").str.to_lowercase()
    dimensions = dimensions.filter(data.frame["choice"].is_not_null())
    has_target = np.zeros(features.shape[:2], bool)
    for index, dimension in enumerate(data.labels["dimension"]):
        names = list(data.labels["feature"])
        target = (f"{dimension}_" + targets).replace_strict(names, range(len(names)), default=-2)
        possible = (dimensions == dimension).fill_null(True).to_numpy()
        has_target |= (features[:, :, index] == target.to_numpy()[:, None]) & possible[:, None]
    chose_target = has_target[np.arange(len(choice)), choice]
    outcomes = np.empty(has_target.shape)
    for kind in (False, True):
        pool = reward[chose_target == kind] if (chose_target == kind).any() else reward
        outcomes[has_target == kind] = random.choice(pool, (has_target == kind).sum())
    return outcomes


def _estimated(sessions: list[Session], random: np.random.Generator) -> Floats:
    """Draw additive feature values from their posterior, stage by stage."""
    reward = np.concatenate([session.reward for session in sessions])
    centre, spread = reward.mean(), reward.std() or 1.0
    stages = [
        (shown, shown[np.arange(len(shown)), choice], (paid - centre) / spread)
        for shown, choice, paid in _stages(sessions)
    ]
    noise, variance = 0.5, 0.5
    sample = stages[:: len(stages) // 200 + 1]
    for _ in range(15):  # expectation-maximisation of the two variances
        misses, sizes = [], []
        for _, chosen, paid in sample:
            mean, covariance = _posterior(chosen, paid, noise, variance)
            misses.append(
                (paid - chosen @ mean) ** 2 + ((chosen @ covariance) * chosen).sum(axis=1)
            )
            sizes.append(mean**2 + covariance.diagonal())
        noise, variance = (max(np.concatenate(each).mean(), 1e-6) for each in (misses, sizes))
    means = []
    for shown, chosen, paid in stages:
        mean, covariance = _posterior(chosen, paid, noise, variance)
        means.append(shown @ random.multivariate_normal(mean, covariance, method="cholesky"))
    expected = centre + spread * np.concatenate(means)
    low, high = reward.min(), reward.max()
    if np.isin(reward, (low, high)).all():
        return np.asarray(np.where(random.uniform(low, high, expected.shape) < expected, high, low))
    return np.asarray(random.normal(expected, spread * np.sqrt(noise)))


def _stages(sessions: list[Session]) -> Iterator[tuple[Floats, Integers, Floats]]:
    """Each stage's options as [trial, option, feature] indicators, its choices and its rewards."""
    for session in sessions:
        changes = (np.diff(session.block) != 0) | (np.diff(session.stage) != 0)
        for rows in np.split(np.arange(len(session.block)), np.flatnonzero(changes) + 1):
            if len(rows):
                features = session.features[rows]
                present = np.unique(features[features >= 0])
                shown = (features[..., None] == present).any(axis=2)
                yield shown.astype(float), session.choice[rows].astype(int), session.reward[rows]


def _posterior(
    chosen: Floats, paid: Floats, noise: float, variance: float
) -> tuple[Floats, Floats]:
    covariance = np.linalg.inv(chosen.T @ chosen / noise + np.eye(chosen.shape[1]) / variance)
    return covariance @ chosen.T @ paid / noise, np.asarray(covariance, dtype=np.float64)
