"""What a recording's class and machine file add to its verdict: zone D, the alarm bands and the fault lines."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Self

from judder.assessors.judge import Judge
from judder.assessors.levels.assessor import Levels
from judder.data import Recording, Tags
from judder.errors import InputError
from judder.verdicts.findings import Finding
from judder.verdicts.status import Severity, Status
from judder.verdicts.verdict import Verdict
from judder.windows.inputs import Inputs

if TYPE_CHECKING:
    from judder.machines import AlarmBand, Machine


class StatedMachine(NamedTuple):
    """What a recording's tags say of its machine."""

    #: The boundaries in mm/s, from a stated class or else the machine file; empty if neither gives any.
    zones: tuple[float, ...] = ()
    machine: "Machine | None" = None
    #: Why the machine file cannot be read. Its zones and alarm bands are then not checked.
    problem: InputError | None = None

    @classmethod
    def of(cls, tags: Tags) -> Self:
        if not (tags.machine or tags.machine_class):
            return cls()
        # Machine files are slow to import, and most scoring needs none.
        from judder.machines import load_machine
        from judder.machines.zones import zone_limits

        zones = zone_limits(tags.machine_class) if tags.machine_class else ()
        try:
            machine = load_machine(tags.machine) if tags.machine else None
        except InputError as error:
            return cls(zones, problem=error)
        return cls(zones or (machine and machine.zone_limits()) or (), machine)

    def zoned(self, judge: Judge) -> Judge:
        """The judge with this machine's zone D, if it has one."""
        levels = judge.find(Levels)
        if not (levels and self.zones) or math.isclose(levels.settings.danger_mm_s, self.zones[-1]):
            return judge
        return judge.having(levels.with_zone_d(self.zones[-1]))

    def needs_samples(self, judge: Judge) -> bool:
        """Whether ``review`` reads the recording."""
        levels = judge.find(Levels)
        return bool(levels and (levels.machine or self._bands(levels)))

    def review(self, judge: Judge, verdict: Verdict, recording: Recording) -> Verdict:
        """The judge's verdict, after the checks that need a whole recording. The alarm bands have the last word."""
        levels = judge.find(Levels)
        if levels is None:
            return verdict
        if levels.machine and verdict.status in (Status.HEALTHY, Status.UNFAMILIAR):
            verdict = _with_new_line(verdict, levels, recording, judge.inputs)
        if bands := self._bands(levels):
            from judder.assessors.levels.band_limits import with_band_limits

            return with_band_limits(verdict, recording, judge.inputs, bands)
        return verdict

    def unless_unchecked(self, verdict: Verdict) -> Verdict:
        """There is no all-clear while the machine file cannot be read. An alarm stands."""
        return verdict.spoiled(Finding.unreadable(self.problem)) if self.problem else verdict

    def _bands(self, levels: Levels) -> "tuple[AlarmBand, ...]":
        """Those of the machine file or, if there is none that can be read, those that the model holds."""
        if self.machine:
            return self.machine.bands
        if not levels.alarm_bands:
            return ()
        from judder.machines import AlarmBand

        return tuple(map(AlarmBand.model_validate, levels.alarm_bands))


def _with_new_line(verdict: Verdict, levels: Levels, recording: Recording, inputs: Inputs) -> Verdict:
    from judder.assessors.gate.lines import line_finding

    line = next(levels.new_lines(recording, inputs), None)
    if line is None:
        return verdict
    finding = replace(line_finding(line), caveats=verdict.finding.caveats)
    return replace(verdict, finding=finding, severity=verdict.severity or Severity.WARNING.value)


def zones_of(tags: Tags) -> tuple[float, ...]:
    """As ``StatedMachine.zones``, but a machine file that should give them must be readable."""
    stated = StatedMachine.of(tags)
    if stated.problem and not stated.zones:
        raise stated.problem
    return stated.zones
