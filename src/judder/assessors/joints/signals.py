"""Whether the signals of a robot's joints make sense."""

from collections.abc import Sequence

import numpy as np

from judder.assessors.joints.dynamics import SLOW, Joint, Kinematics
from judder.verdicts.findings import NOTHING, Finding, Reason
from judder.windows.joints import JointLog


def broken_signal(
    names: Sequence[str], joints: Sequence[Joint], log: JointLog, motion: Kinematics, samples: slice
) -> Finding:
    """Whether, in these samples, a joint moves with a frozen effort, or its speed and position disagree."""
    for name, joint in zip(names, joints, strict=True):
        if _frozen(joint, log, motion)[samples].any():
            return Finding(Reason.JOINT_FROZEN, {"joint": name})
        speed, shown = (values[joint.number, samples] for values in (motion.speed, motion.differenced))
        fastest = np.maximum(np.abs(speed), np.abs(shown))
        moves = (fastest > 4 * SLOW * joint.usual_speed) & motion.smooth[samples]
        if moves.sum() > log.sample_rate / 2 and np.mean((np.abs(speed - shown) > 0.6 * fastest)[moves]) > 0.75:
            return Finding(Reason.JOINT_MISMATCH, {"joint": name})
    return NOTHING


def without_frozen(joints: Sequence[Joint], log: JointLog, motion: Kinematics) -> Kinematics:
    """The motion with any run of frozen effort marked, so that it is left out."""
    frozen = np.any([_frozen(joint, log, motion) for joint in joints], axis=0)
    return motion._replace(smooth=motion.smooth & ~frozen)


def _frozen(joint: Joint, log: JointLog, motion: Kinematics) -> np.ndarray:
    """The samples of any run of one effort in which the joint moves for half a second, at a changing speed."""
    effort, speed = log.effort[joint.number], motion.speed[joint.number] / joint.usual_speed
    starts = np.flatnonzero(np.diff(effort, prepend=np.nan))
    moving_s = np.add.reduceat(np.abs(speed) > SLOW, starts) / log.sample_rate
    changes = np.maximum.reduceat(speed, starts) - np.minimum.reduceat(speed, starts)
    return np.repeat((moving_s > 0.5) & (changes > 0.5), np.diff(starts, append=len(effort)))
