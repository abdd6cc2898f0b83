"""The velocity at which zone D begins, as a recording's class or machine file states it."""

import math
from contextlib import suppress

from judder.assessors.judge import Judge
from judder.assessors.levels.assessor import Levels
from judder.data import Tags
from judder.errors import InputError


def zone_d_of(tags: Tags) -> float | None:
    """In mm/s; None if the tags state no class."""
    if not (tags.machine_class or tags.machine):
        return None
    from judder.machines import load_machine
    from judder.machines.zones import zone_limits

    if tags.machine_class:
        return zone_limits(tags.machine_class)[-1]
    assert tags.machine
    # A machine file that cannot be read is reported where its lines are needed.
    with suppress(InputError):
        limits = load_machine(tags.machine).zone_limits()
        return limits[-1] if limits else None
    return None


def with_zone_d(judge: Judge, danger_mm_s: float | None) -> Judge:
    """The judge with zone D from this velocity; the judge itself if that is None."""
    levels = judge.find(Levels) if danger_mm_s else None
    if not (levels and danger_mm_s) or math.isclose(levels.settings.danger_mm_s, danger_mm_s):
        return judge
    return judge.having(levels.with_zone_d(danger_mm_s))
