"""The default detector: the distance to the nearest healthy windows, in spectrum and in burstiness."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from judder.data.splits import Fold
from judder.methods.base import Detector
from judder.methods.features import Features, sensor_groups
from judder.methods.parameters import check_counts
from judder.scorers import Context, Scorer, Step
from judder.scorers.base import Joined, Pick
from judder.scorers.kernel import squared_distances
from judder.scorers.neighbours import Blend, Neighbours

_RISE = 1.5
_GAIN_ALLOWANCE = 5.0
_BURST_POWER = 0.4
_MOST_POINTS = 1024


class _Columns(NamedTuple):
    """Feature numbers: the spectrum's and the means', their kinds of sensor, which are log levels, and the bursts'."""

    main: np.ndarray
    kinds: np.ndarray
    is_level: np.ndarray
    bursts: np.ndarray


class AutoDetector(Detector):
    """Compares ``bands`` log-spaced levels a channel, and their burstiness, with the nearest ``neighbours``.

    Distances are whitened, so changes that healthy windows show among themselves (speed, load, gain) count for
    little, and a rise counts for more than a fall. Slow channels add their mean.
    """

    cheap = True

    def __init__(self, *, bands: int = 24, neighbours: int = 5) -> None:
        self.bands = bands
        self.neighbours = neighbours

    def _fit(self, windows: np.ndarray, context: Context) -> Scorer:
        features, columns = self._lay_out(windows, context)
        return Scorer((features, self._head(features(windows, context), columns)))

    def cross_fit(
        self, X: np.ndarray, y: np.ndarray | None, folds: Sequence[Fold], context: Context
    ) -> list[np.ndarray]:
        """Features are computed once, since nothing in them but their units is learned."""
        features, columns = self._lay_out(X, context)
        x = features(X, context)
        self.shape_, self.scorer_ = X.shape[1:], Scorer((features, self._head(x, columns)))
        return [self._head(x[train], columns)(x[test], context.take(test)) for train, test in folds]

    def _lay_out(self, windows: np.ndarray, context: Context) -> tuple[Step, _Columns]:
        check_counts(self, bands=2, neighbours=1)
        features, kinds = Features(context), list(context.branches(windows.shape[1]))
        main: list[tuple[int, int, bool]] = []
        bursts: list[int] = []
        for sensors in sensor_groups(windows, context):
            kind = kinds.index(sensors.kind)
            if sensors.has_spectrum:
                main += [(column, kind, True) for column in features.add(sensors, sensors.levels((self.bands, 0.002)))]
                bursts += np.split(features.add(sensors, sensors.bursts(12)), 2)[0].tolist()
            if not (sensors.shaken and sensors.has_spectrum):
                main += [(column, kind, False) for column in features.add(sensors, sensors.mean())]
        return features.step, _Columns(*map(np.array, zip(*main, strict=True)), np.array(bursts, int))

    def _head(self, x: np.ndarray, columns: _Columns) -> Step:
        x = x[np.linspace(0, len(x) - 1, min(len(x), _MOST_POINTS)).astype(int)]
        parts = np.eye(columns.kinds.max() + 1)[columns.kinds]
        main = Scorer((Pick(columns.main), self._neighbours(x[:, columns.main], parts, columns.is_level)))
        # With no bursts to measure, the main distance stands in for theirs.
        others = columns.bursts if len(columns.bursts) else columns.main
        single = np.ones((len(others), 1))
        bursts = Scorer((Pick(others), self._neighbours(x[:, others], single, np.zeros(len(others), bool))))
        return Scorer((Joined((main, bursts)), Blend(0.5, _BURST_POWER / 2)))

    def _neighbours(self, x: np.ndarray, parts: np.ndarray, is_level: np.ndarray) -> Neighbours:
        centre = x.mean(axis=0)
        x = x - centre
        distances = squared_distances(x, x)
        # The very nearest windows may overlap this one, and would understate its noise.
        rank = min(len(x) - 1, max(3, min(16, len(x) // 12)))
        noise = np.mean(np.square(x - x[np.argpartition(distances, rank, axis=1)[:, rank]], dtype=float), axis=0) / 2
        scale = np.sqrt(noise + 0.1 * noise.mean() + 1e-4)
        covariance = (x / scale).T @ (x / scale) / len(x)
        usual = max(np.trace(covariance) / len(covariance), 1.0)
        for gain in (parts * (is_level / scale)[:, None]).T:
            covariance += _GAIN_ALLOWANCE * usual * np.outer(gain, gain) / (gain @ gain or 1)
        variances, axes = np.linalg.eigh(covariance)
        # Whitening that turns back to the features' own axes, so that rise and fall keep their meaning.
        metric = ((axes * np.sqrt(usual / (variances + usual))) @ axes.T / scale[:, None]).astype(np.float32)
        # Each kind of sensor weighs by the root of its number of features, so a lone thermometer is still heard.
        weights = parts / np.sqrt(parts.sum(axis=0))
        weights = (weights / weights.sum()).astype(np.float32)
        return Neighbours(centre, metric, x @ metric, min(self.neighbours, len(x)), _RISE, weights)
