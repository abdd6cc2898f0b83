"""What further logs add to a model of joints. They widen what is normal, and never move the reference."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from judder.assessors.joints.dynamics import Joint
from judder.assessors.joints.dynamics_fitting import SPEED_MARGIN
from judder.assessors.joints.judgement import WORN, Judgement
from judder.assessors.joints.spreads import spreads, usable
from judder.assessors.joints.wear import FRICTION, Signs, pace
from judder.assessors.teaching import Objection
from judder.data import Recording
from judder.data.channels import listing
from judder.errors import InputError
from judder.messages import Remedy
from judder.verdicts.status import Status
from judder.windows.inputs import Inputs
from judder.windows.joints import JointLog, joint_logs

if TYPE_CHECKING:
    from judder.assessors.joints.assessor import Joints

_SURE = 2.0
"""A single log widens the normal range by what it shows, less so many standard errors."""


class Examined:
    """Each log of some recordings, as a model of joints sees it. Those with a bad signal or no motion have no signs."""

    def __init__(self, robot: "Joints", recordings: Sequence[Recording], inputs: Inputs) -> None:
        self._robot, self._names = robot, [recording.name for recording in recordings]
        self._judgements: list[tuple[int, Judgement]] = []
        self._signs: list[Signs] = []
        self._paces: list[np.ndarray] = []
        for number, recording in enumerate(recordings):
            for log in joint_logs(recording, inputs):
                signs, judgement = robot.assess_log(log, latest=slice(None))
                self._judgements.append((number, judgement))
                if judgement.finding.status != Status.BAD_SIGNAL and np.isfinite(signs.error).any():
                    self._signs.append(signs)
                    self._paces.append(_paces(robot, log))

    def objections(self) -> Iterator[Objection]:
        """The recordings with a joint at the danger level."""
        return (Objection(number, one.finding) for number, one in self._judgements if one.danger)

    def widened(self) -> "Joints":
        """The model with these rises, loads and speeds taken for normal."""
        robot, signs = self._robot, self._measured()
        pooled, rises = signs.pooled(), signs.value - robot.healthy - _SURE * signs.error
        usual = np.where(pooled.error < robot.settings.widest_limit, pooled.value - robot.healthy, 0)
        taught = np.max([robot.norms.taught, usual, *rises], axis=0)
        misfit = np.maximum(robot.norms.taught_misfit, signs.misfit.max(axis=0))
        joints = tuple(map(_with_paces, robot.joints, np.transpose(self._paces)))
        return replace(robot, joints=joints, taught=taught, taught_misfit=misfit)

    def recalibrated(self, *, force: bool) -> "Joints":
        """The model with the spreads of these logs, as far as they outweigh those that it has."""
        robot, signs = self._robot, self._measured()
        worn = [(number, one.finding) for number, one in self._judgements if one.finding.status == Status.ANOMALOUS]
        if 2 * len(worn) >= len(self._signs) and not force:
            raise InputError(
                f"{self._names[worn[0][0]]}: {worn[0][1]}. Most of these logs are anomalous, and limits that pass them "
                "would hide wear.",
                Remedy("force_calibration"),
            )
        changes, measured = signs.value - robot.healthy, usable(signs, robot.settings)
        new = spreads(changes - changes.clip(0, robot.norms.taught), signs.error, measured)
        count = float(measured[:, FRICTION].sum())
        share = count / (count + robot.independent)
        mixed = np.sqrt(share * new**2 + (1 - share) * robot.spread**2) if count else robot.spread
        # A sign that only one of the two could measure keeps that one's spread.
        spread = np.where(np.isfinite(mixed), mixed, np.minimum(new, robot.spread))
        return replace(robot, spread=spread, independent=robot.independent + count)

    def named(self, label: str) -> "Joints":
        """The model with this label for the wear that these logs show most."""
        robot = self._robot
        finding = robot.norms.judge(Signs.stacked(self._signs).pooled()).finding if self._signs else None
        if finding and finding.reason in WORN:
            wear = finding.reason.value, finding.fields["joint"]
            return replace(robot, faults=(*(one for one in robot.faults if one[:2] != wear), (*wear, label)))
        if robot.alone:
            raise InputError(f"{listing(self._names, most=3)}: no joint is worn, so there is nothing to call {label}.")
        return robot

    @property
    def is_empty(self) -> bool:
        return not self._signs

    def _measured(self) -> Signs:
        if self.is_empty:
            problem = next((one.finding for _, one in self._judgements if one.finding), "they are too short")
            raise InputError(f"{listing(self._names, most=3)}: no joint can be measured, as {problem}.")
        return Signs.stacked(self._signs)


def _paces(robot: "Joints", log: JointLog) -> np.ndarray:
    motion = robot.arm.kinematics(log)
    return np.array([pace(joint, motion, log.sample_rate, robot.settings.wear)[1] for joint in robot.joints])


def _with_paces(joint: Joint, paces: np.ndarray) -> Joint:
    paces, (low, high) = paces[np.isfinite(paces)], joint.known_speeds
    return replace(joint, known_speeds=(min([low, *paces / SPEED_MARGIN]), max([high, *paces * joint.fastest])))
