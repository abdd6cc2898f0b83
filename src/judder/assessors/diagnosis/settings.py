"""The numbers by which faults are named."""

from dataclasses import dataclass

from judder.assessors.defaults import RUN


@dataclass(frozen=True)
class Settings:
    coverage: float = 0.9
    """The candidates are the fewest labels whose probabilities add up to this."""
    most_candidates: int = 4
    """A longer list would tell nothing."""
    moved_novelty: float = 3.0
    """Under new operating conditions a window may be this many times further from its label."""
    rate_share: float = 0.1
    """The share of the false-alarm rate that the classifier may use."""
    tail: int = 20
    """So many of the highest held-out odds give the tail beyond them. With 0, their quantile is taken as it is."""
    run: int = RUN
    """Evidence is pooled over at most this many windows."""
