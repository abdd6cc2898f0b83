"""A model's refusal to learn, as it is told to someone who knows an asset and not its excerpts."""

from judder.assessors.refusal import NotLearnedError
from judder.messages import Remedy

_THROUGH_FEEDBACK: dict[str | Remedy, Remedy] = {
    Remedy("name_fault_or_force"): Remedy("name_fault_or_force_normal"),
    Remedy("keep_damaged"): Remedy("force_baseline"),
}
"""For the remedies of fitting and updating that are carried out differently in a monitor."""


def retold(error: NotLearnedError, samples: str, *more: Remedy) -> NotLearnedError:
    """With plain words for the ``samples`` in place of their names, and with ``more`` remedies."""
    problem = (_THROUGH_FEEDBACK.get(part, part) for part in error.problem.parts)
    return NotLearnedError(samples, *problem, *more, damage=error.damage)
