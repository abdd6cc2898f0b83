"""Units as files spell them.

A spelling is looked up exactly first, so that mHz and MHz, or nm and Nm, stay apart. Failing that, case is ignored, as
in RPM or Sec. A spelling that could then be two units, such as mhz, converts to neither.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from judder.data.channels import Channel, words

SensorKind = Literal["vibration", "current", "temperature", "acoustic", "other"]
AC_COUPLED_KINDS = ("vibration", "acoustic")
"""Their level follows the machine's motion, and their mean is a mere offset."""

SAME_DEGREES = 5.0
"""Temperatures this close count as the same, since the room's moves by as much."""
STANDARD_GRAVITY = 9.80665
DB_PER_NEPER = 20 / math.log(10)
"""Readings of vibration are compared as their natural logarithm, whose unit is the neper."""

# Per quantity: the size of each unit, and its spellings after _plain(). Capitals matter only between two units.
_QUANTITIES: dict[str, dict[float, str]] = {
    "acceleration": {
        1: "m/s2 m/s/s ms-2 m/sec2 mps2 ms2 m/ss",
        1e-2: "cm/s2 gal",
        1e-3: "mm/s2 mm/s/s mms-2 mm/sec2",
        0.0254: "in/s2 in/sec2",
        0.3048: "ft/s2",
        STANDARD_GRAVITY: "g gs g's gn",
        STANDARD_GRAVITY * 1e-3: "mg",
        STANDARD_GRAVITY * 1e-6: "ug",
    },
    "velocity": {1: "m/s ms-1 m/sec", 1e-3: "mm/s mms-1 mm/sec", 1e-6: "um/s", 0.0254: "in/s ips in/sec"},
    "length": {1: "m", 1e-2: "cm", 1e-3: "mm", 1e-6: "um micron microns", 1e-9: "nm"}
    | {0.0254: "in inch", 2.54e-5: "mil mils"},
    "voltage": {1: "v volt volts", 1e-3: "mV mv millivolt millivolts", 1e-6: "uv", 1e6: "MV"},
    "current": {1: "a amp amps ampere amperes", 1e-3: "mA ma", 1e6: "MA"},
    "conductance": {1e-3: "mS"},
    "pressure": {1: "pa pascal pascals", 1e-3: "mPa", 1e6: "MPa Mpa MPA"},
    "force": {1: "n newton newtons", 1e-3: "mN", 1e3: "kn", 1e6: "MN", STANDARD_GRAVITY: "kgf", 4.4482216152605: "lbf"},
    "torque": {1: "Nm NM", 1e3: "knm"},
    "angle": {1: "turn turns rev revs", 1 / 360: "deg ° degree degrees", 1 / math.tau: "rad radian radians"},
    "speed": {1: "rpm 1/min r/min rev/min u/min min-1 转/分", 60: "rps rev/s", 60 / math.tau: "rad/s"}
    | {1 / 6: "deg/s °/s dps", 1 / 6000: "mdps"},
    # Temperature scales differ by an offset, so no factor turns one into another.
    "celsius": {1: "°c degc c celsius oc"},
    "fahrenheit": {1: "°f degf fahrenheit"},
    "kelvin": {1: "k kelvin"},
    "time": {
        1: "s sec secs second seconds sek 秒 초 с сек",
        1e-3: "ms MS Ms msec msecs millis millisecond milliseconds 毫秒 ミリ秒 мс",
        1e-6: "us usec usecs micros microsecond microseconds 微秒 マイクロ秒 мкс",
        1e-9: "ns nsec nsecs nanosec nanos nanosecond nanoseconds",
        60: "min minute minutes",
        3600: "h hour hours",
        86400: "day days",
    },
    "frequency": {
        1: "hz s/s sa/s sps samples/s 1/s hertz",
        1e-3: "mHz mS/s mSa/s",
        1e3: "khz ks/s ksa/s ksps",
        1e6: "MHz Mhz MHZ MS/s Ms/s MS/S MSa/s Msa/s MSA/S",
    },
}
_UNITS = {
    spelling: (name, size)
    for name, sizes in _QUANTITIES.items()
    for size, spellings in sizes.items()
    for spelling in spellings.split()
}
# Units too, although nothing here converts them.
_OTHER_UNITS = (
    "% %rh ‰ ppm w kw mw hp va kva var wh kwh j kj kv ka ua ohm ω bar mbar hpa kpa psi t mt ut gauss kg lb l ml m3 km "
    "db dba dbm ue uε strain ustrain microstrain ncm nmm mnm lbfin lbfft lux lx arcsec arcmin mrad urad mdeg "
    "count counts cnt lsb digit digits bit bits adc inc pulse pulses tick ticks step steps eu au pu fs grms gpk"
)
_BRACKETED = re.compile(r"(.*?\S)[\s_]*(?:[(（]([^()]{1,16})[)）]|\[([^\[\]]{1,16})\])")
_SUFFIX = re.compile(r"[_ ](g|mg|mps2|ms2|mm|um|deg|rad|rpm|degC|mV|Nm)$")
_KIND_OF_QUANTITY: dict[str, SensorKind] = {
    "acceleration": "vibration",
    "velocity": "vibration",
    "current": "current",
    "pressure": "acoustic",
    "celsius": "temperature",
    "fahrenheit": "temperature",
    "kelvin": "temperature",
}
_WORDS_OF_KIND: dict[SensorKind, str] = {
    "vibration": "vibration vib acceleration accelerometer accel acc",
    "current": "current amps",
    "temperature": "temperature temp thermocouple",
    "acoustic": "acoustic microphone mic sound audio ae",
    "other": "position torque force pressure error gyro humidity",
}


