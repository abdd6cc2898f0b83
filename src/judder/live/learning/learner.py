"""Which model judges each asset, and how the monitor learns one from the asset's own data."""

import logging
import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from judder.assessors.levels.assessor import Levels
from judder.assessors.readings.assessor import Readings
from judder.assessors.refusal import NotLearnedError
from judder.data import Recording
from judder.errors import InputError
from judder.fleet.watched import LoadedModel, WatchedFleet
from judder.live.learning.admission import is_admitted
from judder.live.learning.plan import LearningPlan
from judder.live.learning.refusals import retold
from judder.live.record import AlarmExcerpts, AssetRecord
from judder.live.store import Store, learning
from judder.live.waveforms import Waveform
from judder.model.model import Model
from judder.prognosis.state import State
from judder.signal.speeds import SIMILAR_SPEED
from judder.verdicts.events import Event, EventKind, Explanation, MonitorReason
from judder.verdicts.findings import NOTHING, Finding
from judder.verdicts.status import Status
from judder.verdicts.verdict import Verdict

MOST_EXCERPTS, FEWEST_EXCERPTS = 64, 8
"""A baseline is learned from so many excerpts, spread over its period."""
EXCERPT_VALUES, EVIDENCE_VALUES = 1 << 18, 1 << 22
HEALTHY_VALUES, HEALTHY_SPEEDS = 1 << 17, 3
"""A healthy excerpt is kept at each of the first few speeds."""
_WORSE = 1.5
"""Once an alarm's evidence is complete, only a verdict whose index is this much above its worst adds to it."""


class _Known(NamedTuple):
    feedback: int
    base: str
    taught: LoadedModel | None


class Learner:
    """An asset is judged by its model file, or else by the fleet's ``like``; and by what feedback made of that."""

    def __init__(self, fleet: WatchedFleet, store: Store) -> None:
        self._fleet, self._store = fleet, store
        self._known: dict[str, _Known] = {}

    def base(self, asset: str) -> LoadedModel | None:
        return self._fleet.find(asset) or self._fleet.like

    def has_news(self, asset: str) -> bool:
        """Whether there has been feedback, or another model file, since ``model`` was last asked."""
        base, known = self.base(asset), self._known.get(asset)
        return not known or known[:2] != (learning.latest_feedback(self._store, asset), base.id if base else "")

    def refresh(self, asset: str, state: AssetRecord) -> list[Event]:
        """Take up the news. Call it in a transaction on the asset."""
        base, taught = self.base(asset), learning.taught(self._store, asset)
        if base and base.id != state.base and not state.learning:
            state.overruled = list(base.model.judge.overruled)
        state.base = base.id if base else ""
        state.has_readings = bool(base and base.model.judge.find(Readings))
        state.machine = dict(base.model.machine) if base and base.model.machine else None
        own = learning.stored_model(self._store, taught.model) if taught and taught.base == state.base else None
        self._known[asset] = _Known(learning.latest_feedback(self._store, asset), state.base, own)
        if base and state.evidence:
            self._store.add_model(base)
        if state.learning and state.learning.first and self._fleet.find(asset):
            return self._finish(asset, state, self._fleet.require(asset))
        if self._fleet.learn_s and not (state.learning or state.has_readings) and not self._fleet.find(asset):
            state.learning = LearningPlan(period_s=self._fleet.learn_s, first=True)
            return [Event(EventKind.LEARNING, asset, period_s=self._fleet.learn_s)]
        return []

    def model(self, asset: str) -> LoadedModel | None:
        return self._known[asset].taught or self.base(asset)

    def forget(self, asset: str) -> None:
        self._known.pop(asset, None)

    def collect(
        self, state: AssetRecord, verdict: Verdict, events: list[Event], waveform: Callable[[], Waveform | None]
    ) -> None:
        """Keep an excerpt of a verdict's samples, if one is due. Call it in the verdict's transaction.

        If learning is held up, an event that says so is added to the verdict's ``events``.
        """
        asset, kinds = verdict.asset, [event.kind for event in events]

        def excerpt(most_values: int = EXCERPT_VALUES) -> Waveform | None:
            whole = waveform()
            return whole and whole.within(verdict.time_s, verdict.end_time_s, most_values)

        def keep(purpose: str, most_values: int = EXCERPT_VALUES) -> int:
            if kept := excerpt(most_values):
                learning.add_excerpt(self._store, asset, purpose, kept)
            return kept.samples.size if kept else 0

        if plan := state.learning:
            admitted = is_admitted(verdict, excerpt, force=plan.force)
            plan.note_verdict(verdict.time_s, None if admitted else verdict.finding)
            if admitted and plan.is_due(verdict.time_s, MOST_EXCERPTS) and keep(learning.BASELINE):
                plan.note_excerpt(verdict.time_s)
            obstacle = plan.new_obstacle(verdict.end_time_s, FEWEST_EXCERPTS)
            if obstacle is not None:
                events.append(_held_up(asset, plan, obstacle))
        if EventKind.MODEL_CHANGED in kinds:
            state.healthy_rpms = []
        with suppress(InputError):  # a file that has gone since it was judged: the next will do
            if _is_new_healthy(state, verdict) and keep(learning.HEALTHY, HEALTHY_VALUES):
                state.healthy_rpms.append(verdict.details.get("rpm", 0))
                learning.forget_excerpts(self._store, asset, learning.HEALTHY, but=len(state.healthy_rpms))
        begins = EventKind.ALARM in kinds or (EventKind.UNFAMILIAR in kinds and not state.has(State.ALARM))
        # An alarm that was raised with no model gets its excerpts once there is one.
        begins |= state.has(State.ALARM) and not state.evidence
        if begins and (base := self.base(asset)):
            learning.forget_excerpts(self._store, asset, learning.EVIDENCE)
            state.evidence = AlarmExcerpts()
            self._store.add_model(base)
        if (evidence := state.evidence) and _shows_alarm(state, verdict):
            index = verdict.health_index or 0
            wanted = evidence.count < MOST_EXCERPTS and evidence.values < EVIDENCE_VALUES
            worse = index > _WORSE * evidence.worst_index
            if (wanted or worse) and (size := keep(learning.EVIDENCE)):
                evidence.count, evidence.values = evidence.count + 1, evidence.values + size
                if worse:
                    evidence.worst, evidence.worst_index = evidence.count, index

    def learn_if_due(self, asset: str, state: AssetRecord) -> list[Event]:
        """Fit the baseline once its period is over. If the process dies meanwhile, the next verdict does it again."""
        plan = state.learning
        if not plan or not plan.is_over(state.end_s, FEWEST_EXCERPTS):
            return []
        news = learning.latest_feedback(self._store, asset)
        try:
            learned = LoadedModel.of(self._fit(asset, plan))
            if plan.first:
                self._fleet.add(asset, learned)
        except InputError as error:
            problem, damage = error.message, None
            if isinstance(error, NotLearnedError):
                problem, damage = retold(error, "The samples for the new baseline").message, error.damage
            notice = "%s could not be learned, so learning starts again. %s"
            logging.getLogger("judder").warning(notice, asset, problem)
            reason = Explanation(MonitorReason.NOT_LEARNED, {"problem": problem.as_json()})
            event = Event(EventKind.LEARNING, asset, period_s=plan.period_s, reason=reason)
            with self._store.changing(asset) as now:
                learning.forget_excerpts(self._store, asset, learning.BASELINE)
                now.learning = now.learning and now.learning.anew(damage)
                self._store.add_event(event)
            self.forget(asset)
            return [event]
        with self._store.changing(asset) as now:
            if plan.first or learning.latest_feedback(self._store, asset) != news:
                return []
            self._store.add_feedback(asset, EventKind.LEARNED, now, model=learned)
            [event] = self._finish(asset, now, learned)
            self._store.add_event(event)
        return [event]

    def _fit(self, asset: str, plan: LearningPlan) -> Model:
        from judder.model.fitting import fit
        from judder.model.relearning import relearn

        recordings, old = _usable(learning.excerpts(self._store, asset, learning.BASELINE)), self.model(asset)
        if not old:
            return fit(recordings, keep="*" if plan.force else ())
        alarm = learning.excerpts(self._store, asset, learning.REPLACED_FOR)
        return relearn(old.model, recordings, alarm, force=plan.force)

    def _finish(self, asset: str, state: AssetRecord, learned: LoadedModel) -> list[Event]:
        """An alarm by the model before says nothing of the new baseline, unless its damage was not learned."""
        levels = learned.model.judge.find(Levels)
        drifts = levels and levels.baseline and levels.baseline.drift_db
        reason = Explanation(MonitorReason.STILL_DRIFTING) if drifts else NOTHING
        event = Event(EventKind.LEARNED, asset, model=learned.id, alarm=state.alarm_id, reason=reason)
        learning.forget_excerpts(self._store, asset, learning.BASELINE)
        learning.forget_excerpts(self._store, asset, learning.REPLACED_FOR)
        assert state.learning
        if state.learning.passed_over and state.has(State.ALARM):
            event = replace(event, alarm=None)
        else:
            state.forget_alarm()
        state.learning, state.overruled = None, state.overruled + list(learned.model.judge.overruled)
        return [event]


