"""The assessor that is asked last, and that nothing overrules: no excuse may quieten a machine at the danger level.

It gives the indicators, and ``rise_db``, ``severity`` and ``change``. Its baseline is the reference: the first of the
asset's present life, which teaching never moves.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from judder.assessors.assessment import Conclusion, Earlier, WindowVerdicts, no_findings
from judder.assessors.defaults import LASTING_SHARE
from judder.assessors.detection.assessor import Detection
from judder.assessors.detection.scores import Scores
from judder.assessors.judge import Assessor, Judge
from judder.assessors.levels.baseline import Baseline, band_ratios
from judder.assessors.levels.indicators import WindowIndicators, indicated_channels, velocity_scorer
from judder.assessors.levels.rating import Level, Rating, worst_db
from judder.assessors.levels.rises import Rises
from judder.assessors.levels.settings import Settings
from judder.assessors.screen.assessor import Screen
from judder.assessors.screen.run_state import sustained
from judder.assessors.sensors import ac_coupled, tells_motion
from judder.assessors.teaching import Calibration, KnownLine, Lesson, Objection, Training
from judder.data import Recording
from judder.data.labels import HEALTHY
from judder.data.units import AC_COUPLED_KINDS
from judder.scorers import Scorer
from judder.verdicts.findings import Finding, Reason
from judder.verdicts.status import SCREENED, Change, Status
from judder.windows.inputs import Input, Inputs
from judder.windows.windows import Windows

if TYPE_CHECKING:
    from judder.physics.fault_lines import FaultLine


@dataclass(frozen=True, eq=False)
class Levels(Assessor):
    """With no ``baseline``, as in a model that only names faults, only zone D is a danger."""

    needs: ClassVar = (Screen,)
    sensors: tuple[Input, ...]
    baseline: Baseline | None
    lines: tuple[KnownLine, ...] = ()
    """The fault lines that the reference has, which are therefore no reason for an alarm or to refuse a lesson."""
    settings: Settings = field(default_factory=Settings)
    alarm_bands: tuple[Mapping[str, Any], ...] = ()
    """As JSON, from the machine file of training. They judge the recordings that come with no machine file."""
    machine: Mapping[str, Any] | None = None
    """That machine as JSON, if it has faults too fine for a window. Each recording is then searched for new lines."""

    @classmethod
    def fit(cls, training: Training, earlier: Judge, previous: Self | None) -> Self:
        sensors, settings = tuple(earlier.inputs.sensors), Settings(danger_mm_s=training.danger_mm_s)
        detection, sample = earlier.find(Detection), training.sample
        if not (detection and sample):
            return cls(sensors, None, (), settings, training.alarm_bands)
        healthy = sample.learned.where(sample.learned.labels == HEALTHY)
        baseline = Baseline.learn(healthy, detection.spectra, settings)
        if baseline.drift_db:
            logging.getLogger("judder").warning(
                "The baseline is still drifting: a band %s by %.1f dB while it was recorded. Small changes that make "
                "the machine no louder will be taken for running in. Fit again once it has settled.",
                "rose" if baseline.drift_db > 0 else "fell",
                abs(baseline.drift_db),
            )
        machine = training.machine
        searched = machine.model_dump(mode="json") if machine and machine.has_fine_faults else None
        return cls(sensors, baseline, sample.lines, settings, training.alarm_bands, searched)

    def new_lines(self, recording: Recording, inputs: Inputs) -> Iterator["FaultLine"]:
        """The clear fault lines that the reference lacks, the strongest first, and each fault once."""
        # Slow to import, and most scoring needs neither.
        from judder.assessors.gate.lines import lines_in, new_line
        from judder.machines import Machine

        lines, known = lines_in(recording, inputs, Machine.model_validate(self.machine)), list(self.lines)
        while line := new_line(lines, known):
            yield line
            known.append(KnownLine.of(line))

    def objections(self, lesson: Lesson, verdicts: WindowVerdicts, judge: Judge) -> Iterator[Objection]:
        """A faster or more loaded machine may be louder, but only by as much as that explains.

        Every window is learned, so a loud part counts however little it adds to the mean. A work cycle has loud parts
        too, so it is measured from the reference's loudest window.
        """
        if not self.baseline:
            return
        rises, windows = verdicts.of(Rises), lesson.windows
        allowed = self._counted(self.baseline.allowed_rms(windows))
        rises = replace(rises, power=np.square(windows.quality.rms / allowed))
        loudest = self._counted(self.baseline.allowed_rms(windows, loudest=True))
        over_loudest = windows.quality.rms / loudest
        for number, rows in lesson.rows_by_recording():
            level, part = rises.level(rows), sustained(over_loudest[rows], windows.spans.take(rows))
            if finding := self.rating.finding(level) or self.rating.finding(Level(float(worst_db(part[None] ** 2)[0]))):
                yield Objection(number, finding)
            elif level.impulsive:
                yield Objection(number, Finding(Reason.IMPACTS))

    def update(self, lesson: Lesson, judge: Judge) -> Self:
        if not (lesson.is_healthy and self.baseline):
            return self
        taught = replace(self, baseline=self.baseline.with_new_conditions(lesson.windows))
        return taught._with_lines_of(lesson.recordings, judge.inputs)

    def calibrate(self, calibration: Calibration, judge: Judge) -> Self:
        return self._with_lines_of(calibration.recordings, judge.inputs) if calibration.force else self

    def _with_lines_of(self, recordings: Sequence[Recording], inputs: Inputs) -> Self:
        """The gate refuses a new line, so one gets here only if someone insisted that it is normal."""
        taught = self
        for recording in recordings if self.machine else ():
            taught = replace(taught, lines=(*taught.lines, *map(KnownLine.of, taught.new_lines(recording, inputs))))
        return taught

    def with_zone_d(self, danger_mm_s: float) -> Self:
        """With zone D from this velocity."""
        return replace(self, settings=replace(self.settings, danger_mm_s=danger_mm_s))

    def scorer_in(self, judge: Judge) -> Scorer | None:
        others = (assessor.scorer_in(judge) for assessor in judge.without(Levels).assessors)
        return velocity_scorer(judge.inputs, self._indicated[0], filter(None, others), self.settings)

    @cached_property
    def rating(self) -> Rating:
        if self.baseline:
            return Rating(self.settings, self.baseline.louder_db, bool(self.baseline.drift_db))
        return Rating(self.settings)

    @cached_property
    def _indicated(self) -> tuple[np.ndarray, np.ndarray]:
        return indicated_channels(self.sensors)

    @cached_property
    def _vibrating(self) -> np.ndarray:
        return ac_coupled(self.sensors)

    def _counted(self, rms: np.ndarray) -> np.ndarray:
        """With NaN for the sensors whose level says nothing of the machine."""
        return np.where((rms > 0) & tells_motion(self.sensors), rms.astype(float), np.nan)

    @cached_property
    def _healthy(self) -> tuple[np.ndarray, np.ndarray]:
        """The baseline's RMS and kurtosis."""
        assert self.baseline
        return self._counted(self.baseline.rms), np.maximum(self.baseline.kurtosis[:, self._indicated[0]], 1)

    def assess(self, windows: Windows, output: np.ndarray | None, earlier: Earlier) -> Rises:
        count, baseline = len(windows), self.baseline
        findings = no_findings(count)
        indicators = WindowIndicators.of(windows, *self._indicated, output, self.settings)
        bands = np.full((count, len(self.sensors), self.settings.bands), np.nan, np.float32)
        if not baseline:
            unknown, never = np.full(count, np.nan), np.zeros(count, bool)
            return Rises(findings, self.rating, indicators, bands[..., 0], bands, unknown, never, unknown)
        groups, scores = baseline.groups(windows), earlier[Scores]
        healthy_rms, healthy_kurtosis = (values.take(groups, axis=0) for values in self._healthy)
        if scores.moved.any():
            if self.settings.follows_speed:
                between = self._counted(baseline.expected_rms(windows))
            else:
                between = np.maximum(healthy_rms, baseline.interpolated_rms(windows.conditions))
            healthy_rms = np.where(scores.moved[:, None], between, healthy_rms)
        power = np.square(windows.quality.rms / healthy_rms)
        impacts = np.fmax.reduce(indicators.kurtosis / healthy_kurtosis, axis=1)
        health_index, by_vibration = scores.score / scores.limit, self._by_vibration(earlier)
        may_alarm = by_vibration & (health_index > scores.lasting)
        if may_alarm.any() and (wanted := may_alarm & self._is_no_louder(windows, healthy_rms)).any():
            ratios = band_ratios(windows.where(wanted), baseline.spectra, groups[wanted], self.settings)
            bands[wanted] = np.where(self._vibrating[:, None], ratios, 0)
        if (power >= self.rating.danger_power).any():
            # A stroke's fastest part may be that far over the usual level, so a window must also pass the loudest.
            unheard_of = windows.quality.rms > self.settings.margin * baseline.loudest_rms[groups]
            for row in np.flatnonzero(((power >= self.rating.danger_power) & unheard_of).any(axis=1) & ~scores.moved):
                findings[row] = self.rating.finding(Level(float(worst_db(power[[row]])[0])))
        return Rises(findings, self.rating, indicators, power, bands, impacts, by_vibration, health_index)

    def _is_no_louder(self, windows: Windows, healthy_rms: np.ndarray) -> np.ndarray:
        """Only there do the bands tell the change. A rise to the level of another speed or load must not pass."""
        assert self.baseline
        least = np.minimum(healthy_rms, self.baseline.quietest_rms(windows))
        return worst_db(np.square(windows.quality.rms / least)) <= self.baseline.louder_db

    def _by_vibration(self, earlier: Earlier) -> np.ndarray:
        """Which windows have a score that rests on vibration, and no finding but the detector's."""
        scores, share = earlier[Scores], float(self._vibrating.all())
        if scores.shares:
            share = sum(scores.shares.get(f"share_{kind}", 0) for kind in AC_COUPLED_KINDS)
        others = np.array([one.findings for one in earlier.values() if one is not scores], bool)
        return np.logical_and(share >= self.settings.vibration_share, ~others.any(axis=0))

    def review(self, verdicts: WindowVerdicts, decided: Conclusion) -> Conclusion:
        """A recording at the danger level or in zone D is never healthy or idle.

        One that is unfamiliar or a bad signal stays so, with the level as a caveat and the severity that goes with it.
        """
        finding, rows, columns = decided
        level = _level(verdicts, decided)
        loud = self.rating.finding(level)
        if loud or finding.status not in SCREENED:
            columns = {**columns, "rise_db": level.rise_db}
        if loud or finding.status == Status.ANOMALOUS:
            columns = {**columns, "severity": self.rating.severity(level).value}
        if not loud or finding.status == Status.ANOMALOUS:
            return Conclusion(finding, rows, columns)
        if finding.status in (Status.HEALTHY, Status.IDLE):
            cleared = finding.status == Status.HEALTHY
            # The reference says too little of other conditions for its level alone to raise an alarm under them.
            if loud.reason is Reason.DANGER_LEVEL and cleared and verdicts.of(Scores).moved.mean() > 0.5:
                finding = Finding(Reason.NO_REFERENCE)
            else:
                return Conclusion(loud, np.arange(len(verdicts.status)), {**columns, "change": Change.LOUDER.value})
        return Conclusion(Finding(finding.reason, finding.fields, caveats=(loud,)), rows, columns)

    def summary(self, verdicts: WindowVerdicts, decided: Conclusion) -> dict[str, Any]:
        """The change is that of the windows which decided."""
        rises, (finding, rows, columns) = verdicts.of(Rises), decided
        row: dict[str, Any] = rises.indicators.pooled(verdicts.judged)
        row |= {name: columns[name] for name in ("severity", "rise_db", "change") if name in columns}
        if finding.reason is Reason.ABOVE_LIMIT and rises.by_vibration[rows].mean() > 0.5:
            bands = rises.bands[rows][np.isfinite(rises.bands[rows, 0, 0])]
            band_db = worst_db(bands.mean(axis=0, keepdims=True)) if len(bands) else np.full(1, np.nan)
            level_db = worst_db(rises.power[rows].mean(axis=0, keepdims=True))
            row["change"] = str(self.rating.change(level_db, band_db, columns["score"] / columns["limit"])[0])
        return row


