"""Passing what the user said about each recording through to a table of results."""

from contextlib import suppress
from typing import Any

import pandas as pd

from judder.data import Recording
from judder.errors import InputError

_TAGS = ("label", "asset", "recording", "rpm", "load", "temperature", "program", "time")


def given_columns(recording: Recording) -> dict[str, Any]:
    """A recording's tags and other manifest columns, and its time if it can be read."""
    tags = recording.tags
    given = {name: getattr(tags, name) for name in _TAGS if getattr(tags, name) is not None}
    with suppress(InputError):
        given |= {"time": recording.time} if recording.time else {}
    return given | tags.extra


def with_given_columns(table: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    """The results followed by the given columns, which get the prefix ``input_`` where their name is taken."""
    table = table.copy()
    for name in given:
        free = name
        while free in table or str(free).startswith(("p_", "share_")) or (free != name and free in given):
            free = f"input_{free}"
        table[free] = given[name]
    return table
