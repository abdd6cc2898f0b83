"""False alarms and faults caught on every rig, with each number chosen while that rig was left out.

    python benchmarks/rigs.py DATA [--choose]

DATA is as in rig_trials.py. Figures are over recordings, and are means over rigs, so that every rig counts alike.
Healthy recordings are flagged or cleared as healthy, faulty ones are caught or missed, and the rest are unfamiliar.
Without --choose, only the defaults are run. With it, each number is varied alone while the others keep their defaults.
The choice is one step more cautious than the boldest candidate that flags the fewest healthy recordings.
"""

import logging
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from rig_trials import Trial, trials

import judder
from judder.assessors.detection.assessor import Detection
from judder.assessors.limits import Limit
from judder.data import Recording, find_recordings

CANDIDATES = {
    "recordings": ("same", (6, 4, 3, 2)),
    "between_speeds": ("between", (0.2, 0.24, 0.28, 0.32, 0.36, 0.4, 0.44)),
    "between_loads": ("between", (0.1, 0.15, 0.2, 0.25, 0.3)),
    "slower": ("beyond", (0.35, 0.4, 0.45, 0.5, 0.55)),
    "faster": ("beyond", (0.55, 0.6, 0.65, 0.7, 0.75, 0.8)),
    "beyond_loads": ("beyond", (0.2, 0.3, 0.4, 0.5, 0.6)),
}
"""For each number, the kind of trial that it decides, and its candidates from the boldest to the most cautious.

A move beyond the learned speeds is never taken to be safer than one between them."""


class Fitted(NamedTuple):
    trial: Trial
    model: judder.Model
    recordings: list[Recording]


def fitted(trial: Trial) -> Fitted:
    model = judder.fit(trial.learn.drop(columns="label"), window=trial.window)
    return Fitted(trial, model, find_recordings(trial.judge.drop(columns="label")))


def with_numbers(model: judder.Model, numbers: Mapping[str, float]) -> judder.Model:
    """``recordings`` is that of the prior for another take, and the others are the detection's own settings."""
    detection, own = model.judge[Detection], dict(numbers)
    prior = replace(detection.settings.prior, recordings=own.pop("recordings", detection.settings.prior.recordings))
    limit = Limit.learn(detection.held_out, detection.false_alarm_rate, prior)
    detection = replace(detection, limit=limit, settings=replace(detection.settings, prior=prior, **own))
    return replace(model, judge=model.judge.having(detection))


def judged(one: Fitted, numbers: Mapping[str, float], *, healthy_only: bool = False) -> pd.DataFrame:
    model, pairs = with_numbers(one.model, numbers), zip(one.recordings, one.trial.judge["label"], strict=True)
    rows = [
        (label == "healthy", model.verdict(recording).status)
        for recording, label in pairs
        if label == "healthy" or not healthy_only
    ]
    return pd.DataFrame(rows, columns=["healthy", "status"]).assign(rig=one.trial.rig, kind=one.trial.kind)


def shares(verdicts: list[pd.DataFrame]) -> pd.DataFrame:
    """By kind of trial and rig."""
    rows = pd.concat(verdicts, ignore_index=True)
    alarm, healthy = (rows["status"] == "anomalous").astype(float), rows["healthy"]
    rows["flagged"], rows["caught"] = alarm.where(healthy), alarm.where(~healthy)
    rows["cleared"] = (rows["status"] == "healthy").astype(float).where(healthy)
    rows["missed"] = (rows["status"] == "healthy").astype(float).where(~healthy)
    return rows.groupby(["kind", "rig"])[["flagged", "cleared", "caught", "missed"]].mean()


def choices(models: list[Fitted]) -> pd.DataFrame:
    """Each number as chosen without each rig, and with all of them."""
    rigs, chosen = sorted({one.trial.rig for one in models}), {}
    for name, (kind, candidates) in CANDIDATES.items():
        own = [one for one in models if one.trial.kind == kind]
        runs = [shares([judged(one, {name: value}, healthy_only=True) for one in own]) for value in candidates]
        flagged = pd.concat([run.loc[kind, "flagged"] for run in runs], axis=1, ignore_index=True)
        boldest = {rig: flagged.drop(rig, errors="ignore").mean().idxmin() for rig in (*rigs, "none")}
        chosen[name] = {rig: candidates[min(at + 1, len(candidates) - 1)] for rig, at in boldest.items()}
    return pd.DataFrame(chosen).rename_axis("left out")


def main(data: Path, *, choose: bool) -> None:
    logging.getLogger("judder").setLevel(logging.ERROR)
    models, tables = list(map(fitted, trials(data))), {}
    if choose:
        chosen = choices(models)
        print(chosen.to_string(), end="\n\n")
        tables["left out"] = shares([judged(one, chosen.loc[one.trial.rig].to_dict()) for one in models])
    tables["development"] = shares([judged(one, {}) for one in models])
    table = 100 * pd.concat(tables, axis=1)
    for part in (table, table.groupby("kind").mean()):
        print(part.round(1).to_string(na_rep=""), end="\n\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), choose="--choose" in sys.argv)
