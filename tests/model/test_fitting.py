import json
import zipfile

import numpy as np
import pytest

import judder
from judder import InputError
from judder.data.labels import label_recordings
from judder.windows.inputs import choose_inputs
from judder.windows.length import choose_window
from judder.windows.sampling import collect


@pytest.mark.parametrize(
    ("given", "healthy", "expected"),
    [
        ([None, "Normal", "inner"], None, ["healthy", "healthy", "inner"]),
        (["ok", "inner"], "OK", ["healthy", "inner"]),
        (["Inner", "inner", "a + b", "b+a"], "none", ["Inner", "Inner", "a+b", "a+b"]),
    ],
)
def test_labels(hum, given, healthy, expected):
    assert label_recordings([hum(seconds=0.1, label=label) for label in given], healthy).labels == expected


def test_labels_without_a_healthy_one_are_listed(hum):
    with pytest.raises(InputError, match=r"they are bad, good\. Pass healthy=.NAME., or healthy=.none."):
        judder.fit([hum(0, label="good"), hum(1, label="bad")])


def test_unlabelled_rows_of_a_manifest_are_left_out(hum):
    rows = [hum(seconds=0.1, label=label, from_manifest=True) for label in ("healthy", None)]
    assert label_recordings(rows).recordings == rows[:1]


@pytest.mark.parametrize(
    ("settings", "window"), [({}, 1024), ({"rpm": 300}, 4096), ({"rpm": 300, "seconds": 9}, 1024), ({"rate": 25}, 64)]
)
def test_the_window_follows_rate_speed_and_length(hum, settings, window):
    assert choose_window([hum(**{"seconds": 100} | settings)], ["healthy"], None)[0] == window


def test_the_sample_is_bounded_and_spares_scarce_labels(hum):
    recordings = [hum(0, seconds=200), hum(1, seconds=2)]
    windows = collect(recordings, ["healthy", "rare"], choose_inputs(recordings, 512), max_bytes=100 * 4096)
    rare = windows.labels == "rare"
    assert (rare.sum(), len(windows)) == (15, pytest.approx(100, abs=1))
    assert windows.spans.start_s[~rare].max() > 195
    first = round(windows.spans.start_s[3] * 4000)
    np.testing.assert_array_equal(windows.samples[3], recordings[0].samples()[:, first : first + 512])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 30_000}, "Too little healthy data"),
        ({"window": 40_000}, "shorter than one window"),
        ({"window": 3}, "at least 32"),
        ({"false_alarm_rate": 1}, "such as 0.01"),
        ({"detector": "deep"}, "Choose one of: auto, deep-svdd"),
        ({"classifier": "resnet"}, "at least two labels"),
        ({"config": {"detector": {"auto": {"band": 3}}}}, "no parameter 'band'"),
        ({"config": {"deep-svdd": {"epochs": 3}}}, r"Use one of \[detector.auto\]"),
        ({"roles": {"speed": "x", "load": "y"}}, "no channel to judge"),
    ],
)
def test_what_cannot_be_fitted_is_explained(hum, settings, message):
    with pytest.raises(InputError, match=message):
        judder.fit(hum(), **settings)


def test_silence_cannot_be_fitted(hum):
    with pytest.raises(InputError, match="Check the sensors"):
        judder.fit(hum(edit=lambda samples: samples.fill(0)))


def rewritten(model, path, change):
    model.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    contents = json.loads(members["model.json"])
    change(contents, members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (members | {"model.json": json.dumps(contents)}).items():
            archive.writestr(name, data)
    return path


def header(descr, shape):
    text = str({"descr": descr, "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text + bytes(64)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda contents, members: contents.update(format=99), "Upgrade Judder"),
        (lambda contents, members: contents["model"].update(part="os:system"), "not a Judder model"),
        (lambda contents, members: contents.update(model=json.loads("[" * 99 + "]" * 99)), "nests deeper"),
        (lambda contents, members: contents.update(padding=" " * (17 << 20)), "more than the limit"),
        (lambda contents, members: members.update({"0.npy": header("|O", (1,))}), "not a Judder model"),
        (lambda contents, members: members.update({"0.npy": header("<f8", (10**12,))}), "larger than its file"),
        (lambda contents, members: (contents.update(model={"graph": "g"}), members.update(g=b"location")), "another"),
        (lambda contents, members: members.pop("3.npy"), "damaged"),
    ],
)
def test_a_model_file_is_data_within_limits(hum_model, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        judder.load(rewritten(hum_model, tmp_path / "model.judder", change))


def test_an_interrupted_save_leaves_the_old_model(hum_model, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    (path := tmp_path / "model.judder").write_bytes(b"old")
    monkeypatch.setattr(zipfile.ZipFile, "writestr", interrupt)
    with pytest.raises(KeyboardInterrupt):
        hum_model.save(path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("model.judder", b"old")]
