"""Steps that turn windows into the matrices that the published methods take."""

from dataclasses import dataclass

import numpy as np

from judder.scorers.base import Context
from judder.signal.packets import wavelet_packets
from judder.signal.scaling import limit_band, unit_range


@dataclass(frozen=True, eq=False)
class LimitBand:
    """Remove the part of each channel's band that cannot be trusted."""

    shares: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return limit_band(x, self.shares) if self.shares.min() < 1 else x


@dataclass(frozen=True, eq=False)
class Rescale:
    """``(x - centre) / scale``, broadcast over windows."""

    centre: np.ndarray
    scale: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return (x - self.centre) / self.scale


@dataclass(frozen=True, eq=False)
class UnitRange:
    """Scale each channel of each window to [0, 1]."""

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return unit_range(x)


@dataclass(frozen=True, eq=False)
class Packets:
    """Wavelet packet coefficients, shaped ``(windows, channels, bands, time)``."""

    filters: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return wavelet_packets(x, self.filters)


@dataclass(frozen=True, eq=False)
class LogEnergy:
    """The log of the mean square over each of ``frames`` equal stretches of the last axis."""

    frames: int

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        length = x.shape[-1] // self.frames
        stretches = x[..., : self.frames * length].reshape(*x.shape[:-1], self.frames, length)
        # The input spans [-1, 1], so this floor lies under a 16-bit converter's noise and over float32's.
        return np.log(np.square(stretches).mean(axis=-1) + np.float32(1e-10))


@dataclass(frozen=True, eq=False)
class StackRows:
    """Lay each channel's values out row by row as a matrix; those that do not fill a row are left out."""

    columns: int

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        values = x.reshape(*x.shape[:2], int(np.prod(x.shape[2:])))
        rows = values.shape[-1] // self.columns
        return values[..., : rows * self.columns].reshape(*x.shape[:2], rows, self.columns)
