"""Learning the currents at which a healthy, warm drive cruises in each direction and under each load."""

from dataclasses import replace

import numpy as np
import pandas as pd

from judder.methods.features.layout import FeatureLayout, sensor_groups
from judder.scorers.friction import FrictionRise, part_means
from judder.windows.windows import Windows

_MOST_LOADS = 16
_STEADY = 0.05
"""A current cruises if half of its values lie within this share of the friction from their median."""
_LEAST_SHARE = 0.2
"""Of the running time, for each direction."""
_LEAST_SLACK = 0.01
_DEVIATIONS = 3
_COLDER_BY = 1.0
"""In kelvin, below the coldest of training."""


def add_friction(layout: FeatureLayout) -> list[int]:
    """Add the rise in friction to the features, if a reversing drive's current and temperature are logged.

    Parameters
    ----------
    layout : FeatureLayout
        Of healthy windows.

    Returns
    -------
    list of int
        The feature's column. It is empty unless there is one current, which cruises at two levels under each load.
    """
    windows, branches = layout.windows, layout.windows.inputs.branches
    if len(branches.get("current", ())) != 1 or "temperature" not in branches:
        return []
    channels = np.array([branches["current"][0], branches["temperature"][0]])
    measure = _learn(windows, *channels)
    if measure is None:
        return []
    current = next(sensors for sensors in sensor_groups(windows) if sensors.kind == "current")
    both = replace(current, channels=channels, probes=windows.samples[:1, channels])
    return layout.add("friction", both, measure).tolist()


def _learn(windows: Windows, current: int, temperature: int) -> FrictionRise | None:
    means = part_means(windows.samples[:, current], FrictionRise.parts)
    loads = np.unique(windows.conditions.load, return_inverse=True)[1]
    if loads.max() >= _MOST_LOADS:
        return None
    levels, frictions, slack = [], [], _LEAST_SLACK
    for load in np.unique(loads):
        values = means[loads == load].ravel()
        recordings = windows.spans.recording[loads == load].repeat(FrictionRise.parts)
        upper = values > np.quantile(values, [_LEAST_SHARE, 1 - _LEAST_SHARE]).mean()
        if not _LEAST_SHARE < upper.mean() < 1 - _LEAST_SHARE:
            return None
        high, low = np.median(values[upper]), np.median(values[~upper])
        for side, level, friction in ((upper, high, (high - low) / 2), (~upper, low, (low - high) / 2)):
            rises = pd.Series((values[side] - level) / friction)
            if rises.abs().median() > _STEADY:
                return None
            cruising = rises[rises.abs() < FrictionRise.reach]
            by_recording = cruising.groupby(recordings[side][cruising.index]).median()
            slack = max(slack, _DEVIATIONS * by_recording.std(ddof=0), _DEVIATIONS * cruising.abs().median())
            levels.append(level)
            frictions.append(friction)
    coldest = windows.samples[:, temperature].mean(axis=1).min() - _COLDER_BY
    return FrictionRise(np.array(levels), np.array(frictions), float(slack), float(coldest))
