"""Comparison by the phase of a work cycle, for vibration that comes with no channel of motion.

Band levels are aligned with those of the healthy cycle by dynamic time warping. The repeats are then averaged, and each
phase is compared with the same phase in level and in impulsiveness.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from judder.assessors.orders.traces import Tracer
from judder.assessors.orders.view import Excess, Run, SpanAverage
from judder.signal.cycles import aligned_cycles, cycle_length, warped_phases
from judder.signal.spectra import welch
from judder.signal.windows import frames
from judder.verdicts.findings import Finding, Reason

_SHORTEST, _LONGEST = 16, 1024
"""Of a cycle, in frames."""


@dataclass(frozen=True, eq=False)
class ByPhase:
    """A View. A trace is shaped ``(sensors, features, frames)``: log band levels, their mean, and impulsiveness.

    Its average is the mean of each feature and of its square, shaped ``(2, sensors, features, phases)``.
    """

    frames: int
    """Of each window."""
    points: int
    """Of each window's envelopes."""
    cycle: np.ndarray | None = None
    """The healthy trace at each phase."""
    noise: np.ndarray | None = None
    """The standard deviation of each sensor's features about it."""
    likeness: float = 0.6
    """The cycle must explain this share of the level's variance."""
    widths: tuple[int, ...] = (1, 4, 16, 64, _LONGEST)
    """The numbers of phases that are pooled."""
    quiet: float = 2.0
    """A phase whose log power is this far (9 dB) below the cycle's top is a dwell or a reversal."""
    clip: float = 4.0
    fewest_frames: int = 160
    """A frame counts up to ``clip`` standard deviations, and as one of at least so many. One knock then says little."""
    level_drift: float = 0.15
    """By how much a phase's log power may differ from day to day."""
    impulsiveness_drift: float = 0.1
    """The same, in standard deviations of one frame."""
    clip_drifts: float = 2.0
    """The clip is widened by so many drifts, or no rise of a steady level could ever pass it."""
    segment: int = 32
    bands: int = 7
    """The levels are those of so many pairs of bins, in a spectrum of ``segment`` samples."""
    top_quantile: float = 0.9
    """The cycle's top is this quantile of its level."""
    dwell_frames: int = 7
    """A frame is judged only if none of so many round it is quiet."""
    fewest_judged: int = 16
    """A span with fewer such frames is not analysed."""
    warp_cost: float = 4.0
    """What holding or skipping a phase costs in the alignment."""
    tracer: Tracer = field(default_factory=Tracer)

    @property
    def motion_points(self) -> int:
        return 0

    def trace(self, samples: np.ndarray, motion: np.ndarray | None) -> list[np.ndarray]:
        count, sensors, n = samples.shape
        pieces = frames(samples, length=n // self.frames, stride=n // self.frames)[:, :, : self.frames]
        bins = welch(pieces.reshape(count, -1, pieces.shape[-1]), segment=self.segment)[..., 1 : 2 * self.bands + 1]
        levels = np.log(bins.reshape(count, sensors, self.frames, self.bands, 2).sum(axis=-1) + 1e-30).swapaxes(2, 3)
        envelopes = self.tracer.band_envelopes(samples, self.points)
        peaks = np.square(envelopes.mean(axis=2, keepdims=True).clip(min=0))
        starts = np.arange(self.frames) * self.points // self.frames
        impulsiveness = np.cbrt(np.add.reduceat(peaks, starts, axis=-1))
        return list(np.concatenate([levels, levels.mean(axis=2, keepdims=True), impulsiveness], axis=2))

    def suited_to(self, healthy: Sequence[Run]) -> Self | None:
        """With the mean cycle. Where no run repeats within itself, each may be one cycle of a test motion."""
        traces = [np.concatenate(run.traces, axis=-1) for run in healthy]
        levels = [trace[:, self.bands] for trace in traces]
        period = cycle_length(levels, shortest=_SHORTEST, longest=_LONGEST)
        first = max(traces, key=lambda trace: trace.shape[-1])[..., : round(period or _LONGEST + 1)]
        if not _SHORTEST <= first.shape[-1] <= _LONGEST:
            return None
        if period:
            rows = [trace.reshape(-1, trace.shape[-1]) for trace in traces]
            first = aligned_cycles(rows, period).mean(axis=0).reshape(first.shape)
        every = np.concatenate(traces, axis=-1)
        view = replace(self, cycle=first, noise=np.diff(every).std(axis=-1, keepdims=True) / 2**0.5 + 1e-6)
        phases = np.concatenate(list(map(view._phases, traces)))
        counts = np.bincount(phases, minlength=first.shape[-1])
        cycle = ((_sums(every, phases, len(counts)) + first) / (counts + 1)).astype(np.float32)
        residual = every - cycle[..., phases]
        repeats = residual[:, self.bands].var() < (1 - self.likeness) * every[:, self.bands].var(axis=-1).mean()
        view = replace(view, cycle=cycle)
        working = view._working(cycle)[phases]
        if not repeats or not working.any():
            return None
        return replace(view, noise=residual[..., working].std(axis=-1, keepdims=True) + 1e-6)

    def measure(self, runs: Sequence[Run]) -> SpanAverage | None:
        assert self.cycle is not None and self.noise is not None
        traces = [np.concatenate(run.traces, axis=-1) for run in runs]
        trace, phases = np.concatenate(traces, axis=-1), np.concatenate(list(map(self._phases, traces)))
        usable = np.concatenate([run.usable for run in runs]).repeat(self.frames)
        usable &= self._working(self.cycle)[phases] & self._working(trace)
        if usable.sum() < self.fewest_judged:
            return None
        residual = (trace - self.cycle[..., phases])[..., usable]
        # A change of level that lasts the whole cycle is for the detector to judge.
        residual[:, :-1] -= np.median(residual[:, :-1], axis=-1, keepdims=True)
        most = self.clip * np.hypot(1, self.clip_drifts * self._drift)
        residual = (residual / self.noise).clip(-most, most)
        # Impacts are in few frames, and would be lost in a plain mean. Normal noise keeps about its deviation of 1.
        residual[:, -1] = np.square(residual[:, -1].clip(min=0))
        counts = np.bincount(phases[usable], minlength=self.cycle.shape[-1])
        return SpanAverage(
            _sums(np.array([residual, residual**2]), phases[usable], len(counts)) / np.maximum(counts, 1), counts
        )

    def learn(self, healthy: Sequence[SpanAverage]) -> np.ndarray:
        """The mean, the standard deviation, and the frames that they rest on, at each phase."""
        counts = np.sum([one.counts for one in healthy], axis=0)
        sums, squares = np.sum([one.means * one.counts for one in healthy], axis=0)
        mean = sums / np.maximum(counts, 1)
        # Few repeats can agree by chance, so no phase is taken to be steadier than the whole.
        variance = (squares - sums * mean + 1) / np.maximum(counts, 1)
        variance = np.maximum(variance, np.average(variance, axis=-1, weights=counts, keepdims=True))
        return np.array(np.broadcast_arrays(mean, np.sqrt(variance), counts), np.float32)

    def excess(self, average: SpanAverage, reference: np.ndarray) -> Excess:
        """The highest rise of any feature, over any part of the cycle."""
        mean, deviation, seen = reference
        weights = average.counts * seen[0, 0] / np.maximum(average.counts + seen[0, 0], 1)
        rises, drift = weights * (average.means[0] - mean) / deviation, self._drift
        sigmas = np.zeros(drift.shape[1])
        for width in {min(width, len(weights)) for width in self.widths}:
            total, weight = (width * uniform_filter1d(values, width, mode="wrap") for values in (rises, weights))
            variance = np.maximum(weight, self.fewest_frames) + (drift * weight) ** 2
            sigmas = np.maximum(sigmas, (total / np.sqrt(variance)).max(axis=(0, 2)))
        impulsive = bool(sigmas.argmax() == len(sigmas) - 1)
        return Excess(float(sigmas.max()), Finding(Reason.PHASE_CHANGED, {"impulsive": impulsive}))

    @property
    def _drift(self) -> np.ndarray:
        """Of each feature, in standard deviations of one frame."""
        assert self.noise is not None
        drift = self.level_drift / self.noise
        drift[:, -1] = self.impulsiveness_drift
        return drift

    def _working(self, trace: np.ndarray) -> np.ndarray:
        """The frames that are judged. Dwells hold only the background, and reversals knock when healthy."""
        assert self.cycle is not None
        top = np.quantile(self.cycle[:, self.bands].mean(axis=0), self.top_quantile)
        level = trace[:, self.bands].mean(axis=0)
        return minimum_filter1d(level, self.dwell_frames, mode="wrap") > top - self.quiet

    def _phases(self, trace: np.ndarray) -> np.ndarray:
        assert self.cycle is not None and self.noise is not None
        levels, cycle = ((one / self.noise)[:, : self.bands].reshape(-1, one.shape[-1]) for one in (trace, self.cycle))
        return warped_phases(levels, cycle, rests=~self._working(self.cycle), slip=self.warp_cost)


def _sums(values: np.ndarray, phases: np.ndarray, count: int) -> np.ndarray:
    """The last axis of ``values``, added up by phase."""
    rows = values.reshape(-1, len(phases))
    return np.array([np.bincount(phases, row, count) for row in rows]).reshape(*values.shape[:-1], count)
