"""A robot's joints. Wear shows only over several moves, so each window gets the log that led up to it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from judder.data import Recording
from judder.windows.inputs import JOINTS_HZ, Inputs

HISTORY_S, UPDATE_S = 30.0, 2.0


@dataclass(frozen=True, eq=False)
class JointLog:
    """Arrays are shaped ``(joints, n)``, and are NaN for a signal that is not logged."""

    position: np.ndarray
    speed: np.ndarray
    effort: np.ndarray
    """The motor's current or torque."""
    temperature: np.ndarray
    after_gap: np.ndarray
    """Shaped ``(n,)``: whether a sample is the first after a gap."""
    sample_rate: float

    def __len__(self) -> int:
        return len(self.after_gap)

    def part(self, start: int, stop: int | None = None) -> Self:
        """These samples, without a copy."""
        arrays = {name: value[..., start:stop] for name, value in vars(self).items() if name != "sample_rate"}
        return replace(self, **arrays)

    def swapped(self, first: int, second: int, *, whole: bool) -> Self:
        """With the efforts of two joints exchanged and, if ``whole``, all their other signals."""
        order = np.arange(len(self.effort))
        order[[first, second]] = second, first
        names = ("position", "speed", "effort", "temperature") if whole else ("effort",)
        return replace(self, **{name: getattr(self, name)[order] for name in names})


class JointHistory:
    """Keeps the last ``HISTORY_S`` of the joints' channels, averaged down to about 100 Hz, across short gaps."""

    def __init__(self, inputs: Inputs, sample_rate: float) -> None:
        rows = [[joint.position, joint.speed, joint.effort, joint.temperature] for joint in inputs.joints]
        self._joints, self._rows = len(rows), np.array(rows, float).T.ravel()
        self._logged = np.isfinite(self._rows)
        self._factor = max(1, round(sample_rate / JOINTS_HZ))
        self._rate = sample_rate / self._factor
        self._kept, self._after_gap = np.empty((len(self._rows), 0), np.float32), np.empty(0, bool)
        self._periods = {row: period for row, period in enumerate(inputs.joint_periods) if period}
        self._last_position: np.ndarray | None = None
        self._end_s = math.inf
        self.restart(0.0)

    def restart(self, start_s: float) -> None:
        """Begin a gap-free run. What came before is forgotten unless it was just before."""
        if not -UPDATE_S < start_s - self._end_s < HISTORY_S:
            self._kept, self._after_gap = self._kept[:, :0], self._after_gap[:0]
            self._last_position = None
        self._pending, self._end_s = self._kept[self._logged, :0], start_s
        # Where the run begins among the kept samples, and where in the run the latest log ends.
        self._first, self._latest_end = len(self._after_gap), -math.inf
        self._latest: JointLog | None = None

    def push(self, wired: np.ndarray) -> None:
        """Take ``(channels, n)`` samples, whose rows are ``Inputs.used``."""
        self._end_s += wired.shape[1] / self._rate / self._factor
        waiting = np.hstack([self._pending, self._unwrapped(wired[self._rows[self._logged].astype(int)])])
        count = waiting.shape[1] // self._factor
        whole, self._pending = np.hsplit(waiting, [count * self._factor])
        new = np.full((len(self._rows), count), np.nan, np.float32)
        new[self._logged] = whole.reshape(len(whole), count, self._factor).mean(axis=2, dtype=float)
        self._after_gap = np.append(self._after_gap, len(self._after_gap) + np.arange(count) == self._first)
        self._kept = np.hstack([self._kept, new])

    def _unwrapped(self, signals: np.ndarray) -> np.ndarray:
        """Mend the positions, which come first. A mean across a wrap would lie half a turn off."""
        if not (self._periods and signals.size):
            return signals
        last = signals[:, 0] if self._last_position is None else self._last_position
        for row, period in self._periods.items():
            turns = np.rint(np.diff(signals[row], prepend=last[row]) / period).cumsum()
            signals[row] -= period * turns.astype(float)
        self._last_position = signals[:, -1].copy()
        return signals

    def up_to(self, ends: np.ndarray) -> np.ndarray:
        """A JointLog for each of these rising sample numbers of the run. Those within ``UPDATE_S`` share one."""
        logs, length, whole = np.empty(len(ends), object), round(HISTORY_S * self._rate), self.log
        for row, end in enumerate(ends // self._factor):
            if end - self._latest_end >= 0.95 * UPDATE_S * self._rate:
                stop = self._first + end
                self._latest, self._latest_end = whole.part(max(stop - length, 0), stop), end
            logs[row] = self._latest
        done = max(self._first + int(self._latest_end) - length, 0)
        self._kept, self._after_gap, self._first = self._kept[:, done:], self._after_gap[done:], self._first - done
        return logs

    @property
    def log(self) -> JointLog:
        """All that is kept."""
        position, speed, effort, temperature = self._kept.reshape(4, self._joints, len(self._after_gap))
        return JointLog(position, speed, effort, temperature, self._after_gap, self._rate)


def joint_logs(recording: Recording, inputs: Inputs) -> Iterator[JointLog]:
    """A whole recording, in equal pieces of about ``HISTORY_S`` that do not overlap."""
    recording = inputs.select(recording)
    rows, gains, rate = inputs.wire(recording)
    length = recording.n_samples / max(1, round(recording.duration_s / HISTORY_S))
    history, taken = JointHistory(inputs, rate), 0
    for block in recording.blocks(math.ceil(length)):
        if block.fresh:
            history.restart(block.start_s)
        history.push(block.samples[rows] * gains)
        if (taken := taken + block.samples.shape[1]) >= 0.9 * length:
            yield history.log
            history, taken = JointHistory(inputs, rate), 0
    if len(history.log) > UPDATE_S * history.log.sample_rate:
        yield history.log
