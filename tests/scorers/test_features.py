import numpy as np

import judder
from judder.assessors.detection.assessor import Detection
from judder.assessors.diagnosis.assessor import Diagnosis
from judder.scorers import spectral
from judder.scorers.features import run_together
from judder.windows.windows import Windows


def test_the_detector_and_the_classifier_share_one_transform(hum, monkeypatch):
    model = judder.fit([hum(0, seconds=4), hum(1, seconds=4, knocks_hz=30, label="knock")], window=1024)
    scorers, windows = (
        [model.judge[Detection].scorer, model.judge[Diagnosis].scorer],
        Windows.bare(np.float32([hum(2).samples()[:, :1024]])),
    )
    apart, calls = [scorer(windows.samples, windows) for scorer in scorers], []
    for kind in (spectral.BandLevels, spectral.Impulsiveness):
        monkeypatch.setattr(
            kind, "transform", lambda self, x, real=kind.transform: calls.append(type(self)) or real(self, x)
        )
    for together, alone in zip(run_together(scorers, windows), apart, strict=True):
        np.testing.assert_array_equal(together, alone)
    assert calls == [spectral.BandLevels, spectral.Impulsiveness]
