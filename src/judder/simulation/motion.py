"""How the output moves. Distances are in mm for a screw and in degrees for a joint."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from judder.errors import InputError


class Motion(Protocol):
    def position(self, time_s: np.ndarray, top_speed: float) -> np.ndarray:
        """Where the output is at each time, when the nominal rpm moves it by ``top_speed`` a second."""
        ...


@dataclass(frozen=True)
class Steady:
    """One way at the nominal speed."""

    def position(self, time_s: np.ndarray, top_speed: float) -> np.ndarray:
        return top_speed * time_s


@dataclass(frozen=True)
class Ramp:
    """One way, changing evenly from ``start`` to ``end`` times the nominal speed."""

    start: float = 0.6
    end: float = 1.4

    def position(self, time_s: np.ndarray, top_speed: float) -> np.ndarray:
        return top_speed * time_s * (self.start + (self.end - self.start) * time_s / (2 * time_s[-1]))


@dataclass(frozen=True)
class Strokes:
    """From 0 to ``length`` and back at the nominal speed, with a dwell at each end."""

    length: float = 100.0
    dwell_s: float = 0.3
    ramp_s: float = 0.1

    def __post_init__(self) -> None:
        if not (self.length > 0 and self.ramp_s > 0 and self.dwell_s >= 0):
            raise InputError(f"length and ramp_s must be above 0, and dwell_s at least 0; got {self}.")

    def position(self, time_s: np.ndarray, top_speed: float) -> np.ndarray:
        cruise_s = max(self.length / abs(top_speed), self.ramp_s)
        stroke, elapsed_s = np.divmod(time_s, cruise_s + self.ramp_s + self.dwell_s)
        done = (self._from_rest(elapsed_s) - self._from_rest(elapsed_s - cruise_s)) / cruise_s
        return self.length * np.where(stroke % 2, 1 - done, done)

    def _from_rest(self, time_s: np.ndarray) -> np.ndarray:
        """The distance covered by something that reaches a speed of 1 in ``ramp_s`` and keeps it."""
        return np.clip(time_s, 0, self.ramp_s) ** 2 / (2 * self.ramp_s) + np.maximum(time_s - self.ramp_s, 0)


@dataclass(frozen=True)
class Swings:
    """A sine between plus and minus ``amplitude``, which has the nominal speed only in the middle."""

    amplitude: float = 30.0

    def __post_init__(self) -> None:
        if not self.amplitude > 0:
            raise InputError(f"amplitude must be above 0; got {self.amplitude}.")

    def position(self, time_s: np.ndarray, top_speed: float) -> np.ndarray:
        return -self.amplitude * np.cos(top_speed / self.amplitude * time_s)


MOTIONS: dict[str, Motion] = {"steady": Steady(), "ramp": Ramp(), "strokes": Strokes(), "swings": Swings()}
