import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import judder
from judder.assessors.diagnosis.assessor import Diagnosis
from judder.assessors.screen.assessor import Screen
from judder.methods import CLASSIFIERS, DETECTORS
from judder.scorers.neighbours import Blend
from judder.simulation import record

CONFIG = {
    "detector": {"deep-svdd": {"width": 4, "epochs": 1}},
    "classifier": {name: {"width": 4, "steps": 10, "batch_size": 16} for name in CLASSIFIERS if name != "auto"},
}
# Each detector and each classifier, in as few models as can hold them.
PAIRS = list(zip([*DETECTORS, *["auto"] * len(CLASSIFIERS)], CLASSIFIERS, strict=False))


def screw(state, seed):
    samples = record("roller-screw", state, seed=seed, duration_s=0.6).samples()
    return judder.Recording(samples, sample_rate=20_000, channels=["x", "y", "z"], units="g", label=state, rpm=300)


@pytest.fixture(scope="module")
def training():
    return [screw(state, seed) for state in ("healthy", "roller-tooth") for seed in range(2)]


@pytest.fixture(scope="module")
def model(training):
    return judder.fit(training, window=1024)


def run_graph(path, recording, window):
    """As another program would: with ONNX Runtime and NumPy alone."""
    session, samples = onnxruntime.InferenceSession(path), recording.samples()
    count = samples.shape[1] // window
    windows = samples[:, : count * window].reshape(len(samples), count, window).swapaxes(0, 1)
    fed = {"windows": windows, "rpm": np.full(count, recording.tags.rpm, np.float32)}
    results = session.run(None, {given.name: fed[given.name] for given in session.get_inputs()})
    about = {name: json.loads(text) for name, text in session.get_modelmeta().custom_metadata_map.items()}
    return dict(zip([output.name for output in session.get_outputs()], results, strict=True)), about


@pytest.mark.parametrize(("detector", "classifier"), PAIRS)
def test_every_method_gives_what_score_gives(detector, classifier, training, tmp_path, run):
    model = judder.fit(training, detector=detector, classifier=classifier, window=1024, config=CONFIG)
    model.save(tmp_path / "m.judder")
    path = tmp_path / "m.onnx"
    assert run("export", tmp_path / "m.judder", "-o", path).code == 0
    for new in (screw("healthy", 7), screw("roller-tooth", 7)):
        (results, about), verdicts = run_graph(path, new, 1024), model.score(new, windows=True)
        np.testing.assert_allclose(results["score"], verdicts["score"], rtol=2e-3)
        np.testing.assert_allclose(results["limit"], verdicts["limit"], rtol=1e-6)
        expected = verdicts[[f"p_{label}" for label in about["labels"]]]
        np.testing.assert_allclose(results["probabilities"], expected, atol=2e-3)
    assert (about["sample_rate"], about["channels"], about["units"]) == (20_000, list("xyz"), list("ggg"))
    for place in (tmp_path, Path(judder.__file__).parent, sys.prefix):
        assert str(place).encode() not in path.read_bytes()


def test_recordings_are_checked_too_and_the_file_is_the_same(model, tmp_path):
    plain, checked = model.export(tmp_path / "a.onnx"), model.export(tmp_path / "b.onnx", screw("healthy", 7))
    assert checked.windows - plain.windows == 12_000 // 1024
    assert (tmp_path / "a.onnx").read_bytes() == (tmp_path / "b.onnx").read_bytes()


@pytest.mark.parametrize("error", [1.01, np.nan])
def test_a_graph_that_differs_is_refused(model, tmp_path, monkeypatch, error):
    right = Blend.onnx
    monkeypatch.setattr(Blend, "onnx", lambda self, x: right(self, x) * error)
    (path := tmp_path / "m.onnx").write_bytes(b"old")
    with pytest.raises(judder.InputError, match="was not written"):
        model.export(path)
    assert path.read_bytes() == b"old"


def test_a_classifier_that_reads_fault_lines_is_left_out_and_said_so(tmp_path, caplog):
    recordings = judder.simulate("roller-screw", states=["healthy", "roller-tooth"], assets=1, loads=[4], duration_s=6)
    model = judder.fit(recordings, window=16384, channels="x")
    assert model.export(tmp_path / "m.onnx").outputs == ["score", "limit"]
    assert "only the detector is exported" in caplog.text
    with pytest.raises(judder.InputError, match="has no detector"):
        replace(model, judge=model.judge.only(Screen, Diagnosis)).export(tmp_path / "m.onnx")


def test_the_model_is_never_overwritten_and_a_missing_library_is_named(model, tmp_path, run, monkeypatch):
    model.save(path := tmp_path / "m.judder")
    assert "ends in .onnx" in run("export", path, "-o", path).err and judder.load(path).labels
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert 'pip install "judder[export]"' in run("export", path, "-o", tmp_path / "m.onnx").err
