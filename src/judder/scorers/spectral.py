"""Steps from ``(windows, channels, samples)`` to ``(windows, features)``: the default methods' view of a signal.

``floor`` is a small power for each channel, added so that silence has a logarithm.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.fft import rfft

from judder.scorers.base import Context
from judder.signal.bands import Pooling, band_means
from judder.signal.spectra import cache_sized, hann, means, power


def _in_blocks(measure: Callable[[np.ndarray], list[np.ndarray]], x: np.ndarray) -> np.ndarray:
    blocks = (measure(np.ascontiguousarray(x[rows])) for rows in cache_sized(x))
    return np.concatenate([np.hstack([part.reshape(len(part), -1) for part in parts]) for parts in blocks])


def _frames(x: np.ndarray, length: int, hop: int) -> np.ndarray:
    shape = (*x.shape[:2], (x.shape[2] - length) // hop + 1, length)
    return np.ndarray(shape, x.dtype, x, strides=(*x.strides[:2], hop * x.itemsize, x.itemsize))


@dataclass(frozen=True, eq=False)
class BandLevels:
    """The log of each channel's power in each of ``bands``, averaged over half-overlapping segments like ``taper``.

    With ``pair_bands``, the complex coherence of each channel with the next follows: the shape of the motion.
    """

    taper: np.ndarray
    bands: np.ndarray
    floor: np.ndarray
    pair_bands: np.ndarray | None = None

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return _in_blocks(self._measure, x)

    @cached_property
    def _pool(self) -> Pooling:
        return Pooling(self.bands if self.pair_bands is None else np.hstack([self.bands, self.pair_bands]))

    @cached_property
    def _pool_pairs(self) -> Pooling:
        assert self.pair_bands is not None
        return Pooling(self.pair_bands)

    def _measure(self, x: np.ndarray) -> list[np.ndarray]:
        segments = _frames(x, len(self.taper), len(self.taper) // 2)
        centred = segments - means(segments)
        centred *= self.taper
        spectra, count = rfft(centred, overwrite_x=True), self.bands.shape[1]
        pooled = self._pool(power(spectra)).mean(axis=2) + self.floor[:, None]
        if self.pair_bands is None:
            return [np.log(pooled)]
        first = np.arange(x.shape[1] - (x.shape[1] == 2))
        second, size = (first + 1) % x.shape[1], np.sqrt(pooled[..., count:])
        cross, sizes = spectra[:, first] * spectra[:, second].conj(), size[:, first] * size[:, second]
        coherence = (2 * self._pool_pairs(part.copy()).mean(axis=2) / sizes for part in (cross.real, cross.imag))
        return [np.log(pooled[..., :count]), *coherence]


@dataclass(frozen=True, eq=False)
class Bursts:
    """How unevenly each band's power is spread over time, then its level between the bursts.

    The first is the log of (log mean - mean log), which impacts raise and gain, speed and load change little. The
    second is the mean log. Frames a ``hop`` apart go through ``filters``, and ``bands`` adds up the squares of a few.
    """

    filters: np.ndarray
    hop: int
    bands: np.ndarray
    floor: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return _in_blocks(self._measure, x)

    def _measure(self, x: np.ndarray) -> list[np.ndarray]:
        frames, summed = _frames(x, len(self.filters), self.hop), len(self.bands) // self.filters.shape[1]
        responses = frames[:, :, : frames.shape[2] // summed * summed].reshape(-1, len(self.filters)) @ self.filters
        levels = np.square(responses, out=responses).reshape(-1, len(self.bands)) @ self.bands
        levels = levels.reshape(*x.shape[:2], -1, self.bands.shape[1]) + self.floor[:, None, None]
        even = np.full(levels.shape[2], 1 / levels.shape[2], np.float32)
        between = even @ np.log(levels)
        return [np.log(np.log(even @ levels) - between + np.float32(0.01)), between]


@dataclass(frozen=True, eq=False)
class Rhythms:
    """The log power of the slow part of a signal, or of its ``envelope``, between ``edges``.

    Edges count cycles per turn, or per window if there is no ``usual_rpm``. Where a window's speed is not given, the
    usual one stands in if it was ``steady`` in training, and otherwise the features are NaN. Runs of ``step`` samples
    are averaged first. The envelope is that of the sample-to-sample change.
    """

    envelope: bool
    step: int
    edges: np.ndarray
    usual_rpm: float | None
    steady: bool
    floor: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        given = context.columns.get("rpm", np.full(len(x), np.nan))
        rpm = np.where(np.isnan(given), self.usual_rpm or 0.0, given)
        cycles = rpm / 60 * x.shape[-1] / context.sample_rate if self.usual_rpm else np.ones(len(x))
        spectra = _in_blocks(self._spectrum, x).reshape(*x.shape[:2], -1)
        levels = np.log(band_means(spectra, 2 * cycles[:, None] * self.edges).clip(0) + self.floor[:, None])
        if self.usual_rpm and not self.envelope:
            # The forces of unbalance grow with the square of the speed.
            levels -= 4 * np.log(np.maximum(rpm / self.usual_rpm, 0.01))[:, None, None]
        levels[np.isnan(given) & (not self.steady)] = np.nan
        return levels.reshape(len(x), -1).astype(np.float32)

    def _spectrum(self, x: np.ndarray) -> list[np.ndarray]:
        length = (x.shape[-1] - self.envelope) // self.step
        if self.envelope:
            x = np.diff(x[..., : length * self.step + 1])
            np.abs(x, out=x)
        slow = means(x[..., : length * self.step].reshape(-1, self.step)).reshape(*x.shape[:2], length)
        mean = slow.mean(axis=-1, keepdims=True)
        slow = (slow - mean) / (mean + np.finfo(np.float32).tiny if self.envelope else 1)
        return [power(rfft(slow * np.sqrt(hann(length)) if self.envelope else slow * hann(length), 2 * length))]


@dataclass(frozen=True, eq=False)
class Mean:
    """Each channel's mean, in units of ``scale``."""

    scale: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return x.mean(axis=2) / self.scale
