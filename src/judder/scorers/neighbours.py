"""Steps that measure how far features lie from the healthy ones."""

from dataclasses import dataclass

import numpy as np

from judder.scorers.base import Context

_BATCH = 256


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The mean squared difference from the ``count`` nearest ``points``, split into parts that add up to it.

    Features are centred and multiplied by ``metric`` first. ``parts`` is ``(features, parts)``, and a difference
    upwards counts ``rise`` times as much as one downwards. A feature that is NaN is taken to lie at the centre.
    """

    centre: np.ndarray
    metric: np.ndarray
    points: np.ndarray
    count: int
    rise: float
    parts: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        halves = np.vecdot(self.points, self.points) / 2
        found = []
        for start in range(0, len(x), _BATCH):
            centred = x[start : start + _BATCH] - self.centre
            points = np.where(np.isnan(centred), 0, centred) @ self.metric
            nearest = np.argpartition(halves - points @ self.points.T, self.count - 1, axis=1)[:, : self.count]
            differences = points[:, None] - self.points[nearest]
            found.append(np.square(np.maximum(differences * self.rise, -differences)).mean(axis=1) @ self.parts)
        return np.concatenate(found)


@dataclass(frozen=True, eq=False)
class Blend:
    """``a ** power * b ** last_power``, where ``b`` is the last column and ``a`` the sum of the others.

    The result is shared out among those others in their own proportions.
    """

    power: float
    last_power: float

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        parts, last = np.hsplit(x.astype(float) + 1e-12, [-1])
        return parts * parts.sum(axis=1, keepdims=True) ** (self.power - 1) * last**self.last_power
