"""What rises towards a danger level. A forecast follows each, and the one that will get there first counts."""

from typing import NamedTuple

import pandas as pd

from judder.verdicts.joints import friction_columns
from judder.verdicts.status import DANGER_DB, DANGER_FRICTION


class Gauge(NamedTuple):
    """A ``column`` of the verdicts that is 0 at the baseline, and a danger from ``danger`` up."""

    column: str
    danger: float
    unit: str
    joint: str = ""
    """The joint whose friction it is, if it is not the vibration."""


VIBRATION = Gauge("rise_db", DANGER_DB, "dB")


def gauges(verdicts: pd.DataFrame) -> list[Gauge]:
    """Those that these verdicts have."""
    frictions = friction_columns(verdicts.columns).items()
    joints = [Gauge(column, 100 * DANGER_FRICTION, "%", joint) for joint, column in frictions]
    return [gauge for gauge in (VIBRATION, *joints) if gauge.column in verdicts]
