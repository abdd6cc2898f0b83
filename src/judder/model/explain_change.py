"""What a model adds to the evidence: which bands moved from its baseline, and where in the stroke the score is high."""

import numpy as np
import pandas as pd

from judder.data import Recording
from judder.errors import InputError
from judder.model.baseline import Comparison
from judder.model.model import Model
from judder.signal.strokes import runs

_BANDS = 32


def moved_bands(comparison: Comparison) -> pd.DataFrame:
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


def score_by_position(model: Model, recording: Recording, *, bins: int = 20) -> pd.DataFrame:
    """The median score of the moving windows in equal steps of position, with the directions apart.

    Columns: ``direction``, ``position``, ``score``, ``limit`` and ``windows``.
    """
    windows = model.score(recording, windows=True)
    if windows["status"].iloc[0] == "unreadable":
        raise InputError(windows["reason"].iloc[0])
    if "position" not in windows or len(windows) < 2:
        raise InputError(
            f"{recording.name}: a score against position needs several windows, and a model fitted with a position "
            "channel (--role position=COLUMN)."
        )
    windows["direction"] = np.where(np.gradient(windows["position"]) >= 0, "forward", "reverse")
    moving = windows[~windows["status"].isin(["idle", "bad_signal"])]
    edges = np.histogram_bin_edges(moving["position"], bins)
    centres = (edges[:-1] + edges[1:]) / 2
    groups = moving.assign(position=centres[np.digitize(moving["position"], edges[1:-1])])
    return groups.groupby(["direction", "position"], as_index=False).agg(
        score=("score", "median"), limit=("limit", "median"), windows=("score", "size")
    )
