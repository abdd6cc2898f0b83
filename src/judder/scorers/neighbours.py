"""Steps that measure how far features lie from the healthy ones."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from judder.scorers.base import Context

if TYPE_CHECKING:
    from judder.scorers.graph import Value

_BATCH = 256


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    """Each row's ``count`` smallest columns, spoiling ``values``. For a few, this is far quicker than a partition."""
    rows, found = np.arange(len(values)), np.empty((len(values), count), np.intp)
    for columns in found.T:
        columns[:] = values.argmin(axis=1)
        values[rows, columns] = np.inf
    return found


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The mean squared difference from the ``count`` nearest ``points``, split into parts that add up to it.

    The ``features`` are centred and multiplied by ``metric`` first; one that is NaN is taken to lie at the centre.
    ``parts`` is ``(features, parts)``, and a difference upwards counts ``rise`` times as much as one downwards. The
    result is divided by those points' mean ``sparseness``, so that steady and turbulent running share one limit.
    """

    features: np.ndarray
    centre: np.ndarray
    metric: np.ndarray
    points: np.ndarray
    sparseness: np.ndarray
    count: int
    rise: float
    parts: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        halves = np.vecdot(self.points, self.points) / 2
        found = []
        for start in range(0, len(x), _BATCH):
            centred = x[start : start + _BATCH, self.features] - self.centre
            points = np.where(np.isnan(centred), 0, centred) @ self.metric
            nearest = _smallest(halves - points @ self.points.T, self.count)
            differences = points[:, None] - self.points[nearest]
            squares = np.square(np.maximum(differences * self.rise, -differences)).sum(axis=1)
            found.append(squares @ self.parts / self.sparseness[nearest].sum(axis=1, keepdims=True))
        return np.concatenate(found)

    def onnx(self, x: "Value") -> "Value":
        points = (x.take(self.features) - self.centre).without_nan(0) @ self.metric
        nearest = points.squared_distances(self.points).smallest(self.count)
        differences = points.reshape(1, -1) - x.like(self.points).take(nearest, axis=0)
        squares = (differences * self.rise).maximum(differences * -1).square().reduce("Sum", 1).reshape(-1)
        return squares @ self.parts / x.like(self.sparseness).take(nearest, axis=0).reduce("Sum")


@dataclass(frozen=True, eq=False)
class Blend:
    """The product of several distances, each to its power, shared out in the proportions of the first one's parts.

    The input has the first distance's parts, then one column for each other distance.
    """

    powers: tuple[float, ...]

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        parts, others = np.hsplit(x.astype(float) + 1e-12, [x.shape[1] - len(self.powers) + 1])
        first = parts.sum(axis=1, keepdims=True)
        return parts / first * np.prod(np.hstack([first, others]) ** self.powers, axis=1, keepdims=True)

    def onnx(self, x: "Value") -> "Value":
        count, distances = x.shape[0] - len(self.powers) + 1, x.astype(float) + 1e-12
        parts = distances.part(0, count)
        first = parts.reduce("Sum")
        logs = first.beside(distances.part(count, x.shape[0])).log()
        return parts / first * (logs * self.powers).reduce("Sum").op("Exp")
