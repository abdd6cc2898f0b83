"""The time until the danger level, from how long the change has lasted and how far it has come.

Damage grows in steps, with plateaus and dips, so the latest slope says little. The pace is therefore the whole rise
over the whole time since the onset. The time left is log-logistic around what that pace gives. With a scale of 1 this
is Gott's rule for a process of which only the age is known (Nature 363, 1993): from a 19th of that age to 19 times it.
"""

import numpy as np
import pandas as pd

from judder.prognosis.gauges import Gauge, gauges
from judder.prognosis.history import History
from judder.prognosis.rate import Rate, recent_rate
from judder.prognosis.state import State
from judder.prognosis.time_left import Grounds, TimeLeft

_LEAST_RISE, _LEAST_GAP = 1 / 8, 1 / 32
"""Shares of the danger level. A smaller rise gives no pace, and below the danger some of the way is always left."""
_WIDEST, _NARROWEST = 1.0, 0.45
"""The scale of the law with no rise to go by, and with the whole way seen in many verdicts."""
_HALF_SURE = 5
"""With this many verdicts since the onset, a rise counts half."""
_SMOOTHED = 3
_SHORTEST_HOURS = 1 / 3600


def until_danger(history: History) -> TimeLeft | None:
    """Every alarm has one. Without an alarm, it takes a clear rise."""
    lasted = _hours_since_onset(history) if history.state == State.ALARM else None
    found = (_by_gauge(history, gauge, lasted) for gauge in gauges(history.verdicts))
    soonest = min(filter(None, found), key=lambda left: left.middle, default=None)
    if soonest or lasted is None:
        return soonest
    return _around([lasted], _WIDEST, Grounds(span_hours=lasted))


def _hours_since_onset(history: History) -> float:
    """From the earliest time at which the change may have begun."""
    trend = history.trend
    # In a store, the verdicts that raised an old alarm may have been merged into hourly means that raise none.
    onset = trend.earliest_onset or trend.onset or history.times.iloc[0]
    return max(history.hours_since(onset), _SHORTEST_HOURS)


def _by_gauge(history: History, gauge: Gauge, lasted: float | None) -> TimeLeft | None:
    hours, values = history.series(gauge.column)
    if not len(values):
        return None
    # In shares of the danger level, and without single knocks.
    levels = pd.Series(values / gauge.danger).rolling(_SMOOTHED, min_periods=1).median().to_numpy()
    latest = _clear_rise(hours, values / gauge.danger)
    is_early = lasted is None
    if lasted is None:
        if latest is None or latest.end < _LEAST_RISE:
            return None
        lasted = history.age_hours - hours[-1] + latest.span
    since = hours >= min(history.age_hours - lasted, hours[-1])
    # A machine that had run in began its rise from below the baseline, and one that was never seen quiet began from it.
    start = 0.0 if since.all() else float(np.median(levels[~since][-2 * _HALF_SURE :]))
    risen, gap = max(levels[since].max() - start, 0.0), max(1 - levels[-1], _LEAST_GAP)

    medians = [lasted * gap / max(risen, _LEAST_RISE)]
    if latest and gap / latest.slope < medians[0]:
        medians.append(gap / latest.slope)
    evidence = risen / (risen + gap) * since.sum() / (since.sum() + _HALF_SURE)
    grounds = Grounds(gauge=gauge, rise=risen * gauge.danger, span_hours=lasted, is_early=is_early)
    return _around(medians, _WIDEST - (_WIDEST - _NARROWEST) * evidence, grounds)


def _clear_rise(hours: np.ndarray, levels: np.ndarray) -> Rate | None:
    rate = recent_rate(hours, levels, _LEAST_RISE)
    return rate if rate and rate.is_clear and rate.slope * rate.span > _LEAST_RISE else None


def _around(medians: list[float], scale: float, grounds: Grounds) -> TimeLeft:
    """An equal mixture of log-logistic laws."""
    hours = np.geomspace(min(medians) / 1e4, max(medians) * 1e4, 401)
    shares = np.sum([np.cosh(np.log(hours / median) / scale / 2) ** -2 for median in medians], axis=0)
    return TimeLeft.of(hours, shares / shares.sum(), grounds)
