"""What a monitor remembers of an asset, and the events that a verdict raises."""

import time
from dataclasses import replace
from statistics import median
from typing import Any

from pydantic import BaseModel, Field

from judder.live.learning.plan import LearningPlan
from judder.prognosis.alarm import Reading
from judder.prognosis.persistence import Persistence
from judder.prognosis.state import AssetState, State, Transition
from judder.times import utc_time, with_zone
from judder.verdicts.events import Event, EventKind
from judder.verdicts.verdict import Verdict

FOR_FILES = Persistence()
FOR_STREAMS = Persistence(raise_after=6, within=12, clear_after=30)
"""A stream gets thousands of verdicts a day. If 1 % were anomalous, 3 of 5 would raise a false alarm every three
weeks, and 6 of 12 once in centuries."""
SILENT_AFTER_S = 60.0
_INTERVALS = 5
_SAME_TIME_S, _FUTURE_S = 1e-3, 86_400
_FOLLOWING_ALARM = (EventKind.DANGER, EventKind.EASED, EventKind.RECOVERED)


class AlarmExcerpts(BaseModel):
    """The excerpts kept of the latest alarm or unfamiliar spell: how many, and their size."""

    count: int = 0
    values: int = 0
    #: Which is the worst, counting from 1, and its health index. Only a clearly worse one takes its place.
    worst: int = 0
    worst_index: float = 0.0


class AssetRecord(AssetState):
    """An asset's state, and all else that is kept between verdicts. The store holds it as JSON, under the aliases."""

    #: The id of the event that raised the alarm, while it lasts.
    alarm_id: str | None = None
    #: Of the latest verdict.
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
    learning: LearningPlan | None = None
    evidence: AlarmExcerpts | None = None
    #: The speeds at which a healthy excerpt has been kept since the model last changed; 0 where none is stated.
    healthy_rpms: list[float] = Field(default_factory=list)
    #: The machine as it is now described: by a file that comes with the samples, and by the model.
    machine_file: str | None = None
    machine: dict[str, Any] | None = None
    #: The code and fields of each sign of damage that someone has overruled for the present baseline.
    overruled: list[tuple[str, str]] = Field(default_factory=list)

    @property
    def is_learning(self) -> bool:
        return self.learning is not None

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
        near = (
            counted >= rule.raise_after // 2
            or any(self.alarm.danger.recent)
            or any(self.loud.recent)
            or any(self.counts(State.UNFAMILIAR).recent)
        )
        # Under the shortest rules, one verdict alone is a danger.
        return near or rule.raise_after <= 2 or self.has(State.ALARM) or bool(self.learning)

    def take(self, verdict: Verdict, rule: Persistence) -> list[Event]:
        """Update the record with one verdict, using the counts of ``rule``, and return the events that this raises."""
        events, reading = [], Reading.of(verdict)
        if verdict.model and self.model not in ("", verdict.model):
            assert verdict.time
            origin = Event(EventKind.MODEL_CHANGED, verdict.asset, verdict.time, source=verdict.source)
            events.append(replace(origin, model=verdict.model, previous=self.model))
        if self.learning and reading.is_opinion and self.learning.is_news(verdict.finding):
            events.append(Event.of_verdict(EventKind.OPINION, verdict))
        events += [self._announce(transition, verdict) for transition in self.update(reading, verdict.time_s, rule)]
        if self.end_s is not None and verdict.end_time_s > self.end_s:
            self.intervals_s = [*self.intervals_s, verdict.end_time_s - self.end_s][-_INTERVALS:]
        self.model, self.source, self.end_s = verdict.model, verdict.source, verdict.end_time_s
        self.machine_file = str(verdict.machine.absolute()) if verdict.machine else None
        return events

    def _announce(self, transition: Transition, verdict: Verdict) -> Event:
        event = Event.of_verdict(EventKind(transition.kind), verdict)
        event = replace(event, since=utc_time(transition.since or 0).astimezone(with_zone(event.time).tzinfo))
        if event.kind is EventKind.ALARM:
            self.alarm_id = event.id
            return replace(event, severity=self.severity)
        if event.kind in _FOLLOWING_ALARM:
            event = replace(event, severity=self.severity, alarm=self.alarm_id)
        if event.kind is EventKind.RECOVERED:
            self.alarm_id = None
        return event

    def forget_alarm(self) -> None:
        super().forget_alarm()
        self.alarm_id = None

    def repair(self) -> None:
        self.forget_alarm()
        self.repaired_s = self.end_s
