"""Training on CUDA beside training on the processor, with the same simulated windows and seed.

python benchmarks/devices.py
"""

import time

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import accuracy_score, roc_auc_score

from judder.methods import create
from judder.signal.windows import sliding_windows
from judder.simulation import record


def windows(rig: str, states: list[str], length: int, seed: int, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    recordings = (record(rig, state, seed=seed, duration_s=seconds, severity=5) for state in states)
    parts = [sliding_windows(recording.samples(), length=length, stride=length) for recording in recordings]
    return np.concatenate(parts), np.repeat(np.arange(len(states)), len(parts[0]))


def main() -> None:
    rows = []
    for job, name, rig, states, length, seconds, parameters in (
        ("detector", "deep-svdd", "roller-screw", ["healthy", "lubrication"], 4096, 120, {}),
        ("classifier", "resnet", "rv-reducer", ["healthy", "planet", "cycloid+pin"], 1024, 600, {"steps": 400}),
    ):
        train, (x, y) = windows(rig, states, length, 0, seconds), windows(rig, states, length, 1, seconds / 10)
        for device in ("cuda", "cuda", "cpu"):
            start = time.perf_counter()
            method = create(job, name, parameters, device=device).fit(*train)
            fit_s = time.perf_counter() - start
            quality = (
                roc_auc_score(y, method.decision_function(x))
                if job == "detector"
                else accuracy_score(y, method.predict(x))
            )
            rows.append({"method": name, "device": device, "fit_s": fit_s, "auroc_or_accuracy": quality})
    print(
        f"{torch.cuda.get_device_name()}; {torch.get_num_threads()} threads. The first run on CUDA includes its start."
    )
    print(pd.DataFrame(rows).round(4).to_string(index=False))


if __name__ == "__main__":
    main()
