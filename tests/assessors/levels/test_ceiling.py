"""No excuse hides the danger level. Every recording is simulated."""

import numpy as np
import pytest

import judder
from judder import InputError, Recording

RATE = 4000


def times(gain):
    return lambda samples: np.multiply(samples, gain, out=samples)


def shaking(hz, mm_s):
    """Adds a tone of this RMS velocity to samples in g."""

    def edit(samples):
        samples *= 0.01
        samples += (
            mm_s * 2**0.5 * 2 * np.pi * hz / 9806.65 * np.sin(2 * np.pi * hz * np.arange(samples.shape[1]) / RATE)
        )

    return edit


@pytest.fixture(scope="module")
def at(hum):
    return lambda seed, **settings: hum(seed, seconds=2, **{"units": "g", "rpm": 1000} | settings)


@pytest.fixture(scope="module")
def model(at):
    return judder.fit([at(seed) for seed in range(5)], window=512)


def test_teaching_each_doubling_never_moves_the_reference(model, at):
    for gain in (2, 4, 8):
        model = model.update([at(10 * gain + n, edit=times(gain)) for n in range(2)], force=gain > 2)
        verdict = model.verdict(at(gain + 5, edit=times(gain)))
        assert verdict.rise_db == pytest.approx(20 * np.log10(gain), abs=0.3)
        assert (verdict.status, verdict.severity) == (("healthy", "") if gain == 2 else ("anomalous", "danger"))
    assert set(model.score(at(9, edit=times(8)), windows=True)["status"]) == {"anomalous"}


@pytest.mark.parametrize("stated", [{"rpm": 960}, {"rpm": 1040}, {"rpm": 1100, "load": 5}])
def test_a_slightly_other_speed_does_not_let_a_danger_be_taught(model, at, stated):
    with pytest.raises(InputError, match="danger level"):
        model.update(at(9, edit=times(3.3), **stated))


def test_a_speed_that_explains_its_level_is_taught_and_then_has_its_own_danger_level(model, at):
    faster = model.update([at(seed, rpm=1800, edit=times(3)) for seed in (8, 9)])
    verdicts = faster.score([at(10, rpm=1800, edit=times(3)), at(11, rpm=1800, edit=times(8)), at(12, edit=times(3))])
    assert verdicts["severity"].tolist() == ["", "danger", "danger"]


def test_without_its_speed_a_machine_is_held_against_the_learned_level_that_it_is_nearest_to(at):
    model = judder.fit([at(0), at(1), *(at(seed, rpm=2000, edit=times(3.5)) for seed in (2, 3))], window=512)
    verdicts = model.score([at(9, rpm=None, edit=times(gain)) for gain in (1, 3.5, 10.5)])
    assert verdicts["status"][:2].tolist() == ["healthy", "healthy"]
    assert verdicts["rise_db"].tolist() == pytest.approx([0, 0, 20 * np.log10(3)], abs=0.3)
    assert verdicts["severity"][2] == model.verdict(at(9, edit=times(3.5))).severity == "danger"


def test_a_rise_to_the_level_of_another_load_is_no_mere_shift_where_the_load_is_not_given(at):
    def louder_and_dull(samples):
        spectrum = np.fft.rfft(samples)
        spectrum[:, 2000:] *= 1e-4
        samples[:] = 1.5 * np.fft.irfft(spectrum)

    healthy = [at(seed, load=load, edit=times(load)) for seed, load in enumerate((1, 1.2, 1.4) * 2)]
    verdict = judder.fit(healthy, window=512).verdict(at(9, edit=louder_and_dull))
    assert (verdict.status, verdict.change) == ("anomalous", "louder")


def test_a_part_at_the_danger_level_is_not_learned_but_a_knock_may_be_taught(model, at):
    def loud(seed, samples, gain):
        return at(seed, edit=lambda all: times(gain)(all[:, -samples:]))

    assert np.mean(loud(9, 2400, 3).samples() ** 2) < 4 * np.mean(at(9).samples() ** 2)
    for teach in (model.update, model.calibrate):
        with pytest.raises(InputError, match="danger level, 9 dB"):
            teach(loud(9, 2400, 3))
    refitted = judder.fit([*(at(seed) for seed in range(5)), loud(9, 2400, 3)], window=512)
    assert refitted.verdict(loud(10, 2400, 3)).status == "anomalous"
    assert not model.update(loud(9, 500, 4)).overruled


def test_a_lasting_part_at_the_danger_level_is_not_averaged_away_however_wide_the_limit(model, at):
    def loud(samples):
        return at(9, edit=lambda all: times(3.2)(all[:, -samples:]))

    lenient = model.calibrate([at(seed, edit=times(2.2)) for seed in (20, 21)], force=True)
    for judge in (model, lenient):
        verdict = judge.verdict(loud(3000))
        assert (verdict.status, verdict.severity) == ("anomalous", "danger")
        assert verdict.rise_db == pytest.approx(10, abs=0.7)
        assert judge.verdict(loud(800)).severity != "danger"


