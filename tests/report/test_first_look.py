import json
import re

import numpy as np
import pytest

import judder
from judder.report import figures, selection
from judder.simulation import record


def test_a_plain_recording_has_a_spectrum_with_true_levels():
    time_s = np.arange(80_000) / 8000
    samples = sum(
        mm_s * 2**0.5 * 2 * np.pi * hz / 9806.65 * np.sin(2 * np.pi * hz * time_s) for hz, mm_s in [(25, 4), (50, 2)]
    )
    recording = judder.Recording(samples, sample_rate=8000, units="g", rpm=1500)
    line = figures.spectrum(recording, quantity="velocity").data[0]
    assert np.interp([25, 37, 50], line.x, line.y) == pytest.approx([4, 0, 2], abs=0.02)
    image = figures.spectrogram(recording).data[0]
    assert image.x[np.argmax(image.z[3])] == pytest.approx(50, abs=30)
    with pytest.raises(judder.InputError, match="unit"):
        figures.spectrum(judder.Recording(samples, sample_rate=8000), quantity="velocity")


def test_a_mesh_is_labelled():
    made = record("rv-reducer", duration_s=4)
    labels = figures.spectrum(made, evidence=judder.evidence_for(made)).layout.annotations
    assert pytest.approx(79.34, abs=0.05) in [label.x for label in labels if label.text == "GMF"]


def test_the_report_lists_what_it_could_not_read_or_draw(run, tmp_path):
    (tmp_path / "broken.wav").write_text("no audio")
    np.save(tmp_path / "short.npy", np.random.default_rng(0).standard_normal(12))
    done = run("explain", tmp_path, "--sample-rate", 1000, "--report", tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert (done.code, "broken.wav" in page, "The signal cannot be rated" in page) == (2, True, True)


def test_the_report_lists_every_recording_and_names_the_machine(run, pump, words, tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "MOST_EXAMINED", 4)
    for number in range(55):
        np.save(tmp_path / f"take{number}.npy", pump.samples(number == 40, duration_s=1))
    options = ["--sample-rate", 4000, "--rpm", 600, "--machine", pump.machine, "--report", tmp_path / "out.html"]
    assert run("explain", tmp_path / "*.npy", *options).code == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    listed = json.loads(re.search(r'json">(\{"cells.*?)</script>', page)[1])
    assert (len(listed["cells"]), listed["texts"][listed["cells"][0][0]][-10:]) == (55, "take40.npy")
    assert sum(link.startswith("#") for link in listed["links"]) == 4
    assert "First look: pump" in words(tmp_path / "out.html")
