"""The first-passage kernels, against the series as Navarro & Fuss print them, and integration."""

import math
from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from cogtransfer.core.engine import first_passage
from cogtransfer.core.seeds import new_stream

PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494459")
LOG_ODDS = [0.0, 0.4, -2.0, 9.0, -60.0]


def twin(time, log_odds):
    """Their equations 5 and 6 from halfway, with 50 digits and far more terms than are needed."""
    with localcontext(prec=50, Emin=-(10**9)):
        t, v = Decimal(time), Decimal(log_odds)
        if time < 1:
            levels = [Decimal("0.5") + 2 * k for k in range(-20, 21)]
            total = sum(w * (-(w**2) / (2 * t)).exp() for w in levels) / (2 * PI * t**3).sqrt()
        else:
            terms = (k * (-(k**2) * PI**2 * t / 2).exp() * (2 - k % 4) for k in range(1, 41, 2))
            total = PI * sum(terms)
        return float(total.ln() + v / 2 - v**2 * t / 2)


def log_density(time, log_odds):
    factor, exponent = first_passage.density(time, log_odds)
    return math.log(factor) + exponent


def area(until, log_odds):
    def density(log_time):
        return math.exp(log_density(math.exp(log_time), log_odds) + log_time)

    return integrate.quad(density, -12, math.log(until), epsabs=0, epsrel=1e-12, limit=200)[0]


@pytest.mark.parametrize("log_odds", LOG_ODDS)
def test_the_log_density_holds_at_very_short_and_very_long_times(log_odds):
    for time in [*np.logspace(-6, 2, 33), first_passage.LONG, first_passage.LONG - 1e-12]:
        assert log_density(time, log_odds) == pytest.approx(twin(time, log_odds), abs=1e-9, rel=0)


@pytest.mark.parametrize("log_odds", LOG_ODDS)
def test_the_density_integrates_to_the_choice_probability_and_the_distribution(log_odds):
    probability = special.expit(log_odds)
    assert area(30, log_odds) == pytest.approx(probability, rel=1e-10, abs=0)
    for time in 0.004, 0.03, 0.159, 0.16, 0.9:
        expected = pytest.approx(area(time, log_odds) / probability, rel=1e-9, abs=0)
        assert first_passage.distribution(time, log_odds) == expected


@given(st.floats(-10, 1000), st.floats(0, 10), st.floats(-460, 460))
def test_the_distribution_rises_from_0_to_1(time, later, log_odds):
    first, second = (first_passage.distribution(at, log_odds) for at in (time, time + later))
    assert 0 <= first <= second + 1e-12 and second <= 1 + 1e-12


def test_an_impossible_time_costs_more_the_earlier_it_is():
    logs = [log_density(time, 1.0) for time in (-0.2, -0.1, 0.0, 1e-6, 1e-5)]
    assert logs == sorted(set(logs)) and logs[2] < -1e5


@pytest.mark.filterwarnings("ignore:overflow")  # of the stream, in plain Python
@pytest.mark.parametrize("log_odds", LOG_ODDS)
def test_draws_follow_the_distribution(log_odds):
    stream = new_stream(1)
    times = [first_passage.draw(stream, log_odds) for _ in range(3000)]
    shares = [first_passage.distribution(time, log_odds) for time in times]
    assert stats.kstest(shares, "uniform").pvalue > 0.002
