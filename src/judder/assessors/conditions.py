"""The operating conditions that a baseline covers, and how far a window lies from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from judder.windows.conditions import Conditions, tolerance_of

NUMBERS = ("rpm", "velocity", "direction", "load", "temperature")
NAMES = ("program", "asset")
_MOST_POINTS = 512


class Departure(NamedTuple):
    """How far each window's ``condition`` lies from training, which is NaN if it is not given."""

    condition: str
    distance: np.ndarray
    side: np.ndarray
    """-1 below the range of training, 1 above it, and 0 within it."""
    tolerances: np.ndarray
    """The distance, in units of the largest that still counts as the same."""


@dataclass(frozen=True, eq=False)
class KnownConditions:
    """``points`` has a row for each condition seen in training, and a column for each of ``numbers``."""

    numbers: tuple[str, ...]
    points: np.ndarray
    tolerances: np.ndarray
    names: Mapping[str, tuple[str, ...]]

    @classmethod
    def learn(cls, conditions: Conditions) -> Self:
        """A condition counts if it is known for most windows. One asset alone is no condition."""
        numbers = tuple(name for name in NUMBERS if np.isfinite(conditions[name]).mean() > 0.5)
        stated = [name for name in NAMES if (conditions[name] != "").mean() > 0.5]
        names = {name: tuple(filter(None, np.unique(conditions[name]).tolist())) for name in stated}
        if len(names.get("asset", ())) == 1:
            del names["asset"]
        return cls(numbers, *_points(_matrix(conditions, numbers), numbers), names)

    def extended(self, conditions: Conditions) -> Self:
        """With the points and names that these windows add, after the old ones."""
        values, nearest = _matrix(conditions, self.numbers), self.nearest(conditions)
        values = np.where(np.isnan(values), self.points[nearest], values)
        new = (np.abs(values - self.points[nearest]) > self.tolerances[nearest]).any(axis=1)
        names = {name: tuple(sorted({*known, *conditions[name].tolist()} - {""})) for name, known in self.names.items()}
        if not new.any():
            return replace(self, names=names)
        points, tolerances = _points(values[new], self.numbers)
        points, tolerances = np.vstack([self.points, points]), np.vstack([self.tolerances, tolerances])
        return replace(self, points=points, tolerances=tolerances, names=names)

    def nearest(self, conditions: Conditions) -> np.ndarray:
        """The number of the point nearest to each window."""
        if len(self.points) == 1:
            return np.zeros(len(conditions), int)
        return self._squared_steps(conditions).argmin(axis=1)

    def possible(self, conditions: Conditions) -> np.ndarray | None:
        """Shaped ``(windows, points)``: where each window may have run; None if that is just its nearest point.

        It may be any of several where a condition that varied in training is not given.
        """
        if len(self.points) == 1:
            return None
        varied = np.ptp(self.points, axis=0) > self.tolerances.max(axis=0)
        not_given = np.isnan(_matrix(conditions, self.numbers)[:, varied]).any(axis=1)
        if not not_given.any():
            return None
        squares = self._squared_steps(conditions)
        possible = not_given[:, None] & (squares <= squares.min(axis=1, keepdims=True) + 1)
        possible[np.arange(len(squares)), squares.argmin(axis=1)] = True
        return possible

    def weights(self, conditions: Conditions) -> np.ndarray:
        """Shaped ``(windows, points)``, for interpolating between the two nearest points."""
        squares = self._squared_steps(conditions)
        closeness = (squares <= np.sort(squares)[:, :2].max(axis=1, keepdims=True)) / np.sqrt(squares + 1e-6)
        return closeness / closeness.sum(axis=1, keepdims=True)

    def opposite(self, conditions: Conditions, nearest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest point on each window's other side, and the share of the way to it; 0 if there is none."""
        steps, rows = self._steps(conditions), np.arange(len(conditions))
        distances = np.linalg.norm(steps, axis=2)
        beyond = np.where(np.einsum("wpc,wc->wp", steps, steps[rows, nearest]) < 0, distances, np.inf)
        return beyond.argmin(axis=1), distances[rows, nearest] / (distances[rows, nearest] + beyond.min(axis=1))

    def _steps(self, conditions: Conditions) -> np.ndarray:
        """From each point to each window, in tolerances; 0 for a condition that is not given."""
        steps = (_matrix(conditions, self.numbers)[:, None] - self.points) / self.tolerances.max(axis=0)
        return np.where(np.isnan(steps), 0, steps)

    def _squared_steps(self, conditions: Conditions) -> np.ndarray:
        return np.square(self._steps(conditions)).sum(axis=2)

    def strata(self, conditions: Conditions, groups: list[np.ndarray]) -> np.ndarray:
        """A number for each window, shared by those ``groups`` of windows that ran under the same conditions."""
        values, strata = _matrix(conditions, self.numbers), np.empty(len(conditions), int)
        # A stroke's direction and speed change within a recording, so its usual size is what is compared.
        usual = np.array([np.quantile(np.abs(values[rows]), 0.75, axis=0) for rows in groups])
        usual[np.array([(values[rows] < 0).all(axis=0) for rows in groups])] *= -1
        tolerance = self.tolerances.max(axis=0)
        firsts: list[tuple[np.ndarray, list[str]]] = []
        for rows, value in zip(groups, usual, strict=True):
            names = [conditions[name][rows[0]] for name in self.names]
            for number, (first_value, first_names) in enumerate(firsts):
                if first_names == names and np.allclose(first_value, value, rtol=0, atol=tolerance, equal_nan=True):
                    strata[rows] = number
                    break
            else:
                strata[rows] = len(firsts)
                firsts.append((value, names))
        return strata

    def departures(self, conditions: Conditions) -> list[Departure]:
        """Empty if every window is under conditions of training."""
        values, nearest = _matrix(conditions, self.numbers), self.nearest(conditions)
        tolerances, distances = self.tolerances.take(nearest, 0), np.abs(values - self.points.take(nearest, 0))
        distances[distances <= tolerances] = 0
        found = []
        if distances.any():
            below, above = values < self.points.min(axis=0) - tolerances, values > self.points.max(axis=0) + tolerances
            sides = above.astype(int) - below
            found = list(map(Departure, self.numbers, distances.T, sides.T, (distances / tolerances).T))
        for name, known in self.names.items():
            if not set(known).issuperset(conditions[name].tolist()):
                given, new = conditions[name] != "", ~np.isin(conditions[name], known)
                # Another asset of a fleet lies among those seen; another program may do anything.
                distance, beyond = np.where(given, new, np.nan), given & new & (name != "asset")
                found.append(Departure(name, distance, beyond.astype(int), distance))
        return found


def _points(values: np.ndarray, numbers: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Some of the rows that stand for them all, and their tolerances."""
    if numbers:
        values = np.where(np.isnan(values), np.nanquantile(values, 0.5, axis=0, method="lower"), values)
    tolerances = np.array([tolerance_of(*pair) for pair in zip(numbers, values.T, strict=True)]).T.reshape(values.shape)
    chosen: list[int] = []
    left = np.ones(len(values), bool)
    while left.any() and len(chosen) < _MOST_POINTS:
        first = int(left.argmax())
        chosen.append(first)
        left &= (np.abs(values - values[first]) > tolerances[first] / 2).any(axis=1)
    chosen += [int(row) for rows in (values.argmin(axis=0), values.argmax(axis=0)) for row in rows]
    distinct = np.array(chosen)[np.unique(values[chosen], axis=0, return_index=True)[1]]
    return values[distinct], tolerances[distinct]


def _matrix(conditions: Conditions, names: tuple[str, ...]) -> np.ndarray:
    """Shaped ``(windows, names)``."""
    return np.array([getattr(conditions, name) for name in names], float).reshape(len(names), len(conditions)).T