@lru_cache(maxsize=1024)
def _plain(unit: str) -> str:
    spelled = unicodedata.normalize("NFKC", unit).replace("μ", "u").replace("−", "-")
    return re.sub(r"[\s^*·.()\[\]]", "", spelled)


@lru_cache(maxsize=1024)
def _meanings(unit: str) -> set[tuple[str, float]]:
    """The quantity and size of each unit that a spelling may stand for."""
    plain = _plain(unit)
    return {_UNITS[plain]} if plain in _UNITS else {one for s, one in _UNITS.items() if s.lower() == plain.lower()}


def quantity(unit: str | None) -> str | None:
    """What a known unit measures, such as ``"acceleration"`` or ``"time"``."""
    measured = {name for name, _ in _meanings(unit or "")}
    return measured.pop() if len(measured) == 1 else None


def _is_unit(text: str) -> bool:
    """Whether it is a known unit, or a ratio of such as in ``mV/g`` and ``rad/s²``. H is more often horizontal."""
    parts = re.sub(r"(?<=/s)[23]$", "", _plain(text)).split("/")
    known = _meanings(text) or all(_meanings(part) or part.lower() in _OTHER_UNITS.split() for part in parts)
    return bool(known) and text != "H"


def split_unit(heading: str) -> tuple[str, str | None]:
    """``"x (m/s²)"`` gives ``("x", "m/s²")``. A unit after an underscore stays in the name, as do other brackets."""
    heading = heading.strip()
    if match := _BRACKETED.fullmatch(heading[:300]):
        unit = (match[2] or match[3]).strip()
        if unit == "-" or _is_unit(unit):
            return match[1], None if unit == "-" else unit
    suffix = _SUFFIX.search(heading)
    return heading, suffix[1] if suffix else None


def split_units(headings: Sequence[str]) -> tuple[list[str], list[str | None]]:
    """Names and units of a table's columns. Brackets that alone tell two columns apart stay in the name."""
    pairs = [split_unit(heading) for heading in headings]
    spellings = Counter(name for name, _ in set(pairs))
    names = [name if spellings[name] == 1 else full.strip() for (name, _), full in zip(pairs, headings, strict=True)]
    return names, [unit for _, unit in pairs]


def conversion_factor(unit: str | None, to: str | None) -> float | None:
    """What to multiply values in ``unit`` by to have them in ``to``; None when no factor does that.

    A unit that is not known converts only to itself, in any case that keeps milli apart from mega.
    """
    match [*_meanings(unit or "")], [*_meanings(to or "")]:
        case [(measured, size)], [(wanted, wanted_size)]:
            return size / wanted_size if measured == wanted else None
        case [], []:
            source, target = _plain(unit or ""), _plain(to or "")
            milli_and_mega = {source[:1], target[:1]} == {"m", "M"} and source[1:] == target[1:] != source[1:].lower()
            return 1.0 if source.casefold() == target.casefold() and not milli_and_mega else None
    return 1.0 if _plain(unit or "") == _plain(to or "") else None


def seconds_per(unit: str | None) -> float | None:
    """The seconds in a unit that is known to be one of time, where case cannot matter: loggers write mS for ms."""
    return conversion_factor(_plain(unit or "").lower(), "s")


def sensor_kind(channel: Channel) -> SensorKind:
    """The kind of sensor, from the unit, else from plain words in the name. Vibration when nothing is known."""
    measured = quantity(channel.unit)
    # Megapascals are hydraulic pressure, not sound.
    if measured in _KIND_OF_QUANTITY and conversion_factor(channel.unit, "MPa") != 1:
        return _KIND_OF_QUANTITY[measured]
    # Any sensor may give volts, so they say nothing.
    if measured not in (None, "voltage"):
        return "other"
    return kind_in_name(channel.name) or "vibration"


def kind_in_name(name: str) -> SensorKind | None:
    """The kind of sensor that plain words in a channel's name tell, if any do."""
    in_name = set(words(name))
    return next((kind for kind, known in _WORDS_OF_KIND.items() if in_name & set(known.split())), None)


def kind_given_by(unit: str) -> SensorKind | None:
    """The kind of sensor that a user means by giving this unit; None if it is not for vibration, current or sound."""
    if quantity(unit) in ("length", "voltage"):
        return "vibration"
    kind = sensor_kind(Channel("", unit)) if quantity(unit) else None
    return kind if kind in ("vibration", "current", "acoustic") else None
