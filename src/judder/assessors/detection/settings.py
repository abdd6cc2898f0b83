"""The numbers by which the detector's scores are judged."""

from dataclasses import dataclass, field

from judder.assessors.defaults import BAD_SHARE, LASTING_SHARE, MARGIN
from judder.assessors.detection.mishaps import Mishaps


@dataclass(frozen=True)
class Settings:
    margin: float = MARGIN
    """Undoing a mishap counts if it brings the score within this many times the limit."""
    bad_share: float = BAD_SHARE
    lasting_share: float = LASTING_SHARE
    between: float = 0.7
    """Between two known levels the log score rises by this share of what the same distance beyond them brings."""
    far: float = 6.0
    """Outside the known range an alarm needs this many times the limit."""
    far_speed: float = 12.0
    """And this many times at a speed or program that never varied."""
    trusted_beyond: float = 0.5
    """The share of the widest gap between known levels by which a window may lie beyond them, and still be cleared."""
    mishaps: Mishaps = field(default_factory=Mishaps)
