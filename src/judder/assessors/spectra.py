"""The healthy spectrum of each sensor under each operating condition."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from judder.assessors.conditions import KnownConditions
from judder.signal.spectra import welch
from judder.windows.conditions import Conditions
from judder.windows.inputs import Inputs
from judder.windows.splits import rows_by
from judder.windows.windows import Windows

_MOST_SPECTRA, _LONGEST_SEGMENT = 16, 512
_SHOWN_BAND = 0.9


class Spectra(NamedTuple):
    """Spectral densities in dB, shaped ``(sensors, frequencies)`` and NaN outside a sensor's band.

    ``low_db`` and ``high_db`` hold 90 % of healthy windows; the other two are mean powers.
    """

    sensors: list[str]
    frequency_hz: np.ndarray
    recording_db: np.ndarray
    healthy_db: np.ndarray
    low_db: np.ndarray
    high_db: np.ndarray


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + np.float32(1e-30))


@dataclass(frozen=True, eq=False)
class HealthySpectra:
    """The known ``conditions`` are gathered into a few groups, each with a spectrum."""

    conditions: KnownConditions
    group_of_point: np.ndarray
    spectra_db: np.ndarray
    """Shaped ``(groups, 3, sensors, frequencies)``: the mean density, and its 5 and 95 % points."""
    segment: int
    """The length of Welch's segments."""

    @classmethod
    def learn(cls, healthy: Windows) -> Self:
        conditions, inputs = KnownConditions.learn(healthy.conditions), healthy.inputs
        group_of_point = _grouped(len(conditions.points))
        seen, groups = np.unique(group_of_point[conditions.nearest(healthy.conditions)], return_inverse=True)
        segment = min(_LONGEST_SEGMENT, inputs.window // 4)
        spectra = _by_group(welch(healthy.samples, segment=segment, sample_rate=inputs.sample_rate), groups)
        group_of_point = np.searchsorted(seen, group_of_point).clip(max=len(seen) - 1)
        return cls(conditions, group_of_point, decibels(spectra), segment)

    def extended(self, healthy: Windows) -> Self:
        """With more healthy windows. New conditions get groups after the old; under an old one, both are healthy."""
        conditions, count = self.conditions.extended(healthy.conditions), len(self.spectra_db)
        added_points = len(conditions.points) - len(self.group_of_point)
        group_of_point = np.append(self.group_of_point, count + _grouped(added_points))
        seen, groups = np.unique(group_of_point[conditions.nearest(healthy.conditions)], return_inverse=True)
        added, is_old = _by_group(self.density(healthy), groups), seen < count
        spectra = np.concatenate([10 ** (self.spectra_db / 10), added[~is_old]])
        both = np.array([spectra[seen[is_old]], added[is_old]])
        mean, low, high = both[:, :, 0].mean(axis=0), both[:, :, 1].min(axis=0), both[:, :, 2].max(axis=0)
        spectra[seen[is_old]] = np.stack([mean, low, high], axis=1)
        group_of_point = np.searchsorted(np.union1d(np.arange(count), seen), group_of_point).clip(max=len(spectra) - 1)
        return type(self)(conditions, group_of_point, decibels(spectra), self.segment)

    def groups(self, conditions: Conditions) -> np.ndarray:
        """The number of the group nearest to each window."""
        return self.group_of_point[self.conditions.nearest(conditions)]

    def density(self, windows: Windows) -> np.ndarray:
        """Of each window, at the frequencies of the healthy spectra."""
        return welch(windows.samples, segment=self.segment, sample_rate=windows.inputs.sample_rate)

    def expected_db(self, conditions: Conditions) -> np.ndarray:
        """The healthy density for each window, interpolated between the two nearest conditions."""
        means_db = self.spectra_db[:, 0]
        weights = self.conditions.weights(conditions) @ np.eye(len(means_db))[self.group_of_point]
        return np.tensordot(weights.astype(np.float32), means_db, 1)

    def compare(self, batches: Iterable[Windows], inputs: Inputs) -> Spectra | None:
        """The mean spectrum of these windows beside that of the conditions they ran under; None if there are none."""
        total, counts = np.zeros(self.spectra_db.shape[2:]), np.zeros(len(self.spectra_db))
        for batch in batches:
            total += self.density(batch).sum(axis=0)
            counts += np.bincount(self.groups(batch.conditions), minlength=len(counts))
        if not counts.any():
            return None
        healthy = decibels(np.tensordot(counts / counts.sum(), 10 ** (self.spectra_db / 10.0), 1))
        shares = np.linspace(0, 1, self.spectra_db.shape[-1])
        hidden = np.where(shares <= np.minimum(inputs.bands, _SHOWN_BAND)[:, None], 0, np.nan)
        spectra = (spectrum + hidden for spectrum in (decibels(total / counts.sum()), *healthy))
        return Spectra([sensor.name for sensor in inputs.sensors], shares * inputs.sample_rate / 2, *spectra)


def _grouped(count: int) -> np.ndarray:
    """The number of the group that each of so many points gets."""
    return np.arange(count) * min(count, _MOST_SPECTRA) // max(count, 1)


def _by_group(density: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For the windows of each group, their mean density with its 5 and 95 % points."""
    each = (density[rows] for rows in rows_by(groups))
    return np.array([[own.mean(axis=0), *np.quantile(own, [0.05, 0.95], axis=0)] for own in each], np.float32)
