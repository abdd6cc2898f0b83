"""Which part the impacts in a recording come from. A part is named only at a speed that something supports."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from judder.machines import Line
from judder.physics.families import LOWEST_RACE_ORDER, is_modulated, strongest_family
from judder.physics.line_search import UNLISTED, LineMatch, LineSearch
from judder.physics.speed import speed_from_line
from judder.physics.survey import Survey
from judder.physics.suspects import fault_matches
from judder.signal.mains import MAINS_HZ
from judder.signal.speeds import SAME_CANDIDATE, SPEED_RANGE, STATED_SPEED_TOLERANCE


class Impacts(NamedTuple):
    #: As in ``Evidence``.
    speed_from: str
    #: Every line that was sought, and those of them that name a suspect.
    matches: Sequence[LineMatch] = ()
    found: Sequence[LineMatch] = ()
    #: A family that is present, but was given to no part.
    unnamed: LineMatch | None = None
    #: Whether the signal supports a speed far from the stated one, and none near it.
    contradicted: bool = False


def find_impacts(
    survey: Survey, searches: Mapping[bool, LineSearch], longest: bool, sought: Sequence[Line], tolerance: float
) -> Impacts:
    """``searches`` has one for each direction, of which ``longest`` has the finest spectra.

    ``sought`` is empty without a machine file. ``tolerance`` is the share by which a supported speed may be off.
    """
    search = searches[longest]
    if not survey.motion.speed_known:
        return Impacts("", unnamed=strongest_family(search, lowest=0, speed_error=None))
    if not survey.speed.supported:
        return _without_shaft_harmonics(survey, searches, longest, sought)
    listed = _listed(searches, sought, "channel" if survey.motion.measured else "signal")
    family = None if listed.found else strongest_family(search, lowest=LOWEST_RACE_ORDER, speed_error=tolerance / 2)
    return listed._replace(unnamed=family) if sought or not family else Impacts(listed.speed_from, [family], [family])


def _listed(searches: Mapping[bool, LineSearch], sought: Sequence[Line], speed_from: str) -> Impacts:
    matches = [match for search in searches.values() for match in search.run(sought)] if sought else []
    return Impacts(speed_from, matches, fault_matches(matches, sought))


def _without_shaft_harmonics(
    survey: Survey, searches: Mapping[bool, LineSearch], longest: bool, sought: Sequence[Line]
) -> Impacts:
    """The impacts themselves support a speed, if they are modulated at 1X or just one of the machine's lines fits."""
    search, faults = searches[longest], [line for line in sought if line.fault]
    listed = _listed(searches, sought, "stated")
    lowest = min((line.order / SPEED_RANGE for line in faults), default=LOWEST_RACE_ORDER)
    family = listed.found[0] if listed.found else strongest_family(search, lowest=lowest, speed_error=None)
    doubted = listed._replace(found=(), unnamed=family)
    # Impacts and hum have harmonics as a shaft has, but are no rivals to the stated speed.
    others = [hz / search.average.shaft_hz for hz in MAINS_HZ] + ([family.order] if family else [])
    # Heavy impacts bury the shaft's lines in the spectrum, but are modulated at 1X.
    once = search.best_match(Line(UNLISTED, "1X", 1.0, "", slip=(1 / SPEED_RANGE, SPEED_RANGE)))
    modulation = once.order if once and once.present else None
    rivals = [one for one in survey.speed.candidates if not modulation or abs(one / (2 * modulation) - 1) > 0.02]
    if any(all(abs(one / other - 1) > SAME_CANDIDATE for other in others) for one in rivals):
        return Impacts("stated", unnamed=family, contradicted=True)
    if family is None:
        return doubted
    if not sought:
        # Impacts in step with the shaft would have shown its speed, unless they come twice a turn.
        return Impacts("stated", [family], [family]) if family.order > 2 * SPEED_RANGE else doubted

    spacings = [(line.sideband_order or 0) * family.order / line.order for line in faults]
    modulated = [bool(spacing) and is_modulated(searches[family.forward], family, spacing) for spacing in spacings]
    speeds = [speed_from_line(family.order, modulated, faults), modulation]
    for speed in filter(None, speeds):
        # A line slips, so it corrects only a speed that is clearly off.
        factor = 1.0 if abs(speed - 1) <= STATED_SPEED_TOLERANCE else speed
        _rescale(survey, factor)
        again = listed if factor == 1 else _listed(searches, sought, "stated")
        # A cage's line is too common, and a ball's too erratic, to give the speed.
        unfit = ("cage",) if factor == 1 and speed == speeds[0] else ("cage", "ball")
        if again.found and again.found[0].line.part not in unfit:
            return again._replace(speed_from="line")
        _rescale(survey, 1 / factor)
    return doubted


def _rescale(survey: Survey, factor: float) -> None:
    for average in survey.averages.values():
        average.rescale(factor)
