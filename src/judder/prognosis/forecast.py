"""How long a machine has left: until failure where past lives are known, and else until the danger level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit, stdtrit

from judder.errors import InputError
from judder.messages import Worded
from judder.prognosis.lifetimes import Life, time_left
from judder.prognosis.rate import recent_rate
from judder.prognosis.replay import in_time_order, replay
from judder.prognosis.state import AssetState, State
from judder.prognosis.verdicts import verdict_assets, verdict_numbers, verdict_texts
from judder.signal.speeds import SAME_SPEED
from judder.verdicts.status import DANGER_DB, JUDGED

_LEVELS = np.array([0.05, 0.5, 0.95])
_CLIMB_DB, _CLIMB_SPREAD = 3.0, 1.2
"""A damaged machine lasts about as long again as its last 3 dB took, within this standard deviation of the log."""
_DAMAGED_DB, _MOST_DAMAGED = 5.5, 0.8
"""At this rise a machine is half as likely to be near its end as at any greater one. Some rises pass."""
_OTHER_CONDITIONS = 0.5
"""The weight of a past life at another speed or load. Loads are told apart as speeds are."""
_LEAST_TREND_DB, _RATE_SPREAD = 1.0, 0.5
"""Wear speeds up and slows down, so even an exact rate is unsure by this much in its log."""
_SURVIVED = {"false", "no", "0", "0.0"}
COLUMNS = ("asset", "time", "until", "hours_left_low", "hours_left", "hours_left_high", "basis")


@dataclass(frozen=True)
class Grounds(Worded):
    """What a forecast rests on. With no field set, there is nothing to go by."""

    wording: ClassVar[str] = "judder.wording.prognosis:grounds_text"
    in_danger: bool = False
    #: The past lives that ended in a failure, and the others.
    failures: int = 0
    survivors: int = 0
    #: Over the baseline or, with ``span_hours``, within that time.
    rise_db: float | None = None
    span_hours: float | None = None


@dataclass(frozen=True)
class Forecast(Worded):
    """The 5, 50 and 95 % points of the hours from ``time`` until ``failure`` or ``danger``; NaN if nothing is known."""

    wording: ClassVar[str] = "judder.wording.prognosis:forecast_text"
    asset: str
    time: pd.Timestamp
    until: str = ""
    hours_left_low: float = math.nan
    hours_left: float = math.nan
    hours_left_high: float = math.nan
    grounds: Grounds = Grounds()

    @property
    def basis(self) -> str:
        return self.grounds.worded()

    @property
    def summary(self) -> str:
        return self.worded()

    def row(self) -> dict[str, Any]:
        """The values of COLUMNS."""
        return {name: getattr(self, name) for name in COLUMNS}


@dataclass(frozen=True, eq=False)
class History:
    """One life so far. ``hours`` count from its first verdict, and are those of the verdicts with a ``rise_db``."""

    asset: str
    time: pd.Timestamp
    age_hours: float
    hours: np.ndarray
    rise_db: np.ndarray
    conditions: np.ndarray
    failed: bool
    #: In order of time.
    verdicts: pd.DataFrame
    #: A monitor's, which knows its own counts and the feedback. Without one, the verdicts give the state.
    state: AssetState | None

    @classmethod
    def of(cls, asset: str, verdicts: pd.DataFrame, state: AssetState | None = None) -> Self:
        verdicts, times = in_time_order(verdicts)
        hours = ((times - times.iloc[0]) / pd.Timedelta(hours=1)).to_numpy(float)
        rise_db, is_judged = verdict_numbers(verdicts, "rise_db"), verdict_texts(verdicts, "status").isin(JUDGED)
        known = (rise_db.notna() & is_judged).to_numpy()
        conditions = np.array([verdict_numbers(verdicts, name).dropna().median() for name in ("rpm", "load")])
        at_end = verdict_texts(verdicts, "failed")[(times == times.iloc[-1]).to_numpy()]
        failed = not at_end.str.strip().str.lower().isin(_SURVIVED).any()
        levels = rise_db.to_numpy()[known]
        return cls(asset, times.iloc[-1], hours[-1], hours[known], levels, conditions, failed, verdicts, state)

    @property
    def in_danger(self) -> bool:
        return (self.state or replay(self.verdicts).state).has(State.DANGER)

    def lately(self) -> "History":
        """With the lower of each two neighbouring levels, so that a single knock does not count."""
        return replace(self, hours=self.hours[1:], rise_db=np.minimum(self.rise_db[1:], self.rise_db[:-1]))


def histories(verdicts: pd.DataFrame) -> list[History]:
    """A life for each asset of the table."""
    if "time" not in verdicts or verdicts["time"].isna().all():
        raise InputError(
            "A forecast needs verdicts with a time. Times come from a manifest's time column, from the file, or from a "
            "date in its name."
        )
    timed = verdicts[verdicts["time"].notna()].reset_index(drop=True)
    try:
        return [History.of(str(asset), rows) for asset, rows in timed.groupby(verdict_assets(timed), sort=False)]
    except ValueError as error:
        raise InputError(f"The time column cannot be read ({error}). Write times as 2025-03-01T12:00:00.") from error


def forecast_of(history: History, past: Sequence[History] = ()) -> Forecast:
    """Until failure if one of the ``past`` lives ended so, and else until danger."""
    lives = [Life(life.age_hours, life.failed, _likeness(life, history)) for life in past if life.age_hours > 0]
    return _until_failure(history, lives) if any(life.failed for life in lives) else _until_danger(history)


def _likeness(life: History, other: History) -> float:
    differs = np.abs(life.conditions - other.conditions) > SAME_SPEED * np.abs(other.conditions)
    return _OTHER_CONDITIONS if differs.any() else 1.0


def _until_failure(history: History, lives: list[Life]) -> Forecast:
    """The time left by age alone, mixed with that by the pace of the latest rise as far as the level has risen."""
    left = max(history.age_hours, *(life.hours for life in lives)) * np.geomspace(1e-6, 100, 240)
    shares, lately = time_left(lives, history.age_hours, left), history.lately()
    failures = sum(life.failed for life in lives)
    grounds = Grounds(failures=failures, survivors=len(lives) - failures)
    climb = _climb_hours(lately) if len(lately.hours) else 0
    if climb > 0:
        damaged = _MOST_DAMAGED * expit(lately.rise_db[-1] - _DAMAGED_DB)
        # Damage gives no machine more time than its age would.
        by_pace = np.exp(-((np.log(left / climb) / _CLIMB_SPREAD) ** 2) / 2) * np.cumsum(shares[::-1])[::-1]
        shares = (1 - damaged) * shares + damaged * by_pace / by_pace.sum()
        if damaged > _MOST_DAMAGED / 4:
            grounds = replace(grounds, rise_db=float(lately.rise_db[-1]))
    low, middle, high = np.exp(np.interp(_LEVELS, np.cumsum(shares) - shares / 2, np.log(left))).tolist()
    return Forecast(history.asset, history.time, "failure", low, middle, high, grounds)


def _climb_hours(history: History) -> float:
    """How long ago the level was last 3 dB lower."""
    lower = history.hours[history.rise_db <= history.rise_db[-1] - _CLIMB_DB]
    return float(history.hours[-1] - lower.max(initial=0))


def _until_danger(history: History) -> Forecast:
    """The recent rate of the level, extended to the danger level."""
    if history.in_danger:
        return Forecast(history.asset, history.time, "danger", 0.0, 0.0, 0.0, Grounds(in_danger=True))
    rate = recent_rate(history.hours, history.rise_db, _LEAST_TREND_DB)
    if not (rate and rate.is_clear and min(rate.end, rate.slope * rate.span) > _LEAST_TREND_DB):
        return Forecast(history.asset, history.time)
    hours = max(DANGER_DB - rate.end, _LEAST_TREND_DB / 4) / rate.slope
    # The further a trend is carried beyond the span that showed it, the less it holds.
    spread = math.sqrt((rate.error / rate.slope) ** 2 + _RATE_SPREAD**2 * (1 + math.log1p(hours / rate.span)))
    low, middle, high = (hours * np.exp(spread * stdtrit(rate.freedom, _LEVELS))).tolist()
    grounds = Grounds(rise_db=rate.slope * rate.span, span_hours=rate.span)
    return Forecast(history.asset, history.time, "danger", low, middle, high, grounds)
