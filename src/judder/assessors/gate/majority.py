"""Scoring each training recording against the others, so that several faulty ones cannot hide each other.

The default detector does this for every method, as it is quick to fit many times.
"""

import math
from collections.abc import Sequence

import numpy as np

from judder.assessors.conditions import KnownConditions
from judder.assessors.defaults import LASTING_SHARE, MARGIN, OWN_REGIME
from judder.assessors.gate.outliers import excess_over_majority, insisted_on, recording_levels, transients
from judder.assessors.limits import HeldOut
from judder.errors import InputError
from judder.messages import Remedy
from judder.methods import create
from judder.windows.splits import FOLDS, deal_groups, purged_folds, rows_by, time_blocks
from judder.windows.windows import Windows


class _Trials:
    """Scores of some windows from a head that learned others."""

    def __init__(self, windows: Windows) -> None:
        features, self._head = create("detector", "auto").lay_out(windows, None)
        self._x, self._windows = features(windows.samples, windows), windows
        self._head.fit(self._x, np.ones(len(windows)))

    def __call__(self, learned: np.ndarray, tested: np.ndarray) -> np.ndarray:
        """Both are masks. The other windows get NaN."""
        scores = np.full(len(tested), np.nan)
        if tested.any() and learned.sum() > 1:
            scores[tested] = self._head.fit(self._x, learned)(self._x[tested], self._windows).sum(axis=1)
        return scores


def unlike_the_rest(healthy: Windows, keep: Sequence[str] = ()) -> tuple[np.ndarray, np.ndarray]:
    """The windows of outlying recordings, and those round one-off events. The recordings in ``keep`` have neither."""
    spans, trial, every = healthy.spans, _Trials(healthy), np.arange(len(healthy))
    strata = KnownConditions.learn(healthy.conditions).strata(healthy.conditions, rows_by(spans.recording))
    blocks = purged_folds(time_blocks(spans, FOLDS), spans)
    within = _merged([trial(np.isin(every, train), np.isin(every, test)) for train, test in blocks], len(healthy))
    apart, insisted = _against_majority(trial, spans.recording, strata), insisted_on(healthy, keep)
    excess, allowed = excess_over_majority(apart, spans.recording)
    levels, own_levels = recording_levels(apart, spans.recording), recording_levels(within, spans.recording)
    if len(np.unique(spans.recording[np.isfinite(apart)])) == 2:
        # Two recordings are as far from each other either way, so they are set beside their own parts.
        excess = levels - np.nanmin(own_levels, initial=np.inf)
    elif np.isfinite(gaps := levels - own_levels).any():
        # Among recordings that are all far from each other, one must stand out by as much again.
        allowed = max(allowed, float(np.nanquantile(gaps, 0.5, method="lower")))
    outliers = (excess > allowed) & ~insisted
    for rows in rows_by(strata):
        if 2 * len(np.unique(spans.recording[rows][outliers[rows]])) > len(np.unique(spans.recording[rows])):
            outliers[rows] = _stranger(trial, healthy, np.isin(every, rows), excess)[rows]
    scores = np.where(np.isfinite(within), within, apart)
    transient = transients(HeldOut.of(scores, np.isfinite(apart), spans, healthy.conditions), outliers) & ~insisted
    return outliers, transient


def _merged(scores: list[np.ndarray], count: int) -> np.ndarray:
    return np.fmin.reduce([np.full(count, np.nan), *scores])


def _against_majority(trial: _Trials, recordings: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each window's score from the more usual recordings under its conditions; NaN if it has no such peers.

    Where there is room for several outliers, most small parts of the data still hold none, so the median score from
    those finds the suspects. Every recording is then scored without them.
    """
    folds, suspects = deal_groups(recordings, strata, FOLDS), np.zeros(len(strata), bool)
    peers = [np.isin(strata, strata[folds == fold]) for fold in range(folds.max() + 1)]
    counts = [round(LASTING_SHARE * len(np.unique(recordings[rows]))) for rows in rows_by(strata)]
    if max(counts) > 1:
        from_few = np.sort([trial((folds == n) | ~own, (folds != n) & own) for n, own in enumerate(peers)], axis=0)
        medians = np.take_along_axis(from_few, (np.isfinite(from_few).sum(axis=0, keepdims=True) - 1) // 2, axis=0)[0]
        levels = recording_levels(medians, recordings)
        for rows, count in zip(rows_by(strata), counts, strict=True):
            if count > 1:
                suspects[rows] = levels[rows] >= np.unique(levels[rows])[-count:][0]
    return _merged([trial((folds != n) & ~suspects, folds == n) for n in range(len(peers))], len(strata))


def _stranger(trial: _Trials, healthy: Windows, rows: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Of recordings that mostly disagree, those that are clearly further from the ones under other conditions."""
    wide = rows & (excess > math.log(OWN_REGIME))
    if not wide.any():
        return wide
    levels = recording_levels(trial(~rows, rows), healthy.spans.recording)
    if (strangers := levels > np.min(levels[rows]) + math.log(MARGIN)).any():
        return strangers
    if wide[rows].all():
        raise InputError(
            f"{healthy.named(rows)}: these ran under the same stated conditions but differ widely, and nothing shows "
            "which is healthy.",
            Remedy("keep_all"),
        )
    return wide
