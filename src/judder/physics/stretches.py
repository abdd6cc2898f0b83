"""Cutting a recording into stretches that move one way, sampled at equal steps of the input shaft's angle."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.fft import prev_fast_len

from judder.signal.orders import resample_by_angle
from judder.signal.strokes import find_strokes, find_strokes_by_level
from judder.windows.shaft import ShaftMotion

#: Memory is bounded by this many samples a channel. A stroke that spans two blocks counts as two.
BLOCK_SAMPLES = 1 << 21
SHORTEST_SAMPLES = 256


@dataclass(frozen=True)
class Stretch:
    samples: np.ndarray
    samples_per_turn: float
    duration_s: float
    forward: bool
    #: Where it starts and ends, when there is a position channel.
    positions: tuple[float, float] | None

    @property
    def turns(self) -> float:
        return self.samples.shape[-1] / self.samples_per_turn


def cut_stretches(
    block: np.ndarray, sensors: list[int], motion: ShaftMotion, turns_each: float, turns: np.ndarray | None = None
) -> Iterator[Stretch]:
    """The strokes in some rows of a block, with long ones cut into stretches of about ``turns_each``.

    ``turns`` is the angle at each sample, if it was tracked from the vibration.
    """
    if block.shape[1] >= SHORTEST_SAMPLES:
        turns = motion.turns(block) if motion.tracked_by else turns
        if turns is None:
            found = _steady(block, sensors, motion, turns_each)
        else:
            found = _tracked(block, sensors, motion, turns_each, turns)
        yield from (stretch for stretch in found if stretch.samples.shape[1] >= SHORTEST_SAMPLES)


def _steady(block: np.ndarray, sensors: list[int], motion: ShaftMotion, turns_each: float) -> Iterator[Stretch]:
    samples, per_turn = block[sensors], motion.sample_rate / (motion.stated_hz or 1)
    # Starting and stopping makes a harmonic family of its own, and some of its harmonics would fall on any line.
    for stroke in find_strokes_by_level(samples, sample_rate=motion.sample_rate):
        n = stroke.stop - stroke.start
        count = _parts(n / per_turn, turns_each, n)
        # A length with only small prime factors makes the FFTs several times faster.
        length = prev_fast_len(n // count)
        for start in np.linspace(stroke.start, stroke.stop - length, count).astype(int):
            part = samples[:, start : start + length]
            yield Stretch(part, per_turn, part.shape[1] / motion.sample_rate, True, None)


def _tracked(
    block: np.ndarray, sensors: list[int], motion: ShaftMotion, turns_each: float, turns: np.ndarray
) -> Iterator[Stretch]:
    speed, position = np.gradient(turns), motion.position(block) if motion.position_channel else None
    for stroke in find_strokes(speed, min_samples=SHORTEST_SAMPLES):
        travelled = np.abs(turns[stroke] - turns[stroke.start])
        # Anything shorter is a servo hunting about its target.
        if travelled[-1] < (1 if motion.speed_known else 0.1):
            continue
        marks = np.linspace(0, travelled[-1], _parts(travelled[-1], turns_each, len(travelled)) + 1)
        for start, stop in pairwise(stroke.start + np.searchsorted(travelled, marks)):
            per_turn = 1 / float(np.abs(speed[start:stop]).max())
            samples = resample_by_angle(block[sensors, start:stop], turns[start:stop], samples_per_turn=per_turn)
            ends = None if position is None else position[[start, stop]].tolist()
            # A speed may be logged without its sign, and a position never is.
            forward = ends[1] > ends[0] if ends else bool(speed[start] > 0)
            yield Stretch(samples, per_turn, (stop - start) / motion.sample_rate, forward, ends and tuple(ends))


def _parts(turns: float, turns_each: float, samples: int) -> int:
    return max(1, min(round(turns / turns_each), samples // (4 * SHORTEST_SAMPLES)))
