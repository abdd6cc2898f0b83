"""Which sensors a machine's overall indicators are taken from."""

from collections.abc import Sequence

import numpy as np

from judder.data.units import conversion_factor


def overall_channels(kinds: Sequence[str | None], units: Sequence[str | None]) -> tuple[np.ndarray, np.ndarray]:
    """Choose the vibration sensors, or all if there are none.

    Parameters
    ----------
    kinds, units : sequences of str
        Those of each sensor.

    Returns
    -------
    numbers, factors : arrays
        The chosen sensors, and what converts each to the unit of the first. That is NaN where the units do not tell.
    """
    numbers = [number for number, kind in enumerate(kinds) if kind == "vibration"] or range(len(kinds))
    factors = [conversion_factor(units[number], units[numbers[0]]) or np.nan for number in numbers]
    return np.array(numbers), np.array(factors)
