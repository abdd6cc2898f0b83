"""One joint of a robot, looked into."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judder.assessors.assessment import WindowVerdicts
from judder.assessors.batches import judge_all
from judder.assessors.joints.assessor import Joints, JointStates
from judder.assessors.joints.wear import FRICTION
from judder.assessors.judge import Judge
from judder.data import Recording
from judder.verdicts.findings import NOTHING
from judder.verdicts.joints import FRICTION_COLUMN, worn_joints
from judder.verdicts.table import finding_in
from judder.windows.joints import HISTORY_S, joint_logs


@dataclass(frozen=True, eq=False)
class JointDetail:
    """The worst joint at fault or, if none is, the one whose friction rose most."""

    name: str
    at_fault: bool
    #: While it moves: ``position``, ``speed``, and the ``measured`` and ``healthy`` friction.
    samples: pd.DataFrame
    position_unit: str | None
    effort_unit: str | None
    #: Each joint's change of friction, in percent.
    changes: pd.Series
    windows: pd.DataFrame
    #: Those of the other joints that are worn.
    others: tuple["JointDetail", ...] = ()


def examine_joint(model: Judge, recording: Recording, verdict: pd.Series) -> JointDetail | None:
    """Each in the log that leads up to its worst window; None if no joint could be judged."""
    robot = model[Joints]
    changes = pd.Series({name: verdict.get(FRICTION_COLUMN + name) for name in robot.names}, dtype=float)
    worn = [name for name in worn_joints(finding_in(verdict) or NOTHING) if name in robot.names]
    if not worn and changes.isna().all():
        return None
    verdicts = judge_all(model, recording)
    windows, details = pd.DataFrame(verdicts.columns()), []
    for name in worn or [str(changes.idxmax())]:
        column = robot.names.index(name)
        samples = _samples(model, recording, verdicts, column, at_fault=bool(worn))
        if samples is not None:
            rows, used = model.inputs.joints[robot.joints[column].number], model.inputs.used
            units = used[rows.position].unit, used[rows.effort].unit
            details.append(JointDetail(name, bool(worn), samples, *units, changes, windows))
    return replace(details[0], others=tuple(details[1:])) if details else None


def _samples(
    model: Judge, recording: Recording, verdicts: WindowVerdicts, column: int, *, at_fault: bool
) -> pd.DataFrame | None:
    """From the surest evidence: the largest rise for its error or, with no fault, the smallest error."""
    robot, states = model[Joints], verdicts.of(JointStates)
    error = states.error[:, :, column]
    rises = ((states.value - robot.healthy) / robot.limits(states.error))[:, :, column].max(axis=1)
    end_s = verdicts.end_s[rises.argmax() if at_fault else error[:, FRICTION].argmin()]
    log = next(joint_logs(recording.part(max(end_s - HISTORY_S, 0), end_s), model.inputs), None)
    if log is None:
        return None
    motion, number = robot.arm.kinematics(log), robot.joints[column].number
    if (residual := robot.wear_in(log, motion).residuals[column]) is None:
        return None
    samples = {"position": log.position[number], "speed": motion.speed[number] / robot.arm.scale[number]}
    table = pd.DataFrame(samples | {"measured": residual.measured, "healthy": residual.healthy}, dtype=np.float32)
    return table[residual.moving]
