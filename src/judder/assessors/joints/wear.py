"""Signs of wear in what the healthy model leaves of a joint's effort: friction, backlash and ripple.

Each is a share of the joint's healthy friction, and comes with a standard error that grows where the motion cannot
tell. Gravity and inertia are fitted anew on each log, so that a payload is not taken for wear.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.fft import rfft

from judder.assessors.joints.dynamics import Joint, Kinematics, rigid_terms
from judder.assessors.joints.settings import WearSettings
from judder.signal.strokes import moving_mean
from judder.windows.joints import JointLog

SIGNS = FRICTION, BACKLASH, RIPPLE = range(3)


class Residual(NamedTuple):
    """One joint's samples, in the unit of its effort. The rigid terms are those that fit this log."""

    moving: np.ndarray
    measured: np.ndarray
    """The effort less gravity and inertia."""
    healthy: np.ndarray
    """The friction that was learned, at this speed, load and temperature."""


class Signs(NamedTuple):
    """``value`` and ``error`` are shaped ``(signs, joints)``, and the rest ``(joints,)``, after any axis of logs."""

    value: np.ndarray
    error: np.ndarray
    """Infinite where nothing could be measured."""
    misfit: np.ndarray
    """The RMS of what no payload or friction explains, as a share of the friction."""
    strange_speed: np.ndarray
    """-1 if the joint runs more slowly than in training, 1 if faster, else 0."""
    colder: np.ndarray
    """By how many degrees it is colder than it ever was in training."""

    @classmethod
    def unmeasured(cls, joints: int) -> Self:
        shape = len(SIGNS), joints
        return cls(np.zeros(shape), np.full(shape, np.inf), *np.zeros((3, joints)))

    @classmethod
    def stacked(cls, logs: Sequence["Signs"]) -> Self:
        return cls(*map(np.array, zip(*logs, strict=True)))

    def having(self, columns: Sequence[int], signs: "Signs") -> "Signs":
        """With those of some joints replaced."""
        changed = Signs(*(values.copy() for values in self))
        for own, given in zip(changed, signs, strict=True):
            own[..., columns] = given
        return changed

    def pooled(self, rows: np.ndarray | slice = slice(None)) -> "Signs":
        """The mean of these stacked logs, each weighted by its precision."""
        weights = 1 / (self.error[rows] ** 2 + 1e-12)
        total = weights.sum(axis=0) + 1e-30
        weights /= total
        error = np.where(weights.any(axis=0), total**-0.5, np.inf)
        rest = ((weights[:, FRICTION] * values[rows]).sum(axis=0) for values in self[2:])
        return Signs((weights * self.value[rows]).sum(axis=0), error, *rest)


class Wear(NamedTuple):
    """What one log shows of each joint."""

    signs: Signs
    residuals: list[Residual | None]


class _Solution(NamedTuple):
    changes: np.ndarray
    """Of the friction, of its slope in speed, and then of each rigid term."""
    rms: float
    """Of what they leave unexplained."""
    friction_error: float
    deviance: float
    """Minus twice the log of the marginal likelihood."""


class _Regression:
    """The residual on a change of friction, which is free, and on changes of the rigid terms, which have a prior."""

    def __init__(
        self, joint: Joint, log: JointLog, motion: Kinematics, moving: np.ndarray, settings: WearSettings
    ) -> None:
        self._settings = settings
        self.joint, self.moving, self.rigid = joint, moving, rigid_terms(joint.terms, joint.number, motion)
        self.speed, self.effort = motion.speed[joint.number], joint.sign * log.effort[joint.number]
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
        return self.joint.block_means(values, self.moving, self._rate)

    def solve(self, payload_prior: float, target: np.ndarray) -> _Solution:
        """Bayesian ridge regression. ``payload_prior`` is the share by which a rigid term is expected to change."""
        joint, count = self.joint, len(target)
        correlated = self._settings.correlation_s / joint.block_s
        priors = np.r_[self._settings.friction_priors, payload_prior * np.hypot(joint.weights, self.unit)]
        penalty = correlated * (joint.noise / priors) ** 2
        covariance = np.linalg.inv(self.gram + np.diag(penalty))
        changes = covariance @ (self.design @ target)
        squares = np.sum((target - changes @ self.design) ** 2)
        penalised = squares + penalty @ changes**2
        variance = max(penalised / count, joint.noise**2)
        deviance = count / correlated * math.log(variance) + penalised / variance / correlated
        deviance -= np.linalg.slogdet(covariance * penalty)[1]
        error = math.sqrt(correlated * variance * covariance[0, 0])
        return _Solution(changes, math.sqrt(squares / count), error, deviance)

    def residual(self, changes: np.ndarray) -> Residual:
        load = (self.joint.weights + changes[2:]) @ self.rigid
        return Residual(self.moving, self.effort - load, self.joint.friction(self.speed, load, self.temperature))


