"""One run of a drive, and the sources of vibration that follow from its shaft angle.

Forces are scaled so that a healthy drive's running noise has a power of 1 per Hz at its rated speed and load.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judder.signal.orders import band_limited_kernel

# The simulated recorder's anti-alias filter starts to cut at this share of the sample rate.
CUTOFF = 0.45


@dataclass
class Run:
    sample_rate: float
    #: The input shaft's angle at each sample.
    turns: np.ndarray
    #: Signed, as a share of the rig's usual speed.
    speed: np.ndarray
    position: np.ndarray
    #: As a share of the rated load.
    load: float
    #: The severity of every fault that the rig knows; 0 for those that are absent.
    faults: dict[str, float]
    #: Draws what is fixed for a physical drive. Draw the same things in the same order whatever the state.
    build: np.random.Generator
    #: Draws what differs between recordings.
    chance: np.random.Generator

    @cached_property
    def effort(self) -> np.ndarray:
        """How hard the contacts are worked: 1 at the usual speed and rated load, and 0 at rest."""
        return np.abs(self.speed).astype(np.float32) ** 0.8 * (0.6 + 0.4 * self.load)

    def noise(self) -> np.ndarray:
        """Rolling and sliding noise."""
        return self.chance.standard_normal(len(self.turns), np.float32) * self.sample_rate**0.5 * self.effort

    def impacts(self, cycles: np.ndarray, strength: float | np.ndarray, *, jitter: float = 0.003) -> np.ndarray:
        """An impact whenever ``cycles`` crosses an integer, either way, early or late by ``jitter`` periods.

        An impact of strength 1 has the energy of one second of running noise.
        """
        whole = np.floor(cycles)
        before = np.flatnonzero(np.diff(whole))
        step = cycles[before + 1] - cycles[before]
        crossing = before + (np.maximum(whole[before], whole[before + 1]) - cycles[before]) / step
        size = (strength * self.effort)[before] * self.chance.lognormal(0, 0.15, len(before))
        # Damage sits on one flank, which bears more load one way than the other.
        size[step < 0] *= 0.7
        return self.impulses(crossing + self.chance.normal(0, jitter, len(before)) / np.abs(step), size)

    def knocks(self, strength: float) -> np.ndarray:
        """The backlash closing, as the drive sets off the other way."""
        moving = np.flatnonzero(np.abs(self.speed) > 0.05)
        reversals = moving[1:][np.diff(np.sign(self.speed[moving])) != 0]
        return self.impulses(reversals, strength * self.chance.lognormal(0, 0.2, len(reversals)))

    def impulses(self, at: np.ndarray, size: np.ndarray) -> np.ndarray:
        """Impulses at fractional sample numbers, as they would be after low-pass filtering and sampling."""
        index, weight = band_limited_kernel(at)
        inside = (index >= 0) & (index < len(self.turns))
        force = np.bincount(index[inside], (weight * size[:, None])[inside], len(self.turns))
        return (force * self.sample_rate).astype(np.float32)

    def tones(self, cycles: np.ndarray, amplitudes: list[float], *, pit: float | np.ndarray = 0.0) -> np.ndarray:
        """Harmonics of ``cycles``. A ``pit`` lowers the mesh stiffness, which modulates both size and phase."""
        phase = (2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32) + 0.5 * pit
        top_hz = np.abs(np.diff(cycles)).max() * self.sample_rate
        total = np.zeros(len(cycles), np.float32)
        for harmonic, amplitude in enumerate(amplitudes, 1):
            size, offset = amplitude * self.build.lognormal(0, 0.25), self.build.uniform(0, 2 * np.pi)
            if harmonic * top_hz < CUTOFF * self.sample_rate:
                total += size * np.cos(harmonic * phase + offset)
        return total * (1 + pit) * self.effort

    def slipping(self, factor: float, *, wander: float) -> np.ndarray:
        """The turns that reach a part through a slipping contact, with an error that grows by ``wander`` a turn."""
        travelled = np.cumsum(np.abs(np.diff(self.turns, prepend=self.turns[0])))
        error = np.cumsum(self.chance.normal(0, wander, int(travelled[-1]) + 2))
        return factor * self.turns + np.interp(travelled, np.arange(len(error)), error) + self.chance.uniform(0, 100)


def wave(cycles: np.ndarray) -> np.ndarray:
    """One cosine a cycle."""
    return np.cos((2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32))


def pulse(cycles: np.ndarray, width: float) -> np.ndarray:
    """A bump of height 1, about ``width`` cycles wide, at every whole cycle."""
    return np.exp(-np.minimum((2 * (cycles - np.round(cycles)).astype(np.float32) / width) ** 2, 30))
