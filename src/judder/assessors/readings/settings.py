"""The numbers by which readings are judged."""

from dataclasses import dataclass

from judder.verdicts.status import DANGER_DB


@dataclass(frozen=True)
class Settings:
    spans: tuple[int, ...] = (1, 5, 25)
    """Each channel's mean over so many of its latest readings is judged. A small change shows only in a long one."""
    danger_db: float = DANGER_DB
    danger_margin: float = 1.25
    """Vibration is a danger so far over its usual level, if it is also this much louder than 99 % of the baseline."""
    season_s: float = 90 * 86_400.0
    """Harmless drift grows with the root of the time since the baseline, and is full after this long."""
    trifle_share: float = 0.1
    """A change of this share of the full drift never matters."""
    drift_kelvin: float = 20.0
    drift_db: float = 2.0
    drift_share: float = 0.05
    """The full drift of a temperature, of a vibration level, and of any other channel."""
    condition_margin: float = 0.1
    """A speed or a load is unfamiliar this far outside the learned ones, as a share of the highest."""
    lasting: int = 3
    lasting_share: float = 0.25
    """A recording is judged by what holds for so many readings in a row, or for this share of them."""
    bad_share: float = 0.25
    """A recording with more bad readings than this cannot be called healthy."""
