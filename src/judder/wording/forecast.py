"""Forecasts in words. They lead with the date to act by, and are the same for every reader."""

import pandas as pd

from judder.messages import Reader
from judder.prognosis.forecast import Forecast
from judder.prognosis.time_left import Grounds
from judder.wording.prognosis import duration
from judder.wording.quantities import number

_WHOLE_DAYS_FROM_HOURS = 72


def forecast_text(forecast: Forecast, reader: Reader) -> str:
    return dated_forecast(forecast, None)


def dated_forecast(forecast: Forecast, now: pd.Timestamp | None) -> str:
    """In full. Given the time ``now``, it says so if the date to act by has passed."""
    if forecast.until:
        return f"{brief_forecast(forecast, now)}. That rests on {forecast.basis}."
    if forecast.grounds.in_danger:
        return "Act now: it has reached the danger level. With no past failure to go by, the time left is not known."
    return f"No forecast: {forecast.basis}."


def brief_forecast(forecast: Forecast, now: pd.Timestamp | None = None) -> str:
    """One line with no full stop; empty if there is no time to count down."""
    if not forecast.until:
        return ""
    if forecast.grounds.in_danger:
        action = "Act now"
    elif now is not None and forecast.act_by < now:
        action = f"Action was due by {act_by(forecast)}"
    else:
        action = f"Act by {act_by(forecast)}"
    verb = "was" if now is not None and forecast.expected_at < now else "is"
    return f"{action}: {forecast.until} {verb} expected around {expected(forecast)}"


def act_by(forecast: Forecast) -> str:
    return _date(forecast.act_by, forecast.hours_left_low, zone=True)


def expected(forecast: Forecast) -> str:
    """The likeliest date, with the interval."""
    first, last = (
        _date(forecast.earliest_at, forecast.hours_left_low),
        _date(forecast.latest_at, forecast.hours_left_high),
    )
    return f"{_date(forecast.expected_at, forecast.hours_left)} (90 % interval: {first} to {last})"


def grounds_text(grounds: Grounds, reader: Reader) -> str:
    rise = f"a rise of {number(round(grounds.rise, 1))} {grounds.gauge.unit}" if grounds.gauge else ""
    if grounds.gauge and grounds.gauge.joint:
        rise = f"a rise of {grounds.rise:.0f} % in the friction of joint {grounds.gauge.joint}"
    if grounds.span_hours is not None:
        span = duration(grounds.span_hours)
        if grounds.is_early:
            return f"{rise} within {span}, for which there is no alarm"
        return f"{rise} within {span}" if rise else f"a change that has lasted {span}, with no level to follow"
    if grounds.failures:
        text = f"its age, {grounds.failures} past {'failure' if grounds.failures == 1 else 'failures'}"
        if grounds.survivors:
            text += f" and {grounds.survivors} other past {'life' if grounds.survivors == 1 else 'lives'}"
        return f"{rise}, {text}" if rise else text
    if grounds.in_danger:
        return "it is at the danger level already"
    return "no alarm lasts, no level is rising, and no past life has ended in a failure"


def _date(time: pd.Timestamp, hours_ahead: float, *, zone: bool = False) -> str:
    """One that is days ahead has no time of day."""
    if hours_ahead >= _WHOLE_DAYS_FROM_HOURS:
        return f"{time:%Y-%m-%d}"
    return f"{time:%Y-%m-%d %H:%M %Z}".strip() if zone else f"{time:%Y-%m-%d %H:%M}"
