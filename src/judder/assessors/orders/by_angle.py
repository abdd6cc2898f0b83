"""Evidence by shaft angle: harmonic families in the envelope order spectrum that the healthy one lacks.

There are two kinds of envelope. Those of the resonance bands are averaged in power over strokes, so a part may slip.
The other is of the residual of the synchronous average: strokes that go the same way are averaged by position, and the
mesh harmonics are whitened away, which leaves what a damaged tooth does to them.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d
from scipy.sparse import csr_array

from judder.assessors.orders.traces import HALF_TAPS, band_envelopes, low_bands, modulation, overlap_added
from judder.assessors.orders.view import Evidence, Excess, Run
from judder.signal.envelope import edge_tapered_spectrum, whitened_spectrum
from judder.signal.orders import band_limited_kernel
from judder.signal.spectra import power
from judder.signal.strokes import find_strokes
from judder.signal.strokes import runs as true_runs
from judder.verdicts.findings import Finding, Reason, significant
from judder.windows.inputs import Input
from judder.windows.shaft import ShaftMotion

_SHORTEST, _LONGEST = 256, 8192
"""Of a stroke, in steps of the angle."""
_OVERSAMPLE = 3
_LINE_SIGMAS, _PATTERN_SIGMAS = 2.5, 2.0
"""A cell of an order spectrum that stands out this far holds a healthy line, or is part of a fault's pattern."""


class _Trace(NamedTuple):
    low_band: np.ndarray
    envelopes: np.ndarray
    motion: np.ndarray


class _Stroke(NamedTuple):
    """Traces at whole steps of the angle, in rising order from the step ``first``."""

    forward: bool
    first: int
    low_band: np.ndarray
    envelopes: np.ndarray


