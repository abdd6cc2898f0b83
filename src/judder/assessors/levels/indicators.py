"""The standard condition indicators of each window, and of the recording that the windows make up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from judder.assessors.levels.settings import Settings
from judder.physics.overall import overall_channels
from judder.physics.velocity import velocity_weights
from judder.scorers import Scorer
from judder.scorers.features import Features
from judder.scorers.indicators import WeightedRms
from judder.scorers.spectral import BandLevels
from judder.signal.bands import Bands
from judder.signal.envelope import taper
from judder.windows.inputs import Input, Inputs
from judder.windows.table import PerWindow
from judder.windows.windows import Windows

INDICATOR_COLUMNS = ("rms", "velocity_rms_mm_s", "kurtosis")


def indicated_channels(sensors: Sequence[Input]) -> tuple[np.ndarray, np.ndarray]:
    """The ``overall_channels`` and their factors. Sensors whose units do not convert are compared as they are."""
    channels, factors = overall_channels([one.kind for one in sensors], [one.unit for one in sensors])
    return channels, np.nan_to_num(factors, nan=1.0)


@dataclass(frozen=True, eq=False)
class WindowIndicators(PerWindow):
    """Shaped ``(windows, channels)``. The velocity is NaN for a channel whose unit does not give it."""

    rms: np.ndarray
    velocity_rms_mm_s: np.ndarray
    kurtosis: np.ndarray

    @classmethod
    def of(cls, windows: Windows, channels: np.ndarray, factors: np.ndarray, velocity: np.ndarray | None) -> Self:
        rms = windows.quality.rms.take(channels, axis=1) * factors
        kurtosis = windows.quality.kurtosis.take(channels, axis=1).astype(float)
        kurtosis[rms == 0] = np.nan
        return cls(rms, np.full_like(rms, np.nan) if velocity is None else velocity.astype(float), kurtosis)

    def columns(self) -> dict[str, np.ndarray]:
        """Each window's highest channel."""
        return {name: np.fmax.reduce(getattr(self, name), axis=1) for name in INDICATOR_COLUMNS}

    def pooled(self, judged: np.ndarray) -> dict[str, float]:
        """The highest channel, each pooled over the ``judged`` windows, or over all if there are none."""
        count = np.count_nonzero(judged)
        weights = judged / count if count else np.full(len(judged), 1 / len(judged))
        squares, kurtosis = self.rms**2, np.fmax(self.kurtosis, 0)
        power, fourths, velocity = weights @ [squares, kurtosis * squares**2, self.velocity_rms_mm_s**2]
        pooled = np.sqrt(power), np.sqrt(velocity), fourths / np.where(power > 0, power, np.nan) ** 2
        return dict(zip(INDICATOR_COLUMNS, np.fmax.reduce(pooled, axis=1).tolist(), strict=True))


def velocity_scorer(
    inputs: Inputs, channels: np.ndarray, others: Iterable[Scorer], settings: Settings
) -> Scorer | None:
    """None unless some channel's unit gives a velocity. It uses an FFT that one of the ``others`` has, if any does."""
    spectra = _shared_spectra(others, channels)
    if spectra is None:
        shape = taper(inputs.window, settings.velocity_taper)
        spectra = BandLevels(shape / np.linalg.norm(shape), Bands.of(np.ones((1, 1))), floor=np.empty(0))
    length, units = len(spectra.taper), [inputs.sensors[channel].unit for channel in channels]
    step_hz, band_hz = inputs.sample_rate / length, settings.velocity_band_hz
    weights = np.array([velocity_weights(unit, step_hz, length // 2, band_hz) for unit in units], np.float32)
    if not np.isfinite(weights).any():
        return None
    return Scorer((Features({"velocity": (channels, WeightedRms(spectra, weights))}),))


def _shared_spectra(scorers: Iterable[Scorer], channels: np.ndarray) -> BandLevels | None:
    for scorer in scorers:
        first = scorer.steps[0]
        if not isinstance(first, Features):
            continue
        for theirs, measure in first.members.values():
            if isinstance(measure, BandLevels) and np.array_equal(theirs, channels):
                return measure
    return None
