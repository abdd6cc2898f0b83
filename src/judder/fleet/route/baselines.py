"""Judging a point's visits in turn, each against what had been learned before it."""

import math
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

from judder.assessors.defaults import IDLE_LEVEL
from judder.assessors.levels.assessor import Levels
from judder.data.notices import without_notices
from judder.data.visits import VISITS_LEARNED
from judder.errors import InputError
from judder.model.model import Model
from judder.model.provisional import fit_visits
from judder.model.scoring import verdict_of
from judder.prognosis.visited_point import NOTABLE_DB, Basis, Measurement
from judder.signal.speeds import explained_db
from judder.verdicts.findings import Finding, Reason
from judder.verdicts.status import DANGER_DB, JUDGED, SCREENED, Severity, Status
from judder.verdicts.verdict import Verdict
from judder.windows.inputs import choose_inputs


@dataclass(frozen=True, eq=False)
class History:
    """A point's recordings in order of time, each with its first look."""

    looks: Sequence[Measurement]
    #: The day from which its baseline is learned, if the analyst has set one.
    baseline_from: date | None
    false_alarm_rate: float
    #: The first sound recording of the same point on each other machine of its type.
    sisters: Sequence[Measurement]
    #: The days on which a first look found damage at any point of its machine.
    damaged_days: Set[date]


def is_damaged(measurement: Measurement) -> bool:
    """Whether it has a clear fault line, or is at the danger level."""
    return measurement.verdict.severity == Severity.DANGER or any(line.clear for line in measurement.lines)


def is_sound(measurement: Measurement) -> bool:
    """Whether it shows a running machine with no clear fault line, below the danger level."""
    return measurement.verdict.status not in (*SCREENED, Status.UNREADABLE) and not is_damaged(measurement)


def rise_over(look: Measurement, others: Sequence[Measurement]) -> float | None:
    """How far it is above the loudest of a few recordings, if that is more than so few can explain.

    Only levels are compared. No two machines have one spectrum, and one visit does not show how a spectrum varies.
    """
    if not others:
        return None
    rise_db = min(max(look.rises_db(other), default=0.0) - explained_db(look.rpm, other.rpm) for other in others)
    return rise_db if rise_db >= max(DANGER_DB / math.sqrt(len(others)), NOTABLE_DB) else None


def judged_visits(history: History) -> tuple[Measurement, ...]:
    """The gravest recording of each visit. No verdict depends on a later visit to the same point."""
    life, visits = _Life(history.false_alarm_rate, history.sisters), list[Measurement]()
    with without_notices():
        for day, looks in groupby(history.looks, lambda look: look.day):
            if history.baseline_from and (visits[-1].day if visits else date.min) < history.baseline_from <= day:
                # The analyst vouches for it, so its sisters are not asked.
                life = _Life(history.false_alarm_rate, ())
            visits.append(max(life.judge_visit(looks, history.damaged_days), key=lambda one: one.gravity))
    return tuple(visits)


class _Life:
    """A point since its last repair. It starts another baseline for channels, rates or speeds that none can judge."""

    def __init__(self, false_alarm_rate: float, sisters: Sequence[Measurement]) -> None:
        self._rate, self._sisters = false_alarm_rate, sisters
        self._baselines: list[_Baseline] = []
        #: Whether a baseline found the point amiss when it last judged it. A new one would learn the fault.
        self._is_amiss = False

    def judge_visit(self, looks: Iterable[Measurement], damaged_days: Set[date]) -> list[Measurement]:
        """Judge the recordings of a visit, and then learn from them."""
        judged = [self._judge(look) for look in looks]
        if by_model := [one for one, _ in judged if one.verdict.status in JUDGED and one.verdict.limit]:
            self._is_amiss = not all(map(_is_learnable, by_model))
        for baseline in self._baselines:
            baseline.offer([one for one, judge in judged if judge is baseline], damaged_days)
        return [one for one, _ in judged]

    def _judge(self, look: Measurement) -> tuple[Measurement, "_Baseline | None"]:
        """With the baseline that may learn it."""
        declined = []
        for baseline in self._baselines:
            if baseline.model is None:
                continue
            verdict = verdict_of(baseline.model.judges, look.recording)
            judged = baseline.as_basis_of(replace(look, verdict=_graver(look.verdict, verdict)))
            if verdict.status not in (Status.UNFAMILIAR, Status.UNREADABLE):
                return judged, baseline
            declined.append(judged)
        if declined and (self._is_amiss or any(one.verdict.severity == Severity.DANGER for one in declined)):
            return max(declined, key=lambda one: one.gravity), None
        look = self._by_level(look)
        if not is_sound(look):
            return look, None
        learner = next((one for one in self._baselines if not one.model and one.takes(look)), None)
        if learner is None:
            self._baselines.append(learner := _Baseline(self._rate, look))
        return look, learner

    def _by_level(self, look: Measurement) -> Measurement:
        """Compare its level with its first visits and its sisters. That gives at most a warning, and no all-clear."""
        own = [one for baseline in self._baselines for one in baseline.beginning]
        sisters = () if any(baseline.model for baseline in self._baselines) else self._sisters
        look = replace(look, basis=Basis.SISTERS if sisters else Basis.NONE, learned_from=len(sisters))
        if look.verdict.status == Status.IDLE:
            return look
        for reason, others in ((Reason.OVER_FIRST_VISIT, own), (Reason.OVER_SISTERS, sisters)):
            if rise_db := rise_over(look, others):
                louder = Verdict(Finding(reason, {"rise_db": round(rise_db)}), severity=Severity.WARNING.value)
                return replace(look, verdict=_graver(look.verdict, replace(louder, rise_db=rise_db)))
        if own and not look.is_anomalous and all(_is_far_quieter(look, other) for other in own):
            return replace(look, verdict=replace(look.verdict, finding=Finding(Reason.QUIET)))
        return look


