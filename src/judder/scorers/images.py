"""Steps that turn windows into the matrices that the published methods take."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from judder.signal.packets import PacketBank
from judder.signal.scaling import limit_band, unit_range
from judder.windows.windows import Windows

if TYPE_CHECKING:
    from judder.scorers.graph import Value

# The input spans [-1, 1], so this floor lies under a 16-bit converter's noise and over float32's.
_FLOOR = 1e-10


@dataclass(frozen=True, eq=False)
class LimitBand:
    """Remove the part of each channel's band that cannot be trusted."""

    shares: np.ndarray

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        return limit_band(x, self.shares) if self.shares.min() < 1 else x

    def onnx(self, x: "Value") -> "Value":
        if self.shares.min() >= 1:
            return x
        # The cosine transform is the Fourier transform of a window and its mirror image.
        n = x.shape[-1]
        folded = np.minimum(np.arange(2 * n), 2 * n - np.arange(2 * n))
        mirrored = x.astype(float).take(np.r_[:n, n - 1 : -1 : -1][:, None])
        kept = mirrored.op("DFT", axis=2) * (folded <= self.shares[:, None] * n)[..., None]
        return kept.op("DFT", axis=2, inverse=1).take(0).part(0, n)


@dataclass(frozen=True, eq=False)
class Rescale:
    """``(x - centre) / scale``, broadcast over windows."""

    centre: np.ndarray
    scale: np.ndarray

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        centred = np.subtract(x, self.centre, dtype=np.result_type(x, self.centre, self.scale))
        return np.divide(centred, self.scale, out=centred)

    def onnx(self, x: "Value") -> "Value":
        return (x - self.centre) / self.scale


@dataclass(frozen=True, eq=False)
class UnitRange:
    """Scale each channel of each window to [0, 1]."""

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        return unit_range(x)

    def onnx(self, x: "Value") -> "Value":
        raised = x - x.reduce("Min")
        return raised / raised.reduce("Max").maximum(np.finfo(np.float32).tiny)


@dataclass(frozen=True, eq=False)
class Packets:
    """Wavelet packet coefficients, shaped ``(windows, channels, bands, time)``."""

    filters: np.ndarray

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        return self._bank.coefficients(x)

    @cached_property
    def _bank(self) -> PacketBank:
        return PacketBank([self.filters])

    def onnx(self, x: "Value") -> "Value":
        bands, taps = self.filters.shape
        channels, length = x.shape[0], x.shape[1] // bands
        wrapped = x.take(np.pad(np.arange(length * bands), (taps - bands) // 2, mode="wrap"))
        kernels = np.tile(self.filters[:, None, ::-1], (channels, 1, 1))
        return wrapped.op("Conv", kernels, strides=[bands], group=channels).reshape(channels, bands, length)


@dataclass(frozen=True, eq=False)
class LogEnergy:
    """The log of the mean square over each of ``frames`` equal stretches of the last axis."""

    frames: int
    floor: float = _FLOOR

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        length = x.shape[-1] // self.frames
        stretches = x[..., : self.frames * length].reshape(*x.shape[:-1], self.frames, length)
        return np.log(np.square(stretches).mean(axis=-1) + np.float32(self.floor))

    def onnx(self, x: "Value") -> "Value":
        length = x.shape[-1] // self.frames
        energy = x.frames(length, length, self.frames).square().reduce("Mean").reshape(*x.shape[:-1], self.frames)
        return (energy + np.float32(self.floor)).log()


@dataclass(frozen=True, eq=False)
class BandEnergy:
    """The log of each wavelet packet's mean square over the whole window, shaped ``(windows, channels, bands)``."""

    stages: tuple[np.ndarray, ...]
    floor: float = _FLOOR

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        return np.log(self._bank.energies(x) + np.float32(self.floor))

    @cached_property
    def _bank(self) -> PacketBank:
        return PacketBank(self.stages)

    def onnx(self, x: "Value") -> "Value":
        order, channels = self._bank.order, x.shape[0]
        shape = (channels, x.shape[1] // len(order) * len(order))
        x = x.part(0, shape[1])
        for filters in self.stages:
            x = Packets(filters).onnx(replace(x.reshape(*shape), shape=shape))
            shape = (shape[0] * len(filters), shape[1] // len(filters))
        return (x.square().reduce("Mean").reshape(channels, -1).take(order) + np.float32(self.floor)).log()


@dataclass(frozen=True, eq=False)
class EnergyAndKurtosis:
    """Two rows for each channel: the log ``energy`` of each band, and the log kurtosis of the ``wide`` band it lies in.

    The kurtosis is that of the power in frames of ``frame`` coefficients. It is near 0 for noise, and impacts raise it.
    """

    energy: BandEnergy
    wide: Packets
    frame: int = 4

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        energies, packets = self.energy(x, windows), self.wide(x, windows)
        count = packets.shape[-1] // self.frame
        frames = packets[..., : count * self.frame].reshape(*packets.shape[:-1], count, self.frame)
        power = np.einsum("...k,...k->...", frames, frames) / self.frame + np.float32(self.energy.floor)
        kurtosis = np.log(np.square(power / power.mean(axis=-1, keepdims=True)).mean(axis=-1))
        return np.stack([energies, kurtosis.repeat(energies.shape[-1] // kurtosis.shape[-1], axis=-1)], axis=2)

    def onnx(self, x: "Value") -> "Value":
        energies, packets = x.through(self.energy), x.through(self.wide)
        (channels, bands), (_, wide, length) = energies.shape, packets.shape
        count = length // self.frame
        frames = packets.part(0, count * self.frame).reshape(channels, wide, count, self.frame)
        power = frames.square().reduce("Mean").reshape(channels, wide, count) + np.float32(self.energy.floor)
        kurtosis = (power / power.reduce("Mean")).square().reduce("Mean").log().reshape(channels, wide)
        return energies.beside(kurtosis.take(np.arange(bands) * wide // bands)).reshape(channels, 2, bands)


@dataclass(frozen=True, eq=False)
class StackRows:
    """Lay each channel's values out row by row as a matrix; those that do not fill a row are left out."""

    columns: int

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        values = x.reshape(*x.shape[:2], int(np.prod(x.shape[2:])))
        rows = values.shape[-1] // self.columns
        return values[..., : rows * self.columns].reshape(*x.shape[:2], rows, self.columns)

    def onnx(self, x: "Value") -> "Value":
        rows = int(np.prod(x.shape[1:])) // self.columns
        return x.reshape(x.shape[0], -1).part(0, rows * self.columns).reshape(x.shape[0], rows, self.columns)
