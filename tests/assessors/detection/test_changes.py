import numpy as np
import pytest
from scipy import fft

import judder


def shaped(gain_db):
    """Scales the second channel from 800 to 1200 Hz."""

    def edit(samples):
        spectrum, hz = fft.rfft(samples[1]), fft.rfftfreq(samples.shape[1], 1 / 4000)
        samples[1] = fft.irfft(np.where((hz > 800) & (hz < 1200), 10 ** (gain_db / 20), 1) * spectrum)

    return edit


@pytest.mark.parametrize(("gain_db", "verb"), [(9, "rose"), (-15, "fell")])
def test_an_alarm_names_the_channel_and_the_band_that_moved_and_by_how_much(hum, hum_model, gain_db, verb):
    verdict = hum_model.verdict(hum(7, edit=shaped(gain_db)))
    fields = verdict.finding.fields
    assert (verdict.reason_code, fields["channel"]) == ("above_limit", "y")
    assert [fields["low_hz"], fields["high_hz"]] == pytest.approx([800, 1200], abs=100)
    assert fields["change_db"] == pytest.approx(gain_db, abs=1.5)
    assert verdict.reason.startswith(f"score above the limit: y {verb} by ")


def test_a_change_that_is_in_no_band_names_its_sensor(hum):
    def with_thermometer(seed, degrees):
        warmth = degrees + np.random.default_rng(seed).normal(0, 0.1, (1, 32_000))
        samples = np.vstack([hum(seed).samples(), warmth])
        return judder.Recording(samples, sample_rate=4000, channels=["x", "y", "oil"], units=["g", "g", "degC"])

    model = judder.fit([with_thermometer(seed, 40) for seed in range(3)], window=512)
    assert model.verdict(with_thermometer(7, 90)).reason == "score above the limit: oil changed"
