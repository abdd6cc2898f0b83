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
_GAIN_ALLOWANCE = 10.0
_BURST_POWER = 0.4
_SHAFT_WEIGHT = 3.0
_LEAST_NOISE = 0.1
"""In log power (0.4 dB). However steady a band is, a smaller change than this is harmless."""
_MOST_POINTS = 1024


class _Columns(NamedTuple):
    """``main`` and ``bursts`` are feature numbers. Each main one has a kind of sensor and a weight, and may be a level."""

    main: np.ndarray
    kinds: np.ndarray
    weights: np.ndarray
    is_level: np.ndarray
    bursts: np.ndarray


class AutoDetector(Detector):
    """Compares ``bands`` log-spaced levels a channel, and their burstiness, with the nearest ``neighbours``.

    Distances are whitened, so changes that healthy windows show among themselves (speed, load, gain) count for
    little, and a rise counts for more than a fall. The shaft's own line is added where the speed is known, and the mean
    of slow channels.
    """

    cheap = True
    widest_move = 12.0

    def __init__(self, *, bands: int = 28, neighbours: int = 5) -> None:
        self.bands = bands
        self.neighbours = neighbours

    def _fit(self, windows: np.ndarray, context: Context) -> Scorer:
        features, columns = self._lay_out(windows, context)
        return Scorer((features, self._head(features(windows, context), columns, context)))

    def cross_fit(
        self, X: np.ndarray, y: np.ndarray | None, folds: Sequence[Fold], context: Context
    ) -> list[np.ndarray]:
        """Features are computed once, since nothing in them but their units is learned."""
        features, columns = self._lay_out(X, context)
        x = features(X, context)
        self.shape_, self.scorer_ = X.shape[1:], Scorer((features, self._head(x, columns, context)))
        return [self._head(x[train], columns, context.take(train))(x[test], context) for train, test in folds]

    def _lay_out(self, windows: np.ndarray, context: Context) -> tuple[Step, _Columns]:
        check_counts(self, bands=2, neighbours=1)
        features, kinds = Features(context), list(context.branches(windows.shape[1]))
        main: list[tuple[int, int, float, bool]] = []
        bursts: list[int] = []
        for sensors in sensor_groups(windows, context):
            steps: list[tuple[Step, float, bool]] = []
            if sensors.has_spectrum:
                steps.append((sensors.levels((self.bands, 0.004)), 1.0, True))
                bursts += np.split(features.add(sensors, sensors.bursts(12)), 2)[0].tolist()
                if shaft := sensors.by_turn(context, np.array([0.5, 1.5]), envelope=False):
                    steps.append((shaft, _SHAFT_WEIGHT, False))
            if not (sensors.shaken and sensors.has_spectrum):
                steps.append((sensors.mean(), 1.0, False))
            for step, weight, is_level in steps:
                main += [
                    (column, kinds.index(sensors.kind), weight, is_level) for column in features.add(sensors, step)
                ]
        return features.step, _Columns(*map(np.array, zip(*main, strict=True)), np.array(bursts, int))

    def _head(self, x: np.ndarray, columns: _Columns, context: Context) -> Step:
        rows = np.linspace(0, len(x) - 1, min(len(x), _MOST_POINTS)).astype(int)
        x, shared = x[rows], _share_samples(context.take(rows), len(rows))
        parts = np.eye(columns.kinds.max() + 1)[columns.kinds] * columns.weights[:, None]
        main = self._neighbours(x[:, columns.main], shared, parts, columns.is_level)
        # With no bursts to measure, the main features stand in for them.
        others = columns.bursts if len(columns.bursts) else columns.main
        bursts = self._neighbours(x[:, others], shared, np.ones((len(others), 1)), np.zeros(len(others), bool))
        distances = Joined((Scorer((Pick(columns.main), main)), Scorer((Pick(others), bursts))))
        return Scorer((distances, Blend(0.5, _BURST_POWER / 2)))

    def _neighbours(self, x: np.ndarray, shared: np.ndarray, parts: np.ndarray, is_level: np.ndarray) -> Neighbours:
        centre = x.mean(axis=0)
        x = x - centre
        # A feature's noise is how it differs between near windows that share no sample.
        distances = squared_distances(x, x)
        near = np.where(shared, 2 * distances.max() - distances, distances).argmin(axis=1)
        noise = np.mean(np.square(x - x[near], dtype=float), axis=0) / 2
        scale = np.sqrt(noise + 0.2 * noise.mean() + _LEAST_NOISE**2)
        covariance = (x / scale).T @ (x / scale) / len(x)
        usual = max(np.trace(covariance) / len(covariance), 1.0)
        for gain in ((parts > 0) * (is_level / scale)[:, None]).T:
            covariance += _GAIN_ALLOWANCE * usual * np.outer(gain, gain) / (gain @ gain or 1)
        variances, axes = np.linalg.eigh(covariance)
        # Whitening that turns back to the features' own axes, so that rise and fall keep their meaning.
        metric = ((axes * np.sqrt(usual / (variances + usual))) @ axes.T / scale[:, None]).astype(np.float32)
        # Each kind of sensor weighs by the root of its number of features, so a lone thermometer is still heard.
        weights = parts / np.sqrt(parts.sum(axis=0))
        weights = (weights / weights.sum()).astype(np.float32)
        return Neighbours(centre, metric, x @ metric, min(self.neighbours, len(x)), _RISE, weights)


def _share_samples(context: Context, count: int) -> np.ndarray:
    if "source" not in context.columns:
        return np.eye(count, dtype=bool)
    source, start_s, end_s = (context.columns[name] for name in ("source", "start_s", "end_s"))
    before = start_s[:, None] < end_s - 1e-9
    return before & before.T & (source[:, None] == source)
