"""Search for the design whose contrasts best tell models apart.

Two models' separation is the squared Mahalanobis distance D² between their predicted contrasts,
for one participant. A design's score is that of its closest pair.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, count

import numpy as np
import polars as pl
from pydantic import ValidationError

from cogtransfer.core.arrays import Floats
from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import measure_many, trouble_in
from cogtransfer.files.designs import format_design
from cogtransfer.planning import effects

VARIANTS, PARENTS = 16, 4  # in each generation
FINAL_ROUNDS = 3  # more scores for the best few, so that luck does not pick the winner
CONFIRMATION = 10  # a multiple of the participants that score one candidate
RESAMPLES = 200
MOST_ATTEMPTS = 500  # at one variant that is legal and new
N_TIMES_SEPARATION = (effects.Z_95 + 0.8416) ** 2  # N × D² for 80% power at a two-sided 5%
ROUNDING = 1e-9  # a smaller separation is 0


@dataclass
class Candidate:
    design: Design
    generation: int
    separations: list[Floats] = field(default_factory=list)  # [pair], for each time it was scored

    @property
    def score(self) -> float:
        return float(np.mean(self.separations, axis=0).min())


def separations(design: Design, scores: Floats) -> Floats:
    """D² for each pair, from [model, condition, participant, contrast]."""
    distances = []
    for first, second in combinations(scores, 2):
        one, other = effects.moments(first), effects.moments(second)
        pooled = (one.covariance + other.covariance) / 2
        spread = (pooled / design.shares()[:, None, None]).sum(axis=0)
        precision, gap = np.linalg.pinv(spread, rtol=1e-10), one.effect - other.effect
        # Noise in the simulated means adds this much on average. The models share their trials.
        noise = effects.moments(first - second).covariance.sum(axis=0) / scores.shape[2]
        distances.append(gap @ precision @ gap - np.trace(precision @ noise))
    return np.array(distances)


class Search:
    """An evolutionary search. Each generation scores the best few beside their variants."""

    def __init__(
        self, design: Design, models: Sequence[Model], participants: int, seed: int, runner: Runner
    ) -> None:
        self.original, self.models, self.participants = design, models, participants
        self.runner, self.random = runner, np.random.default_rng(seed)
        family = find_family(design.family)
        self.vary = family.require(family.vary, "`search`")
        effects.require_contrasts(design, "`search`")
        if len(models) < 2:
            raise InputError("A search separates models, so give --model at least twice.")
        self.pairs = [f"{one.name} vs {other.name}" for one, other in combinations(models, 2)]
        self.candidates = [Candidate(design, 0)]
        self.warnings: list[str] = []
        self._seen = {design.model_dump_json()}

    def run(self, budget: int) -> Candidate:
        """The best candidate, after trying at most `budget` variants."""
        for generation in count(1):
            parents = self._leaders()
            size = min(VARIANTS, budget + 1 - len(self.candidates))
            variants = [new for _ in range(size) if (new := self._variant(parents, generation))]
            if not variants:
                break
            self.candidates += variants
            self._score([*parents, *variants])
        if len(self.candidates) == 1:
            raise InputError(
                f"Design '{self.original.name}' has no variant that is legal, balanced and within "
                f"its {self.original.n_trials} trials. Widen the search bounds, or add trials."
            )
        finalists = self._leaders()
        for _ in range(FINAL_ROUNDS):
            self._score(finalists)
        return max(finalists, key=lambda finalist: finalist.score)

    def confirm(self, designs: Sequence[Design]) -> Floats:
        """Separations on fresh seeds, as [design, resample, pair]. Resample 0 is the sample."""
        size = CONFIRMATION * self.participants
        rows = [np.arange(size), *self.random.integers(size, size=(RESAMPLES, size))]
        return np.array(
            [
                [separations(design, scores[:, :, sample]) for sample in rows]
                for design, scores in zip(designs, self._simulate(designs, size), strict=True)
            ]
        )

    def named(self, winner: Design) -> Design:
        """The winning design, with a name and a description that say where it came from."""
        name, models = self.original.name, ", ".join(model.name for model in self.models)
        origin = f"{name}, unbeaten when" if winner is self.original else f"A variant of {name},"
        about = f"{origin} searched for telling apart {models}"
        return winner.model_copy(update={"name": f"{name[:60]}-searched", "description": about})

    def _leaders(self) -> list[Candidate]:
        scored = [candidate for candidate in self.candidates if candidate.separations]
        scored.sort(key=lambda candidate: -candidate.score)
        return scored[:PARENTS] or self.candidates[:1]

    def _variant(self, parents: Sequence[Candidate], generation: int) -> Candidate | None:
        for _ in range(MOST_ATTEMPTS):
            parent = parents[int(self.random.integers(len(parents)))].design
            try:
                design = parent.model_validate(self.vary(parent, self.original, self.random))
            except ValidationError:  # which a refused variant, None, also gives
                continue
            if (text := design.model_dump_json()) not in self._seen:
                self._seen.add(text)
                return Candidate(design, generation)
        return None

    def _score(self, candidates: Sequence[Candidate]) -> None:
        simulated = self._simulate(
            [candidate.design for candidate in candidates], self.participants
        )
        for candidate, scores in zip(candidates, simulated, strict=True):
            candidate.separations.append(separations(candidate.design, scores))

    def _simulate(self, designs: Sequence[Design], size: int) -> list[Floats]:
        measured = measure_many(
            self.runner, designs, self.models, size, int(self.random.integers(2**62))
        )
        self.warnings = trouble_in(measured[-1])
        return list(map(effects.contrast_scores, designs, measured))


def _participants_needed(resamples: Floats) -> list[int | None]:
    """The sample for 80% power, and its interval. If D² may be 0, only the low end is known."""
    separation, low, high = effects.resampled_interval(resamples)
    ends = (separation if low > ROUNDING else 0, high, low)
    return [math.ceil(N_TIMES_SEPARATION / end) if end > ROUNDING else None for end in ends]


def candidates_table(tried: Sequence[Candidate], winner: Candidate) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "candidate": range(len(tried)),
            "generation": [candidate.generation for candidate in tried],
            "separation": [candidate.score for candidate in tried],
            "times_scored": [len(candidate.separations) for candidate in tried],
            "trials": [candidate.design.n_trials for candidate in tried],
            "winner": [candidate is winner for candidate in tried],
            "design": [format_design(candidate.design) for candidate in tried],
        }
    )


def confirmation_table(fresh: Floats, pairs: Sequence[str]) -> pl.DataFrame:
    rows = [
        (name, pair, *effects.resampled_interval(of_pair), *_participants_needed(of_pair))
        for name, resamples in zip(("original", "best"), fresh, strict=False)
        for pair, of_pair in zip(pairs, resamples.T, strict=True)
    ]
    counts = dict.fromkeys(["participants", "participants_low", "participants_high"], pl.Int64)
    columns = ["design", "pair", "separation", "low", "high", *counts]
    return pl.DataFrame(rows, columns, schema_overrides=counts, orient="row")


def comparison(fresh: Floats) -> str:
    """In words, whether the winner beats the original on fresh seeds."""
    closest = fresh.min(axis=2)
    if len(closest) == 1:
        separation, low, high = effects.resampled_interval(closest[0])
        return (
            "No variant that was tried beat the original, so best.toml is the original design. On "
            f"fresh seeds its closest pair of models is separated by {separation:.3f} "
            f"({low:.3f} to {high:.3f}, 95% interval)."
        )
    before, after = closest
    _, low, high = effects.resampled_interval(after - before)
    verdict = "better" if low > 0 else "worse" if high < 0 else "not clearly better"
    advice = " Keep the original." if high < 0 else ""
    return (
        f"On fresh seeds, the search's best design is {verdict} than the original. The closest "
        f"pair of models is separated by {after[0]:.3f} against {before[0]:.3f}, a difference of "
        f"{low:+.3f} to {high:+.3f} (95% interval).{advice}"
    )


def sample_size(fresh: Floats, pairs: Sequence[str], best: Design) -> str:
    """In words, how many participants the closest pair of models needs."""

    def people(design: Floats) -> str | None:
        size, low, high = _participants_needed(design.min(axis=1))
        return f"{size:,} participants ({low:,} to {high:,})" if size else None

    closest, before, after = pairs[fresh[-1, 0].argmin()], people(fresh[0]), people(fresh[-1])
    if not after:
        return f"Its contrasts do not clearly separate {closest}, so it has no sample size."
    against = f"takes {before}" if before else "does not clearly separate its closest pair"
    return (
        f"With {best.n_trials} trials each, it takes {after} to tell the closest pair ({closest}) "
        "apart with 80% power." + (f" The original {against}." if len(fresh) > 1 else "")
    )
