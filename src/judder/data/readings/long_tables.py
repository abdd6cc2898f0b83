"""Tables with a row for each time and tag, as historians export them."""

import re

import numpy as np

from judder.data.channels import Channel, words
from judder.data.readers.base import Table, Values
from judder.data.units import split_unit
from judder.errors import InputError
from judder.messages import Remedy

_TAG = re.compile(r"(tag|name|variable|signal|channel|sensor|device|point|item|metric|field|measurement)(name|id)?")
_VALUE = ("value", "val", "reading")
_PAUSE_SHARE = 0.25
"""A pause of this share of the step parts two scans of the tags."""


def tag_column(table: Table, cells: Values, columns: list[int], split_by: str | None) -> int | None:
    """The column that says what each row measures: as given, by its name, or text that changes from row to row."""
    if split_by:
        if split_by != "none" and table.find(split_by) is None:
            raise InputError(Remedy("no_such_split_column", name=split_by))
        return table.find(split_by)
    texts = range(len(table.names), len(table.headings))
    named = [i for i in (*texts, *columns) if _TAG.fullmatch("".join(words(table.headings[i])))]
    has_value = any(_is_value(table, i) for i in columns)
    for column in (*named, *texts):
        known = cells[column, np.isfinite(cells[column])]
        if column in columns and (re.search(r"\d", table.names[column]) or (known != known.round()).any()):
            continue
        changes = np.count_nonzero(np.diff(known))
        if (column in named and (changes or has_value)) or (has_value and changes > len(known) / 2):
            return column
    return None


def pivoted(
    table: Table, cells: Values, columns: list[int], tags: int, seconds: Values
) -> tuple[list[Channel], Values, Values, float]:
    """A channel for each tag, the readings' times, their values, and the step of the tag that comes most often."""
    order = np.argsort(seconds, kind="stable")
    order = order[np.isfinite(cells[tags, order])]
    seconds, cells = seconds[order], cells[:, order]
    rows_of = {code: np.flatnonzero(cells[tags] == code) for code in np.unique(cells[tags])}
    steps = [float(np.median(np.diff(seconds[rows]))) for rows in rows_of.values() if len(rows) > 1]
    step_s = min(steps, default=np.nan)
    begins = _scan_begins(seconds, cells[tags], step_s)
    reading = begins.cumsum() - 1
    measured = [i for i in columns if _is_value(table, i)] or [i for i in columns if i != tags]
    unit_column = next((i for i, name in enumerate(table.headings) if name.casefold() in ("unit", "units")), None)
    channels, values = [], []
    for code, rows in rows_of.items():
        name, unit = split_unit(table.cell(tags, code))
        if unit_column is not None and np.isfinite(cells[unit_column, rows[0]]):
            unit = table.cell(unit_column, cells[unit_column, rows[0]])
        for column in measured:
            own = name if len(measured) == 1 and _is_value(table, column) else f"{name}/{table.headings[column]}"
            channels.append(Channel(own, unit or table.units[column]))
            values.append(np.full(begins.sum(), np.nan))
            values[-1][reading[rows]] = cells[column, rows]
    return channels, seconds[np.roll(begins, -1)], np.array(values), step_s


def _scan_begins(seconds: Values, codes: Values, step_s: float) -> Values:
    """A logger polls its tags one after another. They make one reading, until a pause or until one comes again."""
    begins = np.diff(seconds, prepend=-np.inf) > np.nan_to_num(_PAUSE_SHARE * step_s)
    seen: set[float] = set()
    for row, (code, after_pause) in enumerate(zip(codes.tolist(), begins.tolist(), strict=True)):
        if after_pause or code in seen:
            begins[row] = True
            seen.clear()
        seen.add(code)
    return begins


def _is_value(table: Table, column: int) -> bool:
    return "".join(words(table.headings[column])) in _VALUE