def test_between_two_speeds_the_reference_follows_the_trend(at):
    def running(seed, rpm, over_db=0):
        return at(seed, rpm=rpm, edit=times((rpm / 1000) ** 2 * 10 ** (over_db / 20)))

    model = judder.fit([running(seed, rpm) for seed, rpm in enumerate([1000, 1000, 1950, 2000])], window=512)
    for rpm in (1450, 1500):
        assert model.verdict(running(9, rpm)).rise_db == pytest.approx(0, abs=1.2)
        assert model.verdict(running(9, rpm, 9)).severity == "danger"
        with pytest.raises(InputError, match="danger level"):
            model.update(running(9, rpm, 9))
    assert model.update(running(9, 1500)).verdict(running(10, 1500)).status == "healthy"


def test_calibration_never_moves_the_reference(model, at):
    for gain in (2, 4):
        model = model.calibrate([at(10 * gain + n, edit=times(gain)) for n in range(2)], force=True)
    verdict = model.verdict(at(9, edit=times(4)))
    assert (verdict.severity, verdict.rise_db) == ("danger", pytest.approx(20 * np.log10(4), abs=0.3))


def test_noise_at_the_danger_level_is_not_said_to_look_like_hum(model, at):
    taught = model.update([at(seed, edit=times(2.2)) for seed in (20, 21)])
    verdicts = taught.score([at(seed, edit=times(3)) for seed in range(10, 17)])
    assert set(verdicts["severity"]) == {"danger"}
    assert not verdicts["reason"].str.contains("hum").any()


def test_creeping_up_through_speeds_gains_no_more_than_the_speed_explains(model, at):
    for step, rpm in enumerate((1040, 1080, 1120), 1):
        model = model.update(at(step, rpm=rpm, edit=times(2**step)), force=True)
    assert model.verdict(at(9, rpm=1120, edit=times(8))).rise_db == pytest.approx(20 * np.log10(8 / 1.12**2), abs=0.3)


@pytest.mark.parametrize(
    ("settings", "status", "rise_db"),
    [
        ({"edit": times(9.80665)}, "bad_signal", 20),
        ({"edit": times(3), "rpm": 0}, "bad_signal", 10),
        ({"edit": times(3), "rpm": 2500}, "unfamiliar", 10),
    ],
)
def test_what_cannot_be_judged_gives_its_level(model, at, settings, status, rise_db):
    verdict = model.verdict(at(9, **settings))
    assert (verdict.status, verdict.severity) == (status, "danger")
    assert verdict.reason_fields["caveats"] == {"danger_level": {"rise_db": rise_db}}
    assert f"{rise_db} dB over the baseline" in verdict.reason


def test_violent_bursts_between_stops_are_not_idle(model, at):
    def bursts(samples):
        samples *= np.resize(np.repeat([8, 0.01], 256), samples.shape[1])

    assert (model.verdict(at(9, edit=bursts)).severity, model.verdict(at(9, speed=0.01)).status) == ("danger", "idle")


def test_a_brief_glitch_of_the_sensor_is_no_danger(model, at):
    def glitch(samples):
        samples[0, 5000:5100] = 500

    assert model.verdict(at(9, edit=glitch)).status != "anomalous"


def test_zone_d_is_not_learned_and_never_healthy(at):
    def rough(seed, **tags):
        return at(seed, edit=shaking(25, 12), **tags)

    in_class = {"machine_class": "group-2-rigid"}
    with pytest.raises(InputError, match=r"none can be learned.*zone D"):
        judder.fit([rough(seed, **in_class) for seed in range(4)], window=2048)
    model = judder.fit([rough(seed) for seed in range(4)], window=2048)
    verdicts = model.score([rough(9), rough(9, **in_class)])
    assert verdicts["reason_code"].tolist() == ["", "in_zone_d"]
    assert verdicts["velocity_rms_mm_s"][1] == pytest.approx(12, rel=0.1)


@pytest.mark.parametrize(("rpm", "code"), [(1500, "above_limit"), (1300, "hum")])
def test_a_strong_line_at_twice_the_shaft_speed_is_no_hum(at, rpm, code):
    model = judder.fit([at(seed, rpm=rpm, edit=shaking(50, 0)) for seed in range(4)], window=2048)
    assert model.verdict(at(9, rpm=rpm, edit=shaking(50, 6))).reason_code == code


def test_a_loud_regime_that_was_insisted_on_is_part_of_the_reference():
    def noise(seed, level):
        return Recording(np.random.default_rng(seed).normal(0, level, 4000), sample_rate=RATE)

    model = judder.fit([noise(seed, 4 if seed > 17 else 1) for seed in range(20)], window=512, keep="*")
    assert model.verdict(noise(30, 4)).status == "healthy"
