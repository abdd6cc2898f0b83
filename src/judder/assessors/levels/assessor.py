"""The assessor that is asked last. It gives the indicators, and ``rise_db``, ``severity`` and ``change``."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from judder.assessors.assessment import Assessment, Conclusion, Earlier, WindowVerdicts, screened
from judder.assessors.detection.assessor import Detection
from judder.assessors.detection.scores import Scores
from judder.assessors.judge import Assessor, Judge
from judder.assessors.levels.baseline import Baseline, band_ratios
from judder.assessors.levels.indicators import WindowIndicators, indicated_channels, velocity_scorer
from judder.assessors.levels.settings import Settings
from judder.assessors.screen.assessor import Screen
from judder.assessors.sensors import ac_coupled, tells_motion
from judder.assessors.teaching import Lesson, Training
from judder.data.labels import HEALTHY
from judder.data.units import AC_COUPLED_KINDS
from judder.scorers import Scorer
from judder.verdicts.findings import NOTHING, Reason
from judder.verdicts.status import SCREENED, Change, Severity, Status
from judder.windows.inputs import Input
from judder.windows.windows import Windows


@dataclass(frozen=True, eq=False)
class Rises(Assessment):
    """Each window's indicators, and how they stand over the baseline of its operating condition."""

    levels: "Levels"
    indicators: WindowIndicators
    power: np.ndarray
    """Shaped ``(windows, sensors)``, and NaN for a sensor whose level does not count."""
    bands: np.ndarray
    """Shaped ``(windows, sensors, bands)``. It costs an FFT, so it is NaN unless it may decide the change."""
    impacts: np.ndarray
    """The highest ratio of a sensor's kurtosis."""
    by_vibration: np.ndarray
    """Whether any objection to the window is the detector's, and rests on vibration."""
    health_index: np.ndarray

    @property
    def danger(self) -> np.ndarray:
        velocity = np.fmax.reduce(self.indicators.velocity_rms_mm_s, axis=1)
        return self.levels.is_danger(_worst_db(self.power), velocity)

    def columns(self, status: np.ndarray) -> dict[str, np.ndarray]:
        anomalous, rise_db = status == Status.ANOMALOUS.value, _worst_db(self.power)
        severity, change = np.full((2, len(status)), "", object)
        if anomalous.any():
            severity[anomalous] = np.where(self.danger, Severity.DANGER.value, Severity.WARNING.value)[anomalous]
            rows = anomalous & self.by_vibration
            if rows.any():
                change[rows] = self.levels.change(rise_db, _worst_db(self.bands), self.health_index)[rows]
        rise_db = np.where(screened(status), np.nan, rise_db)
        return self.indicators.columns() | {"severity": severity, "rise_db": rise_db, "change": change}


def _worst_db(ratios: np.ndarray) -> np.ndarray:
    """The highest of each row, in dB."""
    return 10 * np.log10(np.fmax.reduce(ratios.reshape(len(ratios), -1), axis=1).astype(float) + 1e-30)


