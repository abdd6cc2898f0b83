"""Made-up examples for Deep SVDD: healthy running as other conditions might change it, and with faults added."""

from typing import NamedTuple

import numpy as np

from judder.scorers import Scorer
from judder.scorers.images import Rescale
from judder.signal.disturbances import disturb, shift_pitch
from judder.windows.windows import Windows

_MOST_WINDOWS, _MOST_EXAMPLES = 600, 16_384
_PITCHES = np.geomspace(0.78, 1.28, 16)
_LOUD = (3, 6)
"""In log energy, or 13 to 26 dB. A network that only saw harmless gains would learn to ignore any level."""
_RIPPLES = 8
"""The number of cosines over the bands that make up a frequency response."""


class Examples(NamedTuple):
    """Matrices for a network, and whether each has a synthetic fault."""

    matrices: np.ndarray
    is_faulty: np.ndarray


def make_examples(windows: Windows, features: Scorer, count: int, seed: int) -> Examples:
    """Copy healthy windows: half as they are or shifted in pitch, and half with a fault added.

    The fault is a tone, a band of noise, impacts, or a far higher level. Every copy then gets a random gain and a
    smooth random frequency response, of about 4 dB each, as another speed, load or mounting would give it.

    Parameters
    ----------
    windows : Windows
        Healthy running.
    features : Scorer
        The steps to ``energy-kurtosis`` matrices. The last two standardise the values and stack them.
    count : int
        How many examples training will take. Beyond some thousands they are used again.
    seed : int
        The same seed gives the same examples.

    Returns
    -------
    Examples
        The copies' matrices, and which are faulty.
    """
    *_, standard, stacking = features.steps
    assert isinstance(standard, Rescale)
    random, count = np.random.default_rng(seed), min(count, _MOST_EXAMPLES)
    some = windows.take(random.permutation(len(windows))[:_MOST_WINDOWS])
    groups = np.array_split(some.samples, len(_PITCHES))
    shifted = np.concatenate([shift_pitch(group, pitch) for group, pitch in zip(groups, _PITCHES, strict=True)])
    unstacked = Scorer(features.steps[:-1])
    copies = np.array([unstacked(x, some) for x in (some.samples, shifted, disturb(some.samples, random))])
    # Each eight are: plain, shifted, plain, shifted, disturbed three times, and plain but loud.
    places = np.arange(count) % 8
    kinds = np.array([0, 1, 0, 1, 2, 2, 2, 0])[places]
    matrices = copies[kinds, random.integers(len(some), size=count)]
    loudness = np.where(places == 7, random.uniform(*_LOUD, count), 0)[:, None, None]
    matrices[:, :, 0] += (loudness + _log_responses(matrices[:, :, 0].shape, random)) / standard.scale[:, 0]
    return Examples(stacking(matrices, some), places >= 4)


def _log_responses(shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    """Changes of log energy, shaped ``(examples, channels, bands)``. The channels share only the gain."""
    count, channels, bands = shape
    cosines = np.cos(np.pi * np.arange(_RIPPLES)[:, None] * (np.arange(bands) + 0.5) / bands)
    ripple = random.standard_normal((count, channels, _RIPPLES)) @ cosines / np.sqrt(_RIPPLES)
    return random.standard_normal((count, 1, 1)) + ripple
