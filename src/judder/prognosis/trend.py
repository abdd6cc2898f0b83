"""How a machine's score develops over time, and when a lasting change began."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from judder.errors import InputError
from judder.keywords import takes
from judder.prognosis.alarm import Alarm
from judder.prognosis.persistence import Persistence
from judder.prognosis.rate import duration, recent_rate
from judder.prognosis.verdicts import health_index, readings, verdict_assets, verdict_times
from judder.verdicts.status import JUDGED, Severity, Status

_FEWEST_FOR_USUAL = 10
_NOTABLE = math.log(1.5)
_GAP, _NEIGHBOURS = 3, 5
_LONG_SPELL = pd.Timedelta(days=7)
DRIFTED = "The score has drifted past the limit, but the machine is no louder. That raises no alarm."


@dataclass(frozen=True, eq=False)
class Trend:
    #: The healthy and anomalous verdicts in order of time, under their own index: ``time``, ``health_index``
    #: (the score over its limit, so above 1 is anomalous), ``status``, ``lasting`` and ``drift``.
    points: pd.DataFrame
    #: When the change that still lasts was first seen; None if there is none.
    onset: pd.Timestamp | None = None
    #: When its verdicts turned anomalous, which may be well after the index began to rise.
    alarm: pd.Timestamp | None = None
    #: The recent daily change of the log index: 0 if it is steady, and None if that cannot be told.
    slope_per_day: float | None = None
    #: How far back that rate reaches.
    recent_hours: float | None = None
    #: Where a gap in the verdicts comes before the onset, the last one before that gap.
    earliest_onset: pd.Timestamp | None = None
    #: ``warning`` or ``danger`` while a change lasts.
    severity: str = ""

    @property
    def growth_per_day(self) -> float | None:
        """The factor by which the health index has grown each day of late."""
        # Verdicts seconds apart can give a slope whose daily factor overflows.
        return None if self.slope_per_day is None else math.exp(min(self.slope_per_day, 700))

    @property
    def doubling_hours(self) -> float | None:
        """None unless the index grows."""
        return 24 * math.log(2) / self.slope_per_day if self.slope_per_day and self.slope_per_day > 0 else None

    @cached_property
    def settled(self) -> pd.DataFrame:
        """The points up to the end of the last calm spell, whose alarms are therefore over.

        A spell has five verdicts that give no cause for alarm, or two that reach a week past the alarm before them.
        """
        alarms, times = np.flatnonzero(self._alarming), self.points["time"]
        for alarm, end in reversed(list(pairwise([-1, *alarms, len(times)]))):
            is_long = end - alarm > 2 and times.iloc[end - 1] - times.iloc[max(alarm, 0)] >= _LONG_SPELL
            if is_long or end - alarm > Persistence.within:
                return self.points.iloc[:end]
        return self.points.iloc[:0]

    @property
    def healthy_since(self) -> pd.Timestamp | None:
        """When the present calm spell began, if alarms came before it."""
        alarms = np.flatnonzero(self._alarming)
        return self.points["time"].iloc[alarms[-1] + 1] if len(alarms) and alarms[-1] < len(self.settled) else None

    @property
    def _alarming(self) -> pd.Series:
        return (self.points["status"] == Status.ANOMALOUS) & ~self.points["drift"]

    @property
    def summary(self) -> str:
        if self.onset is None:
            if self.points["drift"].tail(1).any():
                return DRIFTED
            if (self.points["status"].tail(1) == Status.ANOMALOUS).any():
                return "The latest verdict is anomalous, but it is too early to tell whether that lasts."
            passed = " now, though there was one earlier" if self.points["lasting"].any() else ""
            return f"No lasting change{passed}."
        if self.healthy_since is not None:
            return f"{self.beginning} There has been no alarm since {_when(self.healthy_since)}."
        return f"{self.beginning} {self._growth}" + " It is at the danger level." * (self.severity == Severity.DANGER)

    @property
    def beginning(self) -> str:
        """The onset in words, for a trend that has one."""
        when = f"{'on or before' if self.onset == self.points['time'].iloc[0] else 'on'} {_when(self.onset)}"
        if self.earliest_onset is not None:
            when = f"between {_when(self.earliest_onset)} and {_when(self.onset)}"
        began = f"A lasting change began {when}."
        if self.alarm != self.onset:
            began += f" It passed the limit on {_when(self.alarm)}."
        return began

    @property
    def _growth(self) -> str:
        if self.recent_hours is None or self.slope_per_day is None:
            return "The verdicts since are too few to tell whether it grows."
        how = "fallen" if self.slope_per_day < 0 else "held steady"
        how = f"doubled every {duration(self.doubling_hours)}" if self.doubling_hours else how
        return f"Over the last {duration(self.recent_hours)} the health index has {how}."


@takes()
def trends(verdicts: pd.DataFrame, persistence: Persistence | None = None) -> dict[str, Trend]:
    """Find each asset's trend: whether a change lasts, when it began, and how fast it grows.

    Parameters
    ----------
    verdicts : DataFrame
        From ``score``, with a ``time`` and, for several machines, an ``asset``.
    persistence : Persistence, optional
        Other counts for what makes a change lasting.

    Returns
    -------
    dict of str to Trend
        For each asset with verdicts at two times or more; without assets, the one key is empty. A Trend has the times
        of its ``onset`` and ``alarm``, its ``severity``, ``growth_per_day`` and ``doubling_hours``, its ``points``,
        and a ``summary`` in words.
    """
    if "time" not in verdicts:
        return {}
    groups = verdicts.groupby(verdict_assets(verdicts), sort=False)
    found = {str(asset): trend(rows, persistence) for asset, rows in groups}
    return {asset: one for asset, one in found.items() if one.points["time"].nunique() > 1}


def trend(verdicts: pd.DataFrame, persistence: Persistence | None = None) -> Trend:
    """The trend of one machine, from its verdicts: a table with ``time``, ``score``, ``limit`` and ``status``.

    Only the counts of ``persistence`` are used, and not its state.
    """
    if missing := [name for name in ("time", "score", "limit", "status") if name not in verdicts]:
        raise InputError(
            f"A trend needs verdicts with {' and '.join(missing)}. Times come from a manifest's time column, "
            "from the file, or from a date in its name."
        )
    if verdict_assets(verdicts).nunique() > 1:
        raise InputError("These verdicts are of several assets. Pick one, or call trends() for a trend of each.")
    judged = verdicts[verdicts["status"].isin(JUDGED) & verdicts["time"].notna()]
    points = pd.DataFrame(
        {"time": verdict_times(judged), "health_index": health_index(judged), "status": judged["status"]}
    )
    order = points["time"].argsort(kind="stable").to_numpy()
    points, judged = points.iloc[order].copy(), judged.iloc[order]
    state, rule = Alarm(), persistence or Persistence()
    lasting, drift = np.zeros((2, len(points)), bool)
    for row, reading in enumerate(readings(judged)):
        raised, drift[row] = "alarm" in state.update(reading, row, rule), state.drifting
        if state.warning.since is not None:
            lasting[int(state.warning.since) if raised else row : row + 1] = True
    points["lasting"], points["drift"] = lasting, drift
    if state.warning.since is None:
        return Trend(points)
    alarm, times = int(state.warning.since), points["time"]
    onset = _start_of_rise(points["health_index"].mask(lasting).to_numpy(float)[:alarm])
    growth, recent_hours = _recent_growth(points.iloc[onset:])
    level = Severity.DANGER if state.danger.active else Severity.WARNING
    return Trend(
        points, times.iloc[onset], times.iloc[alarm], growth, recent_hours, _before_gap(times, onset), level.value
    )


def _start_of_rise(history: np.ndarray) -> int:
    """Where the index left its usual range for good, or else the end: Page's cumulative sum, run backwards."""
    known = np.flatnonzero(history > 0)
    if len(known) < _FEWEST_FOR_USUAL:
        return len(history)
    level = np.log(history[known])
    spread = 1.4826 * np.median(np.abs(level - np.median(level)))
    # Clipped, so that one wild verdict does not draw the onset back to itself.
    above = np.clip(level - np.median(level) - 1.5 * spread, -3 * spread, 3 * spread)
    gathered = np.cumsum(above[::-1])
    count = int(gathered.argmax()) + 1
    return int(known[-count]) if gathered.max() > 3 * spread else len(history)


