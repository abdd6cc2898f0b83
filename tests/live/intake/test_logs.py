"""Long logs that grow, and many files that look alike."""

import hashlib
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from judder.data import ReadOptions, Recording
from judder.data.readers.text import delimited
from judder.live import Monitor
from judder.live.sources.folder import Folder
from judder.live.sources.source import SourceOptions

RATE = 2000


@pytest.fixture
def parsed(monkeypatch):
    """The size of each text that is parsed. Logs of a few seconds count as long."""
    sizes, usual = [], delimited.read_tables
    monkeypatch.setattr("judder.data.growing.HEAD_BYTES", 10_000)
    monkeypatch.setattr("judder.data.growing.OVERLAP_BYTES", 10_000)
    monkeypatch.setattr("judder.live.intake.marks._PLACE_BYTES", 100)
    monkeypatch.setattr(
        delimited, "read_tables", lambda path, *rest: sizes.append(path.stat().st_size) or usual(path, *rest)
    )
    return sizes


def scan(monitor, **reading):
    options = SourceOptions("in", ReadOptions(rpm=400, **reading), once=True, settle_s=0)
    return [one for item in Folder(options, monitor.fleet, monitor.store).watch() for one in monitor.take(item)]


def log_text(samples, clock):
    """With a clock, an hour is missing after 52.2 s."""
    time_s = np.arange(samples.shape[1]) / RATE + 3600 * (np.arange(samples.shape[1]) >= 104_400)
    stamps = pd.Timestamp("2025-03-01 23:59:15") + pd.to_timedelta(time_s.round(4), "s")
    clocks = {"none": {}, "seconds": {"time [s]": time_s}, "dates": {"time": stamps}}
    table = pd.DataFrame(clocks[clock] | {"axial": samples[0]})
    return b"# rig 4\r\n" + table.to_csv(index=False, float_format="%.5f", lineterminator="\r\n").encode()


@pytest.mark.parametrize("clock", ["none", "seconds", "dates"])
def test_an_append_is_read_alone_and_judged_as_that_part_of_the_whole_log(joint, parsed, clock):
    text, verdicts = log_text(np.hstack([joint.healthy[:, :100_000], joint.worn[:, :20_000]]), clock), []
    (path := Path("in/2025-03-01_23-59-15.csv")).parent.mkdir()
    with Monitor(joint.model) as monitor:
        # The logger stops in the middle of a line, and once it has added less than a window.
        for share in (0.8, 0.8411, 0.8433, 0.9207, 1):
            parsed.clear()
            path.write_bytes(text[: round(share * len(text))])
            verdicts += scan(monitor, sample_rate=RATE)
            assert share == 0.8 or max(parsed) < len(text) / 5
    assert (len(verdicts), verdicts[0].status, verdicts[-1].status) == (4, "healthy", "anomalous")
    assert verdicts[-1].end_time_s - verdicts[0].time_s == pytest.approx(60 if clock == "none" else 3660, abs=2e-4)
    for verdict in verdicts:
        start_s = round(verdict.time_s - verdicts[0].time_s, 4)
        part = Recording.in_file(path, ReadOptions(RATE, rpm=400)).part(start_s, start_s + verdict.duration_s)
        assert verdict.score == pytest.approx(joint.model.score(part)["score"][0], rel=1e-5)


def test_a_log_that_is_written_anew_is_new_and_one_marked_by_the_first_release_is_not(joint, parsed):
    (path := Path("in/log.csv")).parent.mkdir()
    with Monitor(joint.model) as monitor:
        np.savetxt(path, joint.healthy[:, :8000].T, "%+.5f")
        scan(monitor, sample_rate=RATE)
        monitor.store.sql("UPDATE files SET sha256 = ?, length_s = NULL", hashlib.sha256(path.read_bytes()).hexdigest())
        np.savetxt(path, joint.healthy[:, :12_000].T, "%+.5f")
        assert [verdict.duration_s for verdict in scan(monitor, sample_rate=RATE)] == [2]
        np.savetxt(
            path, np.hstack([joint.healthy[:, :4000], joint.worn[:, :4000], joint.healthy[:, 8000:14_000]]).T, "%+.5f"
        )
        assert [verdict.duration_s for verdict in scan(monitor, sample_rate=RATE)] == [7]


def test_a_new_file_is_not_compared_with_all_that_have_its_size_and_time(joint, write, monkeypatch):
    for number in range(12):
        os.utime(write(Path(f"in/{number}.npz"), joint.healthy[:, number * RATE :][:, :RATE]), (1e9, 1e9))
    looked_for, usual = [], os.path.lexists
    monkeypatch.setattr(os.path, "lexists", lambda path: looked_for.append(path) or usual(path))
    with Monitor(joint.model) as monitor:
        assert (len(scan(monitor)), looked_for) == (12, [])
