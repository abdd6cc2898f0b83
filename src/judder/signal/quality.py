"""Each window's level, and the signs that a sensor, not the machine, is at fault."""

from typing import NamedTuple, Self

import numpy as np

from judder.signal.spectra import in_blocks, means
from judder.signal.windows import frames

STUCK_SHARE, STUCK_SAMPLES = 0.02, 16
CLIPPED_SHARE, CLIPPED_SAMPLES = 0.0025, 8
_TINY = np.float32(1e-30)


class Quality(NamedTuple):
    """Measures shaped ``(windows, channels)``."""

    rms: np.ndarray
    """About the mean; exactly 0 for a dead channel."""
    min_rms: np.ndarray
    """The minimum short-time RMS: that of the quietest eighth, or of 64 samples if that is more."""
    stuck: np.ndarray
    """The longest run of one value, as a share of the window; 0 if it is too short to matter."""
    clipped: np.ndarray
    """The share of samples that equal the highest or the lowest one; 0 if they are too few to matter."""
    kurtosis: np.ndarray
    """3 for Gaussian noise, and 0 for a dead channel."""

    @classmethod
    def zeros(cls, windows: int, channels: int) -> Self:
        return cls(*np.zeros((len(cls._fields), windows, channels), np.float32))


def measure_quality(windows: np.ndarray) -> Quality:
    """Measure ``(windows, channels, samples)``. Filtering hides these signs, so pass samples as they were recorded."""
    if not windows.size:
        return Quality.zeros(*windows.shape[:2])
    found = np.concatenate(in_blocks(lambda block, _: _measure(block.reshape(-1, block.shape[2])), windows), axis=1)
    return Quality(*found.reshape(-1, *windows.shape[:2]))


def _measure(rows: np.ndarray) -> np.ndarray:
    """The fields of Quality for ``(rows, samples)``."""
    (count, length), centred = rows.shape, rows - means(rows)
    rms, min_rms, stuck, clipped, kurtosis = found = np.zeros((len(Quality._fields), count), np.float32)

    # Samples at the rails are counted only in rows whose highest or lowest value comes twice.
    extremes = np.arange(count), np.array([centred.argmax(axis=1), centred.argmin(axis=1)])
    high, low = peaks = centred[extremes]
    centred[extremes] = (high + low) / 2
    tied = ((centred.max(axis=1) == high) | (centred.min(axis=1) == low)).nonzero()[0]
    if len(tied):
        own = rows[tied]
        counts = np.count_nonzero((own == own.max(axis=1, keepdims=True)) | (own == own.min(axis=1, keepdims=True)), 1)
        clipped[tied] = counts * (counts >= max(CLIPPED_SAMPLES, CLIPPED_SHARE * length)) / length
    centred[extremes] = peaks

    # Scaled first, since the fourth powers of raw counts overflow.
    alive, span = high > low, high - low
    centred *= (alive / (span + _TINY))[:, None]
    squares, size = np.square(centred, out=centred), length // min(8, max(length // 64, 1))
    variances = means(frames(squares, length=size, stride=size))[..., 0]
    variance = means(variances)[:, 0]
    rms[:], min_rms[:] = span * np.sqrt(variance), span * np.sqrt(variances.min(axis=1))
    kurtosis[:] = np.vecdot(squares, squares) / (length * variance**2 + _TINY)

    # A run that matters holds three of these samples in a row.
    shortest_run = max(STUCK_SAMPLES, STUCK_SHARE * length)
    probes = rows[:, :: int(shortest_run) // 3].copy()
    same = probes[:, 1:] == probes[:, :-1]
    for row in np.flatnonzero((same[:, 1:] & same[:, :-1]).any(axis=1)) if same.any() else ():
        longest = np.diff(np.flatnonzero(np.diff(rows[row])), prepend=-1, append=length - 1).max()
        stuck[row] = longest * (longest >= shortest_run) / length
    return found
