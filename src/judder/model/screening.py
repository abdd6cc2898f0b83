"""Windows that say nothing about the machine's health: it stands still, or a sensor has failed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from judder.data.splits import rows_by
from judder.model.inputs import Input

IDLE_LEVEL = 0.25
"""Standstill is this far (12 dB) below the quietest running, on every sensor. No fault is that much quieter."""
STOPPED_LEVEL = 0.1
DEAD_LEVEL = 0.05
AT_REST = 0.05


@dataclass(frozen=True, eq=False)
class Screen:
    """What running looked like in training. Arrays have one value a sensor."""

    names: tuple[str, ...]
    running_level: np.ndarray
    """Of the quietest recording; 0 for a sensor whose level says nothing about motion."""
    stuck: np.ndarray
    clipped: np.ndarray
    usual_motion: float
    lowest_rpm: float

    @classmethod
    def learn(cls, columns: Mapping[str, np.ndarray], sensors: Sequence[Input], healthy: np.ndarray) -> Self:
        """Levels come from ``healthy`` windows, if there are any, as a fault can be far louder than running."""
        motion = columns.get("motion", np.ones(len(healthy)))
        usual_motion = float(np.quantile(motion, 0.95))
        moving = (motion > AT_REST * usual_motion) & (columns["rpm"] != 0)
        rows = next((np.flatnonzero(r) for r in (moving & healthy, moving) if r.any()), np.arange(len(healthy)))
        level, rpm = columns["level"][rows], columns["rpm"][rows]
        groups = rows_by(columns["recording"][rows])
        loud = np.array([np.quantile(level[group], 0.9, axis=0) for group in groups])
        # A whole recording of standstill, or of a dead sensor, must not pass for the quietest running.
        typical = np.quantile(loud, 0.75, axis=0, method="higher")
        turning = np.array([rpm[group[0]] < np.fmax.reduce(rpm) / 1.5 for group in groups])[:, None]
        ran = loud > np.where(turning, DEAD_LEVEL**2, STOPPED_LEVEL) * typical
        running = np.where(ran, loud, typical).min(axis=0) * _tells_motion(sensors)
        # Coarse or slow sensors repeat values, and some reach their rails, in every healthy window.
        in_motion = rows[(level >= IDLE_LEVEL * running).any(axis=1)]
        stuck, clipped = (3 * np.quantile(columns[name][in_motion], 0.75, axis=0) for name in ("stuck", "clipped"))
        slow = np.array([sensor.kind == "temperature" or sensor.band * 100 < 1 for sensor in sensors])
        names = tuple(sensor.name for sensor in sensors)
        lowest_rpm = float(np.nan_to_num(np.fmin.reduce(rpm)))
        return cls(names, running, stuck + slow, clipped + slow, usual_motion, lowest_rpm)

    def __call__(self, columns: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Each window's status and reason, both empty if the detector is to judge it."""
        level, watched = columns["level"], self.running_level > 0
        # A machine that is said to run more slowly than it ever did may well be quieter.
        pace = np.fmin(columns["rpm"] / self.lowest_rpm, 1)[:, None] ** 2 if self.lowest_rpm else 1.0
        expected = self.running_level * pace
        quiet = (level < IDLE_LEVEL * expected)[:, watched].all(axis=1) & watched.any()
        stopped, driven = columns["rpm"] == 0, np.zeros(len(level), bool)
        if "motion" in columns:
            stopped = columns["motion"] <= AT_REST * self.usual_motion
            driven = columns["slowest"] > self.usual_motion / 2
        status, reason = np.full((2, len(level)), "", object)

        def mark(rows: np.ndarray | np.intp, new_status: str, why: str) -> None:
            status[rows], reason[rows] = new_status, why

        def mark_sensors(failed: np.ndarray, how: str) -> None:
            for row in np.flatnonzero(failed.any(axis=1)):
                names = [name for name, bad in zip(self.names, failed[row], strict=True) if bad]
                mark(row, "bad_signal", f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} {how}")

        # Later marks win.
        mark_sensors(columns["clipped"] > self.clipped, "clipped")
        mark_sensors(columns["stuck"] > self.stuck, "stuck")
        mark_sensors(level < DEAD_LEVEL * expected, "dead")
        mark(quiet, "idle", "the machine is quiet")
        mark(quiet & driven, "anomalous", "standstill while motion is commanded")
        mark_sensors((level == 0) & (self.stuck < 1), "dead")
        mark(stopped, "idle", "the machine stands still")
        return status, reason


def _tells_motion(sensors: Sequence[Input]) -> np.ndarray:
    shaken = np.array([sensor.kind in ("vibration", "acoustic") for sensor in sensors])
    return shaken if shaken.any() else np.array([sensor.kind != "temperature" for sensor in sensors])
