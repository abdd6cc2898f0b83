"""A table of readings beside its usual bands."""

import numpy as np
import pandas as pd

from judder.assessors.readings.assessor import Readings
from judder.data import Channel, Recording
from judder.data.readings.log import read_log
from judder.model.readings import judge_log
from judder.verdicts.status import Status


def channel_tables(readings: Readings, recording: Recording) -> dict[Channel, pd.DataFrame]:
    """What ``channel_history`` draws, for each channel of a recording."""
    log = read_log(recording)
    verdicts, times_s = judge_log(readings, log, recording.tags), log.times_s[log.in_use]
    times = pd.Index(times_s / 3600, name="Time (h)")
    if log.time:
        dates = pd.Timestamp(log.time.replace(tzinfo=None)) + pd.to_timedelta(times_s, unit="s")
        times = dates.rename(f"Time ({log.time.tzinfo})" if log.time.tzinfo else None)
    anomalous = verdicts.status == Status.ANOMALOUS
    named = np.where(anomalous, [finding.fields.get("channel", "") for finding in verdicts.findings], "")
    tables = {}
    for row, channel in enumerate(readings.channels):
        columns = {"value": verdicts.values[:, row], "low": verdicts.low[:, row], "high": verdicts.high[:, row]}
        marks = {"stopped": verdicts.status == Status.IDLE, "flagged": named == channel.name}
        tables[Channel(channel.name, channel.unit)] = pd.DataFrame(columns | marks, times).sort_index()
    return tables
