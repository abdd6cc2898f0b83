"""A measuring point on an analyst's route: its visits, the state that they amount to, and what changed at the last."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import StrEnum, auto
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Self

from judder.assessors.defaults import IDLE_LEVEL
from judder.data import Recording
from judder.data.units import conversion_factor
from judder.physics.fault_lines import FaultLine
from judder.prognosis.alarm import BriefVerdict
from judder.prognosis.causes import cause_of
from judder.prognosis.pace import FOR_VISITS, SILENT_AFTER_PAUSES
from judder.prognosis.state import ALARMS, AssetState, State, urgency
from judder.verdicts.cause import Cause, Confidence, Sign
from judder.verdicts.caveats import Caveat
from judder.verdicts.status import JUDGED, Severity, Status
from judder.verdicts.verdict import Verdict

NOTABLE_DB = 4.0
"""A hand-held sensor alone moves a level by less than this from one visit to the next."""
_NAMING_VISITS = 3
_WEEK_DAYS, _MONTH_DAYS = 7, 31


class Basis(StrEnum):
    """What a visit was judged against, beside the zones, the limits and the fault lines."""

    NONE = auto()
    SISTERS = auto()
    PROVISIONAL = auto()
    BASELINE = auto()


class Progress(StrEnum):
    """How a point compares with its visit before."""

    FIRST = auto()
    NEW = auto()
    WORSE = auto()
    SIMILAR = auto()
    BETTER = auto()


@dataclass(frozen=True)
class Measurement:
    """One recording of a point, with its verdict and what a first look shows. A level that is not known is NaN."""

    recording: Recording
    time: datetime
    verdict: Verdict
    rms: float = math.nan
    velocity_mm_s: float = math.nan
    zone: str = ""
    signs: tuple[Sign, ...] = ()
    lines: tuple[FaultLine, ...] = ()
    doubts: tuple[Caveat, ...] = ()
    #: That of ``rms``.
    unit: str | None = None
    rpm: float | None = None
    basis: Basis = Basis.NONE
    #: How many visits or sisters that basis was learned from.
    learned_from: int = 0

    @property
    def day(self) -> date:
        """The recordings of one day are one visit."""
        return self.time.date()

    @property
    def is_anomalous(self) -> bool:
        return self.verdict.status == Status.ANOMALOUS

    @property
    def gravity(self) -> tuple[bool, bool, bool, float]:
        """Of the recordings of a visit, the one with the highest stands for it."""
        verdict = self.verdict
        in_doubt = verdict.status in (Status.BAD_SIGNAL, Status.UNREADABLE)
        return verdict.severity == Severity.DANGER, self.is_anomalous, in_doubt, verdict.health_index or self.rms

    def rises_db(self, other: "Measurement") -> list[float]:
        """Of the velocity and of the RMS, as far as they are known."""
        pairs = [(self.velocity_mm_s, other.velocity_mm_s)]
        if self.unit == other.unit:
            pairs.append((self.rms, other.rms))
        elif self.unit and other.unit and (factor := conversion_factor(self.unit, other.unit)):
            pairs.append((self.rms * factor, other.rms))
        return [20 * math.log10(ours / theirs) for ours, theirs in pairs if ours > 0 and theirs > 0]


class _PointState(AssetState):
    has_baseline: bool = False

    @property
    def is_learning(self) -> bool:
        return not self.has_baseline


@dataclass(frozen=True, eq=False)
class VisitedPoint:
    asset: str
    #: The gravest recording of each visit, in order.
    visits: tuple[Measurement, ...] = field(repr=False)
    #: The visits before this day are of an earlier life of the machine. They raise nothing once a later one is made.
    life_from: date = date.min
    #: The day of the route's latest visit.
    today: date = date.min

    @property
    def latest(self) -> Measurement:
        return self.visits[-1]

    @cached_property
    def before(self) -> Self | None:
        """As it stood after the visit before."""
        if len(self.visits) < 2:
            return None
        return replace(self, visits=self.visits[:-1], today=date.min)

    @cached_property
    def _folded(self) -> AssetState:
        """Its times are the numbers of the visits."""
        state = _PointState()
        is_renewed = any(one.day >= self.life_from and _is_looked_at(one.verdict) for one in self.visits)
        for number, visit in enumerate(self.visits):
            if visit.day >= self.life_from or not is_renewed:
                state.has_baseline = visit.basis in (Basis.PROVISIONAL, Basis.BASELINE)
                state.update(BriefVerdict.of(visit.verdict), number, FOR_VISITS)
        return state

    @cached_property
    def state(self) -> State:
        """With the next visit weeks away, one that could not be judged is told of at once."""
        states, status = [self._folded.overall], self.latest.verdict.status
        if status in (Status.BAD_SIGNAL, Status.UNREADABLE):
            states.append(State.BAD_SIGNAL)
        elif not _is_looked_at(self.latest.verdict) and status == Status.UNFAMILIAR:
            states.append(State.UNFAMILIAR)
        elif status == Status.IDLE and states == [State.LEARNING]:
            states = [State.IDLE]
        if self._is_overdue:
            states.append(State.SILENT)
        return min(states, key=urgency)

    @property
    def _is_overdue(self) -> bool:
        pauses = [(later.day - earlier.day).days for earlier, later in pairwise(self.visits)]
        usual_days = max(median(pauses or [_MONTH_DAYS]), _WEEK_DAYS)
        return (self.today - self.latest.day).days > SILENT_AFTER_PAUSES * usual_days

    @cached_property
    def standing(self) -> list[Measurement]:
        """The anomalous visits behind its alarm, or behind its unconfirmed state; the latest first."""
        alarm = self._folded.alarm
        since = alarm.warning.since
        if since is None and alarm.latest_counts:
            since = alarm.warning.recent_times[0]
        return [] if since is None else [one for one in reversed(self.visits[int(since) :]) if one.is_anomalous]

    @property
    def since(self) -> date | None:
        return self.standing[-1].day if self.standing else None

    @property
    def may_have_begun_stopped(self) -> bool:
        """Whether all the visits before its alarm were so much quieter that they may have been made at a standstill.

        The signal cannot settle that: a stopped machine shows its neighbours' tones, and a sound one may show none.
        """
        if not self.since:
            return False
        earlier = [one for one in self.visits if self.life_from <= one.day < self.since and _is_looked_at(one.verdict)]
        rises_db = [max(self.standing[-1].rises_db(one), default=0.0) for one in earlier]
        return min(rises_db, default=0.0) >= -20 * math.log10(IDLE_LEVEL)

    @property
    def is_calming(self) -> bool:
        """Whether its alarm lasts, although the latest visit gives no cause for it."""
        verdict = self.latest.verdict
        return self.state in ALARMS and not self.latest.is_anomalous and _is_looked_at(verdict)

    @cached_property
    def cause(self) -> Cause:
        """From the latest visits that stand or, while there is no baseline to clear it, from the last first look."""
        visits = self.standing[:_NAMING_VISITS] or ([self.latest] if self.state is State.LEARNING else [])
        seen = [sign for visit in visits for sign in visit.signs]
        # Every clear fault counts, so that an unbalance does not hide a damaged bearing at the same point.
        faults = dict.fromkeys(_fault(sign) for sign in seen if sign.is_clear or sign is seen[0])
        suspects = [suspect for fault in faults for suspect in _cause_in(visits, fault).suspects]
        return Cause(tuple(sorted(suspects, key=lambda one: one.confidence is not Confidence.LIKELY)))

    @property
    def rise_db(self) -> float:
        """Since the visit before, of whichever level moved further."""
        return max(self.latest.rises_db(self.visits[-2]) if self.before else [], key=abs, default=math.nan)

    @property
    def progress(self) -> Progress:
        if self.before is None:
            return Progress.FIRST
        if self.standing and not self.before.standing:
            return Progress.NEW
        if not (self.before.standing and _is_looked_at(self.latest.verdict)):
            return Progress.SIMILAR
        if not self.standing:
            return Progress.BETTER
        now, then = _level(self.latest), _level(self.before.latest)
        if now > then or (now == then > 0 and self.rise_db >= NOTABLE_DB):
            return Progress.WORSE
        return Progress.BETTER if now < then or self.rise_db <= -NOTABLE_DB else Progress.SIMILAR


def _is_looked_at(verdict: Verdict) -> bool:
    """Whether a model judged it or, with none, a first look did."""
    return verdict.status in JUDGED or BriefVerdict.of(verdict).is_opinion


def _fault(sign: Sign) -> tuple[str, ...]:
    return *sign.names, sign.component


def _cause_in(visits: Sequence[Measurement], fault: tuple[str, ...]) -> Cause:
    """How well the visits, the latest first, bear one fault out."""
    signs = [next((sign for sign in visit.signs if _fault(sign) == fault), None) for visit in visits]
    # A fault grows, so the visits from before its line was as clear as now do not count against it.
    while _clarity(signs[-1]) < max(_clarity(signs[0]), 1):
        signs.pop()
    return cause_of([], signs)


def _clarity(sign: Sign | None) -> int:
    """1 for a faint line and 2 for a clear one."""
    return 1 + sign.is_clear if sign else 0


def _level(visit: Measurement) -> int:
    """1 for a warning and 2 for a danger."""
    return visit.is_anomalous + (visit.verdict.severity == Severity.DANGER)
