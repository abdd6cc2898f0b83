"""What a driver's log leaves unsaid and physics can tell: where its angles wrap, their unit, and the effort's sign."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from judder.assessors.joints.dynamics import Arm
from judder.assessors.joints.dynamics_fitting import fit_joint, travels
from judder.data import Recording
from judder.data.channels import listing
from judder.data.units import conversion_factor, quantity
from judder.errors import InputError
from judder.windows.inputs import Inputs
from judder.windows.joints import JointLog

_TURNS = np.array([math.tau, 360, *2.0 ** np.arange(10, 25)])
"""The values at which a position may start again: a turn in radians, in degrees, or in an encoder's counts."""
_FASTEST_RAD_S = 20.0
"""No arm's joints turn faster."""
_CLEARLY_BETTER = 0.02
"""The share by which one unit must leave less of the effort unexplained than another."""
_FEWEST_IN_ARM = 3


class Positions(NamedTuple):
    """What each joint's position shows as it was logged, before any averaging."""

    period: np.ndarray
    """The value at which it wraps, or 0 if it never does."""
    whole: np.ndarray
    """Whether it is always a whole number."""


def survey_positions(recordings: Sequence[Recording], inputs: Inputs) -> Positions:
    """A position wraps if it jumps across its whole range, and that range is a turn."""
    count = len(inputs.joints)
    low, high, jump, whole = np.full(count, np.inf), np.full(count, -np.inf), np.zeros(count), np.ones(count, bool)
    for recording in map(inputs.select, recordings):
        wiring, own = inputs.wire(recording), [joint.position for joint in inputs.joints]
        for block in recording.blocks(copy=False):
            position = block.samples[wiring.rows[own]] * wiring.gains[own]
            low, high = np.minimum(low, position.min(axis=1)), np.maximum(high, position.max(axis=1))
            jump = np.maximum(jump, np.abs(np.diff(position)).max(axis=1, initial=0))
            whole &= (position == position.round()).all(axis=1)
    nearest = _TURNS[np.abs((high - low)[:, None] / _TURNS - 1).argmin(axis=1)]
    wraps = (jump > 0.95 * nearest) & (high - low < 1.01 * nearest)
    return Positions(np.where(wraps, nearest, 0), whole)


def fit_arm(logs: Sequence[JointLog], inputs: Inputs, positions: Positions) -> Arm:
    """Find the units of the joints' positions and speeds, and the sign of their efforts.

    Parameters
    ----------
    logs : sequence of JointLog
        Healthy running, with its positions unwrapped.
    inputs : Inputs
        With the units that the logs state.
    positions : Positions
        From ``survey_positions``.

    Returns
    -------
    Arm
        If the logs cannot tell, an InputError asks.
    """
    units = [inputs.used[joint.position].unit for joint in inputs.joints]
    stroke = np.ptp(np.hstack([log.position for log in logs]), axis=1).astype(float)
    strokes = np.pi / 2 / np.where(stroke > 0, stroke, 1)
    scale = np.array([(quantity(unit) == "angle" and conversion_factor(unit, "rad")) or np.nan for unit in units])
    linear = np.array([quantity(unit) == "length" for unit in units])
    wrapping = np.isnan(scale) & ~linear & (positions.period > 0)
    scale[wrapping] = math.tau / positions.period[wrapping]
    unstated = np.isnan(scale) & np.array([not unit for unit in units])
    if unstated.any():
        known = np.where(np.isnan(scale), strokes, scale)
        scale[unstated] = _radians_per_unit(logs, known, unstated, positions)
    arm = _with_speed_scale(Arm(np.where(np.isnan(scale), strokes, scale), np.ones(len(units))), logs)
    _refuse_unsigned(arm, logs, inputs)
    # A later log may wrap where these did not. A shaft that turns far in one step would seem to.
    step = np.max([np.abs(np.diff(log.position))[:, ~log.after_gap[1:]].max(axis=1, initial=0) for log in logs], axis=0)
    period = np.where(step * scale < np.pi / 4, math.tau / scale, positions.period)
    return replace(arm, period=period)