def _sigmas(mean: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The normal deviate of a mean of ``count`` unit exponentials, by Wilson and Hilferty's cube root."""
    return (np.cbrt(mean) - 1 + 1 / (9 * count)) * np.sqrt(9 * count)


@dataclass(frozen=True, eq=False)
class ByAngle:
    """A View. Angles are in shaft turns where the ``channel`` converts to them, and otherwise in its own unit.

    Its evidence is order spectra over their noise floor, shaped ``(envelopes, cells)``.
    """

    channel: Input
    points: int
    """Of each window's traces."""
    sample_rate: float
    """Of the traces."""
    orders: Mapping[str, float] = field(default_factory=dict)
    """Of the machine's faults, if they are known."""
    step: float = 1.0
    """The angle between two points at the top speed."""
    span: int = _LONGEST
    """The steps of a long stroke. Longer ones are cut, so that healthy lines stand no higher than in training."""
    speeds: tuple[float, float] = (0.1, 1.5)
    """The shares of the top speed between which motion counts."""
    notch_bins: tuple[int, ...] = (4, 14)
    """The widths with which the mesh harmonics are whitened. The narrow one spares the sidebands of a slow fault."""
    harmonics: tuple[int, ...] = (4, 16, 48)
    """The sizes of family that are tried. A short impact has many harmonics, and a smooth modulation few."""
    fewest_periods: float = 4.0
    """A fault must come round this often in a stroke."""
    highest: float = 0.3
    """The highest order, in cycles a step."""
    drift: float = 0.05
    """The share by which the mean power of a family may differ from day to day."""
    slip: float = 0.01
    """The share by which a family may lie off a fault's order."""

    @property
    def motion_points(self) -> int:
        return self.points

    def trace(self, samples: np.ndarray, motion: np.ndarray | None) -> list[_Trace]:
        assert motion is not None
        return list(map(_Trace, low_bands(samples, self.points), band_envelopes(samples, self.points), motion))

    def suited_to(self, healthy: Sequence[Run]) -> Self | None:
        speeds = [np.abs(np.gradient(self._angle(run)))[run.usable.repeat(self.points)] for run in healthy]
        if not (step := float(np.quantile(np.concatenate(speeds), 0.95))):
            return None
        view = replace(self, step=step)
        lengths = [stroke.low_band.shape[1] for run in healthy for stroke in view._strokes(run)]
        return replace(view, span=min(int(np.quantile(lengths, 0.9, method="higher")), _LONGEST)) if lengths else None

    def measure(self, runs: Sequence[Run]) -> Evidence | None:
        residuals, envelopes = [], []
        for run in runs:
            strokes = list(self._strokes(run))
            envelopes += [piece for stroke in strokes for piece in self._pieces(stroke.envelopes)]
            ways = [[stroke for stroke in strokes if stroke.forward == way] for way in (True, False)]
            # An angle that is summed from a speed drifts, so those strokes cannot be laid over each other.
            for alike in [[stroke] for stroke in strokes] if self.channel.role == "speed" else filter(None, ways):
                residuals += [piece for residual in self._residuals(alike) for piece in self._pieces(residual)]
        if not residuals or not envelopes:
            return None
        return Evidence(*map(np.concatenate, zip(self._spectra(residuals), self._spectra(envelopes), strict=True)))

    def learn(self, healthy: Sequence[Evidence]) -> np.ndarray:
        """The lines that stand out in healthy running, on a floor of 1."""
        total = np.sum([one.counts for one in healthy], axis=0)
        mean = np.sum([one.means * one.counts for one in healthy], axis=0) / total
        return maximum_filter1d(np.where(_sigmas(mean, total) > _LINE_SIGMAS, mean, 1), _OVERSAMPLE).astype(np.float32)

    def excess(self, evidence: Evidence, reference: np.ndarray) -> Excess:
        """The strongest harmonic family in the ratio to the healthy spectrum."""
        ratio, (orders, members, sizes, odds) = evidence.means / reference, self._families
        means = (members @ ratio.T).T.reshape(len(ratio), *sizes.shape)
        counts = 1 / (1 / (evidence.counts[..., None] * sizes) + self.drift**2)
        squares = _sigmas(means, counts).max(axis=(0, 1)).clip(min=0) ** 2 + 2 * np.log(odds)
        lines = (_sigmas(ratio, evidence.counts) - _PATTERN_SIGMAS).clip(min=0)
        pattern = uniform_filter1d(lines, 2 * _OVERSAMPLE + 1).ravel().astype(np.float32)
        pattern /= np.linalg.norm(pattern) or 1
        return Excess(math.sqrt(squares.max()), self._finding(orders[squares.argmax()]), pattern)

    @cached_property
    def _families(self) -> tuple[np.ndarray, csr_array, np.ndarray, np.ndarray]:
        """The orders that are tried; a matrix that averages the cells of each family; their numbers; and prior odds.

        Half of the search's false alarms are spent on the machine's fault orders, so these need less evidence.
        """
        lowest, top, most = _OVERSAMPLE * self.fewest_periods, self._cells - 1, max(self.harmonics)
        # Steps that move no family's last harmonic by more than a cell.
        knee = max(top / most, lowest)
        first = np.r_[np.arange(lowest, knee, 1 / most), np.exp(np.arange(np.log(knee), np.log(top / 2), 1 / top))]
        cells = np.rint(first[:, None] * np.arange(1, most + 1)).astype(np.intp)
        inside = (cells <= top) & (np.arange(most) < np.array(self.harmonics)[:, None, None])
        sizes = inside.sum(axis=2)
        members = np.repeat(1 / sizes, sizes.ravel()), np.broadcast_to(cells, inside.shape)[inside]
        matrix = csr_array((*members, np.r_[0, sizes.cumsum()]), (sizes.size, self._cells), np.float32)
        orders = first / (self._length * self.step)
        known = (np.abs(orders[:, None] / list(self.orders.values()) - 1) <= self.slip).any(axis=1)
        return orders, matrix, sizes, np.where(known, 1 + len(known) / max(known.sum(), 1), 1)

    @property
    def _length(self) -> int:
        return fft.next_fast_len(_OVERSAMPLE * self.span, real=True)

    @property
    def _cells(self) -> int:
        return int(self.highest * self._length)

    def _finding(self, order: float) -> Finding:
        if not self.channel.to_shaft:
            unit = (self.channel.unit or "").removesuffix("/s")
            return Finding(Reason.NEW_HARMONICS, {"travel": significant(1 / order, 3), "unit": unit})
        parts = {name.split(":")[0] for name, known in self.orders.items() if abs(order / known - 1) <= self.slip}
        return Finding(Reason.NEW_HARMONICS, {"order": significant(order, 3), "parts": sorted(parts)})

    def _angle(self, run: Run) -> np.ndarray:
        motion = np.concatenate([trace.motion for trace in run.traces])
        return ShaftMotion([self.channel], self.sample_rate).angle(motion[None])

    def _strokes(self, run: Run) -> Iterator[_Stroke]:
        steps = self._angle(run) / self.step
        speed = np.gradient(steps)
        # The filter reaches into the neighbouring windows.
        usable = minimum_filter1d(run.usable.repeat(self.points), 2 * HALF_TAPS + 1, mode="constant")
        speed *= usable & (np.abs(speed) > self.speeds[0]) & (np.abs(speed) < self.speeds[1])
        low_band = overlap_added([trace.low_band for trace in run.traces])
        envelopes = np.array([trace.envelopes for trace in run.traces])
        # What every window has at the same point comes from cutting them, and would be a harmonic family.
        envelopes = np.concatenate(envelopes - envelopes[run.usable].mean(axis=0), axis=-1)
        # With their mean, for impacts that ring in every band.
        envelopes = np.concatenate([envelopes, envelopes.mean(axis=1, keepdims=True)], axis=1)
        totals = envelopes.reshape(-1, len(speed)).cumsum(axis=1, dtype=float)
        for stroke in find_strokes(speed, min_samples=_SHORTEST):
            forward = bool(speed[stroke.start] > 0)
            times = np.arange(stroke.start, stroke.stop)[:: 1 if forward else -1]
            grid = np.arange(math.ceil(steps[times[0]]), steps[times[-1]])
            if len(grid) >= _SHORTEST:
                index, weight = band_limited_kernel(np.interp(grid, steps[times], times))
                resampled = np.einsum("snk,nk->sn", low_band.take(index, axis=1, mode="clip"), weight)
                # An envelope is averaged over each step, however long that took.
                edges = np.interp(np.r_[grid, grid[-1] + 1] - 0.5, steps[times], times)
                sums = np.diff([np.interp(edges - 0.5, np.arange(len(speed)), total) for total in totals])
                yield _Stroke(forward, int(grid[0]), resampled, (sums / np.diff(edges)).astype(np.float32))

    def _residuals(self, strokes: list[_Stroke]) -> Iterator[np.ndarray]:
        """The envelopes of the whitened synchronous average, each point weighted by the strokes that pass it."""
        # A position that jumps must not ask for an array as long as the jump.
        places = np.unique(np.concatenate([one.first + np.arange(one.low_band.shape[1]) for one in strokes]))
        total, passes = np.zeros((len(strokes[0].low_band), len(places))), np.zeros(len(places))
        for stroke in strokes:
            own = slice(start := places.searchsorted(stroke.first), start + stroke.low_band.shape[1])
            total[:, own] += stroke.low_band
            passes[own] += 1
        for covered in true_runs(np.diff(places, prepend=places[0] - 1) == 1):
            spectrum, n = edge_tapered_spectrum(total[:, covered] / passes[covered]), covered.stop - covered.start
            spectra = np.vstack([whitened_spectrum(spectrum, cells=n // 2 // bins) for bins in self.notch_bins])
            envelopes = modulation(power(fft.ifft(spectra[:, : int(0.4 * n)], n)), _SHORTEST)
            envelopes[:, : n // 50] = envelopes[:, -(n // 50) :] = 0
            yield envelopes * passes[covered].astype(np.float32)

    def _pieces(self, envelopes: np.ndarray) -> list[np.ndarray]:
        """A short piece would widen the healthy lines, and is left out."""
        n = envelopes.shape[1]
        return np.array_split(envelopes, math.ceil(n / self.span / 1.1), axis=1) if n >= self.span / 2 else []

    def _spectra(self, pieces: list[np.ndarray]) -> Evidence:
        total = sum(power(fft.rfft(piece, self._length)[:, : self._cells]) for piece in pieces)
        energies = np.array([np.square(piece).sum(axis=1, keepdims=True, dtype=float) for piece in pieces]) + 1e-12
        floor = uniform_filter1d(total, self._cells // 6) + 1e-30
        return Evidence((total / floor).astype(np.float32), energies.sum(axis=0) ** 2 / (energies**2).sum(axis=0))
