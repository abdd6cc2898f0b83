"""An asset's alarm state, and the events that its changes raise."""

import time
import uuid
from datetime import UTC, datetime
from statistics import median
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from judder.live.wording import sentence
from judder.prognosis.alarm import Alarm, Reading
from judder.prognosis.persistence import Persistence
from judder.times import utc_time, with_zone
from judder.verdicts.status import JUDGED, Severity, Status
from judder.verdicts.verdict import Verdict

Event = dict[str, Any]

FOR_FILES = Persistence()
FOR_STREAMS = Persistence(raise_after=6, within=12, clear_after=30)
"""A stream gets thousands of verdicts a day. If 1 % were anomalous, 3 of 5 would raise a false alarm every three
weeks, and 6 of 12 once in centuries."""
SILENT_AFTER_S = 60.0
_INTERVALS = 5
_SAME_TIME_S, _FUTURE_S = 1e-3, 86_400


class AlarmType(NamedTuple):
    """The statuses that count towards raising and clearing it, and the event when it clears. Others are ignored."""

    raised_by: tuple[Status, ...]
    cleared_by: tuple[Status, ...]
    clear_event: str


_GOOD_SIGNAL = (*JUDGED, Status.UNFAMILIAR, Status.IDLE)
ALARM_TYPES = {
    "bad_signal": AlarmType((Status.BAD_SIGNAL, Status.UNREADABLE), _GOOD_SIGNAL, "signal_restored"),
    "unfamiliar": AlarmType((Status.UNFAMILIAR,), JUDGED, "familiar"),
}
"""By the name of the event that each raises. The machine's own alarm has a rule of its own."""
LASTING = ("danger", "alarm", "silent", *ALARM_TYPES)
STATES = (
    *("danger", "alarm", "unconfirmed", "silent", *ALARM_TYPES),
    *("learning", "drifting", "undecided", Status.HEALTHY, Status.IDLE),
)
"""The values of ``AssetState.overall``, worst first."""


def new_event(kind: str, asset: str | None, **fields: Any) -> Event:
    """``id`` lets a receiver tell a second delivery from a second event."""
    now = datetime.now(UTC).isoformat()
    event = {"event": kind, "asset": asset, "time": now} | fields
    return event | {"text": sentence(event), "id": uuid.uuid4().hex, "emitted": now}


class Learning(BaseModel):
    """A baseline that is being learned. Times are on the clock of the verdicts."""

    period_s: float
    #: Whether the asset has no model file yet.
    first: bool = False
    began_s: float | None = None
    kept_s: float | None = None
    count: int = 0
    #: The first opinion that was last announced, and that of the latest verdict.
    opinions: tuple[str, str] = ("", "")

    def anew(self) -> "Learning":
        return Learning(period_s=self.period_s, first=self.first)

    def is_due(self, time_s: float, most: int) -> bool:
        """Whether an excerpt is wanted, so that at most so many are spread over the period."""
        return self.count < 2 * most and (self.kept_s is None or abs(time_s - self.kept_s) >= self.period_s / most)

    def note(self, time_s: float, *, kept: bool) -> None:
        if kept:
            self.began_s, self.kept_s, self.count = min(self.began_s or time_s, time_s), time_s, self.count + 1

    def is_over(self, now_s: float | None, fewest: int) -> bool:
        return self.count >= fewest and (now_s or 0) - (self.began_s or 0) >= self.period_s

    def is_news(self, opinion: str) -> bool:
        """Whether to announce an opinion: the first, or another that has come twice in a row."""
        told, last = self.opinions
        news = opinion != told and (not told or opinion == last)
        self.opinions = opinion if news else told, opinion
        return news


class Evidence(BaseModel):
    """The excerpts kept of the latest alarm or unfamiliar spell: how many, and their size."""

    count: int = 0
    values: int = 0
    #: Which is the worst, counting from 1, and its health index. Only a clearly worse one takes its place.
    worst: int = 0
    worst_index: float = 0.0