def _held_up(asset: str, plan: LearningPlan, obstacle: Finding) -> Event:
    fields = {
        "count": plan.count,
        "needed": FEWEST_EXCERPTS,
        "code": obstacle.reason.value,
        "fields": obstacle.all_fields(),
    }
    return Event(EventKind.LEARNING, asset, period_s=plan.period_s, reason=Explanation(MonitorReason.TOO_FEW, fields))


def _shows_alarm(state: AssetRecord, verdict: Verdict) -> bool:
    """Whether it is of the kind that raised the present alarm or, with none, the present unfamiliar spell."""
    if state.has(State.ALARM):
        return verdict.status == Status.ANOMALOUS
    return state.has(State.UNFAMILIAR) and verdict.status == Status.UNFAMILIAR


def _is_new_healthy(state: AssetRecord, verdict: Verdict) -> bool:
    """Whether it is healthy, outside an alarm, at a speed of which no excerpt is kept."""
    known = (math.isclose(rpm, verdict.details.get("rpm", 0), rel_tol=SIMILAR_SPEED) for rpm in state.healthy_rpms)
    wanted = len(state.healthy_rpms) < HEALTHY_SPEEDS and not any(known)
    return wanted and verdict.status == Status.HEALTHY and not state.has(State.ALARM)


def _usable(recordings: list[Recording]) -> list[Recording]:
    """Those with the commonest channels, less any that are much shorter than the rest."""
    [(channels, _)] = Counter(recording.channels for recording in recordings).most_common(1)
    alike = [recording for recording in recordings if recording.channels == channels]
    usual_s = sorted(recording.duration_s for recording in alike)[len(alike) // 2]
    return [recording for recording in alike if recording.duration_s >= usual_s / 2]
