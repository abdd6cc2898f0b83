"""Which verdicts are the latest, and which show that an asset cannot be judged now."""

import math
from datetime import datetime

import pandas as pd

from judder.verdicts.status import JUDGED, Status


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
