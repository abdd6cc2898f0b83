"""Learning how the default detector's features move with speed and load."""

from dataclasses import replace

import numpy as np

from judder.methods.detectors.neighbourhood import Feature
from judder.methods.features.heads import Head
from judder.scorers import Scorer, Step
from judder.scorers.corridor import Corridor
from judder.windows.conditions import Conditions, tolerance_of
from judder.windows.splits import rows_by

_CONDITIONS = ("rpm", "velocity", "load")
_MOST_STEPS = 16
"""A condition that varies freely is cut into at most this many steps."""


class CorridorHead:
    """Puts a corridor before another head, if the speed or the load varied among the windows that are learned."""

    def __init__(self, head: Head, views: list[list[Feature]], conditions: Conditions) -> None:
        self._head, self._views, self._conditions = head, views, conditions

    def fit(self, x: np.ndarray, weights: np.ndarray) -> Step:
        rows, step = np.flatnonzero(weights), self._head.fit(x, weights)
        corridor = fit_corridor(x[rows], self._conditions.take(rows), _spectra(self._views, x.shape[1]))
        return Scorer((corridor, step)) if corridor else step


def fit_corridor(x: np.ndarray, conditions: Conditions, spectra: np.ndarray) -> Corridor | None:
    """None if no speed or load varied. A condition counts if it is known for most windows."""
    names = [name for name in _CONDITIONS if np.isfinite(conditions[name]).mean() > 0.5]
    given = np.ones(len(x), bool)
    for name in names:
        given &= np.isfinite(conditions[name])
    conditions = conditions.take(given)
    varied = tuple(name for name in names if given.any() and _steps(name, conditions[name]).any())
    return Corridor(varied, *_points(x[given], conditions, varied), spectra) if varied else None


def with_operating_points(corridor: Corridor, x: np.ndarray, conditions: Conditions) -> Corridor:
    """With the points that these windows add."""
    values = corridor.values_of(conditions)
    new = corridor.is_new(values) & np.isfinite(values).all(axis=1)
    if not new.any():
        return corridor
    old = corridor.centres, corridor.low, corridor.high, corridor.levels
    added = _points(x[new], conditions.take(new), corridor.conditions)
    centres, low, high, levels = map(np.vstack, zip(old, added, strict=True))
    return replace(corridor, centres=centres, low=low, high=high, levels=levels)


def _points(
    x: np.ndarray, conditions: Conditions, names: tuple[str, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each operating point's centre, its lowest and highest conditions, and its mean features."""
    values = np.column_stack([conditions[name] for name in names])
    tolerances = np.column_stack([tolerance_of(name, conditions[name]) for name in names])
    steps = np.column_stack([_steps(name, conditions[name]) for name in names])
    points = rows_by(np.unique(steps, axis=0, return_inverse=True)[1])
    return (
        np.array([values[rows].mean(axis=0) for rows in points]),
        np.array([(values - tolerances)[rows].min(axis=0) for rows in points]),
        np.array([(values + tolerances)[rows].max(axis=0) for rows in points]),
        np.array([x[rows].mean(axis=0) for rows in points]),
    )


def _steps(name: str, values: np.ndarray) -> np.ndarray:
    """Numbers the values from 0 up, so that those which count as the same share a number."""
    widths, steps = np.maximum(tolerance_of(name, values), np.ptp(values) / _MOST_STEPS), np.zeros(len(values), int)
    above = np.ones(len(values), bool)
    while above.any():
        first = np.flatnonzero(above)[values[above].argmin()]
        above = values > values[first] + widths[first]
        steps += above
    return steps


def _spectra(views: list[list[Feature]], width: int) -> np.ndarray:
    """Numbers the columns. Levels that lie side by side in one view are one spectrum, and any other is alone."""
    view_of = np.full(width, -1)
    for number, view in enumerate(views):
        view_of[[feature.column for feature in view if feature.is_level]] = number
    return np.cumsum((view_of < 0) | (view_of != np.append(-1, view_of[:-1]))) - 1
