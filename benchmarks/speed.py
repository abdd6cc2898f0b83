"""Each feature beside its peer, on the same simulated input and threads, in one run.

python3 -m venv peers && peers/bin/pip install aeon pyod soundfile
python benchmarks/speed.py peers/bin/python [--only WORD]
"""

import argparse
import compileall
import logging
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import scipy.fft
import scipy.signal
import soundfile
import speed_published
from peers import ask_peer, best_s, one_fft_s

import judder
from judder.methods import create
from judder.signal.windows import sliding_windows
from judder.simulation import record
from judder.windows.windows import Windows
from judder.workers.threads import usable_cores

_IMPORTS = "import torch, sklearn.svm"
Row = tuple[str, str, str, float, float, float]
"""The work, its input, the peer, and the seconds of the peer, of Judder, and of reading and one FFT alone."""


def cut(recordings: list[judder.Recording], length: int) -> np.ndarray:
    return np.concatenate([sliding_windows(r.samples(), length=length, stride=length) for r in recordings])


def process_s(*arguments: str, repeats: int = 5) -> float:
    return best_s(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), repeats)


@cache
def baseline() -> tuple[judder.Model, np.ndarray]:
    """A default detector, and its training windows for the peers."""
    healthy = [record("roller-screw", seed=seed, duration_s=20) for seed in range(6)]
    return judder.fit(healthy, window=4096), cut(healthy, 4096)


