"""What the evidence cannot tell."""

import math
from collections.abc import Iterator, Sequence

from judder.machines import Line
from judder.physics.line_search import LineMatch
from judder.physics.spectra import Average
from judder.physics.velocity import VELOCITY_BAND_HZ
from judder.signal.speeds import STATED_SPEED_TOLERANCE
from judder.verdicts.caveats import Caveat, Doubt
from judder.windows.shaft import ShaftMotion

# Fault lines closer than this share, such as an RV reducer's pin and planet lines, are easily confused.
_CLOSE = 0.05


def _named(lines: Sequence[Line]) -> tuple[tuple[str, str], ...]:
    """The ``lines`` field of a caveat: the name and the component of each."""
    return tuple((line.name, line.component) for line in lines)


def of_levels(velocity_mm_s: float, limits: Sequence[float] | None, motion: ShaftMotion) -> Iterator[Caveat]:
    """What limits the velocity, and so the zone and the shaft faults."""
    low, high = VELOCITY_BAND_HZ
    if not math.isfinite(velocity_mm_s):
        yield Caveat(Doubt.NO_UNIT)
    elif limits and motion.sample_rate < 2 * high:
        yield Caveat(Doubt.LOW_SAMPLE_RATE, top_hz=motion.sample_rate / 2)
    elif limits and 0 < motion.stated_hz < low:
        yield Caveat(Doubt.SLOW_SHAFT, low_hz=low)


def of_standstill(motion: ShaftMotion) -> Iterator[Caveat]:
    """Why there is no spectrum."""
    yield Caveat(Doubt.NO_MOTION)
    if motion.tracked_by and motion.tracked_by.role == "angle":
        yield Caveat(Doubt.OUTPUT_ANGLE)


def of_speed(
    speed_from: str, shaft_hz: float, motion: ShaftMotion, candidates: Sequence[float], unnamed_hz: float | None
) -> Iterator[Caveat]:
    """How far the speed can be trusted, and the impacts that were given to no part."""
    stated_rpm = 60 * motion.stated_hz
    if not speed_from:
        yield Caveat(Doubt.NO_SPEED)
    elif speed_from == "stated":
        yield Caveat(Doubt.SPEED_UNCONFIRMED, stated_rpm=stated_rpm)
    elif speed_from == "line":
        yield Caveat(Doubt.SPEED_FROM_LINE, stated_rpm=stated_rpm)
    elif speed_from == "signal" and abs(shaft_hz / motion.stated_hz - 1) > STATED_SPEED_TOLERANCE:
        yield Caveat(Doubt.SPEED_CORRECTED, rpm=60 * shaft_hz, stated_rpm=stated_rpm)
    if candidates:
        yield Caveat(Doubt.SPEED_CANDIDATES, candidates=tuple(candidates))
    if unnamed_hz:
        confirmed = speed_from in ("signal", "channel")
        yield Caveat(Doubt.UNLISTED_IMPACTS if confirmed else Doubt.IMPACTS_WITHOUT_SPEED, frequency_hz=unnamed_hz)


def of_lines(
    lines: Sequence[Line],
    matches: Sequence[LineMatch],
    found: Sequence[LineMatch],
    motion: ShaftMotion,
    average: Average,
    *,
    shaft_fault: bool,
) -> Iterator[Caveat]:
    """What qualifies the search for the machine's lines.

    ``found`` holds the matches that name a suspect. ``average`` is the spectrum of the direction with the longest
    strokes.
    """
    for match in found:
        yield from _ambiguities(match, lines, average)
    searched = {line for match in matches for line in match.lines}
    if missed := [line for line in lines if line.fault and line not in searched]:
        yield Caveat(Doubt.NOT_SEARCHED, lines=_named(missed))
    if found or shaft_fault:
        return
    faint = [m for m in matches if m.line.fault and m.significant and m.prominence >= 0.5 and not m.present]
    if strongest := max(faint, key=lambda m: m.prominence, default=None):
        yield Caveat(Doubt.FAINT_LINE, line=strongest.line.name)
    if hidden := [line for m in matches if m.present and m.hum for line in m.lines if line.fault]:
        yield Caveat(Doubt.LIKE_HUM, lines=_named(hidden))
    if any(m.line.part == "shaft" and m.present for m in matches):
        yield Caveat(Doubt.SHAFT_MODULATION)
    yield Caveat(Doubt.NO_LINE)
    if motion.tracked_by is None:
        yield Caveat(Doubt.STEADY_SPEED)


def _ambiguities(match: LineMatch, lines: Sequence[Line], average: Average) -> Iterator[Caveat]:
    line = match.line
    if same := [other for other in match.alternatives if math.isclose(other.order, line.order)]:
        yield Caveat(Doubt.SAME_ORDER, lines=_named([line, *same]))
    if modulated := [other for other in match.alternatives if other.sideband_order == line.order]:
        yield Caveat(Doubt.MAY_BE_SIDEBAND, lines=_named(modulated), line=line.name)
    for other in lines:
        apart = abs(other.order - line.order)
        if other in (*same, *modulated) or (other.component, other.part) == (line.component, line.part):
            continue
        if other.fault and 1e-9 < apart < min(_CLOSE * line.order, 1 / average.stretch_turns):
            yield Caveat(Doubt.UNRESOLVED, hidden=other.name, line=line.name, needed_s=1 / apart / average.shaft_hz)
        elif other in match.alternatives:
            yield Caveat(Doubt.EQUAL_FIT, lines=_named([line, other]))
    if line.part == "circular-spline":
        yield Caveat(Doubt.HEALTHY_FLEXING)
