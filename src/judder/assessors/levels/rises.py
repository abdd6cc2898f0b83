"""Each window's indicators, and how they stand over the baseline of its operating condition."""

from dataclasses import dataclass

import numpy as np

from judder.assessors.assessment import Assessment, screened
from judder.assessors.levels.indicators import WindowIndicators
from judder.assessors.levels.rating import Level, Rating, worst_db
from judder.verdicts.status import Severity, Status


@dataclass(frozen=True, eq=False)
class Rises(Assessment):
    rating: Rating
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

    def level(self, rows: np.ndarray | slice) -> Level:
        """Of these windows together."""
        settings, impacts = self.rating.settings, self.impacts[rows]
        count = len(impacts)
        impulsive = count >= settings.fewest_for_impacts and 2 * np.count_nonzero(impacts >= settings.impacts) > count
        rise_db = float(worst_db(self.power[rows].sum(axis=0)[None] / count)[0])
        return Level(rise_db, self.indicators.velocity_mm_s(rows), bool(impulsive))

    def columns(self, status: np.ndarray) -> dict[str, np.ndarray]:
        anomalous, rise_db = status == Status.ANOMALOUS.value, worst_db(self.power)
        indicators = self.indicators.columns()
        severity, change = np.full((2, len(status)), "", object)
        if anomalous.any():
            danger = self.rating.is_danger(rise_db, indicators["velocity_rms_mm_s"])
            severity[anomalous] = np.where(danger, Severity.DANGER.value, Severity.WARNING.value)[anomalous]
            rows = anomalous & self.by_vibration
            if rows.any():
                change[rows] = self.rating.change(rise_db, worst_db(self.bands), self.health_index)[rows]
        rise_db = np.where(screened(status), np.nan, rise_db)
        return indicators | {"severity": severity, "rise_db": rise_db, "change": change}
