"""The healthy behaviour of a machine's readings, and how new ones stand against it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from judder.assessors.judge import Assessor, Judge
from judder.assessors.readings.regimes import Regime
from judder.assessors.readings.series import held, outdated, trailing_mean
from judder.assessors.readings.settings import Settings
from judder.assessors.readings.spreads import Spreads
from judder.assessors.readings.stops import is_stopped
from judder.data.labels import HEALTHY
from judder.data.readings.kinds import JUDGED, Kind
from judder.data.units import DB_PER_NEPER, quantity
from judder.errors import InputError


@dataclass(frozen=True)
class Watched:
    """One channel of a model of readings, in its own unit."""

    name: str
    unit: str | None
    kind: str
    hold_s: float
    """An empty cell takes the last value for so long."""
    stopped_below: float
    """NaN if it does not show a stop."""
    floor: float
    """Vibration is taken to be at least this, so that it has a logarithm."""
    most_repeats: int
    """It is stuck once it has had the same value for more readings than this."""
    lowest: float = -np.inf
    highest: float = np.inf
    """The user's fixed limits."""
    taught_low: float = 0.0
    taught_high: float = 0.0
    """Residuals between these were taught as harmless, and count as 0."""
    shift: float = 0.0
    """How far a new part's usual level lies from the learned one, on the scale of a comparison."""


class Comparison(NamedTuple):
    """Arrays shaped ``(channels, n)``, with vibration in natural logarithms."""

    values: np.ndarray
    """In the channels' own units, with empty cells filled."""
    stopped: np.ndarray
    """Shaped ``(n,)``."""
    expected: np.ndarray
    residuals: np.ndarray
    scale: np.ndarray
    danger: np.ndarray
    """The residual at which vibration is at the danger level."""
    trifle: np.ndarray
    """A change that is too small to matter, however steady the channel is."""
    drift: np.ndarray
    """What time may harmlessly have added to the residual."""
    is_comparable: np.ndarray
    """False for a channel that is not judged, and where it or what predicts it has no value of this regime."""

    def half_width(self, standard: np.ndarray) -> np.ndarray:
        """Of a band, from each channel's in units of its scale."""
        return np.hypot(standard[:, None] * self.scale, self.trifle) + self.drift


class Band(NamedTuple):
    """Each channel's mean residual over a span of readings, and how far that usually lies from 0."""

    span: int
    mean: np.ndarray
    half_width: np.ndarray
    ratio: np.ndarray
    """Above 1 is outside the band."""


