"""Choosing channels, joining rates, units and roles."""

import numpy as np
import pandas as pd
import pytest
import scipy.io

from judder.data import Channel, Recording, read
from judder.data.roles import assign_roles
from judder.data.units import conversion_factor, sensor_kind
from judder.errors import InputError

SAMPLES = np.random.default_rng(0).normal(size=(3, 500)).astype(np.float32)


@pytest.mark.parametrize("given", [SAMPLES, SAMPLES.T, pd.DataFrame(SAMPLES.T), SAMPLES.tolist()])
def test_the_longer_axis_is_time(given):
    recording = Recording(given, sample_rate=100, label="inner", operator="Ada")
    np.testing.assert_array_equal(recording.samples(), SAMPLES)
    assert (recording.duration_s, recording.named) == (5, False)
    assert (recording.tags.label, recording.tags.extra) == ("inner", {"operator": "Ada"})


def test_a_frame_may_be_indexed_by_time():
    frame = pd.DataFrame({"x": SAMPLES[0], "note": "a"}, index=pd.date_range("2024-01-17", periods=500, freq="2ms"))
    recording = Recording(frame)
    assert (recording.sample_rate, recording.channels, str(recording.time)) == (
        500,
        (Channel("x"),),
        "2024-01-17 00:00:00",
    )


def test_a_ramp_named_as_a_motion_is_no_clock():
    recording = Recording(pd.DataFrame({"nut position": np.arange(500) / 100, "x": SAMPLES[0]}))
    assert (recording.sample_rate, len(recording.channels)) == (None, 2)
    with pytest.raises(InputError, match="states no sample rate"):
        recording.require_rate()


@pytest.mark.parametrize(
    ("patterns", "rows"), [(["b[0]", "a_x"], [2, 0]), (["A_*"], [0, 1]), (["a_y,a_x"], [1, 0]), (["a_y (g)"], [1])]
)
def test_selection(patterns, rows):
    selected = Recording(SAMPLES, channels=["a_x", "a_y", "b[0]"]).select(patterns)
    np.testing.assert_array_equal(selected.samples(), SAMPLES[rows])
    assert selected.selection


def test_a_selection_that_matches_nothing_lists_the_channels():
    with pytest.raises(InputError, match=r"no channel matches 'z'\. It has ch1, ch2, ch3"):
        Recording(SAMPLES).select(["z"]).samples()


def test_missing_values_split_only_while_their_channel_is_in_use():
    samples = SAMPLES.copy()
    samples[0, :10] = samples[0, 100:120] = samples[1, 110:130] = np.nan
    recording = Recording(samples, sample_rate=100)
    assert recording.segments == ((10, 100, 0.1), (130, 500, 1.3))
    assert recording.select(["ch3"]).segments == ((0, 500, 0),)


def test_a_part_beyond_the_end_is_refused():
    with pytest.raises(InputError, match="it ends at 5 s"):
        Recording(SAMPLES, sample_rate=100).part(6, 7).samples()


def test_a_file_that_is_rewritten_is_read_anew(tmp_path):
    np.save(tmp_path / "run.npy", SAMPLES)
    before = read(tmp_path / "run.npy")
    np.save(tmp_path / "run.npy", SAMPLES[:, :100])
    assert read(tmp_path / "run.npy").n_samples == 100
    with pytest.raises(InputError, match="changed while"):
        before.samples()


def test_two_recordings_in_one_file_need_a_choice(tmp_path):
    path = tmp_path / "99.mat"
    scipy.io.savemat(path, {"X098_DE_time": SAMPLES[0, :490], "X099_DE_time": SAMPLES[1], "X099RPM": 1750})
    for channels in ([], ["*DE_time"]):
        with pytest.raises(InputError, match=r"X098_DE_time \(490 samples\); X099_DE_time \(500 samples\).*channels="):
            read(path, channels=channels, sample_rate=12_000)
    np.testing.assert_array_equal(read(path, channels="X099*").samples(), SAMPLES[1:2])


def test_pulse_times_are_no_channel(tmp_path):
    scipy.io.savemat(tmp_path / "run.mat", {"a_tach": np.arange(20) / 4, "vibration": SAMPLES[0]})
    recording = read(tmp_path / "run.mat")
    assert (recording.channels, "a_tach" in recording.notices[0]) == ((Channel("vibration"),), True)


def test_a_time_vector_serves_the_signals_below_it(tmp_path):
    scipy.io.savemat(tmp_path / "run.mat", {"out": {"time": np.arange(500) / 250, "signals": {"values": SAMPLES.T}}})
    recording = read(tmp_path / "run.mat")
    assert (recording.sample_rate, len(recording.channels)) == (250, 3)