class _Baseline:
    """The sound visits that are recorded like its ``first``, and a model of them once there are enough."""

    def __init__(self, false_alarm_rate: float, first: Measurement) -> None:
        self._rate, self._first, self._learned = false_alarm_rate, first, 0
        self.sound: list[Sequence[Measurement]] = []
        self.model: Model | None = None

    @property
    def beginning(self) -> list[Measurement]:
        """The visits that set its level. Against the latest ones, a slow rise would never show."""
        return [one for visit in self.sound[: VISITS_LEARNED[0]] for one in visit]

    def takes(self, look: Measurement) -> bool:
        """Whether one model can read both it and the first."""
        with suppress(InputError):
            return bool(choose_inputs([self._first.recording, look.recording], 0))
        return False

    def as_basis_of(self, look: Measurement) -> Measurement:
        basis = Basis.BASELINE if self._learned >= VISITS_LEARNED[-1] else Basis.PROVISIONAL
        return replace(look, basis=basis, learned_from=self._learned)

    def offer(self, visit: Sequence[Measurement], damaged_days: Set[date]) -> None:
        """Keep a visit that is sound, and no louder than the baseline. Fit anew when enough have come."""
        if not visit or self._learned >= VISITS_LEARNED[-1] or not all(map(_is_learnable, visit)):
            return
        # New damage at another point reaches this one too. A point with no model yet is better off with one.
        if self.model and visit[0].day in damaged_days and self._first.day not in damaged_days:
            return
        self.sound.append(visit)
        if any(self._learned < count <= len(self.sound) for count in VISITS_LEARNED):
            lines = {one.recording: one.lines for sound in self.sound for one in sound}
            # Visits that differ widely are refused at first. If later ones do not settle which is usual, the machine
            # runs at several loads, and all are kept.
            keep = ("*",) if not self.model and len(self.sound) >= VISITS_LEARNED[1] else ()
            with suppress(InputError):
                judge = fit_visits(lines, self._rate, self.model, keep).judge
                # Each visit has had its first look, which the model need not repeat.
                self.model, self._learned = Model(judge.having(replace(judge[Levels], machine=None))), len(self.sound)


def _is_far_quieter(look: Measurement, other: Measurement) -> bool:
    """By as much as a model takes for a standstill, beyond what a lower speed explains."""
    return max(look.rises_db(other), default=0.0) + explained_db(other.rpm, look.rpm) < 20 * math.log10(IDLE_LEVEL)


def _is_learnable(measurement: Measurement) -> bool:
    """Whether it may join a baseline. One in zone C or over a band's limit may, as those warn whatever is learned."""
    verdict = measurement.verdict
    return is_sound(measurement) and (verdict.health_index or 0) <= 1 and not (verdict.rise_db or 0) >= NOTABLE_DB


def _graver(opinion: Verdict, verdict: Verdict) -> Verdict:
    """With the baseline's numbers, and the reason of whichever is worse. So the first look's alarm always stands."""
    verdict = replace(verdict, path=opinion.path, asset=opinion.asset, time=opinion.time)
    if opinion.status != Status.ANOMALOUS:
        return opinion if opinion.status == verdict.status == Status.UNREADABLE else verdict
    if verdict.severity == Severity.DANGER and opinion.severity != Severity.DANGER:
        return verdict if verdict.status == Status.ANOMALOUS else replace(verdict, finding=opinion.finding)
    return replace(verdict, finding=opinion.finding, severity=opinion.severity, change="")