def read_and_transform(files: list[Path]) -> None:
    """With the libraries alone."""
    for file in files:
        if file.suffix == ".csv":
            blocks = (np.array([column.to_numpy() for column in part.columns[1:]]) for part in pa.csv.open_csv(file))
        else:
            blocks = [soundfile.read(file, dtype="float32")[0].T]
        for block in blocks:
            scipy.fft.rfft(block[:, : block.shape[1] // 4096 * 4096].reshape(-1, 4096).astype(np.float32, copy=False))


def detector(python: str) -> Iterator[Row]:
    model, train = baseline()
    for count, seconds in ((1, 300), (1, 30), (1, 2), (50, 2)):
        new = [record("roller-screw", seed=9 + number, duration_s=seconds) for number in range(count)]
        peer, size = ask_peer(python, "knn", cut(new, 4096), x=train), f"{count} x {seconds} s of 3 x 20 kHz"
        ours_s, fft_s = best_s(partial(model.score, new)), one_fft_s(cut(new, 4096))
        yield "default detector", size, "Welch + PyOD KNN", peer["score"], ours_s, fft_s
        if (count, seconds) == (1, 2):
            verdict_s = best_s(partial(model.verdict, new[0]))
            yield "Model.verdict", size, "Welch + PyOD KNN", peer["score"], verdict_s, fft_s


def write_wavs(folder: Path, count: int, seconds: int) -> None:
    """All but a hundred are links, so that the files stay in the system's cache for both sides."""
    new = record("roller-screw", seed=9, duration_s=seconds * min(count, 100))
    for number, samples in enumerate(np.split(new.samples().T, min(count, 100))):
        soundfile.write(folder / f"{number}.wav", samples, round(new.sample_rate), "FLOAT")
    for number in range(100, count):
        (folder / f"{number}.wav").hardlink_to(folder / f"{number % 100}.wav")


def write_csv(folder: Path, minutes: int) -> None:
    minute = record("roller-screw", seed=9, duration_s=60).to_frame().astype(float).round(6)
    table = partial(pa.Table.from_pandas, preserve_index=False)
    with pa.csv.CSVWriter(str(folder / "long.csv"), table(minute).schema) as writer:
        for number in range(minutes):
            writer.write_table(table(minute.assign(**{"time [s]": (minute["time [s]"] + 60 * number).round(5)})))


def command(python: str, size: str, write: Callable[[Path], None], repeats: int, *options: str) -> Iterator[Row]:
    """``judder score`` on the files that ``write`` makes, with the defaults and with each of ``options``."""
    model, train = baseline()
    with tempfile.TemporaryDirectory() as folder:
        (data := Path(folder, "data")).mkdir()
        write(data)
        model.save(f"{folder}/model.judder")
        peer = ask_peer(python, "script", list(map(str, data.iterdir())), x=train, repeats=repeats)
        score = ["-m", "judder", "score", f"{folder}/model.judder", str(data), "--rpm", "300", "-o", f"{folder}/v.csv"]
        fft_s = best_s(partial(read_and_transform, list(data.iterdir())), repeats)
        for option in ("", *options):
            ours = process_s(*score, *option.split(), repeats=repeats)
            yield f"judder score {option}", size, "a script: read, Welch, KNN", peer["process"], ours, fft_s
        if size == "one 2 s file":
            yield "judder score", size, _IMPORTS, process_s("-c", _IMPORTS), ours, fft_s


def start_up(python: str) -> Iterator[Row]:
    return command(python, "one 2 s file", partial(write_wavs, count=1, seconds=2), 5)


def many_files(python: str) -> Iterator[Row]:
    return command(python, "10,000 files of 1 s", partial(write_wavs, count=10_000, seconds=1), 0, "--jobs 1")


def long_csv(python: str) -> Iterator[Row]:
    return command(python, "an hour as CSV", partial(write_csv, minutes=60), 0)


def kurtogram_and_envelope(samples: np.ndarray, sample_rate: float) -> list[np.ndarray]:
    """For each channel, the envelope spectrum of the band with the highest spectral kurtosis, at six resolutions."""
    spectra = []
    for x in samples:
        bands = []
        for length in 2 ** np.arange(3, 9):
            hz, _, z = scipy.signal.stft(x, sample_rate, nperseg=length)
            power = np.abs(z[2:-2]) ** 2
            kurtosis = (power**2).mean(axis=1) / power.mean(axis=1) ** 2
            bands.append((kurtosis.max(), hz[kurtosis.argmax() + np.array([1, 3])]))
        band = scipy.signal.butter(4, max(bands, key=lambda one: one[0])[1], "bandpass", fs=sample_rate, output="sos")
        envelope = np.abs(scipy.signal.hilbert(scipy.signal.sosfiltfilt(band, x)))
        spectra.append(np.abs(scipy.fft.rfft(envelope - envelope.mean())))
    return spectra


def explain(python: str) -> Iterator[Row]:
    for rig, seconds in (("roller-screw", 60), ("motor", 60), ("motor", 2)):
        new = record(rig, judder.simulation.RIGS[rig].states[1], seed=9, duration_s=seconds, sample_rate=20_000)
        size = f"{rig}, {seconds} s of 3 x 20 kHz"
        with scipy.fft.set_workers(usable_cores()):
            peer_s = best_s(partial(kurtogram_and_envelope, new.samples(), new.sample_rate))
        ours_s = best_s(partial(judder.explain, new))
        yield "explain", size, "SciPy kurtogram + envelope", peer_s, ours_s, one_fft_s(cut([new], 4096))


def classifier(python: str) -> Iterator[Row]:
    for rig, length, seconds in (("rv-reducer", 1024, 200), ("roller-screw", 4096, 25)):
        states = judder.simulation.RIGS[rig].states
        train, test = ([record(rig, state, seed=seed, duration_s=seconds) for state in states] for seed in (0, 1))
        x, new = cut(train, length), cut(test, length)
        y, ours = np.repeat(states, len(x) // len(states)), create("classifier", "auto")
        known = partial(Windows.bare, sample_rate=train[0].sample_rate, rpm=train[0].tags.rpm)
        peer, size = ask_peer(python, "minirocket", new, x=x, y=y), " x ".join(map(str, x.shape))
        fitting_s = best_s(partial(ours.fit, known(x), y))
        yield "default classifier, fitting", size, "MiniRocket", peer["fit"], fitting_s, one_fft_s(x)
        scoring_s = best_s(partial(ours.predict_proba, known(new)))
        yield "default classifier, scoring", size, "MiniRocket", peer["score"], scoring_s, one_fft_s(new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer_python", help="a Python that has aeon and PyOD")
    parser.add_argument("--only", default="", help="run the measures whose name holds this")
    arguments = parser.parse_args()
    logging.getLogger("judder").setLevel(logging.ERROR)
    # pip does this for the peers, and for Judder unless it is installed for editing.
    compileall.compile_dir(Path(judder.__file__).parent, quiet=1)
    own = detector, start_up, many_files, long_csv, explain, classifier
    measures = [partial(measure, arguments.peer_python) for measure in own if arguments.only in measure.__name__]
    measures += [measure for measure in speed_published.MEASURES if arguments.only in measure.__name__]
    table = pd.DataFrame(
        [row for m in measures for row in m()], columns=["work", "input", "peer", "peer_s", "judder_s", "fft_s"]
    )
    print(f"{usable_cores()} threads")
    table = table.assign(ratio=table["peer_s"] / table["judder_s"], over_fft=table["judder_s"] / table["fft_s"])
    print(table.to_string(index=False, float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
