import numpy as np
import pandas as pd
import pytest
import soundfile

from judder.data import ReadOptions, Recording, find_recordings, read
from judder.errors import InputError
from judder.windows.inputs import choose_inputs

NOISE = np.random.default_rng(0).normal(0, 0.1, (400, 4))


def units(recording):
    return [channel.unit for channel in recording.channels]


def test_the_given_unit_goes_to_vibration_channels_that_state_none(tmp_path):
    pd.DataFrame(NOISE, columns=["x", "y (m/s2)", "speed", "motor current"]).to_csv(tmp_path / "a.csv", index=False)
    assert units(read(tmp_path / "a.csv", unit="g")) == ["g", "m/s2", None, None]
    assert units(find_recordings(Recording(NOISE[:, 0], sample_rate=100), ReadOptions(unit="g"))[0]) == ["g"]
    with pytest.raises(InputError, match="unit must be"):
        ReadOptions(unit="gee")


@pytest.mark.parametrize(
    ("unit", "taken", "kind"), [("A", ["A", None, "A", None], "current"), ("Pa", ["Pa", None, None, "Pa"], "acoustic")]
)
def test_amperes_and_pascals_tell_the_kind_of_sensor(unit, taken, kind):
    frame = pd.DataFrame(NOISE, columns=["ch1", "vibration", "motor current", "mic"])
    found = find_recordings(frame, ReadOptions(sample_rate=1000, unit=unit))
    assert units(found[0]) == taken
    assert choose_inputs(found, 64, None).sensors[0].kind == kind


@pytest.mark.parametrize("unit", ["MPa", "degC", "rpm"])
def test_a_unit_of_no_such_sensor_is_refused(unit):
    with pytest.raises(InputError, match="unit must be"):
        ReadOptions(unit=unit)


def test_a_channel_with_a_role_does_not_take_the_given_unit():
    found = find_recordings(pd.DataFrame(NOISE[:, :2], columns=["x", "n"]), ReadOptions(sample_rate=100, unit="g"))
    assert [channel.unit for channel in choose_inputs(found, 64, {"speed": "n"}).channels] == ["g", None]


def test_a_manifest_gives_units_unless_its_unit_column_numbers_machines(tmp_path):
    soundfile.write(tmp_path / "a.wav", NOISE[:, 0], 8000)
    listed = pd.DataFrame({"path": [tmp_path / "a.wav"] * 2, "unit": ["mm/s", None]})
    assert [units(one) for one in find_recordings(listed, ReadOptions(unit="g"))] == [["mm/s"], ["g"]]
    assert [one.tags.extra for one in find_recordings(listed.assign(unit=[1, 2]))] == [{"unit": 1}, {"unit": 2}]


def test_a_data_frame_of_samples_is_a_recording():
    frame = pd.DataFrame(NOISE, columns=list("wxyz"))
    (recording,) = find_recordings(frame, ReadOptions(sample_rate=500, channels="y", unit="g", rpm=60))
    assert (recording.sample_rate, units(recording), recording.tags.rpm) == (500, ["g"], 60)
    np.testing.assert_allclose(recording.samples()[0], NOISE[:, 2], rtol=1e-6)
