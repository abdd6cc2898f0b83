"""New limits for a fitted model, without training it again."""

from collections.abc import Sequence

from judder.assessors.judge import Judge
from judder.assessors.limits import check_rate
from judder.assessors.lineup import calibrated
from judder.assessors.teaching import Calibration
from judder.data import Recording
from judder.data.labels import HEALTHY, label_recordings
from judder.errors import InputError


def calibrate(
    judge: Judge, recordings: Sequence[Recording], rate: float | None, healthy: str | None, *, force: bool
) -> Judge:
    """See ``Model.calibrate``."""
    if not judge.detects:
        raise InputError("This model only diagnoses, so it has no limit. Fit one with healthy recordings.")
    rate = judge.false_alarm_rate if rate is None else rate
    check_rate(rate)
    if recordings:
        found, labels, _ = label_recordings(list(recordings), healthy)
        recordings = [recording for recording, label in zip(found, labels, strict=True) if label == HEALTHY]
    return calibrated(judge, Calibration(recordings, rate, force))
