"""Logs that differ from those of training by a convention, and not by wear: the effort's unit, or the joints' order.

Wear only adds friction. It does not scale the effort that gravity and inertia ask for, or move it to another joint.
"""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from judder.assessors.joints.dynamics import Joint, Kinematics, rigid_terms
from judder.assessors.joints.settings import MixupSettings
from judder.verdicts.findings import NOTHING, Finding, Reason, significant
from judder.windows.joints import JointLog


class Swap(NamedTuple):
    """Two joints, by name, that have each other's effort and, if ``whole``, each other's motion too."""

    first: str
    second: str
    whole: bool


class _Blocks(NamedTuple):
    """Means over short blocks, shaped ``(joints, n)``."""

    position: np.ndarray
    speed: np.ndarray
    acceleration: np.ndarray
    effort: np.ndarray
    temperature: np.ndarray

    def swapped(self, first: int, second: int, whole: bool) -> "_Blocks":
        order = np.arange(len(self.effort))
        order[[first, second]] = second, first
        return _Blocks(*(values[order] for values in self)) if whole else self._replace(effort=self.effort[order])


class _Fit(NamedTuple):
    """How a joint's effort compares with the healthy one. An RMS is a share of its friction."""

    friction_gain: float
    load_gain: float
    size: float
    """The effort's standard deviation over the healthy one's."""
    rms_if_worn: float
    """Of what is left if only the friction changed."""
    rms_if_scaled: float
    """Of what is left if the whole effort did."""


class Mixups:
    """Compares one log with the healthy robot."""

    def __init__(self, joints: Mapping[str, Joint], log: JointLog, motion: Kinematics, settings: MixupSettings) -> None:
        self._joints, self._settings = joints, settings
        signals = np.array([*motion[:3], log.effort, log.temperature])
        self._blocks = _Blocks(*next(iter(joints.values())).block_means(signals, motion.smooth, log.sample_rate))
        self._fits = {name: fit for name, joint in joints.items() if (fit := self._fit(joint, self._blocks))}

    def rescaled(self) -> Finding:
        """Whether load and friction changed by one factor: in most joints, or in one by more than any payload could."""
        settings = self._settings
        changed = [fit for fit in self._fits.values() if _beyond(fit.friction_gain, settings.least_factor)]
        for name, fit in sorted(self._fits.items(), key=lambda item: item[1].rms_if_scaled / item[1].rms_if_worn):
            clear = fit in changed and fit.rms_if_scaled < settings.better * fit.rms_if_worn
            # A load that is tiny beside the friction has no gain that could be measured.
            alike = fit.friction_gain < 1 or not _beyond(fit.load_gain / fit.friction_gain, settings.same_factor)
            common = len(changed) > len(self._fits) / 2 or _beyond(fit.friction_gain, settings.lone_factor)
            if clear and alike and common:
                return Finding(Reason.JOINT_RESCALED, {"joint": name, "factor": significant(fit.friction_gain, 2)})
        return NOTHING

    def unrelated(self) -> Finding:
        """No gear loses most of its friction, so an effort that says so is another joint's, or has lost its sign."""
        for name, fit in self._fits.items():
            # Under a heavy payload the gains mean little, but the effort is then larger.
            if fit.friction_gain < self._settings.unrelated_friction and fit.size < self._settings.same_factor:
                return Finding(Reason.JOINT_UNRELATED, {"joint": name})
        return NOTHING

    def swap(self) -> Swap | None:
        """Two joints that fit well in each other's place, and of which one fits badly as it is."""
        settings = self._settings
        suspects = [name for name, fit in self._fits.items() if fit.rms_if_worn > settings.suspect_rms]
        best, least = None, settings.better
        for names in combinations(self._fits, 2):
            if not any(name in suspects for name in names):
                continue
            first, second = (self._joints[name] for name in names)
            before = math.prod(self._fits[name].rms_if_worn for name in names)
            for whole in (True, False):
                blocks = self._blocks.swapped(first.number, second.number, whole)
                fits = [self._fit(joint, blocks) for joint in (first, second)]
                after = [fit.rms_if_worn if fit else math.inf for fit in fits]
                ratio = math.sqrt(math.prod(after) / before)
                if ratio < least and max(after) < settings.fitting_rms:
                    best, least = Swap(*names, whole), ratio
        return best

    def _fit(self, joint: Joint, blocks: _Blocks) -> _Fit | None:
        """None unless it moves both ways."""
        motion = Kinematics(*blocks[:3], blocks.speed, np.ones(blocks.speed.shape[1], bool))
        speed = blocks.speed[joint.number]
        moving = np.abs(speed) > self._settings.sliding * joint.usual_speed
        if min(np.sum(speed[moving] > 0), np.sum(speed[moving] < 0)) < self._settings.fewest_each_way:
            return None
        load = joint.weights @ rigid_terms(joint.terms, joint.number, motion)
        friction = joint.friction(speed, load, blocks.temperature[joint.number])
        signals = np.array([joint.sign * blocks.effort[joint.number], load, friction])[:, moving] / joint.usual_friction
        effort, load, friction = signals - signals.mean(axis=1, keepdims=True)
        load_gain, friction_gain = np.linalg.lstsq(np.column_stack([load, friction]), effort)[0]
        worn = max(_slope(effort - load, friction), self._settings.least_friction) * friction + load
        scaled = _slope(effort, load + friction) * (load + friction)
        size = float(np.std(effort) / np.std(load + friction))
        left = (float(np.std(effort - one)) + 1e-9 for one in (worn, scaled))
        return _Fit(float(friction_gain), float(load_gain), size, *left)


def _slope(values: np.ndarray, over: np.ndarray) -> float:
    return float(values @ over / (over @ over))


def _beyond(gain: float, factor: float) -> bool:
    return not 1 / factor < gain < factor
