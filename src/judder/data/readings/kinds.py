"""What each channel of a table of readings measures, which decides how it is judged."""

from enum import StrEnum, auto

import numpy as np

from judder.data.channels import Channel, words
from judder.data.readers.base import Values
from judder.data.roles import own_role
from judder.data.units import conversion_factor, kind_in_name, quantity


class Kind(StrEnum):
    """The model file holds these values."""

    VIBRATION = auto()
    TEMPERATURE = auto()
    CURRENT = auto()
    OTHER = auto()
    # Conditions predict the others.
    SPEED = auto()
    LOAD = auto()
    AMBIENT = auto()
    # Not judged.
    COUNTER = auto()
    BATTERY = auto()
    CONSTANT = auto()
    IGNORED = auto()


JUDGED = (Kind.VIBRATION, Kind.TEMPERATURE, Kind.CURRENT, Kind.OTHER)
CONDITIONS = (Kind.SPEED, Kind.LOAD, Kind.AMBIENT)

_BATTERY = {"battery", "batt", "bat", "vbat", "rssi", "snr", "lqi"}
_COUNTER = {"counter", "count", "uptime", "runtime", "hours", "seq", "sequence", "index", "id", "unnamed"}
_CALENDAR = {"year", "month", "day", "hour", "minute", "second"}
_AMBIENT = {"ambient", "outdoor", "outside", "room"}
_SHAPE = {"kurtosis", "crest", "skewness", "skew", "frequency", "freq", "phase"}
_LEVEL = {"rms", "peak", "pk", "vrms", "arms", "grms", "velocity", "vel"}
_AXIS = {
    "x",
    "y",
    "z",
    "a",
    "v",
    "g",
    "mg",
    "axis",
    "axial",
    "radial",
    "horizontal",
    "vertical",
    "overall",
    "de",
    "nde",
}
_FEWEST_COUNTS, _MOST_RESETS = 10, 0.02


def kind_of(channel: Channel, values: Values) -> Kind:
    """From its unit, its name and its values, of which some may be NaN."""
    known, named = values[np.isfinite(values)], set(words(channel.name))
    measured, in_name = quantity(channel.unit), kind_in_name(channel.name)
    if named & _BATTERY:
        return Kind.BATTERY
    if not len(known) or known.min() == known.max():
        return Kind.CONSTANT
    if measured in ("celsius", "fahrenheit", "kelvin") or (not measured and in_name == "temperature"):
        return Kind.AMBIENT if named & _AMBIENT else Kind.TEMPERATURE
    if _is_vibration(channel, named) and known.min() >= 0:
        return Kind.VIBRATION
    if own_role(channel) == "speed" or measured == "speed" or named & {"speed", "rpm"}:
        return Kind.SPEED
    if own_role(channel) == "load":
        return Kind.LOAD
    if measured == "current" or (not measured and (in_name == "current" or "power" in named)):
        return Kind.CURRENT
    if named & _COUNTER or channel.name.casefold() in _CALENDAR or _only_rises(known):
        return Kind.COUNTER
    return Kind.AMBIENT if named & _AMBIENT else Kind.OTHER


def to_mm_s(channel: Channel) -> float | None:
    """The factor to mm/s of an RMS velocity, to which the zones of ISO 20816 apply."""
    return None if {"peak", "pk", "pp"} & set(words(channel.name)) else conversion_factor(channel.unit, "mm/s")


def _is_vibration(channel: Channel, named: set[str]) -> bool:
    if named & (_SHAPE | {"speed", "flow"}):
        return False
    measured = quantity(channel.unit)
    if measured == "acceleration" or (measured == "velocity" and conversion_factor(channel.unit, "m/s") != 1):
        return True
    if kind_in_name(channel.name) == "vibration":
        return True
    return measured in (None, "velocity") and bool(named & _LEVEL) and named <= _LEVEL | _AXIS


def _only_rises(values: Values) -> bool:
    steps = np.diff(values)
    rises = np.count_nonzero(steps > 0)
    return bool(rises >= _FEWEST_COUNTS and np.count_nonzero(steps < 0) <= _MOST_RESETS * rises)