def _level(verdicts: WindowVerdicts, decided: Conclusion) -> Level:
    """The recording's level. A lasting part at the danger level gives it, where the rest would average that away."""
    rises, whole = verdicts.of(Rises), _whole_level(verdicts, decided)
    (loud,) = rises.findings.nonzero()
    loud = loud[verdicts.judged[loud]]
    lasts = len(loud) > max(LASTING_SHARE * len(rises.findings), rises.rating.settings.fewest_for_impacts)
    return rises.level(loud) if lasts and not rises.rating.finding(whole) else whole


def _whole_level(verdicts: WindowVerdicts, decided: Conclusion) -> Level:
    """Over the judged windows, or over the idle ones too if that is higher.

    A failed sensor's windows are left out, unless they decide the verdict.
    """
    rises, judged = verdicts.of(Rises), verdicts.judged
    if judged.all():
        return rises.level(slice(None))
    trusted = (verdicts.status != Status.BAD_SIGNAL.value) & ~verdicts.disturbed
    if decided.finding.status in (Status.ANOMALOUS, Status.BAD_SIGNAL):
        trusted[decided.rows] = True
    levels = [rises.level(rows) for rows in (judged & trusted, trusted) if rows.any()]
    return max(levels, key=lambda level: (bool(rises.rating.finding(level)), level.rise_db), default=Level())
