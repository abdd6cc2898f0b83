"""Fitting one view of the default detector: a metric in which healthy variation counts for little."""

from typing import NamedTuple

import numpy as np

from judder.scorers import Context
from judder.scorers.kernel import squared_distances
from judder.scorers.neighbours import Neighbours

_RISE = 1.5
_GAIN_ALLOWANCE = 10.0
_LEAST_NOISE = 0.05
"""In log power (0.2 dB). However steady a band is, a smaller change than this is harmless."""


class Feature(NamedTuple):
    """A column of the features, the part of the score that it adds to, and whether it is a log level."""

    column: int
    part: int = 0
    is_level: bool = False
    weight: float = 1.0


def share_samples(context: Context, count: int) -> np.ndarray:
    """Which pairs of windows overlap, as far as the context tells."""
    if "source" not in context.columns:
        return np.eye(count, dtype=bool)
    source, start_s, end_s = (context.columns[name] for name in ("source", "start_s", "end_s"))
    before = start_s[:, None] < end_s - 1e-9
    return before & before.T & (source[:, None] == source)


def fit_neighbours(x: np.ndarray, features: list[Feature], shared: np.ndarray, count: int) -> Neighbours:
    """``x`` holds every feature of the training windows, of which the view takes its own."""
    columns, part, is_level, weight = map(np.array, zip(*features, strict=True))
    parts, centre = np.eye(part.max() + 1)[part], x[:, columns].mean(axis=0)
    x = x[:, columns] - centre
    # A feature's noise is how it differs between near windows.
    noise = np.mean(np.square(x - x[_distances(x, shared).argmin(axis=1)], dtype=float), axis=0) / 2
    scale = np.sqrt(noise + 0.2 * noise.mean() + _LEAST_NOISE**2)
    covariance = (x / scale).T @ (x / scale) / len(x)
    usual = max(np.trace(covariance) / len(covariance), 1.0)
    for gain in (parts * (is_level / scale)[:, None]).T:
        covariance += _GAIN_ALLOWANCE * usual * np.outer(gain, gain) / (gain @ gain or 1)
    variances, axes = np.linalg.eigh(covariance)
    # Whitening that turns back to the features' own axes, so that rise and fall keep their meaning.
    metric = ((axes * np.sqrt(usual / (variances + usual))) @ axes.T / scale[:, None]).astype(np.float32)
    # Each kind of sensor weighs by the root of its number of features, so a lone thermometer is still heard.
    parts = parts * weight[:, None] / np.sqrt(weight @ parts)
    points, count = x @ metric, min(count, len(x))
    sparseness = _sparseness(_distances(points, shared), count)
    return Neighbours(columns, centre, metric, points, sparseness, count, _RISE, (parts / parts.sum()).astype("f4"))


def _distances(x: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Windows that overlap are alike for no good reason, so they come last."""
    distances = squared_distances(x, x)
    return np.where(shared, 2 * distances.max() - distances, distances)


def _sparseness(distances: np.ndarray, count: int) -> np.ndarray:
    """How much further apart than in steady running the windows round each one lie: 1 for most, more at a reversal."""
    gaps = np.partition(distances, count - 1, axis=1)[:, :count].mean(axis=1) + 1e-12
    ratios = gaps / np.quantile(gaps, 0.25)
    # Ratios below 2 come about by chance, and dividing by them would only add noise.
    return (ratios ** np.clip(ratios - 2, 0, 1)).astype(np.float32)
