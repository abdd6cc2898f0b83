"""Date stamps and times of day in text, as seconds since 1970."""

import contextlib
import re
import warnings
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa

from judder.data.readers.base import Values

# Spreadsheets show a fine stamp as minutes and seconds only: 17:32.5.
_STAMP = (
    r"^\s*(?:(?P<date>\S.{4,28}?)(?:T|,?\s+|_))??(?P<a>\d{1,2}):(?P<b>\d{1,2})(?::(?P<c>\d{1,2}))?"
    r"(?:[.,:](?P<fraction>\d+))?\s*(?P<half>[AaPp][Mm])?\s*(?:Z|UTC|[-+]\d\d:?\d\d)?\s*$"
)
_IS_STAMP = re.compile(_STAMP)
_DAY_OR_MONTH_FIRST = re.compile(r"(0?[1-9]|1[0-2])[-/](?!\1\b)(0?[1-9]|1[0-2])[-/]\d+")


def is_stamp(text: str) -> bool:
    match = _IS_STAMP.match(text) if len(text) < 80 else None
    return match is not None and (not match["date"] or any(map(str.isdigit, match["date"])))


def stamp_seconds(texts: pa.Array) -> Values:
    """NaN where there is no stamp. Stamps whose date is missing, or could be read two ways, fall on 1 January 1970."""
    import pyarrow.compute as pc

    for zone in (None, "UTC"):
        with contextlib.suppress(pa.ArrowInvalid):
            nanoseconds = texts.cast(pa.timestamp("ns", zone)).view(pa.int64())
            return np.asarray(nanoseconds.to_numpy(zero_copy_only=False) / 1e9)
    parts = pc.extract_regex(texts, _STAMP)

    def number(name: str, prefix: str = "") -> Values:
        digits = pc.struct_field(parts, name).cast(pa.string())
        digits = pc.if_else(pc.equal(digits, ""), None, pc.binary_join_element_wise(prefix, digits, ""))
        return np.asarray(digits.cast(pa.float64()).to_numpy(zero_copy_only=False))

    a, b, c, fraction = number("a"), number("b"), number("c"), number("fraction", "0.")
    half = pc.utf8_lower(pc.struct_field(parts, "half")).fill_null("")
    twelve_hour, afternoon = np.asarray(pc.not_equal(half, "")), np.asarray(pc.equal(half, "pm"))
    hours = np.where(twelve_hour, a % 12 + 12 * afternoon, a)
    seconds = np.where(np.isnan(c) & ~np.isnan(fraction), a * 60 + b, hours * 3600 + b * 60 + np.nan_to_num(c))
    dates = pc.struct_field(parts, "date").fill_null("").dictionary_encode()
    midnights = np.array([_midnight_s(date) for date in dates.dictionary.to_pylist()])
    return np.asarray(midnights[np.asarray(dates.indices)] + seconds + np.nan_to_num(fraction))


def parse_time(text: str) -> datetime | None:
    """A date, with or without a time; None if it is none, or if day and month could be swapped."""
    if _DAY_OR_MONTH_FIRST.match(text.strip()) or not re.search(r"\d{4}|\d\d?([-/.])\d\d?\1\d\d", text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            stamp = pd.to_datetime(text, dayfirst=bool(re.match(r"\s*\d\d?\.", text)))
            return None if pd.isna(stamp) else stamp.to_pydatetime()
    except (ValueError, OverflowError):
        return None


def _midnight_s(date: str) -> float:
    day = parse_time(date)
    return (day.replace(tzinfo=None) - datetime(1970, 1, 1)).total_seconds() if day else 0.0
