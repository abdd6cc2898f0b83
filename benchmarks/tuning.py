"""Does ``fit --tune`` beat Deep SVDD's fixed settings?

    python benchmarks/tuning.py [LABELLED_DATA...] [--seeds 3]

Trains on the first 60 % of each healthy recording, and prints the window AUROC on the rest of every recording. With
no data, one simulated roller screw is used.
"""

import argparse

from sklearn.metrics import roc_auc_score

import judder
from judder.assessors.detection.assessor import Detection
from judder.data import find_recordings
from judder.simulation import simulate

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("data", nargs="*")
parser.add_argument("--seeds", type=int, default=3)
arguments = parser.parse_args()

recordings = find_recordings(arguments.data) if arguments.data else simulate("roller-screw", assets=1)
train = [r.part(0, 0.6 * r.end_s) for r in recordings if r.tags.label == "healthy"]
test = [r.part(0.6 * r.end_s) for r in recordings]
for seed in range(arguments.seeds):
    for tune in (False, True):
        model = judder.fit(train, detector="deep-svdd", tune=tune, seed=seed)
        scores = model.score(test, windows=True)
        level, width = (model.judge[Detection].parameters[name] for name in ("level", "width"))
        area = roc_auc_score(scores["label"] != "healthy", scores["score"])
        setting = f"window {model.inputs.window}, level {level}, width {width}"
        print(f"seed {seed}  {'tuned' if tune else 'fixed'}  AUROC {area:.4f}  {setting}", flush=True)
