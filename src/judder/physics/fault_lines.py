"""The fault lines that a recording shows, named or not, for code that only asks whether a machine is sound."""

from dataclasses import dataclass

import pandas as pd

from judder.physics.line_search import LineMatch

#: A line this many times the least that matters is beyond doubt, whatever part it comes from.
CLEAR_IMPORTANCE = 2.5


@dataclass(frozen=True)
class FaultLine:
    #: The fault, such as ``outer`` or ``unbalance``; empty for impacts that could be given to no part.
    suspect: str
    frequency_hz: float
    #: None without a speed.
    order: float | None
    #: Its strength over the least that matters.
    importance: float
    #: Whether it is beyond reasonable doubt.
    clear: bool


def fault_lines(
    lines: pd.DataFrame, unnamed: LineMatch | None, shaft_hz: float, *, speed_known: bool
) -> tuple[FaultLine, ...]:
    """The suspects in the table of ``lines``, and the ``unnamed`` family in orders of ``shaft_hz``; strongest first."""
    found = [
        FaultLine(
            row.suspect,
            row.frequency_hz,
            row.order,
            row.importance,
            clear=row.confidence == "likely" or row.importance >= CLEAR_IMPORTANCE,
        )
        for row in lines[lines["suspect"] != ""].itertuples()
    ]
    if unnamed:
        order, importance = unnamed.order if speed_known else None, float(unnamed.importance)
        found.append(FaultLine("", unnamed.order * shaft_hz, order, importance, clear=importance >= CLEAR_IMPORTANCE))
    return tuple(sorted(found, key=lambda line: -line.importance))
