"""Steps that measure how far features lie from the healthy ones."""

from dataclasses import dataclass

import numpy as np

from judder.scorers.base import Context

_BATCH = 256


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The mean squared difference from the ``count`` nearest ``points``, split into parts that add up to it.

    The ``features`` are centred and multiplied by ``metric`` first. ``parts`` is ``(features, parts)``, and a
    difference upwards counts ``rise`` times as much as one downwards. A feature that is NaN is taken to lie at the centre.
    The result is divided by those points' mean ``sparseness``, so that steady and turbulent running share one limit.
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
            nearest = np.argpartition(halves - points @ self.points.T, self.count - 1, axis=1)[:, : self.count]
            differences = points[:, None] - self.points[nearest]
            squares = np.square(np.maximum(differences * self.rise, -differences)).sum(axis=1)
            found.append(squares @ self.parts / self.sparseness[nearest].sum(axis=1, keepdims=True))
        return np.concatenate(found)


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
