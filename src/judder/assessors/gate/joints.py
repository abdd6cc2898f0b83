"""Which of a robot's logs that are given to ``fit`` as healthy show a worn joint beside the rest."""

from collections.abc import Callable, Sequence

import numpy as np

from judder.assessors.joints.wear import FRICTION, Signs
from judder.verdicts.findings import Finding, Reason

_FEWEST_PEERS = 2
_SUSPECT_SHARE = 0.125
"""A model that learned a worn log explains much of its wear away, so this share of the danger level is suspect."""
_WORN_SHARE = 0.25
"""From this share of the danger level, a rise in one joint would widen its limit to most of the way there."""


def worn_logs(
    signs: Signs, signs_without: Callable[[np.ndarray], Signs], names: Sequence[str], danger: float
) -> dict[int, Finding]:
    """Find the logs in which a joint's friction is far above that of the other logs.

    Parameters
    ----------
    signs : Signs
        Of each log, by a model of them all.
    signs_without : callable
        From a mask of logs to the signs of each log, by a model of the others.
    names : sequence of str
        Of the joints.
    danger : float
        The rise that is a danger, as a share of the healthy friction.

    Returns
    -------
    dict
        By the number of each such log, its largest rise.
    """
    friction = signs.value[:, FRICTION]
    usual = np.quantile(friction, 0.5, axis=0, method="lower")
    excess = (friction - usual).max(axis=1)
    # The least suspect logs are always left to judge the others by.
    suspects = excess > max(_SUSPECT_SHARE * danger, np.sort(excess)[:_FEWEST_PEERS].max())
    if not suspects.any():
        return {}
    signs = signs_without(suspects)
    rises = signs.value[:, FRICTION] * (signs.value[:, FRICTION] > signs.error[:, FRICTION])
    # Cold oil stiffens every joint, which excuses any rise short of the danger level.
    shared = np.quantile(rises, 0.5, axis=1, method="lower")
    highest = rises.max(axis=1)
    worn = suspects & ((highest >= danger) | (highest - shared >= _WORN_SHARE * danger))
    return {
        log: Finding(Reason.JOINT_FRICTION, {"joint": names[rises[log].argmax()], "percent": round(100 * highest[log])})
        for log in np.flatnonzero(worn).tolist()
    }
