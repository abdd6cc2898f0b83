"""One asset's readings, from messages or from files, cut into stretches that each get a verdict."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from judder.assessors.readings.assessor import Readings
from judder.assessors.readings.verdicts import ReadingVerdicts, judge_readings
from judder.data import Channel, Tags
from judder.fleet.watched import LoadedModel
from judder.live.waveforms import Waveform
from judder.model.readings import channels_of, verdict_on, zones_of
from judder.model.stream import StreamHeader
from judder.times import utc_time
from judder.verdicts.verdict import Verdict, stated

MOST_STRETCHES = 500
"""A long file gets about so many verdicts."""
_MOST_REMEMBERED = 1000
_LAST_S = 1.0
"""The longest that the last reading of a stretch is taken to last, so that no verdict ends in the future."""


class Rows(NamedTuple):
    """``values`` are shaped ``(channels, n)``, in the model's channels. Times are seconds since 1970."""

    values: np.ndarray
    times_s: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Rows":
        return Rows(self.values[:, rows], self.times_s[rows])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(np.hstack([part.values for part in parts]), np.hstack([part.times_s for part in parts]))


class ReadingStream:
    """It remembers as much of the past as a verdict uses, so that it agrees with ``score`` on the whole table."""

    def __init__(self, asset: str, loaded: LoadedModel, stretch_s: float) -> None:
        self.asset, self.loaded, self.stretch_s = asset, loaded, stretch_s
        self.readings, self.step_s = loaded.model.judge[Readings], loaded.model.inputs.window_s
        self.channels = channels_of(self.readings)
        self.source, self.tags, self.received = "", Tags(), time.monotonic()
        self._past = Rows(np.empty((len(self.channels), 0)), np.empty(0))
        self._waiting: list[Rows] = []
        self._first_s: float | None = None
        repeats = [one.most_repeats for one in self.readings.channels if one.most_repeats < _MOST_REMEMBERED]
        self._memory = max([*self.readings.settings.spans, *repeats]) + 1

    def add(self, rows: Rows) -> None:
        self._waiting.append(rows)

    def remember(self, rows: Rows) -> None:
        """Take readings that were judged before a restart, unless it has a past of its own."""
        if self._first_s is None and len(rows.times_s):
            self._assess(rows.take(slice(-_MOST_REMEMBERED * 10, None)))

    @property
    def is_due(self) -> bool:
        """Whether the waiting readings fill a stretch, by their times or, if the clock stands still, their number."""
        if not self._waiting:
            return False
        span_s = abs(self._waiting[-1].times_s[-1] - self._waiting[0].times_s[0])
        return max(span_s + self.step_s, len(self._waiting) * self.step_s) >= self.stretch_s

    def verdicts(self) -> Iterator[tuple[Verdict, partial[Waveform], int]]:
        """On all that waits. With each come its readings as the store keeps them, and how many are still to come."""
        if not self._waiting:
            return
        new, self._waiting = Rows.joined(self._waiting), []
        found, count = self._assess(new), len(new.times_s)
        length = max(round(self.stretch_s / self.step_s), -(-count // MOST_STRETCHES), 1)
        # A stretch does not span a jump of the clock, or a long gap.
        steps = np.diff(new.times_s)
        jumps = np.flatnonzero((steps < 0) | (steps > 10 * length * self.step_s)) + 1
        starts = np.union1d(np.arange(0, count, length), jumps[:MOST_STRETCHES]).tolist()
        for start, stop in zip(starts, [*starts[1:], count], strict=True):
            own, times_s = found.take(slice(start, stop)), new.times_s[start:stop]
            verdict = self._verdict(own, times_s)
            yield verdict, partial(self._kept, own.values.T, verdict), count - stop

    def _assess(self, new: Rows) -> ReadingVerdicts:
        rows = Rows.joined([self._past, new])
        self._first_s = float(new.times_s[0]) if self._first_s is None else self._first_s
        times_s = rows.times_s - self._first_s
        found = judge_readings(self.readings, rows.values, times_s, rows.times_s, zones_of(self.tags))
        wanted = np.append(np.flatnonzero(found.is_familiar)[-self._memory :], len(times_s) - 1)
        # Their empty cells take their values from earlier rows.
        sources = np.maximum.accumulate(np.where(np.isfinite(rows.values), np.arange(len(times_s)), -1), axis=1)
        kept = np.union1d(wanted, sources[:, wanted])
        self._past = rows.take(kept[kept >= 0])
        return found.take(slice(len(times_s) - len(new.times_s), None))

    def _verdict(self, found: ReadingVerdicts, times_s: np.ndarray) -> Verdict:
        verdict, row = verdict_on(self.readings, found)
        shown = np.array([found.values[row], found.low[row], found.high[row]]).T.tolist()
        channels = {
            channel.name: [*(None if np.isnan(one) else float(f"{one:.6g}") for one in numbers), channel.unit]
            for channel, numbers in zip(self.channels, shown, strict=True)
        }
        return replace(
            verdict,
            path=self.source,
            start_s=0.0,
            end_s=float(np.ptp(times_s)) + min(self.step_s, _LAST_S),
            measures={**verdict.measures, "readings": channels},
            conditions=stated(self.tags),
            asset=self.asset,
            time=utc_time(float(times_s.min())),
            model=self.loaded.id,
            machine=self.tags.machine,
        )

    def _kept(self, values: np.ndarray, verdict: Verdict) -> Waveform:
        """Evenly spaced, as the store keeps samples."""
        channels = tuple(Channel(one.name, one.unit) for one in self.channels)
        header = StreamHeader(self.source, 1 / self.step_s, channels, named=True)
        return _Readings(values, verdict.time_s, header, replace(self.tags, asset=self.asset), self.loaded)


class _Readings(Waveform):
    def within(self, start_s: float, end_s: float, most_values: int) -> Self:
        """They are those of one verdict already."""
        return replace(self, samples=self.samples[:, : max(most_values // len(self.samples), 1)])
