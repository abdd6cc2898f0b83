"""From a comparison to a finding on each reading, and on the recording that they make up."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.special import ndtri

from judder.assessors.readings.assessor import Readings
from judder.assessors.readings.series import repeats
from judder.data import Channel
from judder.data.readings.kinds import CONDITIONS, JUDGED, Kind, to_mm_s
from judder.data.units import DB_PER_NEPER
from judder.verdicts.findings import NOTHING, Finding, Reason, significant
from judder.verdicts.status import Change, Severity, Status
from judder.verdicts.table import reason_columns
from judder.windows.table import PerWindow


@dataclass(frozen=True, eq=False)
class ReadingVerdicts(PerWindow):
    """An entry for each reading."""

    findings: np.ndarray
    status: np.ndarray
    index: np.ndarray
    """The score over its limit; NaN where the reading is not judged."""
    is_danger: np.ndarray
    rise_db: np.ndarray
    velocity_mm_s: np.ndarray
    zone: np.ndarray
    change: np.ndarray
    values: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """Shaped ``(readings, channels)``: each value, and the usual band of a single one where it is judged."""
    is_familiar: np.ndarray
    """Whether the machine runs under known conditions, so that the reading counts in later means."""

    def columns(self) -> dict[str, np.ndarray]:
        """As in the output of ``score``."""
        anomalous = self.status == Status.ANOMALOUS.value
        severity = np.full(len(self), "", object)
        severity[anomalous] = Severity.WARNING.value
        severity[self.is_danger] = Severity.DANGER.value
        table = {"score": self.index, "limit": np.where(np.isnan(self.index), np.nan, 1.0), "status": self.status}
        table |= {"fault": np.full(len(self), "", object), "velocity_rms_mm_s": self.velocity_mm_s, "zone": self.zone}
        table |= {"severity": severity, "rise_db": self.rise_db, "change": self.change}
        return table | reason_columns(self.findings)

    def __len__(self) -> int:
        return len(self.status)


class _Judging:
    """Each step overrules those before it. The ceilings come last, so that no excuse stands above them."""

    def __init__(self, readings: Readings, values: np.ndarray, times_s: np.ndarray, epoch_s: np.ndarray) -> None:
        self.readings, self.given, self.times_s = readings, values, times_s
        self.compared = readings.compare(values, times_s, epoch_s)
        self.running, count = ~self.compared.stopped, len(times_s)
        self.findings, self.status = np.full(count, NOTHING), np.full(count, NOTHING.status, object)
        self.index, self.is_danger, self.change = np.zeros(count), np.zeros(count, bool), np.full(count, "", object)

    @cached_property
    def usual(self) -> tuple[np.ndarray, np.ndarray]:
        """The low and the high end of each single reading's band, which never reaches into the danger level."""
        readings, compared = self.readings, self.compared
        half = compared.half_width(readings.half_widths[0])
        low, high = readings.each("taught_low")[:, None] - half, readings.each("taught_high")[:, None] + half
        ends = compared.expected + np.array([low, np.minimum(high, compared.danger)])
        vibration = readings.of_kind(Kind.VIBRATION)
        ends[:, vibration] = np.exp(ends[:, vibration])
        return ends[0], ends[1]

    def mark(self, rows: np.ndarray, reason: Reason, findings: Any) -> None:
        self.findings[rows], self.status[rows] = findings, reason.status.value

    def name(self, rows: np.ndarray, reason: Reason, channel: int, *numbers: Any, span: int = 1) -> None:
        """Give these readings a finding. The ``numbers`` are the channel's value, and the two ends of its range."""
        own = self.readings.channels[channel]
        columns = [np.broadcast_to(one, len(rows)).tolist() for one in _rounded(*numbers)]
        findings = [_finding(reason, own.name, own.unit, span, *one) for one in zip(*columns, strict=True)]
        self.mark(rows, reason, findings)
        if reason.status == Status.ANOMALOUS:
            moved = np.where(numbers[0] > numbers[2], Change.LOUDER.value, Change.QUIETER.value)
            self.change[rows] = moved if own.kind == Kind.VIBRATION and reason is not Reason.FIXED_LIMIT else ""

    def stops(self) -> None:
        self.mark(self.compared.stopped, Reason.AT_REST, Finding(Reason.AT_REST))

    def new_conditions(self) -> np.ndarray:
        """Gives the readings that are running under conditions like the baseline's."""
        readings, familiar = self.readings, self.running.copy()
        for channel in np.flatnonzero(readings.of_kind(Kind.SPEED, Kind.LOAD)):
            low, high = np.array([(one.low[channel], one.high[channel]) for one in readings.regimes]).T[..., None]
            margin = readings.settings.condition_margin * np.abs([low, high]).max()
            values = self.compared.values[channel]
            rows = np.flatnonzero(self.running & ((values < low - margin) | (values > high + margin)).all(axis=0))
            name, familiar[rows] = readings.channels[channel].name, False
            self.mark(rows, Reason.NEW_CONDITION, [_new_condition(name, significant(one, 3)) for one in values[rows]])
        return familiar

    def bad_signals(self) -> None:
        readings, values = self.readings, self.compared.values
        needed = readings.of_kind(*JUDGED) | np.any([one.needs().any(axis=0) for one in readings.regimes], axis=0)
        for channel in np.flatnonzero(needed):
            own, empty = readings.channels[channel], np.isnan(values[channel])
            # The tags of a long table arrive one by one, so none is missed at once.
            overdue = (np.abs(self.times_s) > own.hold_s) | ~self.compared.is_comparable.any(axis=0)
            self.mark(empty & overdue & self.running, Reason.NO_VALUE, Finding(Reason.NO_VALUE, {"channel": own.name}))
            rows = np.flatnonzero(self.running & np.isfinite(self.given[channel]))
            if own.kind not in CONDITIONS:
                stuck = rows[repeats(self.given[channel, rows]) > own.most_repeats]
                self.mark(stuck, Reason.STUCK, Finding(Reason.STUCK, {"sensors": [own.name]}))

    def outside_bands(self, familiar: np.ndarray) -> None:
        """The shortest span that is outside its band gives the reason."""
        readings, named = self.readings, np.zeros(len(familiar), bool)
        for band in readings.bands(self.compared, familiar):
            worst, index = band.ratio.argmax(axis=0), band.ratio.max(axis=0)
            self.index, new = np.maximum(self.index, index), (index > 1) & ~named
            named |= new
            for channel in np.unique(worst[new]):
                rows = np.flatnonzero(new & (worst == channel))
                expected, half = self.compared.expected[channel, rows], band.half_width[channel, rows]
                own, mean = readings.channels[channel], band.mean[channel, rows]
                mean = mean + np.where(mean > 0, own.taught_high, own.taught_low)
                numbers = (expected + offset for offset in (mean, own.taught_low - half, own.taught_high + half))
                shown = [readings.in_own_unit(one, channel) for one in numbers]
                self.name(rows, Reason.UNUSUAL_READING, channel, *shown, span=band.span)

    def overheating(self, excused: np.ndarray) -> None:
        """Neither a stop nor a new speed excuses a temperature far above any of healthy running."""
        readings, compared = self.readings, self.compared
        widths = readings.half_widths[0]
        for channel in np.flatnonzero(readings.of_kind(Kind.TEMPERATURE)).tolist():
            lowest = min(one.low[channel] for one in readings.regimes)
            highest = max(one.high[channel] for one in readings.regimes)
            scale = max(one.scale[channel] for one in readings.regimes)
            allowed = np.hypot(widths[channel] * scale, readings.drift_degrees[channel])
            index = (compared.values[channel] - highest) / allowed
            rows = np.flatnonzero(excused & (index > 1))
            self.index[rows] = np.maximum(self.index[rows], index[rows])
            self.name(rows, Reason.UNUSUAL_READING, channel, compared.values[channel, rows], lowest, highest)

    def danger_level(self) -> None:
        compared = self.compared
        over = np.nan_to_num(compared.residuals - compared.danger, nan=-np.inf, neginf=-np.inf)
        worst, excess = over.argmax(axis=0), over.max(axis=0)
        for channel in np.unique(worst[excess >= 0]):
            rows = np.flatnonzero((excess >= 0) & (worst == channel))
            usual = [ends[channel, rows] for ends in self.usual]
            self.name(rows, Reason.UNUSUAL_READING, channel, compared.values[channel, rows], *usual)
            self.endanger(rows, np.exp(excess[rows]))

    def zone_d(self, zones: tuple[float, ...]) -> np.ndarray:
        """Gives each reading's highest velocity, in mm/s."""
        highest = np.full(len(self.index), np.nan)
        for channel, own in enumerate(self.readings.channels):
            factor = to_mm_s(Channel(own.name, own.unit))
            if not factor or own.kind != Kind.VIBRATION:
                continue
            velocity = factor * self.compared.values[channel]
            if zones:
                rows = np.flatnonzero((velocity > zones[-1]) & ~(velocity < highest))
                self.name(rows, Reason.READING_IN_ZONE_D, channel, velocity[rows] / factor, 0.0, zones[-1] / factor)
                self.endanger(rows, velocity[rows] / zones[-1])
            highest = np.fmax(highest, velocity)
        return highest

    def fixed_limits(self) -> None:
        """A stopped machine has no pressure or flow, so a lower limit holds only while it runs."""
        for channel, own in enumerate(self.readings.channels):
            values = self.compared.values[channel]
            rows = np.flatnonzero((values > own.highest) | ((values < own.lowest) & self.running))
            limits = np.clip(values[rows], own.lowest, own.highest)
            pairs = zip(values[rows].tolist(), limits.tolist(), strict=True)
            self.mark(rows, Reason.FIXED_LIMIT, [_beyond(own.name, own.unit, significant(v, 5), at) for v, at in pairs])
            self.change[rows] = ""
            self.endanger(rows, 1 + np.abs(values[rows] - limits) / np.where(limits == 0, 1, np.abs(limits)))

    def endanger(self, rows: np.ndarray, index: np.ndarray) -> None:
        self.is_danger[rows], self.index[rows] = True, np.maximum(self.index[rows], index)