def _before_gap(times: pd.Series, row: int) -> pd.Timestamp | None:
    """The time before that of ``row``, if the pause between them is much longer than those around it."""
    pauses = times.diff().dt.total_seconds()
    around = pauses.iloc[max(row - _NEIGHBOURS, 0) : row].median(), pauses.iloc[row + 1 : row + _NEIGHBOURS].median()
    return times.iloc[row - 1] if pauses.iloc[row] > np.maximum(_GAP * np.fmax(*around), 60) else None


def _recent_growth(points: pd.DataFrame) -> tuple[float | None, float | None]:
    """The daily slope of the log index, and the hours that it covers. It is 0 only if no notable change can hide."""
    points = points[points["health_index"] > 0]
    days = ((points["time"] - points["time"].min()) / pd.Timedelta(days=1)).to_numpy(float)
    rate = recent_rate(days, np.log(points["health_index"].to_numpy(float)), _NOTABLE)
    if rate is None or not (rate.is_clear or (abs(rate.slope) + rate.margin(0.95)) * rate.span < _NOTABLE):
        return None, None
    # A clear slope may still be a trifle.
    changes = rate.is_clear and abs(rate.slope) * rate.span > _NOTABLE / 4
    return (rate.slope if changes else 0.0), 24 * rate.span


def _when(time: pd.Timestamp | None) -> str:
    return f"{time:%Y-%m-%d at %H:%M %Z}".strip()
