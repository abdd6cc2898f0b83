import numpy as np
import pytest

import judder
from judder import Recording
from judder.simulation import record


def dwell(samples):
    samples[:, 8192:16384] *= 0.02


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda samples: samples[1].fill(0.5), "y is dead"),
        (lambda samples: np.multiply(samples[1], 0.001, out=samples[1]), "y is dead"),
        (lambda samples: samples.fill(0), "x, y are dead"),
        (lambda samples: samples[0].reshape(-1, 500)[:, :100].fill(0), "x is stuck"),
        (lambda samples: samples[0].clip(-2, 2, out=samples[0]), "x is clipped"),
        (lambda samples: samples[1, 9000:15000].fill(np.nan), "y has gaps"),
        (lambda samples: samples[1, ::300].fill(np.nan), "y has gaps"),
        (lambda samples: samples[1].fill(np.nan), "y has gaps"),
    ],
)
@pytest.mark.parametrize("rate", [4000, 8000])
def test_a_failed_sensor_is_named_and_is_no_machine_fault(hum, hum_model, edit, reason, rate):
    verdict = hum_model.score(hum(7, rate=rate, seconds=32_000 / rate, edit=edit)).iloc[0]
    assert (verdict["status"], verdict["fault"]) == ("bad_signal", "")
    assert verdict["reason"].startswith(reason)


def test_one_dropout_raises_no_alarm(hum, hum_model):
    verdict = hum_model.score(hum(7, seconds=30, edit=lambda samples: samples[0, 5115:5700].fill(30))).iloc[0]
    assert verdict["status"] in ("healthy", "bad_signal")


def test_a_coarse_sensor_is_not_stuck_or_clipped(hum):
    def coarse(samples):
        np.round(samples / 4, out=samples)

    model = judder.fit([hum(seed, edit=coarse) for seed in range(3)], window=512)
    assert "bad_signal" not in set(model.score(hum(7, edit=coarse), windows=True)["status"])


def test_dwell_is_idle_and_left_out_of_training(hum, caplog):
    caplog.set_level("INFO")
    standstill = hum(4, edit=lambda samples: np.multiply(samples, 0.02, out=samples))
    model = judder.fit([*(hum(seed, edit=dwell) for seed in range(3)), standstill], window=512)
    assert "where the machine is quiet" in caplog.text
    verdicts = model.score(hum(7, edit=dwell), windows=True)
    assert np.flatnonzero(verdicts["status"] == "idle").tolist() == list(range(16, 32))
    assert model.score([hum(7, edit=dwell), standstill])["status"].tolist() == ["healthy", "idle"]


def test_quiet_is_not_idle(hum, hum_model):
    verdict = hum_model.score(hum(7, knocks_hz=30, edit=lambda samples: np.multiply(samples, 0.3, out=samples)))
    assert verdict["status"].tolist() == ["anomalous"]


@pytest.mark.parametrize("extra", ["speed", "position"])
def test_standstill_under_commanded_motion_is_anomalous(extra):
    def strokes(seed):
        return record("roller-screw", seed=seed, motion="strokes", duration_s=5, extras=[extra], sample_rate=4000)

    model, running = judder.fit([strokes(seed) for seed in range(3)], window=512), strokes(7)
    samples = running.samples()
    samples[:3] *= 0.01
    seized = Recording(samples, sample_rate=4000, channels=["x", "y", "z", extra], rpm=running.tags.rpm)
    verdicts = model.score([running, seized])
    assert verdicts["status"].tolist() == ["healthy", "anomalous"]
    assert verdicts["reason"][1] == "standstill while motion is commanded"
    assert "idle" in set(model.score(running, windows=True)["status"])
