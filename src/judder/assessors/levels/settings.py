"""The numbers by which a rise of the vibration is rated."""

from dataclasses import dataclass

from judder.assessors.defaults import MARGIN
from judder.verdicts.status import DANGER_DB


@dataclass(frozen=True)
class Settings:
    danger_db: float = DANGER_DB
    """A rise of the RMS to 2.5 times the healthy one is a danger."""
    impacts_db: float = 5.0
    impacts: float = 3.0
    """So is this lesser rise, where the kurtosis of most windows is so many times the healthy one."""
    fewest_for_impacts: int = 4
    """A fault's impacts come in window after window. A single knock does not."""
    danger_mm_s: float = float("inf")
    """So is any rise into zone D, which begins at this velocity."""
    margin: float = MARGIN
    """A single window is a danger by its level alone only if it is also this much louder than any healthy one."""
    follows_speed: bool = True
    """Whether the reference falls from a learned speed towards a slower one, or is never under the nearest's."""
    band_louder_db: float = 9.0
    quieter_db: float = -10.0
    """Harmless drift raises no band by more than the first, and lowers the RMS by no more than the second."""
    running_in_db: float = -5.0
    running_in_index: float = 3.0
    """Running in also stays above this change of the RMS, and below this health index."""
    vibration_share: float = 0.75
    """A score rests on vibration if those sensors have this share of it."""
    bands: int = 8
    usable_band: float = 0.9
    """The spectrum is cut into so many equal bands, up to this share of half the sample rate."""
    velocity_band_hz: tuple[float, float] = (10.0, 1000.0)
    slow_rpm: float = 600.0
    slow_band_hz: tuple[float, float] = (2.0, 1000.0)
    """The velocity's band below that speed."""
    crossover_cycles: tuple[float, float] | None = (6.0, 14.0)
    """Below these numbers of cycles in a window, the velocity comes from consecutive windows joined end to end. Above
    them, or throughout with None, it comes from each window's own spectrum."""
    decimated_points: int = 64
    """The fewest points to which a window is decimated before it is joined to the others."""
    velocity_taper: float = 0.3
    """The share of a window that is tapered for the velocity, where no method has a spectrum to share."""
