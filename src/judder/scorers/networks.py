"""Steps that run a trained network and read its output."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from judder.scorers.base import Context
from judder.workers.threads import map_ahead

if TYPE_CHECKING:
    from judder.scorers.graph import Value

_BATCH_VALUES = 1 << 14


@lru_cache(maxsize=8)
def session(graph: bytes) -> Any:
    """Sessions live outside the steps because they can be neither pickled nor saved."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Whole batches run on Judder's threads. ONNX Runtime's own would wait on each other at every layer.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


@dataclass(frozen=True, eq=False)
class Network:
    """An ONNX graph from ``(windows, channels, rows, columns)`` to ``(windows, features)``."""

    graph: bytes

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        runner = session(self.graph)
        # Inner layers are some hundred times the size of the input, so few windows go in at once.
        batch = max(8, _BATCH_VALUES // int(np.prod(x.shape[1:])))
        batches = (np.ascontiguousarray(x[i : i + batch], np.float32) for i in range(0, len(x), batch))
        outputs = list(map_ahead(lambda values: runner.run(None, {"x": values})[0], batches))
        return np.concatenate(outputs) if outputs else np.empty((0, runner.get_outputs()[0].shape[1]), np.float32)

    def onnx(self, x: "Value") -> "Value":
        return x.graph.inline(self.graph, x.astype(np.float32))


@dataclass(frozen=True, eq=False)
class Softmax:
    """Class probabilities from a linear layer."""

    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        logits = x.astype(np.float64) @ self.weights + self.bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def onnx(self, x: "Value") -> "Value":
        return (x.astype(float) @ self.weights + self.bias).op("Softmax")


@dataclass(frozen=True, eq=False)
class NearestCentre:
    """The squared distance to the nearest of ``centres``, once both are multiplied by ``metric``."""

    centres: np.ndarray
    metric: np.ndarray

    def __call__(self, x: np.ndarray, context: Context) -> np.ndarray:
        points = x.astype(np.float64) @ self.metric
        distances = [np.square(points - centre).sum(axis=1) for centre in self.centres @ self.metric]
        return np.min(distances, axis=0)[:, None]

    def onnx(self, x: "Value") -> "Value":
        points = (x.astype(float) @ self.metric).reshape(1, -1)
        return (points - self.centres @ self.metric).square().reduce("Sum").reduce("Min", 1).reshape(1)
