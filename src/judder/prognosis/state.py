"""An asset's state, as a fold over its verdicts and feedback. Trends, forecasts, reports and monitors all read this."""

from enum import StrEnum, auto
from typing import NamedTuple

from pydantic import BaseModel, Field

from judder.prognosis.alarm import Alarm, Reading
from judder.prognosis.persistence import Persistence
from judder.verdicts.events import EventKind
from judder.verdicts.status import JUDGED, Severity, Status


class State(StrEnum):
    """An asset's state in one word, the worst first. Each equals its text."""

    DANGER = auto()
    ALARM = auto()
    UNCONFIRMED = auto()
    SILENT = auto()
    BAD_SIGNAL = auto()
    UNFAMILIAR = auto()
    LEARNING = auto()
    DRIFTING = auto()
    UNDECIDED = auto()
    HEALTHY = auto()
    IDLE = auto()


class Transition(NamedTuple):
    """An alarm that a verdict raised or cleared."""

    kind: EventKind
    since: float | None
    """When that alarm began, on the clock of the verdicts."""


class Trouble(NamedTuple):
    """The rule for an alarm about the measurement, not the machine. Statuses that it does not list are ignored."""

    raised_by: tuple[Status, ...]
    cleared_by: tuple[Status, ...]
    raised: EventKind
    cleared: EventKind


TROUBLES = {
    State.BAD_SIGNAL: Trouble(
        (Status.BAD_SIGNAL, Status.UNREADABLE),
        (*JUDGED, Status.UNFAMILIAR, Status.IDLE),
        EventKind.BAD_SIGNAL,
        EventKind.SIGNAL_RESTORED,
    ),
    State.UNFAMILIAR: Trouble((Status.UNFAMILIAR,), JUDGED, EventKind.UNFAMILIAR, EventKind.FAMILIAR),
}
ALARMS = (State.DANGER, State.ALARM)
LASTING = (*ALARMS, State.SILENT, *TROUBLES)
"""The states that are raised and cleared, the worst first. The others follow the latest verdict."""


class AssetState(BaseModel):
    """What an asset's verdicts so far amount to. A store holds these fields as JSON, so their names never change."""

    alarm: Alarm = Field(default_factory=Alarm)
    #: The counts of each of TROUBLES.
    troubles: dict[str, Persistence] = Field(default_factory=dict)
    #: The count of verdicts at the danger level, whatever their status, and the troubles that have been told with it.
    loud: Persistence = Field(default_factory=Persistence)
    told_loud: list[str] = Field(default_factory=list)
    #: Set by a monitor, which has a clock.
    silent: bool = False
    #: Of the latest verdict.
    status: str = ""
    health_index: float | None = None

    @property
    def is_learning(self) -> bool:
        """Whether a baseline is being learned. Only a monitor's record of an asset does that."""
        return False

    def counts(self, state: str) -> Persistence:
        """The counts that raise and clear the danger, the alarm or one of TROUBLES."""
        if state == State.DANGER:
            return self.alarm.danger
        if state == State.ALARM:
            return self.alarm.warning
        return self.troubles.get(state) or Persistence()

    def has(self, state: str) -> bool:
        """Whether this one of LASTING holds, even under a worse one."""
        return self.silent if state == State.SILENT else self.counts(state).active

    @property
    def severity(self) -> str:
        """Of the alarm; empty if there is none."""
        if self.has(State.DANGER):
            return Severity.DANGER.value
        return Severity.WARNING.value if self.has(State.ALARM) else ""

    @property
    def overall(self) -> State:
        """The worst lasting state or, with none, what the latest verdict shows."""
        for state in LASTING:
            if self.has(state):
                return state
        if self.alarm.latest_counts:
            return State.UNCONFIRMED
        if self.is_learning:
            return State.LEARNING
        if self.status == Status.ANOMALOUS and self.alarm.drifting:
            return State.DRIFTING
        return State(self.status) if self.status in (Status.HEALTHY, Status.IDLE) else State.UNDECIDED

    def update(self, reading: Reading, at: float, rule: Persistence) -> list[Transition]:
        """Take the next verdict.

        Parameters
        ----------
        reading : Reading
            The verdict, of any status.
        at : float
            Its time, on any clock.
        rule : Persistence
            Gives the counts that raise and clear.

        Returns
        -------
        list of Transition
            Those of the machine's alarm first, then those of TROUBLES.
        """
        transitions = self._update_alarm(reading, at, rule) + self._update_troubles(reading, at, rule)
        transitions += self._update_loud(reading, at, rule, transitions)
        self.status, self.health_index = reading.status, reading.known_index
        return transitions

    def forget_alarm(self) -> None:
        """After a repair, or feedback that the machine is sound. One that is still bad then raises a new alarm."""
        self.alarm, self.status, self.health_index = Alarm(), "", None
        self.loud, self.told_loud = Persistence(), []

    def _update_alarm(self, reading: Reading, at: float, rule: Persistence) -> list[Transition]:
        # With no model, an opinion that finds no danger is the best that can be said.
        if reading.status not in JUDGED and not reading.is_opinion:
            return []
        earlier_since, transitions = self.alarm.warning.since, []
        for kind in self.alarm.update(reading, at, rule):
            since = self.alarm.warning.since if kind is EventKind.ALARM else self.alarm.danger.since
            transitions.append(Transition(kind, earlier_since if since is None else since))
        return transitions

    def _update_troubles(self, reading: Reading, at: float, rule: Persistence) -> list[Transition]:
        transitions = []
        for state, trouble in TROUBLES.items():
            is_expected = self.is_learning and state is State.UNFAMILIAR
            if is_expected or reading.status not in trouble.raised_by + trouble.cleared_by:
                continue
            self.troubles[state.value] = counts = self.counts(state).counting_as(rule)
            earlier_since = counts.since
            if not counts.update(reading.status in trouble.raised_by, at):
                continue
            if counts.active:
                transitions.append(Transition(trouble.raised, counts.since))
            else:
                transitions.append(Transition(trouble.cleared, earlier_since))
        return transitions

    def _update_loud(
        self, reading: Reading, at: float, rule: Persistence, so_far: list[Transition]
    ) -> list[Transition]:
        """A trouble at the danger level is raised as soon as a danger would be, even if it was raised before."""
        in_danger = reading.severity == Severity.DANGER
        if in_danger or reading.status != Status.IDLE:
            self.loud = self.loud.counting_as(rule.for_danger())
            self.loud.update(in_danger, at)
        self.told_loud = [state for state in self.told_loud if self.loud.active and self.has(state)]
        for state, trouble in TROUBLES.items():
            if in_danger and self.loud.active and reading.status in trouble.raised_by and state not in self.told_loud:
                self.told_loud.append(state.value)
                self.troubles[state.value] = counts = self.counts(state).counting_as(rule)
                counts.raise_now(at)
                if all(transition.kind is not trouble.raised for transition in so_far):
                    return [Transition(trouble.raised, counts.since)]
        return []
