import numpy as np
import pytest

from judder.scorers.corridor import Corridor
from judder.windows.windows import Windows

# Every band's level rises by 4 from 1000 to 4000 rpm, which is by 2 for each doubling.
CENTRES = np.array([[1000.0], [4000.0]])
CORRIDOR = Corridor(("rpm",), CENTRES, CENTRES - 30, CENTRES + 30, np.outer([0, 4], np.ones(12)), np.zeros(12, int))


def through(level, rpm):
    x = np.full((1, 12), level, np.float32)
    return CORRIDOR(x, Windows.bare(x[:, None], rpm=rpm))


@pytest.mark.parametrize("rpm", [1000, 1020, 4000, np.nan])
def test_at_a_learned_speed_or_none_features_pass_unchanged(rpm):
    np.testing.assert_array_equal(through(7, rpm), 7)


@pytest.mark.parametrize(("rpm", "level", "nearest"), [(1414, 1, 0), (2828, 3, 4), (8000, 6, 4), (500, -2, 0)])
def test_a_level_on_the_power_law_becomes_that_of_the_nearest_speed(rpm, level, nearest):
    np.testing.assert_allclose(through(level, rpm), nearest, atol=1e-5)


def test_the_level_of_a_high_speed_is_not_excused_at_a_low_one():
    """The law gives 1, and the slack 0.3 more."""
    np.testing.assert_allclose(through(4, 1414), 4 - 1.3, atol=0.01)