@dataclass(frozen=True, eq=False)
class Levels(Assessor):
    """With no ``baseline``, as in a model that only names faults, every anomalous verdict is a warning."""

    needs: ClassVar = (Screen,)
    sensors: tuple[Input, ...]
    baseline: Baseline | None
    settings: Settings = field(default_factory=Settings)

    @classmethod
    def fit(cls, training: Training, earlier: Judge, previous: Self | None) -> Self:
        sensors, settings = tuple(earlier.inputs.sensors), Settings(danger_mm_s=training.danger_mm_s)
        detection, sample = earlier.find(Detection), training.sample
        if not (detection and sample):
            return cls(sensors, None, settings)
        healthy = sample.learned.where(sample.learned.labels == HEALTHY)
        baseline = Baseline.learn(healthy, detection.spectra, settings)
        if baseline.drift_db:
            logging.getLogger("judder").warning(
                "The baseline is still drifting: a band %s by %.1f dB while it was recorded. Small changes that make "
                "the machine no louder will be taken for running in. Fit again once it has settled.",
                "rose" if baseline.drift_db > 0 else "fell",
                abs(baseline.drift_db),
            )
        return cls(sensors, baseline, settings)

    def update(self, lesson: Lesson, judge: Judge) -> Self:
        if not (lesson.is_healthy and self.baseline):
            return self
        return replace(self, baseline=self.baseline.extended(lesson.windows))

    def with_zone_d(self, danger_mm_s: float) -> Self:
        """With zone D from this velocity."""
        return replace(self, settings=replace(self.settings, danger_mm_s=danger_mm_s))

    def scorer_in(self, judge: Judge) -> Scorer | None:
        others = (assessor.scorer_in(judge) for assessor in judge.without(Levels).assessors)
        return velocity_scorer(judge.inputs, self._indicated[0], filter(None, others), self.settings)

    @cached_property
    def _indicated(self) -> tuple[np.ndarray, np.ndarray]:
        return indicated_channels(self.sensors)

    @cached_property
    def _vibrating(self) -> np.ndarray:
        return ac_coupled(self.sensors)

    @cached_property
    def _healthy(self) -> tuple[np.ndarray, np.ndarray]:
        """The baseline's RMS, which is NaN where it does not count, and its kurtosis."""
        assert self.baseline
        rms, kurtosis = self.baseline.rms.astype(float), self.baseline.kurtosis[:, self._indicated[0]]
        return np.where((rms > 0) & tells_motion(self.sensors), rms, np.nan), np.maximum(kurtosis, 1)

    def assess(self, windows: Windows, output: np.ndarray | None, earlier: Earlier) -> Rises:
        count, baseline = len(windows), self.baseline
        findings, indicators = np.full(count, NOTHING), WindowIndicators.of(windows, *self._indicated, output)
        bands = np.full((count, len(self.sensors), self.settings.bands), np.nan, np.float32)
        if not baseline:
            unknown, never = np.full(count, np.nan), np.zeros(count, bool)
            return Rises(findings, self, indicators, bands[..., 0], bands, unknown, never, unknown)
        groups, scores = baseline.spectra.groups(windows.conditions), earlier[Scores]
        healthy_rms, healthy_kurtosis = self._healthy
        power = np.square(windows.quality.rms / healthy_rms.take(groups, axis=0))
        impacts = np.fmax.reduce(indicators.kurtosis / healthy_kurtosis.take(groups, axis=0), axis=1)
        health_index, by_vibration = scores.score / scores.limit, self._by_vibration(earlier)
        wanted = by_vibration & (health_index > scores.lasting)
        if wanted.any():
            wanted &= _worst_db(power) <= baseline.louder_db
        if wanted.any():
            ratios = band_ratios(windows.where(wanted), baseline.spectra, groups[wanted], self.settings)
            bands[wanted] = np.where(self._vibrating[:, None], ratios, 0)
        return Rises(findings, self, indicators, power, bands, impacts, by_vibration, health_index)

    def _by_vibration(self, earlier: Earlier) -> np.ndarray:
        scores, share = earlier[Scores], float(self._vibrating.all())
        if scores.shares:
            share = sum(scores.shares.get(f"share_{kind}", 0) for kind in AC_COUPLED_KINDS)
        others = np.array([one.findings for one in earlier.values() if one is not scores], bool)
        return np.logical_and(share >= self.settings.vibration_share, ~others.any(axis=0))

    def summary(self, verdicts: WindowVerdicts, decided: Conclusion) -> dict[str, Any]:
        """The severity is of all the windows that can be judged, and the change of those that decided."""
        rises, judged, (finding, rows, columns) = verdicts.of(Rises), verdicts.judged, decided
        row: dict[str, Any] = rises.indicators.pooled(judged)
        anomalous = finding.status == Status.ANOMALOUS
        if anomalous:
            row["severity"] = Severity.WARNING.value
        if not self.baseline or finding.status in SCREENED or not judged.any():
            return row
        row["rise_db"] = float(_worst_db(rises.power[judged].mean(axis=0, keepdims=True))[0])
        if anomalous and self._recording_in_danger(row["rise_db"], row["velocity_rms_mm_s"], rises.impacts[judged]):
            row["severity"] = Severity.DANGER.value
        if finding.reason is Reason.ABOVE_LIMIT and rises.by_vibration[rows].mean() > 0.5:
            bands = rises.bands[rows][np.isfinite(rises.bands[rows, 0, 0])]
            band_db = _worst_db(bands.mean(axis=0, keepdims=True)) if len(bands) else np.full(1, np.nan)
            level_db = _worst_db(rises.power[rows].mean(axis=0, keepdims=True))
            row["change"] = str(self.change(level_db, band_db, columns["score"] / columns["limit"])[0])
        return row

    def _recording_in_danger(self, rise_db: float, velocity_mm_s: float, impacts: np.ndarray) -> bool:
        settings = self.settings
        impulsive = len(impacts) >= settings.fewest_for_impacts and np.median(impacts) >= settings.impacts
        return bool(self.is_danger(rise_db, velocity_mm_s) or (impulsive and rise_db >= settings.impacts_db))

    def is_danger(self, rise_db: Any, velocity_mm_s: Any) -> Any:
        """Of numbers or arrays. A machine that was learned in zone D is in no new danger there until it is louder."""
        louder = rise_db > (self.baseline.louder_db if self.baseline else np.inf)
        return (rise_db >= self.settings.danger_db) | ((velocity_mm_s > self.settings.danger_mm_s) & louder)

    def change(self, rise_db: np.ndarray, band_db: np.ndarray, health_index: np.ndarray | float) -> np.ndarray:
        """How the vibration differs. A band that was not measured counts as louder."""
        baseline, settings = self.baseline, self.settings
        assert baseline
        louder = ~((rise_db <= baseline.louder_db) & (band_db <= settings.band_louder_db))
        small = (rise_db >= settings.running_in_db) & (health_index <= settings.running_in_index)
        return np.select(
            [louder, rise_db < settings.quieter_db, small & bool(baseline.drift_db)],
            [Change.LOUDER.value, Change.QUIETER.value, Change.RUNNING_IN.value],
            Change.SHIFTED.value,
        )
