"""The healthy current of a robot's joints, from the motion of all of them.

The energy of any serial arm is a sum of terms ``cos(w . q)`` and ``sin(w . q)``, with small whole numbers ``w``, each
alone (gravity) or times two speeds (inertia). A joint's effort is linear in their weights, plus its friction.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from judder.signal.strokes import moving_mean
from judder.windows.joints import JointLog

SLOWEST = 0.05


class Kinematics(NamedTuple):
    """Shaped ``(joints, n)``, in the angle that ``Arm.scale`` gives, and seconds."""

    position: np.ndarray
    speed: np.ndarray
    acceleration: np.ndarray
    differenced: np.ndarray
    """The speed that the position shows, for a check on the one that is logged."""
    smooth: np.ndarray
    """Shaped ``(n,)``: whether a sample lies far enough from any gap to have an acceleration."""


@dataclass(frozen=True, eq=False)
class Arm:
    """Radians for each unit of each joint's position, and radians a second for each unit of its speed.

    A linear axis has no angle, so its stroke stands in for a quarter turn, over which sines make a smooth curve.
    """

    scale: np.ndarray
    speed_scale: np.ndarray
    smoothing_s: float = 0.05
    """Differences of position and of speed are averaged over this long."""
    gap_margin: int = 2
    """A gap spoils the acceleration for that long, and for this many samples more."""
    period: np.ndarray | None = None
    """A full turn of each joint in its own unit, by which a position that wraps is mended; 0 if it cannot wrap."""

    def kinematics(self, log: JointLog) -> Kinematics:
        width = max(round(self.smoothing_s * log.sample_rate), 2)
        position = log.position * self.scale[:, None]
        differenced = moving_mean(np.gradient(position, axis=1), width) * log.sample_rate
        speed = np.where(np.isnan(log.speed), differenced, log.speed * self.speed_scale[:, None])
        acceleration = moving_mean(np.gradient(speed, axis=1), width) * log.sample_rate
        reach = width + self.gap_margin
        near_gap = np.convolve(log.after_gap, np.ones(2 * reach + 1))[reach:-reach] > 0
        return Kinematics(position, speed, acceleration, differenced, ~near_gap)


@dataclass(frozen=True, eq=False)
class Joint:
    """One joint's healthy effort. Speeds are in the radians of ``Arm``, and efforts in the unit of the log."""

    number: int
    """Its row in the log."""
    terms: np.ndarray
    weights: np.ndarray
    """Of the ``terms``, as ``rigid_terms`` takes them. The first is a constant, and the second its own inertia."""
    friction_weights: np.ndarray
    usual_speed: float
    top_speed: float
    temperatures: tuple[float, float] | None
    """The lowest and the highest that were learned."""
    usual_friction: float
    noise: float
    """The RMS of what training left unexplained, in means over ``block_s``."""
    block_s: float = 0.1
    """Regressions run on means over this long, in which ripple and the noise of the acceleration cancel."""
    slowest: float = SLOWEST
    """It is judged from this share of its usual speed, below which it may stick."""
    fastest: float = 1.3
    """It is judged up to this much of its top speed."""
    sign: float = 1.0
    """-1 if the logged effort counts the other way than the position."""
    known_speeds: tuple[float, float] = (0.0, math.inf)
    """The friction of a log whose median speed lies outside these is extrapolated."""

    def moving(self, motion: Kinematics) -> np.ndarray:
        """The samples in which it slides, at a speed that was learned."""
        speed = np.abs(motion.speed[self.number])
        return (speed > self.slowest * self.usual_speed) & (speed < self.fastest * self.top_speed) & motion.smooth

    def friction_terms(self, speed: np.ndarray, load: np.ndarray, temperature: np.ndarray) -> np.ndarray:
        """Shaped ``(6, n)``: Coulomb, two viscous, and load-dependent friction, then two terms in temperature."""
        speed = speed / self.usual_speed
        sign, warmth = np.tanh(2 * speed / self.slowest), np.zeros_like(speed)
        if self.temperatures:
            # In tens of degrees.
            warmth = (temperature.clip(*self.temperatures) - np.mean(self.temperatures)) / 10
        by_load = np.abs(load) / self.usual_friction
        return np.array([sign, sign * np.sqrt(np.abs(speed)), speed, sign * by_load, sign * warmth, speed * warmth])

    def friction(self, speed: np.ndarray, load: np.ndarray, temperature: np.ndarray) -> np.ndarray:
        return self.friction_weights @ self.friction_terms(speed, load, temperature)

    def block_means(self, values: np.ndarray, wanted: np.ndarray, sample_rate: float) -> np.ndarray:
        """The means of ``(..., n)`` values over each ``block_s`` in which every sample is ``wanted``."""
        length = max(1, round(self.block_s * sample_rate))
        count = len(wanted) // length
        whole = wanted[: count * length].reshape(count, length).all(axis=1)
        blocks = values[..., : count * length].reshape(*values.shape[:-1], count, length)
        return (blocks @ np.full(length, 1 / length, values.dtype))[..., whole].astype(float)


def rigid_terms(terms: np.ndarray, joint: int, motion: Kinematics) -> np.ndarray:
    """The effort that each term asks of one joint, by Lagrange's equation.

    Parameters
    ----------
    terms : integer array of shape (terms, 3 + joints)
        Rows ``(k, m, phase, *w)``, for a kinetic energy ``v[k] v[m] cos(w . q - phase pi / 2)``. Where ``k`` is
        negative, the cosine is itself the effort, as gravity's is.
    joint : int
        The row of the joint in ``motion``.
    motion : Kinematics
        Of all joints.

    Returns
    -------
    array of shape (terms, n)
    """
    position, speed, acceleration = (values.astype(np.float32) for values in motion[:3])
    multiples = terms[:, 3:].astype(np.float32)
    angle = multiples @ position - terms[:, 2:3] * np.float32(np.pi / 2)
    effort = np.cos(angle, dtype=np.float32)
    rows = terms[:, 0] >= 0
    k, m, multiples = terms[rows, 0], terms[rows, 1], multiples[rows]
    is_k, is_m = (k == joint)[:, None], (m == joint)[:, None]
    of_speeds = speed[k] * speed[m] * multiples[:, [joint]] - (is_k * speed[m] + is_m * speed[k]) * (multiples @ speed)
    of_accelerations = is_k * acceleration[m] + is_m * acceleration[k]
    effort[rows] = of_accelerations * effort[rows] + of_speeds * np.sin(angle[rows], dtype=np.float32)
    return effort
