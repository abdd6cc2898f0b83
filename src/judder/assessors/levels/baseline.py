"""The healthy level of each sensor, against which a recording's rise is measured in dB."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from judder.assessors.conditions import KnownConditions
from judder.assessors.levels.settings import Settings
from judder.assessors.sensors import ac_coupled, tells_motion
from judder.assessors.spectra import HealthySpectra, decibels
from judder.signal.robust import robust_sigma
from judder.windows.conditions import SPEEDS, Conditions
from judder.windows.inputs import Inputs
from judder.windows.splits import rows_by
from judder.windows.windows import Windows

_FEWEST_FOR_DRIFT, _DRIFT_BLOCKS = 12, 30
_LOUDER_SCATTERS, _LOUDER_DB = 5.0, (0.5, 3.0)
_LOUDEST_RECORDING_DB = 4.0
"""No learned recording lies further over the reference, so none is at the danger level."""
_MOST_BY_LOAD = 2.0
_LEAST_DRIFT_DB, _DRIFT_ERRORS = 1.0, 4.0


@dataclass(frozen=True, eq=False)
class Baseline:
    spectra: HealthySpectra
    rms: np.ndarray
    loudest_rms: np.ndarray
    kurtosis: np.ndarray
    """All three shaped ``(groups, sensors)``, for the groups of the spectra. NaN where it is not known."""
    louder_db: float
    """The rise of the RMS that stands out from healthy running. It is lower for a steady machine."""
    drift_db: float
    """How far a band moved while the baseline was recorded; 0 if it was steady."""
    first_points: int
    """So many of the known conditions are the reference's own. The others were taught."""

    @classmethod
    def learn(cls, healthy: Windows, spectra: HealthySpectra, settings: Settings) -> Self:
        groups = spectra.groups(healthy.conditions)
        rms, loudest_rms, kurtosis = _usual_levels(healthy, groups)
        louder_db = _louder_db(healthy.quality.rms / np.maximum(rms[groups], 1e-30), healthy)
        change_db = decibels(band_ratios(healthy, spectra, groups, settings))
        drift_db = _drift_db(change_db[:, ac_coupled(healthy.inputs.sensors)], healthy)
        return cls(spectra, rms, loudest_rms, kurtosis, louder_db, drift_db, len(spectra.conditions.points))

    def with_new_conditions(self, healthy: Windows) -> Self:
        """With a level for each condition that it lacked, up to what the reference allows there. No other moves."""
        known = self.spectra.conditions
        departures = [
            one.distance > 0 for one in known.departures(healthy.conditions) if one.condition in known.numbers
        ]
        if not np.any(departures):
            return self
        healthy, count = healthy.where(np.any(departures, axis=0)), len(self.rms)
        spectra = self.spectra.extended(healthy)
        spectra = replace(spectra, spectra_db=np.concatenate([self.spectra.spectra_db, spectra.spectra_db[count:]]))
        groups = spectra.groups(healthy.conditions)
        new = np.unique(groups) >= count
        rms, loudest_rms, kurtosis = _usual_levels(healthy, groups)[:, new]
        allowed = self.allowed_rms(healthy)
        rms = np.minimum(rms, np.array([np.median(allowed[rows], axis=0) for rows in rows_by(groups)])[new])
        most_kurtosis = np.fmax.reduce(self.kurtosis, axis=0)
        return replace(
            self,
            spectra=spectra,
            rms=np.vstack([self.rms, rms]).astype(np.float32),
            loudest_rms=np.vstack([self.loudest_rms, loudest_rms]),
            kurtosis=np.vstack([self.kurtosis, np.fmin(kurtosis, most_kurtosis)]),
        )

    def groups(self, windows: Windows) -> np.ndarray:
        """The group that each window's level is compared with."""
        return self.spectra.group_of_point[self._nearest(self.spectra.conditions, windows)]

    def _nearest(self, known: KnownConditions, windows: Windows) -> np.ndarray:
        """The nearest of the ``known`` points. Where a window may have run at several, it is the nearest in level."""
        possible = known.possible(windows.conditions)
        if possible is None:
            return known.nearest(windows.conditions)
        learned = self.rms[self.spectra.group_of_point[: len(known.points)]]
        gaps_db = np.abs(decibels(windows.quality.rms[:, None] ** 2) - decibels(learned**2))
        return np.where(possible, gaps_db @ tells_motion(windows.inputs.sensors), np.inf).argmin(axis=1)

    def quietest_rms(self, windows: Windows) -> np.ndarray:
        """The lowest of the learned levels, for a window that may have run at several points; infinite for others."""
        possible = self.spectra.conditions.possible(windows.conditions)
        if possible is None:
            return np.full(windows.quality.rms.shape, np.inf)
        possible &= possible.sum(axis=1, keepdims=True) > 1
        return np.where(possible[..., None], self.rms[self.spectra.group_of_point], np.inf).min(axis=1)

    def allowed_rms(self, windows: Windows, *, loudest: bool = False) -> np.ndarray:
        """The most that the reference's usual or ``loudest`` level can become under these conditions without damage.

        Forces grow with the square of the speed at most, and with the load in proportion.
        """
        known, own = self.spectra.conditions, slice(self.first_points)
        reference = replace(known, points=known.points[own], tolerances=known.tolerances[own])
        nearest = self._nearest(reference, windows)
        groups = self.spectra.group_of_point[nearest]
        growth = np.maximum(_force_ratios(reference, nearest, windows.conditions), 1).prod(axis=1, keepdims=True)
        expected = self._expected_rms(reference, nearest, windows.conditions)
        allowed = np.maximum(expected, np.minimum(expected, self.rms[groups]) * growth)
        return allowed * self.loudest_rms[groups] / np.maximum(self.rms[groups], 1e-30) if loudest else allowed

    def expected_rms(self, windows: Windows) -> np.ndarray:
        """The level under conditions that were not learned."""
        known = self.spectra.conditions
        return self._expected_rms(known, self._nearest(known, windows), windows.conditions)

    def _expected_rms(self, known: KnownConditions, nearest: np.ndarray, conditions: Conditions) -> np.ndarray:
        """Interpolated in dB between the points on either side, but no lower than the nearest one's forces explain."""
        levels = np.maximum(self.rms[self.spectra.group_of_point], 1e-30)
        opposite, share = known.opposite(conditions, nearest)
        between = levels[nearest] * (levels[opposite] / levels[nearest]) ** share[:, None]
        fall = np.minimum(_force_ratios(known, nearest, conditions), 1).prod(axis=1, keepdims=True)
        return np.maximum(between, self.rms[self.spectra.group_of_point[nearest]] * fall)

    def interpolated_rms(self, conditions: Conditions) -> np.ndarray:
        """Between the two nearest conditions, in dB."""
        logs = np.log(np.maximum(self.rms[self.spectra.group_of_point], 1e-30))
        return np.exp(self.spectra.conditions.weights(conditions) @ logs)