def measure_wear(joints: Sequence[Joint], log: JointLog, motion: Kinematics, settings: WearSettings) -> Wear:
    """Measure the signs of wear of each joint in one log.

    Parameters
    ----------
    joints : sequence of Joint
        The healthy robot.
    log : JointLog
        Some seconds of running.
    motion : Kinematics
        That of the log.
    settings : WearSettings
        The priors and allowances.

    Returns
    -------
    Wear
        With a column for each of ``joints``.
    """
    signs, residuals = Signs.unmeasured(len(joints)), list[Residual | None]([None] * len(joints))
    fits, paces = {}, np.full(len(joints), np.nan)
    for column, joint in enumerate(joints):
        measured_as, paces[column] = pace(joint, motion, log.sample_rate, settings)
        if np.isfinite(paces[column]):
            fits[column] = _Regression(measured_as, log, motion, measured_as.moving(motion), settings)
    signs.strange_speed[:] = _strange_speeds(joints, paces, settings)
    # A payload weighs on the whole arm, so all joints get one prior: that under which their efforts are likeliest.
    prior = min(
        settings.payload_priors, key=lambda one: sum(fit.solve(one, fit.target).deviance for fit in fits.values())
    )
    load_change = 0.0
    for column, fit in fits.items():
        joint, first = fit.joint, fit.solve(prior, fit.target).changes
        # Friction grows with the load, which has just been revised, so the regression is run once more.
        _, measured, healthy = fit.residual(first)
        target = fit.blocks(measured - healthy) + first[2:] @ fit.design[2:]
        changes, rms, error, _ = fit.solve(prior, target)
        _, measured, healthy = residuals[column] = fit.residual(changes)
        load_change = max(load_change, math.sqrt(np.mean((changes[2:] @ fit.design[2:]) ** 2)) / fit.unit)
        signs.misfit[column] = math.sqrt(max(rms**2 - (settings.noise_allowance * joint.noise) ** 2, 0)) / fit.unit
        degrees = np.abs(fit.temperature - fit.temperature.clip(*joint.temperatures)).max() if joint.temperatures else 0
        signs.colder[column] = max(joint.temperatures[0] - fit.temperature.min(), 0) if joint.temperatures else 0
        signs.value[FRICTION, column] = changes[0]
        signs.error[FRICTION, column] = math.hypot(error, settings.error_per_degree * degrees)
        rest = (measured - healthy * (1 + changes[0])) / fit.unit
        for sign, measure in ((BACKLASH, _backlash), (RIPPLE, _ripple)):
            signs.value[sign, column], signs.error[sign, column] = measure(
                joint, rest, motion, log.sample_rate, settings
            )
    by_load = settings.load_error * min(load_change, settings.largest_load_change)
    by_misfit = np.outer(settings.misfit_errors, signs.misfit)
    signs.error[:] = np.sqrt(signs.error**2 + by_misfit**2 + by_load**2)
    return Wear(signs, residuals)


