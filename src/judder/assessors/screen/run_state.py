"""Whether the machine runs, by its speed where a channel measures that, and by its level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from judder.assessors.assessment import no_findings
from judder.assessors.screen.noise import masking_noise
from judder.assessors.screen.settings import Settings
from judder.assessors.sensors import ac_coupled, comparable, tells_motion
from judder.data.labels import HEALTHY
from judder.data.visits import are_visits, first_visit
from judder.signal.windows import frames
from judder.verdicts.findings import Finding, Reason
from judder.windows.conditions import Conditions
from judder.windows.inputs import Input
from judder.windows.splits import Spans, rows_by, without_overlap
from judder.windows.windows import Windows

_SUSTAINED = 3
"""A level that holds for this many windows in a row is running, and not a knock."""
_LEARNABLE_SHARE = 0.02
"""If this share of the training windows have a stop in them, the detector can learn such windows."""
_AT_REST, _QUIET, _STALLED = Finding(Reason.AT_REST), Finding(Reason.QUIET), Finding(Reason.STALLED)


def speed_of(conditions: Conditions) -> np.ndarray:
    """By a channel that measures motion, or else as stated."""
    return conditions.rpm if conditions.speeds is None else np.abs(conditions.speeds).mean(axis=1)


@dataclass(frozen=True, eq=False)
class RunState:
    """What running looked like in training. Arrays have one value a sensor, and an RMS of 0 says nothing of motion."""

    running_rms: np.ndarray
    """Of the quietest recording."""
    resting_rms: np.ndarray
    """The most that a sensor may show while the drive is at rest."""
    learned_stops: bool
    """Whether training had enough windows with a stop in them for the detector to judge such windows."""
    usual_speed: float
    """The top speed of the slowest recording; 0 with no channel to tell."""
    lowest_rpm: float
    noise_rms: np.ndarray
    """Of a sensor that is near its own noise even in running, and so cannot fall at a standstill; else 0."""

    @classmethod
    def learn(cls, windows: Windows, settings: Settings) -> Self:
        """Levels come from the healthy windows if there are any, as a fault can be far louder than running."""
        sensors, speed, rms = windows.inputs.sensors, speed_of(windows.conditions), windows.quality.rms
        usual_speed = 0.0
        if windows.conditions.speeds is not None:
            tops = np.array([speed[rows].max() for rows in rows_by(windows.spans.recording)])
            usual_speed = float(tops[tops >= settings.rest_speed * tops.max()].min())
        still = speed <= settings.rest_speed * usual_speed
        chosen = next(rows for rows in (~still & (windows.labels == HEALTHY), ~still, still) if rows.any())
        by_label = [np.flatnonzero(chosen & (windows.labels == label)) for label in np.unique(windows.labels[chosen])]
        running = np.min([_running_rms(windows, rows, settings) for rows in by_label], axis=0) * tells_motion(sensors)
        ran = chosen & (_level(rms, running, sensors) >= settings.idle_level)
        stops = _level(windows.quality.min_rms[ran], running, sensors) < settings.idle_level
        # A current or a position error is flat for part of any cycle, so only vibration can show a stop.
        learned_stops = bool(stops.sum() >= _LEARNABLE_SHARE * len(stops) or not ac_coupled(sensors).any())
        resting = np.maximum(running / 2, rms[still].max(axis=0, initial=0))
        lowest_rpm = float(np.nan_to_num(np.fmin.reduce(windows.conditions.rpm[ran], initial=np.nan)))
        noise = masking_noise(windows, np.flatnonzero(ran if ran.any() else chosen), running)
        return cls(running, resting, learned_stops, usual_speed, lowest_rpm, noise)

    def widened(self, other: Self) -> Self:
        """For which the other's level and speed are running too."""
        return replace(
            self,
            running_rms=np.minimum(self.running_rms, other.running_rms),
            usual_speed=min(self.usual_speed, other.usual_speed),
            lowest_rpm=min(self.lowest_rpm, other.lowest_rpm or np.inf),
        )

    def expected_rms(self, windows: Windows) -> np.ndarray:
        """A machine that is said to run more slowly than it ever did may well be quieter."""
        if not self.lowest_rpm:
            return self.running_rms
        return self.running_rms * np.fmin(windows.conditions.rpm / self.lowest_rpm, 1)[:, None] ** 2

    def findings(self, windows: Windows, settings: Settings) -> np.ndarray:
        """A finding for each window that is not plainly running. A speed at rest overrules the level."""
        quality, speeds, sensors = windows.quality, windows.conditions.speeds, windows.inputs.sensors
        findings, expected, idle_level = no_findings(len(windows)), self.expected_rms(windows), settings.idle_level
        if (quality.min_rms < idle_level * expected).any():
            above_noise = np.sqrt(np.maximum(np.square([quality.rms, quality.min_rms]) - self.noise_rms**2, 0))
            level, least = _level(above_noise, expected, sensors)
            quiet, stops = level < idle_level, (least < idle_level) & (not self.learned_stops)
            findings[stops] = Finding(Reason.STARTS_OR_STOPS)
            # A window that only just dips below the line is steady, and so quiet throughout.
            findings[quiet | (stops & (least > idle_level**0.5 * level))] = _QUIET
            findings[quiet & self._is_driven(windows.conditions, settings)] = _STALLED
        resting = speed_of(windows.conditions) <= settings.rest_speed * self.usual_speed
        if not resting.any():
            return findings
        findings[resting] = _AT_REST
        if speeds is not None or self.running_rms.any():
            vibrates = ((quality.min_rms > self.resting_rms) | (self.running_rms == 0)).all(axis=1)
            fields = {} if speeds is None else {"channel": _motion_channel(windows)}
            findings[resting & vibrates] = Finding(Reason.MOTION_UNSEEN, fields)
        return findings

    def _is_driven(self, conditions: Conditions, settings: Settings) -> np.ndarray:
        """Whether a channel or a controller measures a running speed throughout each window."""
        if conditions.speeds is not None:
            return np.abs(conditions.speeds).min(axis=1) > settings.commanded_speed * self.usual_speed
        least_rpm = settings.commanded_speed * self.lowest_rpm or settings.commanded_rpm
        return conditions.rpm_is_live & (conditions.changing != "rpm") & (conditions.rpm > least_rpm)


