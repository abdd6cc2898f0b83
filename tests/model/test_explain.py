import re

import numpy as np
import pandas as pd
import pytest

import judder
from judder.data import Recording, find_recordings
from judder.model.explain import explain
from judder.model.explain_change import moved_bands, score_by_position
from judder.simulation import RIGS, record, simulate

RACES = ("inner", "outer")


def test_cwru_drive_end(shared):
    table = explain(shared / "data/cwru")
    truth, named = table["label"].str.split("_").str[0], table["suspect"]
    assert (named[truth.isin(RACES)] == truth[truth.isin(RACES)]).sum() >= 20
    for race in RACES:
        assert not (named + table["also"])[truth != race].str.contains(race).any()
    assert named[truth == "healthy"].tolist() == [""] * 4


def test_cwru_fan_end_whose_lines_lie_beside_shaft_harmonics(shared):
    files = {270: "inner", 274: "inner", 278: "inner", 294: "outer", 313: "outer", 315: "outer", 282: "", 290: ""}
    folder = shared / "data/cwru"
    paths = [folder / f"{number}.mat" for number in files]
    table = explain(paths, machine=folder / "FE.toml", channels="*FE_time", sample_rate=12_000, rpm=1797)
    assert table["suspect"].tolist() == list(files.values())


def test_run_to_failure(shared):
    folder = shared / "data/run-to-failure"
    table = explain(find_recordings(folder)[::16], machine=folder / "machine.toml")
    assert set(table["suspect"][table["label"] == "healthy"]) == {""}
    assert set(table["suspect"][table["snapshot"].astype(int) >= 600]) == {"outer"}


def test_a_model_shows_which_channel_and_band_moved_and_by_how_much():
    def recording(seed, gain):
        samples = np.random.default_rng(seed).standard_normal((2, 80_000))
        spectrum = np.fft.rfft(samples[1])
        spectrum[20_000:30_000] *= gain
        return Recording([samples[0], np.fft.irfft(spectrum)], sample_rate=8000, channels=["x", "y"])

    model = judder.fit([recording(seed, 1) for seed in range(3)], window=4096)
    assert moved_bands(model.compare(recording(7, 1))).empty
    for gain_db in (12, -12):
        ((channel, low_hz, high_hz, change_db),) = moved_bands(model.compare(recording(7, 10 ** (gain_db / 20)))).values
        assert (channel, change_db) == ("y", pytest.approx(gain_db, abs=1))
        assert (low_hz, high_hz) == pytest.approx((2000, 3000), abs=130)
    assert re.fullmatch(r"y \d+-\d+ Hz \+1[12]\.\d dB", explain(recording(7, 4), model=model)["moved"][0])


def test_a_model_remembers_machine_and_roles_and_shows_the_score_against_position():
    def strokes(state, seed, **tags):
        settings = {"severity": 3, "motion": "strokes", "extra_channels": ["position"], "duration_s": 7.2}
        made = record("roller-screw", state, seed=seed, **settings)
        samples = made.select(["x", "position"]).samples()
        return Recording(samples, sample_rate=20_000, channels=["x", "nut"], units=["g", "mm"], **tags)

    healthy = [strokes("healthy", seed, machine=RIGS["roller-screw"].machine_path) for seed in range(3)]
    model, pitted = judder.fit(healthy, roles={"position": "nut"}, window=2048), strokes("screw-pit", 5)
    along = score_by_position(model.judge, pitted)
    for _, one_way in along.groupby("direction"):
        assert 45 <= one_way["position"][one_way["score"].idxmax()] <= 75
    row = explain(pitted, model=model).iloc[0]
    assert (row["suspect"], row["status"], row["position"]) == ("screw", "anomalous", pytest.approx(60, abs=4))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rv")
    simulate("rv-reducer", folder, states=["healthy", "planet"], assets=1, loads=[60])
    return folder


def test_the_command_prints_the_suspect_and_what_it_cannot_tell(run, folder):
    done = run("explain", folder)
    assert done.code == 0
    assert "planet or cycloid" in done.out
    assert "same rate" in done.err


def test_an_unreadable_file_costs_the_others_nothing(run, folder, tmp_path):
    (tmp_path / "broken.wav").write_text("no audio")
    done = run("explain", folder, tmp_path / "broken.wav", "-o", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert (done.code, table["suspect"].tolist()) == (2, ["", "planet or cycloid", ""])
    assert "broken.wav" in table["error"][2]
    assert table["simulated"][0] == "True"


def test_without_a_speed_the_command_names_no_part_and_offers_the_speed(run, tmp_path):
    simulate("motor", tmp_path, states=["outer"], assets=1, loads=[50])
    done = run("explain", *tmp_path.glob("outer/*"), "--machine", tmp_path / "machine.toml")
    assert (done.code, "Suspects: none" in done.err) == (0, True)
    assert "Pass --rpm" in done.err
    assert "suggests 1,480" in done.err


def test_frequencies_command(run, folder):
    done = run("frequencies", folder / "machine.toml", "--rpm", "400")
    assert (done.code, done.out.count("2.20386")) == (0, 2)
