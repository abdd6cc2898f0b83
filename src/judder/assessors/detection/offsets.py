"""A sensor's steady offset, such as gravity. A wrong unit scales it, and no fault does."""

import numpy as np

from judder.assessors.sensors import ac_coupled
from judder.windows.windows import Windows


def steady_offsets(healthy: Windows, tolerance: float) -> np.ndarray:
    """The mean of each sensor of vibration or sound; NaN unless every window's is within this share of it."""
    means = healthy.samples.mean(axis=2, dtype=float)
    usual = np.median(means, axis=0)
    steady = (np.abs(means - usual) < tolerance * np.abs(usual)).all(axis=0)
    return np.where(steady & ac_coupled(healthy.inputs.sensors), usual, np.nan)


def keeps_offset(samples: np.ndarray, offsets: np.ndarray, tolerance: float) -> np.ndarray:
    """Which windows have a sensor whose mean is still within this share of its steady offset."""
    return np.asarray((np.abs(samples.mean(axis=2) - offsets) < tolerance * np.abs(offsets)).any(axis=1))
