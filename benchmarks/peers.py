"""Times aeon and PyOD in an environment of their own, as they pin other versions of NumPy."""

import json
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def best_s(work, repeats=3):
    """The shortest of a first run, which may have to warm up, and some more: for at least a second, if it is quick."""
    times = []
    while len(times) <= repeats or (repeats and sum(times) < 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def one_fft_s(windows):
    """The least that any method needs: to transform each window once, in blocks that stay in the cache."""
    from scipy.fft import rfft

    step = max(1, (1 << 17) // windows.shape[-1])
    return best_s(lambda: [rfft(windows[start : start + step]).size for start in range(0, len(windows), step)])


def ask_peer(python, peer, test, **train):
    """Run one of the functions below with the peers' Python. Gives its times in seconds, by name."""
    from judder.workers.threads import usable_cores

    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/train.npz", **train)
        np.save(f"{folder}/test.npy", test)
        command = [python, __file__, peer, folder, str(usable_cores())]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def spectra(windows, threads):
    from scipy.fft import set_workers
    from scipy.signal import welch

    with set_workers(threads):
        return np.log(welch(windows, nperseg=512)[1]).reshape(len(windows), -1)


def knn(train, test, threads):
    from pyod.models.knn import KNN

    # A second thread slows it down on a short recording, so it gets whichever is quicker.
    seconds = []
    for jobs in {1, threads}:
        detector = KNN(n_jobs=jobs).fit(spectra(train["x"], jobs))
        seconds.append(best_s(lambda: detector.predict(spectra(test, jobs))))  # noqa: B023
    return {"score": min(seconds)}


def script(train, paths, threads):
    """The whole process of ``score_files``."""
    from pyod.models.knn import KNN

    threads = threads if len(paths) == 1 else 1
    with tempfile.TemporaryDirectory() as folder:
        detector = KNN(n_jobs=threads).fit(spectra(train["x"], threads))
        Path(folder, "job.pickle").write_bytes(pickle.dumps((detector, train["x"].shape[2], paths.tolist())))
        command = [sys.executable, __file__, "score_files", folder, str(threads)]
        return {"process": best_s(lambda: subprocess.run(command, check=True), repeats=int(train["repeats"]))}


def score_files(detector, length, paths, threads):
    """The share of each file's windows that are flagged."""
    if paths[0].endswith(".csv"):
        import pandas as pd

        files = (pd.read_csv(path).to_numpy(np.float32)[:, 1:] for path in paths)
    else:
        import soundfile

        files = (soundfile.read(path, dtype="float32")[0] for path in paths)
    shares = []
    for samples in files:
        windows = samples[: len(samples) // length * length].reshape(-1, length, samples.shape[1]).swapaxes(1, 2)
        pieces = np.array_split(windows, len(windows) // 2000 + 1)
        shares.append(np.concatenate([detector.predict(spectra(piece, threads)) for piece in pieces]).mean())
    return shares


def minirocket(train, test, threads):
    from aeon.classification.convolution_based import MiniRocketClassifier

    classifier, x, y = MiniRocketClassifier(n_jobs=threads, random_state=0), train["x"], train["y"]
    fit_s = best_s(lambda: classifier.fit(x, y), repeats=1)
    return {"fit": fit_s, "score": best_s(lambda: classifier.predict_proba(test), repeats=1)}


def forest(train, test, threads):
    """On one thread, as it is set against Judder's processor time."""
    from pyod.models.iforest import IForest

    detector, year = IForest(random_state=0), train["x"]
    seconds = {"fit": best_s(lambda: detector.fit(year), repeats=0)}
    seconds["score"] = best_s(lambda: detector.decision_function(year), repeats=0)
    return seconds | {"stretch": best_s(lambda: detector.decision_function(test))}


if __name__ == "__main__":
    peer, folder, threads = sys.argv[1:]
    if peer == "score_files":
        score_files(*pickle.loads(Path(folder, "job.pickle").read_bytes()), int(threads))
    else:
        measure = {"knn": knn, "script": script, "minirocket": minirocket, "forest": forest}[peer]
        print(json.dumps(measure(np.load(f"{folder}/train.npz"), np.load(f"{folder}/test.npy"), int(threads))))
