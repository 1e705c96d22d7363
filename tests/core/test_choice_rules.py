"""The softmax beside SciPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from cogtransfer import softmax

OPTIONS = st.lists(st.tuples(st.integers(-3, 3), st.booleans()), min_size=1, max_size=6)


@given(OPTIONS.filter(lambda own: any(is_open for _, is_open in own)), st.floats(0, 500))
def test_it_is_scipys_over_the_available_options_with_a_lapse(options, inverse_temperature):
    values, available = (np.array(each) for each in zip(*options, strict=True))
    expected = np.zeros(len(values))
    expected[available] = special.softmax(inverse_temperature * values[available])
    probabilities = values.astype(float)
    softmax(probabilities, inverse_temperature, 0.1, available)
    assert probabilities == pytest.approx(0.9 * expected + 0.1 * available / available.sum())


@pytest.mark.parametrize("values", [[np.nan, 1], [1, np.nan], [np.nan, np.nan]])
def test_a_value_that_is_not_a_number_is_not_hidden(values):
    softmax(probabilities := np.array(values), 2.0)
    assert np.isnan(probabilities).all()
