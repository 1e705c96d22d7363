"""The Methods of `fit --method bayes`, read from the posteriors themselves."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cogtransfer.inference.bayes.posterior import GroupPosterior
from cogtransfer.inference.bayes.results import sampled
from cogtransfer.inference.bayes.run import FEWEST_ROUNDS, HIGHEST_R_HAT, LOWEST_ESS, WARMUP
from cogtransfer.inference.estimates import Estimates
from cogtransfer.inference.wording import exact, listed
from cogtransfer.report.methods.models import NORMAL_SCALE, normal


def sampling_methods(fitted: Sequence[Estimates], arguments: Mapping[str, Any]) -> dict[str, str]:
    posteriors = {name: estimates.posterior for name, estimates in sampled(fitted).items()}
    if not posteriors:
        return {"Estimation": "No model had a free parameter, so nothing was sampled."}
    group = f"{NORMAL_SCALE} A participant's z was the group's mean, plus any effects, plus a "
    group += "normal deviation with the SD sd, independently for each parameter."
    if any(posterior.group.n_sessions > 1 for posterior in posteriors.values()):
        group += (
            " Each session added a normal deviation with the SD session_sd, which had the prior of "
            "sd, and its choices were scored at its own parameters. Test-retest reliability is "
            "sd² / (sd² + session_sd²)."
        )
    if effects := arguments["effect"]:
        group += (
            f" The formulas were {listed([effects] if isinstance(effects, str) else effects)}. "
            "Predictors between participants or sessions were centred at their means over all "
            "participants' sessions."
        )
    group += " The second number of a normal prior is its SD."
    sampler = (
        f"The posterior was sampled by Markov chain Monte Carlo, in {arguments['chains']} chains. "
        "Each participant's parameters took Metropolis–Hastings steps, with proposals fitted "
        f"during {sum(WARMUP[:FEWEST_ROUNDS])} to {sum(WARMUP)} iterations of warm-up, and the "
        "group's were updated given them. Sampling went on until each of the group's quantities "
        f"had an R-hat under {HIGHEST_R_HAT} and bulk and tail effective sample sizes over "
        f"{LOWEST_ESS} (Vehtari et al., 2021), or to {arguments['draws']:,} draws a chain. "
        "Estimates are posterior means of z, and intervals are central 95% credible intervals, "
        "with no correction for their number."
    )
    by_model = {
        f"The group under {name}": "\n".join(_group(posterior))
        for name, posterior in posteriors.items()
    }
    return {"Estimation": f"{group}\n{sampler}"} | by_model


def _group(posterior: GroupPosterior) -> Iterator[str]:
    group, effects = posterior.group, posterior.effects
    yield "Beside the priors of the means, on the scale of z:"
    for axis, parameter in enumerate(posterior.choices.model.free):
        terms, sds = posterior.terms[axis], group.prior_sd[group.parameter_of == axis]
        priors = [f"sd ~ HalfNormal({exact(group.scale_prior[axis])})"]
        for term, sd in zip(terms.names, sds[1:], strict=True):
            against = f" (against {terms.references[term]})" if term in terms.references else ""
            priors.append(f"effect of {term}{against} ~ {normal(0, sd)}")
        yield f"  {parameter.name}: {'; '.join(priors)}"
    checks = effects["r_hat", "ess", "ess_tail"].to_numpy()
    yield (
        f"Each chain kept {posterior.draws.scales.shape[1]:,} draws. The highest R-hat was "
        f"{checks[:, 0].max():.3f}, and the lowest effective sample size "
        f"{checks[:, 1:].min():,.0f}."
    )
