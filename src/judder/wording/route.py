"""A route's machines in words: the finding, the change since the last visit, and the action."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from judder.data.asset_paths import point_of
from judder.data.channels import listing
from judder.messages import Reader
from judder.prognosis.route import VisitedMachine
from judder.prognosis.state import ALARMS, State
from judder.prognosis.visited_point import Basis, Progress, VisitedPoint
from judder.verdicts.cause import Cause
from judder.verdicts.caveats import Doubt
from judder.verdicts.status import JUDGED, Severity, Status
from judder.wording import states
from judder.wording.advice import advice
from judder.wording.causes import cause_facts, cause_steps
from judder.wording.faults import fault_name
from judder.wording.quantities import counted
from judder.wording.summary import Summary

_MOST_FAULTS, _MOST_NAMED = 3, 4
_ACT_NOW = "Act now: confirm, and stop or unload it."
_PLAN = "Plan the work."
_CONFIRM = "Record again soon."
_UNNAMED = "Check the lubrication, the mounting and the alignment."
_VISIT = "Put it on the next round, or move its folder away if it has left the route."
_NEW_CONDITIONS = "Record it at its usual speed and load."
_AS_BEFORE = "Record it again, with the channels and the sample rate of its earlier visits."
_NEW_BASELINE = "After a repair, or if it is sound as it is, set baseline_from in its machine file to that day."
_BEGAN_STOPPED = "If it stood still at its visits before {day}, set baseline_from in its machine file to that day."
_UNCHECKED = {
    Doubt.NO_MACHINE: "With no components in a machine file, parts cannot be named",
    Doubt.NO_SPEED: "With no speed, fault frequencies cannot be found",
    Doubt.NO_UNIT: "With no unit, there is no velocity and no zone",
    Doubt.DEAD_CHANNEL: "A channel is dead",
    **dict.fromkeys(
        (Doubt.BAND_WITHOUT_UNIT, Doubt.BAND_WITHOUT_SPEED, Doubt.BAND_OUT_OF_RANGE, Doubt.BAND_OF_NO_POINT),
        "An alarm band could not be measured",
    ),
}


def headline(machines: Sequence[VisitedMachine]) -> str:
    urgent = sum(machine.needs_attention for machine in machines)
    if not urgent:
        return f"No sign of a fault in {counted(len(machines), 'machine')}"
    text = f"{urgent:,} of {counted(len(machines), 'machine')} {'needs' if urgent == 1 else 'need'} attention"
    dangers = sum(machine.state is State.DANGER for machine in machines)
    return f"{text}, {dangers:,} at once" if dangers else text


def unchecked_in(machine: VisitedMachine) -> list[str]:
    """What its latest visits could not be checked for."""
    doubts = (caveat.doubt for point in machine.points for caveat in point.latest.doubts)
    return list(dict.fromkeys(_UNCHECKED[doubt] for doubt in doubts if doubt in _UNCHECKED))


def unchecked(machines: Sequence[VisitedMachine]) -> list[str]:
    """Each check that could not be made, with the machines that lack it."""
    names: dict[str, list[str]] = {}
    for machine in machines:
        for text in unchecked_in(machine):
            names.setdefault(text, []).append(machine.name)
    return [f"{text}: {listing(own, most=_MOST_NAMED)}." for text, own in names.items()]


def finding_text(machine: VisitedMachine, reader: Reader) -> str:
    """Each fault at its point. The worst point's own reason comes first if it shows none of them."""
    texts = [
        _at(fault_name(fault.suspect.sign.names[0]), fault.asset, fault.suspect.sign.component)
        for fault in machine.faults[:_MOST_FAULTS]
    ]
    return "; ".join(filter(None, [_unnamed_reason(machine, reader), *texts]))


def _unnamed_reason(machine: VisitedMachine, reader: Reader) -> str:
    """That of the worst point, unless a point in the same state names a fault."""
    worst = machine.points[0]
    if any(point.state is worst.state and point.cause for point in machine.points):
        return ""
    reason = reason_text(worst, reader)
    return reason and _of(worst.asset, reason)


def _at(fault: str, asset: str, component: str) -> str:
    text = f"{fault} of “{component}”" if component and component not in fault else fault
    return f"{text}, at {point_of(asset)}" if point_of(asset) else text


