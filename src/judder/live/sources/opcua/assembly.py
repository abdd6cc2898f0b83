"""Making an asset's packets from values that come one node at a time."""

from collections import deque
from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

import numpy as np

from judder.data import Tags
from judder.live.intake.packets import JITTER_S, Loss, Packet
from judder.messages import Message
from judder.model.stream import StreamHeader
from judder.verdicts.events import LossKind

LAG_S = 0.5
"""How much later than one channel's values those of another, from the same moment, may come."""
_STALL_PERIODS, _RAMP_PERIODS, _SLOW_RAMP_S = 5, 2.5, 0.1
_MOST_BLOCKS, _MOST_VALUES = 256, 100_000
_UNMATCHED = Message("a block of one channel has no match in time in another")
_UNEVEN = Message("the arrays of one moment differ in length")


class _Block(NamedTuple):
    time_s: float
    samples: np.ndarray
    received: float


class _Signal:
    """A scalar node. A server reports it only when it changes, so a value holds until just before the next."""

    def __init__(self) -> None:
        self.times, self.values = deque[float](maxlen=_MOST_VALUES), deque[float](maxlen=_MOST_VALUES)

    def at(self, wanted_s: np.ndarray, ramp_s: float) -> np.ndarray:
        """Interpolated over at most ``ramp_s`` before each report. NaN before the first, and next to a bad one."""
        if not self.times:
            return np.full(len(wanted_s), np.nan)
        times, values = np.array(self.times), np.array(self.values)
        # Timestamps are rounded to microseconds.
        before = np.searchsorted(times, wanted_s + 2e-6, "right") - 1
        after = np.minimum(before + 1, len(times) - 1)
        start_s = np.maximum(times[before], times[after] - ramp_s)
        ramping = (after > before) & (wanted_s > start_s + 2e-6)
        share = (wanted_s - start_s) / np.maximum(times[after] - start_s, 1e-9)
        found = np.where(ramping, values[before] + share * (values[after] - values[before]), values[before])
        return np.where(before < 0, np.nan, found)

    def forget_before(self, time_s: float) -> None:
        while len(self.times) > 1 and self.times[1] <= time_s:
            self.times.popleft()
            self.values.popleft()