def judge_readings(
    readings: Readings, values: np.ndarray, times_s: np.ndarray, epoch_s: np.ndarray, zones: tuple[float, ...] = ()
) -> ReadingVerdicts:
    """Each reading is judged from it and earlier ones only. ``zones`` overrule the model's own."""
    judging, zones = _Judging(readings, values, times_s, epoch_s), zones or readings.zones
    judging.stops()
    familiar = judging.new_conditions()
    judging.bad_signals()
    judging.outside_bands(familiar)
    judging.overheating(~familiar)
    judging.danger_level()
    velocity = judging.zone_d(zones)
    judging.fixed_limits()
    status, vibration = judging.status, judging.compared.residuals[readings.of_kind(Kind.VIBRATION)]
    is_judged = (status == Status.HEALTHY.value) | (status == Status.ANOMALOUS.value)
    rise_db = DB_PER_NEPER * np.fmax.reduce(vibration, axis=0, initial=np.nan)
    zone = np.full(len(status), "", object)
    if zones:
        zone[np.isfinite(velocity)] = np.array(list("ABCD"))[np.searchsorted(zones, velocity[np.isfinite(velocity)])]
    index, rise_db = np.where(is_judged, [judging.index, rise_db], np.nan)
    low, high = (np.where(judging.compared.is_comparable & familiar, ends, np.nan).T for ends in judging.usual)
    levels = judging.is_danger, rise_db, velocity, zone, judging.change
    return ReadingVerdicts(judging.findings, status, index, *levels, judging.compared.values.T, low, high, familiar)