def pace(joint: Joint, motion: Kinematics, sample_rate: float, settings: WearSettings) -> tuple[Joint, float]:
    """The joint with a range of speeds in which it can be measured, and its median speed there; NaN if it has none.

    That is the range of training if it can be. Otherwise a wrecked joint would go unseen at another speed.
    """
    choices = [joint]
    if math.isfinite(settings.crawl):
        choices += [replace(joint, fastest=math.inf), replace(joint, slowest=settings.crawl)]
    for choice in choices:
        speeds = choice.block_means(motion.speed[joint.number], choice.moving(motion), sample_rate)
        if len(speeds) >= settings.fewest_blocks:
            return choice, float(np.median(np.abs(speeds)))
    return joint, math.nan


def _strange_speeds(joints: Sequence[Joint], paces: np.ndarray, settings: WearSettings) -> np.ndarray:
    """Friction depends on the pace of the whole motion. Any program moves some joint less than training did."""
    low, high = np.reshape([joint.known_speeds for joint in joints], (-1, 2)).T
    slow = paces < low
    if slow.sum() <= settings.slow_share * np.isfinite(paces).sum():
        slow = paces < settings.lone_slowness * low
    return (paces > high).astype(float) - slow


def _backlash(
    joint: Joint, rest: np.ndarray, motion: Kinematics, sample_rate: float, settings: WearSettings
) -> tuple[float, float]:
    """The mean dip of the effort over the first travel after a reversal, while the motor crosses the gap unloaded."""
    speed, position = motion.speed[joint.number], motion.position[joint.number]
    sliding = np.flatnonzero(np.abs(speed) > joint.slowest * joint.usual_speed)
    reversals = np.flatnonzero(np.diff(np.sign(speed[sliding])))
    reach, inertia = settings.backlash_travel_s * joint.usual_speed, abs(joint.weights[1]) / joint.usual_friction
    dips, jolts = [], []
    ends = [*sliding[reversals], len(speed)][1:]
    for last, first, end in zip(sliding[reversals], sliding[reversals + 1], ends, strict=True):
        way = np.sign(speed[first])
        travel = way * position[last:end]
        turn = int(travel.argmin())
        travel = np.maximum.accumulate(travel[turn:] - travel[turn])
        crossing = slice(last + turn, last + turn + np.searchsorted(travel, reach) + 1)
        if travel[-1] > reach and motion.smooth[crossing].all():
            jolts.append(inertia * np.abs(motion.acceleration[joint.number, crossing]).mean())
            dips.append(-way * np.diff(travel.clip(max=reach)) @ rest[last + turn + 1 : end] / reach)
    if len(dips) < settings.fewest_reversals:
        return 0.0, math.inf
    scatter = np.std(dips, ddof=1) / math.sqrt(len(dips))
    return float(np.mean(dips)), math.hypot(scatter, settings.jolt_error * np.mean(jolts))


def _ripple(
    joint: Joint, rest: np.ndarray, motion: Kinematics, sample_rate: float, settings: WearSettings
) -> tuple[float, float]:
    """The largest amplitude in the residual's spectrum over the joint's angle, which is the motor's but for a ratio.

    Its error is the amplitude of noise alone.
    """
    moving = joint.moving(motion)
    trend = moving_mean(rest * moving, round(settings.ripple_trend_s * sample_rate))
    detrended, position = (rest - trend)[moving], motion.position[joint.number]
    bins = ((position[moving] - position[moving].min()) / (settings.ripple_bin_s * joint.usual_speed)).astype(int)
    fewest, most = settings.ripple_bins
    if not fewest < bins.max() < most:
        return 0.0, math.inf
    length = settings.ripple_oversample << int(bins.max()).bit_length()
    # Ripple has another phase in each direction.
    forward = motion.speed[joint.number, moving] > 0
    sums = np.array([np.bincount(bins, detrended * way) for way in (forward, ~forward)], np.float32)
    amplitudes = 2 * np.abs(rfft(sums, length)).sum(axis=0) / len(detrended)
    searched = slice(settings.fewest_ripple_cycles * length // bins.max(), length // settings.fewest_bins_per_cycle)
    return float(amplitudes[searched].max()), 2 * detrended.std() / math.sqrt(len(detrended))
