"""Choosing a packet detector's features, window, level and network size from healthy recordings alone.

How close held-out healthy windows lie to the centre is no guide, since a network that ignores its input does best by
that. A setting is judged by how well it tells them from themselves with a faint disturbance added.
"""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from judder.assessors.screen.assessor import Screen
from judder.data.labels import HEALTHY, Labelled
from judder.errors import InputError
from judder.messages import Remedy
from judder.progress import track
from judder.signal.disturbances import disturb
from judder.verdicts.findings import NOTHING
from judder.windows.inputs import choose_inputs
from judder.windows.length import choose_window
from judder.windows.sampling import collect
from judder.windows.splits import Fold, purged_folds, time_blocks
from judder.windows.windows import Windows

_HELD_OUT_PARTS = 4
_DISTURBED = 600
_CLEAR_GAIN = 0.85
"""A setting displaces the best so far if it has under this share of its error; more is within the noise of training."""

_log = logging.getLogger("judder")


def tune_detector(
    detector: Any, labelled: Labelled, window: int | None, roles: Mapping[str, str] | None, seed: int
) -> int:
    """Set the detector's ``features``, ``level`` and ``width``, one after the other, and return the window.

    A window that is given is kept, and so are features other than the detector's default.
    """
    from sklearn.base import clone

    if detector is None or "level" not in detector.get_params():
        raise InputError("Tuning chooses the settings of deep-svdd, ocsvm or svdd.", Remedy("name_tunable_detector"))
    healthy = [recording for recording, label in zip(*labelled[:2], strict=True) if label == HEALTHY]

    def fitting(length: int) -> int:
        return choose_window(labelled.recordings, labelled.labels, length)[0]

    @cache
    def sample(length: int) -> Windows:
        inputs = choose_inputs(labelled.recordings, length, roles)
        amount = {"wanted": detector.wanted_windows, "most_overlap": detector.most_overlap}
        windows = collect(healthy, [HEALTHY] * len(healthy), inputs, **amount, seed=seed)
        return windows.where(Screen.learn(windows).assess(windows).findings == NOTHING)

    def error(window: int, **parameters: Any) -> float:
        area = _sensitivity(clone(detector).set_params(**parameters), sample(window), seed)
        _log.info("Tuning: %s finds disturbances with AUROC %.3f.", _worded({"window": window} | parameters), area)
        return 1 - area

    given = detector.get_params()
    best = {"window": window or fitting(detector.window)}
    best |= {name: given[name] for name in ("features", "level", "width") if name in given}
    least = error(**best)
    is_default = detector.features == type(detector).features
    lengths = [] if window else [best["window"] * 2, best["window"] * 4]
    others: dict[str, list[Any]] = {
        "features": ["band-energy"] if is_default and detector.features != "band-energy" else [],
        "window": [length for length in lengths if fitting(length) == length and _folds(sample(length))],
        "level": [level for level in (best["level"] - 2, best["level"] + 2) if level > 0],
        "width": [best["width"] * 2] if "width" in best else [],
    }
    for name, values in track(others.items(), "Tuning"):
        for setting in [best | {name: value} for value in values]:
            if name == "level" and 2 ** setting["level"] > min(setting["window"], 1024):
                continue
            found = error(**setting)
            if found < _CLEAR_GAIN * least:
                best, least = setting, found
    _log.info("Tuned: %s.", _worded(best))
    window = best.pop("window")
    detector.set_params(**best)
    return window


def _worded(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in setting.items())


def _folds(windows: Windows) -> list[Fold]:
    """There are none if the windows are too long to hold any out."""
    return purged_folds(time_blocks(windows.spans, _HELD_OUT_PARTS), windows.spans) if len(windows) else []


def _sensitivity(detector: Any, windows: Windows, seed: int) -> float:
    """The AUROC between the end of each recording and that end disturbed, once trained on the rest."""
    from sklearn.metrics import roc_auc_score

    folds = _folds(windows)
    if not folds:
        raise InputError(f"{windows.named(most=1)} has too little healthy running to tune on. Record for longer.")
    train, held = (windows.take(rows) for rows in folds[0])
    detector.fit(train)
    copies = held.take(np.linspace(0, len(held), _DISTURBED, endpoint=False).astype(int))
    clean = detector.decision_function(held)
    disturbed = detector.decision_function(
        replace(copies, samples=disturb(copies.samples, np.random.default_rng(seed)))
    )
    return float(roc_auc_score(np.arange(len(clean) + len(disturbed)) >= len(clean), np.append(clean, disturbed)))