def conclude(readings: Readings, verdicts: ReadingVerdicts) -> tuple[int, float]:
    """The reading that stands for a recording, and the recording's index.

    A long recording has more chances of a false alarm, so a short excursion in it must go further. A danger counts
    if it lasts, or if it is the latest reading. One reading beyond a fixed limit is enough.
    """
    if len(verdicts) == 1:
        return 0, float(verdicts.index[0])
    settings, judged = readings.settings, np.flatnonzero(np.isfinite(verdicts.index))
    running = np.flatnonzero(verdicts.status != Status.IDLE.value)
    if len(judged):
        index, is_danger = np.nan_to_num(verdicts.index[running]), verdicts.is_danger[running]
        share = readings.share_of_each / 2
        widening = ndtri(share / max(len(index) / settings.spans[-1], 1)) / ndtri(share)
        runs = np.lib.stride_tricks.sliding_window_view(index, min(settings.lasting, len(index)))
        start = int(runs.min(axis=1).argmax())
        typical = int(np.argsort(index)[min(int((1 - settings.lasting_share) * len(index)), len(index) - 1)])
        level, row = max((runs[start].min() / widening, start + int(runs[start].argmin())), (index[typical], typical))
        lasts = np.convolve(is_danger, np.ones(settings.lasting)).max() >= settings.lasting
        is_fixed = any(finding.reason is Reason.FIXED_LIMIT for finding in verdicts.findings[running[is_danger]])
        if lasts or is_fixed or is_danger[-1] or is_danger.mean() >= settings.lasting_share:
            dangers = np.flatnonzero(is_danger)
            row = int(dangers[np.argsort(index[dangers])[len(dangers) // 2]])
            return int(running[row]), float(max(level, index[row]))
        if level > 1:
            return int(running[row]), float(level)
    bad, unfamiliar = (np.flatnonzero(verdicts.status == one.value) for one in (Status.BAD_SIGNAL, Status.UNFAMILIAR))
    if len(bad) > settings.bad_share * len(running):
        return int(bad[-1]), np.nan
    if len(unfamiliar) > len(judged):
        return int(unfamiliar[-1]), np.nan
    if not len(judged):
        return len(verdicts) - 1, np.nan
    typical = int(judged[np.argsort(verdicts.index[judged])[(len(judged) - 1) // 2]])
    return typical, float(max(level, verdicts.index[typical]))


def _rounded(value: np.ndarray, low: Any, high: Any) -> list[np.ndarray]:
    """To about a fiftieth of the range, so that readings which differ by a trifle share one finding."""
    step = 10.0 ** np.floor(np.log10(np.maximum((high - low) / 20, 1e-12)))
    shown, lowest, highest = (np.round(one / step) * step for one in (value, low, high))
    # A value outside its range must also be shown outside it.
    nudge = ((value > high) & (shown <= highest)).astype(int) - ((value < low) & (shown >= lowest))
    return [shown + nudge * step, lowest, highest]


@lru_cache(maxsize=1 << 14)
def _finding(reason: Reason, channel: str, unit: str | None, span: int, *numbers: float) -> Finding:
    value, low, high = (significant(one, 10) for one in numbers)
    fields = {"channel": channel, "unit": unit or "", "value": value}
    if reason is Reason.READING_IN_ZONE_D:
        return Finding(reason, fields | {"limit": high})
    return Finding(reason, fields | {"low": low, "high": high, "mean_of": span})


@lru_cache(maxsize=1 << 10)
def _beyond(channel: str, unit: str | None, value: float, limit: float) -> Finding:
    return Finding(Reason.FIXED_LIMIT, {"channel": channel, "unit": unit or "", "value": value, "limit": limit})


@lru_cache(maxsize=1 << 10)
def _new_condition(condition: str, value: float) -> Finding:
    return Finding(Reason.NEW_CONDITION, {"condition": condition, "value": value})
