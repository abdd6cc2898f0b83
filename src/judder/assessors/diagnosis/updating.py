"""Teaching the default classifier a label, from the new windows alone."""

from typing import NamedTuple

import numpy as np

from judder.assessors.extending import features_of, held_out_output
from judder.assessors.judge import Judge
from judder.assessors.orders.assessor import Orders
from judder.assessors.refusal import NotLearnedError
from judder.assessors.teaching import Lesson
from judder.data.labels import HEALTHY
from judder.methods.extending import moved_to, with_prototypes
from judder.scorers import Scorer
from judder.verdicts.status import Status
from judder.windows.windows import Windows

_RESEMBLES = 2.0
"""A window resembles a label up to this many times the novelty distance of the label's own."""
_OTHER_SPECIMEN = 3.0
"""The novelty distance that a fault may have on another specimen. On its own it has about 1."""
_MOSTLY_HEALTHY = 0.9


class Named(NamedTuple):
    """The fields of a Diagnosis that teaching changes."""

    scorer: Scorer
    labels: tuple[str, ...]
    novelty_limits: np.ndarray


def showing_fault(lesson: Lesson, judge: Judge) -> tuple[Windows, bool]:
    """The windows to learn a fault from, and whether each must differ from those of the other labels."""
    windows, orders = lesson.windows, judge.find(Orders)
    # A fault that shows only over many strokes is named by its pattern, whatever its single windows are like.
    if orders and lesson.label in orders.patterns:
        return windows, False
    if not judge.detects:
        return windows, True
    healthy = judge.assess(windows).status == Status.HEALTHY
    if healthy.mean() > _MOSTLY_HEALTHY:
        raise NotLearnedError(
            windows.named(most=3),
            f"the model finds that healthy, so naming it {lesson.label} would raise false alarms. "
            "Check the recordings, or fit a new model with them.",
        )
    return windows.where(~healthy), True


def with_label(old: Named, healthy: str | None, windows: Windows, label: str, *, distinct: bool) -> Named:
    """A label that it has, or a new one. A fault that must be ``distinct`` is refused if it is like another label."""
    labels = tuple(dict.fromkeys((*old.labels, label)))
    code, healthy_code = labels.index(label), labels.index(healthy) if healthy else None
    features = features_of(old.scorer, windows)
    output, _ = held_out_output(
        windows, features, lambda rows: with_prototypes(old.scorer, features[rows], code, healthy_code)
    )
    likeliest = output[:, :-1].argmax(axis=1)
    right = likeliest == code
    if right.mean() <= 0.5 and code != healthy_code and distinct:
        other = labels[np.bincount(likeliest[~right]).argmax()]
        raise NotLearnedError(
            windows.named(most=3),
            f"the model cannot tell {label} from {other}. Check the name, or fit a new model with recordings of both.",
        )
    limits = np.zeros(len(labels))
    limits[: len(old.labels)] = old.novelty_limits
    if right.any():
        # The median, as a fault that grew while it was recorded would otherwise resemble any other.
        limits[code] = max(limits[code], _RESEMBLES * np.median(output[right, -1]))
    return Named(with_prototypes(old.scorer, features, code, healthy_code), labels, limits)


def for_specimen(old: Named, healthy: Windows) -> Named:
    """With every label moved by as much as healthy running differs on the new specimen."""
    scorer = moved_to(old.scorer, features_of(old.scorer, healthy), old.labels.index(HEALTHY))
    return Named(scorer, old.labels, np.maximum(old.novelty_limits, _OTHER_SPECIMEN))
