"""How much the signs of wear vary on a healthy robot."""

import numpy as np
from scipy.special import chdtri

from judder.assessors.joints.settings import Settings
from judder.assessors.joints.wear import FRICTION, Signs

_LEAST_SPREAD = np.array([0.028, 0.05, 0.04])
"""Of each sign. Another program or month moves them by this much, however well the robot repeats itself in training."""
_LARGEST_ERROR = 0.1
"""A measurement with a larger error says nothing of the spread."""
_PRIOR_LOGS = 5
"""The spread of all joints counts as so many logs of each."""
_CHANCE = 0.01
_TRIED = np.linspace(0, 0.5, 501)


def usable(signs: Signs, settings: Settings) -> np.ndarray:
    """Which of the values of these stacked logs are precise enough."""
    return np.hypot(signs.error, settings.speed_error * signs.strange_speed[:, None]) < _LARGEST_ERROR


def spreads(changes: np.ndarray, errors: np.ndarray, measured: np.ndarray, unseen: float = 0.0) -> np.ndarray:
    """Estimate how far healthy logs lie from the reference.

    Parameters
    ----------
    changes, errors, measured : arrays of shape (logs, signs, joints)
        Each sign's change and standard error in logs that were not learned from, and whether it is ``usable``.
    unseen : float
        A further spread of friction, which these logs cannot show.

    Returns
    -------
    array of shape (signs, joints)
        Infinite for a backlash or ripple that was measured less than twice.
    """
    counts, squares = measured.sum(axis=0), (changes**2 * measured).sum(axis=0)
    # A few logs say little of one joint's spread, so it is never taken to be less than that of all joints.
    pooled = squares.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    variance = np.maximum(pooled, (squares + _PRIOR_LOGS * pooled) / (counts + _PRIOR_LOGS))
    spread = np.where(counts > 1, np.sqrt(variance), np.inf)
    spread[FRICTION] = np.hypot(_of_friction(changes[:, FRICTION], errors[:, FRICTION], measured[:, FRICTION]), unseen)
    return np.maximum(spread, _LEAST_SPREAD[:, None])


def _of_friction(changes: np.ndarray, errors: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """The joints share one spread, but for any that clearly varies more."""
    spread = np.full(changes.shape[1], _likeliest(changes[measured], errors[measured]))
    for column, rows in enumerate(measured.T):
        own = changes[rows, column], errors[rows, column]
        if rows.any() and np.sum(own[0] ** 2 / (spread[column] ** 2 + own[1] ** 2)) > chdtri(rows.sum(), _CHANCE):
            spread[column] = _likeliest(*own)
    return spread


def _likeliest(changes: np.ndarray, errors: np.ndarray) -> float:
    """The random-effects spread, by maximum likelihood. Limits add each log's own error, so this leaves it out."""
    variances = _TRIED[:, None] ** 2 + errors**2 + 1e-12
    return float(_TRIED[(np.log(variances) + changes**2 / variances).sum(axis=1).argmin()])