def _force_ratios(known: KnownConditions, nearest: np.ndarray, conditions: Conditions) -> np.ndarray:
    """Shaped ``(windows, conditions)``: the most by which each changes the forces from those at the nearest point."""
    ratios = np.ones((len(conditions), len(known.numbers)))
    for column, (name, there) in enumerate(zip(known.numbers, np.abs(known.points[nearest]).T, strict=True)):
        ratio = np.nan_to_num(np.abs(conditions[name]) / np.maximum(there, 1e-9), nan=1)
        if name in SPEEDS:
            ratios[:, column] = np.where(there > 0, ratio, 1) ** 2
        elif name == "load":
            # A machine with no load still shakes.
            ratios[:, column] = np.clip(ratio, 1, _MOST_BY_LOAD)
    return ratios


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
    """The usual RMS, the highest RMS and the kurtosis of each group that has windows."""
    levels = []
    for rows in rows_by(groups):
        rms, recordings = healthy.quality.rms[rows], rows_by(healthy.spans.recording[rows])
        loudest_recording = np.sqrt(np.max([np.square(rms[own]).mean(axis=0) for own in recordings], axis=0))
        # Where unstated regimes differ in level, the loud one is healthy too.
        usual = np.maximum(np.median(rms, axis=0), 0.8 * np.quantile(rms, 0.8, axis=0))
        usual = np.maximum(usual, loudest_recording / 10 ** (_LOUDEST_RECORDING_DB / 20))
        levels.append([usual, rms.max(axis=0), np.quantile(healthy.quality.kurtosis[rows], 0.75, axis=0)])
    return np.array(levels, np.float32).swapaxes(0, 1)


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
