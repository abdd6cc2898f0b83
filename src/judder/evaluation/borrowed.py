"""Any scikit-learn or PyOD estimator as a method, so that it is split, calibrated and judged like Judder's own."""

from typing import Any

import numpy as np
from sklearn.base import clone

from judder.methods.base import Classifier, Detector
from judder.scorers import Context, Scorer


def _fit_copy(estimator: Any, windows: np.ndarray, *labels: np.ndarray) -> tuple[Any, tuple[int, ...]]:
    """The fitted copy, and the shape in which it takes a window: whole, or flat if it refuses three dimensions."""
    try:
        return clone(estimator).fit(windows, *labels), windows.shape[1:]
    except ValueError as error:
        if "dim 3" not in str(error):
            raise
    return clone(estimator).fit(windows.reshape(len(windows), -1), *labels), (windows[0].size,)


class BorrowedDetector(Detector):
    """scikit-learn's ``score_samples`` is higher for normal data. Without it, ``decision_function`` is PyOD's."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fit(self, windows: np.ndarray, context: Context) -> Scorer:
        fitted, shape = _fit_copy(self.estimator, windows)

        def anomaly(x: np.ndarray) -> np.ndarray:
            x = x.reshape(-1, *shape)
            return -fitted.score_samples(x) if hasattr(fitted, "score_samples") else fitted.decision_function(x)

        usual = anomaly(windows).astype(float)
        centre, scale = np.median(usual), 3 * usual.std() or 1.0
        # A limit needs positive scores. This keeps their order, and grows in proportion to those that are large.
        return Scorer((lambda x, context: np.exp(np.arcsinh((anomaly(x) - centre) / scale))[:, None],))


class BorrowedClassifier(Classifier):
    """One without ``predict_proba`` is taken to be sure of every label."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fit(self, windows: np.ndarray, codes: np.ndarray, context: Context) -> Scorer:
        fitted, shape = _fit_copy(self.estimator, windows, codes)

        def probabilities(x: np.ndarray, context: Context) -> np.ndarray:
            x = x.reshape(-1, *shape)
            if hasattr(fitted, "predict_proba"):
                return fitted.predict_proba(x).astype(float)
            return np.eye(codes.max() + 1)[fitted.predict(x)]

        return Scorer((probabilities,))
