"""Fitting a method, and calibrating it on windows that share no sample with what it was trained on."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from judder.data.channels import listing
from judder.data.splits import Columns, Fold, asset_folds, deal_groups, purged_folds, rows_by, time_blocks
from judder.errors import InputError
from judder.methods import name_of
from judder.methods.base import Classifier, Detector, Method
from judder.model.conditions import NAMES, NUMBERS, REGIME, Conditions, Move
from judder.model.detection import Detection
from judder.model.diagnosis import Diagnosis, tempered
from judder.model.limits import DRIFT, Limit
from judder.model.sampling import WindowSet
from judder.scorers.base import ORDER

FOLDS = 5
_ODD = 1.5
_OWN_REGIME = 2.5
_KEPT = ("recording", "source", "start_s", "end_s", *NUMBERS, *NAMES)

_log = logging.getLogger("judder")


def fit_detection(detector: Detector, healthy: WindowSet, rate: float) -> Detection:
    """Hold out whole recordings where another ran under the same conditions, and time blocks elsewhere."""
    columns = healthy.columns
    conditions = Conditions.learn(columns)
    recordings = rows_by(columns["recording"])
    by_recording = _deal(columns, columns["recording"], conditions.strata(columns, recordings))
    blocks = time_blocks(columns, FOLDS)
    levels = conditions.levels(columns) if detector.cheap else []
    if detector.cheap:
        plans = [purged_folds(numbers, columns) for numbers in (by_recording, blocks)]
        plans += [purged_folds(rows - 1, columns) for _, _, rows in levels]
    else:
        plans = [purged_folds(np.where(by_recording < 0, blocks, by_recording), columns)[:1]]
    if not any(plans[:2]):
        raise _too_little(healthy, "healthy data")
    scores = [output.sum(axis=1) for output in _held_out(detector, healthy, None, plans)]
    apart, within = scores[0], scores[1 if detector.cheap else 0]
    whole = (by_recording >= 0) & np.isfinite(apart)
    moves = [
        Move(name, gap, _high(moved[rows]))
        for (name, gap, rows), moved in zip(levels, scores[2:], strict=True)
        if np.isfinite(moved).any()
    ]
    if whole.any() and np.isfinite(within[whole]).any() and _usual(apart, whole) > _OWN_REGIME * _usual(within, whole):
        _log.info(
            "The healthy recordings differ widely, so each is taken as a regime. State rpm and load if they vary."
        )
        moves.append(Move(REGIME, 1.0, _high(apart[whole])))
        whole[:] = False
    odd = _odd(healthy, np.where(whole, apart, np.nan), recordings)
    held_out = {name: columns[name] for name in _KEPT if name in columns}
    held_out["score"] = np.where(odd, np.nan, np.where(whole, apart, within))
    held_out["whole"] = whole
    held_out["group"] = columns["recording"] * FOLDS + np.where(whole, 0, blocks)
    held_out = {name: values[np.isfinite(held_out["score"])] for name, values in held_out.items()}
    limit = Limit.learn(held_out, rate)
    conditions = replace(conditions, moves=tuple(moves), widest_move=detector.widest_move)
    return Detection(
        name_of(detector), _parameters(detector), detector.scorer_, rate, limit, conditions, held_out,
        np.unique(columns["fingerprint"]),
    )  # fmt: skip


def fit_diagnosis(classifier: Classifier, windows: WindowSet, healthy: str | None) -> Diagnosis:
    """Hold out recordings where a label has several under the same conditions, and time blocks elsewhere.

    With a machine file and several assets a fault, the model is meant for new specimens, and assets are held out.
    """
    columns, labels = windows.columns, windows.columns["label"]
    codes = pd.factorize(labels)[0]
    pieces = columns["recording"] * (codes.max() + 1) + codes
    strata = Conditions.learn(columns).strata(columns, rows_by(pieces)) * (codes.max() + 1) + codes
    by_recording = _deal(columns, columns["recording"], strata)
    blocks = time_blocks(columns | {"recording": pieces}, FOLDS if classifier.cheap else FOLDS + 2)
    folds = []
    by_asset = (
        asset_folds(columns, labels, FOLDS)
        if classifier.cheap and any(name.startswith(ORDER) for name in columns)
        else []
    )
    for train, test in by_asset or purged_folds(np.where(by_recording < 0, blocks, by_recording), columns):
        # A label with too few windows to split is only trained on.
        scarce = ~np.isin(labels, labels[train])
        if not scarce[test].all():
            folds.append((np.union1d(train, np.flatnonzero(scarce)), test[~scarce[test]]))
    if not folds:
        raise _too_little(windows, "data for each label")
    (output,) = _held_out(classifier, windows, labels, [folds if classifier.cheap else folds[:1]])
    tested, classes = np.isfinite(output[:, 0]), tuple(classifier.classes_.tolist())
    probabilities, unlike = np.hsplit(output[tested], [len(classes)])
    truth = np.array([classes.index(label) for label in labels[tested]])
    right = np.arange(len(truth)), truth
    # Never below 1: held-out windows are nearer to the training data than later ones will be.
    temperature = min(np.geomspace(1, 64, 25), key=lambda t: -np.log(tempered(probabilities, t)[right] + 1e-4).sum())
    mistaken = tempered(probabilities, temperature)[labels[tested] == healthy][:, np.array(classes) != healthy].sum(
        axis=1
    )
    stretches = (pieces * FOLDS * 2 + blocks)[tested][labels[tested] == healthy]
    return Diagnosis(
        name_of(classifier),
        _parameters(classifier),
        classifier.scorer_,
        classes,
        healthy,
        float(temperature),
        DRIFT * _high(unlike) if unlike.size else 0.0,
        float(mistaken.max(initial=0.999)) if mistaken.size else math.inf,
        max([0.9, *(1.2 * float(mistaken[rows].mean()) for rows in rows_by(stretches))]) if mistaken.size else math.inf,
    )


def _deal(columns: Columns, recordings: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Dated recordings are held out in runs, so that slow drift shows in their scores."""
    dated = bool(np.isfinite(columns["time"]).all())
    if dated:
        first = pd.Series(columns["time"]).groupby(recordings).transform("min").to_numpy()
        recordings = np.unique(np.column_stack([first, recordings]), axis=0, return_inverse=True)[1]
    return deal_groups(recordings, strata, FOLDS, contiguous=dated)


