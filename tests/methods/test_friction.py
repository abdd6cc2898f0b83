import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import judder
from judder.methods.detectors.friction import add_friction
from judder.methods.features.layout import FeatureLayout
from judder.windows.windows import Windows

RATE = 2000
DIRECTION = np.resize(np.repeat([1, -1], 2048), 16_384)


def drive(seed, *, friction=0.5, load=3.0, degrees=40.0, direction=DIRECTION):
    """A reversing drive whose vibration says nothing of its friction. Currents are in A."""
    noise = np.random.default_rng(seed).standard_normal((3, len(direction)))
    channels = [noise[0], load + friction * direction + 0.03 * noise[1], degrees + 0.05 * noise[2]]
    return judder.Recording(channels, sample_rate=RATE, units=["g", "A", "°C"], load=round(load))


@pytest.fixture(scope="module")
def model():
    return judder.fit([drive(seed, load=load) for seed, load in enumerate([3, 5] * 3)], window=512)


def area(model, recording):
    healthy, other = (model.score(one, windows=True)["score"] for one in (drive(10), recording))
    return roc_auc_score([0] * len(healthy) + [1] * len(other), [*healthy, *other])


@pytest.mark.parametrize("load", [3, 5])
def test_a_tenth_more_friction_stands_out_under_each_load(model, load):
    assert area(model, drive(11, friction=0.55, load=load, degrees=40.5)) > 0.9


@pytest.mark.parametrize("change", [{"friction": 0.55, "degrees": 37}, {"degrees": 44}, {"load": 3.04}, {"load": 5}])
def test_cold_oil_a_warm_room_and_the_load_raise_no_alarm(model, change):
    assert model.verdict(drive(12, **change)).status == "healthy"


def test_cold_oil_does_not_hide_a_drive_that_seizes(model):
    assert model.verdict(drive(13, friction=2, degrees=37)).status == "anomalous"


@pytest.mark.parametrize(
    ("direction", "columns"),
    [(DIRECTION, [0]), (np.ones(16_384), []), (np.sin(np.arange(16_384) / 700), []), (np.sin(np.arange(16_384)), [])],
    ids=["reversing", "one way", "never cruising", "alternating current"],
)
def test_only_a_current_that_cruises_both_ways_shows_friction(direction, columns):
    samples = drive(0, direction=direction).samples().reshape(3, -1, 512).swapaxes(0, 1)

    assert add_friction(FeatureLayout(Windows.bare(samples, kinds=("vibration", "current", "temperature")))) == columns


def test_the_friction_survives_saving_and_export(model, tmp_path):
    stiff = drive(14, friction=0.55)
    model.save(tmp_path / "drive.judder")
    loaded = judder.load(tmp_path / "drive.judder")

    assert loaded.verdict(stiff).score == model.verdict(stiff).score
    assert loaded.export(tmp_path / "drive.onnx", stiff).difference < 2e-3
