"""What rises towards a danger level. A forecast follows each, and the one that will get there first counts."""

from typing import NamedTuple

import pandas as pd

from judder.verdicts.status import DANGER_DB


class Gauge(NamedTuple):
    """A ``column`` of the verdicts that is 0 at the baseline, and a danger from ``danger`` up."""

    column: str
    danger: float
    unit: str


VIBRATION = Gauge("rise_db", DANGER_DB, "dB")


def gauges(verdicts: pd.DataFrame) -> list[Gauge]:
    """Those that these verdicts have."""
    return [gauge for gauge in (VIBRATION,) if gauge.column in verdicts]
