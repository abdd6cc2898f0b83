"""From scores to statuses, for windows and then for the recording that they make up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from judder.model.model import Model

Verdicts = dict[str, np.ndarray]
"""Columns with one entry a window, named as in the output of ``score``."""

ABOVE_LIMIT = "score above the limit"
RECOGNISED = "the classifier recognises this fault"
BAD_SHARE = 0.05
"""A recording with more bad signal than this cannot be called healthy."""


def judge_windows(model: "Model", windows: np.ndarray, columns: Mapping[str, np.ndarray]) -> Verdicts:
    """The screen has the last word, then the detector. The classifier names what is not healthy."""
    context, count = model.inputs.context(columns), len(windows)
    score, limit = np.full((2, count), np.nan)
    status, reason, fault = (np.full(count, text, object) for text in ("anomalous", RECOGNISED, ""))
    details: Verdicts = {}
    if detection := model.detection:
        parts = detection.scorer(windows, context)
        score, bounds = parts.sum(axis=1, dtype=float), detection.conditions.bounds(columns, detection.limit.value)
        limit = np.where(np.isfinite(bounds.limit), bounds.limit, np.nan)
        cleared, unfamiliar = score <= bounds.clear, (score > bounds.clear) & (score <= bounds.limit)
        reason = np.where(cleared, "", np.where(unfamiliar, bounds.reason, ABOVE_LIMIT))
        status[cleared], status[unfamiliar] = "healthy", "unfamiliar"
        if parts.shape[1] > 1:
            shares = parts.T / np.maximum(score, np.finfo(float).tiny)
            details = {f"share_{kind}": share for kind, share in zip(dict.fromkeys(context.kinds), shares, strict=True)}
    if diagnosis := model.diagnosis:
        opinion = diagnosis(windows, context)
        recognised = opinion.certain & (status == "healthy")
        status[recognised], reason[recognised] = "anomalous", RECOGNISED
        named = (status == "anomalous") | ((status == "unfamiliar") & (opinion.fault != "unknown"))
        fault[named] = opinion.fault[named]
        reason[(reason == RECOGNISED) & (fault == "unknown")] = "unlike any learned fault"
        details = {
            f"p_{label}": p for label, p in zip(diagnosis.labels, opinion.probabilities.T, strict=True)
        } | details
    screened, why = model.screen(columns)
    rows = screened != ""
    status[rows], reason[rows], fault[rows] = screened[rows], why[rows], ""
    times = {name: columns[name] for name in ("start_s", "end_s")}
    position = {"position": columns["position"]} if "position" in columns else {}
    return (
        times
        | {"score": score, "limit": limit, "status": status, "fault": fault}
        | details
        | {"reason": reason}
        | position
    )


def joined(batches: Sequence[Verdicts]) -> Verdicts:
    return (
        batches[0] if len(batches) == 1 else {name: np.concatenate([b[name] for b in batches]) for name in batches[0]}
    )


def reduce_windows(model: "Model", windows: Verdicts) -> dict[str, Any]:
    """One verdict from those of a recording's windows."""
    status, reason, fault = windows["status"], windows["reason"], windows["fault"]
    running = np.flatnonzero((status != "idle") & (status != "bad_signal"))
    bad, unfamiliar = np.flatnonzero(status == "bad_signal"), np.flatnonzero(status == "unfamiliar")
    score, limit, alarming = _excess(model, windows, running)
    # Alarms that do not come from the score have no tail to weigh them by, so they must last.
    other = np.flatnonzero((status == "anomalous") & (reason != ABOVE_LIMIT))
    if len(alarming):
        outcome, deciding = "anomalous", alarming
    elif len(other) > (len(running) / 4 if model.detection else 0):
        outcome, deciding = "anomalous", other
    elif len(bad) > BAD_SHARE * (len(bad) + len(running)):
        outcome, deciding = "bad_signal", bad
    elif not len(running):
        outcome, deciding = "idle", np.arange(len(status))
    elif len(unfamiliar) > len(running) / 4:
        outcome, deciding = "unfamiliar", unfamiliar
    else:
        outcome, deciding = "healthy", running
    # A failing sensor also disturbs the windows beside those in which it shows.
    if outcome == "anomalous" and len(bad) and len(deciding) <= 2 * len(bad):
        outcome, deciding = "bad_signal", bad
    why = "" if outcome == "healthy" else ABOVE_LIMIT if deciding is alarming else _commonest(reason[deciding])
    if outcome in ("anomalous", "bad_signal") and len(deciding) < len(running) / 2:
        why += f" in {len(deciding)} of {len(status)} windows, first at {windows['start_s'][deciding].min():.4g} s"
    means = {
        name: float(values[deciding].mean()) for name, values in windows.items() if name.startswith(("p_", "share_"))
    }
    named = "" if outcome == "healthy" else _commonest(fault[deciding])
    if deciding is alarming and model.diagnosis:
        named = named or "unknown"
    span = {"start_s": windows["start_s"][0], "end_s": windows["end_s"][-1]}
    return span | {"score": score, "limit": limit, "status": outcome, "fault": named} | means | {"reason": why}


def _excess(model: "Model", windows: Verdicts, running: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The recording's score and limit, and the windows that put it over."""
    if model.detection is None or not len(running):
        return np.nan, np.nan, running[:0]
    limited = running[np.isfinite(windows["limit"][running])]
    rows = limited if len(limited) else running
    limits = windows["limit"][rows] if len(limited) else np.ones(len(rows))
    ratio, deciding = model.detection.limit.excess(windows["score"][rows] / limits)
    limit = float(np.median(limits))
    return (ratio * limit, limit, rows[deciding]) if len(limited) else (ratio, np.nan, limited)


def _commonest(texts: np.ndarray) -> str:
    return Counter(texts).most_common(1)[0][0]
