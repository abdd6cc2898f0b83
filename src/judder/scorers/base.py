"""A scorer is a list of steps; a step is a frozen dataclass that maps one array to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np

if TYPE_CHECKING:
    from judder.scorers.graph import Value

ORDER = "order:"
"""Starts the name of a column that holds the order of one of the machine's faults."""


@dataclass(frozen=True)
class Context:
    """What is known about a batch of windows beside their samples. Every field may be left out."""

    sample_rate: float = 1.0
    kinds: tuple[str, ...] = ()
    """The kind of sensor behind each channel."""
    bands: tuple[float, ...] = ()
    """The share of the band from 0 to half the sample rate that each channel can be trusted in."""
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    """One value per window: ``recording``, ``asset``, ``start_s``, conditions such as ``rpm``, and fault orders."""

    def take(self, rows: np.ndarray | slice) -> Self:
        """The context of some of the windows."""
        return replace(self, columns={name: values[rows] for name, values in self.columns.items()})

    def branches(self, n_channels: int) -> dict[str, list[int]]:
        """The channels of each kind of sensor, in order of first appearance."""
        kinds = self.kinds or ("vibration",) * n_channels
        return {kind: [i for i, other in enumerate(kinds) if other == kind] for kind in kinds}


class Step(Protocol):
    """Fields hold numbers, text, bytes, arrays, tuples or other steps. Each window's result depends on it alone.

    A step that can be exported also has ``onnx(x)``, which writes the same computation into the graph of ``x``.
    """

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Scorer:
    """Steps run in order, starting from float32 windows shaped ``(windows, channels, samples)``.

    A detector's scorer ends in ``(windows, parts)``. The parts are not negative and add up to the anomaly score: one
    for each kind of sensor, or a single one if the method cannot tell them apart. A classifier's ends in
    ``(windows, classes)`` probabilities, to which it may append one column: how unlike its nearest class a window is.
    """

    steps: tuple[Step, ...]

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        for step in self.steps:
            x = step(x, context)
        return x

    def onnx(self, x: "Value") -> "Value":
        for step in self.steps:
            x = x.through(step)
        return x


@dataclass(frozen=True, eq=False)
class Joined:
    """Several steps run on the same input, with their ``(windows, k)`` results side by side."""

    steps: tuple[Step, ...]

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return np.concatenate([step(x, context) for step in self.steps], axis=1)

    def onnx(self, x: "Value") -> "Value":
        first, *others = map(x.through, self.steps)
        return first.beside(*others)


@dataclass(frozen=True, eq=False)
class Pick:
    """Keep some channels, or some features."""

    indices: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        return x if self.indices.tolist() == list(range(x.shape[1])) else x[:, self.indices]

    def onnx(self, x: "Value") -> "Value":
        return x.take(self.indices, axis=1)
