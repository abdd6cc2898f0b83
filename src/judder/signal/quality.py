"""Signs that a sensor, not the machine, is at fault."""

from typing import NamedTuple

import numpy as np

from judder.signal.spectra import cache_sized, means

STUCK_SHARE, STUCK_SAMPLES = 0.02, 16
CLIPPED_SHARE, CLIPPED_SAMPLES = 0.0025, 8


class Quality(NamedTuple):
    """Measures shaped ``(windows, channels)``."""

    level: np.ndarray
    """Standard deviation; exactly 0 for a dead channel."""
    lull: np.ndarray
    """The same of the quietest eighth, or of 64 samples or more."""
    stuck: np.ndarray
    """The longest run of one value, as a share of the window; 0 if it is too short to matter."""
    clipped: np.ndarray
    """The share of samples that equal the highest or the lowest one; 0 if they are too few to matter."""


def measure_quality(windows: np.ndarray) -> Quality:
    """Measure ``(windows, channels, samples)``. Filtering hides these signs, so pass samples as they were recorded."""
    length = windows.shape[-1]
    level, lull, stuck, clipped = np.zeros((4, *windows.shape[:2]), np.float32)
    shortest_run, count = max(STUCK_SAMPLES, STUCK_SHARE * length), min(8, max(length // 64, 1))
    for rows in cache_sized(windows):
        block = np.ascontiguousarray(windows[rows])
        high, low = block.max(axis=-1, keepdims=True), block.min(axis=-1, keepdims=True)
        pieces = (block - means(block))[..., : length // count * count].reshape(*block.shape[:2], count, -1)
        variances = np.vecdot(pieces, pieces) / pieces.shape[-1] * (high > low)
        level[rows], lull[rows] = np.sqrt(variances.mean(axis=-1)), np.sqrt(variances.min(axis=-1))
        at_rail = block == high
        at_rail |= block == low
        if np.count_nonzero(at_rail) - 2 * high.size >= CLIPPED_SAMPLES - 2 or (high == low).any():
            clipped[rows] = np.count_nonzero(at_rail, axis=-1)
        # A run that matters holds three of these samples in a row.
        probes = block[..., :: int(shortest_run) // 3]
        same = probes[..., 1:] == probes[..., :-1]
        for row, channel in np.argwhere((same[..., 1:] & same[..., :-1]).any(axis=-1)):
            changes = np.flatnonzero(np.diff(block[row, channel]))
            stuck[rows][row, channel] = np.diff(changes, prepend=-1, append=length - 1).max()
    stuck[stuck < shortest_run] = 0
    clipped[clipped < max(CLIPPED_SAMPLES, CLIPPED_SHARE * length)] = 0
    return Quality(level, lull, stuck / length, clipped / length)
