"""Search for the design whose contrasts best tell models apart.

Two models' separation is the squared Mahalanobis distance D² between their predicted contrasts,
for one participant. A design's score is that of its closest pair.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, count

import numpy as np
from pydantic import ValidationError

from cogtransfer.core.arrays import Floats
from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.running import Runner
from cogtransfer.core.simulation import measure_many, trouble_in
from cogtransfer.planning.effects import contrast_scores, moments

BROOD, PARENTS = 16, 4
PLAY_OFF, CONFIRMATION = 3, 10  # multiples of the participants that score one candidate
MOST_ATTEMPTS = 500
NEEDED = (1.96 + 0.8416) ** 2  # N × D² for 80% power at a two-sided 5%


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
        one, other = moments(first), moments(second)
        spread = ((one.covariance + other.covariance) / 2 / design.shares()[:, None, None]).sum(
            axis=0
        )
        precision, gap = np.linalg.pinv(spread, rtol=1e-10), one.effect - other.effect
        # Noise in the simulated means adds this much on average. The models share their trials.
        noise = moments(first - second).covariance.sum(axis=0) / scores.shape[2]
        distances.append(gap @ precision @ gap - np.trace(precision @ noise))
    return np.array(distances)


class Search:
    """Evolution: each generation scores the best few designs again, beside their variants."""

    def __init__(
        self, design: Design, models: Sequence[Model], participants: int, seed: int, runner: Runner
    ) -> None:
        self.original, self.models, self.participants = design, models, participants
        self.runner, self.random = runner, np.random.default_rng(seed)
        family = find_family(design.family)
        self.vary = family.require(family.vary, "`search`")
        self.candidates = [Candidate(design, 0)]
        self.warnings: list[str] = []
        self._seen = {design.model_dump_json()}

    def run(self, budget: int) -> Candidate:
        for generation in count(1):
            parents = self._leaders()
            size = min(BROOD, budget + 1 - len(self.candidates))
            brood = [child for _ in range(size) if (child := self._breed(parents, generation))]
            if not brood:
                break
            self.candidates += brood
            self._score([*parents, *brood])
        if len(self.candidates) == 1:
            raise InputError(
                f"Design '{self.original.name}' has no variant that is legal, balanced and within "
                f"its {self.original.n_trials} trials. Widen the search bounds, or add trials."
            )
        finalists = self._leaders()
        for _ in range(PLAY_OFF):
            self._score(finalists)
        return max(finalists, key=lambda each: each.score)

    def confirm(self, designs: Sequence[Design]) -> Floats:
        """[design, resample, pair] on fresh seeds. Resample 0 is the sample itself."""
        size = CONFIRMATION * self.participants
        rows = [np.arange(size), *self.random.integers(size, size=(200, size))]
        return np.array(
            [
                [separations(design, scores[:, :, own]) for own in rows]
                for design, scores in zip(designs, self._simulate(designs, size), strict=True)
            ]
        )

    def _leaders(self) -> list[Candidate]:
        scored = [each for each in self.candidates if each.separations]
        return sorted(scored, key=lambda each: -each.score)[:PARENTS] or self.candidates[:1]

    def _breed(self, parents: Sequence[Candidate], generation: int) -> Candidate | None:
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
        simulated = self._simulate([each.design for each in candidates], self.participants)
        for candidate, scores in zip(candidates, simulated, strict=True):
            candidate.separations.append(separations(candidate.design, scores))

    def _simulate(self, designs: Sequence[Design], size: int) -> list[Floats]:
        measured = measure_many(
            self.runner, designs, self.models, size, int(self.random.integers(2**62))
        )
        self.warnings = trouble_in(measured[-1])
        return list(map(contrast_scores, designs, measured))
