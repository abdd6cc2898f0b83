"""Whether a signal can be rated at all, told without a baseline."""

from collections.abc import Sequence

import numpy as np

from judder.signal.quality import CLIPPED_SAMPLES, CLIPPED_SHARE
from judder.verdicts.caveats import Caveat, Doubt

#: Clipping piles samples up at a rail. A sine in coarse steps rests on its top step at most 2.4 times as long as on
#: the next, and one whose period is a whole number of samples repeats all of its values.
_PILE_UP = 4
#: The velocity needs this many periods of the lowest frequency in its band.
_FEWEST_PERIODS = 2


class Soundness:
    """Gathers the signs of a dead, clipped or too short signal over ``(sensors, n)`` blocks."""

    def __init__(self, names: Sequence[str], sample_rate: float) -> None:
        self._names, self._sample_rate = names, sample_rate
        self._alive, self._at_rails = np.zeros(len(names), bool), np.zeros(len(names), int)
        self._count = self._longest = 0

    def push(self, samples: np.ndarray) -> None:
        self._count += samples.shape[1]
        self._longest = max(self._longest, samples.shape[1])
        for row, values in enumerate(samples):
            if values.max() > values.min():
                self._alive[row] = True
                self._at_rails[row] += _piled_at_top(values) + _piled_at_top(-values)

    def faults(self, low_hz: float) -> list[Caveat]:
        """What rules out a zone, for a velocity that is measured from ``low_hz``."""
        found = [] if self._alive.any() else [Caveat(Doubt.DEAD_SIGNAL)]
        clipped = self._at_rails >= max(CLIPPED_SAMPLES, CLIPPED_SHARE * self._count)
        if clipped.any():
            found.append(Caveat(Doubt.CLIPPED_SIGNAL, channels=self._named(clipped)))
        duration_s, needed_s = self._longest / self._sample_rate, _FEWEST_PERIODS / low_hz
        if duration_s < needed_s:
            found.append(Caveat(Doubt.SHORT_SIGNAL, duration_s=duration_s, needed_s=needed_s))
        return found

    def dead_among_live(self) -> list[Caveat]:
        """The other sensors can still be rated."""
        some_dead = self._alive.any() and not self._alive.all()
        return [Caveat(Doubt.DEAD_CHANNEL, channels=self._named(~self._alive))] if some_dead else []

    def _named(self, rows: np.ndarray) -> tuple[str, ...]:
        return tuple(self._names[row] for row in np.flatnonzero(rows).tolist())


def _piled_at_top(values: np.ndarray) -> int:
    """How many samples have the highest value, if they are far more than those with the next."""
    at_top = values == values.max()
    count = np.count_nonzero(at_top)
    if count <= _PILE_UP:
        return 0
    below = values[~at_top]
    return int(count) if count > _PILE_UP * np.count_nonzero(below == below.max()) else 0
