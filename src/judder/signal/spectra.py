"""Power spectra in float32, a cache-sized block of windows at a time."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

BLOCK_SAMPLES = 1 << 16


def cache_sized(windows: np.ndarray) -> Iterator[slice]:
    """Slices of the first axis whose intermediate results stay in the processor's cache."""
    rows = max(1, BLOCK_SAMPLES // int(np.prod(windows.shape[1:])))
    return (slice(start, start + rows) for start in range(0, len(windows), rows))


@cache
def hann(length: int) -> np.ndarray:
    """The periodic Hann taper, scaled to unit energy."""
    taper = 1 - np.cos(2 * np.pi * np.arange(length) / length)
    return (taper / np.linalg.norm(taper)).astype(np.float32)


def segment_spectra(windows: np.ndarray, *, segment: int) -> np.ndarray:
    """The FFTs of half-overlapping Hann segments, each less its mean: ``(..., segments, segment // 2 + 1)``.

    White noise of variance 1 has power 1 in every bin.
    """
    pieces = sliding_window_view(windows, segment, axis=-1)[..., :: segment - segment // 2, :]
    centred = pieces - pieces.mean(axis=-1, keepdims=True)
    centred *= hann(segment)
    return rfft(centred, overwrite_x=True)


def power(spectrum: np.ndarray) -> np.ndarray:
    return np.square(spectrum.real) + np.square(spectrum.imag)


def welch(windows: np.ndarray, *, segment: int, sample_rate: float = 1.0) -> np.ndarray:
    """Welch's one-sided power spectral density of ``(windows, channels, samples)``, as in ``scipy.signal.welch``."""
    density = np.empty((*windows.shape[:-1], segment // 2 + 1), np.float32)
    for rows in cache_sized(windows):
        density[rows] = power(segment_spectra(windows[rows], segment=segment)).mean(axis=-2)
    density[..., 1 : (segment + 1) // 2] *= 2
    return density / np.float32(sample_rate)
