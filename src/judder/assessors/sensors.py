"""What each kind of sensor can tell."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from judder.data.units import AC_COUPLED_KINDS
from judder.windows.inputs import Input


def ac_coupled(sensors: Sequence[Input]) -> np.ndarray:
    """Which sensors measure vibration or sound."""
    return np.array([sensor.kind in AC_COUPLED_KINDS for sensor in sensors])


def tells_motion(sensors: Sequence[Input]) -> np.ndarray:
    """Vibration and sound if there are any, and otherwise all but thermometers."""
    vibrating = ac_coupled(sensors)
    return vibrating if vibrating.any() else np.array([sensor.kind != "temperature" for sensor in sensors])


@cache
def comparable(sensors: tuple[Input, ...]) -> np.ndarray:
    """Which pairs of sensors have levels that can be compared: vibration or sound, in one unit."""
    keys = np.array([f"{one.kind} {one.unit if one.kind in AC_COUPLED_KINDS else one.name}" for one in sensors])
    return keys[:, None] == keys