def reason_text(point: VisitedPoint, reader: Reader) -> str:
    """Why it is in its state; empty if it is well."""
    if point.standing:
        return point.standing[0].verdict.finding.worded(reader)
    if point.state is State.SILENT:
        return f"not recorded since {point.latest.day}"
    if point.state in (State.HEALTHY, State.LEARNING):
        return ""
    unjudged = next(one for one in reversed(point.visits) if one.verdict.status not in JUDGED)
    return unjudged.verdict.finding.worded(reader).removeprefix(f"{unjudged.verdict.path}: ")


def change_text(machine: VisitedMachine) -> str:
    """With the level of its leading point, if something stands there or stood."""
    progress, rise_db = machine.progress, machine.leading.rise_db
    if progress is Progress.SIMILAR and not machine.since:
        return ""
    text = "first visit" if progress is Progress.FIRST else progress.value
    return text if math.isnan(rise_db) else f"{text}, {round(rise_db):+d} dB"


def action_text(machine: VisitedMachine, reader: Reader) -> str:
    """In one or two sentences; empty if there is nothing to do."""
    return " ".join(list(_steps(machine, reader))[:2])


def _steps(machine: VisitedMachine, reader: Reader) -> Iterator[str]:
    worst = machine.points[0]
    is_calming = all(point.is_calming for point in machine.points if point.state is worst.state)
    if worst.state is State.DANGER:
        yield states.DANGER_NOT_CLEARED if is_calming else _ACT_NOW
    elif worst.latest.verdict.severity == Severity.DANGER:
        yield states.UNJUDGED_DANGER
    elif worst.state is State.ALARM:
        yield states.KEEP_RECORDING if is_calming else _PLAN
    elif worst.state is State.UNCONFIRMED or machine.faults:
        yield _CONFIRM
    for fault in machine.faults[:_MOST_FAULTS]:
        yield from cause_steps(Cause((fault.suspect,)))
    if worst.may_have_begun_stopped and not machine.faults:
        yield _BEGAN_STOPPED.format(day=worst.since)
    if worst.state in ALARMS and not machine.faults:
        yield _UNNAMED
    yield from dict.fromkeys(filter(None, (_to_judge(point, reader) for point in machine.points)))


def _to_judge(point: VisitedPoint, reader: Reader) -> str:
    """What it takes to judge a point that could not be."""
    verdict = point.latest.verdict
    if point.state is State.SILENT:
        return _VISIT
    if verdict.status == Status.UNFAMILIAR:
        return _NEW_CONDITIONS if point.state is State.UNFAMILIAR else ""
    if verdict.status == Status.UNREADABLE:
        return _AS_BEFORE
    return advice(verdict.finding.reason, reader)


def basis_text(point: VisitedPoint) -> str:
    """What its latest visit was judged against, beside the zones, the limits and the fault lines."""
    count = point.latest.learned_from
    return {
        Basis.NONE: "none yet",
        Basis.SISTERS: counted(count, "sister"),
        Basis.PROVISIONAL: f"{count} visits, provisional",
        Basis.BASELINE: f"{count} visits",
    }[point.latest.basis]


def machine_summary(machine: VisitedMachine, reader: Reader) -> Summary:
    """All that stands behind a machine's line."""
    facts = []
    for fault in machine.faults[:_MOST_FAULTS]:
        also = listing([point_of(asset) for asset in fault.also_at], most=_MOST_NAMED)
        said = " ".join(cause_facts(Cause((fault.suspect,)), reader))
        facts.append(_of(fault.asset, said) + (f" It also shows, more weakly, at {also}." if also else ""))
    if reason := _unnamed_reason(machine, reader):
        facts.insert(0, reason.removesuffix(".") + ".")
    if machine.since:
        facts.append(f"It was first seen on {machine.since}.")
    steps = list(_steps(machine, reader)) or [states.CARRY_ON]
    if machine.state in (*ALARMS, State.UNCONFIRMED, State.IDLE):
        steps.append(_NEW_BASELINE)
    tone = Status.ANOMALOUS if machine.state in ALARMS else Status.UNFAMILIAR
    return Summary(tone if machine.needs_attention else Status.HEALTHY, machine.name, facts, steps)


def _of(asset: str, text: str) -> str:
    return f"{point_of(asset)}: {text}" if point_of(asset) else text


def state_counts(machines: Sequence[VisitedMachine]) -> dict[str, int]:
    """The worst state first."""
    counts = Counter(machine.state for machine in machines)
    return {state.value: counts[state] for state in State if counts[state]}