@dataclass(frozen=True, eq=False)
class Readings(Assessor):
    """The only assessor of its judge. It takes rows of a table, and no windows."""

    learns_health: ClassVar[bool] = True

    channels: tuple[Watched, ...]
    regimes: tuple[Regime, ...]
    spreads: Spreads
    false_alarm_rate: float
    learned_s: tuple[float, float]
    """When the baseline began and ended, in seconds since 1970; NaN if it had no dates."""
    zones: tuple[float, ...] = ()
    """The boundaries of the machine's class in mm/s, if it was stated."""
    settings: Settings = Settings()  # noqa: RUF009 - it is frozen

    @property
    def bad_share(self) -> float:
        return self.settings.bad_share

    def check_update(self, labels: set[str], judge: Judge) -> None:
        if labels != {HEALTHY}:
            raise InputError("A model of readings names the channel that changed, and cannot be taught a fault's name.")

    def of_kind(self, *kinds: Kind) -> np.ndarray:
        """Which channels are of these kinds."""
        return np.array([channel.kind in kinds for channel in self.channels])

    def each(self, field: str) -> np.ndarray:
        """A field of every channel."""
        return np.array([getattr(channel, field) for channel in self.channels])

    @cached_property
    def share_of_each(self) -> float:
        """The false-alarm rate, shared out among the channels and the spans."""
        return self.false_alarm_rate / max(self.of_kind(*JUDGED).sum(), 1) / len(self.settings.spans)

    @cached_property
    def half_widths(self) -> np.ndarray:
        """Of the usual bands, in units of each channel's scale, shaped ``(spans, channels)``."""
        return self.spreads.half_widths(self.share_of_each)

    @cached_property
    def drift_degrees(self) -> np.ndarray:
        """The full drift of a temperature, in the unit of each channel."""
        per_kelvin = [1.8 if quantity(channel.unit) == "fahrenheit" else 1.0 for channel in self.channels]
        return self.settings.drift_kelvin * np.array(per_kelvin)

    def in_own_unit(self, compared: np.ndarray, channel: int) -> np.ndarray:
        """The way back from a comparison's scale."""
        return np.exp(compared) if self.channels[channel].kind == Kind.VIBRATION else compared

    def compare(self, values: np.ndarray, times_s: np.ndarray, epoch_s: np.ndarray) -> Comparison:
        """Each reading against what its regime and the other channels predict."""
        given, values = values, held(values, times_s, self.each("hold_s"))
        shifts = self.each("shift")[:, None]
        scaled, is_empty = on_scale(values, self.channels) - shifts, np.isnan(values)
        expected, scale, danger, drift = np.empty((4, *values.shape))
        is_comparable = self.of_kind(*JUDGED)[:, None] & ~is_empty
        left, states, settings = np.ones(values.shape[1], bool), np.zeros(values.shape[1]), self.settings
        # With no value to tell the regime by, a reading is held against the loudest.
        loudest_first = sorted(self.regimes, key=lambda one: -one.centre[self.of_kind(Kind.VIBRATION)].sum())
        for number, regime in enumerate(loudest_first):
            rows = np.flatnonzero(left & regime.holds(scaled))
            left[rows], states[rows] = False, number
            expected[:, rows], scale[:, rows] = regime.expected(scaled[:, rows]), regime.scale[:, None]
            loud = np.maximum(settings.danger_db / DB_PER_NEPER, regime.loudest + np.log(settings.danger_margin))
            danger[:, rows] = np.where(self.of_kind(Kind.VIBRATION), loud, np.inf)[:, None]
            drift[:, rows] = self._full_drift(regime)[:, None]
            if is_empty.any():
                is_comparable[:, rows] &= ~(regime.needs() @ is_empty[:, rows])
        stopped = is_stopped(values, self.each("stopped_below"))
        if np.isnan(given).any():
            is_comparable &= ~outdated(given, np.where(stopped, -1, states))
        allowed = settings.trifle_share * drift, self._drifted(epoch_s) * drift
        return Comparison(values, stopped, expected + shifts, scaled - expected, scale, danger, *allowed, is_comparable)

    def untaught(self, compared: Comparison) -> np.ndarray:
        """How far each residual lies beyond those that were taught as harmless."""
        low, high = self.each("taught_low")[:, None], self.each("taught_high")[:, None]
        return compared.residuals - np.clip(compared.residuals, low, high)

    def bands(self, compared: Comparison, among: np.ndarray) -> Iterator[Band]:
        """For each span, shortest first. The means are taken over the readings ``among``, so they skip a stop."""
        widths, counts = self.half_widths, compared.is_comparable & among
        standard = np.where(counts, self.untaught(compared) / compared.scale, 0)
        # One wild reading must not carry the long means outside their bands.
        single = compared.half_width(widths[0]) / compared.scale
        bounded = np.clip(standard, -single, single)[:, among]
        recent = None
        for span, width in zip(self.settings.spans, widths, strict=True):
            mean, half_width = standard, compared.half_width(width) / compared.scale
            if span > 1:
                mean = np.zeros_like(standard)
                mean[:, among] = trailing_mean(bounded, span)
            size = np.abs(mean)
            if recent is not None:
                # A change that is over stays in a long mean for a while, so the shorter one must still show it.
                size = np.clip(recent * np.sign(mean), 0, size)
            elif span > 1:
                recent = mean
            yield Band(span, mean * compared.scale, half_width * compared.scale, counts * size / half_width)

    def _full_drift(self, regime: Regime) -> np.ndarray:
        settings = self.settings
        follows_weather = (regime.weights[:, self.of_kind(Kind.AMBIENT)] != 0).any(axis=1)
        return np.select(
            [self.of_kind(Kind.VIBRATION), self.of_kind(Kind.TEMPERATURE) & ~follows_weather],
            [settings.drift_db / DB_PER_NEPER, self.drift_degrees],
            settings.drift_share * np.abs(regime.centre),
        )

    def _drifted(self, epoch_s: np.ndarray) -> np.ndarray:
        """The share of the full drift, which grows as a random walk does. With no dates, it is all of it."""
        first_s, last_s = self.learned_s
        away_s = np.maximum(np.maximum(first_s - epoch_s, epoch_s - last_s), 0)
        return np.sqrt(np.fmin(away_s / self.settings.season_s, 1))


def on_scale(values: np.ndarray, channels: tuple[Watched, ...]) -> np.ndarray:
    """With vibration as its natural logarithm, since it changes by factors."""
    scaled = values.copy()
    for row, channel in enumerate(channels):
        if channel.kind == Kind.VIBRATION:
            scaled[row] = np.log(np.maximum(values[row], channel.floor))
    return scaled
