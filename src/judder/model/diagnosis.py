"""A fitted classifier, and when its word is taken."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from judder.scorers import Context, Scorer

CONFIDENT = 0.8
"""The least probability at which a fault is named."""


class Opinion(NamedTuple):
    probabilities: np.ndarray
    fault: np.ndarray
    """The likeliest label if it is a fault, is confident and the window resembles it; otherwise ``unknown``."""
    certain: np.ndarray
    """Whether that is surer than for any held-out healthy window, and so raises an alarm by itself."""


def tempered(probabilities: np.ndarray, temperature: float) -> np.ndarray:
    odds = np.maximum(probabilities, np.finfo(float).tiny) ** (1 / temperature)
    return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """``temperature``, ``most_unlike`` and ``certainty`` were set on held-out windows."""

    method: str
    parameters: Mapping[str, Any]
    scorer: Scorer
    labels: tuple[str, ...]
    healthy: str | None
    temperature: float
    most_unlike: float
    certainty: float
    held_out_accuracy: float

    def __call__(self, windows: np.ndarray, context: Context) -> Opinion:
        output = self.scorer(windows, context)
        probabilities = tempered(output[:, : len(self.labels)], self.temperature)
        label, confidence = np.array(self.labels, object)[probabilities.argmax(axis=1)], probabilities.max(axis=1)
        resembles = (output[:, len(self.labels) :] <= self.most_unlike).all(axis=1)
        named = (label != self.healthy) & (confidence >= CONFIDENT) & resembles
        return Opinion(probabilities, np.where(named, label, "unknown"), named & (confidence > self.certainty))
