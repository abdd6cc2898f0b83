"""How one asset stands: its state and since when, the alarm's own cause, and its present condition."""

from dataclasses import dataclass
from functools import cached_property

from judder.live.alarms import STATES, AssetState, Event
from judder.live.store import Store, history
from judder.prognosis.rate import duration
from judder.report.wording import number, one_of
from judder.verdicts.status import JUDGED, UNKNOWN, Status
from judder.web.outlook import Outlook, Outlooks
from judder.web.wording import badge, for_browser, next_step, when

_STEPS = {
    "danger": "Act now: confirm it, and stop or unload the machine.",
    "alarm": "A warning: plan an inspection.",
    "unconfirmed": "No alarm is raised until more verdicts agree. A fault stays, and a knock does not.",
    "silent": "Check the sensor, its power and its network.",
    "drifting": "It has drifted from its baseline, but is no louder. That raises no alarm.",
}


@dataclass
class Condition:
    """The store is read only for what is asked, as a fleet shows few of its assets."""

    store: Store
    outlooks: Outlooks
    name: str
    state: AssetState

    @cached_property
    def overall(self) -> str:
        return self.state.overall

    @property
    def badge(self) -> dict[str, str]:
        return badge(self.overall)

    @property
    def rank(self) -> tuple[int, bool, float, str]:
        """The worst is the least. An alarm keeps the index that raised it while the machine rests."""
        alarm = self.state.alarm
        index = max([self.state.health_index or 0, *alarm.raising[-1:] * (self.overall in STATES[:3])])
        return STATES.index(self.overall), self.acknowledged, -index, self.name

    @cached_property
    def _alarm(self) -> list[Event]:
        return history.alarm_events(self.store, self.name, self.state.alarm_id) if self.state.has("alarm") else []

    @cached_property
    def _raised(self) -> list[Event]:
        """The alarm and any danger, the newest first."""
        return [event for event in self._alarm if event["event"] in ("alarm", "danger")]

    @cached_property
    def _latest(self) -> tuple[str, str]:
        fault, reason = history.latest_reason(self.store, self.name) if self.state.status else ("", "")
        return "" if fault == UNKNOWN else fault, reason

    @cached_property
    def outlook(self) -> Outlook:
        waveform = next((event["number"] for event in self._raised if event["waveform"]), None)
        return self.outlooks.of(self.store, self.name, self.state, waveform) if self._raised else Outlook()

    @property
    def acknowledged(self) -> bool:
        return bool(self._raised and self._raised[0]["acknowledged"])

    @property
    def unseen(self) -> bool:
        return bool(self._raised) and not self.acknowledged

    @property
    def waiting_for(self) -> set[str]:
        """The sinks that have yet to take the alarm."""
        return {sink for event in self._raised if event["waiting_for"] for sink in event["waiting_for"].split(", ")}

    @property
    def index(self) -> str:
        """A silent asset has none, as its last one may be long out of date."""
        return number(self.state.health_index) if self.state.health_index and not self.state.silent else ""

    @property
    def since(self) -> str:
        state = self.state
        first_s = next((time_s for time_s in state.alarm.warning.recent if time_s is not None), None)
        own = {"silent": state.end_s, "unconfirmed": first_s, "learning": state.learning and state.learning.began_s}
        return when(own.get(self.overall) or state.spell(self.overall).since)

    @property
    def cause(self) -> str:
        """What the alarm points to: by those who looked, by the model, and by the lines in its waveform."""
        if not self._raised:
            return ""
        if confirmed := self._confirmed:
            return f"Confirmed: {confirmed}"
        fault = next((e["fault"] for e in self._raised if e.get("fault", "") not in ("", UNKNOWN)), self._latest[0])
        latest = self._raised[0]
        # These reasons name a cause: that of a robot's joint, and the opinion on an asset that has no model.
        told = (latest.get("joint") or not latest.get("model")) and latest.get("reason")
        named = f"fault named: {fault}" if fault else told or one_of(latest.get("candidates", ""))
        said = "; ".join(filter(None, [self.outlook.part, named]))
        return said[:1].upper() + said[1:] or ("Examining…" if self.outlook.part is None else "No part is named")

    @property
    def _confirmed(self) -> str:
        faults: list[str] = []
        for event in reversed(self._alarm):
            if event["event"] == "fault_named":
                faults.append(event["fault"])
            elif event.get("undone") == "fault_named":
                faults = faults[:-1]
        return faults[-1] if faults else ""

    @property
    def reason(self) -> str:
        """Why the alarm was raised, whatever the machine has done since."""
        if not self._raised:
            return ""
        event = self._raised[0]
        index, rise_db = (event.get("score") or 0) / (event.get("limit") or 1), event.get("rise_db") or 0
        figures = [event.get("reason"), f"health index {number(index)}" * (index > 1)]
        figures.append(f"{rise_db:.0f} dB louder" * (rise_db >= 1))
        warned_s = self.state.alarm.warning.since
        earlier = f" · In alarm since {when(warned_s)}" * (when(warned_s) != self.since)
        return f"Raised by: {', '.join(filter(None, figures))}{earlier}"

    @property
    def present(self) -> str:
        state, (fault, reason) = self.state, self._latest
        if state.silent:
            said = "nothing is arriving" + f" since {when(state.end_s)}" * bool(self._raised)
        elif not state.status:
            said = "waiting for a verdict"
        elif state.status == Status.HEALTHY:
            said = "the latest verdict is healthy" * (self.overall != Status.HEALTHY)
        elif self.overall == "unconfirmed" and state.status == Status.ANOMALOUS:
            recent = state.alarm.warning.recent
            count = f"{sum(time_s is not None for time_s in recent)} of the last {len(recent)} verdicts are anomalous"
            said = ", ".join(filter(None, [count, fault and f"fault named: {fault}"]))
        else:
            said = "still anomalous" if self._raised and state.status == Status.ANOMALOUS else for_browser(reason)
        return said and f"Now: {said}"

    @property
    def learning(self) -> str:
        if not (plan := self.state.learning):
            return ""
        done_s = min((self.state.end_s or 0) - plan.began_s, plan.period_s) if plan.began_s else 0
        return f"Learning its baseline: {done_s / plan.period_s:.0%} of {duration(plan.period_s / 3600)}"

    @property
    def steps(self) -> list[str]:
        state = self.state
        steps = [_STEPS.get(self.overall), state.silent and _STEPS["silent"]]
        if not state.silent and state.status not in ("", *JUDGED, Status.IDLE):
            lasts = state.has("unfamiliar" if state.status == Status.UNFAMILIAR else "bad_signal")
            # During an alarm, "This is normal" would learn the alarm's samples.
            if lasts and not (self._raised and state.status == Status.UNFAMILIAR):
                steps.append(next_step(state.status, self._latest[1]))
        return [step for step in dict.fromkeys(steps) if step]
