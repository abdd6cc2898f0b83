"""Fitting a detector, and scoring windows that share no sample with what it was trained on."""

import logging
import math

import numpy as np

from judder.assessors.conditions import KnownConditions
from judder.assessors.cross_fitting import cross_fit, deal, high, too_little
from judder.assessors.defaults import OWN_REGIME
from judder.assessors.detection.moves import Move, planned_moves
from judder.assessors.detection.widening import REGIME
from judder.assessors.gate.outliers import recording_levels
from judder.assessors.limits import HeldOut
from judder.methods.base import Detector
from judder.windows.splits import FOLDS, purged_folds, rows_by, time_blocks
from judder.windows.windows import Windows


def cross_validate(detector: Detector, healthy: Windows, known: KnownConditions) -> tuple[HeldOut, tuple[Move, ...]]:
    """Fit the detector in place. Gives the held-out scores, and the scores with each level of a condition left out."""
    spans = healthy.spans
    levels = list(planned_moves(known, healthy.conditions)) if detector.refit_per_fold else []
    apart, within, *moved = _held_out_scores(detector, healthy, known, [rows for _, rows in levels])
    moves = [
        move._replace(score=high(scores))
        for (move, _), scores in zip(levels, moved, strict=True)
        if np.isfinite(scores).any()
    ]
    # A recording that is learned though it is unlike its peers must not set the limit by that difference.
    gaps = recording_levels(apart, spans.recording) - recording_levels(within, spans.recording)
    regimes = gaps > math.log(OWN_REGIME)
    whole = np.isfinite(apart) & ~regimes
    if regimes.sum() > whole.sum():
        logging.getLogger("judder").warning(
            "These healthy recordings differ widely, so each counts as an operating condition of its own: %s. State "
            "the rpm, load or program that sets them apart, and leave out any that is not healthy.",
            healthy.named(regimes, most=6),
        )
        moves.append(Move(REGIME, 1.0, between=True, score=high(apart[regimes])))
        whole[:] = False
    score = np.where(whole, apart, within)
    return HeldOut.of(score, whole, spans, healthy.conditions).take(np.isfinite(score)), tuple(moves)


def _held_out_scores(
    detector: Detector, healthy: Windows, known: KnownConditions, masks: list[np.ndarray]
) -> list[np.ndarray]:
    """Each window's score with its recording held out, with its time block held out, and with each of the ``masks``.

    A recording is held out only where another ran under the same conditions; elsewhere that score is NaN. A detector
    that is not refitted per fold gets one fold, which mixes recordings and time blocks as need be.
    """
    spans = healthy.spans
    by_recording = deal(spans, known.strata(healthy.conditions, rows_by(spans.recording)))
    blocks = time_blocks(spans, FOLDS)
    if detector.refit_per_fold:
        folds = by_recording, blocks, *(np.where(mask, 0, -1) for mask in masks)
        plans = [purged_folds(numbers, spans) for numbers in folds]
    else:
        plans = [purged_folds(np.where(by_recording < 0, blocks, by_recording), spans)[:1]]
    if not any(plans[:2]):
        raise too_little(healthy, "healthy data")
    scores = [output.sum(axis=1) for output in cross_fit(detector, healthy, None, plans)]
    if detector.refit_per_fold:
        return scores
    return [np.where(by_recording >= 0, scores[0], np.nan), np.where(by_recording < 0, scores[0], np.nan)]
