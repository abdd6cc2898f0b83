"""The present state of each asset."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from judder.assessors.detection.assessor import Detection
from judder.prognosis.forecast import Forecast, forecast_of
from judder.prognosis.history import History
from judder.prognosis.state import ALARMS, TROUBLES, State
from judder.prognosis.trend import Trend
from judder.report.findings import Findings
from judder.verdicts.status import JUDGED, UNKNOWN, Severity, Status

_CHANCE = 0.05
_QUIET = (State.DRIFTING, State.HEALTHY, State.IDLE)


@dataclass(frozen=True, eq=False)
class Asset:
    name: str
    state: State
    #: Its rows of ``Findings.ranked``.
    verdicts: pd.DataFrame
    trend: Trend | None
    #: Whether the false-alarm rate explains its anomalous verdicts.
    by_chance: bool

    @cached_property
    def alarms(self) -> pd.DataFrame:
        """The anomalous verdicts behind its alarm, or behind its unconfirmed state; the worst first."""
        return self.verdicts[self.verdicts["standing"]]

    @property
    def has_unconfirmed_danger(self) -> bool:
        """Whether its latest anomalous verdicts reach the danger level, though too few do to raise a danger."""
        if self.state not in (State.ALARM, State.UNCONFIRMED):
            return False
        latest = self.alarms
        if self.state == State.ALARM and self.trend:
            latest = latest[latest["moment"].isna() | (latest.index == self.trend.points.index[-1])]
        return bool((latest["severity"] == Severity.DANGER).any())

    @property
    def is_calming(self) -> bool:
        """Whether its alarm lasts, although the latest verdicts give no cause for it."""
        if self.trend is None or self.trend.onset is None or self.alarms["moment"].isna().any():
            return False
        return not self.trend.calm_points.empty

    @cached_property
    def is_healthy_again(self) -> bool:
        """Whether it had anomalous verdicts that were no drift, and none of them stands."""
        return self.alarms.empty and self.state != State.DRIFTING and bool(self.trend and self.trend.healthy_since)

    @property
    def needs_attention(self) -> bool:
        is_quiet = self.state in _QUIET or (self.state == State.UNCONFIRMED and self.by_chance)
        return not is_quiet or self.blind_spot is not None

    @property
    def blind_spot(self) -> pd.Series | None:
        """The verdict that shows why it cannot be judged now, if that is so."""
        marks = self.verdicts["blind_spot"].to_numpy()
        return self.verdicts.iloc[marks.argmax()] if marks.any() else None

    @cached_property
    def present(self) -> pd.Series:
        """The latest verdict of those that decide its state; without times, the worst."""
        status = self.verdicts["status"]
        choices = [self.verdicts["standing"], self.verdicts["blind_spot"], status.isin(JUDGED), status.notna()]
        if self.state in TROUBLES:
            choices.insert(0, status.isin(TROUBLES[self.state].raised_by))
        rows = np.flatnonzero(next(marks for marks in choices if marks.any()))
        moments = self.verdicts["moment"].to_numpy()[rows]
        return self.verdicts.iloc[rows[0 if np.isnan(moments).any() else moments.argmax()]]

    @property
    def since(self) -> pd.Timestamp | None:
        """When its lasting change began, or its alarms ended."""
        if self.trend and self.state in ALARMS:
            return self.trend.onset
        return self.trend.healthy_since if self.trend and self.is_healthy_again else None

    @cached_property
    def forecast(self) -> Forecast | None:
        """The time until danger, while a warning lasts in its history."""
        if self.trend is None or not (self.state == self.trend.state == State.ALARM):
            return None
        return forecast_of(History.of(self.name, self.verdicts))

    @property
    def outlook(self) -> str:
        """Its trend and forecast in words."""
        return " ".join(one.summary for one in (self.trend, self.forecast) if one)


def assets_of(findings: Findings) -> list[Asset]:
    """The most urgent first."""
    weak, assets = _by_chance(findings), []
    for name, verdicts in findings.ranked.groupby("asset", sort=False):
        state = findings.states[name]
        # Only verdicts with no order get here: taken together as the latest, a large set's false alarms would last.
        if name in weak and state in ALARMS:
            state = State.UNCONFIRMED
        assets.append(Asset(name, state, verdicts, findings.trends.get(name), name in weak))
    return sorted(assets, key=_urgency)


def _urgency(asset: Asset) -> tuple[bool, int, bool, float]:
    index = np.nan_to_num(asset.present["health_index"])
    return not asset.needs_attention, list(State).index(asset.state), not asset.has_unconfirmed_danger, -index


def _by_chance(findings: Findings) -> set[str]:
    """The assets whose alarms have no name and do not last, if one time in twenty chance gives as many, and as high."""
    detection, ranked = findings.model.judge.find(Detection), findings.ranked
    if detection is None:
        return set()
    alarms, judged = ranked[ranked["status"] == Status.ANOMALOUS], findings.judged
    highest = (judged * detection.false_alarm_rate / _CHANCE) ** detection.limit.slope
    lined = [row for row, detail in findings.details.items() if detail.evidence.suspect]
    named = ~alarms["fault"].isin(["", UNKNOWN]) | (alarms["joint"] != "") | alarms.index.isin(lined)
    telling = named | ~alarms["health_index"].between(1, highest, inclusive="right")
    telling |= alarms["severity"] == Severity.DANGER
    lasting = {name for name, trend in findings.trends.items() if trend.points["lasting"].any()}
    rest = alarms["asset"][~alarms["asset"].isin(lasting | set(alarms["asset"][telling]))]
    return set(rest) if len(rest) and bdtrc(len(rest) - 1, judged, detection.false_alarm_rate) >= _CHANCE else set()
