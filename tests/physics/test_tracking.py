"""A changing speed with no motion channel. Every recording is simulated."""

import numpy as np
import pytest

import judder
from judder.report import figures
from judder.simulation import record
from judder.verdicts.caveats import Doubt


@pytest.mark.parametrize(
    ("rig", "state", "motion"),
    [("rv-reducer", "pin", "swings"), ("rv-reducer", "healthy", "swings"), ("motor", "outer", "ramp")],
)
def test_the_speed_is_tracked_and_the_fault_named(rig, state, motion):
    measured = record(rig, state, motion=motion, extra_channels=["speed"])
    recording = measured.select([channel.name for channel in measured.channels[:-1]])
    evidence = judder.evidence_for(recording)
    assert evidence.suspects == ([] if state == "healthy" else [state])
    assert Doubt.SPEED_TRACKED in [caveat.doubt for caveat in evidence.doubts]
    track = evidence.speed_track.dropna()
    true_rpm = np.abs(measured.samples()[-1, np.rint(track["time_s"] * measured.sample_rate).astype(int)])
    assert np.median(np.abs(track["rpm"] / true_rpm - 1)) < 0.02
    line = next(trace for trace in figures.spectrogram(recording, evidence=evidence).data if trace.xaxis == "x3")
    assert np.nanmax(line.x) == pytest.approx(true_rpm.max(), rel=0.05)


def test_a_steady_speed_and_noise_are_not_tracked():
    noise = judder.Recording(np.random.default_rng(0).normal(size=40_000), sample_rate=2000, rpm=400)
    for recording in (record("motor", "outer"), record("rv-reducer"), noise):
        assert judder.evidence_for(recording).speed_track is None
