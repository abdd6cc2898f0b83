"""Times aeon and PyOD for speed.py, which runs this in their own environment: they pin other versions of NumPy."""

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


def spectra(windows, threads):
    from scipy.fft import set_workers
    from scipy.signal import welch

    with set_workers(threads):
        return np.log(welch(windows, nperseg=512)[1]).reshape(len(windows), -1)


def knn(train, test, threads):
    from pyod.models.knn import KNN

    detector = KNN(n_jobs=threads).fit(spectra(train["x"], threads))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "knn.pickle").write_bytes(pickle.dumps(detector))
        np.save(f"{folder}/test.npy", test)
        command = [sys.executable, __file__, "fitted-knn", folder, str(threads)]
        process_s = best_s(lambda: subprocess.run(command, check=True))
    return {"score": best_s(lambda: detector.predict(spectra(test, threads))), "process": process_s}


def minirocket(train, test, threads):
    from aeon.classification.convolution_based import MiniRocketClassifier

    classifier, x, y = MiniRocketClassifier(n_jobs=threads, random_state=0), train["x"], train["y"]
    fit_s = best_s(lambda: classifier.fit(x, y), repeats=1)
    return {"fit": fit_s, "score": best_s(lambda: classifier.predict_proba(test), repeats=1)}


if __name__ == "__main__":
    peer, folder, threads = sys.argv[1:]
    test = np.load(f"{folder}/test.npy")
    if peer == "fitted-knn":
        pickle.loads(Path(folder, "knn.pickle").read_bytes()).predict(spectra(test, int(threads)))
    else:
        measure = {"knn": knn, "minirocket": minirocket}[peer]
        print(json.dumps(measure(np.load(f"{folder}/train.npz"), test, int(threads))))
