"""One joint of a robot, looked into."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from judder.assessors.batches import judge_all
from judder.assessors.joints.assessor import Joints, JointStates
from judder.assessors.joints.wear import FRICTION
from judder.assessors.judge import Judge
from judder.data import Recording
from judder.windows.joints import HISTORY_S, joint_logs


@dataclass(frozen=True, eq=False)
class JointDetail:
    """The joint at fault or, if none is, the one whose friction rose most."""

    name: str
    at_fault: bool
    #: While it moves: ``position``, ``speed``, and the ``measured`` and ``healthy`` friction.
    samples: pd.DataFrame
    position_unit: str | None
    effort_unit: str | None
    #: Each joint's change of friction, in percent.
    changes: pd.Series
    windows: pd.DataFrame


def examine_joint(model: Judge, recording: Recording, verdict: pd.Series) -> JointDetail | None:
    """In the log that leads up to the joint's worst window; None if no joint could be judged."""
    robot = model[Joints]
    changes = pd.Series({name: verdict.get(f"friction_change_{name}") for name in robot.names}, dtype=float)
    at_fault = verdict.get("joint") in robot.names
    if not at_fault and changes.isna().all():
        return None
    name = verdict["joint"] if at_fault else changes.idxmax()
    column, verdicts = robot.names.index(name), judge_all(model, recording)
    states = verdicts.of(JointStates)
    # The surest evidence: the largest rise for its error or, with no fault, the smallest error.
    error = states.error[:, :, column]
    rises = ((states.value - robot.healthy) / robot.limits(states.error))[:, :, column].max(axis=1)
    end_s = verdicts.end_s[rises.argmax() if at_fault else error[:, FRICTION].argmin()]
    log = next(joint_logs(recording.part(max(end_s - HISTORY_S, 0), end_s), model.inputs), None)
    if log is None:
        return None
    motion, joint = robot.arm.kinematics(log), robot.joints[column]
    if (residual := robot.wear_in(log, motion).residuals[column]) is None:
        return None
    samples = {
        "position": log.position[joint.number],
        "speed": motion.speed[joint.number] / robot.arm.scale[joint.number],
    }
    table = pd.DataFrame(samples | {"measured": residual.measured, "healthy": residual.healthy}, dtype=np.float32)
    rows, used = model.inputs.joints[joint.number], model.inputs.used
    units = used[rows.position].unit, used[rows.effort].unit
    return JointDetail(name, at_fault, table[residual.moving], *units, changes, pd.DataFrame(verdicts.columns()))
