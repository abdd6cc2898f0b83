"""Whether recordings may be taught to a fitted model as healthy."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from judder.assessors.gate.lines import line_finding, lines_in, new_line
from judder.assessors.judge import Judge
from judder.assessors.levels.assessor import Levels
from judder.assessors.refusal import NotLearnedError
from judder.assessors.sensors import ac_coupled
from judder.assessors.teaching import Lesson, Objection
from judder.data import Recording
from judder.data.channels import listing
from judder.data.identity import distinct_names
from judder.machines import Machine
from judder.messages import Remedy
from judder.verdicts.findings import Finding
from judder.verdicts.status import Status

_MOST_EXAMINED = 64


def objections(lesson: Lesson, judge: Judge, machine: Machine | None) -> dict[int, Finding]:
    """For each recording that looks like damage, by its number in the lesson, the first sign of that."""
    verdicts, found = judge.assess(lesson.windows), dict[int, Finding]()

    def note(raised: Iterable[Objection]) -> None:
        for number, finding in raised:
            found.setdefault(number, finding)

    note(_new_lines(lesson, judge, machine, verdicts.status))
    for assessor in reversed(judge.assessors):
        note(assessor.objections(lesson, verdicts, judge))
    return dict(sorted(found.items()))


def _new_lines(lesson: Lesson, judge: Judge, machine: Machine | None, status: np.ndarray) -> Iterable[Objection]:
    """Clear fault lines that the reference lacks. Of very many recordings, the least healthy are examined."""
    levels = judge.find(Levels)
    if not (levels and ac_coupled(levels.sensors).any()):
        return
    healthy_share = {number: np.mean(status[rows] == Status.HEALTHY) for number, rows in lesson.rows_by_recording()}
    for number in sorted(healthy_share, key=healthy_share.__getitem__)[:_MOST_EXAMINED]:
        if line := new_line(lines_in(lesson.recordings[number], judge.inputs, machine), levels.lines):
            yield Objection(number, line_finding(line))


def refusal(recordings: Sequence[Recording], found: dict[int, Finding], remedy: Remedy) -> NotLearnedError:
    """With the names of the recordings, and the evidence in the first."""
    names = distinct_names(recordings)
    return as_damaged(listing([names[number] for number in found], most=3), next(iter(found.values())), remedy)


def as_damaged(names: str, evidence: Finding, remedy: Remedy) -> NotLearnedError:
    problem = f"{evidence}. That looks like damage, and learning it would hide it. Inspect the machine."
    return NotLearnedError(names, problem, remedy, damage=evidence)


def tell_overruled(found: dict[int, Finding]) -> None:
    logging.getLogger("judder").warning(
        "Learned although %s. The model records that. If it turns out to be damage, go back to the old model.",
        next(iter(found.values())),
    )
