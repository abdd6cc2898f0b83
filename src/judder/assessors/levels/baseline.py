"""The healthy level of each sensor, against which a recording's rise is measured in dB."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from judder.assessors.levels.settings import Settings
from judder.assessors.sensors import ac_coupled
from judder.assessors.spectra import HealthySpectra, decibels
from judder.signal.robust import robust_sigma
from judder.windows.inputs import Inputs
from judder.windows.splits import rows_by
from judder.windows.windows import Windows

_FEWEST_FOR_DRIFT, _DRIFT_BLOCKS = 12, 30
_LOUDER_SCATTERS, _LOUDER_DB = 5.0, (0.5, 3.0)
_LEAST_DRIFT_DB, _DRIFT_ERRORS = 1.0, 4.0


@dataclass(frozen=True, eq=False)
class Baseline:
    spectra: HealthySpectra
    rms: np.ndarray
    kurtosis: np.ndarray
    """Both shaped ``(groups, sensors)``, for the groups of the spectra. NaN where it is not known."""
    louder_db: float
    """The rise of the RMS that stands out from healthy running. It is lower for a steady machine."""
    drift_db: float
    """How far a band moved while the baseline was recorded; 0 if it was steady."""

    @classmethod
    def learn(cls, healthy: Windows, spectra: HealthySpectra, settings: Settings) -> Self:
        groups = spectra.groups(healthy.conditions)
        rms, kurtosis = _usual_levels(healthy, groups)
        louder_db = _louder_db(healthy.quality.rms / np.maximum(rms[groups], 1e-30), healthy)
        change_db = decibels(band_ratios(healthy, spectra, groups, settings))
        drift_db = _drift_db(change_db[:, ac_coupled(healthy.inputs.sensors)], healthy)
        return cls(spectra, rms, kurtosis, louder_db, drift_db)

    def extended(self, healthy: Windows) -> Self:
        """With more healthy windows. Under an old condition, both levels are healthy."""
        spectra = self.spectra.extended(healthy)
        groups = spectra.groups(healthy.conditions)
        levels = np.full((2, len(spectra.spectra_db), self.rms.shape[1]), np.nan, np.float32)
        levels[:, : len(self.rms)] = self.rms, self.kurtosis
        seen = np.unique(groups)
        levels[:, seen] = np.fmax(levels[:, seen], _usual_levels(healthy, groups))
        return replace(self, spectra=spectra, rms=levels[0], kurtosis=levels[1])


def band_ratios(windows: Windows, spectra: HealthySpectra, groups: np.ndarray, settings: Settings) -> np.ndarray:
    """Power over that of the healthy ``groups``, shaped ``(windows, sensors, bands)``."""
    healthy = _in_bands(10 ** (spectra.spectra_db[:, 0] / 10), windows.inputs, settings)
    return _in_bands(spectra.density(windows), windows.inputs, settings) / healthy[groups]


def _in_bands(density: np.ndarray, inputs: Inputs, settings: Settings) -> np.ndarray:
    """The power in equal bands of each sensor's usable range, shaped ``(..., sensors, bands)``."""
    last, count = density.shape[-1] - 1, settings.bands
    tops = np.minimum(inputs.bands, settings.usable_band)[:, None, None] * last
    members = np.ceil(np.arange(last + 1)[:, None] * count / tops) == np.arange(1, count + 1)
    return np.einsum("...sf,sfb->...sb", density, members.astype(np.float32)) + np.float32(1e-30)


def _usual_levels(healthy: Windows, groups: np.ndarray) -> np.ndarray:
    """The RMS and the kurtosis of each group that has windows."""
    members, rms, kurtosis = rows_by(groups), healthy.quality.rms, healthy.quality.kurtosis
    # Where unstated regimes differ in level, the loud one is healthy too.
    levels = [np.maximum(np.median(rms[rows], axis=0), 0.8 * np.quantile(rms[rows], 0.8, axis=0)) for rows in members]
    impacts = [np.quantile(kurtosis[rows], 0.75, axis=0) for rows in members]
    return np.array([levels, impacts], np.float32)


def _louder_db(ratios: np.ndarray, healthy: Windows) -> float:
    """The rise that stands out from these healthy RMS ratios. Among few recordings, their windows show the scatter."""
    recordings, power = rows_by(healthy.spans.recording), np.square(ratios[:, ac_coupled(healthy.inputs.sensors)])
    if len(recordings) >= _FEWEST_FOR_DRIFT:
        power = np.array([power[rows].mean(axis=0) for rows in recordings])
    scatter = robust_sigma(decibels(power), axis=0).max(initial=0)
    return float(np.clip(_LOUDER_SCATTERS * scatter, *_LOUDER_DB))


def _drift_db(change_db: np.ndarray, healthy: Windows) -> float:
    """The largest change of a band from the first third of the baseline to the last, if it is no matter of chance."""
    blocks = _in_order_of_time(healthy)
    if len(blocks) < _FEWEST_FOR_DRIFT or not change_db.size or len(np.unique(healthy.conditions.asset)) > 1:
        return 0.0
    levels, third = np.array([np.median(change_db[rows], axis=0).ravel() for rows in blocks]), len(blocks) // 3
    drift = np.median(levels[-third:], axis=0) - np.median(levels[:third], axis=0)
    # Steps between neighbours show the scatter without the drift. A median errs 1.25 times as much as a mean.
    error = 1.25 * 1.05 * np.median(np.abs(np.diff(levels, axis=0)), axis=0) * np.sqrt(2 / third)
    drift *= np.abs(drift) > np.maximum(_LEAST_DRIFT_DB, _DRIFT_ERRORS * error)
    return float(drift[np.abs(drift).argmax()])


def _in_order_of_time(healthy: Windows) -> list[np.ndarray]:
    """The rows of each dated recording or, of a single file, of each of its time blocks. Empty if neither holds."""
    spans, blocks = healthy.spans, []
    if np.isfinite(spans.time).all() and len(np.unique(spans.time)) >= _FEWEST_FOR_DRIFT:
        blocks = sorted(rows_by(spans.recording), key=lambda rows: spans.time[rows].min())
    if len(np.unique(spans.source)) == 1 and len(blocks) < _FEWEST_FOR_DRIFT:
        count = int(np.ptp(spans.start_s) / healthy.inputs.window_s)
        blocks = np.array_split(np.argsort(spans.start_s), np.clip(count, 1, min(_DRIFT_BLOCKS, len(healthy))))
    return blocks