def _motion_channel(windows: Windows) -> str:
    names = {channel.role: channel.name for channel in reversed(windows.inputs.used)}
    return next(names[role] for role in ("speed", "angle", "position", "tacho") if role in names)


def _level(rms: np.ndarray, running: np.ndarray, sensors: Sequence[Input]) -> np.ndarray:
    """Each window's level as a share of running.

    Of comparable sensors, the loudest is compared with the loudest in running.
    """
    if not running.any():
        return np.ones(rms.shape[:-1])
    now, usual = ((values[..., None, :] * comparable(tuple(sensors))).max(axis=-1) for values in (rms, running))
    return np.where(usual > 0, now / np.maximum(usual, 1e-30), 0).max(axis=-1)


def sustained(levels: np.ndarray, spans: Spans) -> np.ndarray:
    """Of one recording's ``(windows, sensors)`` levels, each sensor's highest that holds for longer than a knock."""
    levels = levels[without_overlap(spans)]
    return frames(levels.T, length=min(_SUSTAINED, len(levels)), stride=1).min(axis=2).max(axis=1)


def _running_rms(windows: Windows, rows: np.ndarray, settings: Settings) -> np.ndarray:
    """The level that the quietest recording which ran kept up for a while.

    Level alone cannot tell slow running from standstill. A recording ran unless it is far quieter than most, and states
    no lower speed than they do.
    """
    sensors, rows = windows.inputs.sensors, rows[without_overlap(windows.spans.take(rows))]
    recordings = [rows[own] for own in rows_by(windows.spans.recording[rows])]
    levels = np.array([sustained(windows.quality.rms[own], windows.spans.take(own)) for own in recordings])
    times = windows.spans.time[[own[0] for own in recordings]]
    # Visits are made to a running machine. If the later ones are far louder, it is they that are amiss.
    telling = first_visit(times) if are_visits(times) else np.ones(len(times), bool)
    usual = np.quantile(levels[telling], 0.5, axis=0, method="lower")
    usual = np.where(usual > 0, usual, levels.max(axis=0))
    quiet = _level(levels, usual * tells_motion(sensors), sensors) < settings.idle_level
    stopped = quiet[:, None] | (levels < settings.dead_level * usual)
    rpm = windows.conditions.rpm[[own[0] for own in recordings]]
    slower = (rpm < (1 - settings.idle_level) * np.fmax.reduce(rpm))[:, None]
    return np.where((stopped & ~slower) | (levels == 0), usual, levels).min(axis=0)
