"""A table is read only when it is evidently one time record."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from judder.data import read
from judder.errors import InputError

N = 600
ROWS = np.arange(N)
RANDOM = np.random.default_rng(0)
X, Y, Z = RANDOM.normal(size=(3, N)).round(4)


@pytest.fixture
def saved(tmp_path):
    def save(columns, suffix=".csv", **how):
        frame, path = pd.DataFrame(columns), tmp_path / f"run{suffix}"
        frame.to_parquet(path) if suffix == ".parquet" else frame.to_csv(path, index=False, **how)
        return path

    return save


def names(recording):
    return [channel.name for channel in recording.channels]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("keys", [("a", "b", "c"), (0, 1, 2), (17, 4, 230)])
@pytest.mark.parametrize("order", ["stacked", "by row", "by packet"])
def test_a_long_table_is_refused_by_its_key_and_then_read_apart(saved, suffix, keys, order):
    long = pd.DataFrame({"t": np.tile(ROWS / 500, 3), "which": np.repeat(keys, N), "v": np.hstack([X, Y, Z])})
    place = {"stacked": 0 * ROWS, "by row": ROWS, "by packet": ROWS // 50}[order]
    path = saved(long.iloc[np.argsort(np.tile(place, 3), kind="stable")], suffix)
    with pytest.raises(InputError, match='split_by="which"'):
        read(path)
    recording = read(path, split_by="which")
    assert (names(recording), recording.sample_rate) == ([f"{key}/v" for key in keys], 500)
    np.testing.assert_array_equal(recording.samples(), np.float32([X, Y, Z]))


@pytest.mark.parametrize("keys", [("left", "right"), (1, 2)])
@pytest.mark.parametrize("timed", [True, False])
def test_bursts_of_two_sensors_are_refused(saved, keys, timed):
    burst = np.repeat(ROWS, RANDOM.integers(2, 7, N))[:N]
    columns = {"time": 1.7e9 + burst * 0.021} if timed else {}
    path = saved(columns | {"src": np.array(keys)[burst % 2], "x": X + 9 * (burst % 2)}, sep=";")
    with pytest.raises(InputError, match="told apart by src"):
        read(path)
    assert read(path, split_by="none").n_samples == N


def test_packets_that_take_turns_are_refused_though_the_sensors_read_alike(saved):
    with pytest.raises(InputError, match="told apart by src"):
        read(saved({"time": 1.7e9 + ROWS // 50 * 0.25, "src": 1 + ROWS // 50 % 2, "x": X}))


def test_pairs_of_columns_keep_their_own_steps(tmp_path):
    top = "Name,a,Name,b\nSampleTime[ms],1,SampleTime[ms],2\n"
    (tmp_path / "a.csv").write_text(top + "".join(f"{i},{X[i]},{2 * i},{Y[i]}\n" for i in ROWS))
    with pytest.raises(InputError, match="several recordings or rates"):
        read(tmp_path / "a.csv")
    assert [read(tmp_path / "a.csv", channels=name, time_unit="ms").sample_rate for name in "ab"] == [1000, 500]


def test_a_second_sensor_far_down_the_file_is_found(saved):
    times = np.tile(np.arange(200_000) / 1e4, 2)
    with pytest.raises(InputError, match="told apart by place"):
        read(saved({"t": times, "place": np.repeat(["in", "out"], 200_000), "x": np.resize(X, 400_000)}, ".parquet"))


OTHERS = {
    "label": np.repeat(["good", "bad"], N // 2),
    "state": np.where(ROWS // 100 % 2, "up", "down"),
    "pulse": (ROWS % 20 < 2).astype(int),
    "flag": RANDOM.integers(0, 2, N),
    "coarse": np.round(X + 5),
    "slow": np.round(3 + 2 * np.sin(ROWS / 9)),
    "seq": ROWS % 4,
}


@pytest.mark.parametrize("other", OTHERS)
@pytest.mark.parametrize("times", [ROWS / 100, ROWS / 100 + RANDOM.uniform(0, 0.008, N), ROWS // 4 / 25, None])
def test_labels_flags_and_coarse_signals_are_no_keys(saved, other, times):
    assert read(saved(({} if times is None else {"t": times}) | {other: OTHERS[other], "x": X})).n_samples == N


@pytest.mark.parametrize("channels", [None, "force"])
def test_a_current_of_a_few_whole_values_that_steps_with_the_load_is_no_key(saved, channels):
    load = np.random.default_rng(1).integers(0, 5, N // 10).repeat(10)
    recording = read(saved({"force": X + 9 * load, "drawn": 322 + load}), channels=channels)
    assert (names(recording), recording.n_samples) == (["force"] if channels else ["force", "drawn"], N)


@pytest.mark.parametrize(("width", "heading"), [(32, True), (50, False), (64, True), (256, False)])
@pytest.mark.parametrize("stamped", [False, True])
def test_one_window_a_row_is_refused(saved, width, heading, stamped):
    windows = np.sin(np.arange(width) * 0.3 + RANDOM.uniform(0, 7, (300, 1))) + RANDOM.normal(0, 0.2, (300, width))
    frame = pd.DataFrame(windows).add_prefix("s")
    if stamped:
        frame.insert(0, "time", 1.7e9 + 10 * np.arange(300))
    with pytest.raises(InputError, match="one window"):
        read(saved(frame, header=heading))


def test_many_channels_are_read_under_a_fast_clock_or_when_picked(saved):
    frame = pd.DataFrame(RANDOM.normal(size=(9, 130))).add_prefix("value_")
    assert len(read(saved(frame), channels="*").channels) == 130
    recording = read(saved(frame.assign(timestamp=np.arange(9) / 125)))
    assert (len(recording.channels), recording.n_samples, recording.sample_rate) == (130, 9, 125)
    assert len(read(saved(RANDOM.normal(size=(N, 24)))).channels) == 24


@pytest.mark.parametrize("columns", [{"Timestamp": ROWS / 50, "X": None}, {"Uhr": ROWS / 50}, {"": ROWS / 50}])
def test_stamps_without_values_are_refused(saved, columns):
    with pytest.raises(InputError, match=r"no signal|no values"):
        read(saved(columns))


@pytest.mark.parametrize("heading", ["時刻[秒]", "Aika", "זמן"])
def test_a_steadily_rising_first_column_is_the_clock_in_any_language(saved, heading):
    recording = read(saved({heading: ROWS / 2000, "x": X, "y": Y}))
    assert (names(recording), recording.sample_rate) == (["x", "y"], 2000)


@pytest.mark.parametrize("place", [1, 2])
def test_a_ramp_among_the_signals_is_the_clock_only_if_the_user_says_so(saved, place):
    frame = pd.DataFrame({"x": X, "y": Y})
    frame.insert(place, "Aika", ROWS / 2000)
    path = saved(frame)
    assert (names(read(path)), read(path).sample_rate) == (["x", "y"], None)
    assert 'If Aika is the time, pass time_column="Aika".' in read(path).notices
    assert (names(read(path, time_column="Aika")), read(path, time_column="Aika").sample_rate) == (["x", "y"], 2000)
    np.testing.assert_array_equal(read(path, channels="Aika").samples(), np.float32([ROWS / 2000]))


def test_a_position_that_ramps_in_a_file_without_names_is_a_signal_and_gives_no_rate(saved):
    columns = {"torque": X, "position": 1.5 + ROWS / 1000, "speed": Y}
    recording = read(saved(columns, header=False))
    assert recording.sample_rate is None
    np.testing.assert_allclose(recording.samples(), list(columns.values()), rtol=1e-6)
    assert recording.notices == ['If column 2 is the time, pass time_column="column 2".']
    assert read(recording.path, time_column="column 2").sample_rate == 1000


def test_a_time_unit_is_found_before_a_remark_in_the_heading(saved):
    recording = read(saved({"Sample": ROWS, "X(ms) [05.06.2023 08:00:00 500]": ROWS / 2, "torque": X}))
    assert (names(recording), recording.sample_rate) == (["torque"], 2000)


def test_a_period_may_be_stated_in_a_sentence(tmp_path):
    (tmp_path / "a.csv").write_text("# The sampling period is 250000 ns\nx;y\n" + "".join(f"{x};{-x}\n" for x in X))
    assert read(tmp_path / "a.csv").sample_rate == 4000


@pytest.mark.parametrize(("start", "maker"), [("|CF,2,1,1;|CK,1,3,1,1;", "imc"), ("DIAEXTENDED  {@:ENGLISH", "DIAdem")])
def test_the_keys_of_another_format_are_no_samples(tmp_path, start, maker):
    (tmp_path / "a.dat").write_text(start + "\n220,600\n221,1\n240,0\n241,1.0\n")
    with pytest.raises(InputError, match=f"{maker}.*Export it as"):
        read(tmp_path / "a.dat")


def test_a_second_clock_is_no_sensor_but_a_position_stays(saved):
    path = saved({"t": ROWS / 100, "x": X, "plc": 77 + ROWS * 10.01, "pos": ROWS / 7, "lift (mm)": ROWS / 3})
    assert names(read(path)) == ["x", "pos", "lift"]
    assert names(read(path, channels="x,plc")) == ["x", "plc"]
    assert read(path, time_column="plc", time_unit="ms").sample_rate == pytest.approx(1000 / 10.01)
    assert read(path, time_column="none").sample_rate is None
    with pytest.raises(InputError, match="no column matches time_column"):
        read(path, time_column="clock")


@pytest.mark.parametrize(("ticks", "heading"), [(10**9, False), (10**9, True), (10**6, False), (10**3, False)])
@pytest.mark.parametrize("time_unit", [None, "ns"])
def test_seconds_and_their_fraction_in_two_columns(saved, ticks, heading, time_unit):
    seconds, fraction = np.divmod(1_700_000_000 * ticks + ROWS * (ticks // 200), ticks)
    columns = {"stamp.sec": seconds, "stamp.nanosec": fraction, "frame": "imu", "x": X}
    recording = read(saved(columns, header=heading), time_unit=time_unit)
    assert (len(recording.channels), recording.sample_rate, len(recording.segments)) == (1, 200, 1)
    assert recording.time == datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)


@pytest.mark.parametrize("step_ms", [0.5, 1, 2])
def test_a_time_column_for_each_channel(tmp_path, step_ms):
    top = f"Name;a;Name;b\nType;REAL;Type;REAL\nSampleTime[ms];{step_ms};SampleTime[ms];{step_ms}\n"
    top += "Symbol;MAIN.a;Symbol;MAIN.b\nUnit;g;Unit;g\n\n"
    (tmp_path / "a.csv").write_text(top + "".join(f"{i * step_ms};{X[i]};{i * step_ms};{Y[i]}\n" for i in ROWS))
    recording = read(tmp_path / "a.csv")
    assert (names(recording), recording.sample_rate) == (["a", "b"], 1000 / step_ms)
    np.testing.assert_array_equal(recording.samples(), np.float32([X, Y]))


@pytest.mark.parametrize("every", [5, 10, 50])
def test_regular_losses_are_gaps_unless_rounding_looks_the_same(saved, every):
    kept = ROWS % every < every - 1
    recording = read(saved({"t": ROWS[kept] / 500, "x": X[kept]}))
    assert (recording.sample_rate, len(recording.segments)) == (500, N // every)
    path = saved({"t": ROWS[kept] / 1000, "x": X[kept]})
    with pytest.raises(InputError, match=r"lost or the stamps are rounded.*as sample_rate"):
        read(path)
    assert len(read(path, sample_rate=1000).segments) == N // every
    assert len(read(path, sample_rate=1000 * (1 - 1 / every)).segments) == 1


@pytest.mark.parametrize("form", ["2024-3-5 9:4:{}:{}", "2024-03-05 09:04:0{}.{}", "09:04:0{},{}"])
def test_unpadded_milliseconds(saved, form):
    recording = read(saved({"time": [form.format(*divmod(10 * i, 1000)) for i in ROWS], "x": X}, sep="\t"))
    assert (recording.sample_rate, len(recording.segments)) == (pytest.approx(100), 1)


def test_a_speed_that_is_given_once_is_no_channel(saved):
    recording = read(saved({"x": X, "Speed": np.where(ROWS, 0, 1800)}))
    assert (names(recording), "1800" in recording.notices[0]) == (["x"], True)
