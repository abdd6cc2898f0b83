"""Adding a harmless condition or a confirmed fault to a model, without the recordings that it was fitted on."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from judder.assessors.gate.lessons import check_healthy
from judder.assessors.judge import Judge
from judder.assessors.lineup import taught
from judder.assessors.screen.assessor import Screen
from judder.assessors.teaching import Lesson
from judder.data import Recording
from judder.data.labels import HEALTHY, HEALTHY_LABELS, label_key
from judder.errors import InputError
from judder.messages import Remedy
from judder.verdicts.status import UNKNOWN
from judder.windows.sampling import collect
from judder.workers.threads import one_blas_thread

_WANTED, _MOST_OVERLAP = 256, 2


def update(
    judge: Judge, recordings: Sequence[Recording], fault: str | None, healthy: str | None, *, force: bool
) -> Judge:
    """See ``Model.update``."""
    groups = _by_label(judge, recordings, fault, healthy)
    if HEALTHY in groups and not judge.detects:
        raise InputError("This model only diagnoses, so it has no baseline to add to. Fit one with healthy recordings.")
    for assessor in judge.assessors:
        assessor.check_update(set(groups), judge)
    with one_blas_thread():
        for label in sorted(groups, key=lambda label: label != HEALTHY):
            judge = taught(judge, _lesson(judge, label, groups[label], force=force))
            count = len(groups[label])
            logging.getLogger("judder").info("Added %d recording%s as %s.", count, "s" if count > 1 else "", label)
    return judge


def _lesson(judge: Judge, label: str, recordings: list[Recording], *, force: bool) -> Lesson:
    """Healthy recordings must pass the learning gate, and may be quieter than any running that the model knows."""
    sampled = collect(recordings, [label] * len(recordings), judge.inputs, wanted=_WANTED, most_overlap=_MOST_OVERLAP)
    if not sampled.conditions.orders:
        orders = {name: np.full(len(sampled), order) for name, order in judge.fault_orders.items()}
        sampled = replace(sampled, conditions=replace(sampled.conditions, orders=orders))
    screen = judge[Screen].widened(sampled) if label == HEALTHY else judge[Screen]
    lesson = Lesson(label, recordings, sampled, screen.running(sampled))
    if not len(lesson.windows):
        raise InputError(
            f"{sampled.named(most=3)}: every window is standstill or bad signal.", Remedy("inspect_recordings")
        )
    if lesson.is_healthy:
        check_healthy(lesson, judge.having(screen), force=force)
    return lesson


def _by_label(
    judge: Judge, recordings: Sequence[Recording], fault: str | None, healthy: str | None
) -> dict[str, list[Recording]]:
    """Labels are spelt as the model has them. Rows that a manifest leaves unlabelled among others are left out."""
    spellings = {label_key(label): label for label in judge.labels}
    spellings |= {label_key(label): HEALTHY for label in ([healthy] if healthy else HEALTHY_LABELS)}
    if fault is not None and (not fault.strip() or ";" in fault or spellings.get(label_key(fault)) == HEALTHY):
        raise InputError(f"{fault!r} cannot be the name of a fault. Give one such as outer-race.")
    labelled = any(recording.tags.label for recording in recordings if recording.tags.from_manifest)
    groups: dict[str, list[Recording]] = {}
    for recording in recordings:
        label = fault or recording.tags.label
        if label or not (labelled and recording.tags.from_manifest):
            label = label or HEALTHY
            groups.setdefault(spellings.setdefault(label_key(label), label.strip()), []).append(recording)
    if label_key(UNKNOWN) in spellings:
        raise InputError(
            "The label 'unknown' is reserved for faults that were not learned. Give the fault another name."
        )
    return groups
