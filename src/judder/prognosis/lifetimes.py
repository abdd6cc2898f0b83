"""What the lengths of past lives say of a machine that has reached some age."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, logsumexp

_SHAPES = np.geomspace(0.5, 12, 28)[:, None]
_SCALES = np.geomspace(1 / 16, 1024, 113)
_LENGTHS = np.geomspace(1e-4, 1e4, 401)
"""Scales and lengths are multiples of the longest past life."""
_USUAL_SHAPE, _SHAPE_SPREAD = 2.0, 0.25
"""Wear gives Weibull shapes of about 1 to 4. Without this prior, two like lives would promise a third."""
_GUMBEL_SIGMA = np.pi / np.sqrt(6)
"""Each lognormal law has the scatter of the Weibull law of its shape."""


class Life(NamedTuple):
    """``weight`` is how much it counts, from 0 to 1. One that did not end in a failure is censored."""

    hours: float
    failed: bool
    weight: float = 1.0


class LifeLaw:
    """The length of the next life, given past ``lives`` of which at least one failed.

    It is the posterior predictive over Weibull and lognormal laws, the two that lives are found to follow, so it widens
    as the lives get fewer. The prior on the log of the scale is flat.
    """

    def __init__(self, lives: Sequence[Life]) -> None:
        self.longest_hours = max(life.hours for life in lives)
        evidence = -((np.log(_SHAPES / _USUAL_SHAPE) / _SHAPE_SPREAD) ** 2) / 2
        for life in lives:
            log_chance = _log_density if life.failed else _log_survival
            evidence = evidence + life.weight * log_chance(_standardised(life.hours / self.longest_hours))
        densities = _log_density(_standardised(_LENGTHS[:, None, None]))
        self._log_density = logsumexp(evidence[:, None] + densities, axis=(0, 2, 3))

    def time_left(self, age_hours: float, left_hours: np.ndarray) -> np.ndarray:
        """The probability that the time left at this age is nearest to each of the log-spaced ``left_hours``."""
        ends = age_hours + left_hours
        logs = np.interp(np.log(ends / self.longest_hours), np.log(_LENGTHS), self._log_density)
        density = np.exp(logs - logs.max()) * left_hours / ends
        return density / density.sum()


def _standardised(lengths: np.ndarray | float) -> np.ndarray:
    """Its last axes are the shapes and the scales."""
    return _SHAPES * np.log(lengths / _SCALES)


def _log_density(z: np.ndarray) -> np.ndarray:
    """That of the log of the length. The first axis holds the Weibull and the lognormal law."""
    lognormal = -((z / _GUMBEL_SIGMA) ** 2) / 2 - np.log(_GUMBEL_SIGMA * np.sqrt(2 * np.pi))
    return np.log(_SHAPES) + np.stack([z - np.exp(z), lognormal])


def _log_survival(z: np.ndarray) -> np.ndarray:
    return np.stack([-np.exp(z), log_ndtr(-z / _GUMBEL_SIGMA)])
