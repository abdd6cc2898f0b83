"""The numbers by which strokes are compared."""

from dataclasses import dataclass, field

from judder.assessors.limits import Prior


@dataclass(frozen=True)
class Settings:
    rate_share: float = 0.1
    """The share of the false-alarm rate that this comparison may use."""
    analyses: int = 4
    """The analysis is made this many times within the span that it pools."""
    gap_share: float = 0.005
    """Windows follow each other without a gap if they are less than this share of a window apart."""
    same_pattern: float = 0.55
    unlike_pattern: float = 0.4
    """New lines speak for a learned fault above the first cosine with its pattern, and against it below the second."""
    pattern_odds: float = 60.0
    """The log odds of that fault for each unit of the cosine."""
    ruled_out: float = -1e4
    """The log odds of a label once another's pattern matches."""
    mishap_share: float = 0.5
    """A mishap in a smaller share of a span's windows has no part in its finding, and is not named with it."""
    prior: Prior = field(default_factory=Prior)
