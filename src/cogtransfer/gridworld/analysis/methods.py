"""The Methods of a grid-world study, for the analyses that were run."""

from collections.abc import Collection, Sequence

from cogtransfer.gridworld.analysis import contrasts, similarity
from cogtransfer.gridworld.analysis.guessers import LEAST_VARIANCE, MOST_CLUSTERS
from cogtransfer.gridworld.analysis.trials import FASTEST_MS
from cogtransfer.inference.regression.mixed_effects import COEFFICIENT_SD, SCALE_SD
from cogtransfer.inference.wording import counted, listed
from cogtransfer.report.methods.models import model_methods
from cogtransfer.report.methods.planning import people_method
from cogtransfer.report.methods.software import versions
from cogtransfer.study.analysis.interface import Study

SECOND_MEASURES = {
    "accuracy": "accuracy on the other trials",
    "binomial": "the probability of doing so well on the other trials by chance",
}
MARKED = {
    "attentive": "clusters less than half as far above chance as the largest cluster of learners",
    "largest": "everyone outside the largest cluster",
}
LEARNING = {
    "accuracy": "accuracy (Bernoulli, logit link)",
    "speed": f"speed (1000 / the first press's milliseconds, if at least {FASTEST_MS}; normal)",
    "extra steps": "presses beyond the shortest path (quasi-Poisson, log link)",
}
FIRST_GOALS = (
    "The goals reached on first visits to test contexts had a multinomial model with a uniform "
    "Dirichlet prior. Where a participant gave several, counts were divided by their Pearson "
    "dispersion, if it was above 1."
)


def grid_methods(
    study: Study,
    regressions: Sequence[str],
    tables: Collection[str],
    was_screened: bool,
    directions: Sequence[str],
) -> dict[str, str]:
    """`regressions` and `tables` name those that were made."""
    options, methods = study.options, {}
    if was_screened:
        methods["Finding guessers"] = (
            f"Gaussian mixtures of 1 to {MOST_CLUSTERS} components, with {LEAST_VARIANCE} added to "
            "each variance, were fitted to two measures of training: accuracy after a correct "
            f"trial of the same context, and {SECOND_MEASURES[options['screen']]}. BIC chose the "
            f"mixture and its kind of covariance. The rule marked {MARKED[options['keep']]}."
        )
    methods["Accuracy"] = "Each stage's accuracy was compared with chance by a one-sided t test."
    if contrasts.NAME in regressions:
        visits = study.design.scored_visits
        methods["Contrasts"] = (
            f"Accuracy on {f'the first {visits}' if visits else 'all'} visits to each context that "
            "a contrast names had a Bayesian logistic regression (after Franklin & Frank, Eqs. 13 "
            "and 14). It had a log odds for each condition and context, terms for the visits so "
            "far and for a repeat of the last trial's context, and a normal intercept for each "
            f"participant{', with an effect in each context' * options['slopes']}. A contrast is "
            "half the difference in log odds between its cells, as for a predictor coded ±1."
        )
    if measures := [text for name, text in LEARNING.items() if name in regressions]:
        methods["Learning"] = (
            f"In training, {listed(measures)} had regressions on the visits to the context so far, "
            "and on whether the last trial was a correct one in the same context (Eq. 16). Each "
            f"participant had their own intercept{' and slope' * options['slopes']}."
        )
    if regressions:
        methods["Priors and sampling"] = (
            f"Each coefficient had a normal prior with mean 0 and SD {COEFFICIENT_SD:g}, and each "
            f"SD a half-normal prior with scale {SCALE_SD:g}. The No-U-Turn sampler, of "
            f"{versions('NumPyro', 'JAX')}, ran {counted(options['chains'], 'chain')}, each with "
            f"{options['warmup']:,} draws of warm-up and then {options['draws']:,}, and ran again "
            "with smaller steps if any diverged. Intervals are the 95% of highest density."
        )
    if "first_goals" in tables:
        methods["First goals"] = FIRST_GOALS
    if "similarity" in tables:
        methods["Similarity to the models"] = (
            f"It is the cosine between posterior draws of {listed(directions)} and each model's "
            f"predictions, from {similarity.AGENTS:,} simulated agents for each condition, with "
            f"the sampling error of a study of this size. {people_method(study.models)}"
        )
        methods |= model_methods(study.models, "simulation")
    return methods
