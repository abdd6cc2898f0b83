"""How far a healthy channel strays from what is expected, and so its usual band."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from judder.assessors.readings.series import independent_count, trailing_mean

_LEAST_FREEDOM = 2.0


@dataclass(frozen=True, eq=False)
class Spreads:
    """Of the means of standardised residuals, shaped ``(spans, channels)``."""

    rms: np.ndarray
    count: np.ndarray
    """The number of independent values that each rests on. It is small for a channel that wanders."""
    tail: np.ndarray
    """The sizes that the baseline passed, at each of the ``shares`` along a first axis."""
    shares: np.ndarray

    @classmethod
    def learn(cls, residuals: np.ndarray, spans: tuple[int, ...]) -> Self:
        """From residuals shaped ``(channels, n)``, in units of their regime's scale."""
        means = [trailing_mean(residuals, span)[:, span - 1 :] for span in spans]
        # However steady a channel was, its mean is taken to be no steadier than that of independent readings.
        rms = [np.maximum(np.sqrt(np.mean(own**2, axis=1)), span**-0.5) for own, span in zip(means, spans, strict=True)]
        count = [[independent_count(channel) for channel in own] for own in means]
        shares = np.logspace(-5, 0, 11)
        tail = np.stack([np.quantile(np.abs(own), 1 - shares, axis=1) for own in means], axis=1)
        return cls(np.array(rms), np.array(count), tail, shares)

    def half_widths(self, share: float) -> np.ndarray:
        """What a healthy mean passes this often: Student's prediction interval, or the baseline's own tail."""
        student = stdtrit(np.maximum(self.count - 1, _LEAST_FREEDOM), 1 - share / 2)
        seen = self.tail[max(int(np.searchsorted(self.shares, share, side="right")) - 1, 0)]
        return np.maximum(student * self.rms * np.sqrt(1 + 1 / self.count), seen)
