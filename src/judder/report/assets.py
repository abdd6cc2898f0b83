"""The present state of each asset."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from judder.assessors.detection.assessor import Detection
from judder.prognosis.forecast import Forecast, forecast_of, histories
from judder.prognosis.persistence import Persistence
from judder.prognosis.trend import Trend
from judder.report.findings import Findings
from judder.verdicts.status import JUDGED, Severity, Status

_CHANCE = 0.05


class State(Enum):
    """The most urgent first."""

    DANGER = "danger"
    WARNING = "warning"
    NOT_JUDGED = "not_judged"
    WEAK_ALARM = "weak_alarm"
    DRIFTED = "drifted"
    HEALTHY_AGAIN = "healthy_again"
    HEALTHY = "healthy"
    IDLE = "idle"


ALARMS = (State.DANGER, State.WARNING)
NEEDING_ATTENTION = (*ALARMS, State.NOT_JUDGED)


@dataclass(frozen=True, eq=False)
class Asset:
    name: str
    state: State
    #: Its rows of ``Findings.ranked``.
    verdicts: pd.DataFrame
    trend: Trend | None

    @cached_property
    def alarms(self) -> pd.DataFrame:
        """Those that have not ended, the worst first."""
        return self.verdicts[self.verdicts["standing"]]

    @property
    def blind_spot(self) -> pd.Series | None:
        """The verdict that shows why it cannot be judged now, if that is so."""
        marks = self.verdicts["blind_spot"].to_numpy()
        return self.verdicts.iloc[marks.argmax()] if marks.any() else None

    @cached_property
    def present(self) -> pd.Series:
        """The latest verdict of those that decide its state; without times, the worst."""
        if self.state == State.NOT_JUDGED:
            return self.blind_spot
        choices = self.verdicts["standing"], self.verdicts["status"].isin(JUDGED), self.verdicts["status"].notna()
        rows = np.flatnonzero(next(marks for marks in choices if marks.any()))
        moments = self.verdicts["moment"].to_numpy()[rows]
        return self.verdicts.iloc[rows[0 if np.isnan(moments).any() else moments.argmax()]]

    @property
    def since(self) -> pd.Timestamp | None:
        """When its lasting change began, or its alarms ended."""
        if self.trend and self.state in ALARMS:
            return self.trend.onset
        return self.trend.healthy_since if self.trend and self.state == State.HEALTHY_AGAIN else None

    @cached_property
    def forecast(self) -> Forecast | None:
        """The time until danger, if there is a trend to extend."""
        if self.trend is None or self.state == State.HEALTHY_AGAIN:
            return None
        found = forecast_of(histories(self.verdicts)[0])
        return found if found.hours_left > 0 else None

    @property
    def outlook(self) -> str:
        """Its trend and forecast in words."""
        if self.trend is None or self.forecast is None:
            return self.trend.summary if self.trend else ""
        # The forecast also draws on the verdicts before the onset, so it may see a rise where the trend cannot.
        unsure = self.trend.onset is not None and self.trend.slope_per_day is None
        return f"{self.trend.beginning if unsure else self.trend.summary} {self.forecast.summary}"


def assets_of(findings: Findings) -> list[Asset]:
    """The most urgent first."""
    weak, assets = _weak(findings), []
    for name, verdicts in findings.ranked.groupby("asset", sort=False):
        trend = findings.trends.get(name)
        assets.append(Asset(name, _state(verdicts, trend, weak=name in weak), verdicts, trend))
    return sorted(assets, key=lambda one: (list(State).index(one.state), -np.nan_to_num(one.present["health_index"])))


def _state(verdicts: pd.DataFrame, trend: Trend | None, *, weak: bool) -> State:
    alarms = verdicts["severity"][verdicts["standing"]]
    if len(alarms) and not weak:
        levels = [trend.severity] if trend and trend.onset is not None else alarms
        return State.DANGER if Severity.DANGER in set(levels) else State.WARNING
    if verdicts["blind_spot"].any():
        return State.NOT_JUDGED
    if len(alarms):
        return State.WEAK_ALARM
    if trend and trend.points["drift"].tail(Persistence.within).any():
        return State.DRIFTED
    if Status.ANOMALOUS in set(verdicts["status"]) and not weak:
        return State.HEALTHY_AGAIN
    return State.HEALTHY if verdicts["status"].isin(JUDGED).any() else State.IDLE


def _weak(findings: Findings) -> set[str]:
    """The assets whose alarms have no name and do not last, if one time in twenty chance gives as many, and as high."""
    detection, ranked = findings.model.judge.find(Detection), findings.ranked
    if detection is None:
        return set()
    alarms, judged = ranked[ranked["status"] == Status.ANOMALOUS], findings.judged
    highest = (judged * detection.false_alarm_rate / _CHANCE) ** detection.limit.slope
    lined = [row for row, detail in findings.details.items() if detail.evidence.suspect]
    named = ~alarms["fault"].isin(["", "unknown"]) | (alarms["joint"] != "") | alarms.index.isin(lined)
    telling = named | ~alarms["health_index"].between(1, highest, inclusive="right")
    lasting = {name for name, trend in findings.trends.items() if trend.points["lasting"].any()}
    rest = alarms["asset"][~alarms["asset"].isin(lasting | set(alarms["asset"][telling]))]
    return set(rest) if len(rest) and bdtrc(len(rest) - 1, judged, detection.false_alarm_rate) >= _CHANCE else set()
