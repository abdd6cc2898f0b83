"""The numbers by which a robot's joints are judged."""

from dataclasses import dataclass

from judder.assessors.defaults import BAD_SHARE


@dataclass(frozen=True)
class Settings:
    rate_shares: tuple[float, ...] = (0.8, 0.1, 0.1)
    """Each sign's share of the false alarms."""
    widest: float = 0.5
    """A joint whose friction could rise by more than this unnoticed is not judged."""
    most_misfit: float = 0.25
    most_shared: float = 0.3
    """A rise of friction that most joints share is put down to temperature, up to this much."""
    unevenness: float = 0.25
    """The share of that rise by which one joint may differ from the others."""
    bad_share: float = BAD_SHARE
