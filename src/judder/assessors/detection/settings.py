"""The numbers by which the detector's scores are judged."""

from dataclasses import dataclass, field

from judder.assessors.defaults import BAD_SHARE, LASTING_SHARE, MARGIN
from judder.assessors.detection.mishaps import Mishaps
from judder.assessors.limits import Prior


@dataclass(frozen=True)
class Settings:
    margin: float = MARGIN
    """Undoing a mishap counts if it brings the score within this many times the limit."""
    bad_share: float = BAD_SHARE
    lasting_share: float = LASTING_SHARE
    prior: Prior = field(default_factory=lambda: Prior(recordings=2))
    """For another take under the conditions of training."""
    between_speeds: float = 0.32
    slower: float = 0.4
    faster: float = 0.75
    """The spread of the log score that no baseline shows: between its speeds, below them and above them."""
    between_loads: float = 0.15
    beyond_loads: float = 0.5
    """The same for a load or a temperature, which sweeps no line through a resonance."""
    prior_checks: int = 4
    """The degrees of freedom of those spreads, before any level could be checked against others."""
    cleared_share: float = 0.5
    """Up to this share of the measured rise a window is healthy. From there to the limit it is unfamiliar."""
    widest_cleared: float = 7.0
    """Between levels, a limit above this many times the usual score could hide a fault, so nothing is cleared."""
    clears_far: bool = False
    """Whether a window far outside the range of a condition that varied may be healthy, and not just unfamiliar."""
    far: float = 6.0
    """Under a condition that never varied, or a new program, an alarm needs this many times the limit."""
    far_speed: float = 12.0
    """And this many times at a speed or program that never varied."""
    same_offset: float = 0.1
    """A sensor whose mean is within this share of its steady offset is in the unit of training."""
    mishaps: Mishaps = field(default_factory=Mishaps)
