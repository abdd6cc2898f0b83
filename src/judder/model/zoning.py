"""The velocity at which a model calls a rise a danger."""

from collections.abc import Sequence

from judder.assessors.judge import Judge
from judder.assessors.levels.assessor import Levels
from judder.machines.zones import zone_limits


def with_class(judge: Judge, machine_class: str | Sequence[float] | None) -> Judge:
    """The judge with zone D where this class puts it; the judge itself if there is no class."""
    levels = judge.find(Levels)
    return judge.having(levels.with_zone_d(zone_limits(machine_class)[-1])) if levels and machine_class else judge
