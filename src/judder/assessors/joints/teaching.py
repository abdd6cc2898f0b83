"""What further logs add to a model of joints. They widen what is normal, and never move the reference."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from judder.assessors.joints.dynamics import Arm, Joint
from judder.assessors.joints.dynamics_fitting import SPEED_MARGIN
from judder.assessors.joints.judgement import Judgement, Norms
from judder.assessors.joints.spreads import spreads, usable
from judder.assessors.joints.wear import FRICTION, Signs, pace
from judder.assessors.teaching import Objection
from judder.data import Recording
from judder.data.channels import listing
from judder.errors import InputError
from judder.messages import Remedy
from judder.verdicts.joints import WORN
from judder.verdicts.status import Status
from judder.windows.inputs import Inputs
from judder.windows.joints import JointLog, joint_logs

_SURE = 2.0
"""A single log widens the normal range by what it shows, less so many standard errors."""


class Robot(Protocol):
    """The assessor of joints."""

    @property
    def arm(self) -> Arm: ...
    @property
    def joints(self) -> tuple[Joint, ...]: ...
    @property
    def norms(self) -> Norms: ...
    def assess_log(self, log: JointLog, latest: slice | None = None) -> tuple[Signs, Judgement]: ...


class Examined:
    """Each log of some recordings, as a model of joints sees it. Those with a bad signal or no motion have no signs."""

    def __init__(self, robot: Robot, recordings: Sequence[Recording], inputs: Inputs) -> None:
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

    def widened(self) -> dict[str, Any]:
        """The assessor's fields that take these rises, loads and speeds for normal."""
        norms, signs = self._robot.norms, self._measured()
        pooled, rises = signs.pooled(), signs.value - norms.healthy - _SURE * signs.error
        usual = np.where(pooled.error < norms.settings.widest_limit, pooled.value - norms.healthy, 0)
        taught = np.max([norms.taught, usual, *rises], axis=0)
        misfit = np.maximum(norms.taught_misfit, signs.misfit.max(axis=0))
        joints = tuple(map(_with_paces, self._robot.joints, np.transpose(self._paces)))
        return {"joints": joints, "taught": taught, "taught_misfit": misfit}

    def recalibrated(self, *, force: bool) -> dict[str, Any]:
        """The assessor's fields with the spreads of these logs, as far as they outweigh those that it has."""
        norms, signs = self._robot.norms, self._measured()
        worn = [(number, one.finding) for number, one in self._judgements if one.finding.status == Status.ANOMALOUS]
        if 2 * len(worn) >= len(self._signs) and not force:
            raise InputError(
                f"{self._names[worn[0][0]]}: {worn[0][1]}. Most of these logs are anomalous, and limits that pass them "
                "would hide wear.",
                Remedy("force_calibration"),
            )
        changes, measured = signs.value - norms.healthy, usable(signs, norms.settings)
        new = spreads(changes - changes.clip(0, norms.taught), signs.error, measured)
        count = float(measured[:, FRICTION].sum())
        share = count / (count + norms.independent)
        mixed = np.sqrt(share * new**2 + (1 - share) * norms.spread**2) if count else norms.spread
        # A sign that only one of the two could measure keeps that one's spread.
        spread = np.where(np.isfinite(mixed), mixed, np.minimum(new, norms.spread))
        return {"spread": spread, "independent": norms.independent + count}

    def wear(self) -> tuple[str, str] | None:
        """The code and the joint of the wear that these logs show most, if they show any."""
        finding = self._robot.norms.judge(Signs.stacked(self._signs).pooled()).finding if self._signs else None
        return (finding.reason.value, finding.fields["joint"]) if finding and finding.reason in WORN else None

    @property
    def is_empty(self) -> bool:
        return not self._signs

    def _measured(self) -> Signs:
        if self.is_empty:
            problem = next((one.finding for _, one in self._judgements if one.finding), "they are too short")
            raise InputError(f"{listing(self._names, most=3)}: no joint can be measured, as {problem}.")
        return Signs.stacked(self._signs)


def _paces(robot: Robot, log: JointLog) -> np.ndarray:
    motion = robot.arm.kinematics(log)
    return np.array([pace(joint, motion, log.sample_rate, robot.norms.settings.wear)[1] for joint in robot.joints])


def _with_paces(joint: Joint, paces: np.ndarray) -> Joint:
    paces, (low, high) = paces[np.isfinite(paces)], joint.known_speeds
    return replace(joint, known_speeds=(min([low, *paces / SPEED_MARGIN]), max([high, *paces * joint.fastest])))
