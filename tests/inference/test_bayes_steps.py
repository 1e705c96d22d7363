"""Steps of the sampler whose faults its other steps would hide."""

import arviz
import numpy as np
import polars as pl
import pytest
from scipy import stats

from cogtransfer.bandit.models import range_
from cogtransfer.core.running.runner import Runner
from cogtransfer.files.tables.reading import read_data
from cogtransfer.inference.bayes.sampler.approximation import Approximation, Quadratic
from cogtransfer.inference.bayes.sampler.centred import draw_coefficients, draw_scales
from cogtransfer.inference.bayes.sampler.group import Group
from cogtransfer.inference.bayes.sampler.likelihoods import Choices
from cogtransfer.inference.bayes.sampler.modes import find_modes
from cogtransfer.inference.fitting import whole_case
from cogtransfer.inference.optimise.space import make_space

pytestmark = pytest.mark.slow

POINTS = np.array([[0.3, 0.9], [-1.2, -0.4], [2.0, 1.1], [0.6, 1.4], [-0.5, 0.2]])


@pytest.mark.parametrize("sessions", [1, 2])
@pytest.mark.parametrize("chance", [0, 0.8])
def test_given_the_people_the_group_is_that_of_exact_integration(sessions, chance):
    points, random = POINTS[:, :sessions], np.random.default_rng(0)
    group = Group(np.ones((5, sessions, 1)), np.zeros(1, int), *np.array([[-0.3], [0.5], [0.6]]))
    nothing = Quadratic(np.zeros((5, sessions, sessions)), np.zeros((5, sessions)))
    mean, scales, drawn = np.zeros(1), np.ones((sessions, 1)), []
    for _ in range(6000):
        reflected, near = random.random(1) < chance, Approximation(group, nothing, scales)
        mean = draw_coefficients(near, points, mean, reflected, random)
        scales = draw_scales(group, points - mean, scales, reflected, random)
        drawn.append([*mean, *scales[:, 0]])

    sds = np.arange(0.02, 3, 0.04)
    grid = mu, between, within = np.meshgrid(np.arange(-3, 3, 0.05), sds, sds, sparse=True)
    exact = stats.norm.pdf(mu, -0.3, 0.5) * stats.norm.pdf(np.hypot(between, within), 0, 0.6)
    for point in points:
        if sessions == 1:
            exact *= stats.norm.pdf(point[0], mu, between)
        else:
            exact *= stats.norm.pdf(point.mean(), mu, np.sqrt(between**2 + within**2 / 2))
            exact *= stats.norm.pdf(point[1] - point[0], 0, within * np.sqrt(2))
    for draws, values in zip(np.transpose(drawn), grid, strict=False):
        centre = (values * exact).sum() / exact.sum()
        variance = ((values - centre) ** 2 * exact).sum() / exact.sum()
        for sampled, truth in ((draws, centre), ((draws - centre) ** 2, variance)):
            assert sampled.mean() == pytest.approx(truth, abs=4 * arviz.mcse(sampled[None]).item())
        assert (np.corrcoef(draws[1:], draws[:-1])[0, 1] < -0.1) == (chance > 0)


def test_a_mode_that_is_far_out_in_three_parameters_is_found(shared_data):
    """Importance sampling puts 98% of this person's posterior there, given Bavard's group."""
    table = pl.read_csv(shared_data / "human/bavard2021.csv", infer_schema_length=None)
    (person,) = read_data(table.filter(participant="p270")).people
    case, space = whole_case("bandit", person.episode), make_space(range_.model, True)
    choices = Choices(range_.model, space, [case], np.zeros(1, int))
    means, sds = np.array([[-4.1, -6.3, 0.5, 1.9]]), np.array([2.26, 4.6, 4.05, 1.11])
    with Runner() as runner:
        found = find_modes(choices, means, sds, runner)
    learning_rate, _, range_rate, inverse_temperature = found.centres[0, found.weights.argmax()]
    assert learning_rate > 2 and range_rate < -5 and inverse_temperature < -0.5
