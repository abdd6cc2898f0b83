"""The numbers by which strokes are compared."""

from dataclasses import dataclass, field

from judder.assessors.limits import Prior


@dataclass(frozen=True)
class Settings:
    rate_share: float = 0.1
    """The share of the false-alarm rate that this comparison may use."""
    analyses: int = 4
    """It is made this many times within the span that it pools."""
    same_pattern: float = 0.55
    unlike_pattern: float = 0.4
    """New lines speak for a learned fault above the first cosine with its pattern, and against it below the second."""
    pattern_odds: float = 60.0
    """The log odds of that fault for each unit of the cosine."""
    ruled_out: float = -1e4
    """The log odds of a label once another's pattern matches."""
    prior: Prior = field(default_factory=Prior)
