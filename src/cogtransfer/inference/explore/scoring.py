"""Score a model on some of the people, by the criterion that `fit` ranks models with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.model import Model
from cogtransfer.inference.compare.holdout import Split, score_heldout
from cogtransfer.inference.estimates import Method, estimate, whole_cases
from cogtransfer.inference.fitting import Case, Fit, Fitter

People = tuple[int, ...]  # places in the dataset


@dataclass(frozen=True)
class Scorer:
    """Fits each model once to each set of people, with nobody else in its group distribution."""

    data: Dataset
    fitter: Fitter
    method: Method
    groups: Sequence[str]
    splits: Sequence[Split]  # none without --holdout
    with_settings: Callable[[Model], Model]  # applies --set, and adds the slopes of --effect
    warnings: list[str] = field(default_factory=list)
    _scores: dict[tuple[str, People], Floats] = field(default_factory=dict)

    @property
    def everyone(self) -> People:
        return tuple(range(len(self.data.people)))

    def prepared(self, model: Model) -> Model:
        """The model as it is fitted. All its terms must have been added."""
        return self.data.reward_scale.rescale(self.with_settings(model))

    def scores(self, model: Model, people: People) -> Floats:
        """Each one's log evidence or held-out log likelihood. NaN if there is none."""
        if self.method != "hierarchical" and people != self.everyone:  # the fits are independent
            return self.scores(model, self.everyone)[list(people)]
        if (model.name, people) not in self._scores:
            self._scores[model.name, people] = self._score(self.prepared(model), people)
        return self._scores[model.name, people]

    def _score(self, model: Model, people: People) -> Floats:
        whole = whole_cases(self.data, model, self.groups)
        cases = [whole[person] for person in people]
        choices = np.array([case.scored.sum() for case in cases], np.float64)
        choices[choices < 2] = np.nan  # one choice comes before any learning
        if not self.splits:
            evidence = [fit.log_evidence for fit in self._fit(model, cases)]
            return np.where(np.isnan(choices), np.nan, evidence)
        total, held = np.zeros(len(cases)), np.zeros(len(cases))
        for split in self.splits:
            parts = [
                case._replace(scored=case.scored & split.fitted[person])
                for person, case in zip(people, cases, strict=True)
            ]
            for at, fit in enumerate(self._fit(model, parts)):
                rest = cases[at].scored & ~parts[at].scored
                total[at] += score_heldout(model, cases[at], rest, fit)["heldout_log_likelihood"]
                held[at] += rest.sum()
        return total * choices / held  # a choice that several fits predicted counts as their mean

    def _fit(self, model: Model, cases: Sequence[Case]) -> list[Fit]:
        estimates = estimate(self.fitter, self.method, model, cases)
        self.warnings.extend(f"In exploring, {warning}" for warning in estimates.warnings)
        return estimates.fits
