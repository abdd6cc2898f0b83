"""Learning a machine's readings from healthy ones."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from judder.assessors.readings.assessor import Readings, Watched, on_scale
from judder.assessors.readings.regimes import Regime, find_regimes
from judder.assessors.readings.series import held, outdated, repeats, run_count
from judder.assessors.readings.settings import Settings
from judder.assessors.readings.spreads import Spreads
from judder.assessors.readings.stops import is_stopped, learn_stops
from judder.data import Channel
from judder.data.readings.kinds import CONDITIONS, JUDGED, Kind
from judder.data.units import DB_PER_NEPER
from judder.errors import InputError

FEWEST_READINGS = 50
_HOLD_STEPS, _STUCK_TIMES, _FEWEST_STUCK = 10, 5, 30
_log = logging.getLogger("judder")


class Baseline(NamedTuple):
    """Healthy readings, of one table after another. ``values`` is shaped ``(channels, n)``."""

    values: np.ndarray
    times_s: np.ndarray
    epoch_s: np.ndarray


def learn_readings(
    baseline: Baseline, channels: Sequence[Channel], kinds: list[Kind], rate: float, settings: Settings
) -> Readings:
    """``kinds`` are the channels' own. One that is constant while the machine runs becomes a constant."""
    hold_s = np.array([_hold_s(baseline.times_s[np.isfinite(own)]) for own in baseline.values])
    values = held(baseline.values, baseline.times_s, hold_s)
    stopped_below = learn_stops(values, kinds)
    running = ~is_stopped(values, stopped_below)
    _tell_stops(running)
    watched = tuple(
        _watched(channel, kinds[row], baseline.values[row, running], hold_s[row], stopped_below[row])
        for row, channel in enumerate(channels)
    )
    kinds = [Kind(channel.kind) for channel in watched]
    used = np.isin(kinds, JUDGED + CONDITIONS)
    if not np.isin(kinds, JUDGED).any():
        raise InputError("These readings have no channel to judge: each is a counter, a constant or a condition.")
    scaled = np.where(used[:, None], on_scale(values, watched), 0)
    is_whole = np.isfinite(scaled).all(axis=0) & ~outdated(baseline.values[used], running).any(axis=0)
    # As the machine stops, some channels show that while others still hold a value of running.
    if np.isnan(baseline.values[used]).any():
        falling = (np.abs(values) < stopped_below[:, None]).any(axis=0)
        is_whole &= ~(falling & np.isnan(baseline.values[used]).any(axis=0))
    scaled = scaled[:, running & is_whole]
    require_enough(scaled.shape[1])
    regimes, residuals = _regimes(scaled, kinds)
    # The median of a fault's readings would still be the healthy level, but their spread would hide the next fault.
    vibration = np.array(kinds) == Kind.VIBRATION
    over = residuals[vibration] - np.quantile(residuals[vibration], 0.75, axis=1, keepdims=True)
    loud = (over >= settings.danger_db / DB_PER_NEPER).any(axis=0)
    if loud.any():
        _log.warning("Left out, as at the danger level over the others: %d of %d readings.", loud.sum(), len(loud))
        regimes, _ = _regimes(scaled[:, ~loud], kinds)
        scaled = scaled[:, ~loud]
    standard = np.empty_like(scaled)
    for regime in regimes:
        rows = regime.holds(scaled)
        standard[:, rows] = (scaled[:, rows] - regime.expected(scaled[:, rows])) / regime.scale[:, None]
    learned_s = float(baseline.epoch_s.min()), float(baseline.epoch_s.max())
    return Readings(watched, regimes, Spreads.learn(standard, settings.spans), rate, learned_s, settings=settings)


def require_enough(count: int) -> None:
    if count < FEWEST_READINGS:
        raise InputError(
            f"There are {count} readings of the running machine with a value in every channel, and at least "
            f"{FEWEST_READINGS} are needed. Log for longer, or leave out the channels that are mostly empty."
        )


def _regimes(scaled: np.ndarray, kinds: list[Kind]) -> tuple[tuple[Regime, ...], np.ndarray]:
    """The regimes, and what they leave of each reading."""
    regimes, residuals = [], np.empty_like(scaled)
    # Rounding to the last digit is noise too, even where a channel never changed.
    least_scale = np.array([_resolution(own) for own in scaled]) / np.sqrt(12)
    for above, up_to, rows in find_regimes(scaled, kinds):
        regime = Regime.learn(scaled[:, rows], kinds, above, up_to)
        regimes.append(replace(regime, scale=np.maximum(regime.scale, least_scale)))
        residuals[:, rows] = scaled[:, rows] - regime.expected(scaled[:, rows])
    return tuple(regimes), residuals


def _resolution(values: np.ndarray) -> float:
    steps = np.diff(np.unique(values))
    return float(np.median(steps)) if len(steps) else 1.0


def _hold_s(times_s: np.ndarray) -> float:
    """A historian stores a value only when it changes, so some channels are often silent for long."""
    steps = np.abs(np.diff(times_s))
    return float(max(_HOLD_STEPS * np.median(steps), 3 * np.quantile(steps, 0.95))) if len(steps) else 0.0


def _watched(channel: Channel, kind: Kind, running: np.ndarray, hold_s: float, stopped_below: float) -> Watched:
    known = running[np.isfinite(running)]
    is_constant = not len(known) or not np.ptp(known)
    if is_constant and (kind in JUDGED or not len(known)):
        kind = Kind.CONSTANT
    floor = float(np.median(known[known > 0])) / 1000 if kind == Kind.VIBRATION else 0.0
    most_repeats = max(_FEWEST_STUCK, _STUCK_TIMES * int(repeats(known).max(initial=0)))
    return Watched(channel.name, channel.unit, kind.value, float(hold_s), float(stopped_below), floor, most_repeats)


def _tell_stops(running: np.ndarray) -> None:
    if running.all():
        return
    _log.info("The machine stands still in %.0f %% of the readings.", 100 * np.mean(~running))
    if run_count(running) == 1 and running.mean() < 0.5:
        _log.warning(
            "Only one stretch of the readings is loud, and it is learned as the healthy machine running. If the "
            "machine ran all the time, that stretch is a fault: leave it out."
        )
