"""The range in which each feature may lie at a speed or load that training did not have."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judder.windows.conditions import SPEEDS, Conditions
from judder.windows.windows import Windows


@dataclass(frozen=True, eq=False)
class Corridor:
    """Moves features to the nearest operating point, and keeps only as much of them as lies outside their corridor.

    The step from one point to the next has a trend, which is smooth across the bands, and departures from it, as where
    a tone comes and goes. The corridor follows the trend, between the points and beyond them. It is wider for a band
    that departs from the trend. Under the conditions of a point, features pass unchanged.
    """

    conditions: tuple[str, ...]
    centres: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """Shaped ``(points, conditions)``: each operating point, and the range that counts as the same."""
    levels: np.ndarray
    """Shaped ``(points, features)``: the mean at each point."""
    spectra: np.ndarray
    """For each feature a number, which the bands of one spectrum share. They lie side by side, in order."""
    smoothing: int = 9
    """A trend is the mean over this many neighbouring bands."""
    slack: float = 0.3
    """The change along a trend may be larger or smaller by this share."""
    margin: float = 1.5
    """The corridor is widened by this many times a band's usual departure from its trend."""
    furthest: float = 2.0
    """A trend is followed for at most this many times the gap over which it was seen."""
    slowest: float = 0.01
    """Levels go with the log of a speed, down to this share of the highest."""

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        values = self.values_of(windows.conditions)
        moved = self.is_new(values).nonzero()[0]
        if not len(moved):
            return x
        distinct, numbers = np.unique(values[moved], axis=0, return_inverse=True, equal_nan=False)
        level, low, high = np.array([self._around(value) for value in distinct])[numbers].swapaxes(0, 1)
        x = x.copy()
        x[moved] += level - x[moved].clip(low, high)
        return x

    def values_of(self, conditions: Conditions) -> np.ndarray:
        """Shaped ``(windows, conditions)``."""
        return np.array([conditions[name] for name in self.conditions]).T

    def is_new(self, values: np.ndarray) -> np.ndarray:
        """Which rows lie at no operating point. A condition that is not given may be any."""
        outside = (values[:, None] < self.low) | (values[:, None] > self.high)
        return np.all(np.any(outside, axis=2), axis=1)

    def _around(self, value: np.ndarray) -> np.ndarray:
        """The features of the nearest point, and the corridor's two edges."""
        offsets = np.nan_to_num(self._placed(value) - self._places)
        point = int(np.square(offsets).sum(axis=1).argmin())
        changes, variance = [], np.zeros(self.levels.shape[1])
        for axis in np.flatnonzero((value < self.low[point]) | (value > self.high[point])).tolist():
            offset = offsets[point, axis]
            ahead, behind = (self._next(point, axis, side * offset) for side in (1, -1))
            other = behind if ahead is None else ahead
            if other is None:
                continue
            gap = abs(self._places[other, axis] - self._places[point, axis])
            share, step = min(abs(offset) / gap, self.furthest), self.levels[other] - self.levels[point]
            along = share * self._trend(step)
            if ahead is None:
                # Beyond the last point, a trend may go on or level off.
                changes.append(np.outer([0, 1 + self.slack], -along))
            else:
                changes.append(np.outer([1 - self.slack, 1 + self.slack], along))
                # A tone leaves its band at once, so it may be as at the next point well before half way.
                changes.append(changes[-1] + min(np.sqrt(2 * share), 1) * self._departure(step))
            variance += share * gap * self._roughness[axis]
        level, margin = self.levels[point], self.margin * np.sqrt(variance)
        edges = level + np.vstack(changes or [np.zeros_like(level)])
        return np.array([level, edges.min(axis=0) - margin, edges.max(axis=0) + margin])

    def _next(self, point: int, axis: int, side: float) -> int | None:
        """The nearest point that lies above this one in a condition, or below it if ``side`` is negative."""
        centres = self.centres[:, axis]
        others = np.flatnonzero(centres > self.high[point, axis] if side > 0 else centres < self.low[point, axis])
        distances = np.square(self._places[others] - self._places[point]).sum(axis=1)
        return int(others[distances.argmin()]) if len(others) else None

    @cached_property
    def _roughness(self) -> np.ndarray:
        """Per condition and feature, the squared departure from the trend that a unit of distance brings."""
        roughness = np.zeros((len(self.conditions), self.levels.shape[1]))
        for axis in range(len(self.conditions)):
            pairs = [(point, self._next(point, axis, 1)) for point in range(len(self.levels))]
            squares = [
                np.square(self._departure(self.levels[other] - self.levels[point]))
                / (self._places[other, axis] - self._places[point, axis])
                for point, other in pairs
                if other is not None
            ]
            if squares:
                # Few steps tell little of one band, so its neighbours count as much as it does.
                own = np.mean(squares, axis=0)
                roughness[axis] = (own + self._trend(own)) / 2
        return roughness

    def _departure(self, step: np.ndarray) -> np.ndarray:
        return step - self._trend(step)

    def _trend(self, values: np.ndarray) -> np.ndarray:
        """The moving mean within each spectrum."""
        first, last = self._neighbouring_bands
        sums = np.append(0, values.cumsum(dtype=float))
        return (sums[last] - sums[first]) / (last - first)

    @cached_property
    def _neighbouring_bands(self) -> tuple[np.ndarray, np.ndarray]:
        columns, half = np.arange(len(self.spectra)), self.smoothing // 2
        start, stop = (np.searchsorted(self.spectra, self.spectra, side) for side in ("left", "right"))
        return np.maximum(columns - half, start), np.minimum(columns + half + 1, stop)

    @cached_property
    def _places(self) -> np.ndarray:
        return self._placed(self.centres)

    def _placed(self, values: np.ndarray) -> np.ndarray:
        """On axes over which the operating points span 1."""
        return self._on_scale(values) / np.ptp(self._on_scale(self.centres), axis=0)

    def _on_scale(self, values: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(values, self.slowest * np.abs(self.centres).max(axis=0)))
        return np.where(np.isin(self.conditions, SPEEDS), logs, values)
