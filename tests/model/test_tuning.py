import logging
import re

import numpy as np
import pytest

import judder
from judder.assessors.detection.assessor import Detection
from judder.signal.disturbances import disturb, shift_pitch

CONFIG = {"detector": {"svdd": {"features": "log-energy", "level": 1, "max_windows": 100}}}


def noise(seed, label="healthy"):
    """Two loud tones hide a disturbance in either half of the band, but not in narrower bands."""
    tones = (
        10 * np.sin(np.outer([0.1, 3.0], np.arange(20_000))).sum(axis=0) * (1 + 0.3 * np.sin(np.arange(20_000) / 200))
    )
    return judder.Recording(tones + np.random.default_rng(seed).standard_normal(20_000), sample_rate=2000, label=label)


def test_disturbances_lie_3_to_15_db_under_the_signal():
    windows = np.random.default_rng(0).standard_normal((90, 1, 16_384)).astype(np.float32)

    decibels = 20 * np.log10((disturb(windows, np.random.default_rng(0)) - windows).std(axis=-1))

    np.testing.assert_allclose(np.quantile(decibels, [0.1, 0.5, 0.9]), [-13.8, -9, -4.2], atol=1.5)


@pytest.mark.parametrize("factor", [0.8, 1.25])
def test_a_shift_of_pitch_moves_a_tone_and_keeps_its_level(factor):
    shifted = shift_pitch(np.sin(2 * np.pi * 200 * np.arange(4096) / 4096)[None, None], factor)[0, 0]

    assert np.abs(np.fft.rfft(shifted)).argmax() == pytest.approx(200 * factor, rel=0.05)
    assert shifted.std() == pytest.approx(0.5**0.5, rel=0.01)


def test_default_features_give_way_to_more_sensitive_ones():
    model = judder.fit(
        noise(0), detector="svdd", window=256, config={"detector": {"svdd": {"max_windows": 100}}}, tune=True
    )

    assert model.judge[Detection].parameters["features"] != "coefficients"


def test_the_model_gets_the_most_sensitive_setting_whatever_the_faults(caplog):
    def tuned(recordings):
        caplog.clear()
        with caplog.at_level(logging.INFO, "judder"):
            model = judder.fit(recordings, detector="svdd", window=256, config=CONFIG, tune=True)
        return model, {int(a): float(b) for a, b in re.findall(r"level (\d) finds .* (\d\.\d+)", caplog.text)}

    model, merits = tuned([noise(0)])

    assert model.inputs.window == 256
    assert model.judge[Detection].parameters["level"] == max(merits, key=merits.get) != 1
    assert model.judge[Detection].parameters["features"] == "log-energy"
    assert tuned([noise(0), noise(1, "worn")])[1] == merits


def test_only_the_packet_detectors_can_be_tuned():
    with pytest.raises(judder.InputError, match="deep-svdd"):
        judder.fit(noise(0), tune=True)
