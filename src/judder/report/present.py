"""Which verdicts tell of the present: the alarms that have not ended, and the assets that cannot be judged now."""

import math
from datetime import datetime

import pandas as pd

from judder.prognosis.trend import Trend
from judder.verdicts.status import JUDGED, Status


def standing_alarms(verdicts: pd.DataFrame, trends: dict[str, Trend]) -> pd.Series:
    """Marks the anomalous verdicts that no healthy spell has followed."""
    over = [row for trend in trends.values() for row in trend.settled.index]
    return (verdicts["status"] == Status.ANOMALOUS) & ~verdicts.index.isin(over)


def blind_spots(verdicts: pd.DataFrame, bad_share: float) -> pd.Series:
    """Marks an asset's latest run if it was not judged or, without times, one run if over ``bad_share`` were not."""
    running = verdicts[verdicts["status"] != Status.IDLE]
    missed, is_timed = ~running["status"].isin(JUDGED), running["moment"].notna()
    latest = running[is_timed].sort_values("moment").drop_duplicates("asset", keep="last")
    untimed = running[~is_timed & missed & (missed.groupby(running["asset"]).transform("mean") > bad_share)]
    rows = pd.concat([latest[missed[latest.index]], untimed]).drop_duplicates("asset").index
    return pd.Series(verdicts.index.isin(rows), verdicts.index)


def moments(verdicts: pd.DataFrame) -> pd.Series:
    """Each verdict's place in the order of time; NaN if it has no time."""
    times = verdicts.get("time", [None] * len(verdicts))
    seconds = [math.nan if pd.isna(time) else datetime.timestamp(time) for time in times]
    return (seconds + verdicts["start_s"].fillna(0)).rank(method="first")
