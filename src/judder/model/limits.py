"""From held-out healthy scores to a limit that keeps its promise."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from judder.data.splits import Columns, rows_by
from judder.errors import InputError

DRIFT = 1.2
"""Time blocks of one recording share its temperature and mounting; another day's scores may be this much higher."""
_TAIL = 0.25
_ENOUGH_BEYOND = 10
_TINY = 1e-30


def check_rate(rate: float) -> None:
    if not 0 < rate <= _TAIL:
        raise InputError(f"The false-alarm rate must be above 0 and at most {_TAIL}, such as 0.01 for 1 %; got {rate}.")


@dataclass(frozen=True)
class Limit:
    """Healthy scores pass ``value`` at the asked rate, and ``value * k ** slope`` k times less often."""

    value: float
    slope: float
    independent: float
    """How many independent scores the held-out windows are worth."""
    wanted: int
    """How many it takes to read the limit off the scores, with no fitted tail."""

    @classmethod
    def learn(cls, scores: np.ndarray, columns: Columns, rate: float) -> Self:
        """With few scores, the top quarter of their logarithms is taken to fall off exponentially.

        That is heavier than the usual log-normal tail, and the limit is the Bayesian predictive one, which widens as
        the evidence thins: ``u + m b ((1 / 4 / rate) ** (1 / m) - 1)`` for ``m`` scores a mean ``b`` above ``u``.
        """
        logs = np.log(np.maximum(scores, _TINY))
        independent, wanted = _independent(logs, columns), math.ceil(_ENOUGH_BEYOND / rate)
        # One standard error to the safe side of the plain quantile.
        drifted = logs + math.log(DRIFT) * columns["same_recording"]
        value = float(np.quantile(logs, 1 - max(rate - math.sqrt(rate / independent), 0), method="higher"))
        value = max(value, float(np.quantile(drifted, 1 - rate)))
        if independent < wanted:
            beyond = max(_TAIL * independent, 2)
            start, excess = _tail(logs, _TAIL)
            value = max(value, start + beyond * excess * ((_TAIL / rate) ** (1 / beyond) - 1))
        share = min(_TAIL, max(3 * rate, 20 / independent))
        slope = _tail(logs, share)[1] * (1 + 1 / math.sqrt(max(share * independent, 1)))
        return cls(math.exp(value), slope, independent, wanted)

    def excess(self, ratios: np.ndarray) -> tuple[float, np.ndarray]:
        """A recording's score over its limit, from its windows', and the windows that decide it.

        Simes' test: the k-th highest of n must pass the limit for a rate n / k times lower. A long healthy recording
        is then no likelier to alarm than a short one, and one loud window in it still can.
        """
        order = np.argsort(-ratios)
        adjusted = ratios[order] * (np.arange(1, len(ratios) + 1) / len(ratios)) ** self.slope
        deciding = np.flatnonzero(adjusted > 1)
        return float(adjusted.max()), order[: deciding[-1] + 1] if len(deciding) else order[:0]


def _tail(logs: np.ndarray, share: float) -> tuple[float, float]:
    start = float(np.quantile(logs, 1 - share))
    return start, float(np.mean(logs[logs >= start] - start))


def _independent(logs: np.ndarray, columns: Columns) -> float:
    """Windows that do not overlap, divided by Kish's design effect for the likeness of those in one time block."""
    length_s = columns["end_s"] - columns["start_s"]
    slots = np.column_stack([columns["source"], np.floor(columns["start_s"] / length_s + 1e-6)])
    apart = np.unique(slots, axis=0, return_index=True)[1]
    logs, groups = logs[apart], rows_by(columns["group"][apart])
    if len(groups) in (1, len(logs)) or not logs.var():
        return float(len(logs))
    within = sum(len(rows) * logs[rows].var() for rows in groups) / (len(logs) - len(groups))
    likeness = max(0.0, 1 - within / logs.var(ddof=1))
    return float(len(logs) / (1 + (len(logs) / len(groups) - 1) * likeness))
