"""Verdicts on faults never learned, on healthy running, with several kinds of sensor and under changing speed.

python benchmarks/verdicts.py unknown CWRU_FOLDER
python benchmarks/verdicts.py false-alarms [SEEDS]
python benchmarks/verdicts.py fusion
python benchmarks/verdicts.py motion
"""

import logging
import sys
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score
from splits import load, share, where, without

import judder
from judder.methods import DETECTORS
from judder.simulation import RIGS, record

SMALL = {"detector": {"deep-svdd": {"width": 8, "epochs": 10}}}


def unknown(folder: str) -> pd.DataFrame:
    """Each family of faults is left out of training in turn."""
    cwru, rows = load(Path(folder)), []
    splits = [("same loads", share(cwru, 0, 0.7), share(cwru, 0.7, 1))]
    splits += [("new loads", train := where(cwru, load=[hp]), without(cwru, train)) for hp in range(4)]
    for name, train, test in splits:
        for family in ("ball", "inner", "outer"):
            model = judder.fit([r for r in train if not r.tags.label.startswith(family)], window=1024)
            verdicts = model.score(test, windows=True)
            new, fault, label = verdicts["label"].str.startswith(family), verdicts["fault"], verdicts["label"]
            kept = (fault == label)[~new & (label != "healthy")].mean()
            rows.append({"split": name, "left out": family, "unknown": (fault[new] == "unknown").mean(), "kept": kept})
    return pd.DataFrame(rows).groupby(["split", "left out"], sort=False).mean()


def strokes(asset: int, seeds: range, state: str = "healthy", **settings) -> list[judder.Recording]:
    return [
        record("roller-screw", state, asset=asset, seed=s, motion="strokes", duration_s=6, **settings) for s in seeds
    ]


def false_alarms(seeds: str = "20") -> pd.DataFrame:
    """Simulated healthy strokes with dwell. Each seed is another asset, with 4 recordings to learn and 10 to judge."""
    rows = []
    for asset in range(int(seeds)):
        added = ["speed"] * (asset % 2)
        train, test = strokes(asset, range(4), extra_channels=added), strokes(asset, range(4, 14), extra_channels=added)
        for detector in DETECTORS:
            fitted = judder.fit(train, detector=detector, window=4096, config=SMALL)
            for rate in (0.01, 0.05):
                model = fitted.calibrate(false_alarm_rate=rate)
                windows, whole = model.score(test, windows=True)["status"], model.score(test)["status"]
                running = windows[windows != "idle"]
                found = {"windows": (running == "anomalous").mean(), "recordings": (whole == "anomalous").mean()}
                rows.append(
                    {"detector": detector, "asked": f"{rate:.0%}", "cleared": (running == "healthy").mean()} | found
                )
    return pd.DataFrame(rows).groupby(["detector", "asked"], sort=False).mean()


def fusion() -> pd.DataFrame:
    """Window AUROC on mild simulated faults, from vibration alone and with motor current and temperature."""
    rows = []
    for asset in range(3):
        for sensors, added in (("vibration", []), ("fused", ["current", "temperature"])):
            train, healthy = (
                strokes(asset, range(6), extra_channels=added),
                strokes(asset, range(6, 9), extra_channels=added),
            )
            for detector in ("auto", "deep-svdd"):
                model = judder.fit(train, detector=detector, window=4096)
                for state in ("lubrication", "roller-tooth", "thread-wear", "misalignment"):
                    faulty = strokes(asset, range(9, 12), state, extra_channels=added, severity=0.1)
                    verdicts = model.score(healthy + faulty, windows=True).query("status != 'idle'")
                    auroc = roc_auc_score(verdicts["label"] != "healthy", verdicts["score"])
                    rows.append({"detector": detector, "sensors": sensors, "fault": state, "auroc": auroc})
    return pd.DataFrame(rows).pivot_table("auroc", ["detector", "sensors"], "fault")


def motion() -> pd.DataFrame:
    """Simulated faults of the plain severity, under each kind of motion: recordings flagged, and those explained."""
    rows = []
    for rig, duration_s in (("rv-reducer", 40), ("roller-screw", 8)):
        for how in ("steady", "strokes", "swings"):
            make = partial(record, rig, motion=how, duration_s=duration_s, extra_channels=["position"])
            model = judder.fit([make(seed=seed) for seed in range(10)])
            states = ("healthy", *RIGS[rig].faults[:4])
            test = [make(state, seed=seed) for state in states for seed in range(10, 15)]
            flagged, named = model.score(test)["status"] == "anomalous", judder.explain(test)["suspect"] != ""
            found = {"false alarms": flagged[:5], "caught": flagged[5:], "suspect named": named[5:]}
            rows.append({"rig": rig, "motion": how} | {name: marks.mean() for name, marks in found.items()})
    return pd.DataFrame(rows).set_index(["rig", "motion"])


if __name__ == "__main__":
    logging.getLogger("judder").setLevel(logging.ERROR)
    measures = {"unknown": unknown, "false-alarms": false_alarms, "fusion": fusion, "motion": motion}
    if len(sys.argv) < 2 or sys.argv[1] not in measures:
        sys.exit(__doc__)
    print((100 * measures[sys.argv[1]](*sys.argv[2:])).round(1).to_string())
