"""Learning that a change of some channels is harmless."""

from dataclasses import replace

import numpy as np

from judder.assessors.readings.assessor import Comparison, Readings

_SHARE = 0.1
"""A channel is taught if this share of the lesson is outside its band, and as far as all but this share goes."""


def widened(readings: Readings, compared: Comparison, rows: np.ndarray) -> Readings:
    """With the bands of the changed channels reaching out to these readings. The danger level stays where it is."""
    outside = np.max([band.ratio for band in readings.bands(compared, rows)], axis=0) > 1
    narrowest = compared.half_width(readings.spreads.half_widths(readings.share_of_each)[-1])
    channels = list(readings.channels)
    for number, channel in enumerate(channels):
        own = rows & compared.is_comparable[number]
        residuals = compared.residuals[number, own]
        # A short lesson cannot fill the longest mean, which may be the one that raised the alarm.
        if own.any() and (
            outside[number, own].mean() >= _SHARE or np.mean(np.abs(residuals) > narrowest[number, own]) > 0.5
        ):
            low, high = np.quantile(residuals, [_SHARE, 1 - _SHARE]).tolist()
            channels[number] = replace(
                channel, taught_low=min(channel.taught_low, low), taught_high=max(channel.taught_high, high)
            )
    return replace(readings, channels=tuple(channels))