class Assembler:
    """Arrays are blocks of a waveform, and those stamped alike make a packet. Scalars are read at the blocks' sample
    times or, where there are only scalars, on an even grid. Sequence numbers start again after each gap.
    """

    def __init__(self, asset: str, header: StreamHeader, tags: Tags) -> None:
        self._asset, self._header, self._tags, self._rate = asset, header, tags, header.sample_rate
        self._blocks: dict[int, deque[_Block]] = {}
        self._latest_s = [-np.inf] * len(header.channels)
        self._start_again()

    def _start_again(self) -> None:
        self._blocks, self._signals = {}, [_Signal() for _ in self._header.channels]
        self._origin_s, self._count = -np.inf, 0
        self._sequence, self._end_s = 0, -np.inf

    def add(self, channel: int, time_s: float, value: np.ndarray) -> Iterator[Packet | Loss]:
        """Take an array or a scalar."""
        if time_s < self._latest_s[channel] - 2 * LAG_S:
            # The controller's clock was set back.
            yield from self.end()
            self._latest_s = [-np.inf] * len(self._latest_s)
        if value.ndim:
            # A new subscription begins with the last block again.
            if time_s > self._latest_s[channel]:
                blocks = self._blocks.setdefault(channel, deque())
                blocks.append(_Block(time_s, value, monotonic()))
                if len(blocks) > _MOST_BLOCKS:
                    yield from self.packets()
        else:
            self._signals[channel].times.append(max(time_s, self._latest_s[channel]))
            self._signals[channel].values.append(float(value))
        self._latest_s[channel] = max(time_s, self._latest_s[channel])

    def add_gap(self, channel: int, time_s: float | None = None) -> None:
        """The channel has no valid value from this time on, or from its last one."""
        if channel not in self._blocks and np.isfinite(last_s := self._latest_s[channel]):
            self._signals[channel].times.append(max(time_s or last_s, last_s))
            self._signals[channel].values.append(np.nan)
            self._latest_s[channel] = self._signals[channel].times[-1]

    def packets(self, lag_s: float = LAG_S) -> Iterator[Packet | Loss]:
        """Those that are complete."""
        yield from self._from_blocks(lag_s) if self._blocks else self._from_scalars(lag_s)

    def end(self) -> Iterator[Packet | Loss]:
        """What is left when the connection ends."""
        yield from self.packets(lag_s=0)
        self._start_again()

    def _from_blocks(self, lag_s: float) -> Iterator[Packet | Loss]:
        while heads := {channel: blocks[0] for channel, blocks in self._blocks.items() if blocks}:
            first = min(heads.values(), key=lambda block: block.time_s)
            length = len(first.samples)
            alike = {c: head for c, head in heads.items() if head.time_s - first.time_s < length / self._rate / 2}
            complete = len(alike) == len(self._signals)
            crowded = any(len(blocks) > _MOST_BLOCKS for blocks in self._blocks.values())
            # A channel that lacks this block is given longer than a scalar, which is only ever a little late.
            wait_s = lag_s if len(alike) == len(self._blocks) else 4 * lag_s
            if not complete and not crowded and monotonic() - first.received < wait_s:
                return
            for channel in alike:
                self._blocks[channel].popleft()
            if len(alike) < len(self._blocks):
                yield Loss(LossKind.LOST, 1, self._asset, _UNMATCHED)
            elif any(len(block.samples) != length for block in alike.values()):
                yield Loss(LossKind.MALFORMED, 1, self._asset, _UNEVEN)
            else:
                times_s = first.time_s + np.arange(length) / self._rate
                rows = [
                    alike[channel].samples if channel in alike else signal.at(times_s, _SLOW_RAMP_S)
                    for channel, signal in enumerate(self._signals)
                ]
                yield from self._valid_runs(first.time_s, rows, min(JITTER_S, length / self._rate / 2))

    def _from_scalars(self, lag_s: float) -> Iterator[Packet]:
        reports_s = np.unique([time_s for signal in self._signals for time_s in signal.times])
        stalls = np.flatnonzero(np.diff(reports_s) > _STALL_PERIODS / self._rate)
        # While no channel reports, a robot at rest cannot be told from a server that has stalled. That is a gap.
        for run_s in np.split(reports_s, stalls + 1) if len(reports_s) else ():
            if self._origin_s + self._count / self._rate < run_s[0] - 1 / self._rate:
                self._origin_s, self._count = run_s[0], 0
            until_s = min(run_s[-1], reports_s[-1] - lag_s)
            stop = int(np.floor((until_s - self._origin_s) * self._rate + 0.01)) + 1
            if stop > self._count:
                times_s, self._count = self._origin_s + np.arange(self._count, stop) / self._rate, stop
                rows = [signal.at(times_s, _RAMP_PERIODS / self._rate) for signal in self._signals]
                yield from self._valid_runs(times_s[0], rows, 0.5 / self._rate)
            if until_s < run_s[-1]:
                return

    def _valid_runs(self, time_s: float, rows: list[np.ndarray], slack_s: float) -> Iterator[Packet]:
        with np.errstate(over="ignore"):
            samples = np.array(rows, np.float32)
        for signal in self._signals:
            signal.forget_before(time_s + (samples.shape[1] - 1) / self._rate)
        scalars = [channel for channel in range(len(rows)) if channel not in self._blocks]
        valid = np.isfinite(samples[scalars]).all(axis=0)
        for first, stop in np.flatnonzero(np.diff(valid, prepend=False, append=False)).reshape(-1, 2):
            start_s = float(time_s + first / self._rate)
            self._sequence = self._sequence + 1 if not first and abs(start_s - self._end_s) <= slack_s else 0
            packet = Packet(self._asset, samples[:, first:stop], start_s, self._header, self._tags, self._sequence)
            self._end_s = packet.end_s if stop == samples.shape[1] else -np.inf
            yield packet
