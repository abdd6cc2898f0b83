"""Steps from ``(windows, channels, samples)`` to ``(windows, features)``: the default methods' view of a signal.

``floor`` is a small power for each channel, added so that silence has a logarithm.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.fft import rfft

from judder.scorers.base import Context
from judder.signal.bands import band_means
from judder.signal.spectra import cache_sized, hann, power, segment_spectra


def _in_blocks(measure: Callable[[np.ndarray], list[np.ndarray]], x: np.ndarray) -> np.ndarray:
    blocks = (measure(x[rows]) for rows in cache_sized(x))
    return np.concatenate([np.hstack([part.reshape(len(part), -1) for part in parts]) for parts in blocks])


@dataclass(frozen=True, eq=False)
class BandLevels:
    """The log of each channel's Welch power in each of ``bands``.

    With ``pair_bands``, the complex coherence of each channel with the next follows: the shape of the motion.
    """

    segment: int
    bands: np.ndarray
    floor: np.ndarray
    pair_bands: np.ndarray | None = None

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return _in_blocks(self._measure, x)

    def _measure(self, x: np.ndarray) -> list[np.ndarray]:
        spectra, floor = segment_spectra(x, segment=self.segment), self.floor[:, None]
        density = power(spectra).mean(axis=2)
        levels = np.log(density @ self.bands + floor)
        if self.pair_bands is None:
            return [levels]
        first = np.arange(x.shape[1] - (x.shape[1] == 2))
        second = (first + 1) % x.shape[1]
        cross, size = (
            (spectra[:, first] * spectra[:, second].conj()).mean(axis=2),
            np.sqrt(density @ self.pair_bands + floor),
        )
        return [
            levels,
            *(2 * (part @ self.pair_bands) / (size[:, first] * size[:, second]) for part in (cross.real, cross.imag)),
        ]


@dataclass(frozen=True, eq=False)
class Bursts:
    """How unevenly each band's power is spread over short segments, then its level between the bursts.

    The first is the log of (log mean - mean log), which impacts raise and gain, speed and load change little. The
    second is the mean log.
    """

    segment: int
    bands: np.ndarray
    floor: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return _in_blocks(self._measure, x)

    def _measure(self, x: np.ndarray) -> list[np.ndarray]:
        levels = power(segment_spectra(x, segment=self.segment)) @ self.bands + self.floor[:, None, None]
        between = np.log(levels).mean(axis=2)
        return [np.log(np.log(levels.mean(axis=2)) - between + np.float32(0.01)), between]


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
        if self.envelope:
            x = np.abs(np.diff(x, append=x[..., -2:-1]))
        length = x.shape[-1] // self.step
        slow = x[..., : length * self.step].reshape(*x.shape[:2], length, -1) @ np.full(self.step, 1 / self.step, "f4")
        mean = slow.mean(axis=-1, keepdims=True)
        slow = (slow - mean) / (mean + np.finfo(np.float32).tiny if self.envelope else 1)
        return [power(rfft(slow * np.sqrt(hann(length)) if self.envelope else slow * hann(length), 2 * length))]


@dataclass(frozen=True, eq=False)
class Mean:
    """Each channel's mean, in units of ``scale``."""

    scale: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return x.mean(axis=2) / self.scale
