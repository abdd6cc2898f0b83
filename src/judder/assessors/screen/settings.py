"""The numbers by which the screen decides."""

from dataclasses import dataclass

from judder.assessors.defaults import BAD_SHARE, IDLE_LEVEL, LASTING_SHARE


@dataclass(frozen=True)
class Settings:
    idle_level: float = IDLE_LEVEL
    """The share of the quietest running level below which the machine stands still."""
    rest_speed: float = 0.05
    """The share of the usual speed up to which a drive is at rest."""
    commanded_speed: float = 0.5
    """From this share of the usual speed, a quiet drive has stalled."""
    commanded_rpm: float = 60.0
    """Where training stated no speed, a quiet drive has stalled if its controller measures more than this."""
    dead_level: float = 0.05
    """A sensor this far (26 dB) below its running level, while the machine runs, is dead."""
    quiet_level: float = 0.5
    """Below this share of the running level, by the other sensors, a coarse sensor may rightly be silent."""
    bad_share: float = BAD_SHARE
    lasting_share: float = LASTING_SHARE
