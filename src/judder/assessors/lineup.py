"""The assessors in their order, and the loops that fit, calibrate and teach them."""

from dataclasses import replace

from judder.assessors.detection.assessor import Detection
from judder.assessors.diagnosis.assessor import Diagnosis
from judder.assessors.joints.assessor import Joints
from judder.assessors.judge import Assessor, Judge
from judder.assessors.levels.assessor import Levels
from judder.assessors.orders.assessor import Orders
from judder.assessors.screen.assessor import Screen
from judder.assessors.teaching import Calibration, Lesson, Training
from judder.workers.threads import one_blas_thread

ASSESSORS: tuple[type[Assessor], ...] = (Screen, Detection, Orders, Diagnosis, Joints, Levels)


def fitted(blank: Judge, training: Training, previous: Judge | None = None) -> Judge:
    """A judge with no assessors yet, with each that has something to learn. ``previous`` is one that it replaces."""
    judge = blank
    with one_blas_thread():
        for kind in ASSESSORS:
            if not all(judge.find(needed) for needed in kind.needs):
                continue
            if assessor := kind.fit(training, judge, previous.find(kind) if previous else None):
                judge = judge.having(assessor)
    return judge


def calibrated(judge: Judge, calibration: Calibration) -> Judge:
    """With new limits."""
    return replace(judge, assessors=tuple(assessor.calibrate(calibration, judge) for assessor in judge.assessors))


def taught(judge: Judge, lesson: Lesson) -> Judge:
    """With what the lesson adds. The first fault that a model is taught gives it a classifier."""
    if not lesson.is_healthy and judge.inputs.sensors and not judge.find(Diagnosis):
        assessors = [*judge.assessors, Diagnosis.naming_from(judge[Detection])]
        judge = replace(judge, assessors=tuple(sorted(assessors, key=lambda one: ASSESSORS.index(type(one)))))
    for assessor in judge.assessors:
        judge = judge.having(assessor.update(lesson, judge))
    return judge
