"""Peak memory and time of the command on long files and on many files, all simulated. It needs about 4 GB of disk.

python benchmarks/memory.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd


def write(folder: Path, kind: str, size: int) -> None:
    """``size`` is minutes of one tri-axial 20 kHz file, or a number of one-second files."""
    import pyarrow as pa
    import pyarrow.csv
    import soundfile

    from judder.simulation import record

    pieces = (
        record("roller-screw", seed=seed, duration_s=1 if kind == "files" else 60).samples() for seed in range(size)
    )
    if kind == "files":
        for number, samples in enumerate(pieces):
            soundfile.write(folder / f"{number}.wav", samples.T / 16, 20_000, "PCM_16")
    elif kind == "wav":
        with soundfile.SoundFile(folder / "long.wav", "w", 20_000, 3, "FLOAT") as file:
            for samples in pieces:
                file.write(samples.T)
    else:
        with pyarrow.csv.CSVWriter(folder / "long.csv", pa.schema(dict.fromkeys("xyz", pa.float32()))) as file:
            for samples in pieces:
                file.write(pa.table(dict(zip("xyz", samples.round(5), strict=True))))


def measure(*arguments: object) -> dict[str, float]:
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "judder", *map(str, arguments)], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"judder {arguments[0]} failed")
    return {"seconds": time.perf_counter() - start, "peak_MB": usage.ru_maxrss * 1024 / 1e6}


def main() -> None:
    rows = []
    for kind, sizes in (("wav", (6, 60)), ("csv", (6, 60)), ("files", (1000, 10_000))):
        for size in sizes:
            with tempfile.TemporaryDirectory() as scratch:
                (data := Path(scratch, "data")).mkdir()
                # In a process of its own, since a child's peak starts from its parent's.
                subprocess.run([sys.executable, __file__, data, kind, str(size)], check=True)
                model, rate = Path(scratch, "model.judder"), ("--sample-rate", 20_000)
                fitted = measure("fit", data, "-o", model, *rate)
                scored = measure("score", model, data, "-o", Path(scratch, "verdicts.csv"), *rate)
            name = f"{size} files of 1 s" if kind == "files" else f"{size} min as {kind}"
            rows += [{"input": name, "command": "fit"} | fitted, {"input": name, "command": "score"} | scored]
    print(pd.DataFrame(rows).round(1).to_string(index=False))


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])) if sys.argv[1:] else main()