class AssetState(BaseModel):
    """All that is remembered of an asset between verdicts. The store holds it as JSON, under the aliases."""

    alarm: Alarm = Field(default_factory=Alarm)
    #: Those of ALARM_TYPES.
    alarms: dict[str, Persistence] = Field(default_factory=dict, alias="troubles")
    #: The id of the event that raised the alarm, while it lasts.
    alarm_id: str | None = None
    silent: bool = False
    #: Of the latest verdict.
    status: str = ""
    health_index: float | None = None
    model: str = ""
    source: str = ""
    end_s: float | None = None
    #: The times from each of the latest verdicts to the next.
    intervals_s: list[float] = Field(default_factory=list, alias="paces_s")
    streamed: bool = False
    #: The trend begins here, on the clock of the verdicts.
    repaired_s: float | None = None
    #: The id of its model file, which feedback may have added to.
    base: str = ""
    learning: Learning | None = None
    evidence: Evidence | None = None
    #: The speeds at which a healthy excerpt has been kept since the model last changed; 0 where none is stated.
    healthy_rpms: list[float] = Field(default_factory=list)
    #: The machine as it is now described: by a file that comes with the samples, and by the model.
    machine_file: str | None = None
    machine: dict[str, Any] | None = None

    def spell(self, kind: str) -> Persistence:
        """The counts of "danger", "alarm" or another type of alarm."""
        own = {"danger": self.alarm.danger, "alarm": self.alarm.warning}
        return own.get(kind) or self.alarms.get(kind) or Persistence()

    def has(self, kind: str) -> bool:
        """Whether an alarm of this type is active or, for "silent", whether the asset is silent."""
        return self.silent if kind == "silent" else self.spell(kind).active

    @property
    def severity(self) -> str:
        """Of the alarm; empty if there is none."""
        return Severity.DANGER.value if self.has("danger") else Severity.WARNING.value * self.has("alarm")

    @property
    def overall(self) -> str:
        """The worst active alarm. With none, it is unconfirmed if the latest judged verdict counts towards one.

        Otherwise it is the latest status if that is healthy, idle or drift, and else undecided.
        """
        settled = self.status if self.status in (Status.HEALTHY, Status.IDLE) else "undecided"
        settled = "drifting" if self.status == Status.ANOMALOUS and self.alarm.drifting else settled
        settled = "learning" if self.learning else settled
        settled = "unconfirmed" if self.alarm.warning.recent[-1:] not in ([], [None]) else settled
        return next((state for state in LASTING if self.has(state)), settled)

    def is_late(self, verdict: Verdict) -> bool:
        """Whether a later recording was judged before it. One dated in the future does not hold up the present."""
        end_s = self.end_s or 0
        return verdict.end_time_s < end_s - _SAME_TIME_S and not verdict.end_time_s <= time.time() + _FUTURE_S < end_s

    @property
    def silence_limit_s(self) -> float | None:
        """How long silence may last: three median intervals between verdicts. None until a second file has come."""
        if not self.intervals_s:
            return SILENT_AFTER_S if self.streamed else None
        return max(SILENT_AFTER_S, 3 * median(self.intervals_s))

    def near_alarm(self, rule: Persistence) -> bool:
        """Whether the samples may be wanted, for an alarm or to learn from."""
        counted = sum(at is not None for at in self.alarm.warning.recent)
        near = counted >= rule.raise_after // 2 or any(self.alarm.danger.recent) or any(self.spell("unfamiliar").recent)
        # Under the shortest rules, one verdict alone is a danger.
        return near or rule.raise_after <= 2 or self.has("alarm") or bool(self.learning)

    def take(self, verdict: Verdict, rule: Persistence) -> list[Event]:
        """Update the state with one verdict, using the counts of ``rule``, and return the events that this raises."""
        about, events = verdict.summary(), []
        # With no model, an opinion that finds no danger is the best that can be said.
        judged = verdict.status in JUDGED or (not verdict.model and verdict.status == Status.UNFAMILIAR)

        def announce(kind: str, since_s: float | None, **fields: Any) -> Event:
            since = utc_time(since_s or 0).astimezone(with_zone(verdict.time or datetime.now(UTC)).tzinfo).isoformat()
            events.append(new_event(kind, verdict.asset, **about | fields, since=since))
            return events[-1]

        if verdict.model and self.model not in ("", verdict.model):
            origin = {name: about[name] for name in ("time", "source", "model")}
            events.append(new_event("model_changed", verdict.asset, **origin, previous=self.model))
        if self.learning and not verdict.model and verdict.status == Status.UNFAMILIAR:
            events += [new_event("opinion", verdict.asset, **about)] * self.learning.is_news(verdict.reason)
        since_s = self.alarm.warning.since
        for name in self.alarm.update(Reading.of(verdict), verdict.time_s, rule) if judged else ():
            if name == "alarm":
                self.alarm_id = announce(name, self.alarm.warning.since, severity=self.severity)["id"]
            else:
                began_s = self.alarm.danger.since or since_s
                announce(name, began_s, severity=self.severity, alarm=self.alarm_id)
                self.alarm_id = self.alarm_id if self.has("alarm") else None
        for name, kind in ALARM_TYPES.items():
            if verdict.status in kind.raised_by + kind.cleared_by and not (self.learning and name == "unfamiliar"):
                self.alarms[name] = spell = self.spell(name).counting_as(rule)
                since_s = spell.since
                if spell.update(verdict.status in kind.raised_by, verdict.time_s):
                    announce(name if spell.active else kind.clear_event, spell.since or since_s)
        if self.end_s is not None and verdict.end_time_s > self.end_s:
            self.intervals_s = [*self.intervals_s, verdict.end_time_s - self.end_s][-_INTERVALS:]
        self.status, self.health_index, self.end_s = verdict.status, verdict.health_index, verdict.end_time_s
        self.model, self.source = verdict.model, verdict.source
        self.machine_file = str(verdict.machine.absolute()) if verdict.machine else None
        return events

    def forget_alarm(self) -> None:
        """A machine that is still bad then raises a new one."""
        self.alarm, self.status, self.health_index, self.alarm_id = Alarm(), "", None, None

    def repair(self) -> None:
        self.forget_alarm()
        self.repaired_s = self.end_s
