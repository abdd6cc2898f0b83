"""Fitting a classifier, and calibrating it on windows that share no sample with what it was trained on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from judder.assessors.conditions import KnownConditions
from judder.assessors.cross_fitting import cross_fit, deal, too_little
from judder.assessors.diagnosis.odds import fault_odds, pooled, tempered
from judder.assessors.limits import HeldOut, Limit, Prior
from judder.methods.base import Classifier
from judder.windows.splits import FOLDS, Fold, Spans, asset_folds, purged_folds, rows_by, time_blocks, without_overlap
from judder.windows.windows import Windows

_NOVELTY_RATE = 0.01
"""The chance that a window of a learned fault is taken for a new one."""


class Calibrated(NamedTuple):
    """The fields of a Diagnosis that held-out windows give."""

    temperature: float
    novelty_limits: np.ndarray
    window_odds: np.ndarray
    pooled_odds: np.ndarray


def cross_validate(classifier: Classifier, windows: Windows, healthy: str | None, run: int) -> Calibrated:
    """Fit the classifier in place, and calibrate it. Odds are pooled over at most ``run`` windows."""
    spans, conditions, labels = windows.spans, windows.conditions, windows.labels
    codes = pd.factorize(labels)[0]
    # A recording with several labels counts as one piece for each.
    pieces = replace(spans, recording=spans.recording * (codes.max() + 1) + codes)
    strata = KnownConditions.learn(conditions).strata(conditions, rows_by(pieces.recording)) * (codes.max() + 1) + codes
    by_recording = deal(spans, strata)
    (output,) = cross_fit(classifier, windows, labels, [_folds(classifier, windows, pieces, by_recording)])
    tested, classes = np.isfinite(output[:, 0]), tuple(classifier.classes_.tolist())
    probabilities, novelty = np.hsplit(output[tested], [len(classes)])
    truth = np.array([classes.index(label) for label in labels[tested]])
    temperature = _temperature(probabilities, truth)
    held_out = HeldOut.of(novelty.sum(axis=1), by_recording[tested] >= 0, pieces.take(tested), conditions.take(tested))
    limits = np.array([_novelty_limit(held_out, truth == code) for code in range(len(classes))])
    sound = labels[tested] == healthy
    if not (healthy and sound.any()):
        return Calibrated(temperature, limits, np.zeros(0), np.zeros(0))
    logits, column = tempered(probabilities[sound], temperature), classes.index(healthy)
    by_group = np.vstack([pooled(logits[rows], run) for rows in rows_by(held_out.group[sound])])
    independent = logits[without_overlap(held_out.spans.take(sound))]
    return Calibrated(temperature, limits, fault_odds(independent, column), fault_odds(by_group, column))


def _folds(classifier: Classifier, windows: Windows, pieces: Spans, by_recording: np.ndarray) -> list[Fold]:
    """Recordings are held out where a label has several under the same conditions, and time blocks elsewhere.

    With a machine file and several assets a fault, the model is meant for new specimens, and assets are held out.
    """
    spans, labels, refits = windows.spans, windows.labels, classifier.refit_per_fold
    blocks = time_blocks(pieces, FOLDS if refits else FOLDS + 2)
    by_asset = asset_folds(spans, windows.conditions.asset, labels) if refits and windows.conditions.orders else []
    folds = []
    for train, test in by_asset or purged_folds(np.where(by_recording < 0, blocks, by_recording), spans):
        # A label with too few windows to split is only trained on.
        scarce = ~np.isin(labels, labels[train])
        if not scarce[test].all():
            folds.append((np.union1d(train, np.flatnonzero(scarce)), test[~scarce[test]]))
    if not folds:
        raise too_little(windows, "data for each label")
    return folds if refits else folds[:1]


def _temperature(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """With the least log loss. Never below 1: held-out windows are nearer to the training data than later ones."""

    def loss(temperature: float) -> float:
        right = np.exp(tempered(probabilities, temperature)[np.arange(len(truth)), truth])
        return -np.log(right + 1e-4).sum()

    return min(np.geomspace(1, 64, 25).tolist(), key=loss)


def _novelty_limit(held_out: HeldOut, own: np.ndarray) -> float:
    """From a label's own windows, or from all for one with too few, such as a compound that was never recorded."""
    return Limit.learn(held_out.take(own) if own.sum() > FOLDS else held_out, _NOVELTY_RATE, Prior()).value
