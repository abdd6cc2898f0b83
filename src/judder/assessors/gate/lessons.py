"""Whether recordings that a fitted model is given as healthy look like damage."""

import logging
from collections.abc import Iterator

import numpy as np

from judder.assessors.detection.scores import Scores
from judder.assessors.diagnosis.assessor import Prediction
from judder.assessors.judge import Judge
from judder.assessors.levels.assessor import Rises
from judder.assessors.orders.assessor import Orders
from judder.assessors.teaching import Lesson
from judder.errors import InputError
from judder.messages import Remedy
from judder.verdicts.status import Status
from judder.windows.splits import rows_by


def check_healthy(lesson: Lesson, judge: Judge, *, force: bool) -> None:
    """Refuse what shows a grave sign, and warn of the others."""
    for sign, grave in _signs_of_damage(lesson, judge):
        if grave and not force:
            raise InputError(
                f"{sign} That looks like damage, and learning it would hide it. Inspect the machine.",
                Remedy("name_fault_or_force"),
            )
        logging.getLogger("judder").warning(
            "%s That may be damage. If it turns out to be, go back to the old model.", sign
        )


def _signs_of_damage(lesson: Lesson, judge: Judge) -> Iterator[tuple[str, bool]]:
    """Each sign that most windows of some recording show, and whether it is grave. A new speed may well be louder."""
    windows = lesson.windows
    verdicts = judge.assess(windows)
    rises, moved, anomalous = verdicts.of(Rises), verdicts.of(Scores).moved, verdicts.status == Status.ANOMALOUS
    signs = [
        ("impacts that the baseline does not have", True, rises.impacts >= rises.levels.settings.impacts),
        ("vibration at the danger level, under known conditions", True, anomalous & rises.danger & ~moved),
        ("a change that the stated operating conditions do not explain", False, anomalous),
    ]
    if judge.labels:
        named = verdicts.of(Prediction)
        signs[:0] = [(f"the fault {label}", True, named.near & (named.fault == label)) for label in judge.labels]
    for words, grave, shown in signs:
        if rows := [rows for rows in rows_by(windows.spans.recording) if shown[rows].mean() > 0.5]:
            yield f"{windows.take(np.concatenate(rows)).named(most=3)}: {words}.", grave
    orders = judge.find(Orders)
    if orders and (finding := orders.worst_finding(lesson.recordings, judge)):
        yield f"{windows.named(most=3)}: {finding}.", not moved.mean() > 0.5
