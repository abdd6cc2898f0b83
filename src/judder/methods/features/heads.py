"""Methods in two parts: features, in which nothing but units is learned, and a head that is fitted on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from judder.methods.base import Method
from judder.scorers import Scorer, Step
from judder.scorers.features import Features
from judder.windows.splits import Fold
from judder.windows.windows import Windows


class Head(Protocol):
    """Made for one set of windows. It is first fitted on all of them, and then on any part."""

    def fit(self, x: np.ndarray, weights: np.ndarray) -> Step:
        """The step from features to a scorer's output. A window's weight is 1 to learn it, or 0 to leave it out."""


class FeatureMethod(Method):
    """The features are computed once, and each fold fits only the head."""

    refit_per_fold = True

    def lay_out(self, windows: Windows, y: np.ndarray | None) -> tuple[Features, Head]:
        raise NotImplementedError

    def _completed(self, head: Head, windows: Windows) -> Head:
        """The head with anything that needs the windows' operating conditions as well as their features."""
        return head

    def cross_fit(self, windows: Windows, y: np.ndarray | None, folds: Sequence[Fold]) -> list[np.ndarray]:
        features, head = self.lay_out(windows, y)
        x, head = features(windows.samples, windows), self._completed(head, windows)
        self.shape_, self.scorer_ = windows.samples.shape[1:], Scorer((features, head.fit(x, np.ones(len(x)))))
        bare = replace(windows, samples=windows.samples[..., :0])
        return [head.fit(x, np.bincount(train, minlength=len(x)))(x[test], bare.take(test)) for train, test in folds]
