"""The shaft's changing speed, tracked from the vibration where no channel measures it."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import fft

from judder.signal.ridges import Ridges, Track, clearest_ridges
from judder.signal.speeds import SPEED_RANGE
from judder.verdicts.caveats import Caveat, Doubt

_POINTS_PER_TURN, _RATES_HZ = 128, (500.0, 2500.0)
_FRAMES_S = (0.0625, 0.125, 0.25, 0.5)
_LEARNED_S, _GLANCE_S = 12.0, 6.0
_LEAST_CHANGE = 0.015
"""A speed that changes by less than this share is steady."""
_LEAST_GAIN, _LEAST_COVERED = 1.3, 0.5
"""Tracking must make the spectrum's peaks so many times clearer, and hold for this share of the time."""
_ROUGH_GAIN = 1.0
"""A first, rough track must at least not blur them."""
_STROKE_RANGE = 2.0
"""A drive whose speed spans this ratio in each of several strokes is stated by its top speed; others by the median."""
_SHOWN_S = 0.02


class SpeedTracker:
    """Follows the ridges that the first block shows. If that runs steadily, or has none to trust, it does nothing."""

    def __init__(self, sample_rate: float, stated_hz: float, meshes: Sequence[float]) -> None:
        self._sample_rate, self._stated_hz, self._meshes = sample_rate, stated_hz, meshes
        rate = np.clip(_POINTS_PER_TURN * stated_hz or math.inf, *_RATES_HZ)
        self._factor = max(1, round(sample_rate / rate))
        self._rate = sample_rate / self._factor
        self._has_looked, self._per_step = False, 1.0
        self._ridges: Ridges | None = None
        self._speeds: list[pd.DataFrame] = []

    def turns(self, samples: np.ndarray, start_s: float) -> np.ndarray | None:
        """The angle at each of ``(channels, n)`` samples, in turns of the stated speed. It rests between strokes."""
        if not self._has_looked:
            self._has_looked = True
            self._learn(samples)
        if self._ridges is None:
            return None
        low_band = self._low_band(samples)
        speeds = np.zeros(low_band.shape[1])
        for track in self._ridges.track(low_band):
            speeds[track.samples] = self._per_step * track.speeds
        shown = np.arange(0, len(speeds), max(1, round(_SHOWN_S * self._rate)))
        shaft_hz = np.where(speeds > 0, speeds * self._rate, np.nan)[shown]
        self._speeds.append(pd.DataFrame({"time_s": start_s + shown / self._rate, "shaft_hz": shaft_hz}))
        return (
            np.interp(np.arange(samples.shape[1]) / self._factor, np.arange(len(speeds)), speeds).cumsum()
            / self._factor
        )

    def speeds(self, mean_rpm: float | None) -> pd.DataFrame | None:
        """As ``Evidence.speed_track``, given the mean speed while it moves."""
        if not self._speeds:
            return None
        table = pd.concat(self._speeds, ignore_index=True)
        share = table.pop("shaft_hz")
        share /= share.mean()
        return table.assign(relative=share, rpm=share * (mean_rpm or math.nan))

    def _learn(self, samples: np.ndarray) -> None:
        frames = [2 ** round(math.log2(max(seconds * self._rate, 32))) for seconds in _FRAMES_S]
        if samples.shape[1] < 8 * frames[1] * self._factor or not self._may_change(samples, frames[1]):
            return
        signal = self._low_band(samples[:, : round(_LEARNED_S * self._sample_rate)])
        ridges = clearest_ridges([signal], list(dict.fromkeys(frames)))
        tracks = ridges.track(signal) if ridges else []
        if not ridges or sum(len(track.steps) for track in tracks) < _LEAST_COVERED * signal.shape[1]:
            return
        if not _sharpens(ridges, signal, tracks, _LEAST_GAIN):
            return
        slowest, median, top = np.quantile(np.concatenate([track.speeds for track in tracks]), [0.02, 0.5, 0.98])
        nominal = top if len(tracks) > 1 and top > _STROKE_RANGE * slowest else median
        stated = (self._stated_hz or 1) / self._rate / nominal
        among = (stated / SPEED_RANGE**2, stated * SPEED_RANGE**2)
        self._ridges, self._per_step = ridges, ridges.shaft_frequency(self._meshes, among) or stated

    def _may_change(self, samples: np.ndarray, frame: int) -> bool:
        """A quick look, as most recordings are steady."""
        signal = self._low_band(samples[:, : round(_GLANCE_S * self._sample_rate)])
        ridges = Ridges(frame).of_clearest_frame([signal])
        tracks = list(ridges.rough_tracks(signal)) if ridges else []
        if not (ridges and tracks):
            return False
        slowest, fastest = np.quantile(np.concatenate([track.speeds for track in tracks]), [0.1, 0.9])
        return fastest > (1 + _LEAST_CHANGE) * slowest and _sharpens(ridges, signal, tracks, _ROUGH_GAIN)

    def _low_band(self, samples: np.ndarray) -> np.ndarray:
        count = samples.shape[1] // self._factor
        length = fft.next_fast_len(count + 1, real=True)
        spectrum = fft.rfft(samples - samples.mean(axis=1, keepdims=True), length * self._factor)
        return fft.irfft(spectrum[:, : length // 2 + 1], length)[:, :count].astype(np.float32)


def _sharpens(ridges: Ridges, signal: np.ndarray, tracks: Sequence[Track], gain: float) -> bool:
    """Whether the spectrum's peaks are so many times clearer along these tracks than at a steady speed."""
    steady = [Track(track.samples, np.arange(len(track.steps), dtype=float)) for track in tracks]
    return ridges.clarity(signal, tracks) > gain * ridges.clarity(signal, steady)


def with_tracking(doubts: list[Caveat], speed_track: pd.DataFrame | None) -> list[Caveat]:
    """Where the speed was tracked, that is said in the place of the caveats that take it to be steady."""
    if speed_track is None:
        return doubts
    low, high = speed_track["relative"].quantile([0.02, 0.98])
    kept = [caveat for caveat in doubts if caveat.doubt not in (Doubt.STEADY_SPEED, Doubt.SPEED_CORRECTED)]
    return [*kept, Caveat(Doubt.SPEED_TRACKED, low=float(low), high=float(high))]