def _radians_per_unit(logs: Sequence[JointLog], known: np.ndarray, unstated: np.ndarray, positions: Positions) -> float:
    """That of the positions which state no unit, and are taken to share one. NaN for a lone axis that is no angle."""
    if (periods := positions.period[positions.period > 0]).size:
        return math.tau / float(np.median(periods))
    motions = [Arm(np.ones(len(known)), np.ones(len(known))).kinematics(log) for log in logs]
    moving = unstated & [travels(number, motions) for number in range(len(known))]
    reach = np.abs(np.hstack([log.position for log in logs])[moving]).max(axis=1)
    if reach.max(initial=0) < 1.1 * math.tau:
        return 1.0
    speeds = np.abs(np.hstack([motion.differenced[:, motion.smooth] for motion in motions])[moving])
    top = np.median(np.quantile(speeds, 0.99, axis=1))
    counted = positions.whole[moving].all()
    possible = [factor for factor in (1.0, math.pi / 180) if top * factor < _FASTEST_RAD_S and not counted]
    if not possible and moving.sum() >= _FEWEST_IN_ARM:
        raise InputError(
            f"The unit of the joints' positions cannot be told. They reach {reach.max():.6g} and change by {top:.3g} a "
            "second, so they are neither radians nor degrees, and may be encoder counts. Convert them, or for linear "
            "axes put the unit in the headings, as in position_1 [mm]."
        )
    if len(possible) < 2:
        return possible[0] if possible else math.nan
    # Gravity and inertia repeat with each turn, so the efforts fit best in the true unit.
    in_radians, in_degrees = (_unexplained(np.where(unstated, factor, known), logs) for factor in possible)
    both = np.isfinite(in_radians) & np.isfinite(in_degrees)
    advantage = float(np.mean(np.log(in_degrees[both] / in_radians[both]))) if both.any() else 0.0
    if abs(advantage) > _CLEARLY_BETTER:
        return possible[advantage < 0]
    return possible[bool(np.median(reach) > 2 * math.tau)]


def _unexplained(scale: np.ndarray, logs: Sequence[JointLog]) -> np.ndarray:
    """The RMS of what each joint's model leaves of its effort; NaN for a joint that cannot be fitted."""
    arm = _with_speed_scale(Arm(scale, np.ones(len(scale))), logs)
    motions = [arm.kinematics(log) for log in logs]
    joints = [fit_joint(number, logs, motions) for number in range(len(scale))]
    return np.array([(joint and joint.noise) or np.nan for joint in joints])


def _with_speed_scale(arm: Arm, logs: Sequence[JointLog]) -> Arm:
    """The speed's unit and sign are measured against the position, not read."""
    motions = [arm.kinematics(log) for log in logs]
    logged = np.hstack([one.speed[:, one.smooth] for one in motions])
    shown = np.hstack([one.differenced[:, one.smooth] for one in motions])
    ratios = []
    for theirs, ours in zip(logged, shown, strict=True):
        fast = np.abs(theirs) > 0.3 * np.quantile(np.abs(theirs), 0.99)
        ratios.append(np.median(ours[fast] / theirs[fast]) if fast.any() else 1.0)
    return replace(arm, speed_scale=np.array(ratios))


def _refuse_unsigned(arm: Arm, logs: Sequence[JointLog], inputs: Inputs) -> None:
    """Gravity can keep an effort positive, but not so that it turns back at zero, or is the same in both directions."""
    motions = [arm.kinematics(log) for log in logs]
    efforts, speeds = np.hstack([log.effort for log in logs]), np.hstack([motion.speed for motion in motions])
    unsigned = []
    for number, (effort, speed) in enumerate(zip(efforts, speeds, strict=True)):
        sliding = 0.1 * np.quantile(np.abs(speed), 0.99)
        forward, reverse = effort[speed > sliding], effort[speed < -sliding]
        if not (travels(number, motions) and len(forward) and len(reverse) and np.ptp(effort)):
            continue
        if effort.min() < 0:
            return
        alike = abs(forward.mean() - reverse.mean()) < 0.25 * min(forward.std(), reverse.std())
        if alike or min(forward.min(), reverse.min()) < 0.02 * np.median(effort):
            unsigned.append(inputs.joints[number].name)
    if unsigned:
        raise InputError(
            f"The current or torque of joint {listing(unsigned)} has no sign: it is never negative, whichever way the "
            "joint moves, so friction cannot be told from load. Log the signed torque, or the torque-producing current "
            "(Iq), and not its magnitude or RMS."
        )
