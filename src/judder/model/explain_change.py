"""What a model adds to the evidence: which bands moved from its baseline, and where in the stroke the score is high."""

import numpy as np
import pandas as pd

from judder.assessors.batches import judged_batches
from judder.assessors.diagnosis.assessor import Diagnosis
from judder.assessors.judge import Judge
from judder.assessors.spectra import Spectra
from judder.data import Recording
from judder.errors import InputError
from judder.messages import Remedy
from judder.signal.strokes import runs

_BANDS = 32
_STEPS, _WINDOWS_PER_STEP = 20, 20
# A window's direction is 1 or -1 unless it holds a reversal.
_ONE_WAY = 0.9


def moved_bands(comparison: Spectra) -> pd.DataFrame:
    """The stretches of each channel's spectrum that left the healthy range, the furthest moved first.

    Columns: ``channel``, ``low_hz``, ``high_hz`` and ``change_db``, the median change from the healthy spectrum.
    """
    hz, rows = comparison.frequency_hz, []
    for sensor, *spectra in zip(comparison.sensors, *comparison[2:], strict=True):
        bins = np.flatnonzero(np.isfinite(spectra[0]))[1:]
        if not len(bins):
            continue
        bands = np.array_split(bins, min(_BANDS, len(bins)))
        now, healthy, low, high = np.array([np.array(spectra)[:, band].mean(axis=1) for band in bands]).T
        for run in runs(now > np.maximum(high, healthy)) + runs(now < np.minimum(low, healthy)):
            edges = hz[bands[run.start][0]] - hz[1] / 2, hz[bands[run.stop - 1][-1]] + hz[1] / 2
            rows.append((sensor, *edges, float(np.median((now - healthy)[run]))))
    table = pd.DataFrame(rows, columns=["channel", "low_hz", "high_hz", "change_db"])
    return table.sort_values("change_db", key=abs, ascending=False, ignore_index=True)


def score_by_position(judge: Judge, recording: Recording) -> pd.DataFrame:
    """The median score of the moving windows in equal steps of position, with the directions apart and no reversals."""
    judge, inputs = judge.without(Diagnosis), judge.inputs
    if not any(channel.role == "position" for channel in inputs.used):
        raise InputError(
            "A score against position needs a model with a position channel.", Remedy("give_position_role")
        )
    # A window covers much of a stroke, so those of a short recording overlap until every step has some.
    stride = round(inputs.select(recording).duration_s * inputs.sample_rate / (_WINDOWS_PER_STEP * _STEPS))
    batches = judged_batches(judge, recording, min(max(stride, inputs.window // 8), inputs.window))
    tables = (pd.DataFrame(v.columns() | {"way": w.conditions.direction, "judged": v.judged}) for w, v in batches)
    windows = pd.concat(tables, ignore_index=True)
    # A speed channel may have no sign, so the position has the last word.
    forward = np.gradient(windows["position"]) >= 0 if len(windows) > 1 else windows["way"] > 0
    windows["direction"] = np.where(forward, "forward", "reverse")
    moving = windows[windows["judged"] & (windows["way"].abs() > _ONE_WAY)]
    edges = np.histogram_bin_edges(moving["position"], _STEPS)
    centres = (edges[:-1] + edges[1:]) / 2
    groups = moving.assign(position=centres[np.digitize(moving["position"], edges[1:-1])])
    return groups.groupby(["direction", "position"], as_index=False).agg(
        score=("score", "median"), limit=("limit", "median"), windows=("score", "size")
    )
