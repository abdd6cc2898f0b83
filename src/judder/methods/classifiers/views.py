"""The default classifier's features, and which of them each view looks at."""

from typing import NamedTuple

import numpy as np

from judder.methods.features import Features, Sensors, sensor_groups
from judder.scorers import Context, Step
from judder.scorers.base import ORDER, Joined
from judder.scorers.combs import Combs
from judder.scorers.spectral import Rhythms

_SLICES = 8
_TOP_ORDER = 12
_SHAFT_ORDERS = 4


class Layout(NamedTuple):
    """``step`` gives the ``width`` features of ``spectral``, then the fault lines' if there are any.

    Each view has its feature numbers, its weight and its doubt.
    """

    step: Step
    spectral: Step
    width: int
    views: list[tuple[np.ndarray, float, float]]
    shaken: np.ndarray


def lay_out(windows: np.ndarray, context: Context, bands: int) -> Layout:
    features, groups = Features(context), sensor_groups(windows, context)
    # The covariance grows with the square of the number of features, so many channels get fewer bands each.
    share = min(1.0, 3 / windows.shape[1])
    fine, coarse, few = (max(int(count * share), 4) for count in (bands, 24, 12))
    whole: list[np.ndarray] = []
    steady: list[np.ndarray] = []
    slices: list[list[np.ndarray]] = [[] for _ in range(_SLICES)]
    shaken = np.zeros(windows.shape[1], bool)
    for sensors in groups:
        count = len(sensors.channels)
        if sensors.has_spectrum:
            levels = sensors.levels((fine, 0.125), (coarse, 0.002), pair_count=coarse)
            whole.append(columns := features.add(sensors, levels))
            fine_columns = columns[: count * levels.bands.shape[1]].reshape(count, -1)
            fine_columns = fine_columns[:, : sensors.levels((fine, 0.125)).bands.shape[1]]
            for pieces, piece in zip(slices, np.array_split(fine_columns, _SLICES, axis=1), strict=True):
                pieces.append(piece.ravel())
            whole.append(features.add(sensors, sensors.bursts(few)))
            steady.append(np.split(whole[-1], 2)[0].reshape(count, -1)[:, ::2].ravel())
            steady += [features.add(sensors, step) for step in _rhythms(sensors, context)]
            shaken[sensors.channels] = sensors.shaken
        if not (sensors.shaken and sensors.has_spectrum):
            whole.append(features.add(sensors, sensors.mean()))
    views = [(whole, 2.0, 0.5), (steady, 1.0, 0.0), *((pieces, 0.3, 0.5) for pieces in slices)]
    spectral, width = features.step, features.width
    if combs := _combs(context):
        for sensors in groups:
            if sensors.shaken and sensors.has_spectrum:
                features.add(sensors, combs)
    kept = [(np.concatenate(pieces), weight, doubt) for pieces, weight, doubt in views if sum(map(len, pieces))]
    return Layout(Joined(tuple(features.steps)), spectral, width, kept, shaken)


def _rhythms(sensors: Sensors, context: Context) -> list[Rhythms]:
    """The envelope by half orders, and the shaft's own harmonics."""
    envelope = sensors.by_turn(context, (np.arange(2 * _TOP_ORDER + 1) + 0.5) / 2, envelope=True)
    shaft = sensors.by_turn(context, np.arange(_SHAFT_ORDERS + 1) + 0.5, envelope=False)
    return [envelope or sensors.envelope_by_window(), *filter(None, [shaft])]


def _combs(context: Context) -> Combs | None:
    """The shaft and every fault line that all windows have; a rolling element also shows at half its rate."""
    names = [name for name, orders in context.columns.items() if name.startswith(ORDER) and (orders > 0).all()]
    if not names or not (context.columns["rpm"] > 0).all():
        return None
    halved = [name for name in names if name.startswith(f"{ORDER}ball")]
    return Combs(("", *names, *halved), (1.0,) * (1 + len(names)) + (0.5,) * len(halved))
