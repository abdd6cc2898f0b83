import json

import numpy as np
import pandas as pd
import pytest

from judder.data import Recording
from judder.data.inspection import inspect

NOISE = np.random.default_rng(0).normal(size=300_000)


def test_statistics_are_exact_over_many_blocks():
    samples = np.float32([NOISE + 1000, NOISE * np.linspace(0, 3, len(NOISE))])
    (entry,) = inspect(Recording(samples, sample_rate=1000))
    assert [channel["mean"] for channel in entry["channels"]] == pytest.approx(samples.mean(axis=1, dtype=float))
    assert [channel["std"] for channel in entry["channels"]] == pytest.approx(samples.std(axis=1, dtype=float))


def test_only_faulty_sensors_are_pointed_out():
    noise = NOISE[:20_000]
    channels = {
        "fine": noise,
        "coarse": noise.round(),
        "tone": np.sin(np.arange(len(noise)) * np.pi / 50),
        "rpm": np.full(len(noise), 600),
        "a": np.zeros(len(noise)),
        "b": noise.clip(-2, 2),
        "c": np.where(np.arange(len(noise)) // 2000 == 3, 0.3, noise),
    }
    (entry,) = inspect(Recording(pd.DataFrame(channels), sample_rate=1000))
    assert [notice.split(":")[0] for notice in entry["notices"]] == ["a looks dead", "b looks clipped", "c looks stuck"]


def test_a_bad_file_loses_no_other_result(run, tmp_path):
    (tmp_path / "a.wav").write_text("not a sound")
    (tmp_path / "b.csv").write_text("x (g),y\n1,5\n3,5.5\n2,4.5\n")
    done = run("inspect", tmp_path, "--json", "--sample-rate", "100", "--channels", "x")
    bad, good = json.loads(done.out)
    assert (done.code, bad["error"] in done.err) == (2, True)
    assert good == {
        "path": str(tmp_path / "b.csv"),
        "sample_rate": 100,
        "n_samples": 3,
        "channels": [{"name": "x", "unit": "g", "mean": 2, "std": pytest.approx((2 / 3) ** 0.5)}],
        "notices": [],
    }
    assert "No sample rate" in run("inspect", tmp_path / "b.csv").out


def test_real_instrument_files(shared, run):
    pytest.importorskip("asammdf")
    right = 0
    for expected in json.loads((shared / "formats/expected.json").read_text(encoding="utf-8")):
        done = run("inspect", shared / "formats" / expected["file"], "--json", *expected.get("options", []))
        (entry,) = json.loads(done.out)
        if "error" in entry:
            assert expected["expect"] != "read", entry["error"]
            continue
        assert entry["n_samples"] == expected["n_samples"], entry["path"]
        assert (entry["sample_rate"] or 0) == pytest.approx(expected["sample_rate"] or 0, rel=2e-3), entry["path"]
        channels = entry["channels"]
        if expected.get("extra_channels_ok") and len(channels) > len(expected["rms"]):
            channels = [channel for channel in channels if channel["name"] in expected["channels"]]
        levels = [np.hypot(channel["mean"], channel["std"]) for channel in channels]
        assert levels == pytest.approx(expected["rms"], rel=1e-3), entry["path"]
        right += 1
    assert right >= 24
