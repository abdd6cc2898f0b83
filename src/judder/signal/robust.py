"""A spread that a few wild values do not move."""

import numpy as np
from numpy.typing import ArrayLike

MAD_TO_SIGMA = 1.4826


def robust_sigma(values: ArrayLike, axis: int | None = None) -> np.ndarray:
    """The standard deviation of normal values that have the same median absolute deviation as these."""
    deviations = np.abs(values - np.median(np.asarray(values), axis=axis, keepdims=True))
    return MAD_TO_SIGMA * np.median(deviations, axis=axis)