def _held_out(
    method: Method, windows: WindowSet, labels: np.ndarray | None, plans: Sequence[list[Fold]]
) -> list[np.ndarray]:
    """For each plan, every window's output from the fold that tested it, or NaN."""
    outputs = method.cross_fit(windows.samples, labels, [fold for plan in plans for fold in plan], windows.context)
    results, each = [np.full((len(windows), outputs[0].shape[1]), np.nan) for _ in plans], iter(outputs)
    for result, plan in zip(results, plans, strict=True):
        for _, test in plan:
            result[test] = next(each)
    return results


def _odd(healthy: WindowSet, scores: np.ndarray, recordings: list[np.ndarray]) -> np.ndarray:
    """The windows of recordings that score far above the others when held out. They would blunt the limit."""
    odd = np.zeros(len(scores), bool)
    judged = [rows for rows in recordings if np.isfinite(scores[rows]).any()]
    if len(judged) < 3:
        return odd
    logs = np.log([np.nanmedian(scores[rows]) + 1e-30 for rows in judged])
    excess = logs - np.median(logs)
    for rows, is_odd in zip(judged, excess > max(np.log(_ODD), 6 * np.median(np.abs(excess))), strict=True):
        odd[rows] = is_odd
    if odd.any():
        _log.warning(
            "Unlike the other healthy recordings: %s. They are learned as healthy; if they are not, fit without them.",
            listing([healthy.names[index] for index in np.unique(healthy.columns["index"][odd])]),
        )
    return odd


def _usual(scores: np.ndarray, rows: np.ndarray) -> float:
    return float(np.nanmedian(scores[rows]))


def _high(scores: np.ndarray) -> float:
    return float(np.nanquantile(scores, 0.99))


def _parameters(method: Method) -> dict[str, Any]:
    return {name: value for name, value in method.get_params().items() if isinstance(value, int | float | str | None)}


def _too_little(windows: WindowSet, what: str) -> InputError:
    names = [windows.names[index] for index in np.unique(windows.columns["index"])]
    return InputError(
        f"Too little {what} in {listing(names, most=3)}: some windows must be held out that share no sample with the "
        f"rest. Record for longer, or pass a --window below {windows.inputs.window}."
    )
