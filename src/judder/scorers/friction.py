"""The rise in a reversing drive's friction, from the current that it draws while it cruises."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from judder.scorers.features import Measure
from judder.windows.windows import Windows

if TYPE_CHECKING:
    from judder.scorers.graph import Value


def part_means(current: np.ndarray, parts: int) -> np.ndarray:
    """The mean of each of so many equal parts of ``(windows, samples)``. A shorter tail is left out."""
    length = current.shape[1] // parts
    return current[:, : parts * length].reshape(len(current), parts, length).mean(axis=2, dtype=float)


@dataclass(frozen=True, eq=False)
class FrictionRise(Measure):
    """A window's rise in friction, from 0 to ``most``. It takes two channels: a current and a temperature.

    Friction opposes the motion, so it moves the currents of the two directions apart. Each of the healthy ``levels``
    has its ``frictions``, the current that friction takes there, which is negative for the lower one of a pair.
    """

    levels: np.ndarray
    frictions: np.ndarray
    slack: float
    """The share of the friction by which healthy currents scatter. A rise counts from there."""
    coldest: float
    """Cold oil stiffens a drive, so below this temperature no rise counts."""
    parts: int = 8
    reach: float = 1 / 3
    """A current that is further from every level than this share of the friction belongs to a ramp or another load."""
    full_rise: float = 0.04
    """The share of the friction, beyond the slack, that gives ``most``."""
    most: float = 0.8
    """An unstated change of load can look the same, so the rise alone leaves a score short of its limit."""

    def reduce(self, transformed: np.ndarray, windows: Windows) -> list[np.ndarray]:
        rises = (part_means(transformed[:, 0], self.parts)[..., None] - self.levels) / self.frictions
        nearest = np.take_along_axis(rises, np.abs(rises).argmin(axis=2, keepdims=True), axis=2)[..., 0]
        # The least of the parts, since the current also passes through these levels on its way to others.
        least = np.where(np.abs(nearest) < self.reach, nearest, 1).min(axis=1)
        counts = (least < 1) & (transformed[:, 1].mean(axis=1) >= self.coldest)
        rise = np.where(counts, (least - self.slack) / self.full_rise, 0).clip(0, 1)
        return [(self.most * rise).astype(np.float32)]

    def onnx(self, x: "Value") -> "Value":
        length = x.shape[1] // self.parts
        current = x.take(0, axis=1).astype(float).part(0, self.parts * length).reshape(self.parts, length)
        rises = (current.reduce("Mean") - self.levels) / self.frictions
        nearest = rises.op("GatherElements", rises.op("Abs").smallest(1), axis=2).reshape(-1)
        least = nearest.where(nearest.op("Abs").op("GreaterOrEqual", np.float64(self.reach)), 1).reduce("Min")
        is_cold = x.take(1, axis=1).reduce("Mean").op("Less", np.float32(self.coldest))
        rise = ((least - self.slack) / self.full_rise).where(least.op("GreaterOrEqual", np.float64(1)), 0)
        return rise.where(is_cold, 0).maximum(0).minimum(1) * self.most
