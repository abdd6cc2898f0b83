"""Each channel of an asset's readings, from its latest verdicts."""

import pandas as pd

from judder.data import Channel
from judder.live.store import Store, history
from judder.report.panels import Panel, channel_panels
from judder.verdicts.status import Status

_MOST_VERDICTS = 3000


def reading_panels(store: Store, asset: str) -> list[Panel]:
    """With a point for each verdict: the reading that stands for it. Empty if the asset sends no readings."""
    table = history.latest_readings(store, asset, _MOST_VERDICTS)
    if table.empty:
        return []
    times = pd.DatetimeIndex(table["time"]).tz_localize(None).rename(f"Time ({table['time'].dt.tz})")
    tables = {}
    for name, (*_, unit) in table["readings"].iloc[-1].items():
        numbers = [readings.get(name, [None] * 3)[:3] for readings in table["readings"]]
        tables[Channel(name, unit)] = pd.DataFrame(numbers, times, ["value", "low", "high"], float).assign(
            stopped=(table["status"] == Status.IDLE).to_numpy(),
            flagged=((table["status"] == Status.ANOMALOUS) & (table["channel"] == name)).to_numpy(),
        )
    return channel_panels(tables)