def test_a_slower_channel_is_interpolated_when_asked_for(tmp_path):
    slow = np.arange(50.0) ** 2
    slow[20] = np.nan
    scipy.io.savemat(tmp_path / "run.mat", {"slow": {"amps": slow, "fs": 10}, "fast": {"x": SAMPLES[0], "fs": 100}})
    with pytest.raises(InputError, match=r"slow.amps \(50 samples at 10 Hz\); fast.x \(500 samples at 100 Hz\)"):
        read(tmp_path / "run.mat")
    recording = read(tmp_path / "run.mat", channels="*")
    assert (recording.sample_rate, [channel.sample_rate for channel in recording.channels]) == (100, [10, None])
    assert recording.segments == ((0, 200, 0), (210, 500, pytest.approx(2.1)))
    before, after = (
        np.interp(np.arange(200) / 10, range(20), slow[:20]),
        np.interp(np.arange(210, 500) / 10, range(21, 50), slow[21:]),
    )
    samples = np.hstack([block.samples for block in recording.blocks(7)])
    np.testing.assert_allclose(samples, [np.r_[before, after], np.delete(SAMPLES[0], range(200, 210))], rtol=1e-6)


def test_columns_with_their_own_times(tmp_path):
    lines = [f"{i / 100},{x},{i / 10 if i < 50 else ''},{2 * i if i < 50 else ''}" for i, x in enumerate(SAMPLES[0])]
    (tmp_path / "run.csv").write_text("\n".join(["X [s],a,X [s],b", *lines]))
    samples = read(tmp_path / "run.csv", channels="a;b").samples()
    np.testing.assert_allclose(samples, [SAMPLES[0], np.minimum(np.arange(500) / 5, 98)], rtol=1e-6)


def test_sensitivity_turns_only_vibration_volts_into_g(tmp_path):
    pd.DataFrame({"x (V)": SAMPLES[0], "y (mV)": SAMPLES[1], "tacho (V)": SAMPLES[2]}).to_parquet(
        tmp_path / "run.parquet"
    )
    recording = read(tmp_path / "run.parquet", sensitivity=100)
    assert [channel.unit for channel in recording.channels] == ["g", "g", "V"]
    np.testing.assert_allclose(recording.samples(), SAMPLES * [[10], [0.01], [1]], rtol=1e-6)


@pytest.mark.parametrize(
    ("unit", "to", "factor"),
    [("g", "m/s²", 9.80665), ("mm/s^2", "m/s2", 1e-3), ("mg", "G", 1e-3), ("Volts", "mV", 1e3), ("counts", "Counts", 1),
     ("rad/s", "rpm", 9.549297), ("mm/s", "g", None), ("V", "g", None), ("°C", "°F", None), ("counts", "g", None)],
)  # fmt: skip
def test_conversion(unit, to, factor):
    assert conversion_factor(unit, to) == (factor and pytest.approx(factor))


@pytest.mark.parametrize(
    ("name", "unit", "kind"),
    [("ch1", None, "vibration"), ("a", "mm/s", "vibration"), ("motorCurrent", "V", "current"), ("u", "A", "current"),
     ("t1", "°C", "temperature"), ("mic_2", None, "acoustic"), ("position_error", None, "other"), ("Fx", "N", "other")],
)  # fmt: skip
def test_sensor_kind(name, unit, kind):
    assert sensor_kind(Channel(name, unit)) == kind


def test_roles():
    channels = [
        Channel("x"),
        Channel("Speed"),
        Channel("n2", "1/min"),
        Channel("position_mm", "mm"),
        Channel("temperature"),
    ]
    assert assign_roles(channels, {}) == {"Speed": "speed", "n2": "speed", "position_mm": "position"}
    assert assign_roles(channels, {"speed": "n2", "temperature": "temp*"}) == {
        "Speed": "ignore", "n2": "speed", "position_mm": "position", "temperature": "temperature"
    }  # fmt: skip
    with pytest.raises(InputError, match=r'No channel matches roles=\{"load": "force"\}'):
        assign_roles(channels, {"load": "force"})


def test_simulated_recordings_are_known_by_tag_or_name():
    given = [{"simulated": True}, {"name": "runs/simulated-1.wav"}, {"simulated": False}, {}]
    assert [Recording(SAMPLES, **options).simulated for options in given] == [True, True, False, False]


def test_a_slow_tone_in_a_file_without_names_is_no_clock(tmp_path):
    np.save(tmp_path / "run.npy", np.sin(np.arange(40_000) / 3000 * [[1], [0.7]]))
    assert len(read(tmp_path / "run.npy").channels) == 2


def test_a_frame_of_a_recording_reads_back_with_its_gap():
    samples = np.random.default_rng(0).standard_normal((2, 1000), np.float32)
    samples[0, 400:450] = np.nan
    first = Recording(samples, sample_rate=500, channels=["x", "y"], units=["g", None])
    second = Recording(first.to_frame())
    assert (second.channels, second.sample_rate) == (first.channels, 500)
    assert [segment.start_s for segment in second.segments] == pytest.approx([0, 0.9])
    np.testing.assert_array_equal(second.samples(), np.delete(samples, slice(400, 450), axis=1))


def test_a_recording_keeps_its_samples_and_its_columns_names():
    buffer = SAMPLES.copy()
    recording = Recording(buffer, sample_rate=100)
    buffer[:] = 0
    np.testing.assert_array_equal(recording.samples(), SAMPLES)
    with pytest.raises(InputError, match="call select"):
        Recording(pd.DataFrame({"a": SAMPLES[0], "b": SAMPLES[1]}), channels=["b", "a"])
