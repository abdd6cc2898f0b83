"""Figures of merit for one test set, and their spread over folds."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score, roc_curve

FALSE_ALARM_RATES = np.linspace(0, 1, 201)


def auroc(faulty: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a faulty window scores above a healthy one; NaN without both."""
    return float(roc_auc_score(faulty, scores)) if 0 < faulty.sum() < len(faulty) else math.nan


def detected_at(faulty: np.ndarray, scores: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """The best share of faults detected within each false-alarm rate; NaN without both kinds of window."""
    if not 0 < faulty.sum() < len(faulty):
        return np.full(len(rates), np.nan)
    false_alarms, hits, _ = roc_curve(faulty, scores, drop_intermediate=False)
    return hits[np.searchsorted(false_alarms, rates + 1e-12) - 1]


def roc(faulty: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    """The curve at ``FALSE_ALARM_RATES``, so that folds can be averaged."""
    return pd.DataFrame({"false_alarms": FALSE_ALARM_RATES, "detected": detected_at(faulty, scores, FALSE_ALARM_RATES)})


def share(marks: np.ndarray) -> float:
    """NaN if there are none."""
    return float(marks.mean()) if len(marks) else math.nan


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean F1 of the labels in ``truth``."""
    if not len(truth):
        return math.nan
    return float(f1_score(truth, predicted, labels=np.unique(truth), average="macro", zero_division=0))


def confusion(truth: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    """The number of ``windows`` of each ``label`` that got each ``predicted`` one."""
    pairs = pd.DataFrame({"label": truth, "predicted": predicted}, dtype=str)
    return pairs.value_counts(sort=False).reset_index(name="windows")


def summarise(folds: pd.DataFrame, by: Sequence[str], spread: Sequence[str], means: Sequence[str] = ()) -> pd.DataFrame:
    """Means over folds. Each of ``spread`` is followed by its standard deviation, as ``<name>_sd``."""
    statistics: dict[str, tuple[str, str]] = {}
    for name in spread:
        statistics |= {name: (name, "mean"), f"{name}_sd": (name, "std")}
    return folds.groupby(list(by), sort=False).agg(**statistics, **{n: (n, "mean") for n in means}).reset_index()
