"""The defaults on fixed tasks, beside the best recorded baseline.

    python benchmarks/tasks.py TASKS

TASKS holds tasks.csv (task, kind, window), baselines.csv (task, method, value), and TASK/FOLD/train.csv and test.csv.
"""

import logging
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import judder
from judder.data import find_recordings
from judder.workers import Workers


def measure(fold: tuple[Path, str, int]) -> dict[str, float]:
    folder, kind, window = fold
    logging.getLogger("judder").setLevel(logging.ERROR)
    test = find_recordings(folder / "test.csv")
    for recording in test:
        # In these sets an asset's name gives its fault away.
        recording.tags = replace(recording.tags, asset=None)
    verdicts = judder.fit(folder / "train.csv", window=window).score(test, windows=kind != "drift")
    label, fault, alarm = verdicts["label"], verdicts["fault"], verdicts["status"] == "anomalous"
    faulty = label != "healthy"
    if kind in ("detect", "drift"):
        rates = {"false alarms": alarm[~faulty].mean(), "caught": alarm[faulty].mean()}
        balanced = (1 - rates["false alarms"] + rates["caught"]) / 2
        return {"auto": balanced if kind == "drift" else roc_auc_score(faulty, verdicts["score"])} | rates
    names = {
        "wrong name": (~fault.isin(["", "unknown"]) & (fault != label)).mean(),
        "right name": (fault == label)[faulty].mean(),
    }
    if kind == "diagnose":
        return {"auto": (verdicts.filter(regex="^p_").idxmax(axis=1).str[2:] == label).mean()} | names
    return {"auto": np.mean([roc_auc_score(label == one, verdicts[f"p_{one}"]) for one in set(label[faulty])])} | names


def main(root: Path) -> None:
    tasks = pd.read_csv(root / "tasks.csv", index_col="task")
    baselines = pd.read_csv(root / "baselines.csv").pivot(index="task", columns="method", values="value")
    folds = [(f, t.kind, int(t.window)) for t in tasks.itertuples() for f in sorted((root / t.Index).iterdir())]
    found = pd.DataFrame(Workers(jobs=0).map(measure, folds, "Tasks"), [folder.parent.name for folder, *_ in folds])
    table = found.groupby(level=0).mean().assign(baseline=baselines.max(axis=1))
    print(table.round(3).to_string(na_rep=""))
    for kind, names in tasks[tasks["kind"] != "drift"].groupby("kind").groups.items():
        best = (1 - baselines.loc[names].dropna(axis=1)).mean().min()
        print(f"{kind}: mean error over the best single baseline's: {(1 - table['auto'][names]).mean() / best:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
