"""What every forecast is made of: a law of the time left, and what it rests on."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from judder.messages import Worded
from judder.prognosis.gauges import Gauge

_LEVELS = (0.05, 0.5, 0.95)


@dataclass(frozen=True)
class Grounds(Worded):
    """What a forecast rests on. With no field set, there is nothing to go by."""

    wording: ClassVar[str] = "judder.wording.forecast:grounds_text"
    in_danger: bool = False
    #: The past lives that ended in a failure, and the others.
    failures: int = 0
    survivors: int = 0
    #: The whole rise of the ``gauge``, in its unit.
    gauge: Gauge | None = None
    rise: float = 0.0
    #: How long the change has lasted.
    span_hours: float | None = None
    #: Whether the rise has raised no alarm so far.
    is_early: bool = False


class TimeLeft(NamedTuple):
    """The 5, 50 and 95 % points, in hours."""

    low: float
    middle: float
    high: float
    grounds: Grounds

    @classmethod
    def of(cls, hours: np.ndarray, shares: np.ndarray, grounds: Grounds) -> Self:
        """From the probability that the time left is nearest to each of the log-spaced ``hours``."""
        low, middle, high = np.exp(np.interp(_LEVELS, np.cumsum(shares) - shares / 2, np.log(hours))).tolist()
        return cls(low, middle, high, grounds)
