"""Signs of wear in what the healthy model leaves of a joint's effort: friction, backlash and ripple.

Each is a share of the joint's healthy friction, and comes with a standard error that grows where the motion cannot
tell. Gravity and inertia are fitted anew on each log, so that a payload is not taken for wear.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.fft import rfft

from judder.assessors.joints.dynamics import BLOCK_S, SLOW, Joint, Kinematics, block_means, rigid_terms
from judder.signal.strokes import moving_mean
from judder.windows.joints import JointLog

SIGNS = FRICTION, BACKLASH, RIPPLE = range(3)

_FEWEST_BLOCKS = 10
_ALIKE_BLOCKS = 0.5 / BLOCK_S
"""The model's errors last about half a second, so this many blocks count as one."""
_FREEDOMS = np.array([0.03, 0.12, 0.5])
"""How far the rigid terms may have moved: as on another program, with a light payload, and with a heavy one."""
_LOAD_ERROR, _MOST_RELOADED, _ERROR_PER_DEGREE = 0.04, 1.5, 0.005
"""Doubt for each unit by which the load changed, up to a most, and for each degree beyond those of training."""
_FREE_NOISE, _MISFIT_ERRORS = 1.5, np.array([0.7, 0.7, 0.15])[:, None]
"""A residual above this many times training's shows that the model extrapolates. So much of it may pass for a sign."""
_JOLT_ERROR = 0.15
"""The share of the effort to accelerate that is in doubt at a start, where the acceleration jumps."""
_REACH_S, _BIN_S = 0.01, 0.0025
"""At the usual speed: the travel after a reversal in which backlash is looked for, and the ripple's resolution."""
_MOST_BINS, _FEWEST_REVERSALS = 1 << 16, 3


class Residual(NamedTuple):
    """One joint's samples, in the unit of its effort. The rigid terms are those that fit this log."""

    moving: np.ndarray
    measured: np.ndarray
    """The effort less gravity and inertia."""
    healthy: np.ndarray
    """The friction that was learned, at this speed, load and temperature."""


class Wear(NamedTuple):
    """``value`` and ``error`` are shaped ``(signs, joints)``. The error is infinite where nothing could be measured."""

    value: np.ndarray
    error: np.ndarray
    misfit: np.ndarray
    """For each joint, the RMS of what no payload or friction explains, as a share of its friction."""
    residuals: list[Residual | None]


class _Regression:
    """The residual on a change of friction, which is free, and on changes of the rigid terms, which have a prior."""

    def __init__(self, joint: Joint, log: JointLog, motion: Kinematics, moving: np.ndarray) -> None:
        self.joint, self.moving, self.rigid = joint, moving, rigid_terms(joint.terms, joint.number, motion)
        self.speed, self.effort = motion.speed[joint.number], log.effort[joint.number]
        self.temperature, self._rate = log.temperature[joint.number], log.sample_rate
        load = joint.weights @ self.rigid
        friction = joint.friction(self.speed, load, self.temperature)
        # At a crawl, friction is low and known least well, so a change is not measured against that.
        self.unit = max(float(np.abs(friction[moving]).mean()), joint.usual_friction)
        sign, speed = np.sign(self.speed), self.speed / joint.usual_speed
        slope = speed - sign * np.abs(speed[moving]).mean()
        self.design = np.vstack([self.unit * self.blocks(np.array([sign, slope])), self.blocks(self.rigid)])
        self.gram, self.target = self.design @ self.design.T, self.blocks(self.effort - load - friction)

    def blocks(self, values: np.ndarray) -> np.ndarray:
        return block_means(values, self.moving, self._rate)

    def solve(self, freedom: float, target: np.ndarray) -> tuple[np.ndarray, float, float, float]:
        """The changes, the RMS left, the standard error of the friction's change, and minus twice the log evidence."""
        joint, count = self.joint, len(target)
        spreads = np.r_[10, 0.1, freedom * np.hypot(joint.weights, self.unit)]
        penalty = _ALIKE_BLOCKS * (joint.noise / spreads) ** 2
        covariance = np.linalg.inv(self.gram + np.diag(penalty))
        changes = covariance @ (self.design @ target)
        left = np.sum((target - changes @ self.design) ** 2)
        variance = max((left + penalty @ changes**2) / count, joint.noise**2)
        misfit = count / _ALIKE_BLOCKS * math.log(variance) + (left + penalty @ changes**2) / variance / _ALIKE_BLOCKS
        evidence = misfit - np.linalg.slogdet(covariance * penalty)[1]
        return changes, math.sqrt(left / count), math.sqrt(_ALIKE_BLOCKS * variance * covariance[0, 0]), evidence

    def residual(self, changes: np.ndarray) -> Residual:
        load = (self.joint.weights + changes[2:]) @ self.rigid
        return Residual(self.moving, self.effort - load, self.joint.friction(self.speed, load, self.temperature))


