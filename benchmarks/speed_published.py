"""The published methods beside the usual way of running them. Part of speed.py."""

from functools import partial

import numpy as np
import pywt
import torch
from peers import best_s, one_fft_s
from sklearn.svm import OneClassSVM

import judder
from judder.data.labels import label_recordings
from judder.methods import create
from judder.methods.detectors.deep_svdd import PUBLISHED
from judder.methods.nets import architectures
from judder.model.preparing import prepare
from judder.signal.windows import sliding_windows
from judder.simulation import record, simulate
from judder.studies.roller_screw import GAMMAS, sweep_gammas


def eager(network: torch.nn.Module, x: np.ndarray) -> torch.Tensor:
    with torch.inference_mode():
        return torch.cat([network(batch) for batch in torch.from_numpy(x).split(32)])


def deep_svdd():
    def windows(seed, seconds):
        samples = record("roller-screw", seed=seed, duration_s=seconds).samples()
        return np.ascontiguousarray(sliding_windows(samples, length=4096, stride=4096))

    def usual(x, ours, network):
        nodes = pywt.WaveletPacket((x - 0.1) / 2, "db4", "periodization", ours.level, axis=-1)
        matrices = np.stack([node.data for node in nodes.get_level(ours.level, "freq")], axis=2)
        if ours.features == "band-energy":
            matrices = (np.log(np.square(matrices).mean(axis=-1) + 1e-10)[:, :, None] - 0.1) / 2
        offsets = eager(network, matrices) - centre
        return (offsets @ metric if ours.whiten else offsets).square().sum(dim=1)

    centre, metric, inputs = torch.zeros(256), torch.eye(256), {seconds: windows(1, seconds) for seconds in (2, 200)}
    for name, parameters in {"Deep SVDD": {}, "Deep SVDD as published": PUBLISHED}.items():
        ours = create("detector", "deep-svdd", parameters | {"epochs": 1}, device="cpu").fit(windows(0, 10))
        network = architectures.deep_svdd(ours.scorer_.steps[0](inputs[2], None).shape[1:], ours.width).eval()
        for seconds, x in inputs.items():
            times = best_s(partial(usual, x, ours, network)), best_s(partial(ours.decision_function, x))
            yield f"{name}, scoring", f"{seconds} s of 3 x 20 kHz", "PyWavelets + eager PyTorch", *times, one_fft_s(x)


def resnet_scoring():
    """Trains the published ResNet for an eighth of its default steps, which takes some minutes."""
    fitted = create("classifier", "resnet", {"steps": 400}, device="cpu")
    data = {"states": ["healthy", "planet", "cycloid+pin"], "assets": 1, "severity": 3, "duration_s": 60}
    judder.model.fitting.fit_windows(prepare(label_recordings(simulate("rv-reducer", **data)), [fitted]), None, fitted)
    new = prepare(label_recordings(simulate("rv-reducer", seed=1, loads=[10, 70, 110], **data)), [fitted], stride=1024)
    x, network = new.samples, architectures.resnet((1, 128, 8), 64).eval()
    same = np.mean(fitted.predict_proba(x).argmax(axis=1) == fitted.full_scorer_(x, new)[:, :-1].argmax(axis=1))
    times = best_s(lambda: eager(network, x.reshape(-1, 1, 128, 8)), 1), best_s(lambda: fitted.predict_proba(x))
    yield f"ResNet, scoring ({same:.1%} same labels)", f"{len(x)} x 1024", "eager fp32 PyTorch", *times, one_fft_s(x)


def gamma_sweep():
    method = create("detector", "ocsvm")
    windows = prepare(label_recordings([record("roller-screw", duration_s=140)]), [method], stride=4096)
    learn, test = windows.take(np.arange(601)), windows.take(np.arange(601, 681))
    _, vectors = method.fit_vectors(learn)
    # Timed once and with no warm-up, as it takes minutes.
    usual_s = sum(best_s(lambda g=gamma: OneClassSVM(gamma=g, nu=method.nu).fit(vectors), 0) for gamma in GAMMAS)
    yield (
        "sweep over 50 gammas",
        "601 x 3 x 4096",
        "50 OneClassSVM fits",
        usual_s,
        best_s(lambda: sweep_gammas(method, learn, test)),
        one_fft_s(learn.samples),
    )


MEASURES = (deep_svdd, resnet_scoring, gamma_sweep)
