"""What is kept of each window so that evidence can build up over many: its envelopes, and its lowest band."""

from collections.abc import Sequence

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from judder.signal.envelope import BANDS, squared_envelopes, taper
from judder.signal.spectra import means, power

HALF_TAPS = 8
_QUARTERS = BANDS[3:7]
_TAPERED, _LEVEL_POINTS = 0.08, 128
_CELL_BINS, _TONE = 16, 8.0
"""A bin with this many times the median power of its cell is a tone."""
_HIGHEST = 10.0
"""An envelope is clipped at this many times its mean, so that a single knock counts for little."""


def band_envelopes(samples: np.ndarray, points: int) -> np.ndarray:
    """The ``modulation`` of each quarter of the whitened spectrum, shaped ``(windows, sensors, 4, points)``.

    It is 0 at a window's tapered ends.
    """
    squares = squared_envelopes(_without_tones(samples), _QUARTERS, n=samples.shape[-1], cycles=points // 2)
    squares = fft.irfft(fft.rfft(squares)[..., : points // 2], points)
    inside = slice(edge := round(_TAPERED * points / 2) + 1, -edge)
    envelopes = np.zeros(squares.shape, np.float32)
    envelopes[..., inside] = modulation(squares[..., inside], _LEVEL_POINTS)
    return envelopes


def modulation(squares: np.ndarray, width: int) -> np.ndarray:
    """A squared envelope over its mean in the ``width`` points round it, less 1. The level's slow changes drop out."""
    level = np.maximum(uniform_filter1d(squares, width), np.finfo(np.float32).tiny)
    return np.clip(squares, -level, _HIGHEST * level) / level - 1


def _without_tones(samples: np.ndarray) -> np.ndarray:
    """The whitened spectrum. Tones are cut out, since they beat, and by an amount that changes with the speed."""
    n = samples.shape[-1]
    spectrum = fft.rfft((samples - means(samples)) * taper(n, _TAPERED))[..., : n // 2 // _CELL_BINS * _CELL_BINS]
    cells = np.ascontiguousarray(spectrum).reshape(*samples.shape[:-1], -1, _CELL_BINS)
    floor = np.sort(powers := power(cells))[..., _CELL_BINS // 2, None] + np.finfo(np.float32).tiny
    return (cells * ((powers < _TONE * floor) / np.sqrt(floor))).reshape(spectrum.shape)


def low_bands(samples: np.ndarray, points: int) -> np.ndarray:
    """Windows decimated to ``points``, which divides their length, plus the filter's tail of HALF_TAPS at each end."""
    factor, taps = samples.shape[-1] // points, 2 * HALF_TAPS + 1
    distance = (np.arange(taps) - HALF_TAPS - np.arange(factor)[:, None] / factor).clip(-HALF_TAPS, HALF_TAPS)
    kernel = np.sinc(distance) * np.i0(6 * np.sqrt(1 - (distance / HALF_TAPS) ** 2))
    shares = samples.reshape(*samples.shape[:-1], points, factor) @ (kernel / kernel.sum()).astype(np.float32)
    decimated = np.zeros((*samples.shape[:-1], points + taps - 1), np.float32)
    for tap in range(taps):
        decimated[..., tap : tap + points] += shares[..., tap]
    return decimated


def overlap_added(pieces: Sequence[np.ndarray]) -> np.ndarray:
    """The ``low_bands`` of windows that follow each other, as if they had been decimated together."""
    sensors, length = pieces[0].shape
    points = length - 2 * HALF_TAPS
    joined = np.zeros((sensors, len(pieces) * points + 2 * HALF_TAPS), np.float32)
    for number, piece in enumerate(pieces):
        joined[:, number * points :][:, :length] += piece
    return joined[:, HALF_TAPS:-HALF_TAPS]