def measure_wear(joints: Sequence[Joint], log: JointLog, motion: Kinematics) -> Wear:
    """Measure the signs of wear of each joint in one log.

    Parameters
    ----------
    joints : sequence of Joint
        The healthy robot.
    log : JointLog
        Some seconds of running.
    motion : Kinematics
        That of the log.

    Returns
    -------
    Wear
        With a column for each of ``joints``.
    """
    shape = len(SIGNS), len(joints)
    wear = Wear(np.zeros(shape), np.full(shape, np.inf), np.zeros(len(joints)), [None] * len(joints))
    fits = {
        column: _Regression(joint, log, motion, moving)
        for column, joint in enumerate(joints)
        if len(block_means(log.effort[joint.number], moving := joint.moving(motion), log.sample_rate)) >= _FEWEST_BLOCKS
    }
    # A payload weighs on the whole arm, so the joints choose their freedom together.
    freedom = min(_FREEDOMS, key=lambda one: sum(fit.solve(one, fit.target)[3] for fit in fits.values()))
    reloaded = 0.0
    for column, fit in fits.items():
        joint, first = fit.joint, fit.solve(freedom, fit.target)[0]
        # Friction grows with the load, which has just been revised.
        _, measured, healthy = fit.residual(first)
        target = fit.blocks(measured - healthy) + first[2:] @ fit.design[2:]
        changes, left, error, _ = fit.solve(freedom, target)
        _, measured, healthy = wear.residuals[column] = fit.residual(changes)
        reloaded = max(reloaded, math.sqrt(np.mean((changes[2:] @ fit.design[2:]) ** 2)) / fit.unit)
        wear.misfit[column] = math.sqrt(max(left**2 - (_FREE_NOISE * joint.noise) ** 2, 0)) / fit.unit
        degrees = np.abs(fit.temperature - fit.temperature.clip(*joint.temperatures)).max() if joint.temperatures else 0
        wear.value[FRICTION, column] = changes[0]
        wear.error[FRICTION, column] = math.hypot(error, _ERROR_PER_DEGREE * degrees)
        rest = (measured - healthy * (1 + changes[0])) / fit.unit
        for sign, measure in ((BACKLASH, _backlash), (RIPPLE, _ripple)):
            wear.value[sign, column], wear.error[sign, column] = measure(joint, rest, motion, log.sample_rate)
    by_load = _LOAD_ERROR * min(reloaded, _MOST_RELOADED)
    wear.error[:] = np.sqrt(wear.error**2 + (_MISFIT_ERRORS * wear.misfit) ** 2 + by_load**2)
    return wear


def _backlash(joint: Joint, rest: np.ndarray, motion: Kinematics, sample_rate: float) -> tuple[float, float]:
    """The mean dip of the effort over the first travel after a reversal, while the motor crosses the gap unloaded."""
    speed, position = motion.speed[joint.number], motion.position[joint.number]
    sliding = np.flatnonzero(np.abs(speed) > SLOW * joint.usual_speed)
    turns, reach, dips = np.flatnonzero(np.diff(np.sign(speed[sliding]))), _REACH_S * joint.usual_speed, []
    jolts, inertia = [], abs(joint.weights[1]) / joint.usual_friction
    ends = [*sliding[turns], len(speed)][1:]
    for last, first, end in zip(sliding[turns], sliding[turns + 1], ends, strict=True):
        way = np.sign(speed[first])
        travel = way * position[last:end]
        travel = np.maximum.accumulate(travel[(turn := int(travel.argmin())) :] - travel[turn])
        crossing = slice(last + turn, last + turn + np.searchsorted(travel, reach) + 1)
        if travel[-1] > reach and motion.smooth[crossing].all():
            jolts.append(inertia * np.abs(motion.acceleration[joint.number, crossing]).mean())
            dips.append(-way * np.diff(travel.clip(max=reach)) @ rest[last + turn + 1 : end] / reach)
    if len(dips) < _FEWEST_REVERSALS:
        return 0.0, math.inf
    scatter = np.std(dips, ddof=1) / math.sqrt(len(dips))
    return float(np.mean(dips)), math.hypot(scatter, _JOLT_ERROR * np.mean(jolts))


def _ripple(joint: Joint, rest: np.ndarray, motion: Kinematics, sample_rate: float) -> tuple[float, float]:
    """The largest amplitude in the residual's spectrum over the joint's angle, which is the motor's but for a ratio.

    Its error is the amplitude of noise alone.
    """
    moving = joint.moving(motion)
    quick, position = (rest - moving_mean(rest * moving, round(sample_rate / 2)))[moving], motion.position[joint.number]
    bins = ((position[moving] - position[moving].min()) / (_BIN_S * joint.usual_speed)).astype(int)
    if not 64 < bins.max() < _MOST_BINS:
        return 0.0, math.inf
    length = 4 << int(bins.max()).bit_length()
    # Ripple has another phase in each direction.
    forward = motion.speed[joint.number, moving] > 0
    sums = np.array([np.bincount(bins, quick * way) for way in (forward, ~forward)], np.float32)
    amplitudes = 2 * np.abs(rfft(sums, length)).sum(axis=0) / len(quick)
    # At least eight cycles over the travel, and four bins to a cycle.
    return float(amplitudes[8 * length // bins.max() : length // 4].max()), 2 * quick.std() / math.sqrt(len(quick))
