import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from judder.assessors.readings.series import held, independent_count, trailing_mean, valley


def test_the_trailing_mean_is_that_of_pandas():
    values = np.random.default_rng(0).normal(size=50)
    np.testing.assert_allclose(trailing_mean(values, 5), pd.Series(values).rolling(5, min_periods=1).sum() / 5)


def test_a_value_is_held_only_for_a_while():
    values = np.array([[np.nan, 1, np.nan, np.nan, np.nan, 2]])
    np.testing.assert_array_equal(held(values, np.arange(6.0), np.array([2])), [[np.nan, 1, 1, 1, np.nan, 2]])


def test_the_effective_size_of_an_autoregression():
    values = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=50_000))
    assert independent_count(values, blocks=100) == pytest.approx(50_000 * 0.1 / 1.9, rel=0.3)


def test_only_clusters_have_a_valley():
    random = np.random.default_rng(0)
    assert 3 < valley(np.r_[random.normal(0, 1, 900), random.normal(10, 1, 100)], 50) < 7
    assert valley(random.normal(size=1000), 50) is None
    assert valley(random.uniform(size=1000), 50) is None
