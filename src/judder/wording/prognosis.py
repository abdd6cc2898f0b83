"""Trends and forecasts in words. They are the same for every reader."""

import math

import pandas as pd

from judder.messages import Reader
from judder.prognosis.forecast import Forecast, Grounds
from judder.prognosis.state import State
from judder.prognosis.trend import Beginning, Trend

DRIFTED = "The score has drifted past the limit, but the machine is no louder. That raises no alarm."
_UNITS = (("day", 24, 72), ("hour", 1, 1), ("minute", 1 / 60, 1 / 60), ("second", 1 / 3600, -math.inf))
"""The name of each, its length in hours, and the fewest hours that it is used for."""


def duration(hours: float) -> str:
    """In the unit that reads best."""
    name, count = next((name, hours / size) for name, size, least in _UNITS if hours >= least)
    text = f"{count:,.0f}" if count >= 9.95 else f"{count:.2g}"
    return f"{text} {name}" if text == "1" else f"{text} {name}s"


def trend_text(trend: Trend, reader: Reader) -> str:
    if trend.onset is None:
        return _without_alarm(trend)
    calm = trend.calm_points
    if len(calm):
        latest = "The latest verdict gives" if len(calm) == 1 else f"The latest {len(calm):,} verdicts give"
        level = "danger" if trend.state == State.DANGER else "alarm"
        return f"{trend.beginning} {latest} no cause for alarm, but the {level} has not cleared yet."
    text = f"{trend.beginning} {_growth(trend)}"
    return f"{text} It is at the danger level." if trend.state == State.DANGER else text


def beginning_text(beginning: Beginning, reader: Reader) -> str:
    onset = _when(beginning.onset)
    if beginning.earliest_onset is not None:
        when = f"between {_when(beginning.earliest_onset)} and {onset}"
    else:
        when = f"on or before {onset}" if beginning.at_first_verdict else f"on {onset}"
    text = f"A lasting change began {when}."
    if beginning.alarm != beginning.onset:
        text += f" It passed the limit on {_when(beginning.alarm)}."
    return text


def forecast_text(forecast: Forecast, reader: Reader) -> str:
    if not forecast.until:
        return f"No forecast: {forecast.basis}."
    if forecast.grounds.in_danger:
        return "It has reached the danger level. With no past failure to go by, the time left is not known."
    low, middle, high = map(duration, (forecast.hours_left_low, forecast.hours_left, forecast.hours_left_high))
    return f"About {middle} until {forecast.until} (90 % interval: {low} to {high}), from {forecast.basis}."


def grounds_text(grounds: Grounds, reader: Reader) -> str:
    if grounds.in_danger:
        return "its latest verdicts"
    if grounds.span_hours is not None:
        return f"a rise of {grounds.rise_db:.1f} dB in the last {duration(grounds.span_hours)}"
    if not grounds.failures:
        return "no past life has ended in a failure, and the vibration has no upward trend to extend"
    text = f"its age, {grounds.failures} past {'failure' if grounds.failures == 1 else 'failures'}"
    if grounds.survivors:
        text += f" and {grounds.survivors} other past {'life' if grounds.survivors == 1 else 'lives'}"
    return text if grounds.rise_db is None else f"a rise of {grounds.rise_db:.0f} dB, {text}"


def outlook_text(trend: Trend, forecast: Forecast | None) -> str:
    """A trend together with its forecast."""
    if forecast is None:
        return trend.summary
    # The forecast also draws on the verdicts before the onset, so it may see a rise where the trend cannot.
    is_unsure = trend.onset is not None and trend.slope_per_day is None and trend.calm_points.empty
    return f"{trend.beginning if is_unsure else trend.summary} {forecast.summary}"


def _without_alarm(trend: Trend) -> str:
    if trend.state == State.UNCONFIRMED:
        return "The latest verdict is anomalous, but it is too early to tell whether that lasts."
    if trend.points["drift"].tail(1).any():
        return DRIFTED
    if trend.points["lasting"].any():
        return "No lasting change now, though there was one earlier."
    return "No lasting change."


def _growth(trend: Trend) -> str:
    if trend.recent_hours is None or trend.slope_per_day is None:
        return "The verdicts since are too few to tell whether it grows."
    if trend.doubling_hours:
        how = f"doubled every {duration(trend.doubling_hours)}"
    else:
        how = "fallen" if trend.slope_per_day < 0 else "held steady"
    return f"Over the last {duration(trend.recent_hours)} the health index has {how}."


def _when(time: pd.Timestamp | None) -> str:
    return f"{time:%Y-%m-%d at %H:%M %Z}".strip()
